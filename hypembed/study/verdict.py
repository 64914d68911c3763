"""Which spaces the scores cannot tell apart, and which of those is simplest."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import stdtrit

from hypembed.spaces import Space
from hypembed.spaces.notation import GEOMETRIES

_ERROR_RATE = 0.05


def tied_with_top(scores: Mapping[str, Sequence[float]]) -> list[str]:
    """The top scorer, then each space that its scores, paired by seed, do not show to be worse.

    The top scorer is picked after seeing the scores, so the t intervals are corrected (Bonferroni)
    over every pair of spaces. One seed gives no interval; then only equal scores tie.
    """
    ranked = sorted(scores, key=lambda label: -np.mean(scores[label]))
    pairs = max(1, math.comb(len(ranked), 2))
    return [
        label
        for label in ranked
        if _least_lead(np.subtract(scores[ranked[0]], scores[label]), _ERROR_RATE / pairs) <= 0
    ]


def _least_lead(leads: np.ndarray, error_rate: float) -> float:
    """The lower end of the two-sided interval for the mean lead."""
    if len(leads) == 1:
        return float(leads[0])
    quantile = stdtrit(len(leads) - 1, 1 - error_rate / 2)
    return float(leads.mean() - quantile * leads.std(ddof=1) / math.sqrt(len(leads)))


def complexity(space: Space) -> tuple[int, int, list[int]]:
    """A sort key: the lowest dimension, then the fewest factors, then E, I, S, H."""
    letters = list(GEOMETRIES)
    kinds = sorted(letters.index(factor.letter) for factor in space.factors)
    return space.dimension, len(space.factors), kinds
