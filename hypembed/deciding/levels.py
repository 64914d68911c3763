"""The level that each space reaches on unlimited data, measured with equal effort."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hypembed.bounds import certify
from hypembed.bounds.numerics import rounded_up
from hypembed.comparison.significance import tied_with_top
from hypembed.deciding.results import Effort, Level
from hypembed.evaluation.ranking import rank_edges
from hypembed.evaluation.risk import MOST_NODES_FOR_EXACT_RISK, expected_risk
from hypembed.graphs import Graph
from hypembed.models.data import TrainingData
from hypembed.problem.losses import SeparableLoss
from hypembed.problem.problem import Problem, ProblemOptions
from hypembed.support.arrays import random_stream
from hypembed.support.errors import check_count
from hypembed.sweeps.sweep import Sweep
from hypembed.training.learner import EmbeddingLearner

DEFAULT_SEEDS = 4
_HELD_OUT_PAIRS = 1_000_000
_MOST_QUERIES = 2_000
# However steady the runs are, a lead below this share of the risk is a near-tie.
_NEAR_TIE = 0.05
_AT_RIM = 0.999


class _Run(NamedTuple):
    learner: EmbeddingLearner
    options: ProblemOptions
    epochs: int | None
    seed: int
    delta: float


def measure_levels(
    graph: Graph,
    learners: Sequence[EmbeddingLearner],
    options: ProblemOptions,
    delta: float,
    effort: Effort,
) -> list[Level]:
    """Train each space from the same seeds, for the same epochs, on fresh tuples."""
    given = effort.get("seeds")
    count = check_count("seeds", DEFAULT_SEEDS if given is None else given, least=2)
    stream = random_stream(check_count("seed", effort.get("seed", 0), least=0))
    seeds = stream.integers(2**31, size=count).tolist()
    share = delta / (count * len(learners))
    runs = [
        _Run(learner, options, effort.get("epochs"), seed, share)
        for learner in learners
        for seed in seeds
    ]
    with Sweep(graph, threads=effort.get("threads"), progress=effort.get("progress")) as sweep:
        done = sweep.map(_train_and_score, runs, "training each space")
    return [
        _level(learner, done[at * count : (at + 1) * count]) for at, learner in enumerate(learners)
    ]


def _train_and_score(graph: Graph, run: _Run) -> dict[str, Any]:
    model = run.learner.learn(
        TrainingData(graph, run.options, run.seed, run.epochs, goal="samples")
    )
    problem = Problem(graph, run.learner.space, **run.options)
    if isinstance(problem.loss, SeparableLoss) and graph.node_count <= MOST_NODES_FOR_EXACT_RISK:
        risk = expected_risk(model, problem, threads=1, progress=False)
        kind, bound = "exact", rounded_up(risk)
    else:
        # Each run draws its own hold-out, so that this error is part of the spread between runs.
        tuples = max(_HELD_OUT_PAIRS // (1 + problem.law.negatives), 1)
        held = certify(
            model, problem, delta=run.delta, tuples=tuples, seed=run.seed, progress=False
        )
        kind, risk, bound = held.kind, held.measured, held.risk_bound
    balls = zip(model.occupied.factors, model.space.factors, strict=True)
    return {
        "risk": risk,
        "kind": kind,
        "bound": bound,
        "map": rank_edges(model, graph, None, _MOST_QUERIES, run.seed, non_edges=1).map,
        "at_rim": any(taken.radius >= _AT_RIM * ball.radius for taken, ball in balls),
    }


def _level(learner: EmbeddingLearner, runs: list[dict[str, Any]]) -> Level:
    risks, maps = [run["risk"] for run in runs], [run["map"] for run in runs]
    return Level(
        space=learner.label,
        title=learner.title,
        risk=float(np.mean(risks)),
        map=float(np.mean(maps)),
        risks=risks,
        maps=maps,
        risk_kind=runs[0]["kind"],
        risk_bound=max(run["bound"] for run in runs),
        at_rim=any(run["at_rim"] for run in runs),
    )


def front_runners(levels: Sequence[Level]) -> list[Level]:
    """The level with the least risk, then each that ties or nearly ties with it.

    To be left out, a level must lose a paired test over the runs, and by more than a near-tie.
    """
    tied = tied_with_top({one.space: [-risk for risk in one.risks] for one in levels})
    ranked = sorted(levels, key=lambda one: one.risk)
    near = ranked[0].risk + _NEAR_TIE * abs(ranked[0].risk)
    return [one for one in ranked if one.space in tied or one.risk <= near]


def why_tied(front: Sequence[Level]) -> str:
    """Whether the front runners are really close, or only too unsteady to be told apart."""
    risks = [one.risk for one in front]
    if max(risks) - min(risks) <= _NEAR_TIE * abs(min(risks)):
        return f"their risks are within {_NEAR_TIE:.0%} of each other"
    return (
        f"{front[0].space} has the lower mean risk, but the runs vary too much to show a lead. "
        "More `seeds` may show one"
    )


def levels_in_words(levels: Sequence[Level], loss: str) -> str:
    """One line, from the least risk up."""
    parts = [
        f"{one.space} reaches risk {one.risk:.3g} ± {np.std(one.risks, ddof=1):.2g} and MAP "
        f"{one.map:.3f}"
        for one in sorted(levels, key=lambda one: one.risk)
    ]
    how = "exact" if levels[0].risk_kind == "exact" else "held-out"
    return (
        f"Measured, by training on the whole graph: {'; '.join(parts)} ({how} {loss} risk, mean ± "
        f"standard deviation of {len(levels[0].risks)} runs each)."
    )


def caveats(levels: Sequence[Level]) -> list[str]:
    """What the levels leave open, a sentence each."""
    sentences = [
        "Every space had the same seeds and epochs, and none was tuned. The levels are for this "
        "graph's own edges: to tune the spaces, or to test them on missing links, run compare."
    ]
    if cramped := [one.space for one in levels if one.at_rim]:
        sentences.append(
            f"Some nodes of {' and '.join(cramped)} reached the radius, so a larger "
            "`radius` might lower the risk there."
        )
    return sentences
