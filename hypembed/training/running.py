"""Taking an engine through a run, a stretch at a time."""

import math
import time
from dataclasses import replace
from typing import Any

import numpy as np

from hypembed.models.record import Training
from hypembed.problem.problem import Problem
from hypembed.problem.samplers import Sampler
from hypembed.support.arrays import Floats, State
from hypembed.support.errors import InputError
from hypembed.training.curvature import ScaleLearner
from hypembed.training.diagnosis import has_moved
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
