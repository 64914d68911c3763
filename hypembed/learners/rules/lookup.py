"""The rules that look a pair up: in the sample, or among the known lengths."""

from typing import Self

import numpy as np
from scipy.sparse import csgraph

from hypembed.graphs import Graph
from hypembed.learners.rules.rule import Rule
from hypembed.models.data import TrainingData
from hypembed.support.arrays import Floats, Integers

_ENTRIES_PER_BLOCK = 2**22


class Counts(Rule):
    """The score is minus a pair's share of positives, among its draws and one more negative.

    A pair that was never a positive scores 0. This is judged by its loss, so ties do no harm.
    """

    name = "counts"
    title = "a table of counts"
    meaning = "looks up how often each pair was drawn as a link"
    generalises = False

    def __init__(self, graph: Graph, generator: np.random.Generator) -> None:
        """The graph's strengths are the shares."""
        super().__init__(graph, generator)
        self._table = graph.adjacency(graph.strengths)

    @classmethod
    def suits(cls, data: TrainingData) -> bool:
        return data.goal == "samples"

    @classmethod
    def from_data(cls, data: TrainingData) -> Self:
        assert data.sample is not None
        seen = data.task.observed(data.sample)
        heads, tails = data.sample[:, 1:].reshape(-1, 2).T
        edges = seen.find_edges(heads, tails)
        negatives = np.bincount(edges[edges >= 0], minlength=len(seen.tails))
        if not seen.directed:
            negatives = negatives + negatives[seen.find_edges(seen.tails, seen.heads)]
        positives = np.asarray(seen.strengths)
        shares = positives / (positives + negatives + 1)
        table = Graph.from_rows(seen.names, seen.heads, seen.tails, shares, directed=True)
        counts = cls(table, data.ties)
        counts.symmetric = not seen.directed
        return counts

    def scores(self, heads: Integers, tails: Integers) -> Floats:
        heads, tails = np.broadcast_arrays(heads, tails)
        edges = self.graph.find_edges(heads.ravel(), tails.ravel()).reshape(heads.shape)
        # A pair that is no edge is found at -1, and so takes the 0 at the end.
        scores: Floats = -np.append(np.asarray(self.graph.strengths), 0.0)[edges]
        return scores

    def scores_from(self, heads: Integers) -> Floats:
        scores: Floats = -self._table[heads].toarray()
        return scores


class Detour(Rule):
    """The score is the length of the shortest path over the known pairs: hops, with lengths.

    A pair that no path joins gets the mean known length.
    """

    name = "hops"
    title = "the shortest known route"
    meaning = "adds up known lengths, and so has to keep them all"
    symmetric = True

    def __init__(self, graph: Graph, generator: np.random.Generator) -> None:
        super().__init__(graph, generator)
        self._lengths = graph.adjacency(graph.lengths)

    @classmethod
    def suits(cls, data: TrainingData) -> bool:
        return data.goal == "lengths"

    def scores_from(self, heads: Integers) -> Floats:
        paths = csgraph.dijkstra(self._lengths, indices=heads)
        return np.where(np.isfinite(paths), paths, self._lengths.data.mean())

    def scores(self, heads: Integers, tails: Integers) -> Floats:
        return self._pick_from_rows(self.scores_from, heads, tails, _ENTRIES_PER_BLOCK)
