"""Theorem 1 of Suzuki et al., corrected: Rademacher complexity by matrix Bernstein."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hypembed.bounds.numerics import from_log
from hypembed.bounds.refusals import NotApplicableError, gram_of
from hypembed.bounds.setting import Setting
from hypembed.bounds.theorems.theorem import ExcessBound, Theorem, deviation
from hypembed.geometry import Factor


class _Weights(NamedTuple):
    """The weight of a tuple's positive pair, that of each negative pair, and how many those are."""

    positive: float = 0.0
    negative: float = 0.0
    negatives: int = 0


class Bernstein(Theorem):
    """excess <= 2 (the loss's Rademacher complexity) + I sqrt(2 ln(1/δ) / M).

    Only each pair's own law enters, so the pairs of a tuple may depend on each other. The bound
    is free of the dimension, and in hyperbolic space exponential in the radius.
    """

    name = "bernstein"
    assumptions = ("the loss is Lipschitz in the squared distance or the inner product",)

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        if setting.space.has_distance and not setting.loss.squared:
            # Plain distance has an infinite slope in the Gram matrix.
            raise NotApplicableError("the proof needs squared distance (`squared=True`)")
        for factor in setting.space.factors:
            if factor.log_gram_width == math.inf:
                raise NotApplicableError(
                    f"the ball in {factor} holds antipodes, where the slope is infinite: "
                    f"give a radius below {factor.scale * math.pi / 2:.6g}"
                )

    def at(self, samples: int, delta: float) -> ExcessBound:
        log_twice = math.log(2) + self._log_loss_complexity(samples)
        twice, spread = from_log(log_twice), deviation(self.setting.loss_range, samples, delta)
        positive, negative = map(from_log, self.log_pair_complexities(samples))
        terms = {
            "complexity": twice,
            "deviation": spread,
            "rademacher_positive": positive,
            "rademacher_negative": negative,
        }
        log_excess = log_twice if twice == math.inf else None
        return self._bound(twice + spread, terms, twice + spread / 2, log_excess)

    def log_pair_complexities(self, samples: int) -> tuple[float, float]:
        """ln A⁺ and ln A⁻, the Rademacher complexities of one pair's dissimilarity."""
        return (
            self._log_complexity(_Weights(positive=1.0), samples),
            self._log_complexity(_Weights(negative=1.0, negatives=1), samples),
        )

    def _log_loss_complexity(self, samples: int) -> float:
        loss, count = self.setting.loss, self.setting.law.negatives
        if not loss.contracts_by_pair:
            return self._log_vector_contraction(samples)
        # Scalar contraction and subadditivity give the sum of each pair's slope times complexity.
        positive, negative = self.log_pair_complexities(samples)
        pull, push = self.setting.slopes
        pushed = math.log(count * push) + negative
        if loss.contracts_negatives:
            # Maurer's vector contraction, on the negatives alone.
            together = self._log_complexity(_Weights(negative=1.0, negatives=count), samples)
            pushed = min(pushed, math.log(2) / 2 + together)
        return _log_sum([math.log(pull) + positive, pushed])

    def _log_vector_contraction(self, samples: int) -> float:
        """Maurer's inequality for any loss that is Lipschitz in each dissimilarity.

        It holds for any weights on the pairs. These are the best for large M.
        """
        pull, push = self.setting.slopes
        count, nu = self.setting.law.negatives, self.setting.nu
        positive, negative = (pull**2 / nu.positive) ** 0.25, (push**2 / nu.negative) ** 0.25
        squared_slope = pull * math.sqrt(nu.positive) + count * push * math.sqrt(nu.negative)
        together = self._log_complexity(_Weights(positive, negative, count), samples)
        return math.log(2 * squared_slope) / 2 + together

    def _log_complexity(self, weights: _Weights, samples: int) -> float:
        """The log complexity of a tuple's weighted scores, each with its own sign. Factors add."""
        space, statistics = self.setting.space, self.setting.statistics
        logs = [
            math.log(statistics.nodes * self._mean_eigenvalue(factor, weights, samples))
            + factor.log_gram_width
            for factor in space.factors
        ]
        if space.popularity_limit is not None:
            # Each popularity goes to its limit, on the side of its own node's sum of signs.
            total = statistics.appearances(
                weights.positive**2, weights.negatives * weights.negative**2
            )
            logs.append(math.log(space.popularity_limit * total / math.sqrt(samples)))
        return _log_sum(logs)

    def _mean_eigenvalue(self, factor: Factor, weights: _Weights, samples: int) -> float:
        """Tropp's bound on the mean top eigenvalue of the signed pair matrices' average."""
        statistics, gram = self.setting.statistics, gram_of(factor)
        positive, negative, count = weights
        nu, size, norm = statistics.nu(gram), statistics.nodes, gram.norm
        if gram.self_pairs and np.dot(statistics.has_self_pairs, (positive, count)):
            # A self pair's matrix has norm 1 and a trace, so the zero Gram matrix needs a row too.
            size, norm = size + 1, 1.0
        variance = positive**2 * nu.positive + count * negative**2 * nu.negative
        share = math.log(size) / samples
        largest = norm * (positive + count * negative)
        return math.sqrt(2 * variance) * math.sqrt(share) + largest * share / 3


def _log_sum(logs: Iterable[float]) -> float:
    return float(np.logaddexp.reduce(list(logs)))
