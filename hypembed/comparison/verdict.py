"""What the scores add up to: which model, and whether it beats the rules."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from hypembed.comparison.entries import PLAIN, built_in_space, family
from hypembed.comparison.findings import BaselineScores, Metric, Outcome, Scores, SpaceScores
from hypembed.comparison.significance import above_baselines, tied_with_top
from hypembed.geometry.notation import GEOMETRIES
from hypembed.learners.classes import ClassLearner
from hypembed.learners.registry import NAMED_LEARNERS
from hypembed.learners.rules.rule import RuleLearner
from hypembed.models.learner import Learner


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
    noun: str


def judge(
    learners: Sequence[Learner],
    results: Sequence[SpaceScores],
    baselines: Sequence[BaselineScores],
    metric: Metric,
    tried: int = 0,
) -> Verdict:
    """`tried` counts the models that could have been scored, if some were dropped."""
    scores = {row.space: metric.merits(row.scores) for row in results}
    tied = tied_with_top(scores, tried)
    above = above_baselines(scores, (metric.merits(row.scores) for row in baselines), tried)
    top = max(results, key=lambda row: metric.merit(row.score))
    rule = max(baselines, key=lambda row: metric.merit(row.score))

    def is_outdone(row: SpaceScores) -> bool:
        """An unsteady model may be tied with the top where a smaller and better one is not."""
        smaller = (one for one in results if 0 < one.dimension < row.dimension)
        return any(
            metric.merit(one.score) > metric.merit(row.score)
            and (one.space in above or row.space not in above)
            for one in smaller
        )

    def has_beaten_twin(learner: Learner, row: SpaceScores) -> bool:
        """Its tie is only spread, if a simpler model of its size and level is shown to trail."""
        return any(
            one.dimension == row.dimension
            and complexity(other) < complexity(learner)
            and one.space not in tied
            and _keeps_up(one, row, metric)
            for other, one in zip(learners, results, strict=True)
        )

    def may_be_best(learner: Learner, row: SpaceScores) -> bool:
        is_level = row.space in tied and _keeps_up(row, top, metric)
        return is_level and not is_outdone(row) and not has_beaten_twin(learner, row)

    # A tie that comes of too few seeds must not pass for equal quality.
    close = [
        (row.space not in above, _size(row, top), complexity(learner), -metric.merit(row.score), at)
        for at, (learner, row) in enumerate(zip(learners, results, strict=True))
        if row is top or may_be_best(learner, row)
    ]
    best = results[min(close)[-1]]
    outcome = _outcome(best.space in above, top, rule, metric)
    noun = "embedding" if all(map(_embeds, learners)) else "model"
    return Verdict(best, top, rule, tied, above, outcome, noun)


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


def _keeps_up(row: Scores, other: Scores, metric: Metric) -> bool:
    """Whether its mean is the better of the two, or close to the other."""
    return metric.merit(other.score) - metric.merit(row.score) <= metric.closeness(other.score)


def _outcome(shown: bool, top: SpaceScores, rule: BaselineScores, metric: Metric) -> Outcome:
    if shown:
        return "geometry"
    # A rule needs no training, so it wins without a test if no model's mean is even ahead.
    unbeaten = metric.merit(rule.score) >= metric.merit(top.score)
    return "baseline" if unbeaten and len(top.scores) > 1 else "unclear"
