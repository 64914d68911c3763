"""Losses of one tuple: a positive pair's score s⁺, and those of K negative pairs s⁻."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any, Literal, TypeAlias

from hypembed.problem.losses.distortion import PathDistortion
from hypembed.problem.losses.loss import CustomLoss, ForgottenLoss, Loss, RateContext
from hypembed.problem.losses.ranking import MarginRanking, Softmax
from hypembed.problem.losses.separable import Hinge, Logistic, Ramp, SeparableLoss
from hypembed.support.arrays import Array
from hypembed.support.errors import InputError, check_choice
from hypembed.support.options import without_none

__all__ = [
    "LOSSES",
    "ForgottenLoss",
    "Hinge",
    "Logistic",
    "Loss",
    "LossLike",
    "MarginRanking",
    "PathDistortion",
    "Ramp",
    "RateContext",
    "SeparableLoss",
    "Softmax",
    "make_loss",
]

LOSSES: dict[str, type[Loss]] = {
    loss.name: loss for loss in (Softmax, Logistic, Hinge, MarginRanking, Ramp, PathDistortion)
}
LossName: TypeAlias = Literal["softmax", "logistic", "hinge", "margin", "ramp", "distortion"]
LossLike: TypeAlias = LossName | Loss | Callable[[Array, Array], Array]


def make_loss(loss: LossLike | str, *, has_distance: bool = True, **settings: Any) -> Loss:
    """Build a loss from its name or a function. A setting of None takes the default."""
    kind: type[Loss]
    if isinstance(loss, Loss):
        kind, own = type(loss), vars(loss)
    elif callable(loss):
        kind, own = CustomLoss, {"function": loss}
    else:
        kind, own = LOSSES[check_choice("loss", loss, LOSSES)], {}
    given = kind.defaults(has_distance=has_distance) | own | without_none(settings)
    if unknown := sorted(given.keys() - {field.name for field in fields(kind)}):
        raise InputError(
            f"the {kind.name} loss has no {unknown[0]}: drop it, or choose another loss"
        )
    return kind(**given)
