"""MkDocs hooks that let the site work from disk, with nothing fetched from any host."""

import html
import logging
import re
from pathlib import Path

from latex2mathml.converter import convert

log = logging.getLogger("mkdocs.hooks")

LINK = re.compile(r"(?<!!)\[([^\[\]]*)\]\((\.\./[^)#\s]*)[^)\s]*\)")
FORMULA = re.compile(r'<(span|div) class="arithmatex">\\[(\[](.*?)\\[)\]]</\1>', re.DOTALL)


def on_page_markdown(markdown, page, config, files):
    """The site holds docs/ alone, so a link to another file of the repository becomes its text."""

    def unlinked(link):
        target = (Path(page.file.abs_src_path).parent / link[2]).resolve()
        outside = target.exists() and not target.is_relative_to(Path(config.docs_dir).resolve())
        return link[1] if outside else link[0]

    return LINK.sub(unlinked, markdown)


def on_page_content(content, page, config, files):
    """Turn formulas into MathML, which a browser draws with no script."""

    def mathml(formula):
        latex = html.unescape(formula[2])
        drawn = convert(latex, display="block" if formula[1] == "div" else "inline")
        # The converter prints a command that it does not know, and raises nothing.
        for command in re.findall(r"\\[a-zA-Z]+", drawn):
            log.warning("%s: cannot draw %s in %s", page.file.src_uri, command, latex)
        return drawn

    return FORMULA.sub(mathml, content)


def on_post_build(config):
    """A page on disk may load a script but not fetch data, so the search index becomes a script."""
    folder = Path(config.site_dir) / "search"
    index = (folder / "search_index.json").read_text(encoding="utf-8")
    (folder / "index.js").write_text(f"const searchIndex = {index};", encoding="utf-8")
