"""Tuning a learner on validation data, in a fixed number of runs."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np

from hypembed.models.data import TrainingData
from hypembed.models.learner import Learner
from hypembed.models.scorer import Scorer

Position: TypeAlias = tuple[float, ...]

_SHORT_SHARE = 1 / 3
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
    """The best of a few full runs: the defaults, each alternative, and the settings that won.

    Those are sought from the best of the others, in short runs, so that a hopeless setting
    costs little. A learner that stops early does so by `validate`.
    """
    data = replace(data, validate=validate)

    def attempt(candidate: Learner, given: TrainingData) -> Attempt:
        began = time.perf_counter()
        model = candidate.learn(given)
        seconds = time.perf_counter() - began
        return Attempt(candidate.settled(model), model, validate(model), seconds)

    if not learner.knobs or not runs:
        return attempt(learner, data)
    started, short = learner.with_shared_start(), data.shortened(_SHORT_SHARE)
    first, scores = attempt(started, data), dict[Position, float]()
    for alternative in learner.alternatives(first.model, data):
        shared = alternative.with_shared_start()
        if (other := attempt(shared, data)).score > first.score:
            learner, started, first = alternative, shared, other

    def moved(origin: Learner, position: Position) -> Learner | None:
        return origin.moved(dict(zip(learner.knobs, position, strict=True)), first.model)

    def score(position: Position) -> float | None:
        if (candidate := moved(started, position)) is not None:
            scores[position] = validate(candidate.learn(short))
        return scores.get(position)

    compass_search(score, len(learner.knobs), runs)
    winner = max(scores, key=scores.__getitem__)
    # It makes its own start, so that its settings alone give this model again.
    if not any(winner) or (challenger := moved(learner, winner)) is None:
        return first
    return max(first, attempt(challenger, data), key=lambda one: one.score)


def compass_search(score: Callable[[Position], float | None], knobs: int, runs: int) -> None:
    """Climb from the origin until `runs` positions have been scored.

    A move along one knob is repeated while it gains. When no move does, the stride is halved.
    `score` gives None for a position that is out of range, which costs no run.
    """
    moves = deque(sign * axis for axis in np.eye(knobs) for sign in (1, -1))
    position, stride, failures = np.zeros(knobs), 1.0, 0
    top, seen = score(tuple(position)), {tuple(position)}
    while moves and runs > 1 and stride >= _LEAST_STRIDE:
        candidate = position + stride * moves[0]
        value = None if tuple(candidate) in seen else score(tuple(candidate))
        seen.add(tuple(candidate))
        runs -= value is not None
        if value is not None and (top is None or value > top):
            position, top, failures = candidate, value, 0
            continue
        moves.rotate(-1)
        failures += 1
        if failures == len(moves):
            stride, failures = stride / 2, 0
