"""Inner-product space."""

from hypembed.arrays import Array, namespace
from hypembed.spaces.factor import Gap
from hypembed.spaces.flat import Flat


class InnerProduct(Flat):
    """Vectors with dissimilarity -`scale`² x·y, which is no distance and is never squared."""

    letter = "I"
    unit_default_radius = 1e2
    unit_accurate_radius = 1e5

    def measure(self, first: Array, second: Array, gap: Gap) -> Array:
        return -(self.scale**2) * namespace(first).einsum("...i,...i->...", first, second)
