"""A search over a two-dimensional ball that moves one node at a time, and needs no gradient."""

import math
import sys

import cloudpickle
import numpy as np

import hypembed as he

# A cluster's workers have hypembed, but not this folder.
cloudpickle.register_pickle_by_value(sys.modules[__name__])

PROPOSALS = 24


def probabilities(problem):
    """Each ordered pair's probability as a positive and as a negative, of shape (2, V, V)."""
    rows = np.arange(problem.graph.node_count)
    laws = problem.positive, problem.negative
    return np.array([law.probabilities(rows[:, None], rows) for law in laws])


def maximise(weights, start, problem, passes, seed):
    """An embedding with as large a weighted sum of the pairs' loss terms as the search finds.

    `weights` is symmetric, and laid out as `probabilities` is. In each pass every node moves to the
    best of a few places in the problem's ball: near its own, or near another's.
    """
    space, loss, generator = problem.space, problem.loss, np.random.default_rng(seed)
    # No move changes the loss of a node's pair with itself.
    pull, push = weights * (1 - np.eye(len(start)))
    places = space.to_tangent(start.points).copy()
    chart = space.to_chart(start.points).copy()
    for node in np.tile(np.arange(len(places)), passes):
        proposed = _proposals(places, node, space.factors[0].radius, generator)
        charted = space.to_chart(space.from_tangent(proposed))
        beyond = space.measure_every_pair(charted, chart) ** 2 - loss.threshold
        best = np.argmax(loss.term(beyond) @ pull[node] + loss.term(-beyond) @ push[node])
        places[node], chart[node] = proposed[best], charted[best]
    return he.Embedding(start.names, space.from_tangent(places), space)


def _proposals(places, node, radius, generator):
    """Tangent vectors, of which the first is the node's own, so that the sum never falls."""
    anchors = generator.integers(len(places), size=PROPOSALS)
    anchors[: PROPOSALS // 2] = node
    across, up = places[anchors].T
    # At the rim of a hyperbolic ball, a turn of exp(-radius) is already a step of about one unit.
    sizes = np.exp(
        generator.uniform([[-3], [-3 - radius]], [[math.log(radius)], [1]], (2, PROPOSALS))
    )
    outward, turn = sizes * generator.normal(size=sizes.shape)
    lengths = (np.hypot(across, up) + outward).clip(-radius, radius)
    angles = np.arctan2(up, across) + turn
    proposed = np.column_stack([lengths * np.cos(angles), lengths * np.sin(angles)])
    proposed[0] = places[node]
    return proposed
