"""The distances between a graph's nodes.

A complete graph with lengths is a distance matrix. Its entries count as they are given, even where
a detour is shorter, since measured distances often break the triangle inequality.
"""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from hypembed.graphs.graph import Graph
from hypembed.support.arrays import Floats, Integers

# The distortion loss divides by a distance, so a few near twins would throw all other points about.
# Training takes a matrix's entries to be at least this share of their mean.
LEAST_SHARE_OF_MEAN = 0.01


def is_distance_matrix(graph: Graph) -> bool:
    count = graph.node_count
    return graph.lengths is not None and count > 2 and len(graph.tails) == count * (count - 1)


def distances_from(lengths: "sparse.csr_array[np.float64]", sources: Integers) -> Floats:
    """A row for each source: its shortest paths, or its entries in a distance matrix."""
    if lengths.nnz == lengths.shape[0] * (lengths.shape[0] - 1):
        return lengths[sources].toarray()
    return csgraph.dijkstra(lengths, indices=sources)
