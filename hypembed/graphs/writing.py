"""Writing an edge list that `read_graph` reads back as the same edges."""

import csv
from pathlib import Path

import numpy as np
from xopen import xopen

from hypembed.graphs.graph import Graph
from hypembed.support.errors import InputError
from hypembed.support.files import PathLike, replacing
from hypembed.support.names import Names


def write_edge_list(graph: Graph, path: PathLike) -> None:
    """Write a header and then an edge a row, with quoted names: commas in a .csv, or else tabs."""
    heads, tails, values = graph.edge_rows()
    names = np.array(_spelt(graph.names), dtype=object)
    columns = [names[heads], names[tails], *([] if values is None else [values.tolist()])]
    separator = "," if ".csv" in map(str.lower, Path(path).suffixes) else "\t"
    with replacing(path) as temporary, xopen(temporary, "wt", threads=0) as file:
        writer = csv.writer(
            file, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n"
        )
        writer.writerow(["source", "target", "weight"][: len(columns)])
        writer.writerows(zip(*columns, strict=True))


def _spelt(names: Names) -> Names:
    """The names as text, refusing any that would be read back as another."""
    texts = list(map(str, names))
    for text in texts:
        if not text or text != text.strip() or "\n" in text or "\r" in text or "\0" in text:
            raise InputError(
                f"an edge list cannot hold the name {text!r}, which is empty, spans lines or has "
                "white space at an end: rename that node"
            )
    return Names.of(texts)
