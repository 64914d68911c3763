"""Inner-product space."""

from hypembed.geometry.factor import Gap, Gram
from hypembed.geometry.flat import Flat
from hypembed.support.arrays import Array, namespace


class InnerProduct(Flat):
    """Vectors with dissimilarity -`scale`² x·y, which is no distance and is never squared."""

    letter, title = "I", "inner product"
    symmetric, metric, gram = True, False, Gram(self_pairs=True)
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
