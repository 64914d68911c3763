"""A rate of 1/M, where the best embedding in the ball is known to reach the Bayes risk."""

import math

from hypembed.bounds.nets import best_net
from hypembed.bounds.theorem import ExcessBound
from hypembed.bounds.witnessed import Witnessed


class FastRate(Witnessed):
    """excess <= η + (sqrt(Bt / 2M) + sqrt(Bt / 2M + η + t / 3M))², at the best mesh.

    An embedding's loss less the witness's has a second moment of at most B times its mean. The
    proof applies Bernstein's inequality to 2M independent terms, so a negative must not share the
    positive's head.
    """

    name = "fast_rate"

    def at(self, samples: int, delta: float) -> ExcessBound:
        ratio = self.labels.variance_ratio

        def excess(snapping: float, share: float) -> float:
            half = ratio * share / 2
            root = math.sqrt(half) + math.sqrt(half + snapping + share / 3)
            return snapping + root**2

        value, terms = best_net(self.setting, samples, delta, excess)
        return self._bound(value, terms | {"variance_ratio": ratio})
