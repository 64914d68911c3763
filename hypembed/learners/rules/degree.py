"""The rules that follow from degrees, and from chains of directed edges."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

from hypembed.graphs import Graph
from hypembed.graphs.times import edge_ages
from hypembed.learners.rules.rule import Rule
from hypembed.models.data import TrainingData
from hypembed.models.scorer import blocks_of_pairs
from hypembed.support.arrays import Floats, Integers

_ENTRIES_PER_BLOCK = 2**24
_MOST_HEADS_PER_BLOCK = 256
# An edge counts 1 / e times as much once this share of the edges has come after it.
RECENT_MEMORY = 0.02
_IDLE = 1e-9


class Degree(Rule):
    """The more edges leave the head and reach the tail, the lower the score. It is in (0, 1]."""

    name = "degree"
    title = "degree"
    meaning = "puts the nodes with the most edges first"

    def __init__(self, graph: Graph, generator: np.random.Generator) -> None:
        super().__init__(graph, generator)
        jitter = 1 + generator.random(graph.node_count) / 2
        self._head_factors = 1 / (np.diff(graph.offsets) + jitter)
        self._tail_factors = 1 / (np.bincount(graph.tails, minlength=graph.node_count) + jitter)

    def scores_from(self, rows: Integers) -> Floats:
        return np.outer(self._head_factors[rows], self._tail_factors)

    def scores(self, heads: Integers, tails: Integers) -> Floats:
        products: Floats = self._head_factors[heads] * self._tail_factors[tails]
        return products


class Recent(Degree):
    """`Degree` with old edges fading, so that the nodes which were active last come first."""

    name = "recent"
    title = "recent activity"
    meaning = "puts first the nodes that gained the most edges lately"

    @classmethod
    def suits(cls, data: TrainingData) -> bool:
        return data.goal == "future"

    def __init__(self, graph: Graph, generator: np.random.Generator) -> None:
        super().__init__(graph, generator)
        fading = np.exp(-edge_ages(graph) / RECENT_MEMORY)
        # The degree, with its random part, breaks ties between nodes that have long been idle.
        for factors, ends in ((self._head_factors, graph.heads), (self._tail_factors, graph.tails)):
            factors[:] = 1 / (np.bincount(ends, fading, len(self)) + _IDLE / factors)


class Transitivity(Rule):
    """First the tails that a chain of two or more edges leads to, and then the others by degree."""

    name = "transitivity"
    title = "transitivity"
    meaning = "puts first what a chain of known edges leads to"

    @classmethod
    def suits(cls, data: TrainingData) -> bool:
        return super().suits(data) and data.edges.directed

    def __init__(self, graph: Graph, generator: np.random.Generator) -> None:
        super().__init__(graph, generator)
        self._degree, self._adjacency = Degree(graph, generator), graph.adjacency()

    def scores_from(self, rows: Integers) -> Floats:
        values = self._degree.scores_from(rows)
        nodes, implied = self._implied(rows)
        values[:, nodes] -= implied
        return values

    def scores(self, heads: Integers, tails: Integers) -> Floats:
        heads, tails = np.broadcast_arrays(heads, tails)
        values = self._degree.scores(heads, tails)
        size = min(_MOST_HEADS_PER_BLOCK, max(1, _ENTRIES_PER_BLOCK // len(self)))
        for rows, pairs, lines in blocks_of_pairs(heads.ravel(), size):
            nodes, implied = self._implied(rows)
            wanted = tails.flat[pairs]
            columns = np.searchsorted(nodes, wanted).clip(max=len(nodes) - 1)
            found = (nodes[columns] == wanted) & implied[lines, columns]
            values.flat[pairs[found]] -= 1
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
