"""Taking an engine through a run, a stretch at a time."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hypembed.geometry import Space
from hypembed.models.record import Training
from hypembed.problem.problem import Problem
from hypembed.problem.samplers import Sampler
from hypembed.support.arrays import Floats, State
from hypembed.support.errors import InputError, warn
from hypembed.training.engines.engine import Engine, Stretch
from hypembed.training.schedule import Schedule, tuple_work
from hypembed.training.stopping import Stopper

# A fraction of a second's work, so that the bar moves and Ctrl-C is heard.
_COORDINATES_PER_STRETCH = 200_000_000
# A GPU is given as much as this many threads. The fused kernel does a stretch in one launch, which
# a card that drives a display ends after a few seconds, so tiny batches are limited too.
_THREADS_PER_GPU, _MOST_GPU_BATCHES = 10, 2000
# Learning a curvature takes one step a stretch, so it needs more of them.
_LEAST_STRETCHES, _LEAST_STRETCHES_TO_LEARN = 100, 500
_STEP, _DECAY = 0.02, 0.9
_MOST_LOG_CHANGE = np.log(100)
# A move of less than this in every chart coordinate is rounding.
_STILL = 1e-12
# In a shorter run, the losses at its two ends are too noisy to compare.
_POSITIVES_TO_COMPARE = 10_000


class ScaleLearner:
    """RMSProp on each factor's log scale, one step a stretch.

    The points keep their place in the unit model, so a factor's radius grows with its scale.
    """

    def __init__(self, space: Space) -> None:
        self._space = space
        self._curved = np.array([factor.curvature != 0 for factor in space.factors])
        if not self._curved.any():
            raise InputError(f"{space} has no curvature to learn: use a space with H or S")
        self._logs, self._squares = np.zeros((2, len(space.factors)))

    def update(self, slopes: Floats, pace: float) -> Space:
        """Step against these slopes in the log scales, at a `pace` from 0 to 1."""
        self._squares = np.maximum(_DECAY * self._squares + (1 - _DECAY) * slopes**2, slopes**2 / 4)
        steps = _STEP * pace * slopes / np.sqrt(self._squares + np.finfo(float).tiny)
        self._logs = np.clip(self._logs - self._curved * steps, -_MOST_LOG_CHANGE, _MOST_LOG_CHANGE)
        return self.space()

    def space(self) -> Space:
        ratios = zip(self._space.factors, np.exp(self._logs).tolist(), strict=True)
        return self._space.with_factors([factor.stretched(ratio) for factor, ratio in ratios])

    def state(self) -> State:
        return {"log_scales": self._logs, "scale_squares": self._squares}

    def restore(self, state: State) -> None:
        self._logs, self._squares = state["log_scales"], state["scale_squares"]


class TrainingRun:
    """All that changes in training. Between two steps it can be saved, and restored exactly.

    Attributes:
        losses: The mean loss of each stretch so far.
        seconds: The time spent in those stretches.
    """

    def __init__(
        self,
        engine: Engine,
        problem: Problem,
        training: Training,
        sampler: Sampler,
        *,
        fixed: int,
        stopper: Stopper | None,
        popularity_rates: Floats | None,
    ) -> None:
        self._engine, self._problem, self._sampler = engine, problem, sampler
        self._rate, self._popularity_rates = training.rate or 0.0, popularity_rates
        self._fixed, self.stopper = fixed, stopper
        self._supply = sampler.draw if training.device == "cpu" else sampler.supply_device
        self._learner = ScaleLearner(problem.space) if training.learn_curvature else None
        self._start, self._moved = self.chart().copy(), False
        self.space, self.schedule = problem.space, _schedule(problem, training, sampler)
        self.losses: list[float] = []
        self.seconds = 0.0

    @property
    def positives(self) -> int:
        """How many have been drawn so far."""
        return self.schedule.positives_before(len(self.losses))

    @property
    def finished(self) -> bool:
        return len(self.losses) >= self.schedule.end

    def chart(self) -> Floats:
        chart: Floats = self._problem.space.confine(self._engine.chart())
        return chart

    def moved(self) -> bool:
        self._moved = self._moved or has_moved(self._start, self.chart())
        return self._moved

    def step(self) -> None:
        """Train for one stretch."""
        began = time.perf_counter()
        tuples, pace = self.schedule.stretch(len(self.losses))
        sample = self._supply(tuples)
        rates = None if self._popularity_rates is None else pace * self._popularity_rates
        outcome = self._engine.run(
            Stretch(tuples, pace * self._rate, self.space, sample, self._fixed, rates)
        )
        if not math.isfinite(outcome.loss):
            raise InputError(
                f"the {self._problem.loss.name} loss became {outcome.loss}: lower the rate, or "
                "choose a less extreme radius or threshold. A loss of your own needs a finite "
                "value and slope at every distance, zero included"
            )
        if self._learner is not None:
            self.space = self._learner.update(outcome.scale_slopes, pace)
        self.losses.append(outcome.loss)
        self.seconds += time.perf_counter() - began
        self.validate()

    def validate(self) -> None:
        """Score the points if a check is due, and cut the run short once patience is out."""
        done, stopper = len(self.losses), self.stopper
        if stopper is None or not stopper.is_due(self.schedule, done):
            return
        stopper.check(self.positives, self.space, self.chart())
        if stopper.is_out_of_patience and self.schedule.cut is None:
            self.schedule = replace(self.schedule, cut=done)

    def progress(self) -> dict[str, Any]:
        """The part of the state that is not arrays."""
        return {
            "stretches": self.schedule.count,
            "cut": self.schedule.cut,
            "seconds": self.seconds,
            "moved": self.moved(),
        }

    def state(self) -> State:
        parts = (part.state() for part in self._parts())
        return {"losses": np.array(self.losses)} | {
            name: array for part in parts for name, array in part.items()
        }

    def restore(self, progress: dict[str, Any], state: State) -> None:
        # The count is the saved run's, since its own depends on the number of threads.
        self.schedule = replace(self.schedule, count=progress["stretches"], cut=progress["cut"])
        self.seconds, self._moved = float(progress["seconds"]), bool(progress["moved"])
        self.losses = state["losses"].tolist()
        for part in self._parts():
            part.restore(state)
        self._start = self.chart().copy()
        if self._learner is not None and self.losses:
            self.space = self._learner.space()

    def _parts(self) -> list[Engine | ScaleLearner | Sampler | Stopper]:
        parts = self._engine, self._learner, self._sampler, self.stopper
        return [part for part in parts if part is not None]


def _schedule(problem: Problem, training: Training, sampler: Sampler) -> Schedule:
    positives = training.epochs * len(problem.graph.tails)
    least = _LEAST_STRETCHES_TO_LEARN if training.learn_curvature else _LEAST_STRETCHES
    # A batch cannot span two stretches.
    least = min(least, max(1, positives // training.batch_size))
    return Schedule.of(positives, _longest_stretch(problem, training, sampler), least)


def _longest_stretch(problem: Problem, training: Training, sampler: Sampler) -> int:
    on_cpu, size = training.device == "cpu", training.batch_size
    work = _COORDINATES_PER_STRETCH * (training.threads if on_cpu else _THREADS_PER_GPU)
    tuples = sampler.most_tuples or max(work // tuple_work(problem), size)
    return tuples if on_cpu else min(tuples, _MOST_GPU_BATCHES * size)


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
