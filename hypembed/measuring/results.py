"""What a measurement returns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hypembed.measuring.campaign import Outcome, ScoreName
from hypembed.measuring.procedure import BETA, Tally, tally_of
from hypembed.problem.problem import Task
from hypembed.support.options import without_none
from hypembed.support.results import Result
from hypembed.support.wording import confidence, percent_without


@dataclass(frozen=True)
class MeasuredPoint(Result):
    """All runs on samples of one size, pilots included, with their median and worst scores."""

    samples: int
    runs: int
    misses: int
    median: float
    worst: float


@dataclass(frozen=True)
class MeasuredSize(Result):
    """With `samples` tuples, a run misses `target` with chance at most `delta`.

    That holds with `confidence`, and so does the claim that `too_few` tuples miss it more often.
    Nothing is claimed of sizes that were not run.

    Attributes:
        samples: The size that is enough, or None if none was shown to be.
        too_few: A smaller size that is not, or None if none was shown.
        runs: The fresh runs that confirmed `samples`, or that last failed to, with their `misses`.
        score: "risk" is exact, "test_loss" is the mean loss on one fixed sample that no run trains
            on, and "map" is the exact MAP on the graph's own edges.
        level: The mean score on unlimited data.
        recovered: Whether the learner trained on the recovered graph, and not on the fixed tuples.
        guarantee: The answer in words.
        problem: The loss and the law, under the names of their options.
        curve: Every size that was run.
    """

    space: str
    samples: int | None
    too_few: int | None
    runs: int
    misses: int
    score: ScoreName
    target: float
    level: float
    bayes_risk: float | None
    delta: float
    confidence: float
    recovered: bool
    guarantee: str
    problem: dict[str, Any]
    curve: tuple[MeasuredPoint, ...]
    total_runs: int
    seconds: float


@dataclass(frozen=True)
class MeasuredCrossover(MeasuredSize):
    """A run trains `space` and `against` on one sample. Its score is the first less the second.

    Attributes:
        levels: Each side's mean score on unlimited data.
        floor: The proved floor under the flat side's excess risk, if one above 0 is known.
        below_floor: Whether some run's model in `space` beat every embedding in `against`.
    """

    against: str
    levels: tuple[float, float]
    floor: float | None
    below_floor: bool


def shared_fields(outcome: Outcome, task: Task, delta: float, sign: float = 1.0) -> dict[str, Any]:
    """The fields that every measurement fills alike. `sign` turns scores back into their unit."""
    finding, scores = outcome.finding, outcome.scores
    curve = [
        MeasuredPoint(
            size,
            *tally_of(size, scores[size], outcome.target)[1:],
            sign * float(np.median(scores[size])),
            sign * max(scores[size]),
        )
        for size in sorted(size for size in scores if size is not None)
    ]
    return {
        "samples": finding.samples,
        "too_few": None if finding.too_few is None else finding.too_few.samples,
        "runs": finding.evidence.runs,
        "misses": finding.evidence.misses,
        "level": sign * float(np.mean(scores[None])),
        "delta": delta,
        "confidence": 1 - BETA,
        "problem": without_none(task.loss.settings() | task.law.settings()),
        "curve": tuple(curve),
        "total_runs": sum(map(len, scores.values())),
        "seconds": outcome.seconds,
    }


def in_words(outcome: Outcome, delta: float, label: str, aim: str, remedy: str) -> str:
    """The answer. `aim` is what a run must do, such as "beat E2"."""
    (samples, evidence, too_few), share = outcome.finding, percent_without(delta)
    if evidence.samples is None:
        return (
            f"This is out of reach: even with unlimited data, {label} failed to {aim} in "
            f"{_missed(evidence)} runs. {remedy}"
        )
    if samples is None:
        return (
            f"This may be out of reach: no size was confirmed as enough for {label} to {aim} in "
            f"{share} of runs. At {evidence.samples:,} samples, the most that were tried, "
            f"{_missed(evidence)} runs still missed. {remedy}"
        )
    smaller = "No smaller size was shown to be too few."
    if too_few is not None:
        smaller = f"{too_few.samples:,} samples are too few: {_missed(too_few)} fresh runs missed."
    return (
        f"{confidence(BETA)}, {samples:,} samples are enough for {label} to {aim} in at least "
        f"{share} of runs: none of {evidence.runs:,} fresh runs missed. {smaller}"
    )


def _missed(tally: Tally) -> str:
    return f"{tally.misses:,} of {tally.runs:,}"
