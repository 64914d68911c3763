"""Centres of points, and the flat map of a space that is drawn round one."""

import numpy as np
from scipy import sparse

from hypembed.geometry.factor import NEAR_ORIGIN, Factor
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


def points_from(space: Space, centre: Floats, vectors: Floats) -> Floats:
    """The inverse of `tangent_from`."""
    parts = []
    for (factor, at), (_, along) in zip(space.columns(), space.columns(tangent=True), strict=True):
        # From a centre off the origin, a point of the ball can lie two radii away.
        wide = factor.with_radius(2 * factor.radius)
        ends = stepped(wide, factor.to_chart(centre[at]), vectors[..., along])
        parts.append(factor.from_chart(ends))
    points: Floats = join(parts)
    return points


def mean_point(space: Space, points: Floats) -> Floats:
    """The point with the least sum of squared distances to these: their Fréchet mean.

    Points on all sides of a sphere can have several. This one is reached from the first point.
    """
    parts = [_mean(factor, factor.to_chart(points[:, at])) for factor, at in space.columns()]
    mean: Floats = join(parts)
    return mean


def blended(space: Space, vectors: Floats, weights: "sparse.csr_array[np.float64]") -> Floats:
    """For each row of `weights`, an average of these tangent vectors. An empty row gives zero.

    In a curved factor, lengths and directions are averaged apart. A true mean of hyperbolic points
    lies far nearer the centre than any of them, where no node is.
    """
    totals = np.maximum(weights.sum(axis=1), np.finfo(float).tiny)[:, None]
    means: Floats = weights @ vectors / totals
    for factor, at in space.columns(tangent=True):
        if factor.curvature_sign:
            lengths = weights @ norm(vectors[:, at])[:, None] / totals
            means[:, at] *= lengths / np.maximum(norm(means[:, at]), NEAR_ORIGIN)[:, None]
    return means


def _mean(factor: Factor, chart: Floats) -> Floats:
    """Gradient steps on the mean squared distance, each short enough not to overshoot."""
    mean = chart[0]
    for _ in range(_MOST_STEPS):
        vectors = _towards(factor, mean, chart)
        # Half a squared distance d has second derivatives up to d coth d at curvature -1, and up
        # to 1 at any curvature from 0 up.
        lengths = np.maximum(norm(vectors) * max(-factor.curvature, 0) ** 0.5, NEAR_ORIGIN)
        step = vectors.mean(axis=0) / np.mean(lengths / np.tanh(lengths))
        mean = stepped(factor, mean, step)
        if norm(step) <= _SETTLED * (factor.scale + np.abs(vectors).max()):
            break
    point: Floats = factor.from_chart(mean)
    return point


def _towards(factor: Factor, centres: Floats, chart: Floats) -> Floats:
    vectors: Floats = factor.to_tangent(factor.from_chart(factor.recentred(chart, centres)))
    return vectors


def stepped(factor: Factor, centres: Floats, steps: Floats) -> Floats:
    """The chart points that these vectors lead to from the chart points `centres`."""
    origin = factor.to_chart(factor.from_tangent(np.zeros(factor.dimension)))
    ends = factor.to_chart(factor.from_tangent(steps))
    # Recentring on the origin's new place undoes a recentring.
    return factor.recentred(ends, factor.recentred(origin, centres))
