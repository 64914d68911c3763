"""Turning the outcomes of a comparison's runs into its rows of scores."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from hypembed.study.edge_trials import RANKING_KEYS
from hypembed.study.entries import Entry
from hypembed.study.findings import BaselineScores, Certified, CurvePoint, SpaceScores, Tuned
from hypembed.study.verdict import behind_top

Outcomes: TypeAlias = Sequence[Mapping[str, Any]]
"""One for each seed."""


def merits(scores: Sequence[float], metric: str) -> list[float]:
    """The scores with the sign that makes higher better."""
    return [-score if metric == "risk" else score for score in scores]


def space_rows(
    entries: Sequence[Entry], outcomes: Sequence[Outcomes], metric: str
) -> list[SpaceScores]:
    averages = [_averaged(_scores_at(runs, -1), metric) for runs in outcomes]
    behind = behind_top(
        {
            entry.label: merits(scores["scores"], metric)
            for entry, scores in zip(entries, averages, strict=True)
        }
    )
    rows = []
    for entry, runs, scores in zip(entries, outcomes, averages, strict=True):
        curve = [_curve_point(runs, place, metric) for place in range(len(runs[0]["curve"]))]
        rows.append(
            SpaceScores(
                **scores,
                space=entry.label,
                dimension=entry.space.dimension,
                behind=behind[entry.label] if len(runs) > 1 else None,
                seconds=float(np.mean([run["seconds"] for run in runs])),
                tuned=[Tuned(**run["tuned"]) for run in runs],
                curve=curve,
                certificate=curve[-1].certificate,
            )
        )
    return rows


def baseline_rows(runs: Outcomes, metric: str) -> list[BaselineScores]:
    return [
        BaselineScores(**_averaged([run[name] for run in runs], metric), baseline=name)
        for name in runs[0]
    ]


def _scores_at(runs: Outcomes, place: int) -> Outcomes:
    return [run["curve"][place]["scores"] for run in runs]


def _averaged(tests: Outcomes, metric: str) -> dict[str, Any]:
    means = {key: float(np.mean([test[key] for test in tests])) for key in tests[0]}
    scores = [float(test[metric]) for test in tests]
    return {
        "score": means[metric],
        "deviation": float(np.std(scores, ddof=1)) if len(scores) > 1 else None,
        "scores": scores,
        **{key: means.get(key) for key in (*RANKING_KEYS, "risk")},
    }


def _curve_point(runs: Outcomes, place: int, metric: str) -> CurvePoint:
    first, scores = runs[0]["curve"][place], _averaged(_scores_at(runs, place), metric)
    certificate = first["certificate"] and Certified(**first["certificate"])
    return CurvePoint(
        first["size"], scores["score"], scores["deviation"], certificate, *first["excess"]
    )
