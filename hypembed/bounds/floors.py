"""How far above the Bayes risk every Euclidean embedding must stay, however much data it gets.

Call a pair *near* if its score is at most the threshold. Two nodes that are near a centre and not
near each other lie over 60 degrees apart, seen from the centre. Few directions can all be
that far from each other, so a node with many unconnected neighbours forces mistakes.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.sparse import csgraph

from hypembed.bounds.labels import NoisyLabels, check_noisy_ramp
from hypembed.bounds.numerics import rounded_down
from hypembed.bounds.refusals import NotApplicableError
from hypembed.geometry import Euclidean, Space, SpaceLike
from hypembed.graphs import Graph
from hypembed.problem.laws import Law, make_law
from hypembed.problem.losses import Loss, Ramp
from hypembed.readers import GraphLike, as_graph
from hypembed.support.errors import InputError
from hypembed.support.results import Result

# How many directions can all be over 60 degrees apart, in 1 to 10 dimensions. From three on, these
# are upper bounds on the kissing number.
_MOST_DIRECTIONS = (2, 5, 12, 24, 44, 78, 134, 240, 363, 553)
LEAVES = 6
# Finding independent neighbours is a hard problem, so the search for each star has a budget.
_STEPS_PER_STAR = 2_000
_STEPS_PER_NEIGHBOR = 10


@dataclass(frozen=True)
class PlaneBias(Result):
    """Every embedding in the flat `space` has a ramp risk at least `excess` above `bayes_risk`.

    Attributes:
        stars: How many induced stars of six leaves were found, no two sharing a pair of nodes.
            In the plane, each forces a mistake. In more dimensions they are not counted.
    """

    excess: float
    stars: int
    bayes_risk: float
    space: str


def plane_bias(
    graph: GraphLike, noise: float = 0.0, *, against: SpaceLike | None = None
) -> PlaneBias:
    """A floor under the excess ramp risk of every flat embedding, at any radius and threshold.

    Args:
        graph: An undirected, unweighted graph, sampled by the noisy law with one negative.
        noise: How likely a pair is under the wrong label, relative to the right one.
        against: A Euclidean space, such as "E3". The floor then uses all of each node's neighbours.
            Without it, the floor is the one that Suzuki et al. get from stars in the plane.
    """
    graph, law = as_graph(graph), make_law("noisy", 1, noise, None)
    law.negative(graph)  # It refuses a graph with no edge, or with no non-edge.
    try:
        return flat_floor(graph, Ramp(), law, None if against is None else Space(against))
    except NotApplicableError as error:
        raise InputError(f"no floor is known here: {error}") from None


def flat_floor(graph: Graph, loss: Loss, law: Law, against: Space | None) -> PlaneBias:
    """`plane_bias` for any loss and law. It refuses those that its proof does not cover."""
    space = against or Space("E2")
    if space.has_popularity or any(type(factor) is not Euclidean for factor in space.factors):
        raise NotApplicableError(
            f"the proof needs a Euclidean space with no popularity, such as E3, and not {space}"
        )
    check_noisy_ramp(loss, law, graph)
    labels = NoisyLabels(graph.node_count, graph.edge_count, law.noise)
    stars = count_stars(graph) if space.dimension <= 2 else 0
    excess = stars * labels.mistake_cost
    if against is not None:
        room = most_directions(space.dimension)
        crowding = (_crowding_cost(len(one), room, labels) for one in leaf_sets(graph, room))
        excess = max(excess, sum(crowding))
    return PlaneBias(rounded_down(excess), stars, labels.bayes_risk, str(space))


def most_directions(dimension: int) -> int:
    """No more nodes than this can be near one centre with no two of them near each other."""
    return _MOST_DIRECTIONS[dimension - 1] if dimension <= 10 else int(3**dimension - 1)


def leaf_sets(graph: Graph, room: int) -> Iterator[list[int]]:
    """For each hub, over `room` neighbours with no edge among them. No pair is in two sets.

    The choice is greedy, and in a forest it takes all neighbours. Large hubs choose first, since
    the cost grows with the square of a set's size. They take neighbours of low degree first.
    """
    degrees = graph.degrees
    hubs = np.flatnonzero(degrees > min(room, graph.node_count))
    # The last hub for which the node was ruled out, as a neighbour of one of that hub's leaves.
    ruled_out_for = np.full(graph.node_count, -1)
    leaf_of: dict[int, list[int]] = {}
    for hub in hubs[np.argsort(-degrees[hubs], kind="stable")].tolist():
        neighbors = graph.tails_of(hub)
        leaves = []
        sets_met: set[int] = set()
        for node in neighbors[np.argsort(degrees[neighbors], kind="stable")].tolist():
            if ruled_out_for[node] != hub and sets_met.isdisjoint(leaf_of.get(node, ())):
                leaves.append(node)
                sets_met.update(leaf_of.get(node, ()))
                ruled_out_for[graph.tails_of(node)] = hub
        if len(leaves) > room:
            for leaf in leaves:
                leaf_of.setdefault(leaf, []).append(hub)
            yield leaves


def _crowding_cost(leaves: int, room: int, labels: NoisyLabels) -> float:
    """The least excess risk of one hub, which can keep each leaf near or give its edge up.

    By Turán's theorem, the leaves that it keeps hold at least as many near pairs as `room` cliques
    of even size do. An edge that is given up may serve both its ends, so each pays half.
    """
    edge, non_edge = labels.kinds
    kept = np.arange(leaves + 1.0)
    size, larger = np.divmod(kept, room)
    near_pairs = room * size * (size - 1) / 2 + larger * size
    return float(np.min((leaves - kept) * edge.lead / 2 + near_pairs * non_edge.lead))


def count_stars(graph: Graph) -> int:
    """The size of a packing in an undirected graph: the largest in a forest, else a greedy one.

    A packing is a set of induced stars of six leaves, no two of which share a pair of nodes. Two of
    six leaves in the plane lie at most 60 degrees apart, so no threshold fits such a star.
    """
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
    """The positions, last first, of six candidates that can be leaves together, or none."""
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
