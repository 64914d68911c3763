"""A bound that uses only that there are finitely many pairs."""

import math

import numpy as np

from hypembed.bounds.refusals import NotApplicableError
from hypembed.bounds.setting import Setting
from hypembed.bounds.theorems.theorem import ExcessBound, Theorem, deviation
from hypembed.problem.losses import SeparableLoss


class FiniteDomain(Theorem):
    """excess <= (S + I sqrt(2 ln(1/δ))) / sqrt(M).

    A separable loss's risk is linear in the pairs' probabilities, and S / sqrt(M) bounds how far
    their frequencies fall short, on average. Each law's part of S is weighted by the range of its
    term, which for the ramp is at most 1 in any space and at any radius.
    """

    name = "finite_domain"
    assumptions = ("the loss is a sum of one term for each pair",)

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        loss = setting.loss
        if not isinstance(loss, SeparableLoss):
            raise NotApplicableError(
                "the proof needs a loss that judges each pair alone: ramp, hinge or logistic"
            )
        beyond = np.array(setting.dissimilarity_range) - loss.threshold
        pull, push = np.ptp(loss.term(beyond)), np.ptp(loss.term(-beyond))
        positive, negative = setting.statistics.spreads
        self._spread = float(pull * positive + setting.law.negatives * push * negative)

    def at(self, samples: int, delta: float) -> ExcessBound:
        mean = self._spread / math.sqrt(samples)
        spread = deviation(self.setting.loss_range, samples, delta)
        terms = {"spread": self._spread, "complexity": mean, "deviation": spread}
        return self._bound(mean + spread, terms, gap=mean + spread / 2)
