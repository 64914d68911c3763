"""How often a placer was right about the terms that were really added after an earlier release."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit, ndtri

from hypembed.graphs import Graph
from hypembed.graphs.hierarchy import descendants_of, direct_edges
from hypembed.learners.terms.model import Placer
from hypembed.learners.terms.wording import title_of
from hypembed.prediction.results import Prediction
from hypembed.support.errors import InputError

LEAST_ADDED = 10
_LEAST_FOR_FINE = 100
_COVERAGE = 0.9


@dataclass(frozen=True)
class AddedTerms:
    """The terms that a later release has and `earlier` lacks.

    Attributes:
        parents: For each label, the rows in `earlier` of its parents. Some have none there.
        families: For each label, a number that it shares with the siblings that came with it.
        branch: The row in `earlier` of the term under which they were sought, or None.
    """

    earlier: Graph
    labels: list[str]
    parents: list[set[int]]
    families: list[int]
    branch: int | None

    @classmethod
    def between(cls, earlier: Graph, later: Graph, branch: int | None = None) -> Self:
        """`branch` is a row in `later`, and only the terms under it count."""
        old_rows = [earlier.names.find_name(name) for name in later.names]
        added = np.array([row is None for row in old_rows])
        if added.all():
            raise InputError(
                f"the `earlier` release shares no term with this one, whose names look like "
                f"{later.names[0]!r}: give two releases of one hierarchy"
            )
        if branch is not None:
            # A branch that is itself new has no history.
            added &= descendants_of(later, branch) & ~added[branch]
        direct, rows = direct_edges(later), np.flatnonzero(added).tolist()
        parents = [direct.tails_of(row).tolist() for row in rows]
        return cls(
            earlier,
            [title_of(later.names, row) for row in rows],
            [{old for row in own if (old := old_rows[row]) is not None} for own in parents],
            [min(own, default=row) for row, own in zip(rows, parents, strict=True)],
            None if branch is None else old_rows[branch],
        )


@dataclass(frozen=True)
class History:
    """What the lists for the added terms found.

    Attributes:
        slope: With `offset`, it turns a score into the log-odds of a true parent.
        variance: That of the number of true parents on one term's list, about what was expected.
    """

    added: int
    without_old_parent: int
    top: int
    first: int
    listed: int
    slope: float
    offset: float
    variance: float

    def applied_to(self, ranked: Prediction) -> Prediction:
        links = [
            link
            if link.score is None
            else replace(link, probability=float(expit(self.slope * link.score + self.offset)))
            for link in ranked.links
        ]
        open_links = [link for link in links if link.probability is not None]
        expected = sum(link.probability or 0.0 for link in open_links)
        terms = len({link.head for link in open_links})
        # The new terms vary, and so did those from which the probabilities were fitted.
        spread = math.sqrt(self.variance * terms * (1 + terms / self.added))
        margin = float(ndtri((1 + _COVERAGE) / 2)) * spread
        least, most = math.floor(expected - margin), math.ceil(expected + margin)
        return replace(
            ranked,
            links=links,
            basis="earlier",
            expected=expected,
            expected_range=(max(least, 0), min(most, len(open_links))),
            assumption="these terms are like those that were added since the earlier release",
            rough=self.added < _LEAST_FOR_FINE,
            remarks=[*ranked.remarks, str(self)],
        )

    def __str__(self) -> str:
        within = f", and among the first {self.top:,} for {self.listed / self.added:.1%}"
        return (
            f"Placed from the earlier release, the {self.added:,} terms that were added since had "
            f"a true parent first for {self.first / self.added:.1%}{within * (self.top > 1)}. "
            f"The {self.without_old_parent:,} with no parent in that release count as misses."
        )


def history_of(added: AddedTerms, placer: Placer, top: int, threads: int | None) -> History | None:
    """The placer must know only the earlier release. None if it had no suggestion at all."""
    lists = list(placer.suggest(added.labels, top, added.branch, threads))
    hits = [
        [one.parent in parents for one in own]
        for own, parents in zip(lists, added.parents, strict=True)
    ]
    scores = np.array([one.score for own in lists for one in own])
    if not len(scores):
        return None
    true = np.array([hit for own in hits for hit in own])
    slope, offset = _log_odds_line(scores, true)
    # Siblings that come together are found or missed together, so they count as one draw.
    families = np.repeat(added.families, list(map(len, lists)))
    surprises = np.bincount(families, true - expit(slope * scores + offset))
    return History(
        added=len(lists),
        without_old_parent=sum(not parents for parents in added.parents),
        top=top,
        first=sum(any(own[:1]) for own in hits),
        listed=sum(map(any, hits)),
        slope=slope,
        offset=offset,
        variance=float(surprises @ surprises) / len(lists),
    )


def _log_odds_line(scores: np.ndarray, true: np.ndarray) -> tuple[float, float]:
    """A logistic regression, with half a hit and half a miss added so that nothing is certain."""
    from sklearn.linear_model import LogisticRegression

    column = np.append(scores, [scores.max()] * 2)[:, None]
    weights = np.append(np.ones(len(scores)), [0.5, 0.5])
    fitted = LogisticRegression().fit(column, np.append(true, [True, False]), weights)
    if fitted.coef_[0, 0] < 0:
        # A better score must not get a lower probability.
        return 0.0, math.log((true.sum() + 0.5) / ((~true).sum() + 0.5))
    return float(fitted.coef_[0, 0]), float(fitted.intercept_[0])
