"""Losses of one tuple: a positive pair's dissimilarity s⁺, and those of K negative pairs s⁻."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, ClassVar, TypeAlias

import numpy as np

from hypembed.support.arrays import Array, join, namespace
from hypembed.support.errors import InputError, check_choice, check_finite, check_positive


@dataclass(frozen=True, kw_only=True)
class Loss(ABC):
    """A loss that rises with s⁺ and falls with each s⁻.

    `squared` says whether s is the squared distance or the plain one. In an inner-product space
    s is minus the inner product either way.
    """

    squared: bool = True

    name: ClassVar[str]

    @abstractmethod
    def value(self, positive: Array, negatives: Array) -> Array:
        """The loss of each tuple, from NumPy arrays or torch tensors of shapes (M,) and (M, K)."""

    def lipschitz(self, negatives: int) -> tuple[float, float]:
        """The largest slope in s⁺, and the largest in any one s⁻."""
        return 1.0, 1.0

    def extremes(self, least: float, most: float, negatives: int) -> tuple[float, float]:
        """The least and the greatest loss while every s lies between `least` and `most`."""
        positive = np.array([least, most], dtype=float)
        lowest, highest = self.value(positive, np.repeat(positive[::-1, None], negatives, axis=1))
        return float(lowest), float(highest)


@dataclass(frozen=True, kw_only=True)
class Softmax(Loss):
    """ln(1 + Σ exp(s⁺ - s⁻)), on plain distance by default, as Nickel and Kiela have it."""

    squared: bool = False

    name = "softmax"

    def value(self, positive: Array, negatives: Array) -> Array:
        xp = namespace(positive)
        scores = positive[..., None] - join([positive[..., None], negatives])
        peak = xp.amax(scores, axis=-1)
        return peak + xp.log(xp.exp(scores - peak[..., None]).sum(axis=-1))


@dataclass(frozen=True, kw_only=True)
class MarginRanking(Loss):
    """Σ max(0, margin + s⁺ - s⁻)."""

    margin: float = 1.0

    name = "margin"

    def __post_init__(self) -> None:
        object.__setattr__(self, "margin", check_positive("margin", self.margin))

    def value(self, positive: Array, negatives: Array) -> Array:
        return (self.margin + positive[..., None] - negatives).clip(min=0).sum(axis=-1)

    def lipschitz(self, negatives: int) -> tuple[float, float]:
        return float(negatives), 1.0


@dataclass(frozen=True, kw_only=True)
class SeparableLoss(Loss):
    """term(s⁺ - θ) + Σ term(θ - s⁻): each pair is judged alone, against the threshold θ."""

    threshold: float = 4.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "threshold", check_finite("threshold", self.threshold))

    @abstractmethod
    def term(self, excess: Array) -> Array:
        """The cost of one pair that lies `excess` on the wrong side of the threshold."""

    def value(self, positive: Array, negatives: Array) -> Array:
        pushed = self.term(self.threshold - negatives).sum(axis=-1)
        return self.term(positive - self.threshold) + pushed


class Logistic(SeparableLoss):
    """Each term is ln(1 + exp(excess))."""

    name = "logistic"

    def term(self, excess: Array) -> Array:
        xp = namespace(excess)
        return xp.logaddexp(xp.zeros_like(excess), excess)


class Hinge(SeparableLoss):
    """Each term is max(0, excess + 1)."""

    name = "hinge"

    def term(self, excess: Array) -> Array:
        return (excess + 1).clip(min=0)


class Ramp(SeparableLoss):
    """The hinge with each term cut off at 1. It has no slope away from θ: train on the hinge."""

    name = "ramp"

    def term(self, excess: Array) -> Array:
        return (excess + 1).clip(min=0, max=1)


class _Unbounded(Loss):
    """A loss with no known slope or range, on which no bound can rest."""

    def lipschitz(self, negatives: int) -> tuple[float, float]:
        return math.inf, math.inf

    def extremes(self, least: float, most: float, negatives: int) -> tuple[float, float]:
        return -math.inf, math.inf


@dataclass(frozen=True, kw_only=True)
class PathDistortion(_Unbounded):
    """Σ |s - 1| over all of a tuple's pairs, where s is distance over shortest path.

    Its pairs are uniform ones, not edges and non-edges. Squared, it is the loss of Gu et al.,
    "Learning Mixed-Curvature Representations in Product Spaces".
    """

    squared: bool = False

    name = "distortion"

    def value(self, positive: Array, negatives: Array) -> Array:
        return abs(positive - 1) + abs(negatives - 1).sum(axis=-1)


@dataclass(frozen=True, kw_only=True)
class CustomLoss(_Unbounded):
    """A user's function of two torch tensors, which gives the loss of each tuple."""

    function: Callable[[Array, Array], Array]
    squared: bool = False

    name = "custom"

    def value(self, positive: Array, negatives: Array) -> Array:
        values = self.function(positive, negatives)
        if getattr(values, "shape", None) != positive.shape:
            raise InputError(
                "a loss function takes tensors of shapes (M,) and (M, K) and must return one "
                "of shape (M,): one loss for each tuple, not their sum or mean"
            )
        return values


LOSSES: dict[str, type[Loss]] = {
    loss.name: loss for loss in (Softmax, Logistic, Hinge, MarginRanking, Ramp, PathDistortion)
}
LossLike: TypeAlias = str | Loss | Callable[[Array, Array], Array]


def make_loss(loss: LossLike, *, has_distance: bool, **settings: Any) -> Loss:
    """Build a loss from its name or a function. A setting of None takes the default."""
    given = {key: value for key, value in settings.items() if value is not None}
    kind: type[Loss]
    if isinstance(loss, Loss):
        kind, given = type(loss), vars(loss) | given
    elif callable(loss):
        kind, given = CustomLoss, given | {"function": loss}
    else:
        kind = LOSSES[check_choice("loss", loss, LOSSES)]
        if issubclass(kind, SeparableLoss) and not has_distance:
            # Few vectors can all be at obtuse angles, so non-edges need room above zero.
            given.setdefault("threshold", -SeparableLoss.threshold)
    if kind is PathDistortion and not has_distance:
        raise InputError("an inner product has no distance to match: use E, H or S")
    for key in given.keys() - {field.name for field in fields(kind)}:
        raise InputError(f"the {kind.name} loss has no {key}: drop it, or choose another loss")
    return kind(**given)
