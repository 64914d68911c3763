"""Hierarchies: directed graphs without a cycle, whose edges run from a node to its ancestors."""

import numpy as np
from scipy.sparse import csgraph

from hypembed.graphs.closure import closure_rows
from hypembed.graphs.graph import Graph
from hypembed.support.arrays import spans

_HEADS_PER_BLOCK = 1024


def is_hierarchy(graph: Graph) -> bool:
    return graph.directed and not graph.bipartite and is_acyclic(graph)


def is_acyclic(graph: Graph) -> bool:
    """Whether no path that follows the edges' directions leads back to its start."""
    groups = csgraph.connected_components(graph.adjacency(), connection="strong")[0]
    return bool(groups == graph.node_count)


def closure_of(graph: Graph) -> Graph:
    """An edge from each node to each of its ancestors."""
    return Graph.from_rows(graph.names, *closure_rows(graph), directed=True)


def direct_edges(hierarchy: Graph) -> Graph:
    """The edges that no chain of other edges implies: those from each node to its parents."""
    edges, ancestors = hierarchy.adjacency(), closure_of(hierarchy).adjacency()
    direct = np.ones(len(hierarchy.tails), dtype=bool)
    for span in spans(hierarchy.node_count, _HEADS_PER_BLOCK):
        block = edges[span]
        heads, tails = block.multiply(block @ ancestors).nonzero()
        direct[hierarchy.find_edges(span.start + heads, tails)] = False
    return hierarchy.with_edges(direct)
