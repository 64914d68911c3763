"""Taking an engine through a run, a stretch at a time."""

import math
from collections.abc import Callable

import numpy as np

from hypembed.arrays import Integers
from hypembed.errors import InputError, warn
from hypembed.losses import PathDistortion
from hypembed.machine import stop_if_cancelled
from hypembed.problem import Problem
from hypembed.progress import progress_bar
from hypembed.sampling.paths import PathSampler
from hypembed.spaces import Space, Sphere
from hypembed.training.curvature import ScaleLearner
from hypembed.training.engine import Engine, Sample, Stretch
from hypembed.training.options import Training
from hypembed.training.schedule import stretches

# A fraction of a second's work, so that the bar moves and Ctrl-C is heard.
_COORDINATES_A_STRETCH = 200_000_000
_PATHS_A_STRETCH = 1_000_000
# Learning a curvature takes one step a stretch, so it needs more of them.
_LEAST_STRETCHES, _LEAST_STRETCHES_TO_LEARN = 100, 500


def run_engine(
    engine: Engine,
    problem: Problem,
    training: Training,
    rate: float,
    samples: Callable[[int], Sample | None],
    progress: bool | None,
) -> tuple[Space, list[float]]:
    """Return the space, with any curvature that was learnt, and each stretch's mean loss."""
    space, losses = problem.space, []
    learner = ScaleLearner(space) if training.learn_curvature else None
    positives = training.epochs * len(problem.graph.tails)
    least = _LEAST_STRETCHES if learner is None else _LEAST_STRETCHES_TO_LEARN
    # A batch cannot span two stretches.
    least = min(least, max(1, positives // training.batch_size))
    with progress_bar(f"training {space}", positives, progress) as advance:
        for tuples, pace in stretches(positives, _longest_stretch(problem, training), least):
            stop_if_cancelled()
            outcome = engine.run(Stretch(tuples, pace * rate, space, samples(tuples)))
            if not math.isfinite(outcome.loss):
                raise InputError(
                    f"the {problem.loss.name} loss became {outcome.loss}: make sure that it and "
                    "its slope are finite at every distance, zero included"
                )
            if learner is not None:
                space = learner.update(outcome.scale_slopes, pace)
            losses.append(outcome.loss)
            advance(tuples, f"loss {outcome.loss:.4f}")
    return space, losses


def sample_supply(
    problem: Problem, fixed: Integers | None, generator: np.random.Generator
) -> Callable[[int], Sample | None]:
    """What gives a stretch of so many tuples its sample, if it does not draw from the laws."""
    if not isinstance(problem.loss, PathDistortion):
        sample = None if fixed is None else Sample(fixed)
        return lambda tuples: sample
    sampler, power = PathSampler(problem.graph, generator), 1 + problem.loss.squared
    _check_room(problem.space, sampler.longest)

    def draw(tuples: int) -> Sample:
        pairs, lengths = sampler.draw(tuples, 1 + problem.law.negatives)
        return Sample(pairs, 1 / lengths**power)

    return draw


def _check_room(space: Space, longest_path: float) -> None:
    # A whole sphere has no rim to press against.
    if any(isinstance(factor, Sphere) and factor.is_whole for factor in space.factors):
        return
    diameter = 2 * math.hypot(*(factor.radius for factor in space.factors))
    if longest_path > diameter:
        warn(
            f"the graph has paths of length {longest_path:.3g}, but the ball in {space} is only "
            f"{diameter:.3g} across: raise the scale, as in H2@10, or the radius"
        )


def _longest_stretch(problem: Problem, training: Training) -> int:
    pairs = 1 + problem.law.negatives
    if isinstance(problem.loss, PathDistortion):
        return _PATHS_A_STRETCH // pairs
    work = _COORDINATES_A_STRETCH * training.threads // (pairs * (16 + problem.space.width))
    return max(work, training.batch_size)
