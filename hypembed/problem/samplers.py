"""Tuples that are handed to an engine, where it does not draw them from the laws itself."""

from typing import NamedTuple

import numpy as np

from hypembed.support.arrays import Array, Floats, Integers, State, namespace


class Sample(NamedTuple):
    """Tuples of shape (M, 1 + K, 2) to draw from, and a multiplier of each pair's score."""

    pairs: Integers
    multipliers: Floats | None = None


class PathPool(NamedTuple):
    """The shortest paths from some nodes to all others, in NumPy arrays or in torch tensors.

    A tuple drawn from it has one source as its head, and other nodes of that source's component
    as its tails. A pair's score is multiplied by one over its path's length, to a `power`.
    """

    sources: Array
    lengths: Array  # a row for each source, and a column for each node
    members: Array  # all nodes, sorted by component
    places: Array  # for each node, in `members`: its component's start, itself, and the end
    power: int  # 1, or 2 for the squared loss

    def pairs(self, chosen: Array, fractions: Array) -> tuple[Array, Array, Array]:
        """Heads, tails and multipliers, for a column of rows and a number in [0, 1) a pair."""
        xp, heads = namespace(fractions), self.sources[chosen]
        start, own, stop = (self.places[:, column][heads] for column in range(3))
        places = start + xp.asarray(fractions * (stop - start - 1), dtype=xp.int64)
        tails = self.members[places + (places >= own)]
        lengths = xp.asarray(self.lengths[chosen, tails], dtype=xp.float64)
        return heads, tails, 1 / lengths**self.power

    def renewed_since(self, sources: Integers) -> Integers:
        """The rows that a copy of this pool must fetch again, if it was made with `sources`."""
        return np.flatnonzero(self.sources != sources)


class Sampler:
    """Gives each stretch of a run the same fixed sample, or none."""

    # The most tuples that one `draw` should be asked for, if its memory sets a limit.
    most_tuples: int | None = None

    def __init__(self, fixed: Integers | None, multipliers: Floats | None = None) -> None:
        self._fixed = None if fixed is None else Sample(fixed, multipliers)

    def draw(self, tuples: int) -> Sample | None:
        return self._fixed

    def supply_device(self, tuples: int) -> Sample | PathPool | None:
        """In place of `draw`: what a GPU draws the tuples from. Valid until the next call."""
        return self._fixed

    def state(self) -> State:
        return {}

    def restore(self, state: State) -> None:
        pass
