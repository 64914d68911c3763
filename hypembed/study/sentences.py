"""A comparison's findings in words."""

from collections.abc import Sequence
from typing import TypeVar

from hypembed.bounds import sample_complexity
from hypembed.geometry import Space
from hypembed.graphs.statistics import describe
from hypembed.study.findings import BaselineScores, Scores, SpaceScores
from hypembed.study.sample_trial import SampleTrial
from hypembed.study.tables import merits
from hypembed.study.trial import DELTA, Trial

Row = TypeVar("Row", bound=Scores)

METRIC_TITLES = {"map": "MAP", "risk": "risk"}

_GEOMETRY_NAMES = {"E": "flat", "H": "hyperbolic", "S": "spherical", "I": "inner product"}
# A score within this share of the full data's counts as the same.
_CLOSE = 0.05
# In the units of the score.
_LARGE_LEAD = 0.05
_PROVABLE_EXCESS = 0.1


def verdict(
    best: SpaceScores,
    tied: Sequence[str],
    above: Sequence[str],
    results: Sequence[SpaceScores],
    baselines: Sequence[BaselineScores],
    metric: str,
) -> str:
    baseline = _strongest(baselines, metric)
    rival = _rival(baseline, metric)
    choice = f"{best.space} ({_kind(best.space)}, {_figure(best, metric)})"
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


def _rival(baseline: BaselineScores, metric: str) -> str:
    return f"the {baseline.baseline} baseline ({_figure(baseline, metric)})"


def _none_above(results: Sequence[SpaceScores], baseline: BaselineScores, metric: str) -> str:
    """A large lead that the seeds are too few to confirm is not the lack of one."""
    top = _strongest(results, metric)
    ours, theirs = merits([top.score, baseline.score], metric)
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
    best: SpaceScores, tied: Sequence[str], results: Sequence[SpaceScores], metric: str
) -> str:
    """A tie that comes of too few seeds must not pass for equal quality."""
    top = next(row for row in results if row.space == tied[0])
    if abs(top.score - best.score) <= _CLOSE * top.score:
        return ""
    return f"; more seeds may yet confirm the lead of {top.space} ({_figure(top, metric)})"


def data_needed(best: SpaceScores, space: Space, trial: Trial) -> str:
    """What the learning curve shows, and under "samples" what the bounds ask for."""
    metric, unit, full = trial.metric, trial.unit, best.curve[-1]
    short = [point for point in best.curve if abs(point.score - full.score) > _CLOSE * full.score]
    enough = best.curve[best.curve.index(short[-1]) + 1] if short else best.curve[0]
    title, half = METRIC_TITLES[metric], best.curve[len(best.curve) // 2]
    if enough is not full:
        sentence = (
            f"With {enough.size:,} of the {full.size:,} {unit}, the {title} of {best.space} is "
            f"within {_CLOSE:.0%} of its last value."
        )
    else:
        before, after = merits([half.score, full.score], metric)
        sentence = (
            f"From {half.size:,} {unit} to {full.size:,}, the {title} of {best.space} goes from "
            f"{half.score:.3f} to {full.score:.3f}"
            + (", so more data should help." if after > before else ".")
        )
    if isinstance(trial, SampleTrial):
        sentence += _provable_size(trial, space)
    return sentence


def _provable_size(trial: SampleTrial, space: Space) -> str:
    sizes = sample_complexity(trial.scoring(space), excess=_PROVABLE_EXCESS, delta=DELTA)
    return "" if sizes.best is None else f" {sizes.guarantee}"


def guarantee(best: SpaceScores, trial: Trial) -> str:
    if best.certificate is not None:
        remark = " That is vacuous." if best.certificate.vacuous else ""
        halved = ", with its test edges halved at random" * (trial.plan.protocol == "links")
        return f"For {best.space} and the first seed{halved}: {best.certificate.guarantee}{remark}"
    if trial.plan.protocol == "links":
        return "None: a guarantee needs at least two test edges."
    sentence = "None: every scored edge was trained on, so the score says nothing of unseen ones."
    summary = describe(trial.graph)
    if summary.components == 1 and not summary.cycles and not summary.directed:
        sentence += " This graph is a tree, which `hypembed tree` embeds in H2 with MAP 1."
    return sentence


def _strongest(rows: Sequence[Row], metric: str) -> Row:
    return max(rows, key=lambda row: merits([row.score], metric)[0])


def _figure(row: Scores, metric: str) -> str:
    return f"{METRIC_TITLES[metric]} {row.score:.3f}"


def _kind(label: str) -> str:
    letters = {factor.letter for factor in Space(label).factors}
    return _GEOMETRY_NAMES[letters.pop()] if len(letters) == 1 else "mixed curvature"


def _listed(labels: Sequence[str]) -> str:
    return labels[0] if len(labels) == 1 else f"{', '.join(labels[:-1])} and {labels[-1]}"
