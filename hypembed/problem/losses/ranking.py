"""Losses that ask only for the positive pair to come before the negative ones."""

import math
from dataclasses import dataclass

from hypembed.problem.losses.loss import Circumstances, Loss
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

    def default_rate(self, given: Circumstances) -> float:
        """Its slopes sum to at most 2, so it takes higher rates than the other losses."""
        if not given.space.has_distance:
            return 0.3
        if self.squared:
            return 0.15
        if all(factor.curvature >= 0 for factor in given.space.factors):
            return 1.0
        if given.start != "tree" or not given.law.avoids_edges:
            # A random cloud must first untangle, which it can only do while it is near the origin.
            return 0.2 if given.start == "random" else 0.4
        # The tree start has only to spread. The slopes fade as it does, so a short run needs a
        # high rate to get far enough out.
        return round(min(max(10 / math.sqrt(max(given.epochs, 1)), 0.3), 2.0), 2)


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

    def default_rate(self, given: Circumstances) -> float:
        # The positive is pulled once for every negative.
        pull = 0.25 if self.squared and given.space.has_distance else 1
        return min(super().default_rate(given), pull / given.law.negatives)
