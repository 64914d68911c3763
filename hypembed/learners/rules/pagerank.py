"""Personalised PageRank."""

import numpy as np

from hypembed.graphs import Graph
from hypembed.learners.rules.closeness import ClosenessRule
from hypembed.support.arrays import Floats, Integers

RESTART = 0.5
# The walks that are longer than this hold 0.5 ** 13 of the time between them, about 0.0001.
STEPS = 12


class PageRank(ClosenessRule):
    """The share of its time that a random walk spends at the tail, if it restarts at the head."""

    name, title = "pagerank", "personalised PageRank"
    meaning = "puts first the nodes that short random walks reach most often"

    def __init__(self, graph: Graph, generator: np.random.Generator) -> None:
        super().__init__(graph, generator)
        chances = (1 - RESTART) / self._graph.degrees[self._graph.tails]
        # Single precision halves the time, and no sum here has terms that cancel.
        self._step = self._graph.adjacency(chances).astype(np.float32)

    def closeness_from(self, heads: Integers) -> Floats:
        starts = heads, np.arange(len(heads))
        shares = np.zeros((len(self), len(heads)), dtype=np.float32)
        shares[starts] = RESTART
        for _ in range(STEPS):
            shares = self._step @ shares
            shares[starts] += RESTART
        return shares.T.astype(np.float64, order="C")
