"""Writing an edge list that `read_graph` reads back as the same edges."""

import csv
from pathlib import Path
from typing import Any

import numpy as np
from xopen import xopen

from hypembed.graphs.graph import Graph, TimeUnit
from hypembed.readers.tables.numbers import is_number
from hypembed.support.arrays import Floats
from hypembed.support.errors import InputError
from hypembed.support.files import PathLike, replacing
from hypembed.support.names import Names, kept_as_text

_TIME_TITLES = {"unix": "unix_time", "year": "year", "number": "time_step"}
_SECONDS_PER_DAY = 86_400


def write_edge_list(graph: Graph, path: PathLike) -> None:
    """Write a header and then an edge a row, with quoted names: commas in a .csv, or else tabs."""
    heads, tails, values = graph.edge_rows()
    if graph.names.sides is not None and not graph.directed:
        heads, tails = np.where(graph.names.sides[heads], [tails, heads], [heads, tails])
    is_csv = ".csv" in map(str.lower, Path(path).suffixes)
    names = np.array([_inert(name) if is_csv else name for name in _spelt(graph.names)], object)
    columns: dict[str, Any] = {"source": names[heads], "target": names[tails]}
    if values is not None:
        columns["length" if graph.weights == "length" else "weight"] = values.tolist()
    if (times := graph.edge_times()) is not None:
        title, cells = _time_column(times, graph.time_unit)
        columns[title] = cells
    separator = "," if is_csv else "\t"
    with replacing(path) as temporary, xopen(temporary, "wt", threads=0) as file:
        writer = csv.writer(
            file, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n"
        )
        writer.writerow(columns)
        writer.writerows(zip(*columns.values(), strict=True))


def _time_column(times: Floats, unit: TimeUnit) -> tuple[str, list[Any]]:
    """A title that tells the unit, and the cells. Only a number holds any fraction exactly."""
    if unit == "unix" and not (times % 1).any():
        moments = times.astype(np.int64).astype("datetime64[s]")
        if (times % _SECONDS_PER_DAY).any():
            return "date", np.datetime_as_string(moments, timezone="UTC").tolist()
        return "date", np.datetime_as_string(moments, unit="D").tolist()
    return _TIME_TITLES[unit], [int(time) if time.is_integer() else time for time in times.tolist()]


def _inert(name: str) -> str:
    """The name, after an apostrophe if a spreadsheet could run it as a formula."""
    return kept_as_text(name) if name[0] in "=+-@'" and not is_number(name) else name


def _spelt(names: Names) -> list[str]:
    """The names as text, refusing any that would be read back as another."""
    texts = list(map(str, names))
    for text in texts:
        if not text or text != text.strip() or "\n" in text or "\r" in text or "\0" in text:
            raise InputError(
                f"an edge list cannot hold the name {text!r}, which is empty, spans lines or has "
                "white space at an end: rename that node"
            )
    Names.of(texts)  # This refuses two nodes that are spelt alike, as 7 and "7" are.
    return texts
