"""A trained network: the points that it gave the nodes, and the weights that place new ones."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hypembed.geometry import Space
from hypembed.graphs import Graph
from hypembed.graphs.hierarchy import direct_edges
from hypembed.learners.networks.design import Network, Placed
from hypembed.models.embedding import Embedding
from hypembed.models.provenance import nodes_of_other_graph, read_like
from hypembed.models.record import Extension, Record
from hypembed.readers import GraphLike
from hypembed.support.arrays import Floats
from hypembed.support.errors import InputError
from hypembed.support.names import Names


class NetworkEmbedding(Embedding):
    """The points at which a network puts a graph's nodes. Scoring them needs no torch.

    Attributes:
        network: What `applied_to` runs.
        class_probabilities: If it learnt classes, a row for each node.
    """

    places_new_nodes = True

    def __init__(
        self,
        names: Names,
        points: ArrayLike,
        space: Space,
        settings: Record | Mapping[str, Any] | None,
        network: Network,
        class_probabilities: Floats | None = None,
        **more: Any,
    ) -> None:
        super().__init__(names, points, space, settings, **more)
        self.network = network
        self.class_probabilities, self.class_names = class_probabilities, network.class_names

    @classmethod
    def of(cls, names: Names, placed: Placed) -> Self:
        network, space, points, popularity, probabilities = placed
        popular = {"popularity": popularity, "directed": network.directed}
        return cls(names, points, space, None, network, probabilities, **popular)

    def applied_to(self, graph: GraphLike, *, device: str = "cpu") -> "NetworkEmbedding":
        """The model of all this graph's nodes, in its order, with no more training.

        The graph needs every node's features, in the columns that training had. Its edges pass
        messages, so a node that gains a neighbour moves.
        """
        from hypembed.learners.networks.running import run

        given = read_like(self, graph)
        if given.attributes.features is None:
            raise InputError("a network places nodes by their features: give `features` as well")
        if given.directed != self.network.directed:
            needed = self.network.directed
            raise InputError(f"read the graph as the network's was read, with `directed={needed}`")
        edges = direct_edges(given) if self.record.from_closure else given
        inputs = self.network.feature_map(given.attributes.features)
        model = self.of(edges.names, run(self.network, inputs, edges, device))
        model.losses, model.learner = self.losses, self.learner
        model.rerecord(self._record_on(given))
        return model

    def _record_on(self, graph: Graph) -> Record:
        """Its weights may owe something to any link between the old nodes that the graph lacks."""
        old = set(map(str, self.names))
        is_old = np.array([str(name) in old for name in graph.names])
        rows = np.flatnonzero(is_old)
        is_whole = len(rows) == len(self) and self.validation is None
        exposed = not is_whole or nodes_of_other_graph(self, self._old_part(graph, is_old))
        return replace(
            self.record,
            graph=graph.record,
            extension=Extension(len(rows), free=self.network.design.uses_edges),
            nodes_of_other_graph=int(rows.max(initial=-1)) + 1 if exposed else 0,
        )

    def _old_part(self, graph: Graph, is_old: NDArray[np.bool_]) -> Graph:
        return graph.subgraph(is_old).on_nodes(self.names)

    def to_embedding(self) -> Embedding:
        """The points alone."""
        popular = {} if self.popular is None else self.popular.arguments()
        more: dict[str, Any] = {"losses": self.losses, "validation": self.validation, **popular}
        return Embedding(self.names, self.points, self.space, self.settings, **more)

    def moved(self, *changes: Any, **named: Any) -> Any:
        """Other points are no longer the network's, so they make a plain `Embedding`."""
        return self.to_embedding().moved(*changes, **named)
