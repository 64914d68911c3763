"""The training loop. A *stretch* is a short part of a run, with one learning rate."""

import math
import time
from dataclasses import replace
from typing import Any

import numpy as np

from hypembed.geometry import Space
from hypembed.models.points import confine_in_place
from hypembed.models.record import Training
from hypembed.problem.problem import Problem
from hypembed.problem.tables import Sampler
from hypembed.support.arrays import Floats, Points, State, map_rows
from hypembed.support.errors import InputError, warn
from hypembed.training.engines.engine import Engine, Stretch
from hypembed.training.schedule import Schedule, tuple_work
from hypembed.training.stopping import Stopper

# A fraction of a second's work, so that the bar moves and Ctrl-C is heard.
_COORDINATES_PER_STRETCH = 200_000_000
# A GPU's stretch is as long as that of this many CPU threads.
_THREADS_PER_GPU = 10
# A stretch is one kernel launch, and a GPU that drives a display aborts one that takes seconds.
_MOST_GPU_BATCHES = 2000
# The curvature takes one step per stretch, so learning it needs more stretches.
_LEAST_STRETCHES, _LEAST_STRETCHES_TO_LEARN = 100, 500
_SCALE_RATE = 0.02
_RMS_DECAY = 0.9
_MOST_LOG_CHANGE = np.log(100)
# A move of less than this in the mean of a row of the chart is rounding.
_ROUNDING = 1e-12
# In a shorter run, the losses at its two ends are too noisy to compare.
_POSITIVES_TO_COMPARE = 10_000


class ScaleLearner:
    """RMSProp on each factor's log scale, one step per stretch.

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
        average = _RMS_DECAY * self._squares + (1 - _RMS_DECAY) * slopes**2
        self._squares = np.maximum(average, slopes**2 / 4)
        steps = _SCALE_RATE * pace * slopes / np.sqrt(self._squares + np.finfo(float).tiny)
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
        # Steps must shrink with the scale, though slopes grow. Adam's ignore a slope's size.
        self._zoom_power = 1 if training.optimizer == "adam" else 2
        self._fixed, self.stopper = fixed, stopper
        self._supply = sampler.draw if training.device == "cpu" else sampler.supply_device
        self._scales = ScaleLearner(problem.space) if training.learn_curvature else None
        self._start, self._moved = self._marks(), False
        self.space = problem.space
        self.schedule = _schedule(problem, training, sampler)
        self.losses: list[float] = []
        self.seconds = 0.0

    @property
    def positives(self) -> int:
        """How many have been drawn so far."""
        return self.schedule.positives_before(len(self.losses))

    @property
    def finished(self) -> bool:
        return len(self.losses) >= self.schedule.end

    def chart(self) -> Points:
        # An engine may give a view of the points that it trains.
        chart = np.require(self._engine.chart(), requirements=["OWNDATA"])
        return confine_in_place(self._problem.space, chart)

    def _marks(self) -> Floats:
        """A weighted mean of each row of the chart, which shows a move without a copy of it."""
        chart = self.chart()
        weights = np.random.default_rng(0).dirichlet(np.ones(chart.shape[1]))
        return map_rows(lambda rows: rows @ weights, chart, out=np.empty(len(chart)))

    def moved(self) -> bool:
        if not self._moved:
            self._moved = not np.allclose(
                self._marks(), self._start, rtol=_ROUNDING, atol=_ROUNDING
            )
        return self._moved

    def step(self) -> None:
        """Train for one stretch."""
        began = time.perf_counter()
        tuples, pace = self.schedule.stretch(len(self.losses))
        zoom = self._sampler.zoom(len(self.losses) / self.schedule.count)
        sample = self._supply(tuples)
        rate, rates = pace * self._rate * zoom**self._zoom_power, self._popularity_rates
        if rates is not None:
            rates = pace * rates * zoom ** (self._zoom_power * (1 + self._problem.loss.squared))
        outcome = self._engine.run(Stretch(tuples, rate, self.space, sample, self._fixed, rates))
        if not math.isfinite(outcome.loss):
            raise InputError(
                f"the {self._problem.loss.name} loss became {outcome.loss}: lower the rate, or "
                "choose a less extreme radius or threshold. A loss of your own needs a finite "
                "value and slope at every distance, zero included"
            )
        if self._scales is not None:
            self.space = self._scales.update(outcome.scale_slopes, pace)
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

    def warn_of_failure(self) -> None:
        """Warn if the points have not moved, or the loss has stalled or risen."""
        loss, losses = self._problem.loss, self.losses
        stand_in = loss.trainable_stand_in
        remedy = (
            f"the {loss.name} has no slope away from its threshold, "
            f"so train on the {stand_in} instead"
        )
        if not self.moved():
            other = "the loss has no slope at this start; try another start, loss or rate"
            warn(f"nothing moved in training: {remedy if stand_in else other}")
        elif self.positives >= _POSITIVES_TO_COMPARE:
            first, last = losses[0], float(np.mean(losses[-max(1, len(losses) // 20) :]))
            if stand_in and last > 0.95 * first > 0.8 * self._problem.law.negatives:
                warn(f"next to nothing moved in training: {remedy}")
            elif last > first + max(abs(first), 1):
                warn(f"the loss rose from {first:.3g} to {last:.3g} in training: lower the rate")

    def progress(self) -> dict[str, Any]:
        """The part of the state that is not arrays."""
        return {
            "stretches": self.schedule.count,
            "cut": self.schedule.cut,
            "seconds": self.seconds,
            "moved": self.moved(),
        }

    def state(self) -> State:
        state = {"losses": np.array(self.losses)}
        for part in self._parts():
            state |= part.state()
        return state

    def restore(self, progress: dict[str, Any], state: State) -> None:
        # The count is the saved run's, since its own depends on the number of threads.
        self.schedule = replace(self.schedule, count=progress["stretches"], cut=progress["cut"])
        self.seconds, self._moved = float(progress["seconds"]), bool(progress["moved"])
        self.losses = state["losses"].tolist()
        for part in self._parts():
            part.restore(state)
        self._start = self._marks()
        if self._scales is not None and self.losses:
            self.space = self._scales.space()

    def _parts(self) -> list[Engine | ScaleLearner | Sampler | Stopper]:
        parts = self._engine, self._scales, self._sampler, self.stopper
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
