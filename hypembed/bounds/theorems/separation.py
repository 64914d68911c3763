"""When a cut on the positives' counts parts the edges from all other pairs."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, betaincc

from hypembed.bounds.labels import Positives
from hypembed.bounds.numerics import MOST_SAMPLES, least_count, rounded_up
from hypembed.support.arrays import Floats

# Up to here a float holds every count, and the binomial tails are taken exactly.
_MOST_EXACT = 2**53
# A search seldom takes 200 steps. At a noise above 0.9 it may stop at a size that is not the least.
_MOST_STEPS = 1_000
# The relative rounding error of a difference between two chances.
_ROUNDING = 1e-14


def falls_short(samples: int, cut: ArrayLike, chances: Floats) -> Floats:
    """P(Bin(M, p) < t) for each chance p, and whole t >= 1."""
    cuts = np.asarray(cut, dtype=float)
    tails = betaincc(cuts, np.maximum(samples - cuts + 1, 1), chances)
    return np.where(cuts > samples, 1.0, tails)


def reaches(samples: int, cut: int, chance: float) -> float:
    """P(Bin(M, p) >= t), for whole t >= 1."""
    return 0.0 if cut > samples else float(betainc(cut, samples - cut + 1, chance))


def settled_size(failure: Callable[[int, int], float], known: float, delta: float) -> int | None:
    """The least M from which on a chance of failure stays at most δ, or None if past 1e300.

    With whole cuts, such a chance falls in a sawtooth, and bisection may end on any tooth. So the
    search goes down from `known`, where a bound that only falls has reached δ, and leaves out no
    size: `failure(low, high)` bounds the chance at every M from `low` to `high`.
    """
    if known > MOST_SAMPLES:
        return None
    size = max(math.ceil(rounded_up(known)), 1)
    if size > _MOST_EXACT:
        return size
    stride = size // 2
    for _ in range(_MOST_STEPS):
        if not (stride := min(stride, size - 1)):
            break
        if rounded_up(failure(size - stride, size - 1)) <= delta:
            size, stride = size - stride, stride + (stride + 3) // 4
        else:
            stride //= 2
    return size


@dataclass(frozen=True, eq=False)
class Separation:
    """P(failure) <= min over t of Σ P(Bin(M, a) < t) + Σ P(Bin(M, b) >= t).

    The first sum is over the edges, and the second over the non-edges. a and b are their chances
    of being the positive pair. To fail is to keep a non-edge, or lose an edge, at the cut t.
    """

    positives: Positives

    @property
    def is_possible(self) -> bool:
        """Whether every edge is likelier than every non-edge, by more than rounding."""
        return self._rate > 0

    def cut(self, samples: int) -> int:
        """The best t: the least count that is likelier on some edge than on some non-edge."""
        sizes, chances, _, non_edges, wrong = self.positives
        if not (wrong and self.is_possible):
            return 1
        if samples > _MOST_EXACT:
            return math.ceil(samples * (math.sqrt(chances[0]) + math.sqrt(wrong)) ** 2 / 4)
        absent = math.log1p(-wrong) - np.log1p(-np.minimum(chances, 1 - _ROUNDING))
        slopes = absent + np.log(chances) - math.log(wrong)
        offsets = math.log(non_edges) - np.log(sizes) + samples * absent
        # One group of edges alone outweighs the non-edges from `most` on, and all may from `least`.
        most = math.ceil((offsets / slopes).min())
        least = math.ceil(((offsets - math.log(len(sizes))) / slopes).min())
        best = least + bisect_left(
            range(least, most), 0, key=lambda cut: np.logaddexp.reduce(cut * slopes - offsets)
        )
        return min(max(best, 1), samples)

    def cut_for_any_weights(self, samples: int, strays: float) -> int:
        """The least t that keeps at most `strays` non-edges on average, whatever the weights."""
        non_edges, wrong = self.positives.non_edges, self.positives.on_non_edge
        return least_count(lambda cut: non_edges * reaches(samples, cut, wrong) <= strays) or 1

    def failure(self, samples: int) -> float:
        """The bound at the best cut. It may pass 1."""
        if samples > _MOST_EXACT:
            return math.exp(self._log_pairs - self._rate * samples)
        return self._failure_between(samples, samples)

    @lru_cache(maxsize=32)  # noqa: B019 (it holds a few numbers, and no graph)
    def least_samples(self, delta: float) -> int | None:
        """The least M such that the bound is at most δ at that size and at every larger one."""
        if not self.is_possible:
            return None
        known = (self._log_pairs - math.log(delta)) / self._rate
        return settled_size(self._failure_between, known, delta)

    def _failure_between(self, low: int, high: int) -> float:
        """At one cut, edges fall short most often at the least M, and non-edges at the greatest."""
        sizes, chances, _, non_edges, wrong = self.positives
        cut = self.cut((low + high) // 2)
        lost = float(sizes @ falls_short(low, cut, chances))
        return lost + non_edges * reaches(high, cut, wrong)

    @cached_property
    def _rate(self) -> float:
        """By Chernoff's bound, no pair fails with a chance above exp(-M rate) at the cut Mc.

        Here sqrt c is midway between sqrt a and sqrt b, and kl(c || p) >= (sqrt c - sqrt p)².
        """
        right, wrong = float(self.positives.least[0]), self.positives.on_non_edge
        lead = right * (1 - _ROUNDING) - wrong
        return (lead / (math.sqrt(right) + math.sqrt(wrong))) ** 2 / 4 if lead > 0 else 0.0

    @property
    def _log_pairs(self) -> float:
        return math.log(self.positives.sizes.sum() + self.positives.non_edges)
