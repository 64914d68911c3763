"""The sphere."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hypembed.geometry.factor import NEAR_ORIGIN, Factor, Gap, Gram, Shares
from hypembed.support.arrays import Array, Floats, dot, join, namespace, norm, shortened


class Sphere(Factor):
    """Unit vectors, at distance `scale` times their angle, so of curvature 1/`scale`².

    The origin is (1, 0, ..., 0). A radius of π `scale` or more, the default, is the whole sphere.
    The angle is taken from the chords to a point and to its antipode, since an arc cosine
    cannot tell angles under 1e-8 from none.
    """

    letter = "S"
    title = "spherical"
    symmetric = metric = True
    gram = Gram()
    curvature_sign = 1
    unit_default_radius = math.pi
    unit_accurate_radius = math.pi
    unit_largest_radius = math.pi
    # The unit sphere's distances end at π, which is too short for a softmax to tell near from far.
    training_scale = 20.0

    @property
    def has_rim(self) -> bool:
        return self.radius < self.accurate_radius

    @property
    def unit_norm_limit(self) -> float:
        return 1.0

    @property
    def cap_angle(self) -> float:
        return self.unit_radius if self.has_rim else 0.0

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
        if not self.has_rim:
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

    def from_tangent(self, vectors: Array) -> Array:
        return _exponential(shortened(vectors / self.scale, self.unit_radius))

    def to_tangent(self, points: Array) -> Array:
        xp, sideways = namespace(points), points[..., 1:]
        angle = xp.atan2(norm(sideways), points[..., 0])[..., None]
        # The origin has no direction, so there the general form would have no gradient.
        general = self.scale * angle * _directions(sideways)
        return xp.where(angle < NEAR_ORIGIN, self.scale * sideways, general)

    def recentred(self, chart: Floats, centre: Floats) -> Floats:
        """A rotation in the plane of the origin and the centre."""
        direction = _directions(centre[..., 1:])
        cosine, sine = centre[..., :1], dot(centre[..., 1:], direction)
        height, along = chart[..., :1], dot(chart[..., 1:], direction)
        shift = (cosine - 1) * along - sine * height
        moved: Floats = join([cosine * height + sine * along, chart[..., 1:] + shift * direction])
        return moved

    def measure_tangents(self, first: Array, second: Array, gap: Gap) -> Array:
        first, second = (_exponential(vectors / self.scale) for vectors in (first, second))
        return self.measure(first, second, gap)

    def centroid(self, vectors: Array, shares: Shares) -> Array:
        """The mean of the unit vectors, scaled back to length 1."""
        mean = shares @ _exponential(vectors / self.scale)
        mean = join([mean[..., :1] + (norm(mean) == 0)[..., None], mean[..., 1:]])
        return self.to_tangent(mean / norm(mean)[..., None])

    def unwound(self, vectors: Array) -> Array:
        return self.to_tangent(_exponential(vectors / self.scale))

    def manifold(self) -> Any:
        from hypembed.geometry import manifolds

        return manifolds.geoopt.Sphere()

    @property
    def layout_width(self) -> int:
        return self.width

    def wraps(self, layout: Floats) -> bool:
        """Only a shell gains from being wrapped round the sphere. Any other layout would tear."""
        lengths = norm(layout)
        # A shell's lengths vary less than a Gaussian cloud's.
        return bool(lengths.std() / lengths.mean() < 1 / np.sqrt(2 * layout.shape[1]))

    def from_layout(self, layout: Floats) -> Floats:
        if self.wraps(layout):
            vectors: Floats = self.to_tangent(layout / norm(layout)[:, None])
            return vectors * (self.unit_radius / np.pi)
        return super().from_layout(layout[:, : self.dimension])

    def gradient(self, chart: Array, partials: Array) -> Array:
        return partials - dot(partials, chart) * chart

    def move(self, chart: Array, step: Array) -> Array:
        xp, angle = namespace(chart), norm(step)[..., None]
        return xp.cos(angle) * chart + xp.sinc(angle / math.pi) * step

    def transport(self, chart: Array, step: Array, vector: Array) -> Array:
        end = self.move(chart, step)
        return vector - dot(end, vector) / (1 + dot(chart, end)) * (chart + end)


def _exponential(unit: Array) -> Array:
    xp, angle = namespace(unit), norm(unit)[..., None]
    return join([xp.cos(angle), unit * xp.sinc(angle / math.pi)])


def _directions(vectors: Array) -> Array:
    """Unit vectors. At a pole every direction is as good, and the first axis is taken."""
    at_pole = (norm(vectors) == 0)[..., None]
    vectors = join([vectors[..., :1] + at_pole, vectors[..., 1:]])
    return vectors / norm(vectors)[..., None]
