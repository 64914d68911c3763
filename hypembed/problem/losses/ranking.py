"""Losses that ask only for the positive pair to come before the negative ones."""

import math
from dataclasses import dataclass

from hypembed.problem.losses.loss import Loss, RateContext
from hypembed.support.arrays import Array, join, namespace
from hypembed.support.errors import check_moderate, check_positive


@dataclass(frozen=True, kw_only=True)
class Softmax(Loss):
    """ln(1 + Σ exp(s⁺ - s⁻)), on plain distance by default, as Nickel and Kiela have it."""

    squared: bool = False

    name = "softmax"
    states_constants = contracts_by_pair = contracts_negatives = True

    def value(self, positive: Array, negatives: Array) -> Array:
        xp = namespace(positive)
        scores = positive[..., None] - join([positive[..., None], negatives])
        peak = xp.amax(scores, axis=-1)
        return peak + xp.log(xp.exp(scores - peak[..., None]).sum(axis=-1))

    @property
    def gains_from_search(self) -> bool:
        return not self.squared

    def default_rate(self, given: RateContext) -> float:
        """Its slopes sum to at most 2, so it takes higher rates than the other losses."""
        if not given.space.has_distance:
            return 0.3
        if self.squared:
            return 0.15
        hyperbolic = any(factor.curvature < 0 for factor in given.space.factors)
        popular, epochs = given.space.has_popularity, max(given.epochs, 1)
        # Longer steps would shake out the fine order that the search found. It ignores direction,
        # so on a directed graph there is more left to learn.
        if given.start == "search" and not given.graph.directed:
            return 0.04 if hyperbolic else 0.1
        # These starts have only to spread. The slopes fade as they do, so a short run needs a
        # high rate to get far enough out.
        if given.start in ("tree", "search") and given.law.avoids_edges:
            if hyperbolic:
                return round(min(max(10 / math.sqrt(epochs), 0.3), 2.0), 2)
            if popular:
                return round(min(max(300 / epochs, 0.5), 8.0), 2)
        # Popularity saves the points the long way out, and a random cloud can only untangle while
        # it is near the origin.
        if hyperbolic:
            return 0.2 if popular or given.start == "random" else 0.4
        return 0.5 if popular else 1.0

    def default_popularity_rate(self, given: RateContext) -> float:
        return super().default_popularity_rate(given) if given.space.has_distance else 1.0


@dataclass(frozen=True, kw_only=True)
class MarginRanking(Loss):
    """Σ max(0, margin + s⁺ - s⁻)."""

    margin: float = 1.0

    name = "margin"
    contracts_by_pair = True

    def __post_init__(self) -> None:
        margin = check_moderate("margin", self.margin)
        object.__setattr__(self, "margin", check_positive("margin", margin))

    def value(self, positive: Array, negatives: Array) -> Array:
        return (self.margin + positive[..., None] - negatives).clip(min=0).sum(axis=-1)

    def lipschitz(self, negatives: int) -> tuple[float, float]:
        return float(negatives), 1.0

    def default_rate(self, given: RateContext) -> float:
        # The positive is pulled once for every negative.
        pull = 0.25 if self.squared and given.space.has_distance else 1
        return min(super().default_rate(given), pull / given.law.negatives)

    def default_popularity_rate(self, given: RateContext) -> float:
        return min(super().default_popularity_rate(given), 2 / given.law.negatives)
