"""Losses that judge each pair alone, against a threshold. Their risk is an exact sum over pairs."""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, final

import numpy as np
from scipy.special import entr

from hypembed.problem.losses.loss import Loss, RateContext
from hypembed.support.arrays import Array, Floats, namespace
from hypembed.support.claims import withdraw_claims
from hypembed.support.errors import check_moderate


@dataclass(frozen=True, kw_only=True)
class SeparableLoss(Loss):
    """term(s⁺ - θ) + Σ term(θ - s⁻), for the threshold θ."""

    threshold: float = 4.0

    # The least of pull x term(s - θ) + push x term(θ - s) over all s, if that is known.
    least_cost: ClassVar[Callable[..., Floats] | None] = None
    # The term is constant once a pair is this far from the threshold, on either side.
    sloped_within: ClassVar[float] = math.inf

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        withdraw_claims(cls, ["term"], {"least_cost": None, "sloped_within": math.inf})
        cls.contracts_by_pair = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "threshold", check_moderate("threshold", self.threshold))

    @classmethod
    def defaults(cls, *, has_distance: bool) -> dict[str, Any]:
        # Few vectors can all be at obtuse angles, so non-edges need room above zero.
        return {} if has_distance else {"threshold": -SeparableLoss.threshold}

    def default_popularity_rate(self, given: RateContext) -> float:
        # Popularity must carry a score all the way across the threshold, not only past others.
        return 1.0

    @property
    def flat_beyond(self) -> float:
        return self.threshold + self.sloped_within

    @abstractmethod
    def term(self, excess: Array) -> Array:
        """The cost of one pair that lies `excess` on the wrong side of the threshold."""

    @final
    def value(self, positive: Array, negatives: Array) -> Array:
        pushed = self.term(self.threshold - negatives).sum(axis=-1)
        return self.term(positive - self.threshold) + pushed


class Logistic(SeparableLoss):
    """Each term is ln(1 + exp(excess))."""

    name = "logistic"
    states_constants = True
    least_cost = staticmethod(lambda pull, push: entr(pull) + entr(push) - entr(pull + push))

    def term(self, excess: Array) -> Array:
        xp = namespace(excess)
        return xp.logaddexp(xp.zeros_like(excess), excess)


class Hinge(SeparableLoss):
    """Each term is max(0, excess + 1)."""

    name = "hinge"
    states_constants = True
    least_cost = staticmethod(lambda pull, push: 2 * np.minimum(pull, push))

    def term(self, excess: Array) -> Array:
        return (excess + 1).clip(min=0)


class Ramp(SeparableLoss):
    """The hinge with each term cut off at 1. It has no slope away from θ: train on the hinge."""

    name = "ramp"
    states_constants = True
    least_cost = staticmethod(np.minimum)
    sloped_within = 1.0
    trainable_stand_in = Hinge.name

    def term(self, excess: Array) -> Array:
        return (excess + 1).clip(min=0, max=1)
