"""Choosing a spanning tree and its root."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csgraph

from hypembed.graphs import Graph
from hypembed.graphs.csr import minimum_forest
from hypembed.readers import GraphLike, read_graph
from hypembed.support.arrays import Floats, Integers
from hypembed.support.errors import InputError
from hypembed.support.names import Name
from hypembed.trees.rooted import RootedTree


def graph_with_lengths(source: GraphLike, min_length: float | None = None) -> Graph:
    """The graph, with weights read as lengths unless it is read already, and short ones raised."""
    graph = source if isinstance(source, Graph) else read_graph(source, weights="length")
    if min_length is not None and min_length > 1 and graph.lengths is None:
        raise InputError(
            f"every edge has length 1, so a minimum of {min_length:g} would only change the unit: "
            "drop it"
        )
    if min_length is None or graph.lengths is None:
        return graph
    return replace(graph, lengths=np.maximum(graph.lengths, min_length))


def count_raised(graph: Graph, min_length: float | None) -> int:
    """How many of the graph's edges a minimum length raises."""
    if min_length is None or graph.lengths is None:
        return 0
    return graph.with_edges(graph.lengths < min_length).edge_count


def spanning_tree(graph: Graph, root: Name | None = None) -> RootedTree:
    """The graph itself if it is a tree, or else a spanning tree, hung from its centre."""
    _check_connected(graph)
    whole = graph.undirected()
    row = None if root is None else graph.names.row(root)
    tree = whole if whole.edge_count < graph.node_count else _spanning_forest(graph, row)
    parents = _parents_towards(tree, _centres(tree) if row is None else np.array([row]))
    lengths, rising = np.zeros(graph.node_count), parents[tree.heads] == tree.tails
    lengths[tree.heads[rising]] = 1 if tree.lengths is None else tree.lengths[rising]
    return RootedTree.from_parents(graph.names, parents, lengths)


def forest_parents(graph: Graph) -> Integers:
    """The parents in a spanning forest, hung from its centres or, if directed, from its roots."""
    forest = _spanning_forest(graph)
    if not graph.directed:
        return _parents_towards(forest, _centres(forest))
    # The root is a node with no ancestor. If a component has several, take the best connected.
    ancestors = np.bincount(_upward_edges(graph)[0], minlength=graph.node_count)
    merits = np.where(ancestors == 0, graph.degrees, -1.0)
    return _parents_towards(forest, _greatest_in_groups(component_labels(forest), merits))


def _spanning_forest(graph: Graph, root: int | None = None) -> Graph:
    """A tree in each component: the hierarchy, the strongest edges, or else shortest paths.

    The paths lead to `root`, which must then reach every node, or to each component's centre.
    """
    whole = graph.undirected()
    if graph.directed:
        costs = np.full(len(whole.tails), 2.0)
        heads, tails = _nearest_ancestors(graph)
        costs[whole.find_edges(heads, tails)] = costs[whole.find_edges(tails, heads)] = 1
        return _cheapest_forest(whole, costs)
    if whole.strengths is not None:
        return strongest_forest(whole)
    parents = _parents_towards(whole, _centres(whole) if root is None else np.array([root]))
    heads, tails = whole.heads, whole.tails
    return whole.with_edges((parents[heads] == tails) | (parents[tails] == heads))


def strongest_forest(graph: Graph) -> Graph:
    """The maximum spanning forest of an undirected graph with strengths."""
    ranks = np.unique(np.asarray(graph.strengths), return_inverse=True)[1]
    return _cheapest_forest(graph, (len(ranks) - ranks).astype(float))


def _cheapest_forest(graph: Graph, costs: Floats) -> Graph:
    """The minimum spanning forest of an undirected graph, by a cost above 0 for each edge."""
    heads, tails = minimum_forest(graph.adjacency(costs)).nonzero()
    kept = np.zeros(len(graph.tails), dtype=bool)
    kept[graph.find_edges(heads, tails)] = kept[graph.find_edges(tails, heads)] = True
    return graph.with_edges(kept)


def _centres(graph: Graph) -> Integers:
    """In each component of an undirected graph, the node midway between two far ends.

    In a tree, no other node has a nearer farthest node.
    """
    adjacency, components = graph.adjacency(graph.lengths), component_labels(graph)

    def from_farthest(distances: Floats) -> Floats:
        ends = _greatest_in_groups(components, distances)
        return csgraph.dijkstra(adjacency, indices=ends, min_only=True)

    from_one_end = from_farthest(from_farthest(graph.degrees.astype(float)))
    reach = np.maximum(from_one_end, from_farthest(from_one_end))
    midway = reach == reach[_greatest_in_groups(components, -reach)][components]
    return _greatest_in_groups(components, np.where(midway, graph.degrees, -1.0))


def _parents_towards(graph: Graph, roots: Integers) -> Integers:
    """Each node's next step on a shortest path to its root, or -1 for a root."""
    found = csgraph.dijkstra(
        graph.adjacency(graph.lengths), indices=roots, min_only=True, return_predecessors=True
    )
    parents: Integers = np.maximum(found[1], -1).astype(np.int64)
    return parents


def component_labels(graph: Graph) -> Integers:
    return csgraph.connected_components(graph.adjacency(), directed=False)[1]


def _nearest_ancestors(graph: Graph) -> tuple[Integers, Integers]:
    """Each node with its ancestor that has most ancestors, which in a closure is a parent."""
    below, above = _upward_edges(graph)
    ancestors = np.bincount(below, minlength=graph.node_count)
    chosen = _greatest_in_groups(below, ancestors[above].astype(float))
    return below[chosen], above[chosen]


def _upward_edges(graph: Graph) -> tuple[Integers, Integers]:
    """A hierarchy has fewer roots than leaves, which tells which way its edges point."""
    heads, tails = graph.heads, graph.tails
    rising = np.count_nonzero(np.bincount(heads)) >= np.count_nonzero(np.bincount(tails))
    return (heads, tails) if rising else (tails, heads)


def _greatest_in_groups(groups: Integers, values: Floats) -> Integers:
    """The position of the first greatest value in each group that has any, in group order."""
    greatest = np.full(groups.max(initial=0) + 1, -np.inf)
    np.maximum.at(greatest, groups, values)
    winners = np.flatnonzero(values == greatest[groups])
    return winners[np.unique(groups[winners], return_index=True)[1]]


def _check_connected(graph: Graph) -> None:
    if not graph.edge_count:
        raise InputError("the graph has no edge between two distinct nodes: add one")
    labels = component_labels(graph)
    if labels.any():
        largest = np.bincount(labels).argmax()
        inside, outside = (labels == largest).argmax(), (labels != largest).argmax()
        raise InputError(
            f"the graph is disconnected: it has {labels.max() + 1:,} components, and no path joins "
            f"{graph.names[outside]!r} to {graph.names[inside]!r}: "
            "join them, or embed each component alone"
        )
