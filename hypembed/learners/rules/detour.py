"""The rule that guesses a missing length from the known ones."""

import numpy as np
from scipy.sparse import csgraph

from hypembed.graphs import Graph
from hypembed.learners.rules.rule import Rule
from hypembed.models.data import TrainingData
from hypembed.support.arrays import Floats, Integers

_ENTRIES_PER_BLOCK = 2**22


class Detour(Rule):
    """The score is the length of the shortest path over the known pairs: hops, with lengths.

    A pair that no path joins gets the mean known length.
    """

    name, title = "hops", "the shortest known route"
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
        return self._picked(self.scores_from, heads, tails, _ENTRIES_PER_BLOCK)
