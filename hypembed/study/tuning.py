"""Tuning one space on validation data, in a fixed number of runs."""

from collections import deque
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from hypembed.geometry import Space
from hypembed.models.embedding import Embedding
from hypembed.study.entries import Entry
from hypembed.study.findings import Tuned
from hypembed.support.errors import InputError

Position: TypeAlias = tuple[float, ...]

# One step multiplies a setting by this much.
_SCALE_STEP, _RATE_STEP, _RADIUS_STEP = 2.0, 2.5, 0.7
# Strides this short no longer change a setting's three digits.
_LEAST_STRIDE = 2**-8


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


class Tuner:
    """Keeps the best of a space's runs. The first has the defaults, and the others move from it."""

    def __init__(
        self,
        entry: Entry,
        rate: float | None,
        train: Callable[[Space, float | None], Embedding],
        validate: Callable[[Embedding], float],
    ) -> None:
        self._entry, self._train, self._validate = entry, train, validate
        self._knobs = entry.free_letters + ["rate"] * (rate is None)
        self._knobs += ["radius"] * (entry.radius is None)
        self.model = train(entry.space, rate)
        self._score, self._rate = validate(self.model), self.model.settings["rate"]
        # A default radius is too large to bind, so smaller ones start from what the points take.
        self._reach = entry.space.radii(self.model.points).max(axis=0)
        self.tuned = self._settings({})

    def tune(self, runs: int) -> None:
        compass_search(self._try, len(self._knobs), runs, self._score)

    def _try(self, position: Position) -> float | None:
        steps = dict(zip(self._knobs, position, strict=True))
        if steps.get("radius", 0) < 0:
            return None
        try:
            tuned = self._settings(steps)
        except InputError:
            return None
        model = self._train(Space(tuned.space, tuned.radius), tuned.rate)
        score = self._validate(model)
        if score > self._score:
            self.model, self.tuned, self._score = model, tuned, score
        return score

    def _settings(self, steps: dict[str, float]) -> Tuned:
        entry = self._entry
        text = entry.rescaled({one: _SCALE_STEP ** steps.get(one, 0) for one in entry.free_letters})
        space = Space(text, entry.radius)
        if steps.get("radius"):
            limits = [factor.radius for factor in space.factors]
            shrunk = np.minimum(self._reach, limits) * _RADIUS_STEP ** steps["radius"]
            space = Space(text, list(map(_rounded, shrunk)))
        space.check_accurate()
        rate = _rounded(self._rate * _RATE_STEP ** steps["rate"]) if steps.get("rate") else None
        return Tuned(text, [factor.radius for factor in space.factors], rate or self._rate)


def _rounded(value: float) -> float:
    """To three digits, so that what is printed is what was run."""
    return float(f"{value:.3g}")
