"""The rows of scores that a comparison's runs add up to."""

from collections.abc import Mapping, Sequence
from typing import Any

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
from hypembed.comparison.jobs import RuleScores, SeedRun
from hypembed.comparison.significance import behind_top
from hypembed.learners.classes import ClassLearner
from hypembed.learners.rules.rule import RuleLearner
from hypembed.models.learner import Learner, Tuned


def space_rows(
    learners: Sequence[Learner], outcomes: Sequence[Sequence[SeedRun]], metric: Metric, tried: int
) -> list[SpaceScores]:
    averages = [_averaged(_scores_at(runs, -1), metric) for runs in outcomes]
    behind = behind_top(
        {
            learner.label: metric.merits(scores["scores"])
            for learner, scores in zip(learners, averages, strict=True)
        },
        tried,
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
