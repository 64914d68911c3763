"""Rules that predict edges with no geometry, in a form that is scored as an embedding is."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

from hypembed.geometry import Space
from hypembed.graphs import Graph
from hypembed.models.embedding import Placement
from hypembed.problem.losses import SeparableLoss
from hypembed.support.arrays import Floats, Integers

_ENTRIES_A_BLOCK, _MOST_HEADS_A_BLOCK = 2**24, 256
_LEVELS = 16
# The values that a level may take, as offsets from the loss's threshold.
_OFFSETS = np.linspace(-8, 8, 65)


class Baseline(Placement):
    """Dissimilarities that are no distances, as an inner product's are."""

    def __init__(self, graph: Graph) -> None:
        self.names, self.space, self.settings = graph.names, Space("I1"), {}


class Degree(Baseline):
    """The more edges leave the head and reach the tail, the nearer the pair. Values are in (0, 1].

    Ties count against a true pair, so they are broken at random, which is fair to the baseline.
    """

    def __init__(self, graph: Graph, generator: np.random.Generator) -> None:
        super().__init__(graph)
        jitter = 1 + generator.random(graph.node_count) / 2
        self._head_factors = 1 / (np.diff(graph.offsets) + jitter)
        self._tail_factors = 1 / (np.bincount(graph.tails, minlength=graph.node_count) + jitter)

    def dissimilarities_from(self, rows: Integers) -> Floats:
        return np.outer(self._head_factors[rows], self._tail_factors)

    def dissimilarities(self, heads: Integers, tails: Integers) -> Floats:
        products: Floats = self._head_factors[heads] * self._tail_factors[tails]
        return products


class Transitivity(Baseline):
    """First the tails that a chain of two or more edges leads to, and then the others by degree."""

    def __init__(self, graph: Graph, generator: np.random.Generator) -> None:
        super().__init__(graph)
        self._degree, self._adjacency = Degree(graph, generator), graph.adjacency()

    def dissimilarities_from(self, rows: Integers) -> Floats:
        values = self._degree.dissimilarities_from(rows)
        nodes, implied = self._implied(rows)
        values[:, nodes] -= implied
        return values

    def dissimilarities(self, heads: Integers, tails: Integers) -> Floats:
        heads, tails = np.broadcast_arrays(heads, tails)
        values, order = self._degree.dissimilarities(heads, tails), np.argsort(heads, axis=None)
        rows, starts, places = np.unique(heads.flat[order], return_index=True, return_inverse=True)
        starts = np.append(starts, len(order))
        size = min(_MOST_HEADS_A_BLOCK, max(1, _ENTRIES_A_BLOCK // len(self)))
        for first in range(0, len(rows), size):
            span = slice(starts[first], starts[min(first + size, len(rows))])
            nodes, implied = self._implied(rows[first : first + size])
            wanted = tails.flat[order[span]]
            columns = np.searchsorted(nodes, wanted).clip(max=len(nodes) - 1)
            found = (nodes[columns] == wanted) & implied[places[span] - first, columns]
            values.flat[order[span][found]] -= 1
        return values

    def _implied(self, rows: Integers) -> tuple[Integers, NDArray[np.bool_]]:
        """The nodes that any of the rows reaches, and which of them each row's chains lead to.

        In a hierarchy those nodes are few, so a search from each row need not pass over them all.
        """
        nearest = csgraph.dijkstra(self._adjacency, indices=rows, unweighted=True, min_only=True)
        nodes = np.flatnonzero(np.isfinite(nearest))
        edges = self._adjacency[nodes][:, nodes]
        hops = csgraph.dijkstra(edges, indices=np.searchsorted(nodes, rows), unweighted=True)
        reached = sparse.csr_array(np.isfinite(hops) & (hops > 0), dtype=np.float64)
        return nodes, sparse.csr_array(reached @ edges).toarray() > 0


class Calibrated(Baseline):
    """A baseline in a loss's own units: each of a few levels gets the value that fits a sample.

    A node is at 0 from itself, as in a space with a distance, since some laws draw such pairs.
    """

    def __init__(self, rule: Baseline, graph: Graph, sample: Integers, loss: SeparableLoss) -> None:
        super().__init__(graph)
        self._rule, values = rule, rule.dissimilarities(sample[..., 0], sample[..., 1])
        # Zero parts the pairs that transitivity implies from the others.
        self._cuts = np.union1d(np.quantile(values, np.arange(1, _LEVELS) / _LEVELS), 0.0)
        levels, apart = np.searchsorted(self._cuts, values), sample[..., 0] != sample[..., 1]
        pulled = np.bincount(levels[:, 0][apart[:, 0]], minlength=len(self._cuts) + 1)
        pushed = np.bincount(levels[:, 1:][apart[:, 1:]], minlength=len(self._cuts) + 1)
        costs = np.outer(pulled, loss.term(_OFFSETS)) + np.outer(pushed, loss.term(-_OFFSETS))
        self._values: Floats = loss.threshold + _OFFSETS[costs.argmin(axis=1)]

    def dissimilarities_from(self, rows: Integers) -> Floats:
        values = self._calibrated(self._rule.dissimilarities_from(rows))
        values[np.arange(len(rows)), rows] = 0.0
        return values

    def dissimilarities(self, heads: Integers, tails: Integers) -> Floats:
        values = self._calibrated(self._rule.dissimilarities(heads, tails))
        return np.where(heads == tails, 0.0, values)

    def _calibrated(self, values: Floats) -> Floats:
        return self._values[np.searchsorted(self._cuts, values)]


def make_baselines(graph: Graph, generator: np.random.Generator) -> dict[str, Baseline]:
    """Those that suit the graph, from its edges alone."""
    baselines: dict[str, Baseline] = {"degree": Degree(graph, generator)}
    if graph.directed:
        baselines["transitivity"] = Transitivity(graph, generator)
    return baselines
