"""What the Euclidean and inner-product spaces share: points that are plain vectors."""

import math
from typing import Any

from hypembed.geometry.factor import Factor
from hypembed.support.arrays import Array, shortened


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

    def manifold(self) -> Any:
        from hypembed.geometry import manifolds

        return manifolds.geoopt.Euclidean(ndim=1)
