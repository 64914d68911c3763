"""Hoeffding's inequality and a union bound over a net of the ball."""

import math

from hypembed.bounds.theorems.nets import best_net
from hypembed.bounds.theorems.theorem import ExcessBound, Theorem


class Covering(Theorem):
    """excess <= 2η + I sqrt(2t / M), and gap <= 2η + I sqrt(t / 2M), each at its best mesh.

    It is polynomial in the radius and the dimension, and takes plain distance too.
    """

    name = "covering"
    assumptions = ("the loss is Lipschitz in each dissimilarity",)

    def at(self, samples: int, delta: float) -> ExcessBound:
        def least(width: float) -> tuple[float, dict[str, float]]:
            return best_net(
                self.setting,
                samples,
                delta,
                lambda snapping, share: 2 * snapping + width * math.sqrt(2 * share),
            )

        excess, terms = least(self.setting.loss_range)
        return self._bound(excess, terms, gap=least(self.setting.loss_range / 2)[0])
