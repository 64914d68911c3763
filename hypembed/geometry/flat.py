"""Euclidean and inner-product space, whose points are plain vectors."""

import math
from typing import Any

from hypembed.geometry.factor import Factor, Gap, Gram
from hypembed.support.arrays import Array, namespace, shortened


class Flat(Factor):
    @property
    def log_gram_width(self) -> float:
        return 2 * math.log(self.radius)

    def confine(self, chart: Array) -> Array:
        return shortened(chart, self.unit_radius)

    def from_tangent(self, vectors: Array) -> Array:
        return self.confine(vectors / self.scale)

    def to_tangent(self, points: Array) -> Array:
        return points * self.scale

    def measure_tangents(self, first: Array, second: Array, gap: Gap) -> Array:
        return self.measure(first / self.scale, second / self.scale, gap)

    def manifold(self) -> Any:
        from hypembed.geometry import manifolds

        return manifolds.geoopt.Euclidean(ndim=1)


class Euclidean(Flat):
    """Vectors at distance `scale` |x - y|.

    Flat space needs room where hyperbolic space has volume, so the default radius is far past
    where training goes.
    """

    letter = "E"
    title = "flat"
    symmetric = metric = True
    gram = Gram(of_differences=True)
    unit_default_radius = 1e4
    unit_accurate_radius = 1e10

    def measure(self, first: Array, second: Array, gap: Gap) -> Array:
        return self.scale * gap(first, second)


class InnerProduct(Flat):
    """Vectors with dissimilarity -`scale`² x·y, which is no distance and is never squared."""

    letter = "I"
    title = "inner product"
    symmetric = True
    gram = Gram(self_pairs=True)
    unit_default_radius = 1e2
    unit_accurate_radius = 1e5

    @property
    def score_range(self) -> tuple[float, float]:
        return -(self.radius**2), self.radius**2

    @property
    def score_slope(self) -> float:
        return self.radius

    def measure(self, first: Array, second: Array, gap: Gap) -> Array:
        return -(self.scale**2) * namespace(first).einsum("...i,...i->...", first, second)
