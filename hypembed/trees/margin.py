"""The margin condition: squared distance at most θ - 1 on edges, and at least θ + 1 off them."""

import math

import numpy as np

from hypembed.readers import GraphLike
from hypembed.support.arrays import Floats, Integers
from hypembed.support.errors import InputError, check_finite
from hypembed.trees.layout import Layout
from hypembed.trees.proof import cone_scale, outward_slack
from hypembed.trees.rooted import RootedTree, checked_scale
from hypembed.trees.search import (
    MOST_NODES_VERIFIED,
    SAFETY,
    all_distances,
    least_passing,
    least_verified,
)
from hypembed.trees.spanning import graph_with_lengths, spanning_tree

# A straight path, the easiest tree with a non-edge, needs (2τ)² >= τ² + 2.
_LEAST_SCALE = math.sqrt(2 / 3)


def least_non_edge_distance(tree: GraphLike, scale: float) -> float:
    """The least distance of two nodes that share no edge, when a unit-length tree is embedded.

    This takes linear time if paths are proved to lead ever outwards. Otherwise all pairs are
    checked, and a tree too large for that is refused. A single edge gives infinity.
    """
    rooted = _unit_tree(tree)
    distance = _least_distance(rooted, checked_scale(scale))
    if distance is None:
        raise InputError(
            f"at scale {scale:g} only a check of all pairs could tell, and that stops at "
            f"{MOST_NODES_VERIFIED:,} nodes: take a scale of {margin_scale(rooted):.6g} or more"
        )
    return distance


def meets_margin(tree: GraphLike, threshold: float) -> bool:
    """Whether a unit-length tree, embedded at scale sqrt(θ - 1), is shown to meet the margin.

    Past 3,000 nodes, False may also mean that the linear-time proof does not reach.
    """
    rooted = _unit_tree(tree)
    if check_finite("threshold", threshold) <= 1:
        return False
    return threshold <= greatest_threshold(rooted, scale_for_threshold(threshold))


def scale_for_threshold(threshold: float) -> float:
    """sqrt(θ - 1), less a few last digits so that no edge's square is rounded past θ - 1."""
    return checked_scale(math.sqrt(threshold - 1) * (1 - 1e-14))


def greatest_threshold(tree: RootedTree, scale: float) -> float:
    """The largest θ that the non-edges are shown to allow, or -∞ if it is too small for edges."""
    least = scale**2 + 1
    if _corner_distance(tree, scale) ** 2 < least + 1:
        return -math.inf
    greatest = ((_least_distance(tree, scale) or 0) * (1 - SAFETY / 4)) ** 2 - 1
    return greatest if greatest >= least else -math.inf


def middle_threshold(tree: RootedTree, scale: float) -> float | None:
    """The θ midway between edges and non-edges, if the margin is shown to be met."""
    greatest = greatest_threshold(tree, scale) if tree.has_unit_lengths else -math.inf
    if greatest == math.inf:
        return scale**2 + 2
    return None if greatest < 0 else (scale**2 + 1 + greatest) / 2


def margin_scale(tree: RootedTree) -> float:
    """The smallest scale that is verified, or on a large tree proved, to meet the margin."""
    _check_unit_lengths(tree)

    def corner_slack(scale: float) -> float:
        return _corner_distance(tree, scale) / math.sqrt(scale**2 + 2) - 1 - 2 * SAFETY

    def pair_slack(scale: float, heads: Integers, tails: Integers, distances: Floats) -> Floats:
        return _off_edges(tree, heads, tails, distances) / math.sqrt(scale**2 + 2) - 1

    necessary = least_passing(corner_slack, _LEAST_SCALE, _LEAST_SCALE, tolerance=1e-7)
    floor = max(necessary, cone_scale(tree))
    proven = least_passing(lambda scale: outward_slack(tree, scale), floor, floor, tolerance=1e-7)
    if proven == necessary or len(tree.names) > MOST_NODES_VERIFIED:
        return proven
    return least_verified(tree, pair_slack, proven, necessary)


def _least_distance(tree: RootedTree, scale: float) -> float | None:
    if outward_slack(tree, scale) >= 0:
        return _corner_distance(tree, scale)
    if len(tree.names) > MOST_NODES_VERIFIED:
        return None
    every = np.arange(len(tree.names))
    return min(
        float(_off_edges(tree, rows[:, None], every, distances).min())
        for rows, distances in all_distances(Layout(tree, scale))
    )


def _corner_distance(tree: RootedTree, scale: float) -> float:
    """The distance across the sharpest corner: sinh(d/2) = sinh(τ) sin(π / degree)."""
    degree = int(tree.degrees.max())
    if degree < 2:
        return math.inf
    sine = math.sin(math.pi / degree)
    # Past this scale sinh x rounds to e^x / 2, and that form cannot overflow.
    return 2 * (scale + math.log(sine) if scale > 50 else math.asinh(math.sinh(scale) * sine))


def _off_edges(tree: RootedTree, heads: Integers, tails: Integers, distances: Floats) -> Floats:
    joined = (heads == tails) | (tree.parents[heads] == tails) | (tree.parents[tails] == heads)
    return np.where(joined, np.inf, distances)


def _unit_tree(source: GraphLike) -> RootedTree:
    graph = graph_with_lengths(source)
    tree = spanning_tree(graph)
    if graph.undirected().edge_count >= graph.node_count:
        raise InputError(
            "the graph has a cycle, and the construction meets no margin on it: give a tree"
        )
    _check_unit_lengths(tree)
    return tree


def _check_unit_lengths(tree: RootedTree) -> None:
    others = tree.below[tree.lengths[tree.below] != 1]
    if len(others):
        raise InputError(
            f"the margin condition needs unit lengths, and {tree.describe_edge(others[0])} has "
            'another: read the graph with `weights="ignore"`'
        )
