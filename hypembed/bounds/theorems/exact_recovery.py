"""Zero excess risk, once every pair has been seen more often under its right label."""

import math

from hypembed.bounds.numerics import rounded_down
from hypembed.bounds.theorems.witnessed import Recovery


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
