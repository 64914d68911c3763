"""Giving a bipartite graph its two sides, and keeping their ids apart."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from hypembed.graphs.options import ReadOptions
from hypembed.readers.edges import Edges
from hypembed.support.errors import InputError
from hypembed.support.names import Name


def with_sides(edges: Edges, options: ReadOptions) -> Edges:
    """The edges with the first side's nodes listed first, if the graph is bipartite.

    If the sides share an id, every name gets its side's name before it, as in `user:7`.
    """
    said = edges.says_bipartite and options.bipartite is None
    if edges.sides is None and not options.two_sided and not said:
        return edges
    if options.closure:
        raise InputError("a bipartite graph is no hierarchy: drop --closure")
    edges = _sides_of_the_ends(edges) if edges.sides is None else edges
    sides = np.asarray(edges.sides, dtype=bool)
    order = np.argsort(sides, kind="stable")
    first, second = (list(compress(edges.names, on)) for on in (~sides, sides))
    prefixes = options.sides
    if prefixes is None and not set(map(str, first)).isdisjoint(map(str, second)):
        prefixes = list(edges.side_names or ("left", "right"))
    if prefixes is not None:
        if len(set(prefixes)) != 2 or len(prefixes) != 2 or not all(prefixes):
            raise InputError("--sides takes two different names, such as user,item")
        first, second = _prefixed(first, prefixes[0]), _prefixed(second, prefixes[1])
    rows = np.argsort(order)
    return replace(
        edges,
        names=[*first, *second],
        heads=rows[np.asarray(edges.heads, dtype=np.int64)],
        tails=rows[np.asarray(edges.tails, dtype=np.int64)],
        labels=edges.labels and [edges.labels[row] for row in order],
        sides=None if options.bipartite is False else sides[order],
        choices={**edges.choices, "sides": prefixes},
    )


def _sides_of_the_ends(edges: Edges) -> Edges:
    """Heads make the first side, and tails and nodes with no edge the second."""
    if edges.directed is False:
        raise InputError(
            "this graph's edges have no first end, so they do not tell its sides: give each node "
            "the attribute `bipartite`, 0 or 1, or list the edges with a column for each side"
        )
    heads, tails = (np.asarray(ends, dtype=np.int64) for ends in (edges.heads, edges.tails))
    in_first, in_second = np.zeros((2, len(edges.names)), dtype=bool)
    in_first[heads] = in_second[tails] = True
    in_second |= ~in_first
    nodes = np.concatenate([np.flatnonzero(in_first), np.flatnonzero(in_second)]).tolist()
    return replace(
        edges,
        names=[edges.names[row] for row in nodes],
        heads=np.cumsum(in_first)[heads] - 1,
        tails=np.cumsum(in_second)[tails] - 1 + in_first.sum(),
        labels=edges.labels and [edges.labels[row] for row in nodes],
        sides=np.arange(len(nodes)) >= in_first.sum(),
    )


def _prefixed(names: Sequence[Name], side: str) -> list[Name]:
    """The files that `split` writes hold the whole names already."""
    done = all(str(name).startswith(f"{side}:") for name in names)
    return list(names) if done else [f"{side}:{name}" for name in names]
