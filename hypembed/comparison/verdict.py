"""What the scores add up to: which model, whether it beats the rules, and why it gains."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from hypembed.comparison.entries import PLAIN, built_in_space, family
from hypembed.comparison.findings import BaselineScores, Cause, Metric, Outcome, Scores, SpaceScores
from hypembed.comparison.significance import above_baselines, is_ahead, tied_with_top
from hypembed.geometry import Space
from hypembed.geometry.notation import GEOMETRIES
from hypembed.learners.classes import ClassLearner
from hypembed.learners.registry import NAMED_LEARNERS
from hypembed.learners.rules.rule import RuleLearner
from hypembed.models.learner import Learner


class Controls(NamedTuple):
    """The best curved model, and the flat ones of about its size, without and with popularity."""

    curved: SpaceScores | None
    flat: SpaceScores | None
    popular: SpaceScores | None


class Verdict(NamedTuple):
    """The findings that `Comparison` documents, as rows of scores.

    Attributes:
        top, rule: The model and the rule with the best means.
        noun: What all the models can be called: "embedding" or "model".
    """

    best: SpaceScores
    top: SpaceScores
    rule: BaselineScores
    tied: list[str]
    above: list[str]
    outcome: Outcome
    controls: Controls
    cause: Cause | None
    noun: str


def judge(
    learners: Sequence[Learner],
    results: Sequence[SpaceScores],
    baselines: Sequence[BaselineScores],
    metric: Metric,
) -> Verdict:
    scores = {row.space: metric.merits(row.scores) for row in results}
    tied = tied_with_top(scores)
    above = above_baselines(scores, (metric.merits(row.scores) for row in baselines))
    top = max(results, key=lambda row: metric.merit(row.score))
    rule = max(baselines, key=lambda row: metric.merit(row.score))
    # A tie that comes of too few seeds must not pass for equal quality.
    close = [
        (row.space not in above, _size(row, top), complexity(learner), -metric.merit(row.score), at)
        for at, (learner, row) in enumerate(zip(learners, results, strict=True))
        if row is top or (row.space in tied and keeps_up(row, top, metric))
    ]
    place = min(close)[-1]
    best = results[place]
    alike = [at for at, one in enumerate(learners) if family(one) == family(learners[place])]
    controls = _controls(
        [learners[at] for at in alike], [results[at] for at in alike], metric, best.dimension
    )
    outcome = _outcome(best.space in above, top, rule, metric)
    noun = "embedding" if all(map(_embeds, learners)) else "model"
    return Verdict(best, top, rule, tied, above, outcome, controls, _cause(controls, metric), noun)


def _embeds(learner: Learner) -> bool:
    if family(learner) != PLAIN:
        return False
    is_rule = isinstance(learner, RuleLearner | ClassLearner)
    return learner.space is not None or (learner in NAMED_LEARNERS and not is_rule)


def _size(row: SpaceScores, top: SpaceScores) -> float:
    """A model that states no size is not called simpler than another, nor another than it."""
    return row.dimension or (0 if row is top else math.inf)


def complexity(learner: Learner) -> tuple[int, bool, int, list[int]]:
    """A sort key: the fewest numbers a node, then the fewest parts, then E, I, S, H."""
    if (space := built_in_space(learner)) is None:
        return learner.dimension, True, 0, []
    kinds = sorted(list(GEOMETRIES).index(factor.letter) for factor in space.factors)
    return learner.dimension, False, len(kinds) + space.has_popularity, kinds


def keeps_up(row: Scores, other: Scores, metric: Metric) -> bool:
    """Whether its mean is the better of the two, or close to the other."""
    return metric.merit(other.score) - metric.merit(row.score) <= metric.closeness(other.score)


def _outcome(shown: bool, top: SpaceScores, rule: BaselineScores, metric: Metric) -> Outcome:
    if shown:
        return "geometry"
    # A rule needs no training, so it wins without a test if no model's mean is even ahead.
    unbeaten = metric.merit(rule.score) >= metric.merit(top.score)
    return "baseline" if unbeaten and len(top.scores) > 1 else "unclear"


def is_control(space: Space) -> bool:
    """Whether it is flat space with popularity."""
    return space.has_popularity and _is_flat(space.geometry)


def _is_flat(space: Space) -> bool:
    return space.has_distance and not space.has_popularity and not space.is_curved


def _controls(
    learners: Sequence[Learner], results: Sequence[SpaceScores], metric: Metric, size: int
) -> Controls:
    """Curvature may help at one size and not at another, so the winner's `size` comes first."""

    def rows(kind: Callable[[Space], bool]) -> list[SpaceScores]:
        pairs = zip(map(built_in_space, learners), results, strict=True)
        return [row for space, row in pairs if space is not None and kind(space)]

    bent = rows(lambda space: space.is_curved)
    curved = max(
        bent, key=lambda row: (row.dimension == size, metric.merit(row.score)), default=None
    )
    if curved is None:
        return Controls(None, None, None)

    def nearest(row: SpaceScores) -> tuple[bool, int, float]:
        """A larger control is a harder test of curvature than a smaller one, so it comes first."""
        more = row.dimension - curved.dimension
        return more < 0, abs(more), -metric.merit(row.score)

    flat, popular = (min(rows(kind), key=nearest, default=None) for kind in (_is_flat, is_control))
    return Controls(curved, flat, popular)


def _cause(controls: Controls, metric: Metric) -> Cause | None:
    curved, flat, popular = controls
    if curved is None or not (flat or popular):
        return None
    if len(curved.scores) == 1:
        return "unclear"
    if flat and does_as_well(flat, curved, metric):
        return "popularity" if popular and _beats(popular, flat, metric) else "none"
    if popular is None:
        return "unclear"
    # One control of its size is enough, so plain flat space may be smaller.
    if _beats(curved, popular, metric) and (flat is None or leads(curved, flat, metric)):
        return "curvature"
    return "popularity" if keeps_up(popular, curved, metric) else "unclear"


def leads(row: Scores, other: Scores, metric: Metric) -> bool:
    """Whether the seeds show that it is the better of the two."""
    return is_ahead(metric.merits(row.scores), metric.merits(other.scores))


def does_as_well(row: SpaceScores, other: SpaceScores, metric: Metric) -> bool:
    """Whether it keeps up with the other, and is not shown to lose to it in a fair contest."""
    return keeps_up(row, other, metric) and not _beats(other, row, metric)


def _beats(row: SpaceScores, other: SpaceScores, metric: Metric) -> bool:
    """A lead over a model with fewer numbers may be due to the numbers, so it does not count."""
    return leads(row, other, metric) and other.dimension >= row.dimension
