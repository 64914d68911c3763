"""Euclidean space."""

from hypembed.geometry.factor import Gap, Gram
from hypembed.geometry.flat import Flat
from hypembed.support.arrays import Array


class Euclidean(Flat):
    """Vectors at distance `scale` |x - y|.

    Flat space needs room where hyperbolic space has volume, so the default radius is far past
    where training goes.
    """

    letter, title = "E", "flat"
    symmetric, metric, gram = True, True, Gram(of_differences=True)
    unit_default_radius = 1e4
    unit_accurate_radius = 1e10

    def measure(self, first: Array, second: Array, gap: Gap) -> Array:
        return self.scale * gap(first, second)
