"""The scales that keep the distortion within 1 + ε."""

import math

import numpy as np
from scipy.sparse import csgraph

from hypembed.support.arrays import Floats, Integers
from hypembed.trees.proof import proven_scale
from hypembed.trees.rooted import RootedTree
from hypembed.trees.search import MOST_NODES_VERIFIED, least_verified


def lemma_scale(tree: RootedTree, epsilon: float) -> float:
    """The scale of Lemma 1 of Suzuki et al., after Sarkar, with the widest cones that it allows."""
    degree = int(tree.degrees.max())
    if degree <= 2:
        return _unit_radius_scale(tree)
    shortest = float(tree.lengths[tree.shortest_edge])
    return -2 * math.log(math.tan(math.pi / degree / 2)) * (1 + epsilon) / epsilon / shortest


def least_scale(tree: RootedTree, epsilon: float) -> float:
    """The smallest scale that is verified on all pairs, or on a large tree proved."""
    floor = _unit_radius_scale(tree)
    proven = proven_scale(tree, epsilon, floor)
    if proven == floor or len(tree.names) > MOST_NODES_VERIFIED:
        return proven
    graph = tree.graph()
    paths = csgraph.dijkstra(graph.adjacency(graph.lengths))

    def slack(scale: float, heads: Integers, tails: Integers, distances: Floats) -> Floats:
        wanted = paths[heads, tails] * (scale / (1 + epsilon))
        ratios: Floats = np.divide(distances, wanted, np.full_like(wanted, 2), where=wanted > 0)
        return ratios - 1

    return least_verified(tree, slack, proven, floor)


def _unit_radius_scale(tree: RootedTree) -> float:
    """A tree that passes at every scale, as a path does, has no least one: it gets radius 1."""
    return 1 / tree.height
