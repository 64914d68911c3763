"""The independent runs of a comparison. They take and return plain values, as a sweep needs."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, NotRequired, TypedDict

import numpy as np

from hypembed.comparison.findings import (
    METRICS,
    RANKING_KEYS,
    BaselineScores,
    Certified,
    CurvePoint,
    Metric,
    SpaceScores,
)
from hypembed.comparison.protocols.choice import PROTOCOLS
from hypembed.comparison.protocols.round import GivenEdges, Plan, Round
from hypembed.comparison.significance import behind_top
from hypembed.learners.registry import make_learner, rules_for
from hypembed.learners.rules.rule import RuleLearner
from hypembed.learners.tuning import tune
from hypembed.models.learner import Learner, Tuned
from hypembed.models.scorer import Scorer
from hypembed.support.errors import muted
from hypembed.sweeps.sweep import Sweep

CURVE_SHARES = (0.125, 0.25, 0.5, 0.75, 1.0)


class CurveRun(TypedDict):
    """One point of a learning curve. Only the first seed's have the last two."""

    size: int
    scores: dict[str, float]
    certificate: NotRequired[dict[str, Any] | None]
    excess: NotRequired[tuple[float | None, bool]]


class SeedRun(TypedDict):
    """What one learner did with one seed. Only the first seed's has the model."""

    tuned: dict[str, Any] | None
    curve: list[CurveRun]
    seconds: float
    model: NotRequired[dict[str, Any]]


def run_learners(
    sweep: Sweep, plan: Plan, learners: list[Learner], seeds: list[int], curves: int
) -> tuple[list[list[SeedRun]], list[dict[str, dict[str, float]]]]:
    """Each learner's outcome for each seed, and for each seed the scores of the rules.

    The first so many seeds draw learning `curves`.
    """
    guarantees = len(learners) * len(CURVE_SHARES)
    tasks = [
        {
            "plan": asdict(plan),
            "seed": seed,
            "learner": learner and learner.arguments,
            "shares": CURVE_SHARES if seed in seeds[:curves] else CURVE_SHARES[-1:],
            "guarantees": guarantees if learner and seed == seeds[0] else 0,
        }
        for learner in (*learners, None)
        for seed in seeds
    ]
    done = sweep.map(run_task, tasks, title="comparing")
    *outcomes, rules = (done[at : at + len(seeds)] for at in range(0, len(tasks), len(seeds)))
    return outcomes, rules


def run_task(edges: GivenEdges, task: dict[str, Any]) -> SeedRun | dict[str, dict[str, float]]:
    plan = Plan(**task["plan"])
    round_ = PROTOCOLS[plan.protocol](edges, plan, task["seed"])
    if task["learner"] is None:
        return _run_rules(round_)
    # Tuning tries settings that fail, and a thin share of the data may too. The scores show it.
    with muted():
        return _run_learner(
            round_, make_learner(**task["learner"]), task["shares"], task["guarantees"]
        )


def _run_rules(round_: Round) -> dict[str, dict[str, float]]:
    data = round_.data()
    return {
        rule.label: round_.test(round_.prepared(rule, rule.learn(data))) for rule in rules_for(data)
    }


def _run_learner(
    round_: Round, learner: Learner, shares: Sequence[float], guarantees: int
) -> SeedRun:
    """With a number of `guarantees` that are to hold together, it gives its own, and its model."""

    def validate(model: Scorer) -> float:
        return round_.validate(round_.prepared(learner, model))

    best, curve = tune(learner, round_.data(), validate, round_.plan.runs), []
    for share in shares:
        trained = best.model if share == 1 else best.learner.learn(round_.data(share))
        model = round_.prepared(learner, trained)
        point = CurveRun(size=round_.size(share), scores=round_.test(model))
        if guarantees:
            certified = round_.certify(model, share, guarantees)
            point["certificate"] = None if certified is None else certified.as_dict()
            point["excess"] = round_.excess_bound(learner, share)
        curve.append(point)
    tuned = best.learner.tuned
    outcome = SeedRun(
        tuned=None if tuned is None else tuned.as_dict(), curve=curve, seconds=best.seconds
    )
    if guarantees:
        outcome["model"] = best.learner.packed(best.model)
    return outcome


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
    rules: Sequence[RuleLearner], runs: Sequence[Mapping[str, Mapping[str, float]]], metric: Metric
) -> list[BaselineScores]:
    return [
        BaselineScores(
            **_averaged([run[rule.label] for run in runs], metric),
            baseline=rule.label,
            title=rule.title,
            meaning=rule.rule.meaning,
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
