"""Clusterings of the nodes that read the graph and the features, and no label."""

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize

from hypembed.graphs.filters import apply_filter, pagerank_coefficients
from hypembed.graphs.node_data import NodeData
from hypembed.support.arrays import Floats, Integers

_COMPONENTS = 32
_SUBSPACE_ITERATIONS = 4
_SMOOTHING = pagerank_coefficients(teleport=0.1, hops=10)


def cluster_nodes(data: NodeData, counts: Sequence[int]) -> list[Integers]:
    """Each node's cluster, for each number of clusters. The result depends on nothing else."""
    points = normalize(_principal_components(data))
    with warnings.catch_warnings():
        # Equal points can leave clusters empty, which only loosens a certificate.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return [KMeans(count, n_init=3, random_state=0).fit_predict(points) for count in counts]


def _principal_components(data: NodeData) -> Floats:
    """Those of the PageRank-smoothed features, which would be dense and so are never formed."""

    def project(directions: Floats) -> Floats:
        smoothed = apply_filter(data.adjacency, _SMOOTHING, data.features @ directions)
        centred: Floats = smoothed - smoothed.mean(axis=0)
        return centred

    shape = (data.feature_count, min(_COMPONENTS, data.feature_count))
    directions = np.random.default_rng(0).standard_normal(shape)
    for _ in range(_SUBSPACE_ITERATIONS):
        pulled_back = apply_filter(data.adjacency, _SMOOTHING, project(directions))
        directions = np.linalg.qr(data.features.T @ pulled_back).Q
    return project(directions)
