"""Euclidean space."""

from hypembed.geometry.factor import Gap
from hypembed.geometry.flat import Flat
from hypembed.support.arrays import Array


class Euclidean(Flat):
    """Vectors at distance `scale` |x - y|.

    Flat space needs room where hyperbolic space has volume, so the default radius is far past
    where training goes.
    """

    letter = "E"
    unit_default_radius = 1e4
    unit_accurate_radius = 1e10
    pair_matrix_norm = 2.0

    def measure(self, first: Array, second: Array, gap: Gap) -> Array:
        return self.scale * gap(first, second)
