"""One way in for every kind of graph."""

import os
from collections.abc import Sequence
from typing import Any, TypeAlias

from scipy import sparse

from hypembed.errors import InputError
from hypembed.graphs.builtin import BUILTIN_NAMES, builtin_graph, is_builtin
from hypembed.graphs.convert import from_matrix, from_networkx
from hypembed.graphs.edge_list import read_edge_list
from hypembed.graphs.graph import Graph

GraphLike: TypeAlias = Any
"""A `Graph`, a path, a built-in name, a networkx graph or a SciPy sparse matrix."""


def read_graph(
    source: GraphLike,
    *,
    directed: bool | None = None,
    weights: str = "strength",
    header: bool | None = None,
    separator: str | None = None,
    columns: str | Sequence[str | int] | None = None,
    reverse: bool = False,
) -> Graph:
    """Read a graph from an edge list, a built-in name, networkx or a SciPy sparse matrix.

    Args:
        source: Where the graph comes from. A file that exists wins over a built-in name.
        directed: Whether an edge runs one way, from its head (the query: the first column, or
            the one titled child or source) to its tail. By default a file is undirected, and
            any other source is as it says.
        weights: "strength" if a heavier edge is sampled more often and repeats add, "length" if
            a weight is a distance and repeats keep the least, or "ignore".
        header: Whether a file's first row holds column titles. By default it does if they are
            known ones, or if the weight in that row is not a number.
        separator: The character between a file's columns, found from the file by default.
        columns: A file's columns for the head, the tail and optionally the weight, by title or by
            number from 1.
        reverse: Swap the head and the tail of every edge.
    """
    if isinstance(source, Graph):
        raise InputError("this Graph has been read already: use it as it is")
    if sparse.issparse(source):
        return from_matrix(source, directed, weights, reverse)
    if hasattr(source, "is_directed") and hasattr(source, "adj"):
        return from_networkx(source, directed, weights, reverse)
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"cannot read a graph from a {type(source).__name__}: pass a path, a built-in name, "
            "a networkx graph or a SciPy sparse matrix"
        )
    if isinstance(source, str) and is_builtin(source) and not os.path.isfile(source):
        return builtin_graph(source, directed, weights, reverse)
    if not os.path.exists(source):
        raise InputError(f"there is no file {source}: check the path, or name {BUILTIN_NAMES}")
    return read_edge_list(
        source,
        directed=bool(directed),
        weights=weights,
        header=header,
        separator=separator,
        columns=columns,
        reverse=reverse,
    )


def as_graph(source: GraphLike) -> Graph:
    return source if isinstance(source, Graph) else read_graph(source)
