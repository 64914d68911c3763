"""Reading a table of pairs of nodes, which is about a graph that has been read already."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hypembed.graphs.graph import Graph
from hypembed.graphs.record import GraphRecord
from hypembed.readers.base import ReadOptions
from hypembed.readers.formats import find_format
from hypembed.readers.reading import GraphLike, read_edges
from hypembed.readers.source import STANDARD_INPUT, decoded, read_bytes, source_name
from hypembed.readers.tables.columns import are_numbers
from hypembed.readers.tables.header import HeaderRule
from hypembed.readers.tables.links import table_of_links
from hypembed.readers.tables.text import Table
from hypembed.readers.tables.titles import is_parent_title, names_ends, plain_title, titled_ends
from hypembed.support.errors import InputError, warn
from hypembed.support.names import Name, name_in_cell


class _Rows(NamedTuple):
    """A table's titles, if it has any, and each row with what a message calls it."""

    name: str
    titles: list[str]
    rows: list[tuple[str, Sequence[Name]]]


class _GraphFile(NamedTuple):
    """What is known of the graph's file. Each list gives its two ends before any reversal."""

    titles: list[str]
    positions: list[int]
    sides: list[str]
    reverse: bool

    @classmethod
    def of(cls, graph: Graph | GraphRecord | None) -> "_GraphFile":
        record = graph.record if isinstance(graph, Graph) else graph
        kept = (record and record.read_with) or {}
        taken = graph.read_as.columns if isinstance(graph, Graph) and graph.read_as else None
        given = kept.get("columns", [])[:2]
        titles = (taken or given)[:2]
        return cls(
            [] if are_numbers(titles) else titles,
            [int(number) - 1 for number in given] if given and are_numbers(given) else [0, 1],
            kept.get("sides") or [],
            bool(kept.get("reverse")),
        )

    def ends_among(self, titles: list[str]) -> list[int]:
        """The columns that bear the titles of the graph's head and tail, if both are there."""
        plain = list(map(plain_title, titles))
        for own in (self.sides, self.titles):
            wanted = list(map(plain_title, own))
            if len(set(wanted)) == 2 and all(plain.count(title) == 1 for title in wanted):
                return self.turned([plain.index(title) for title in wanted])
        return []

    def ends_in_order(self, width: int) -> list[int]:
        """The columns of the head and the tail in a table of this width that has no titles."""
        ends = self.positions
        return self.turned(ends if max(ends) < width else np.argsort(ends).tolist())

    def turned(self, ends: list[Any]) -> list[Any]:
        return ends[::-1] if self.reverse else ends


def read_pairs(source: GraphLike, graph: Graph | GraphRecord | None) -> list[tuple[Name, ...]]:
    """The head and the tail in each row, in order and with repeats.

    A table's own titles say which is which. With none, it is read as the graph's file was.
    """
    file = _GraphFile.of(graph)
    table = _read_rows(source, file)
    if not table.rows:
        raise InputError(f"{table.name} holds no pair: each row needs two names")
    head, tail = _ends(table, file)
    pairs: list[tuple[Name, ...]] = []
    for place, cells in table.rows:
        if len(cells) <= max(head, tail) or "" in (cells[head], cells[tail]):
            raise InputError(f"{table.name}, {place}: a pair needs two names: mend or drop the row")
        pairs.append((cells[head], cells[tail]))
    return _with_sides(pairs, file.turned(file.sides)) if file.sides else pairs


def _read_rows(source: Any, file: _GraphFile) -> _Rows:
    if hasattr(type(source), "itertuples"):
        cells = source.astype(object).where(source.notna(), "").itertuples(name=None)
        titles = [str(title) for title in source.columns]
        return _Rows("the data frame", titles, [(f"row {row[0]}", row[1:]) for row in cells])
    is_path = isinstance(source, str | os.PathLike)
    name = source_name(source) if is_path else "the table of pairs"
    if is_path and (source == STANDARD_INPUT or os.path.exists(source)):
        content = read_bytes(source)
        if find_format(name, content) == "edge-list":
            return _text_rows(table_of_links(name, decoded(name, content)), file)
    edges = read_edges(source, ReadOptions(weights="ignore"))[1]
    ends = [[edges.names[row] for row in np.ravel(rows)] for rows in (edges.heads, edges.tails)]
    rows = [(f"pair {at}", pair) for at, pair in enumerate(zip(*ends, strict=True), 1)]
    return _Rows(name, edges.choices.get("columns", [])[:2], [*rows])


def _text_rows(table: Table, file: _GraphFile) -> _Rows:
    rule = HeaderRule(lambda row: names_ends(row) or bool(file.ends_among(row)), name_columns=2)
    opening = rule.read(table)
    titles = opening.titles or []
    # Names get an apostrophe only in a .csv under such titles. A .tsv holds them as they are.
    is_csv = table.separator != "\t" or table.name.lower().endswith(".csv")
    guarded = is_csv and bool(titled_ends(titles))
    rows = [
        (f"line {line}", [_unguarded(cell) for cell in cells] if guarded else cells)
        for line, cells in (table.rows(opening.rows[0][0]) if opening.rows else ())
    ]
    return _Rows(table.name, titles, [*rows])


def _unguarded(cell: str) -> str:
    return name_in_cell(cell) if cell.startswith("'") else cell


def _ends(table: _Rows, file: _GraphFile) -> list[int]:
    """The columns of the head and of the tail."""
    titles = table.titles
    as_graph, known = file.ends_among(titles), titled_ends(titles)
    # A side's title says what kind of node a column holds, which no direction can change.
    if as_graph and (file.sides or len(known) != 1):
        return as_graph
    if len(known) == 1:
        head, tail = known[0]
        if as_graph == [tail, head]:
            warn(
                f"{table.name}: {titles[head]!r} was read as each pair's head, though in the "
                "graph it is the tail: swap the two titles if that is not what you meant"
            )
        return [head, tail]
    # A data frame's index is saved as a first column with no title.
    columns = [at for at, title in enumerate(titles) if title]
    if all(titles[at].isdecimal() for at in columns):
        return file.ends_in_order(len(table.rows[0][1]))
    if len(columns) != 2:
        raise InputError(
            f"{table.name}: cannot tell which of the columns {titles[:8]} hold a pair: title "
            "them head and tail"
        )
    parents = [is_parent_title(titles[at]) for at in columns]
    if sum(parents) == 1:
        return columns[::-1] if parents[0] else columns
    return [columns[at] for at in file.ends_in_order(2)]


def _with_sides(pairs: list[tuple[Name, ...]], sides: list[str]) -> list[tuple[Name, ...]]:
    """Each name after its side's, as in `user:7`, unless all are whole already."""
    prefixes = tuple(f"{side}:" for side in sides)
    if all(str(name).startswith(prefixes) for pair in pairs for name in pair):
        return pairs
    return [(f"{prefixes[0]}{head}", f"{prefixes[1]}{tail}") for head, tail in pairs]
