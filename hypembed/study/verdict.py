"""Which spaces the scores cannot tell apart, which is simplest, and which beat the baselines.

Scores here are one for each seed, in one order, and higher is better.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

import numpy as np
from scipy.special import stdtrit

from hypembed.spaces import Space
from hypembed.spaces.notation import GEOMETRIES

BySeed: TypeAlias = Sequence[float]

_ERROR_RATE = 0.05


def behind_top(scores: Mapping[str, BySeed]) -> dict[str, tuple[float, float]]:
    """For each space from the top scorer down, an interval for the top scorer's mean lead over it.

    The top scorer is picked after seeing the scores, so the paired t intervals are corrected
    (Bonferroni) over every pair of spaces.
    """
    ranked = sorted(scores, key=lambda label: -np.mean(scores[label]))
    tail = _ERROR_RATE / (2 * max(1, math.comb(len(ranked), 2)))
    return {label: _lead(scores[ranked[0]], scores[label], tail) for label in ranked}


def tied_with_top(scores: Mapping[str, BySeed]) -> list[str]:
    """The top scorer, then each space that is not shown to be worse."""
    return [label for label, (least, _) in behind_top(scores).items() if least <= 0]


def above_baselines(scores: Mapping[str, BySeed], baselines: Iterable[BySeed]) -> list[str]:
    """The spaces that one-sided paired tests, corrected over the spaces, put above each baseline.

    A space must pass every baseline's test, so their number needs no correction. One seed shows
    nothing.
    """
    tail, rivals = _ERROR_RATE / len(scores), list(baselines)
    return [
        label
        for label, own in scores.items()
        if len(own) > 1 and all(_lead(own, rival, tail)[0] > 0 for rival in rivals)
    ]


def _lead(first: BySeed, second: BySeed, tail: float) -> tuple[float, float]:
    """Each end is wrong with chance `tail`. One seed gives only its own lead, as both ends."""
    leads = np.subtract(first, second)
    margin = 0.0
    if len(leads) > 1:
        margin = stdtrit(len(leads) - 1, 1 - tail) * leads.std(ddof=1) / math.sqrt(len(leads))
    return float(leads.mean() - margin), float(leads.mean() + margin)


def complexity(space: Space) -> tuple[int, int, list[int]]:
    """A sort key: the lowest dimension, then the fewest factors, then E, I, S, H."""
    letters = list(GEOMETRIES)
    kinds = sorted(letters.index(factor.letter) for factor in space.factors)
    return space.dimension, len(space.factors), kinds
