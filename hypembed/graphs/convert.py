"""Graphs from networkx and SciPy."""

from typing import Any

import numpy as np
from scipy import sparse

from hypembed.errors import InputError
from hypembed.graphs.graph import Graph

_ROUNDING = 1e-12


def from_networkx(source: Any, directed: bool | None, weights: str, reverse: bool) -> Graph:
    """Nodes keep their ids. An edge's weight is its `weight` attribute, or 1 if it has none."""
    rows = {name: row for row, name in enumerate(source)}
    if directed and not source.is_directed():
        source = source.to_directed(as_view=True)
    edges = list(source.edges(data="weight"))
    heads = [rows[head] for head, _, _ in edges]
    tails = [rows[tail] for _, tail, _ in edges]
    weighted = any(weight is not None for _, _, weight in edges)
    return Graph.from_rows(
        rows,
        *((tails, heads) if reverse else (heads, tails)),
        [1.0 if weight is None else weight for _, _, weight in edges] if weighted else None,
        directed=source.is_directed() if directed is None else directed,
        weights=weights,
    )


def from_matrix(source: Any, directed: bool | None, weights: str, reverse: bool) -> Graph:
    """Nodes are named by row number. A symmetric matrix is undirected unless said otherwise."""
    if source.ndim != 2 or source.shape[0] != source.shape[1] or source.dtype.kind == "c":
        raise InputError(
            f"an adjacency matrix must be square and real, not {source.dtype} of {source.shape}"
        )
    matrix = sparse.csr_array(source.T if reverse else source, dtype=np.float64, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    symmetric = bool(np.all((abs(matrix - matrix.T) - _ROUNDING * abs(matrix)).data <= 0))
    if directed is None:
        directed = not symmetric
    # The two halves of a symmetric matrix are one edge, not a repeat of it.
    entries = sparse.coo_array(sparse.triu(matrix) if symmetric and not directed else matrix)
    return Graph.from_rows(
        range(matrix.shape[0]),
        entries.row,
        entries.col,
        None if np.all(entries.data == 1) else entries.data,
        directed=directed,
        weights=weights,
    )
