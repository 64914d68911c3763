"""A comparison's findings in words."""

from collections.abc import Sequence
from typing import TypeVar

from hypembed.study.findings import BaselineScores, Scores, SpaceScores
from hypembed.study.metrics import Metric

Row = TypeVar("Row", bound=Scores)

# A score within this share of the full data's counts as the same.
_CLOSE = 0.05
# In the units of the score.
_LARGE_LEAD = 0.05


def verdict(
    best: SpaceScores,
    tied: Sequence[str],
    above: Sequence[str],
    results: Sequence[SpaceScores],
    baselines: Sequence[BaselineScores],
    metric: Metric,
) -> str:
    baseline = _strongest(baselines, metric)
    rival = _rival(baseline, metric)
    choice = f"{best.space} ({best.title}, {_figure(best, metric)})"
    standing = _standing(best, tied, len(results)) + _unproved_lead(best, tied, results, metric)
    if len(best.scores) == 1:
        return f"{choice} leads the spaces on one seed, which may be luck. Compare {rival}."
    if not above:
        return (
            f"{_none_above(results, baseline, metric)} Of the spaces, {choice} is best{standing}."
        )
    if best.space in above:
        return f"Use {choice}, which beats {rival}. It is best{standing}."
    return f"{choice} is best{standing}. But only {_listed(above)} can be shown to beat {rival}."


def _rival(baseline: BaselineScores, metric: Metric) -> str:
    return f"the {baseline.baseline} baseline ({_figure(baseline, metric)})"


def _none_above(results: Sequence[SpaceScores], baseline: BaselineScores, metric: Metric) -> str:
    """A large lead that the seeds are too few to confirm is not the lack of one."""
    top = _strongest(results, metric)
    ours, theirs = metric.merits([top.score, baseline.score])
    if ours - theirs > _LARGE_LEAD:
        return (
            f"{len(top.scores)} seeds are too few to show that {top.space} "
            f"({_figure(top, metric)}) beats {_rival(baseline, metric)}."
        )
    return f"No geometry beats {_rival(baseline, metric)} by more than luck."


def _standing(best: SpaceScores, tied: Sequence[str], spaces: int) -> str:
    if spaces == 1:
        return ", as the only one tried"
    if len(tied) == 1:
        return ": every other space is worse, at 95% confidence"
    return f", as the simplest of {_listed(tied)}, which {len(best.scores)} seeds cannot tell apart"


def _unproved_lead(
    best: SpaceScores, tied: Sequence[str], results: Sequence[SpaceScores], metric: Metric
) -> str:
    """A tie that comes of too few seeds must not pass for equal quality."""
    top = next(row for row in results if row.space == tied[0])
    if abs(top.score - best.score) <= _CLOSE * top.score:
        return ""
    return f"; more seeds may yet confirm the lead of {top.space} ({_figure(top, metric)})"


def data_needed(best: SpaceScores, metric: Metric, unit: str) -> str:
    """What the learning curve shows, and under "samples" what the bounds ask for."""
    full = best.curve[-1]
    short = [point for point in best.curve if abs(point.score - full.score) > _CLOSE * full.score]
    enough = best.curve[best.curve.index(short[-1]) + 1] if short else best.curve[0]
    title, half = metric.title, best.curve[len(best.curve) // 2]
    if enough is not full:
        sentence = (
            f"With {enough.size:,} of the {full.size:,} {unit}, the {title} of {best.space} is "
            f"within {_CLOSE:.0%} of its last value."
        )
    else:
        before, after = metric.merits([half.score, full.score])
        sentence = (
            f"From {half.size:,} {unit} to {full.size:,}, the {title} of {best.space} goes from "
            f"{half.score:.3f} to {full.score:.3f}"
            + (", so more data should help." if after > before else ".")
        )
    return sentence


def _strongest(rows: Sequence[Row], metric: Metric) -> Row:
    return max(rows, key=lambda row: metric.merit(row.score))


def _figure(row: Scores, metric: Metric) -> str:
    return f"{metric.title} {row.score:.3f}"


def _listed(labels: Sequence[str]) -> str:
    return labels[0] if len(labels) == 1 else f"{', '.join(labels[:-1])} and {labels[-1]}"
