"""The loss that matches distances to shortest paths."""

from dataclasses import dataclass
from typing import Any

from hypembed.graphs.statistics import is_distance_matrix
from hypembed.problem.laws import Law
from hypembed.problem.losses.loss import RateContext, Unbounded
from hypembed.problem.paths import EdgeLengthLaw, PathLaw
from hypembed.support.arrays import Array
from hypembed.support.errors import InputError

# In mean distances. Unlike paths, the entries of a matrix can be far below their mean.
_MATRIX_RATE = 0.005


@dataclass(frozen=True, kw_only=True)
class PathDistortion(Unbounded):
    """Σ |s - 1| over all of a tuple's pairs, where s is distance over shortest path.

    Its pairs are uniform ones, not edges and non-edges. Squared, it is the loss of Gu et al.,
    "Learning Mixed-Curvature Representations in Product Spaces".
    """

    squared: bool = False

    name = "distortion"

    def value(self, positive: Array, negatives: Array) -> Array:
        return abs(positive - 1) + abs(negatives - 1).sum(axis=-1)

    @classmethod
    def defaults(cls, *, has_distance: bool) -> dict[str, Any]:
        if not has_distance:
            raise InputError("this space has no distance to match to paths: use E, H or S")
        return {}

    def law(self, name: Any, negatives: int | None, noise: Any, power: Any) -> Law:
        if isinstance(name, PathLaw):
            return name
        law = EdgeLengthLaw if str(name).lower() == EdgeLengthLaw.name else PathLaw
        for option, value in {"law": name, "noise": noise, "power": power}.items():
            if value not in (None, 0) and str(value).lower() != law.name:
                raise InputError(f"the distortion loss draws uniform pairs afresh: drop {option}")
        return law(law.default_negatives if negatives is None else negatives)

    def default_rate(self, given: RateContext) -> float:
        if is_distance_matrix(given.graph):
            return _MATRIX_RATE / (1 + self.squared)
        # A pair's slope is one over its path's length. Its step should be a small part of that
        # length, and well short of the longest step.
        assert isinstance(given.law, PathLaw)
        path = given.law.typical_length(given.graph)
        return round(min(path**2 / 50, path / 4) / (1 + self.squared), 3)

    def default_popularity_rate(self, given: RateContext) -> float:
        # A squared length has further to go, on a smaller slope.
        return self.default_rate(given) * (10 if self.squared else 1)
