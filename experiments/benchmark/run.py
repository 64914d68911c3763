"""Measure the trainer's speed and quality, and print tables for docs/notes/results.md.

    python experiments/benchmark/run.py --nouns nouns.tsv.gz --phds PHDS --grid GRID \\
        --astro ASTRO --connectomes FOLDER --pubmed PUBMED

It needs the `bench` and `cuda` extras, a C compiler and a quiet machine. With `--device cuda` it
also trains on both GPU engines. `card.py` is the short check of a GPU.
"""

import argparse
import importlib.util
import os
import platform

import comparing
import host
import maps
import popularity
import quality
import speed
import time_to_model
import wide

# Each part, and the files and the packages that it needs.
PARTS = {
    "check": (quality.check, [], []),
    "speed": (speed.speed, ["nouns"], ["gensim"]),
    "time-network": (time_to_model.network, ["astro"], ["fastnode2vec"]),
    "time-closure": (time_to_model.closure, ["nouns"], []),
    "wide": (wide.wide, ["astro"], []),
    "narrow": (wide.narrow, ["nouns"], []),
    "popularity": (popularity.popularity, ["nouns"], []),
    "scale": (speed.scale, ["nouns"], []),
    "host": (host.host, ["nouns"], ["numba_cuda"]),
    "compare": (comparing.compare, ["pubmed"], []),
    "mammals": (quality.mammals, [], ["gensim"]),
    "distortion": (quality.distortion, ["phds", "grid"], []),
    "nouns": (quality.nouns, ["nouns"], []),
    "connectomes": (maps.connectomes, ["connectomes"], []),
    "pubmed-map": (maps.pubmed, ["pubmed"], []),
    "nouns-map": (maps.nouns, ["nouns"], []),
}


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--nouns", help="WordNet's nouns closure, from wordnet_closure.py")
    parser.add_argument("--phds", help="the edge list of CS PhDs")
    parser.add_argument("--grid", help="the edge list of the western US power grid")
    parser.add_argument("--astro", help="the edge list of arXiv's astro-ph co-authors")
    parser.add_argument("--connectomes", help="the folder of Allard and Serrano's edge lists")
    parser.add_argument("--pubmed", help="the edge list of Pubmed's citations")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--before", help="an earlier checkout, to set beside this one")
    parser.add_argument(
        "--before-share", type=float, default=1.0, help="how much of its long runs to time"
    )
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument(
        "--epochs", nargs="+", type=int, default=[0, 10, 30, 100, 300], help="of the nouns' curve"
    )
    parser.add_argument("--figure", help="where to draw that curve")
    options = parser.parse_args()
    for part in options.parts:
        _, files, packages = PARTS[part]
        for name in files:
            if not os.path.exists(getattr(options, name) or ""):
                parser.error(f"the part {part} needs a path after --{name}")
        if not all(map(importlib.util.find_spec, packages)):
            parser.error(f'the part {part} needs {packages[0]}: pip install ".[bench,cuda]"')
    return options


def main():
    options = parse_options()
    print(f"{platform.machine()}, {os.cpu_count()} cores, device {options.device}")
    for part in options.parts:
        PARTS[part][0](options)


if __name__ == "__main__":
    main()
