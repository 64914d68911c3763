"""A rate of 1/M against the Bayes risk, from any embedding in the ball whose risk is known.

That a bound can fall so fast and be polynomial in the radius is due to Suzuki et al., "Tight and
Fast Generalization Error Bound of Graph Embedding in Metric Space" (2023).
"""

import math

from hypembed.bounds.theorems.nets import best_net
from hypembed.bounds.theorems.theorem import ExcessBound
from hypembed.bounds.theorems.witnessed import Witnessed
from hypembed.bounds.witness.choice import Witnesses
from hypembed.support.wording import format_up


class FastRate(Witnessed):
    """excess <= η + (sqrt(Bt / 2M) + sqrt(Bt / 2M + η + a⁺ + t / 3M))², at the best mesh.

    An embedding's loss, less the Bayes-optimal one, has a second moment of at most B times its
    mean. The proof applies Bernstein's inequality to 2M independent terms, so a negative must not
    share the positive's head.

    The minimiser does as well on the sample as the witness, whose excess there is at most a⁺.
    That is 0 if the witness meets the margin. Otherwise it takes half of δ to bound.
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
