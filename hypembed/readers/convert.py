"""Edges from networkx and SciPy."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from hypembed.graphs.graph import check_size
from hypembed.graphs.record import IfPresent
from hypembed.readers.base import Edges, ReadOptions
from hypembed.readers.tables.times import is_time_title, only_time, read_times, wants_no_times
from hypembed.readers.tables.titles import plain_title, weight_meaning
from hypembed.support.errors import InputError
from hypembed.support.names import Name

_ROUNDING = 1e-12
_ENDS = ["source", "target"]


def from_networkx(
    source: Any, options: ReadOptions, weight_titles: Sequence[str] = ("weight",)
) -> Edges:
    """Nodes keep their ids. An edge that lacks the weight that others have gets 1."""
    rows = {name: row for row, name in enumerate(source)}
    edges = list(source.edges(data=True))
    defaults = source.graph.get("edge_default", {})
    attributes = {key for *_, data in edges for key in data}.union(defaults)
    weight = _weight_attribute(attributes, options, weight_titles)
    default = defaults.get(weight, 1.0)
    time = _time_attribute(attributes - {weight}, options)
    cells = [] if time is None else [data.get(time, defaults.get(time)) for *_, data in edges]
    times, unit = read_times(
        np.fromiter(cells, object),
        time or "",
        lambda at: f"the edge from {edges[at][0]!r} to {edges[at][1]!r}",
    )
    return Edges(
        list(rows),
        [rows[head] for head, _, _ in edges],
        [rows[tail] for _, tail, _ in edges],
        None if weight is None else [data.get(weight, default) for *_, data in edges],
        directed=source.is_directed(),
        weights=weight_meaning(weight or ""),
        sides=_sides(source) if options.two_sided else None,
        choices={"columns": _ENDS if weight is None else [*_ENDS, weight], "time": time},
        times=None if time is None else times,
        time_unit=unit,
    )


def _time_attribute(keys: set[Any], options: ReadOptions) -> str | None:
    attributes = sorted(key for key in keys if isinstance(key, str))
    if wants_no_times(options):
        return None
    if options.time in attributes:
        return options.time
    if options.time and not isinstance(options.time, IfPresent):
        raise InputError(
            f"this graph's edges have no attribute {options.time!r}: give `time` one of "
            f"{attributes[:8]}"
        )
    found = list(filter(is_time_title, attributes))
    only_time("the edges' attributes", found)
    return found[0] if found else None


def _sides(source: Any) -> list[bool] | None:
    """networkx marks each node's side in the attribute `bipartite`, and igraph in `type`."""
    for attribute in ("bipartite", "type"):
        marks = [data.get(attribute) for data in source.nodes.values()]
        kinds = sorted(set(map(str, marks)))
        if len(kinds) == 2 and None not in marks:
            return [str(mark) == kinds[1] for mark in marks]
    return None


def _weight_attribute(keys: set[Any], options: ReadOptions, titles: Sequence[str]) -> str | None:
    attributes = sorted(key for key in keys if isinstance(key, str))
    if options.columns is None:
        matches = (key for title in titles for key in attributes if plain_title(key) == title)
        known = "weight" if "weight" in attributes else next(matches, None)
        return known if options.weighted else None
    ends, weight = options.columns[:2], options.columns[2:]
    if [end.lower() for end in ends] != _ENDS or weight[1:] or not keys.issuperset(weight):
        raise InputError(
            f"this graph's columns are source, target and its edges' attributes, {attributes[:8]}: "
            'pass `columns="source,target"` or `columns="source,target,ATTRIBUTE"`'
        )
    return weight[0] if weight and options.weighted else None


def from_matrix(source: Any, options: ReadOptions) -> Edges:
    """Nodes are named by row number. In a bipartite graph, the columns are other nodes."""
    check_adjacency(source.shape, source.dtype.kind == "c", options.two_sided)
    check_size(max(source.shape), source.nnz)
    matrix = sparse.csr_array(source, dtype=np.float64, copy=True)
    matrix.sum_duplicates()
    entries = sparse.coo_array(matrix)
    if options.two_sided:
        return two_sided_entries(entries, *map(range, entries.shape))
    edges = from_entries(entries)
    return replace(edges, weights="length") if options.format == "distances" else edges


def check_adjacency(shape: tuple[int, ...], is_complex: bool, two_sided: bool) -> None:
    if len(shape) != 2 or is_complex:
        raise InputError("an adjacency matrix has two axes and real entries: give one that has")
    if shape[0] != shape[1] and not two_sided:
        raise InputError(
            f"an adjacency matrix must be square, not of shape {shape}: give each node a row and a "
            "column, or pass `bipartite=True` if rows and columns are different things"
        )


def two_sided_entries(entries: Any, rows: Sequence[Name], columns: Sequence[Name]) -> Edges:
    """The edges of a matrix in coordinate form whose rows and columns are different nodes."""
    kept = entries.data != 0
    values = entries.data[kept]
    return Edges(
        [*rows, *columns],
        entries.row[kept],
        entries.col[kept] + len(rows),
        None if np.all(values == 1) else values,
        sides=np.arange(len(rows) + len(columns)) >= len(rows),
        side_names=("row", "column"),
    )


def from_entries(entries: Any) -> Edges:
    """The edges of a square matrix in coordinate form, whose repeated entries stay repeats."""
    matrix = sparse.csr_array(entries, dtype=np.float64)
    symmetric = bool(np.all((abs(matrix - matrix.T) - _ROUNDING * abs(matrix)).data <= 0))
    # The two halves of a symmetric matrix are one edge, not a repeat of it.
    kept = (entries.data != 0) & ((entries.row <= entries.col) | (not symmetric))
    values = entries.data[kept]
    return Edges(
        range(matrix.shape[0]),
        entries.row[kept],
        entries.col[kept],
        None if np.all(values == 1) else values,
        directed=not symmetric,
    )
