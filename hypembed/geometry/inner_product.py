"""Inner-product space."""

from hypembed.geometry.factor import Gap
from hypembed.geometry.flat import Flat
from hypembed.support.arrays import Array, namespace


class InnerProduct(Flat):
    """Vectors with dissimilarity -`scale`² x·y, which is no distance and is never squared."""

    letter = "I"
    unit_default_radius = 1e2
    unit_accurate_radius = 1e5

    def measure(self, first: Array, second: Array, gap: Gap) -> Array:
        return -(self.scale**2) * namespace(first).einsum("...i,...i->...", first, second)
