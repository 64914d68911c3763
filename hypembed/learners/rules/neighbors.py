"""The rules that count the neighbours which two nodes share."""

import numpy as np

from hypembed.graphs import Graph
from hypembed.learners.rules.closeness import ClosenessRule
from hypembed.models.data import TrainingData
from hypembed.support.arrays import Floats, Integers


class CommonNeighbors(ClosenessRule):
    """A sum over the neighbours that two nodes share. Subclasses weigh each by its degree."""

    name, title = "common_neighbors", "common neighbours"
    meaning = "puts first the nodes that share the most neighbours"
    symmetric = True

    @classmethod
    def suits(cls, data: TrainingData) -> bool:
        # Nodes on opposite sides share no neighbour.
        return super().suits(data) and not data.graph.bipartite

    def __init__(self, graph: Graph, generator: np.random.Generator) -> None:
        super().__init__(graph, generator)
        # Only a node with two edges or more is shared by two others.
        weights = self.weights(self._graph.degrees.clip(min=2))
        self._first_step = self._graph.adjacency(weights[self._graph.tails])
        self._second_step = self._graph.adjacency()

    @staticmethod
    def weights(degrees: Integers) -> Floats:
        return np.ones(len(degrees))

    def closeness_from(self, heads: Integers) -> Floats:
        return (self._first_step[heads] @ self._second_step).toarray()


class AdamicAdar(CommonNeighbors):
    """Adamic and Adar's "Friends and neighbors on the Web"."""

    name, title = "adamic_adar", "Adamic-Adar"
    meaning = "counts shared neighbours, each as one over the logarithm of its degree"

    @staticmethod
    def weights(degrees: Integers) -> Floats:
        return 1 / np.log(degrees)


class ResourceAllocation(CommonNeighbors):
    """Zhou, Lü and Zhang's "Predicting missing links via local information"."""

    name, title = "resource_allocation", "resource allocation"
    meaning = "counts shared neighbours, each as one over its degree"

    @staticmethod
    def weights(degrees: Integers) -> Floats:
        return 1 / degrees
