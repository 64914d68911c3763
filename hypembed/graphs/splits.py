"""Holding edges out for link prediction."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

from hypembed.arrays import Integers
from hypembed.errors import InputError, check_count, check_fraction, warn
from hypembed.graphs.graph import Graph
from hypembed.graphs.reading import GraphLike, as_graph
from hypembed.graphs.statistics import describe


@dataclass(frozen=True)
class Split:
    """Two graphs on the same nodes that share no pair of nodes, in either direction.

    The counts are of joined pairs, so opposite edges count once: `requested` were asked for,
    `possible` lie outside a spanning forest, and the lesser, `held_out`, are in `test`.
    """

    train: Graph
    test: Graph
    requested: int
    possible: int

    @property
    def held_out(self) -> int:
        return min(self.requested, self.possible)


def split_edges(graph: GraphLike, fraction: float = 0.1, *, seed: int = 0) -> Split:
    """Hold out about `fraction` of the edges, keeping a random spanning forest for training.

    The forest keeps every component whole, so no test edge asks about a node that training could
    not place. Edges on few cycles are thereby held out less often: the split is not uniform.
    """
    graph = as_graph(graph)
    requested, possible = split_sizes(graph, fraction)
    if not possible:
        raise InputError(
            "this graph is a tree or a forest, so each held-out edge would cut it in two and "
            "nothing could predict it: score reconstruction instead (--protocol reconstruction)"
        )
    if possible < requested:
        warn(
            f"only {possible:,} of the {requested:,} edges asked for could be held out: "
            "the others keep the graph connected"
        )
    generator = np.random.default_rng(check_count("seed", seed, least=0))
    lower = np.minimum(graph.heads, graph.tails).astype(np.int64)
    pairs, pair_of_edge = np.unique(
        lower * graph.node_count + np.maximum(graph.heads, graph.tails), return_inverse=True
    )
    spare = np.flatnonzero(~_in_random_forest(pairs, graph.node_count, generator))
    held = np.zeros(len(pairs), dtype=bool)
    held[generator.permutation(spare)[:requested]] = True
    in_test = held[pair_of_edge]
    return Split(graph.with_edges(~in_test), graph.with_edges(in_test), requested, possible)


def split_sizes(graph: Graph, fraction: float) -> tuple[int, int]:
    """How many joined pairs `fraction` asks for, and how many a spanning forest leaves over."""
    fraction = check_fraction("the held-out fraction", fraction)
    undirected = graph.undirected()
    return max(1, round(fraction * undirected.edge_count)), describe(undirected).cycles


def _in_random_forest(
    pairs: Integers, node_count: int, generator: np.random.Generator
) -> NDArray[np.bool_]:
    """Mark the minimum spanning forest under random distinct costs, which also label the pairs."""
    order = generator.permutation(len(pairs))
    costs = np.arange(1.0, len(pairs) + 1)
    matrix = sparse.csr_array(
        (costs, np.divmod(pairs[order], node_count)), shape=(node_count, node_count)
    )
    chosen = np.zeros(len(pairs), dtype=bool)
    chosen[order[csgraph.minimum_spanning_tree(matrix).data.astype(np.int64) - 1]] = True
    return chosen
