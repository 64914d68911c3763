"""The pairs that a user asks about."""

import os
from collections.abc import Iterable
from typing import TypeAlias, cast

import numpy as np

from hypembed.graphs import Graph
from hypembed.graphs.record import GraphRecord
from hypembed.readers import GraphLike
from hypembed.readers.pairs import read_pairs
from hypembed.readers.reading import Frame
from hypembed.support.arrays import Integers
from hypembed.support.errors import InputError
from hypembed.support.names import Name, Names

PairsLike: TypeAlias = str | os.PathLike[str] | Frame | Iterable[Iterable[Name]]
"""An edge list's path, a data frame, or pairs of names."""


def named_pairs(pairs: PairsLike, graph: Graph | GraphRecord | None) -> list[tuple[Name, ...]]:
    if isinstance(pairs, str) or hasattr(pairs, "itertuples") or not isinstance(pairs, Iterable):
        return read_pairs(cast(GraphLike, pairs), graph)
    listed: list[tuple[Name, ...]] = []
    for pair in pairs:
        ends = tuple(pair) if isinstance(pair, Iterable) and not isinstance(pair, str) else ()
        if len(ends) != 2:
            raise InputError(f"{pair!r} is not a pair: give two names for each")
        listed.append(ends)
    if not listed:
        raise InputError("there is no pair to score: give some")
    return listed


def rows_of_pairs(pairs: list[tuple[Name, ...]], names: Names) -> Integers:
    """The pairs as rows of shape (P, 2), with -1 for a name that is not known."""
    found = [names.find(name) for pair in pairs for name in pair]
    if all(row is None for row in found):
        raise InputError(
            f"the pairs name no node of the graph, whose names look like {names[0]!r} where theirs "
            f"look like {pairs[0][0]!r}: use the same names"
        )
    return np.array([-1 if row is None else row for row in found], dtype=np.int64).reshape(-1, 2)
