"""Telling the user when a run has plainly failed."""

from collections.abc import Sequence

import numpy as np

from hypembed.problem.problem import Problem
from hypembed.support.arrays import Floats
from hypembed.support.errors import warn

# A move of less than this in every chart coordinate is rounding.
_STILL = 1e-12
# In a shorter run, the losses at its two ends are too noisy to compare.
_POSITIVES_TO_COMPARE = 10_000


def has_moved(start: Floats, end: Floats) -> bool:
    """Whether two charts differ by more than rounding."""
    return not np.allclose(end, start, rtol=_STILL, atol=_STILL)


def warn_of_failure(problem: Problem, moved: bool, losses: Sequence[float], positives: int) -> None:
    """`losses` are the stretches' means."""
    name, stand_in = problem.loss.name, problem.loss.trainable_stand_in
    remedy = f"the {name} has no slope away from its threshold, so train on the {stand_in} instead"
    if not moved:
        other = "the loss has no slope at this start; try another start, loss or rate"
        warn(f"nothing moved in training: {remedy if stand_in else other}")
        return
    if positives < _POSITIVES_TO_COMPARE:
        return
    first, last = losses[0], float(np.mean(losses[-max(1, len(losses) // 20) :]))
    if stand_in and last > 0.95 * first > 0.8 * problem.law.negatives:
        warn(f"next to nothing moved in training: {remedy}")
    elif last > first + max(abs(first), 1):
        warn(f"the loss rose from {first:.3g} to {last:.3g} in training: lower the rate")
