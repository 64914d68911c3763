"""The pairs that a user asks about, and the nodes that they add to the graph."""

import os
from collections.abc import Iterable
from typing import TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from hypembed.graphs import Graph
from hypembed.readers import GraphLike
from hypembed.readers.reading import Frame, read_pairs
from hypembed.support.arrays import Integers
from hypembed.support.errors import InputError
from hypembed.support.names import Name, Names

PairsLike: TypeAlias = str | os.PathLike[str] | Frame | Iterable[Iterable[Name]]
"""An edge list's path, a data frame, or pairs of names."""


def named_pairs(pairs: PairsLike, graph: Graph) -> list[tuple[Name, ...]]:
    if isinstance(pairs, str) or hasattr(pairs, "itertuples") or not isinstance(pairs, Iterable):
        return read_pairs(cast(GraphLike, pairs), graph.record)
    listed: list[tuple[Name, ...]] = []
    for pair in pairs:
        ends = tuple(pair) if isinstance(pair, Iterable) and not isinstance(pair, str) else ()
        if len(ends) != 2:
            raise InputError(f"{pair!r} is not a pair: give two names for each")
        listed.append(ends)
    if not listed:
        raise InputError("there is no pair to score: give some")
    return listed


def rows_of_pairs(pairs: list[tuple[Name, ...]], names: Names) -> tuple[Names, Integers]:
    """The names with any new ones after them, and the pairs as rows of shape (P, 2)."""
    new: dict[Name, int] = {}

    def row_of(name: Name) -> int:
        row = names.find(name)
        return new.setdefault(name, len(names) + len(new)) if row is None else row

    rows = np.array([[row_of(head), row_of(tail)] for head, tail in pairs])
    if not new:
        return names, rows
    if rows.min() >= len(names):
        raise InputError(
            f"the pairs name no node of the graph, whose names look like {names[0]!r} where theirs "
            f"look like {pairs[0][0]!r}: use the same names"
        )
    grown = Names.of([*names, *new]).labelled(names.labels and [*names.labels, *[""] * len(new)])
    return grown.sided(_sides(names, rows, len(grown))), rows


def _sides(names: Names, rows: Integers, count: int) -> NDArray[np.bool_] | None:
    """A new node is opposite an old partner. With none, a tail is on the second side."""
    if names.sides is None:
        return None
    sides = np.append(names.sides, np.isin(np.arange(len(names), count), rows[:, 1]))
    old, new = np.sort(rows, axis=1).T
    mixed = (old < len(names)) & (new >= len(names))
    sides[new[mixed]] = ~sides[old[mixed]]
    return sides
