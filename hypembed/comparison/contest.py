"""The independent runs of a comparison, and the rows of scores that they add up to."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, NotRequired, TypeAlias, TypedDict

import numpy as np
from threadpoolctl import threadpool_limits

from hypembed.comparison.findings import (
    METRICS,
    RANKING_KEYS,
    BaselineScores,
    Certified,
    CurvePoint,
    Metric,
    SpaceScores,
)
from hypembed.comparison.forecast import CURVE_SHARES
from hypembed.comparison.protocols.round import GivenEdges, Plan, Round
from hypembed.comparison.significance import behind_top
from hypembed.learners.classes import ClassLearner
from hypembed.learners.registry import rules_for
from hypembed.learners.rules.rule import RuleLearner
from hypembed.learners.tuning import tune
from hypembed.models.learner import Learner, Tuned
from hypembed.models.scorer import Scorer
from hypembed.storage.saving import can_save, contents_of, model_from
from hypembed.support.errors import muted
from hypembed.sweeps.sweep import Sweep


class CurveRun(TypedDict):
    """One point of a learning curve. Only the first seed's have a certificate and a bound."""

    size: int
    scores: dict[str, float]
    certificate: NotRequired[dict[str, Any] | None]
    excess: NotRequired[tuple[float | None, bool]]


class SeedRun(TypedDict):
    """What one learner did with one seed, in plain values that a store can keep.

    Only the first seed's has the model, and only if a file can hold that.
    """

    tuned: dict[str, Any] | None
    curve: list[CurveRun]
    seconds: float
    model: NotRequired[tuple[dict[str, Any], dict[str, Any]]]


RuleScores: TypeAlias = dict[str, dict[str, float]]


class Trained(NamedTuple):
    """A tuned learner, its model of a round's whole training data, and the time that one took."""

    learner: Learner
    model: Scorer
    seconds: float


@dataclass(frozen=True)
class Job:
    """One learner's work for one seed or, with no learner, that of all the rules.

    Attributes:
        shares: Of the training data, for the learning curve. The last is 1.
        certificate_count: If above 0, each point of the curve is certified at δ / count.
    """

    plan: Plan
    seed: int
    learner: Learner | None = None
    shares: Sequence[float] = (1.0,)
    certificate_count: int = 0


def run_learners(
    sweep: Sweep, plan: Plan, learners: list[Learner], curve_count: int
) -> tuple[list[list[SeedRun]], list[RuleScores]]:
    """Each learner's outcome for each seed, and for each seed the scores of the rules."""
    seeds = plan.seeds
    jobs = [
        Job(
            plan,
            seed,
            learner,
            shares=CURVE_SHARES if seed in seeds[:curve_count] else CURVE_SHARES[-1:],
            certificate_count=len(learners) * len(CURVE_SHARES) if seed == seeds[0] else 0,
        )
        for learner in learners
        for seed in seeds
    ]
    jobs += [Job(plan, seed) for seed in seeds]
    done = sweep.map(run_job, jobs, title="comparing")
    *outcomes, rules = (done[at : at + len(seeds)] for at in range(0, len(jobs), len(seeds)))
    return outcomes, rules


def run_job(edges: GivenEdges, job: Job) -> SeedRun | RuleScores:
    round_ = job.plan.draw(edges, job.seed)
    if job.learner is None:
        data = round_.data()
        return {
            rule.label: round_.test(round_.prepared(rule, rule.train(data)))
            for rule in rules_for(data)
        }
    # Tuning tries settings that fail, and a thin share of the data may too. The scores show it.
    with muted():
        return _run_learner(round_, job.learner, job)


def _run_learner(round_: Round, learner: Learner, job: Job) -> SeedRun:
    best = _tune(round_, learner)
    curve = []
    for share in job.shares:
        data = round_.data(share)
        trained = best.model if share == 1 else best.learner.train(data)
        model = round_.prepared(learner, round_.completed(trained, data))
        point = CurveRun(size=round_.size(share), scores=round_.test(model))
        if job.certificate_count:
            certified = round_.certify(model, share, job.certificate_count)
            point["certificate"] = None if certified is None else certified.as_dict()
            point["excess"] = round_.excess_bound(learner, share)
        curve.append(point)
    tuned = best.learner.tuned
    outcome = SeedRun(
        tuned=None if tuned is None else tuned.as_dict(), curve=curve, seconds=best.seconds
    )
    if job.certificate_count and can_save(best.model):
        outcome["model"] = contents_of(best.model)
    return outcome


