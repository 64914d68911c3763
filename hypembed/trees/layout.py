"""Distances in Sarkar's construction, straight from the relative form and in linear memory."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hypembed.support.arrays import Floats, Integers, spans
from hypembed.trees.motions import Motions, Points
from hypembed.trees.precise import precise_distances
from hypembed.trees.rooted import RootedTree

# One level of `_sweep` costs about as much as `between` does for this many pairs.
_PAIRS_PER_LEVEL = 30
_PAIRS_PER_BLOCK = 2**16
_LEVELS_PER_BAND = 128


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
        for block in spans(len(first), _PAIRS_PER_BLOCK):
            _, from_heads, from_tails = self._meet(first[block], second[block])
            # A turn changes no distance, and would only add its rounding.
            slides = Motions(np.ones_like(from_heads.spin), from_heads.target)
            distances[block] = slides.inverse().move(from_tails.target).radii()
        if (lost := np.isnan(distances)).any():
            distances[lost] = precise_distances(self.tree, self.scale, first[lost], second[lost])
        return distances.reshape(np.broadcast_shapes(np.shape(heads), np.shape(tails)))

    def from_rows(self, rows: Integers) -> Floats:
        """The matrix of distances from these rows to every row."""
        count = len(self.tree.names)
        if len(rows) * count < _PAIRS_PER_LEVEL * min(self.tree.depths.max(), _LEVELS_PER_BAND):
            return self.between(rows[:, None], np.arange(count))
        distances = np.ascontiguousarray(self._sweep(rows).radii().T)
        sources, others = np.nonzero(np.isnan(distances))
        distances[sources, others] = self.between(rows[sources], others)
        return distances

    def _sweep(self, rows: Integers) -> Points:
        """Where each of `rows` lies in each node's frame: a column for each of them.

        The point is carried up to the root, and then down to all the other nodes. A deep tree is
        cut into bands of levels, and all bands are swept at once, each from its own top nodes.
        """
        tree, shape = self.tree, (len(self.tree.names), len(rows))
        tops, levels = self._bands
        seen, on_way_up = Points.origins(shape), np.zeros(shape, dtype=bool)
        nodes, columns = np.repeat(tops, len(rows)), np.tile(np.arange(len(rows)), len(tops))
        ancestors, from_tops, from_rows = self._meet(nodes, rows[columns])
        seen.put((nodes, columns), from_tops.inverse().move(from_rows.target))
        on_way_up[nodes, columns] = ancestors == nodes
        on_way_up[rows, np.arange(len(rows))] = True
        nodes, columns = np.nonzero(on_way_up)
        while len(nodes):
            # A climb ends at the root, or below a node from which another one began.
            going = (nodes != tree.root) & ~on_way_up[tree.parents[nodes], columns]
            nodes, columns = nodes[going], columns[going]
            moved = self._steps.at(nodes).move(seen.at((nodes, columns)))
            nodes = tree.parents[nodes]
            seen.put((nodes, columns), moved)
            on_way_up[nodes, columns] = True
        for level, steps_down in levels:
            moved, stays = steps_down.move(seen.at(tree.parents[level])), on_way_up[level]
            moved.put(stays, seen.at(level).at(stays))
            seen.put(level, moved)
        return seen

    @cached_property
    def _bands(self) -> tuple[Integers, list[tuple[Integers, Motions]]]:
        """The bands' top nodes, and then each lower level of all bands with its steps down.

        The cuts go where they meet the fewest nodes, so a shallow tree is not cut at all.
        """
        below, depths = self.tree.below, self.tree.depths[self.tree.below]
        cut = np.bincount(depths % _LEVELS_PER_BAND, minlength=_LEVELS_PER_BAND).argmin()
        places = (depths - cut) % _LEVELS_PER_BAND
        starts = np.cumsum(np.bincount(places))[:-1]
        tops, *levels = np.split(below[np.argsort(places, kind="stable")], starts)
        return tops, [(one, self._steps.at(one[:, None]).inverse()) for one in levels]

    def _meet(self, heads: Integers, tails: Integers) -> tuple[Integers, Motions, Motions]:
        """Each pair's lowest common ancestor, and the motions from its two ends' frames to that."""
        depths, ends = self.tree.depths, self._jumps.ends
        heads, tails = heads.copy(), tails.copy()
        first, second = Motions.identities(len(heads)), Motions.identities(len(heads))
        for deep, shallow, carried in ((heads, tails, first), (tails, heads, second)):
            while len(pairs := np.flatnonzero(depths[deep] > depths[shallow])):
                can_jump = depths[ends[deep[pairs]]] >= depths[shallow[pairs]]
                self._climb(deep, carried, pairs, can_jump)
        while len(pairs := np.flatnonzero(heads != tails)):
            apart = ends[heads[pairs]] != ends[tails[pairs]]
            self._climb(heads, first, pairs, apart)
            self._climb(tails, second, pairs, apart)
        return heads, first, second

    def _climb(
        self, nodes: Integers, carried: Motions, pairs: Integers, jumping: NDArray[np.bool_]
    ) -> None:
        """Move these pairs' nodes up, by a jump or else by one edge, and extend their motions."""
        by_edge = _Jumps(self.tree.parents, self._steps)
        for chosen, (ends, motions) in ((pairs[jumping], self._jumps), (pairs[~jumping], by_edge)):
            rows = nodes[chosen]
            carried.put(chosen, motions.at(rows).after(carried.at(chosen)))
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
