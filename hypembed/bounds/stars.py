"""Packing induced stars of six leaves, no two of which share a pair of nodes.

Two of six leaves in the Euclidean plane lie at most 60 degrees apart, seen from the centre. They
are then no further from each other than one is from the centre, so no threshold fits the star.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy.sparse import csgraph

from hypembed.graphs import Graph

LEAVES = 6
# Finding independent neighbours is a hard problem, so the search for each star has a budget.
_STEPS_PER_STAR, _STEPS_PER_NEIGHBOR = 2_000, 10


def count_stars(graph: Graph) -> int:
    """The size of a packing in an undirected graph: the largest in a forest, else a greedy one."""
    count = csgraph.connected_components(graph.adjacency(), directed=False)[0]
    if graph.edge_count == graph.node_count - count:
        return _count_in_forest(graph)
    return sum(1 for _ in pack_stars(graph))


def _count_in_forest(graph: Graph) -> int:
    """Peel leaves inward. A node takes the edge to its parent only if that completes a star.

    That gains a star and costs the parent at most one, so the packing is a largest one. In a
    forest every star is induced, and stars that share no edge share no pair.
    """
    remaining = graph.degrees.tolist()
    # Once a node has one neighbour left, the sum of its neighbours is that one.
    parents = np.bincount(graph.heads, graph.tails, graph.node_count).astype(np.int64).tolist()
    free = [0] * graph.node_count
    leaves = np.flatnonzero(graph.degrees == 1).tolist()
    while leaves:
        node = leaves.pop()
        if not remaining[node]:
            continue
        parent = parents[node]
        free[node if free[node] % LEAVES == LEAVES - 1 else parent] += 1
        parents[parent] -= node
        remaining[parent] -= 1
        if remaining[parent] == 1:
            leaves.append(parent)
    return sum(edges // LEAVES for edges in free)


def pack_stars(graph: Graph) -> Iterator[tuple[int, ...]]:
    """Yield stars, centre first. Low degrees go first, since they have the fewest choices."""
    degrees = graph.degrees
    # For each node, those that cannot be a leaf beside it: its neighbours and its past partners.
    barred = [set(graph.tails_of(row).tolist()) for row in range(graph.node_count)]
    spent: list[set[int]] = [set() for _ in range(graph.node_count)]
    order = np.argsort(degrees, kind="stable")
    for centre in order[degrees[order] >= LEAVES].tolist():
        neighbors = graph.tails_of(centre)
        ranked = neighbors[np.argsort(-degrees[neighbors], kind="stable")].tolist()
        candidates = [node for node in ranked if node not in spent[centre]]
        while places := _independent(candidates, barred):
            leaves = [candidates.pop(place) for place in places]
            for leaf in leaves:
                spent[leaf].add(centre)
            for first, second in combinations(leaves, 2):
                barred[first].add(second)
                barred[second].add(first)
            yield centre, *leaves


def _independent(candidates: list[int], barred: list[set[int]]) -> list[int]:
    """The falling places of six candidates that bar no other, by backtracking from the end."""
    places: list[int] = []
    place = len(candidates) - 1
    for _ in range(_STEPS_PER_STAR + _STEPS_PER_NEIGHBOR * len(candidates)):
        if place < LEAVES - len(places) - 1:
            if not places:
                break
            place = places.pop()
        elif not any(candidates[other] in barred[candidates[place]] for other in places):
            places.append(place)
            if len(places) == LEAVES:
                return places
        place -= 1
    return []
