"""Hierarchies, whose edges run from a node to its ancestors, and the transitive closure."""

import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

from hypembed.graphs.graph import Graph, check_size
from hypembed.support.arrays import Integers, spans
from hypembed.support.errors import InputError, warn

_HEADS_PER_BLOCK = 1024
MOST_CLOSURE_EDGES = 100_000_000
_CHAINS_TRIED = 10_000
_HIERARCHY_FORMATS = ("obo", "rdf", "taxonomy", "newick", "nexus")
_PARENT_TITLE = re.compile("(?<![a-z])(parent|ancestor|hypernym|broader|superclass)", re.IGNORECASE)


def is_hierarchy(graph: Graph) -> bool:
    return graph.directed and not graph.bipartite and is_acyclic(graph)


def is_acyclic(graph: Graph) -> bool:
    """Whether no path that follows the edges' directions leads back to its start."""
    groups = csgraph.connected_components(graph.adjacency(), connection="strong")[0]
    return bool(groups == graph.node_count)


def closure_of(graph: Graph) -> Graph:
    """An edge from each node to each of its ancestors."""
    closure = Graph.from_rows(graph.names, *closure_rows(graph), directed=True)
    return replace(closure, attributes=graph.attributes)


def direct_edges(hierarchy: Graph) -> Graph:
    """The edges that no chain of other edges implies: those from each node to its parents."""
    edges, ancestors = hierarchy.adjacency(), closure_of(hierarchy).adjacency()
    direct = np.ones(len(hierarchy.tails), dtype=bool)
    for span in spans(hierarchy.node_count, _HEADS_PER_BLOCK):
        block = edges[span]
        heads, tails = block.multiply(block @ ancestors).nonzero()
        direct[hierarchy.find_edges(span.start + heads, tails)] = False
    return hierarchy.with_edges(direct)


def closure_rows(graph: Graph) -> tuple[Integers, Integers]:
    """The heads and tails of a directed graph's closure, in which no node is its own ancestor.

    Each node copies its parents' ancestors, and passes over a parent that a nearer one leads to.
    So the time is the closure's size, times at most the number of nearest parents that a node has.
    """
    count, groups = csgraph.connected_components(graph.adjacency(), connection="strong")
    sizes = np.bincount(groups, minlength=count)
    between = Graph.from_rows(range(count), groups[graph.heads], groups[graph.tails], directed=True)
    order, depths = _topological_order(between, sizes)
    # The longest chain above each node is known early, and is at most all of its ancestors.
    _check_size(int(sizes @ depths) - graph.node_count)
    reached = _reached(between, groups, sizes, order, depths)
    _warn_of_cycles(graph, sizes[groups] > 1)

    rows = [reached[group] for group in groups.tolist()]
    counts = np.fromiter(map(len, rows), np.int64, len(rows))
    check_size(graph.node_count, int(counts.sum()))
    heads = np.repeat(np.arange(graph.node_count, dtype=np.int32), counts)
    tails = np.concatenate([*rows, heads[:0]])
    return heads[heads != tails], tails[heads != tails]


def _topological_order(acyclic: Graph, sizes: Integers) -> tuple[list[int], Integers]:
    """The groups with parents before children, and the nodes on each one's longest chain up."""
    below = sparse.csr_array(acyclic.adjacency().T)
    offsets, children = below.indptr.tolist(), below.indices.tolist()
    waiting, depths = np.diff(acyclic.offsets).tolist(), [0] * acyclic.node_count
    order = [group for group, parents in enumerate(waiting) if not parents]
    own = sizes.tolist()
    for group in order:
        depths[group] += own[group]
        for child in children[offsets[group] : offsets[group + 1]]:
            depths[child] = max(depths[child], depths[group])
            waiting[child] -= 1
            if not waiting[child]:
                order.append(child)
    return order, np.array(depths, dtype=np.int64)


def _reached(
    acyclic: Graph, groups: Integers, sizes: Integers, order: list[int], depths: Integers
) -> list[Integers]:
    """For each group of nodes that reach each other, its own nodes and then their ancestors."""
    members = np.argsort(groups, kind="stable").astype(np.int32)
    starts = [0, *np.cumsum(sizes).tolist()]
    offsets = acyclic.offsets.tolist()
    nearest_first = acyclic.tails[np.lexsort((-depths[acyclic.tails], acyclic.heads))].tolist()
    reached: list[Integers] = [members[:0]] * acyclic.node_count
    last_seen_by, total = np.full(len(groups), -1), 0
    for group in order:
        parts = [members[starts[group] : starts[group + 1]]]
        parents = nearest_first[offsets[group] : offsets[group + 1]]
        for parent in parents:
            above = reached[parent]
            if len(parents) > 1:
                if last_seen_by[above[0]] == group:
                    continue
                above = above[last_seen_by[above] != group]
                last_seen_by[above] = group
            parts.append(above)
        reached[group] = np.concatenate(parts)
        total += len(parts[0]) * (len(reached[group]) - 1)
        _check_size(total)
    return reached


def _check_size(edges: int) -> None:
    if edges > MOST_CLOSURE_EDGES:
        raise InputError(
            f"the closure would have at least {edges:,} edges, and the limit is "
            f"{MOST_CLOSURE_EDGES:,}: check that the graph is a hierarchy, or drop `closure`"
        )


def _warn_of_cycles(graph: Graph, on_a_cycle: np.ndarray) -> None:
    if len(rows := np.flatnonzero(on_a_cycle)):
        named = ", ".join(repr(graph.names[row]) for row in rows[:3])
        warn(
            f"{len(rows):,} nodes lie on cycles, such as {named}, so in the closure each is an "
            "ancestor of its own ancestors: if this should be a hierarchy, mend those edges"
        )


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
    firsts = np.flatnonzero(counts[graph.tails])
    if not len(firsts):
        return False
    generator = np.random.default_rng(0)
    firsts = generator.choice(firsts, _CHAINS_TRIED)
    middles = graph.tails[firsts]
    ends = graph.tails[graph.offsets[middles] + generator.integers(counts[middles])]
    return bool((graph.find_edges(graph.heads[firsts], ends) >= 0).all())