def _tune(round_: Round, learner: Learner) -> Trained:
    data = round_.data()

    def validate(model: Scorer) -> float:
        return round_.validate(round_.prepared(learner, round_.completed(model, data)))

    if (earlier := round_.tuning_data()) is None:
        best = tune(learner, data, validate, round_.plan.runs)
        return Trained(best.learner, best.model, best.seconds)
    if learner.knobs:
        learner = tune(learner, earlier, validate, round_.plan.runs).learner
    began = time.perf_counter()
    model = learner.train(data)
    return Trained(learner.settled(model), model, time.perf_counter() - began)


def _tune_again(first: Round, learner: Learner) -> Trained:
    """Repeat the first seed's run as a worker made it, for what a store cannot keep."""
    with muted(), threadpool_limits(1):
        return _tune(first, learner)


def first_model(first: Round, learner: Learner, run: SeedRun) -> Scorer:
    data = first.data()
    if "model" in run:
        return first.completed(model_from(data.graph.names, *run["model"]), data)
    return first.completed(_tune_again(first, learner).model, data)


def refit(first: Round, learner: Learner, model: Scorer, tuned: Sequence[Tuned]) -> Scorer:
    """Train on all the data, with the settings that gave the first seed's `model`."""
    if learner.knobs:
        settled = learner.settled(model)
        # A model does not show every setting that tuning may have moved.
        is_complete = bool(tuned) and settled.tuned == tuned[0]
        learner = settled if is_complete else _tune_again(first, learner).learner
    data = first.all_data()
    # A learner of the user's own may take a sample only.
    data = first.data() if learner.refusal(data) else data
    return first.completed(learner.train(data), data)


def space_rows(
    learners: Sequence[Learner], outcomes: Sequence[Sequence[SeedRun]], metric: Metric
) -> list[SpaceScores]:
    averages = [_averaged(_scores_at(runs, -1), metric) for runs in outcomes]
    behind = behind_top(
        {
            learner.label: metric.merits(scores["scores"])
            for learner, scores in zip(learners, averages, strict=True)
        }
    )
    rows = []
    for learner, runs, scores in zip(learners, outcomes, averages, strict=True):
        curve = [_curve_point(runs, place, metric) for place in range(-len(runs[0]["curve"]), 0)]
        rows.append(
            SpaceScores(
                **scores,
                space=learner.label,
                title=learner.title,
                dimension=learner.dimension,
                behind=behind[learner.label] if len(runs) > 1 else None,
                seconds=float(np.mean([run["seconds"] for run in runs])),
                tuned=[Tuned(**run["tuned"]) for run in runs if run["tuned"]],
                curve=curve,
                certificate=curve[-1].certificate,
            )
        )
    return rows


def baseline_rows(
    rules: Sequence[RuleLearner | ClassLearner], runs: Sequence[RuleScores], metric: Metric
) -> list[BaselineScores]:
    return [
        BaselineScores(
            **_averaged([run[rule.label] for run in runs], metric),
            baseline=rule.label,
            title=rule.title,
            meaning=rule.meaning,
        )
        for rule in rules
    ]


def _scores_at(runs: Sequence[SeedRun], place: int) -> list[dict[str, float]]:
    """`place` counts back from the curve's end, which is the only point that every seed has."""
    return [run["curve"][place]["scores"] for run in runs if len(run["curve"]) >= -place]


def _averaged(tests: Sequence[Mapping[str, float]], metric: Metric) -> dict[str, Any]:
    means = {key: float(np.mean([test[key] for test in tests])) for key in tests[0]}
    scores = [float(test[metric.key]) for test in tests]
    return {
        "score": means[metric.key],
        "deviation": float(np.std(scores, ddof=1)) if len(scores) > 1 else None,
        "scores": scores,
        **{key: means.get(key) for key in (*RANKING_KEYS, *METRICS)},
    }


def _curve_point(runs: Sequence[SeedRun], place: int, metric: Metric) -> CurvePoint:
    first, scores = runs[0]["curve"][place], _averaged(_scores_at(runs, place), metric)
    certificate = Certified(**first["certificate"]) if first["certificate"] else None
    return CurvePoint(
        first["size"], scores["score"], scores["deviation"], certificate, *first["excess"]
    )
