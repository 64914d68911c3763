"""Writing an edge list that `read_graph` reads back as the same edges."""

import csv
from pathlib import Path

from hypembed.files import PathLike, replacing
from hypembed.graphs.graph import Graph
from hypembed.graphs.text import open_text


def write_edge_list(graph: Graph, path: PathLike) -> None:
    """Write a header and then an edge a row, with quoted names: commas in a .csv, or else tabs."""
    heads, tails, values = graph.edge_rows()
    columns = [[str(graph.names[row]) for row in rows.tolist()] for rows in (heads, tails)]
    if values is not None:
        columns.append(values.tolist())
    separator = "," if ".csv" in map(str.lower, Path(path).suffixes) else "\t"
    with replacing(path) as temporary, open_text(temporary, "wt", "utf-8") as file:
        writer = csv.writer(
            file, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n"
        )
        writer.writerow(["source", "target", "weight"][: len(columns)])
        writer.writerows(zip(*columns, strict=True))
