"""The sphere."""

import math

import numpy as np
from numpy.typing import NDArray

from hypembed.geometry.factor import Factor, Gap
from hypembed.support.arrays import Array, Floats, join, namespace, norm, shortened


class Sphere(Factor):
    """Unit vectors, at distance `scale` times their angle, so of curvature 1/`scale`².

    The origin is (1, 0, ..., 0). A radius of π `scale` or more, the default, is the whole sphere.
    The angle is taken from the chords to a point and to its antipode, since an arc cosine
    cannot tell angles under 1e-8 from none.
    """

    letter = "S"
    curvature_sign = 1
    unit_default_radius = math.pi
    unit_accurate_radius = math.pi
    unit_largest_radius = math.pi

    @property
    def is_whole(self) -> bool:
        return self.radius >= self.accurate_radius

    @property
    def diameter(self) -> float:
        return min(2 * self.radius, math.pi * self.scale)

    @property
    def log_gram_width(self) -> float:
        """The slope of arccos² grows with the angle, without limit as points become antipodal."""
        angle = 2 * self.unit_radius
        if angle >= math.pi:
            return math.inf
        return 2 * math.log(self.scale) + math.log(2 * angle / math.sin(angle))

    def holds(self, points: Floats) -> NDArray[np.bool_]:
        return np.asarray(np.isclose(norm(points), 1, rtol=1e-5))

    def measure(self, first: Array, second: Array, gap: Gap) -> Array:
        return 2 * self.scale * namespace(first).atan2(gap(first, second), gap(first, -second))

    def confine(self, chart: Array) -> Array:
        unit = chart / norm(chart)[..., None]
        if self.is_whole:
            return unit
        xp = namespace(chart)
        height, sideways = unit[..., :1], _directions(unit[..., 1:])
        rim = join(
            [
                xp.full_like(height, math.cos(self.unit_radius)),
                math.sin(self.unit_radius) * sideways,
            ]
        )
        outside = xp.atan2(norm(unit[..., 1:])[..., None], height) > self.unit_radius
        return xp.where(outside, rim, unit)

    def from_tangent(self, vectors: Floats) -> Floats:
        unit = shortened(vectors / self.scale, self.unit_radius)
        angle = norm(unit)[..., None]
        points: Floats = join([np.cos(angle), unit * np.sinc(angle / np.pi)])
        return points

    def to_tangent(self, points: Floats) -> Floats:
        angle = np.arctan2(norm(points[..., 1:]), points[..., 0])[..., None]
        vectors: Floats = self.scale * angle * _directions(points[..., 1:])
        return vectors


def _directions(vectors: Array) -> Array:
    """Unit vectors. At a pole every direction is as good, and the first axis is taken."""
    at_pole = (norm(vectors) == 0)[..., None]
    vectors = join([vectors[..., :1] + at_pole, vectors[..., 1:]])
    return vectors / norm(vectors)[..., None]
