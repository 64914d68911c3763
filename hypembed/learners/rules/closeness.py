"""The rules that measure closeness in the graph: shared neighbours, random walks and hops."""

from abc import abstractmethod

import numpy as np
from scipy.sparse import csgraph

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
# PageRank's longer walks hold 0.5 ** 13 of the time between them, about 0.0001.
RESTART = 0.5
STEPS = 12


class ClosenessRule(Rule):
    """The score is minus a closeness, which ignores directions and weights.

    Equally close nodes come in a random order, which favours neither true pairs nor false ones.
    """

    def __init__(self, graph: Graph, generator: np.random.Generator) -> None:
        super().__init__(graph, generator)
        self._plain = graph.undirected()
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

    def closeness(self, heads: Integers, tails: Integers) -> Floats:
        return self._pick_from_rows(self.closeness_from, heads, tails, _ENTRIES_PER_BLOCK)

    def scores_from(self, heads: Integers) -> Floats:
        values = self.closeness_from(heads)
        values += _FLOOR
        values *= np.outer(-self._factors[heads], self._factors)
        return values

    def scores(self, heads: Integers, tails: Integers) -> Floats:
        values = self.closeness(heads, tails)
        scores: Floats = (values + _FLOOR) * (-self._factors[heads] * self._factors[tails])
        return scores


class CommonNeighbors(ClosenessRule):
    """A sum over the neighbours that two nodes share. Subclasses weigh each by its degree."""

    name = "common_neighbors"
    title = "common neighbours"
    meaning = "puts first the nodes that share the most neighbours"
    symmetric = True

    @classmethod
    def suits(cls, data: TrainingData) -> bool:
        # Nodes on opposite sides share no neighbour.
        return super().suits(data) and not data.graph.bipartite

    def __init__(self, graph: Graph, generator: np.random.Generator) -> None:
        super().__init__(graph, generator)
        # Only a node with two edges or more is shared by two others.
        weights = self.weights(self._plain.degrees.clip(min=2))
        self._first_step = self._plain.adjacency(weights[self._plain.tails])
        self._second_step = self._plain.adjacency()

    @staticmethod
    def weights(degrees: Integers) -> Floats:
        return np.ones(len(degrees))

    def closeness_from(self, heads: Integers) -> Floats:
        return (self._first_step[heads] @ self._second_step).toarray()


class AdamicAdar(CommonNeighbors):
    """Adamic and Adar's "Friends and neighbors on the Web"."""

    name = "adamic_adar"
    title = "Adamic-Adar"
    meaning = "counts shared neighbours, each as one over the logarithm of its degree"

    @staticmethod
    def weights(degrees: Integers) -> Floats:
        return 1 / np.log(degrees)


class ResourceAllocation(CommonNeighbors):
    """Zhou, Lü and Zhang's "Predicting missing links via local information"."""

    name = "resource_allocation"
    title = "resource allocation"
    meaning = "counts shared neighbours, each as one over its degree"

    @staticmethod
    def weights(degrees: Integers) -> Floats:
        return 1 / degrees


class PageRank(ClosenessRule):
    """The share of its time that a random walk spends at the tail, if it restarts at the head."""

    name = "pagerank"
    title = "personalised PageRank"
    meaning = "puts first the nodes that short random walks reach most often"

    def __init__(self, graph: Graph, generator: np.random.Generator) -> None:
        super().__init__(graph, generator)
        chances = (1 - RESTART) / self._plain.degrees[self._plain.tails]
        # Single precision halves the time, and no sum here has terms that cancel.
        self._step = self._plain.adjacency(chances).astype(np.float32)

    def closeness_from(self, heads: Integers) -> Floats:
        starts = heads, np.arange(len(heads))
        shares = np.zeros((len(self), len(heads)), dtype=np.float32)
        shares[starts] = RESTART
        for _ in range(STEPS):
            shares = self._step @ shares
            shares[starts] += RESTART
        return shares.T.astype(np.float64, order="C")


class Hops(ClosenessRule):
    """The closeness is 1 / (1 + the edges on a shortest path), and 0 if there is no path."""

    name = "hops"
    title = "hops"
    meaning = "puts first the nodes that are the fewest edges away"
    symmetric = True

    def __init__(self, graph: Graph, generator: np.random.Generator) -> None:
        super().__init__(graph, generator)
        self._adjacency = self._plain.adjacency()

    def closeness_from(self, heads: Integers) -> Floats:
        closeness = np.zeros((len(heads), len(self)))
        for line, head in zip(closeness, heads.tolist(), strict=True):
            # This takes about a fifth of the time of SciPy's `shortest_path`.
            reached, predecessors = csgraph.breadth_first_order(self._adjacency, head)
            line[reached] = 1 / (1 + _depths(reached, predecessors))
        return closeness


def _depths(reached: Integers, predecessors: Integers) -> Integers:
    """The depth of each node of a breadth-first search, in the order of the search."""
    places = np.empty(len(predecessors), dtype=np.int64)
    places[reached] = np.arange(len(reached))
    above = np.append(0, places[predecessors[reached[1:]]])
    depths = np.arange(len(reached)).clip(max=1)
    # Each pass doubles how far up `above` points. The last node is the deepest.
    while above[-1]:
        depths += depths[above]
        above = above[above]
    return depths
