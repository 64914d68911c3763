"""Finding a sample size at which runs seldom miss a target, and proving it by fresh runs.

A run draws a new sample and seed, and *misses* if its score is above the target. Pilot runs only
suggest sizes. Each claim rests on runs made after its size was chosen, so the misses are binomial.
The j-th attempt at a claim may err with chance β / 2^j, and so all of them with chance β at most.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from hypembed.support.arrays import Floats

BETA = 0.05
UNLIMITED_RUNS = 8
# About how many runs the search and the smaller size take together.
_OTHER_RUNS = 40
_PILOT_RUNS = 4
_BISECTIONS = 2
_ATTEMPTS = 6
# A size that is a little too large costs far less than a confirmation that fails.
_HEADROOM = 1.2
_FIRST_BATCH = 8


class Tally(NamedTuple):
    """The number of runs at one sample size, and of their misses. None is unlimited data."""

    samples: int | None
    runs: int
    misses: int


class Finding(NamedTuple):
    """A size that is enough, or None, with the last runs that tried to show one."""

    samples: int | None
    evidence: Tally
    too_few: Tally | None = None


class Runs:
    """Hands out runs that were never seen before, and keeps their scores by sample size.

    `make(samples, seeds)` gives the score of a run for each seed. Lower is better.
    """

    def __init__(self, make: Callable[[int | None, list[int]], Sequence[float]], seed: int) -> None:
        self._make, self._seeds = make, np.random.default_rng(seed)
        self.scores: dict[int | None, list[float]] = defaultdict(list)

    def fresh(self, samples: int | None, count: int) -> Floats:
        scores = self._make(samples, self._seeds.integers(2**62, size=count).tolist())
        self.scores[samples] += scores
        return np.array(scores)


def runs_to_confirm(delta: float, beta: float) -> int:
    """How many runs with no miss show a chance of at most δ, at confidence 1 - β."""
    return math.ceil(math.log(beta) / math.log1p(-delta))


def expected_runs(delta: float) -> int:
    """About how many runs an answer takes, if its first confirmation holds."""
    return UNLIMITED_RUNS + _OTHER_RUNS + runs_to_confirm(delta, BETA / 2)


def misses_too_often(tally: Tally, delta: float, beta: float) -> bool:
    """Whether Clopper and Pearson's lower limit on the chance of a miss is above δ."""
    return bool(tally.misses and betainc(tally.misses, tally.runs - tally.misses + 1, delta) < beta)


def tally_of(samples: int | None, scores: Sequence[float] | Floats, target: float) -> Tally:
    # A score that is not a number is a miss too.
    return Tally(samples, len(scores), int(np.sum(~(np.asarray(scores) <= target))))


def find_size(
    runs: Runs, target: float, delta: float, sizes: tuple[int, int], beta: float = BETA
) -> Finding:
    """Search from the first of `sizes`, and never above the second."""
    start, most = sizes
    size = _pilot(runs, target, delta, min(_round_size(start), most), most)
    for attempt in range(1, _ATTEMPTS + 1):
        evidence = _confirm(runs, size, target, runs_to_confirm(delta, beta / 2**attempt))
        if not evidence.misses:
            return Finding(size, evidence, _too_few(runs, size, target, delta, beta))
        if size == most:
            break
        # An early miss suggests that misses are still common.
        size = min(_round_size(size * (2 if evidence.runs <= _FIRST_BATCH else 1.4)), most)
    return Finding(None, evidence)


def _pilot(runs: Runs, target: float, delta: float, size: int, most: int) -> int:
    """A size at which misses look much rarer than δ: by doubling or halving, then bisection."""
    deviations = -NormalDist().inv_cdf(delta / 40)

    def looks_safe(size: int) -> bool:
        scores = runs.fresh(size, _PILOT_RUNS)
        return bool(max(scores.max(), scores.mean() + deviations * scores.std(ddof=1)) <= target)

    if looks_safe(size):
        while size > 1 and looks_safe(smaller := _round_size(size / 2)):
            size = smaller
        low, high = size / 2, size
    else:
        while size < most and not looks_safe(larger := min(_round_size(2 * size), most)):
            size = larger
        if size == most:
            return most
        low, high = size, larger
    for _ in range(_BISECTIONS):
        if low < (middle := _round_size(math.sqrt(low * high))) < high:
            low, high = (low, middle) if looks_safe(middle) else (middle, high)
    return min(_round_size(high * _HEADROOM), most)


def _confirm(runs: Runs, size: int, target: float, needed: int) -> Tally:
    """Make the runs in growing batches, so that a miss wastes few and a cluster stays busy."""
    made = misses = 0
    while made < needed and not misses:
        count = min(max(made, _FIRST_BATCH), needed - made)
        made, misses = made + count, tally_of(size, runs.fresh(size, count), target).misses
    return Tally(size, made, misses)


def _too_few(runs: Runs, enough: int, target: float, delta: float, beta: float) -> Tally | None:
    for attempt, (size, count) in enumerate(_smaller_sizes(runs, enough, target), start=1):
        tally = tally_of(size, runs.fresh(size, count), target)
        if misses_too_often(tally, delta, beta / 2**attempt):
            return tally
    return None


def _smaller_sizes(runs: Runs, enough: int, target: float) -> list[tuple[int, int]]:
    """The sizes to try, from the largest down, each with its number of runs."""
    third = math.ceil(enough / 3)
    failed = [
        size
        for size, scores in runs.scores.items()
        if size is not None and size < enough and np.median(scores) > target
    ]
    # Eight runs show that most runs miss, and it takes more to show that a fifth do.
    tries = [(max(failed, default=0), 8), (third, 8), (third, 48), (enough // 6, 24)]
    tries += [(enough // 12, 24), (enough // 48, 24)]
    return sorted((one for one in tries if 0 < one[0] < enough), key=lambda one: -one[0])


def _round_size(size: float) -> int:
    """To two digits, since the runs can tell no more apart."""
    return max(1, round(float(f"{size:.2g}")))
