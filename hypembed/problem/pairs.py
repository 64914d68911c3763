"""A probability law on ordered pairs of nodes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hypembed.graphs import Graph
from hypembed.graphs.csr import totals_at
from hypembed.support.arrays import Array, Floats, Integers, repeated
from hypembed.support.errors import InputError


@dataclass(frozen=True, eq=False)
class PairLaw:
    """The probability of each ordered pair of rows. `on_non_edges` is the easy way to make one.

    It is a sparse part plus a part of rank one, so that nothing needs V x V memory.
    If `filtered`, an edge e has probability `on_edges[e]`, a self pair has none, and any other
    pair (i, j) has `head_factors[i] * tail_weights[j]`. Otherwise that product holds for every
    pair, and `on_edges` is zero. Either way, a pair within one side of a bipartite graph has none.

    The tail weights are whole numbers. A draw can then step over a head's neighbours exactly,
    where rounding could land on one. Where all edges are alike, `on_edges` may be one number that
    `np.broadcast_to` repeats, which takes no memory.
    """

    graph: Graph
    on_edges: Floats
    head_factors: Floats
    tail_weights: Integers
    filtered: bool = True

    @classmethod
    def on_non_edges(cls, graph: Graph, heads: ArrayLike, tails: ArrayLike) -> Self:
        """Each non-edge (i, j) in proportion to the node weights `heads[i] * tails[j]`."""
        factors, weights = np.asarray(heads, dtype=float), np.asarray(tails, dtype=float)
        if not (weights.min() >= 0 and factors @ non_neighbor_weights(graph, weights > 0) > 0):
            raise InputError("weights must be at least 0, and above 0 at both ends of a non-edge")
        whole = whole_weights(weights)
        total = factors @ non_neighbor_weights(graph, whole)
        return cls(graph, repeated(0.0, len(graph.tails)), factors / total, whole)

    def checked(self) -> Self:
        """Refuse anything but a distribution, since draws and exact sums would then disagree."""
        parts = self.on_edges, self.head_factors, self.tail_weights
        if self.tail_weights.dtype.kind != "i" or (self.on_edges.any() and not self.filtered):
            raise InputError("`tail_weights` must be integers, and `on_edges` 0 unless `filtered`")
        if min(part.min() for part in parts) < 0 or not np.isclose(self.head_marginal.sum(), 1):
            raise InputError("a law's probabilities must be at least 0 and sum to 1")
        return self

    def probabilities(self, heads: ArrayLike, tails: ArrayLike) -> Floats:
        """The probability of each pair of rows. `heads` and `tails` broadcast."""
        first, second = np.broadcast_arrays(np.asarray(heads), np.asarray(tails))
        product = self.off_edges(first, second)
        if not self.filtered:
            return product
        edges = self.graph.find_edges(first, second)
        return np.where(edges >= 0, self.on_edges[edges], np.where(first == second, 0.0, product))

    def off_edges(self, heads: Integers, tails: Integers) -> Floats:
        """The part of rank one: what each pair would have if it were no edge and no self pair."""
        product: Floats = self.head_factors[heads] * self.tail_weights[tails]
        if self.graph.bipartite:
            return np.where(self.graph.names.on_one_side(heads, tails), 0.0, product)
        return product

    @cached_property
    def open_weights(self) -> Integers:
        """For each head, the total weight of the tails that the part of rank one may give it."""
        if self.filtered:
            return non_neighbor_weights(self.graph, self.tail_weights)
        totals: Integers = linkable_totals(self.graph, self.tail_weights, with_itself=True)
        return totals

    @cached_property
    def head_marginal(self) -> Floats:
        on_edges = self._on_edges_at(self.graph.heads)
        marginal: Floats = on_edges + self.head_factors * self.open_weights
        return marginal

    @cached_property
    def tail_marginal(self) -> Floats:
        graph = self.graph
        open_factors = linkable_totals(graph, self.head_factors, with_itself=not self.filtered)
        if self.filtered:
            closed = np.bincount(graph.tails, self.head_factors[graph.heads], graph.node_count)
            open_factors = np.maximum(open_factors - closed, 0.0)
        on_edges = self._on_edges_at(graph.tails)
        marginal: Floats = on_edges + open_factors * self.tail_weights
        return marginal

    def _on_edges_at(self, ends: Integers) -> Floats:
        count = self.graph.node_count
        return totals_at(ends, count, self.on_edges) if self.on_edges.any() else np.zeros(count)


def linkable_totals(graph: Graph, values: Array, *, with_itself: bool = False) -> Array:
    """For each node, the sum of the values of the other nodes, or of those on the other side."""
    sides = graph.names.sides
    if sides is not None:
        return np.where(sides, values[~sides].sum(), values[sides].sum())
    return np.full(len(values), values.sum()) if with_itself else values.sum() - values


def non_neighbor_weights(graph: Graph, weights: Array) -> Integers:
    """For each node, the total weight of its candidates."""
    total: Integers = linkable_totals(graph, weights)
    for rows, edges in graph.blocks():
        running = np.concatenate([[0], np.cumsum(weights[graph.tails[edges]])])
        total[rows] -= np.diff(running[graph.offsets[rows.start : rows.stop + 1] - edges.start])
    return total


def whole_weights(weights: Floats) -> Integers:
    """Whole numbers in these proportions, as finely as 64-bit sums over all heads allow."""
    if np.all(weights == weights[0]):
        return np.ones(len(weights), dtype=np.int64)
    total = min(2**52, 2**61 // len(weights))
    whole: Integers = np.ceil(weights * (total / weights.sum())).astype(np.int64)
    return whole
