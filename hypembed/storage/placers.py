"""A placer in a file: its hierarchy and its network. Its texts are in the names."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hypembed.graphs import Graph
from hypembed.graphs.hierarchy import is_hierarchy
from hypembed.learners.terms.evidence import FEATURE_COUNT
from hypembed.learners.terms.learner import PlacerLearner
from hypembed.learners.terms.model import Placer, PlacerNetwork
from hypembed.support.names import Names


def placer_arrays(placer: Placer) -> dict[str, Any]:
    edges = np.stack(placer.candidates.edges.edge_rows()[:2], axis=1)
    return {"edges": edges, **placer.network._asdict()}


def restored_placer(names: Names, arrays: Mapping[str, Any], settings: Mapping[str, Any]) -> Placer:
    """Parts that do not fit together raise a `ValueError`."""
    heads, tails = arrays["edges"].T
    hierarchy = Graph.from_rows(names, heads, tails, directed=True)
    network = PlacerNetwork(*(arrays[name].astype(np.float32) for name in PlacerNetwork._fields))
    units = len(network.outer)
    fitting = [part.shape for part in network] == [(FEATURE_COUNT, units), (units,), (units,)]
    finite = all(np.isfinite(part).all() for part in network)
    if not (fitting and finite and is_hierarchy(hierarchy)):
        raise ValueError
    placer = Placer(hierarchy, network, settings)
    placer.learner = PlacerLearner()
    return placer
