"""What every bound on the excess risk offers, and what it returns."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from hypembed.bounds.numerics import least_count, rounded_up
from hypembed.bounds.refusals import NotApplicableError
from hypembed.bounds.setting import Setting
from hypembed.support.results import Result
from hypembed.support.wording import confidence, format_up

MINIMISER = "every exact minimiser of the training loss in the ball"
BEST_IN_BALL = "the least risk in the ball"
BAYES_RISK = "the Bayes risk"

_IN_WORDS = {
    MINIMISER: "an exact minimiser of the training loss",
    BEST_IN_BALL: "the least risk that this space and radius allow",
    BAYES_RISK: "the Bayes risk, the least that any model can have",
}


@dataclass(frozen=True)
class ExcessBound(Result):
    """A bound that holds with probability 1 - δ over the draw of the sample.

    Attributes:
        excess: The risk of `learner` is at most this much above `reference`. It is infinite if
            it passes the largest float, and then `log10` still holds it.
        log10: The logarithm of `excess`, or None if that is 0.
        gap: No embedding in the ball, however it was found, has a risk more than this above
            its training loss. None if the theorem has no such form.
        vacuous: Whether `excess` is at least the loss's range, so that it says nothing.
        weak: Whether it is at least the risk of every node at one point, so that it says little.
        terms: The quantities that `excess` is made of.
    """

    excess: float
    log10: float | None
    gap: float | None
    vacuous: bool
    weak: bool
    learner: str
    reference: str
    terms: dict[str, float]
    assumptions: tuple[str, ...]

    def promise(self, samples: int, delta: float, outcome: str | None = None) -> str:
        """What the bound guarantees, and for which learner, in words."""
        if outcome is None:
            near = f"come within {format_up(self.excess)} of" if self.excess else "reach"
            outcome = f"{near} {_IN_WORDS.get(self.reference, self.reference)}"
        caveat = (
            " Real training may not find such a minimiser." if "minimiser" in self.learner else ""
        )
        return (
            f"{confidence(delta)}, {format_up(samples)} samples are enough for "
            f"{_IN_WORDS.get(self.learner, self.learner)} to {outcome}.{caveat}"
        )


class Theorem(ABC):
    """A bound, for one setting. The constructor raises `NotApplicableError` outside its proof."""

    name: ClassVar[str]
    assumptions: ClassVar[tuple[str, ...]]
    learner: ClassVar[str] = MINIMISER
    reference: ClassVar[str] = BEST_IN_BALL
    # The reason to give when `least_samples` finds no size.
    why_out_of_reach = "no M up to 1e300 is enough"

    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        if self.learner == MINIMISER or self.reference == BAYES_RISK:
            self._check_uniform_over_ball()

    def _check_uniform_over_ball(self) -> None:
        """What every proof needs that speaks of all the embeddings in the ball at once."""
        setting = self.setting
        if setting.bipartite:
            raise NotApplicableError(
                "the proof draws negatives from all nodes, and so covers no bipartite graph"
            )
        constants = (*setting.slopes, setting.loss_range)
        if not (setting.loss.states_constants and all(map(math.isfinite, constants))):
            raise NotApplicableError(
                "the loss states no Lipschitz constants or range: subclass `Loss`, and define "
                "`lipschitz` in that class"
            )

    @abstractmethod
    def at(self, samples: int, delta: float) -> ExcessBound:
        """The bound for a sample of M = `samples` tuples."""

    def least_samples(self, excess: float, delta: float) -> int | None:
        """The least M from which on the bound is at most `excess`, or None if past 1e300."""
        return least_count(lambda samples: self.at(samples, delta).excess <= excess)

    def _bound(
        self,
        excess: float,
        terms: dict[str, float],
        gap: float | None = None,
        log_excess: float | None = None,
    ) -> ExcessBound:
        if log_excess is None and excess > 0:
            log_excess = math.log(excess)
        return ExcessBound(
            excess=rounded_up(excess),
            log10=None if log_excess is None else log_excess / math.log(10),
            gap=None if gap is None else rounded_up(gap),
            vacuous=excess >= self.setting.loss_range,
            weak=excess >= self.setting.loss_at_one_point,
            learner=self.learner,
            reference=self.reference,
            terms=terms | {"loss_range": self.setting.loss_range},
            assumptions=("the tuples are independent draws from the law", *self.assumptions),
        )


def deviation(loss_range: float, samples: int, delta: float) -> float:
    """McDiarmid's term for an excess risk, which one tuple moves by at most 2I/M.

    It moves a gap by half as much, so a gap takes half of this.
    """
    return loss_range * math.sqrt(-2 * math.log(delta) / samples)
