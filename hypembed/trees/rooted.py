"""A tree in relative form: a parent, a length and an angle for each node."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse import csgraph

from hypembed.graphs import Graph
from hypembed.support.arrays import Floats, Integers
from hypembed.support.errors import InputError, check_positive
from hypembed.support.names import Names

# Within these, no product of a length and a scale overflows or underflows.
LEAST_LENGTH, MOST_LENGTH = 1e-100, 1e100
_MOST_SCALE = 1e150


@dataclass(frozen=True, eq=False, repr=False)
class RootedTree:
    """A tree whose edges leave each node at equal angles.

    Row v hangs from `parents[v]` by an edge of `lengths[v]`. Seen from the parent, that edge lies
    `slots[v]` / degree of a full turn anticlockwise from the parent's own edge up. Whole numbers
    keep the angles exact at any precision. The root has parent -1, length 0 and slot 0.
    """

    names: Names
    parents: Integers
    lengths: Floats
    slots: Integers

    @classmethod
    def from_parents(cls, names: Names, parents: Integers, lengths: Floats) -> "RootedTree":
        """Each node's neighbours go round it in row order, so the root does not alter the shape."""
        below = np.flatnonzero(parents >= 0)
        below = below[np.argsort(parents[below], kind="stable")]
        above = parents[below]
        children = np.bincount(above, minlength=len(names))
        ranks = np.arange(len(below)) - (np.cumsum(children) - children)[above]
        before_parent = np.bincount(above[below < parents[above]], minlength=len(names))
        slots = np.zeros(len(names), dtype=np.int64)
        slots[below] = (ranks - before_parent[above]) % children[above] + (parents[above] >= 0)
        return cls.checked(names, parents, lengths, slots)

    @classmethod
    def checked(
        cls, names: Names, parents: ArrayLike, lengths: ArrayLike, slots: ArrayLike
    ) -> "RootedTree":
        """The tree with read-only copies of these arrays, if they do describe one."""
        arrays: list[Any] = [
            np.asarray(values).astype(kind, casting="same_kind")
            for values, kind in ((parents, np.int64), (lengths, np.float64), (slots, np.int64))
        ]
        for array in arrays:
            array.flags.writeable = False
        tree = cls(names, *arrays)
        if any(array.shape != (len(names),) for array in arrays) or not tree._is_tree():
            raise InputError("its parents and angles do not form a tree: build it again")
        usable = (tree.lengths >= LEAST_LENGTH) & (tree.lengths <= MOST_LENGTH)
        if len(unusable := tree.below[~usable[tree.below]]):
            raise InputError(
                f"{tree.describe_edge(unusable[0])} is out of range: "
                f"keep lengths from {LEAST_LENGTH:g} to {MOST_LENGTH:g}"
            )
        return tree

    def _is_tree(self) -> bool:
        count = len(self.names)
        in_range = count > 1 and self.parents.min() == -1 and self.parents.max() < count
        if not in_range or len(self.order) < count or self.lengths[self.root] != 0:
            return False
        above, slots = self.parents[self.below], self.slots[self.below]
        fitting = (slots >= (above != self.root)) & (slots < self.degrees[above])
        return bool(fitting.all() and np.diff(np.sort(above * count + slots)).all())

    @cached_property
    def root(self) -> int:
        return int(self.parents.argmin())

    @cached_property
    def order(self) -> Integers:
        """The rows level by level from the root, with siblings side by side."""
        below, count = np.flatnonzero(self.parents >= 0), len(self.names)
        down = sparse.csr_array((np.ones(len(below)), (self.parents[below], below)), (count, count))
        return csgraph.breadth_first_order(down, self.root, return_predecessors=False)

    @property
    def below(self) -> Integers:
        """Every row but the root, level by level. Each stands for its edge up."""
        return self.order[1:]

    @cached_property
    def degrees(self) -> Integers:
        children = np.bincount(self.parents[self.below], minlength=len(self.names))
        degrees: Integers = children + (self.parents >= 0)
        return degrees

    @cached_property
    def angles(self) -> Floats:
        """How far each edge turns to the left of straight on at the parent, from -π up to π."""
        degrees = self.degrees[self.parents]
        angles: Floats = np.pi * (2 * self.slots - degrees) / degrees
        angles[self.root] = 0
        return angles

    @cached_property
    def depths(self) -> Integers:
        """The number of edges between each row and the root."""
        return sums_from_root(self.parents, np.where(self.parents < 0, 0.0, 1.0)).astype(np.int64)

    @cached_property
    def height(self) -> float:
        """The length of the longest path from the root."""
        return float(sums_from_root(self.parents, self.lengths).max())

    @cached_property
    def shortest_edge(self) -> int:
        return int(self.below[self.lengths[self.below].argmin()])

    @property
    def has_unit_lengths(self) -> bool:
        return bool(np.all(self.lengths[self.below] == 1))

    def describe_edge(self, row: int) -> str:
        ends = f"{self.names[self.parents[row]]!r} to {self.names[row]!r}"
        return f"the branch from {ends}, of length {self.lengths[row]:g},"

    def graph(self) -> Graph:
        below = self.below
        return Graph.from_rows(
            self.names, below, self.parents[below], self.lengths[below], weights="length"
        )


def checked_scale(scale: object) -> float:
    return check_within("scale", scale, 1 / _MOST_SCALE, _MOST_SCALE)


def check_within(option: str, value: object, least: float, most: float) -> float:
    number = check_positive(option, value)
    if not least <= number <= most:
        raise InputError(f"{option} must be from {least:g} to {most:g}, not {number:g}")
    return number


def sums_from_root(parents: Integers, values: Floats) -> Floats:
    """For each row of a forest, the sum of `values` over it and its ancestors."""
    sums = values.copy()
    for rows, above in _doubling_ancestors(parents):
        sums[rows] += sums[above]
    return sums


def subtree_sizes(parents: Integers) -> Floats:
    """For each row of a forest, the number of its descendants, itself included."""
    sizes = np.ones(len(parents))
    for rows, above in _doubling_ancestors(parents):
        sizes += np.bincount(above, sizes[rows], len(parents))
    return sizes


def _doubling_ancestors(parents: Integers) -> Iterator[tuple[Integers, Integers]]:
    """Rows with their ancestors 1, 2, 4, ... edges up: twenty rounds for a path of a million."""
    reach = parents.copy()
    rows = np.flatnonzero(reach >= 0)
    while len(rows):
        above = reach[rows]
        yield rows, above
        reach[rows] = reach[above]
        rows = rows[reach[rows] >= 0]
