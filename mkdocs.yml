site_name: hypembed
site_dir: build/site
strict: true
# The site is read from disk, where a folder's address opens no page.
use_directory_urls: false

theme:
  name: readthedocs
  custom_dir: tools/theme
  highlightjs: false  # It would be fetched from a CDN.
  navigation_depth: 2
extra_css: [manual.css]
hooks: [tools/site_hooks.py]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.arithmatex: {generic: true, inline_syntax: [dollar], block_syntax: [dollar]}
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences
  - toc:
      permalink: true
      # The same anchors as where the pages are read in the repository.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

nav:
  - Start:
      - index.md
      - tutorial.md
  - Guides:
      - guides/reading.md
      - guides/comparing.md
      - guides/training.md
      - guides/large-graphs.md
      - guides/using-models.md
      - guides/figures.md
      - guides/predicting.md
      - guides/ontologies.md
      - guides/networks.md
      - guides/trees.md
      - guides/sample-sizes.md
      - guides/gnn-gaps.md
      - guides/own-models.md
  - Examples:
      - examples/gnn-curvature.md
      - examples/new-terms.md
      - examples/next-months-links.md
      - examples/linear-vs-hyperbolic.md
  - Reference:
      - reference/conventions.md
      - reference/commands.md
      - reference/python.md
  - Notes:
      - notes/results.md
      - notes/methods.md
      - notes/proofs.md
      - notes/differences.md
      - notes/file-formats.md
      - notes/engines.md
      - architecture.md
