"""What the rules that measure closeness in the graph share."""

from abc import abstractmethod

import numpy as np

from hypembed.graphs import Graph
from hypembed.learners.rules.rule import Rule
from hypembed.models.data import TrainingData
from hypembed.support.arrays import Floats, Integers

# Ties are broken by scaling each closeness by a factor this near to 1: far more than rounding
# moves a sum, and too little to pass a real difference.
_JITTER = 1e-9
# Added to each closeness, so that the factors part the zeros too.
_FLOOR = 1e-200
_ENTRIES_PER_BLOCK = 2**19
_MOST_NODES_FOR_SAMPLES = 5000


class ClosenessRule(Rule):
    """The score is minus a closeness, which ignores directions and weights.

    Equally close nodes come in a random order, which favours neither true pairs nor false ones.
    """

    def __init__(self, graph: Graph, generator: np.random.Generator) -> None:
        super().__init__(graph, generator)
        self._graph = graph.undirected()
        self._factors = 1 + _JITTER * generator.permutation(len(self)) / len(self)

    @classmethod
    def suits(cls, data: TrainingData) -> bool:
        # Scoring samples takes a row of closeness for every node, where ranking takes a few.
        too_slow = data.goal == "samples" and data.graph.node_count > _MOST_NODES_FOR_SAMPLES
        # It holds the graph, so to reconstruct that would be to read back the answer.
        return super().suits(data) and not too_slow and data.goal != "reconstruction"

    @abstractmethod
    def closeness_from(self, heads: Integers) -> Floats:
        """A new matrix of the closeness, at least 0, from these rows to every row."""

    def scores_from(self, heads: Integers) -> Floats:
        values = self.closeness_from(heads)
        values += _FLOOR
        values *= np.outer(-self._factors[heads], self._factors)
        return values

    def scores(self, heads: Integers, tails: Integers) -> Floats:
        values = self._picked(self.closeness_from, heads, tails, _ENTRIES_PER_BLOCK)
        scores: Floats = (values + _FLOOR) * (-self._factors[heads] * self._factors[tails])
        return scores
