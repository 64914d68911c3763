"""The rule that the best-connected nodes are the likeliest to be linked."""

import numpy as np

from hypembed.graphs import Graph
from hypembed.learners.rules.rule import Rule
from hypembed.support.arrays import Floats, Integers


class Degree(Rule):
    """The more edges leave the head and reach the tail, the lower the score. It is in (0, 1]."""

    name, title, meaning = "degree", "degree", "puts the nodes with the most edges first"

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
