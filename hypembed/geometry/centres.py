"""Centres of points, and the flat map of a space that is drawn round one."""

import numpy as np
from scipy import sparse

from hypembed.geometry.factor import Factor
from hypembed.geometry.space import Space
from hypembed.support.arrays import Floats, join, norm

# Points that cover a sphere evenly have no clear mean, so the search may never settle.
_MOST_STEPS = 300
_SETTLED = 1e-9


def tangent_from(space: Space, centre: Floats, points: Floats) -> Floats:
    """The vectors that lead from `centre` to the points. Each is as long as that distance."""
    parts = [
        _towards(factor, factor.to_chart(centre[..., at]), factor.to_chart(points[..., at]))
        for factor, at in space.columns()
    ]
    vectors: Floats = join(parts)
    return vectors


def mean_point(space: Space, points: Floats) -> Floats:
    """The point with the least sum of squared distances to these: their Fréchet mean."""
    mean: Floats = mean_points(space, points, sparse.csr_array(np.ones((1, len(points)))))[0]
    return mean


def mean_points(space: Space, points: Floats, weights: "sparse.csr_array[np.float64]") -> Floats:
    """A Fréchet mean for each row of `weights`, which has a column for each point.

    No row may be empty, and no row's mean depends on the others. On a sphere it is the mean that
    is reached from the heaviest point, since points on all sides can have several.
    """
    shares = weights.copy()
    shares.data /= np.repeat(weights.sum(axis=1), np.diff(weights.indptr))
    parts = [
        factor.from_chart(_means(factor, factor.to_chart(points[:, at]), shares))
        for factor, at in space.columns()
    ]
    means: Floats = join(parts)
    return means


def _means(factor: Factor, chart: Floats, shares: "sparse.csr_array[np.float64]") -> Floats:
    means, moving = chart[shares.argmax(axis=1)], np.arange(shares.shape[0])
    for _ in range(_MOST_STEPS):
        if not len(moving):
            break
        steps = _steps(factor, means[moving], chart, shares[moving])
        means[moving] = stepped(factor, means[moving], steps)
        moving = moving[norm(steps) > _SETTLED * factor.scale]
    return means


def _steps(
    factor: Factor, means: Floats, chart: Floats, shares: "sparse.csr_array[np.float64]"
) -> Floats:
    """Gradient steps on the mean squared distance, each short enough not to overshoot."""
    owners = np.repeat(np.arange(len(means)), np.diff(shares.indptr))
    vectors = _towards(factor, means[owners], chart[shares.indices])
    # Half a squared distance d has second derivatives up to d coth d at curvature -1, and up to 1
    # at any curvature from 0 up.
    lengths = np.maximum(norm(vectors) * max(-factor.curvature, 0) ** 0.5, _SETTLED)
    pulls = np.add.reduceat(shares.data[:, None] * vectors, shares.indptr[:-1])
    bends = np.add.reduceat(shares.data * lengths / np.tanh(lengths), shares.indptr[:-1])
    steps: Floats = pulls / bends[:, None]
    return steps


def _towards(factor: Factor, centres: Floats, chart: Floats) -> Floats:
    vectors: Floats = factor.to_tangent(factor.from_chart(factor.recentred(chart, centres)))
    return vectors


def stepped(factor: Factor, centres: Floats, steps: Floats) -> Floats:
    """The chart points that these vectors lead to from the chart points `centres`."""
    origin = factor.to_chart(factor.from_tangent(np.zeros(factor.dimension)))
    ends = factor.to_chart(factor.from_tangent(steps))
    # Recentring on the origin's new place undoes a recentring.
    return factor.recentred(ends, factor.recentred(origin, centres))
