"""Hierarchies, whose edges run from a node to its ancestors."""

import re

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

from hypembed.graphs.closure import closure_of
from hypembed.graphs.graph import Graph
from hypembed.support.arrays import spans

_HEADS_PER_BLOCK = 1024
_CHAINS_TRIED = 10_000
_HIERARCHY_FORMATS = ("obo", "rdf", "taxonomy", "newick", "nexus", "paths", "levels")
_PARENT_TITLE = re.compile("(?<![a-z])(parent|ancestor|hypernym|broader|superclass)", re.IGNORECASE)


def is_hierarchy(graph: Graph) -> bool:
    return graph.directed and not graph.bipartite and is_acyclic(graph)


def is_acyclic(graph: Graph) -> bool:
    """Whether no path that follows the edges' directions leads back to its start."""
    groups = csgraph.connected_components(graph.adjacency(), connection="strong")[0]
    return bool(groups == graph.node_count)


def direct_edges(hierarchy: Graph) -> Graph:
    """The edges that no chain of other edges implies: those from each node to its parents."""
    edges, ancestors = hierarchy.adjacency(), closure_of(hierarchy).adjacency()
    direct = np.ones(len(hierarchy.tails), dtype=bool)
    for span in spans(hierarchy.node_count, _HEADS_PER_BLOCK):
        block = edges[span]
        heads, tails = block.multiply(block @ ancestors).nonzero()
        direct[hierarchy.find_edges(span.start + heads, tails)] = False
    return hierarchy.with_edges(direct)


def descendants_of(graph: Graph, row: int) -> NDArray[np.bool_]:
    """A mask of this node and of all those from which a chain of edges leads to it."""
    below = np.zeros(graph.node_count, dtype=bool)
    downwards = sparse.csr_array(graph.adjacency().T)
    below[csgraph.breadth_first_order(downwards, row, return_predecessors=False)] = True
    return below


def says_hierarchy(graph: Graph) -> bool:
    """Whether the graph is a hierarchy, and its source or its closed chains say so.

    Having no cycle is not enough. Citations have none, and a paper does not cite all that its
    references cite.
    """
    if not is_hierarchy(graph):
        return False
    read_as = graph.read_as
    if read_as is not None:
        if read_as.closure or read_as.format in _HIERARCHY_FORMATS:
            return True
        if any(_PARENT_TITLE.search(title) for title in read_as.columns or ()):
            return True
    return _looks_closed(graph)


def _looks_closed(graph: Graph) -> bool:
    """Whether the graph has chains of two edges, and each that is tried has its shortcut."""
    counts = np.diff(graph.offsets)
    firsts = np.flatnonzero((counts > 0)[graph.tails])
    if not len(firsts):
        return False
    generator = np.random.default_rng(0)
    firsts = generator.choice(firsts, _CHAINS_TRIED)
    middles = graph.tails[firsts]
    ends = graph.tails[graph.offsets[middles] + generator.integers(counts[middles])]
    return bool((graph.find_edges(graph.heads[firsts], ends) >= 0).all())
