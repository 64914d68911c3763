"""Which features a prediction works from. No model of links is shown the nodes' classes."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from hypembed.graphs import Graph
from hypembed.graphs.attributes import Attributes, Features
from hypembed.models.provenance import aligned
from hypembed.models.scorer import Scorer
from hypembed.support.errors import InputError


def with_features(graph: Graph, features: Features | None) -> Graph:
    """The graph with no attributes but these."""
    return replace(graph, attributes=Attributes(features))


def as_model_knows(graph: Graph, model: Scorer) -> Graph:
    """The graph on the model's nodes, with the features that the model holds, if it reads any."""
    edges = aligned(graph, model)
    if model.candidates is None or not (model.learner and model.learner.uses_features):
        return edges
    own = model.candidates.edges.attributes.features
    if graph.attributes.features is not None and not _same(own, edges.attributes.features):
        raise InputError(
            f"this model was made with {'no' if own is None else 'other'} features: drop "
            "`features`, or drop `model` to train a new one"
        )
    return with_features(edges, own)


def with_features_of(graph: Graph, earlier: Graph) -> Graph:
    """An earlier release that has features if the graph has: its own, or else the graph's."""
    features = graph.attributes.features
    if features is None:
        return with_features(earlier, None)
    if earlier.attributes.features is not None:
        return with_features(earlier, earlier.attributes.features)
    rows = [graph.names.find_name(name) for name in earlier.names]
    shared = np.array([row is not None for row in rows])
    if not shared.any():
        raise InputError("the earlier release shares no node with the graph: use the same names")
    kept = earlier if shared.all() else earlier.subgraph(shared)
    return with_features(kept, features[[row for row in rows if row is not None]])


def _same(first: Features | None, second: Features | None) -> bool:
    if first is None or second is None or first.shape != second.shape:
        return False
    return not (sparse.csr_array(first) - sparse.csr_array(second)).count_nonzero()
