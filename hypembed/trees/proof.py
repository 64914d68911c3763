"""What can be proved of the construction in linear time. docs/notes/proofs.md gives the proofs.

Follow a path in the tree. At each inner node v, the way back to the path's start and the next edge
are at least some `opening` apart, so the next edge adds its length to the distance from the start,
less a `loss` of at most -2 ln sin(opening / 2).
"""

import math

import numpy as np

from hypembed.support.arrays import Floats, Integers
from hypembed.trees.rooted import RootedTree
from hypembed.trees.search import SAFETY, least_passing

_REFINEMENTS = 4


def cone_scale(tree: RootedTree) -> float:
    """The least scale at which every opening is at least half the angle between a node's edges."""
    below, above = _inner_edges(tree)
    needs = -np.log(np.tan(np.pi / 2 / np.maximum(tree.degrees, 2)))
    needs[tree.degrees <= 2] = 0
    least = np.max((needs[below] + needs[above]) / tree.lengths[below], initial=0)
    return float(least) * (1 + SAFETY)


def openings(tree: RootedTree, scale: float) -> Floats:
    """A lower bound on each node's opening, at a scale that is at least `cone_scale`."""
    below, above = _inner_edges(tree)
    spacing, decay = 2 * np.pi / np.maximum(tree.degrees, 2), np.exp(-scale * tree.lengths[below])
    bounds: Floats = spacing / 2
    for _ in range(_REFINEMENTS):
        # The tangent of half the angle between the edge just taken and the way back to the start.
        tilts, cotangents = np.zeros(len(spacing)), 1 / np.tan(bounds / 2)
        tilts[below] = decay * cotangents[above]
        np.maximum.at(tilts, above, decay * cotangents[below])
        bounds = spacing - 2 * np.arctan(tilts)
    return bounds


def proven_scale(tree: RootedTree, epsilon: float, least: float) -> float:
    """The smallest scale from `least` up at which the losses keep the distortion within 1 + ε."""
    if tree.degrees.max() <= 2:
        return least
    share, paths = _allowed_loss(epsilon), _Paths(tree)
    floor = max(least, cone_scale(tree))
    # The scale that would do if every opening were the whole angle is too small, but close.
    ideal = -2 * np.log(np.sin(np.pi / np.maximum(tree.degrees, 2)))
    longer = np.zeros(len(ideal))
    np.maximum.at(longer, tree.parents[tree.below], tree.lengths[tree.below])
    guess = float(np.max(ideal / np.maximum(longer, tree.lengths))) / share

    def slack(scale: float) -> float:
        return -paths.worst_excess(_losses(tree, scale), share * scale)

    return least_passing(slack, max(guess, floor), floor, tolerance=1e-4)


def proven_distortion(tree: RootedTree, scale: float, epsilon: float) -> float:
    """An upper bound on the distortion, perhaps infinite. The search starts from 1 + ε."""
    if tree.degrees.max() <= 2:
        return 1.0
    if scale < cone_scale(tree):
        return math.inf
    paths, losses = _Paths(tree), _losses(tree, scale)
    share = least_passing(
        lambda share: -paths.worst_excess(losses, share * scale),
        _allowed_loss(epsilon),
        SAFETY,
        1e-6,
    )
    return 1 / (1 - share) if share < 1 else math.inf


def outward_slack(tree: RootedTree, scale: float) -> float:
    """With unit lengths, at least 0 if each step along any path leads further from its start."""
    if tree.degrees.max() <= 2:
        return math.inf
    if scale < cone_scale(tree):
        return -1.0
    return scale * (1 - SAFETY) + 2 * math.log(math.tan(openings(tree, scale).min() / 2))


def _allowed_loss(epsilon: float) -> float:
    """How much of its length a path may lose."""
    return epsilon / (1 + epsilon) * (1 - SAFETY)


def _losses(tree: RootedTree, scale: float) -> Floats:
    losses: Floats = -2 * np.log(np.sin(openings(tree, scale) / 2)) * (1 + SAFETY)
    return losses


def _inner_edges(tree: RootedTree) -> tuple[Integers, Integers]:
    below, above = tree.below, tree.parents[tree.below]
    inner = (tree.degrees[below] > 1) & (tree.degrees[above] > 1)
    return below[inner], above[inner]


class _Paths:
    """All paths of two or more edges, searched from the leaves up in one pass."""

    def __init__(self, tree: RootedTree) -> None:
        # Number the nodes from the leaves up, so that the pass reads its lists in order.
        self.rising = tree.order[::-1]
        positions = np.empty(len(self.rising), dtype=np.int64)
        positions[self.rising] = np.arange(len(positions))
        self.parents = positions[tree.parents[self.rising[:-1]]].tolist()
        self.lengths = tree.lengths[self.rising]

    def worst_excess(self, losses: Floats, allowance: float) -> float:
        """The most by which a path's inner nodes' losses exceed `allowance` times its length."""
        loss, budgets = losses[self.rising].tolist(), (allowance * self.lengths).tolist()
        # The worst path down from each node, with that node's own loss, among the children seen.
        down, worst = [-math.inf] * len(loss), -math.inf
        for node, parent in enumerate(self.parents):
            through = down[node] - budgets[node]
            branch = through if down[node] > 0 else -budgets[node]
            if through > worst:
                worst = through
            if branch + down[parent] > worst:
                worst = branch + down[parent]
            if branch + loss[parent] > down[parent]:
                down[parent] = branch + loss[parent]
        return worst
