"""Tuning a learner on validation data, in a fixed number of runs."""

import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from hypembed.learners.data import TrainingData
from hypembed.learners.learner import Learner
from hypembed.models.scorer import Scorer

Position: TypeAlias = tuple[float, ...]

# Strides this short no longer change a setting's three digits.
_LEAST_STRIDE = 2**-8


class Attempt(NamedTuple):
    """A learner, what it learnt, that model's score on the validation data, and the time taken."""

    learner: Learner
    model: Scorer
    score: float
    seconds: float


def tune(
    learner: Learner, data: TrainingData, validate: Callable[[Scorer], float], runs: int
) -> Attempt:
    """The best of so many runs. The first has the defaults, and the others move from it."""

    def attempt(candidate: Learner) -> Attempt:
        began = time.perf_counter()
        model = candidate.learn(data)
        seconds = time.perf_counter() - began
        return Attempt(candidate.settled(model), model, validate(model), seconds)

    first = best = attempt(learner)

    def score(position: Position) -> float | None:
        nonlocal best
        moved = learner.moved(dict(zip(learner.knobs, position, strict=True)), first.model)
        if moved is None:
            return None
        latest = attempt(moved)
        best = max(best, latest, key=lambda one: one.score)
        return latest.score

    compass_search(score, len(learner.knobs), runs, first.score)
    return best


def compass_search(
    score: Callable[[Position], float | None], knobs: int, runs: int, first: float
) -> None:
    """Climb from the origin, whose score is `first`, until `runs` positions have been scored.

    A move along one knob is repeated while it gains. When no move does, the stride is halved.
    `score` gives None for a position that is out of range, which costs no run.
    """
    moves = deque(sign * axis for axis in np.eye(knobs) for sign in (1, -1))
    position, top, stride, failures = np.zeros(knobs), first, 1.0, 0
    seen = {tuple(position)}
    while moves and runs > 1 and stride >= _LEAST_STRIDE:
        candidate = position + stride * moves[0]
        value = None if tuple(candidate) in seen else score(tuple(candidate))
        seen.add(tuple(candidate))
        runs -= value is not None
        if value is not None and value > top:
            position, top, failures = candidate, value, 0
            continue
        moves.rotate(-1)
        failures += 1
        if failures == len(moves):
            stride, failures = stride / 2, 0
