"""The runs of one measurement. Each draws a sample, learns from it and scores the result."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias, TypedDict

import numpy as np

from hypembed.evaluation.ranking import rank_edges
from hypembed.evaluation.risk import MOST_NODES_FOR_EXACT_RISK, exact_or_sampled_risk
from hypembed.graphs import Graph
from hypembed.learners.recovery import RecoveringLearner
from hypembed.measuring.procedure import (
    BETA,
    UNLIMITED_RUNS,
    Finding,
    Runs,
    expected_runs,
    find_size,
    misses_too_often,
    tally_of,
)
from hypembed.models.data import Goal, TrainingData
from hypembed.models.learner import Learner
from hypembed.problem.losses import SeparableLoss
from hypembed.problem.problem import MOST_DRAWN_PAIRS, Problem, ProblemOptions, Task
from hypembed.support.arrays import Floats, Integers, random_stream
from hypembed.support.errors import InputError, check_count, check_fraction, muted
from hypembed.support.files import PathLike
from hypembed.support.machine import check_threads
from hypembed.support.progress import Advance, announce, progress_bar
from hypembed.sweeps.sweep import Sweep

ScoreName: TypeAlias = Literal["risk", "test_loss", "map"]
Shared: TypeAlias = tuple[Graph, Integers | None]

_TEST_PAIRS = 1_000_000
_LEAST_TEST_TUPLES = 2_000
_TEST_STREAM = 0x74657374
# Below this, a confirmation takes many thousands of runs.
_LEAST_DELTA = 1e-3
# The search starts at this many tuples for each ordered edge.
_FIRST_TUPLES_PER_EDGE = 4
# It ends at the larger of these two, since every run holds its sample in memory.
_MOST_TUPLES_PER_EDGE = 32
_MOST_PAIRS = 2**24


@dataclass(frozen=True)
class Recipe:
    """What every run does. All its learners get the same sample.

    With `recover`, those that embed are trained on the graph that the sample shows.
    """

    learners: tuple[Learner, ...]
    options: ProblemOptions
    epochs: int | None
    by_map: bool = False
    recover: bool = True

    def as_run(self, learner: Learner) -> Learner:
        """A learner with no space, such as a rule, counts the sample's pairs in its own way."""
        embeds = learner.space is not None and not isinstance(learner, RecoveringLearner)
        return RecoveringLearner(learner) if self.recover and embeds else learner

    @property
    def recovers(self) -> bool:
        return isinstance(self.as_run(self.learners[0]), RecoveringLearner)

    def data(self, graph: Graph, samples: int | None = None, seed: int = 0) -> TrainingData:
        options = self.options | ProblemOptions(samples=samples)
        goal: Goal = "reconstruction" if self.by_map else "samples"
        return TrainingData(graph, options, seed, self.epochs, goal=goal)

    def task(self, graph: Graph, learner: Learner) -> Task:
        """What the learner is scored by. A loss's defaults depend on the space."""
        if learner.space is None:
            return self.data(graph).task
        return Problem(graph, learner.space, **self.options)

    def check(self, graph: Graph) -> None:
        """Refuse what a run would refuse, before any worker is started."""
        if self.options.get("samples") is not None:
            raise InputError("the number of samples is what is measured here: drop `samples`")
        for learner in self.learners:
            task = self.task(graph, learner)
            if not task.law.has_labels:
                raise InputError("the distortion loss takes no fixed sample: choose another loss")
            task.check_trainable()
            if reason := self.as_run(learner).refusal(self.data(graph, samples=1)):
                raise InputError(f"{learner.label} cannot learn from this sample: {reason}")
            if not (self.by_map or learner.fits_loss):
                raise InputError(
                    f"{learner.label} only ranks pairs, and has no risk: give a target MAP, as "
                    "`map`, to measure the samples that it needs"
                )

    def score_name(self, graph: Graph) -> ScoreName:
        if self.by_map:
            return "map"
        separable = isinstance(self.task(graph, self.learners[0]).loss, SeparableLoss)
        exact = separable and graph.node_count <= MOST_NODES_FOR_EXACT_RISK
        return "risk" if exact else "test_loss"

    def shared(self, graph: Graph, seed: int) -> Shared:
        """What all runs read: the graph, and the test sample if they are scored on one."""
        if self.score_name(graph) != "test_loss":
            return graph, None
        task = self.task(graph, self.learners[0])
        count = max(_TEST_PAIRS // (1 + task.law.negatives), _LEAST_TEST_TUPLES)
        return graph, task.draw(count, random_stream(seed, _TEST_STREAM))


class Job(NamedTuple):
    """One run. With `samples` None, it learns from unlimited data."""

    recipe: Recipe
    samples: int | None
    seed: int


def make_run(shared: Shared, job: Job) -> dict[str, Any]:
    """Each learner's score on one sample, and the time that all took."""
    began = time.perf_counter()
    graph, test = shared
    recipe = job.recipe
    data = recipe.data(graph, job.samples, job.seed)
    scores = []
    for learner in recipe.learners:
        # The search tries samples that are too small on purpose, and the scores show it.
        with muted():
            model = recipe.as_run(learner).train(data)
        if recipe.by_map:
            scores.append(rank_edges(model, graph, None, None, 0, non_edges=1).map)
        else:
            scores.append(exact_or_sampled_risk(model, recipe.task(graph, learner), test))
    return {"scores": scores, "seconds": time.perf_counter() - began}


class RunOptions(TypedDict, total=False):
    """Where the runs are made and kept. `Sweep` documents these."""

    executor: Executor | None
    cluster: str | None
    threads: int | None
    store: PathLike | None
    progress: bool | None


class Outcome(NamedTuple):
    """What was found, with the score of every run by its sample size.

    `by_learner` has the learners' own scores: for each size, a row a run and a column a learner.
    """

    finding: Finding
    target: float
    scores: dict[int | None, list[float]]
    by_learner: dict[int | None, Floats]
    seconds: float


def run_campaign(
    graph: Graph,
    recipe: Recipe,
    score_of: Callable[[Sequence[float]], float],
    target_from: Callable[[float], float],
    delta: float,
    seed: int,
    where: RunOptions,
) -> Outcome:
    """Find the size at which `score_of` a run's learners is at most the target.

    `target_from` takes the mean score on unlimited data.
    """
    if check_fraction("delta", delta) < _LEAST_DELTA:
        raise InputError(f"a measurement takes a delta of at least {_LEAST_DELTA:g}: raise it")
    seed = check_count("seed", seed, least=0)
    began = time.perf_counter()
    recipe.check(graph)
    with ExitStack() as stack:
        shared = recipe.shared(graph, seed)
        sweep = stack.enter_context(Sweep(shared, **where | RunOptions(progress=False)))
        runner = BatchRunner(sweep, recipe, score_of)
        runs = Runs(runner, seed)
        runs.fresh(None, UNLIMITED_RUNS // 2)
        title = " against ".join(one.label for one in recipe.learners)
        total = expected_runs(delta)
        announce(f"{title}: {_estimate(total, min(runner.seconds), where)}", where.get("progress"))
        runner.advance = stack.enter_context(progress_bar(title, total, where.get("progress")))
        runner.advance(len(runner.seconds))
        runs.fresh(None, UNLIMITED_RUNS // 2)
        target = target_from(float(np.mean(runs.scores[None])))
        finding = Finding(None, tally_of(None, runs.scores[None], target))
        if not misses_too_often(finding.evidence, delta, BETA):
            finding = find_size(runs, target, delta, _sizes(graph, recipe))
        runner.advance(max(total - len(runner.seconds), 0), f"{len(runner.seconds):,} runs")
    by_learner = {size: np.array(rows) for size, rows in runner.by_learner.items()}
    return Outcome(finding, target, dict(runs.scores), by_learner, time.perf_counter() - began)


class BatchRunner:
    """Makes a batch of runs, and keeps what `Runs` has no use for."""

    def __init__(
        self, sweep: Sweep, recipe: Recipe, score_of: Callable[[Sequence[float]], float]
    ) -> None:
        self._sweep = sweep
        self._recipe = recipe
        self._score_of = score_of
        self.by_learner: dict[int | None, list[list[float]]] = {}
        self.seconds: list[float] = []
        self.advance: Advance = lambda amount, note="": None

    def __call__(self, samples: int | None, seeds: list[int]) -> list[float]:
        self.advance(0, "unlimited data" if samples is None else f"{samples:,} samples")
        done = self._sweep.map(make_run, [Job(self._recipe, samples, seed) for seed in seeds])
        self.by_learner.setdefault(samples, []).extend(run["scores"] for run in done)
        self.seconds += [run["seconds"] for run in done]
        self.advance(len(done))
        return [self._score_of(run["scores"]) for run in done]


def _sizes(graph: Graph, recipe: Recipe) -> tuple[int, int]:
    """Where the search starts, and the largest size that it tries."""
    edges = len(graph.tails)
    pairs = 1 + recipe.data(graph).task.law.negatives
    most = max(_MOST_TUPLES_PER_EDGE * edges, _MOST_PAIRS // pairs)
    return _FIRST_TUPLES_PER_EDGE * edges, min(most, MOST_DRAWN_PAIRS // pairs)


def _estimate(runs: int, seconds_per_run: float, where: RunOptions) -> str:
    elsewhere = where.get("cluster") is not None or where.get("executor") is not None
    workers = 1 if elsewhere else check_threads(where.get("threads"))
    seconds = runs * seconds_per_run / workers
    duration = f"{seconds:.0f} seconds" if seconds < 120 else f"{seconds / 60:,.0f} minutes"
    place = ", shared among the workers" if elsewhere else f", making {workers} at a time"
    return f"about {runs:,} runs of {seconds_per_run:.2g} s each will take {duration}{place}."
