"""Which models the scores cannot tell apart, and which beat the rules.

Scores here are one for each seed, in one order, and higher is better. `tried` counts the models
that could have been scored, with any that were dropped. A test that is corrected over all of them
holds however the others were chosen.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import TypeAlias

import numpy as np
from scipy.special import stdtrit

BySeed: TypeAlias = Sequence[float]

_ERROR_RATE = 0.05
_FEW_SPACES = 4


def behind_top(scores: Mapping[str, BySeed], tried: int = 0) -> dict[str, tuple[float, float]]:
    """For each space from the top scorer down, an interval for how far the true top is ahead of it.

    The paired t intervals hold for every pair of spaces at once (Bonferroni), and so for the
    largest lead over each. A steady runner-up can thus show what an unsteady top scorer cannot.
    """
    tail, behind = _pair_tail(tried or len(scores)), {}
    for label in sorted(scores, key=lambda label: -np.mean(scores[label])):
        least, most = zip(
            *(_lead(rival, scores[label], tail) for rival in scores.values()), strict=True
        )
        behind[label] = max(least), max(most)
    return behind


def tied_with_top(scores: Mapping[str, BySeed], tried: int = 0) -> list[str]:
    """The top scorer, then each space that is not shown to be worse than another."""
    return [label for label, (least, _) in behind_top(scores, tried).items() if least <= 0]


def seeds_needed(spaces: int, seeds: int) -> int:
    """The seeds that keep the intervals of this many spaces as narrow as `seeds` keep a few's."""
    widest = _margin(seeds, _pair_tail(_FEW_SPACES))
    return next(more for more in count(seeds) if _margin(more, _pair_tail(spaces)) <= widest)


def above_baselines(
    scores: Mapping[str, BySeed], baselines: Iterable[BySeed], tried: int = 0
) -> list[str]:
    """The spaces that one-sided paired tests, corrected over the spaces, put above each baseline.

    A space must pass every baseline's test, so their number needs no correction. One seed shows
    nothing.
    """
    tail, rivals = _ERROR_RATE / (tried or len(scores)), list(baselines)
    return [
        label
        for label, own in scores.items()
        if len(own) > 1 and all(_lead(own, rival, tail)[0] > 0 for rival in rivals)
    ]


def lead_of_best(
    side: Sequence[BySeed], rivals: Sequence[BySeed], tried: int = 0
) -> tuple[float, float]:
    """Limits for how far the truly best of `side` leads the truly best of `rivals`.

    Each is wrong with chance at most 5%. The lower one is too high only if some member's test
    against the truly best rival errs, so it is corrected over the members, or over all that were
    `tried` for the same claim. The upper one is corrected over the rivals, in the same way.
    """
    low_tail, high_tail = _ERROR_RATE / (tried or len(side)), _ERROR_RATE / len(rivals)
    least = max(min(_lead(own, rival, low_tail)[0] for rival in rivals) for own in side)
    most = max(min(_lead(own, rival, high_tail)[1] for rival in rivals) for own in side)
    return least, most


def is_ahead(first: BySeed, second: BySeed) -> bool:
    """Whether a paired two-sided test puts the first ahead. One seed shows nothing."""
    return len(first) > 1 and _lead(first, second, _ERROR_RATE / 2)[0] > 0


def _pair_tail(spaces: int) -> float:
    return _ERROR_RATE / (2 * max(1, math.comb(spaces, 2)))


def _margin(seeds: int, tail: float) -> float:
    """Half a t interval's width, in standard deviations of one seed's value."""
    return float(stdtrit(seeds - 1, 1 - tail)) / math.sqrt(seeds)


def _lead(first: BySeed, second: BySeed, tail: float) -> tuple[float, float]:
    """Each end is wrong with chance `tail`. One seed gives only its own lead, as both ends."""
    leads = np.subtract(first, second)
    margin = _margin(len(leads), tail) * leads.std(ddof=1) if len(leads) > 1 else 0.0
    return float(leads.mean() - margin), float(leads.mean() + margin)
