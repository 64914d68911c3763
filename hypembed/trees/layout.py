"""Distances in Sarkar's construction, straight from the relative form and in linear memory."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hypembed.support.arrays import Floats, Integers
from hypembed.trees.motions import Motions, Points
from hypembed.trees.precise import precise_distances
from hypembed.trees.rooted import RootedTree

# Sweeping one level costs about as much as climbing with this many pairs.
_PAIRS_A_LEVEL = 30
_PAIRS_AT_A_TIME = 2**16


class _Jumps(NamedTuple):
    """For each row, an ancestor, and the motion from the row's frame into that ancestor's."""

    ends: Integers
    motions: Motions


class Layout:
    """A rooted tree in the hyperbolic plane, with every edge `scale` times its length.

    Each node has a frame in which it is the origin and its parent lies on the negative real axis.
    """

    def __init__(self, tree: RootedTree, scale: float) -> None:
        self.tree, self.scale = tree, scale
        self._steps = Motions.steps(tree.angles, scale * tree.lengths)

    def between(self, heads: Integers, tails: Integers) -> Floats:
        """The distance of each pair of rows, in time logarithmic in the height. They broadcast."""
        first, second = (np.ravel(rows) for rows in np.broadcast_arrays(heads, tails))
        distances = np.empty(len(first))
        for start in range(0, len(first), _PAIRS_AT_A_TIME):
            block = slice(start, start + _PAIRS_AT_A_TIME)
            distances[block] = self._meet(first[block], second[block]).radii()
        if (lost := np.isnan(distances)).any():
            distances[lost] = precise_distances(self.tree, self.scale, first[lost], second[lost])
        return distances.reshape(np.broadcast_shapes(np.shape(heads), np.shape(tails)))

    def from_rows(self, rows: Integers) -> Floats:
        """The matrix of distances from these rows to every row."""
        count = len(self.tree.names)
        if len(rows) * count < _PAIRS_A_LEVEL * self.tree.depths.max():
            return self.between(rows[:, None], np.arange(count))
        distances = np.ascontiguousarray(self._sweep(rows).radii().T)
        sources, others = np.nonzero(np.isnan(distances))
        distances[sources, others] = self.between(rows[sources], others)
        return distances

    def _sweep(self, rows: Integers) -> Points:
        """Where each of `rows` lies in each node's frame: a column for each of them."""
        tree, shape = self.tree, (len(self.tree.names), len(rows))
        seen, on_way_up = Points.origins(shape), np.zeros(shape, dtype=bool)
        nodes, columns = rows, np.arange(len(rows))
        while len(nodes):
            on_way_up[nodes, columns] = True
            nodes, columns = nodes[nodes != tree.root], columns[nodes != tree.root]
            moved = self._steps.at(nodes).move(seen.at((nodes, columns)))
            nodes = tree.parents[nodes]
            seen.put((nodes, columns), moved)
        for level, steps_down in self._levels:
            moved, stays = steps_down.move(seen.at(tree.parents[level])), on_way_up[level]
            moved.put(stays, seen.at(level).at(stays))
            seen.put(level, moved)
        return seen

    @cached_property
    def _levels(self) -> list[tuple[Integers, Motions]]:
        starts = np.cumsum(np.bincount(self.tree.depths))[:-1]
        levels = np.split(self.tree.order, starts)[1:]
        return [(level, self._steps.at(level[:, None]).inverse()) for level in levels]

    def _meet(self, heads: Integers, tails: Integers) -> Points:
        """Carry both ends of each pair up to their common ancestor, and view one from the other."""
        depths, ends = self.tree.depths, self._jumps.ends
        swapped = depths[heads] < depths[tails]
        deep, shallow = np.where(swapped, tails, heads), np.where(swapped, heads, tails)
        first, second = Points.origins(len(deep)), Points.origins(len(deep))
        while len(pairs := np.flatnonzero(depths[deep] > depths[shallow])):
            self._climb(deep, first, pairs, depths[ends[deep[pairs]]] >= depths[shallow[pairs]])
        while len(pairs := np.flatnonzero(deep != shallow)):
            apart = ends[deep[pairs]] != ends[shallow[pairs]]
            self._climb(deep, first, pairs, apart)
            self._climb(shallow, second, pairs, apart)
        return Motions(np.ones_like(first.disc), first).inverse().move(second)

    def _climb(
        self, nodes: Integers, points: Points, pairs: Integers, jumping: NDArray[np.bool_]
    ) -> None:
        """Move these pairs' nodes up, by a jump or else by one edge, and their points with them."""
        by_edge = _Jumps(self.tree.parents, self._steps)
        for chosen, (ends, motions) in ((pairs[jumping], self._jumps), (pairs[~jumping], by_edge)):
            rows = nodes[chosen]
            points.put(chosen, motions.at(rows).move(points.at(chosen)))
            nodes[chosen] = ends[rows]

    @cached_property
    def _jumps(self) -> _Jumps:
        """Myers's skew-binary jumps: a long one is an edge and then two of the next size down."""
        tree = self.tree
        ends = np.where(tree.parents < 0, tree.root, tree.parents)
        motions = self._steps.at(np.arange(len(ends)))
        sizes = _jump_sizes(int(tree.depths.max()))[tree.depths]
        for size in range(2, sizes.max() + 1):
            rows = np.flatnonzero(sizes == size)
            near = tree.parents[rows]
            far = ends[near]
            motions.put(rows, motions.at(far).after(motions.at(near).after(motions.at(rows))))
            ends[rows] = ends[far]
        return _Jumps(ends, motions)


def _jump_sizes(height: int) -> Integers:
    """For each depth from 0, the k for which the jump from there is 2^k - 1 edges long."""
    sizes = np.array([1])
    while len(sizes) < height:
        sizes = np.concatenate([sizes, sizes, sizes[-1:] + 1])
    return np.concatenate([[0], sizes])
