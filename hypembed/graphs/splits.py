"""Dividing and joining sets of edges on the same nodes."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hypembed.graphs.csr import minimum_forest
from hypembed.graphs.graph import Graph
from hypembed.graphs.statistics import cycle_count
from hypembed.support.arrays import Integers
from hypembed.support.errors import check_fraction

LEAST_ISOLATED_SHARE = 0.25
"""A graph is taken to list the nodes whose links are all missing if it has at least this many
nodes with no edge for each that hiding links cuts off."""


def hold_out(graph: Graph, count: int, generator: np.random.Generator) -> tuple[Graph, Graph]:
    """The kept and the held-out edges: `count` pairs from outside a random spanning forest."""
    pairs, pair_of_edge = joined_pairs(graph)
    spare = np.flatnonzero(~_in_random_forest(pairs, graph.node_count, generator))
    held = np.isin(pair_of_edge, generator.permutation(spare)[:count], kind="table")
    return graph.with_edges(~held), graph.with_edges(held)


def divide(graph: Graph, share: float, generator: np.random.Generator) -> tuple[Graph, Graph]:
    """A uniform draw of that share of the joined pairs, and at least one; then the others.

    With equal generators, a smaller share is part of a larger one.
    """
    pairs, pair_of_edge = joined_pairs(graph)
    drawn = generator.permutation(len(pairs))[pair_of_edge] < max(1, round(share * len(pairs)))
    return graph.with_edges(drawn), graph.with_edges(~drawn)


def draw_edges(graph: Graph, share: float, generator: np.random.Generator) -> tuple[Graph, Graph]:
    """`divide`, but a directed edge is drawn apart from the opposite one."""
    if not graph.directed:
        return divide(graph, share, generator)
    drawn = generator.permutation(graph.edge_count) < share * graph.edge_count
    return graph.with_edges(drawn), graph.with_edges(~drawn)


def merged(*parts: Graph) -> Graph:
    """All the edges of graphs on the same nodes, without their weights."""
    heads = np.concatenate([part.heads for part in parts])
    tails = np.concatenate([part.tails for part in parts])
    whole = Graph.from_rows(parts[0].names, heads, tails, directed=parts[0].directed)
    return replace(whole, attributes=parts[0].attributes)


def on_linked_nodes(training: Graph, *tests: Graph) -> list[Graph]:
    """These graphs on the nodes that have a training edge, as a file of those edges has them.

    A test edge to any other node is left out: no model could have named that node.
    """
    linked = training.degrees > 0
    return [graph if linked.all() else graph.subgraph(linked) for graph in (training, *tests)]


def joined_pairs(graph: Graph) -> tuple[Integers, Integers]:
    """A key for each joined pair of nodes, in rising order, and which of them each edge joins."""
    lower = np.minimum(graph.heads, graph.tails).astype(np.int64)
    keys = lower * graph.node_count + np.maximum(graph.heads, graph.tails)
    return np.unique(keys, return_inverse=True)


def shared_pairs(first: Graph, second: Graph) -> Integers:
    """The rows of each edge of `first` whose ends `second` joins too, in either direction."""
    heads, tails, _ = first.edge_rows()
    shared = (second.find_edges(heads, tails) >= 0) | (second.find_edges(tails, heads) >= 0)
    return np.stack([heads[shared], tails[shared]], axis=1)


def split_sizes(graph: Graph, held_out: float) -> tuple[int, int]:
    """How many joined pairs that share asks for, and how many a spanning forest leaves over."""
    held_out = check_fraction("held_out", held_out)
    undirected = graph.undirected()
    return max(1, round(held_out * undirected.edge_count)), cycle_count(undirected)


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
    chosen[order[minimum_forest(matrix).data.astype(np.int64) - 1]] = True
    return chosen
