"""Edges from networkx and SciPy."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from hypembed.graphs.columns import plain_title
from hypembed.graphs.edges import Edges
from hypembed.graphs.graph import check_size
from hypembed.graphs.options import ReadOptions
from hypembed.support.errors import InputError

_ROUNDING = 1e-12
_ENDS = ["source", "target"]


def from_networkx(
    source: Any, options: ReadOptions, weight_titles: Sequence[str] = ("weight",)
) -> Edges:
    """Nodes keep their ids. An edge that lacks the weight that others have gets 1."""
    rows = {name: row for row, name in enumerate(source)}
    edges = list(source.edges(data=True))
    weight = _weight_attribute({key for *_, data in edges for key in data}, options, weight_titles)
    default = source.graph.get("edge_default", {}).get(weight, 1.0)
    return Edges(
        list(rows),
        [rows[head] for head, _, _ in edges],
        [rows[tail] for _, tail, _ in edges],
        None if weight is None else [data.get(weight, default) for *_, data in edges],
        directed=source.is_directed(),
        choices={"columns": _ENDS if weight is None else [*_ENDS, weight]},
    )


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
            "pass --columns source,target or --columns source,target,ATTRIBUTE"
        )
    return weight[0] if weight and options.weighted else None


def from_matrix(source: Any) -> Edges:
    """Nodes are named by row number. A symmetric matrix is undirected."""
    check_adjacency(source.shape, source.dtype.kind == "c")
    check_size(source.shape[0], source.nnz)
    matrix = sparse.csr_array(source, dtype=np.float64, copy=True)
    matrix.sum_duplicates()
    return from_entries(sparse.coo_array(matrix))


def check_adjacency(shape: tuple[int, ...], is_complex: bool) -> None:
    if len(shape) != 2 or shape[0] != shape[1] or is_complex:
        raise InputError(
            "an adjacency matrix must be square and real, not "
            f"{'complex and ' * is_complex}of shape {shape}: give a row and a column to each node"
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
