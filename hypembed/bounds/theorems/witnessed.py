"""The bounds against the Bayes risk, which need noisy labels, the ramp loss and a witness."""

import math
from abc import abstractmethod
from dataclasses import replace
from typing import ClassVar, cast

from hypembed.bounds.numerics import rounded_down, rounded_up
from hypembed.bounds.setting import Setting
from hypembed.bounds.theorems.covering import best_net
from hypembed.bounds.theorems.theorem import BAYES_RISK, ExcessBound, Theorem
from hypembed.bounds.witness import Witnesses
from hypembed.problem.losses import Ramp
from hypembed.support.wording import format_up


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
        """An upper bound on that chance, which may pass 1."""

    def holds_from(self, samples: int, delta: float) -> bool:
        """Whether that chance is at most δ at this size, and at every larger one."""
        return rounded_up(self.failure(samples)) <= delta

    def at(self, samples: int, delta: float) -> ExcessBound:
        failure = min(rounded_up(self.failure(samples)), 1.0)
        excess = 0.0 if self.holds_from(samples, delta) else self.setting.loss_range
        bound = self._bound(excess, {"failure_probability": max(failure, math.ulp(0.0))})
        # Neither 0 nor the ramp's range of 2 has been rounded.
        return replace(bound, excess=excess)


class ExactRecovery(Recovery):
    """P(failure) <= Σ exp(-M (sqrt a - sqrt b)²), over pairs drawn rightly at a and wrongly at b.

    That is Chernoff's bound on a wrong majority. With none, the witness has the least training
    loss that any pair can have, so every minimiser meets the margin too.
    """

    name = "exact_recovery"

    def failure(self, samples: int) -> float:
        total = 0.0
        for kind in self.labels.kinds:
            rate = (kind.lead / (math.sqrt(kind.right) + math.sqrt(kind.wrong))) ** 2
            total += math.exp(math.log(kind.size) - rounded_down(rate) * samples)
        return total


class FastRate(Witnessed):
    """excess <= η + (sqrt(Bt / 2M) + sqrt(Bt / 2M + η + a⁺ + t / 3M))², at the best mesh.

    An embedding's loss, less the Bayes-optimal one, has a second moment of at most B times its
    mean. The proof applies Bernstein's inequality to 2M independent terms, so a negative must not
    share the positive's head.

    The minimiser does as well on the sample as the witness, whose excess there is at most a⁺.
    That is 0 if the witness meets the margin. Otherwise it takes half of δ to bound.

    That a bound can fall as 1/M and be polynomial in the radius is due to Suzuki et al., "Tight and
    Fast Generalization Error Bound of Graph Embedding in Metric Space" (2023).
    """

    name = "fast_rate"
    assumptions = (
        Witnessed.assumptions[0],
        "the loss is the ramp, and the witness lies in the ball and was fixed before the sample",
    )

    def _check_witness(self, witnesses: Witnesses) -> None:
        self._witness_excess = witnesses.excess(self.setting.space, self.ramp, self.setting.law)
        if self._witness_excess:
            self.why_out_of_reach = (
                "it never falls below the witness's own excess of "
                f"{format_up(self._witness_excess)}: train a better model, or raise the target"
            )

    def at(self, samples: int, delta: float) -> ExcessBound:
        ratio, on_sample = self.labels.variance_ratio, 0.0
        constants = {"variance_ratio": ratio}
        if own := self._witness_excess:
            delta /= 2
            rarity = -math.log(delta) / samples
            on_sample = own + math.sqrt(2 * ratio * own * rarity) + rarity / 3
            constants["witness_excess"] = own

        def excess(snapping: float, share: float) -> float:
            half = ratio * share / 2
            root = math.sqrt(half) + math.sqrt(half + snapping + on_sample + share / 3)
            return snapping + root**2

        value, terms = best_net(self.setting, samples, delta, excess)
        return self._bound(value, terms | constants)
