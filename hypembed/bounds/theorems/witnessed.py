"""What the bounds against the Bayes risk share: noisy labels, the ramp, and a witness."""

import math
from abc import abstractmethod
from dataclasses import replace
from typing import ClassVar, cast

from hypembed.bounds.numerics import rounded_up
from hypembed.bounds.setting import Setting
from hypembed.bounds.theorems.theorem import BAYES_RISK, ExcessBound, Theorem
from hypembed.bounds.witness.choice import Witnesses
from hypembed.problem.losses import Ramp


class Witnessed(Theorem):
    """A theorem that needs a witness: by default, one that is checked to meet the margin."""

    reference = BAYES_RISK
    assumptions: ClassVar[tuple[str, ...]] = (
        "the graph is undirected and unweighted, under the noisy law with one negative",
        "the loss is the ramp, and a checked embedding in the ball meets its margin",
    )

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.labels, self.ramp = setting.noisy_labels(), cast(Ramp, setting.loss)
        self._check_witness(setting.require_witnesses())

    def _check_witness(self, witnesses: Witnesses) -> None:
        witnesses.check(self.setting.space, self.ramp)


class Recovery(Witnessed):
    """A theorem that the excess is exactly 0, but for a chance that falls with the sample size."""

    @abstractmethod
    def failure(self, samples: int) -> float:
        """An upper value of that chance, which may pass 1."""

    def at(self, samples: int, delta: float) -> ExcessBound:
        failure = min(rounded_up(self.failure(samples)), 1.0)
        excess = 0.0 if failure <= delta else self.setting.loss_range
        bound = self._bound(excess, {"failure_probability": max(failure, math.ulp(0.0))})
        # Neither 0 nor the ramp's range of 2 has been rounded.
        return replace(bound, excess=excess)
