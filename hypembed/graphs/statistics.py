"""A graph's distances and components, and what they suggest of its geometry before any training."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from hypembed.graphs.graph import Graph
from hypembed.support.arrays import Floats, Integers
from hypembed.support.results import Result

_LANDMARKS = 64
_QUADRUPLES = 20_000
_MOST_EDGES_CORRELATED = 100_000


def is_distance_matrix(graph: Graph) -> bool:
    count = graph.node_count
    return graph.lengths is not None and count > 2 and len(graph.tails) == count * (count - 1)


def distances_from(lengths: "sparse.csr_array[np.float64]", sources: Integers) -> Floats:
    """A row for each source: its shortest paths, or its entries in a distance matrix."""
    if lengths.nnz == lengths.shape[0] * (lengths.shape[0] - 1):
        return lengths[sources].toarray()
    return csgraph.dijkstra(lengths, indices=sources)


@dataclass(frozen=True)
class Signs(Result):
    """Signs of a graph's geometry. Directions and weights are ignored.

    Attributes:
        degree_variation: The degrees' standard deviation over their mean. Hubs raise it.
        gromov_mean, gromov_max: Gromov's four-point δ in hops, over sampled quadruples of the
            largest component. It is 0 in a tree, and grows with a flat or round graph's size.
        mean_path, longest_path: The hops between the same sampled nodes.
    """

    nodes: int
    edges: int
    mean_degree: float
    max_degree: int
    degree_variation: float
    gromov_mean: float
    gromov_max: float
    mean_path: float
    longest_path: int

    def __str__(self) -> str:
        uneven = self.degree_variation
        hubs = "strong hubs" if uneven >= 2 else "some hubs" if uneven >= 0.8 else "no hubs"
        return (
            f"The graph has {hubs}: the mean degree is {self.mean_degree:.1f}, and the largest "
            f"{self.max_degree:,}. Its paths average {self.mean_path:.1f} hops, and stray from a "
            f"tree's by {self.gromov_mean:.2f} hops (Gromov's δ, which is 0 in a tree)."
        )


def graph_signs(graph: Graph, seed: int = 0) -> Signs:
    generator = np.random.default_rng(seed)
    joined = graph.undirected()
    degrees = joined.degrees
    hops = _hops_between_landmarks(joined, generator)
    deltas = _four_point_deltas(hops, generator)
    return Signs(
        nodes=graph.node_count,
        edges=graph.edge_count,
        mean_degree=float(degrees.mean()),
        max_degree=int(degrees.max()),
        degree_variation=float(degrees.std() / degrees.mean()),
        gromov_mean=float(deltas.mean()),
        gromov_max=float(deltas.max()),
        mean_path=float(hops.sum() / (hops.size - len(hops))),
        longest_path=int(hops.max()),
    )


def _hops_between_landmarks(graph: Graph, generator: np.random.Generator) -> Floats:
    adjacency = graph.adjacency()
    components = csgraph.connected_components(adjacency, directed=False)[1]
    largest = np.flatnonzero(components == np.bincount(components).argmax())
    landmarks = generator.permutation(largest)[:_LANDMARKS]
    # One search at a time, so that memory stays linear in the nodes.
    return np.array(
        [csgraph.dijkstra(adjacency, indices=one, unweighted=True)[landmarks] for one in landmarks]
    )


def _four_point_deltas(hops: Floats, generator: np.random.Generator) -> Floats:
    """Half the gap between the two longest of the three ways to pair four distinct nodes off."""
    if len(hops) < 4:
        return np.zeros(1)
    a, b, c, d = generator.random((len(hops), _QUADRUPLES)).argsort(axis=0)[:4]
    sums = np.sort([hops[a, b] + hops[c, d], hops[a, c] + hops[b, d], hops[a, d] + hops[b, c]], 0)
    deltas: Floats = (sums[2] - sums[1]) / 2
    return deltas


def assortativity(graph: Graph) -> float:
    """The correlation of the degrees at an edge's two ends, or 0 if those at one end are all alike.

    A large graph's is that of a sample of its edges, which is the same each time.
    """
    count = len(graph.tails)
    edges = np.random.default_rng(0).choice(
        count, min(count, _MOST_EDGES_CORRELATED), replace=False
    )
    heads = np.searchsorted(graph.offsets, edges, side="right") - 1
    degrees = graph.degrees[np.stack([heads, graph.tails[edges]])]
    if not count or not np.ptp(degrees, axis=1).all():
        return 0.0
    return float(np.corrcoef(*degrees)[0, 1])


def component_count(graph: Graph) -> int:
    """Directions are ignored."""
    return int(csgraph.connected_components(graph.adjacency(), directed=False)[0])


def cycle_count(graph: Graph) -> int:
    """How many joined pairs lie outside a spanning forest."""
    return graph.undirected().edge_count - graph.node_count + component_count(graph)
