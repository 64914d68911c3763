"""The figures by which a comparison ranks its models."""

from collections.abc import Sequence
from typing import NamedTuple


class Metric(NamedTuple):
    """`definition` is a sentence for a reader who has not met the figure before."""

    key: str
    title: str
    higher_is_better: bool
    definition: str

    def merit(self, score: float) -> float:
        """The score with the sign that makes higher better."""
        return score if self.higher_is_better else -score

    def merits(self, scores: Sequence[float]) -> list[float]:
        return list(map(self.merit, scores))

    @property
    def direction(self) -> str:
        return f"{'higher' if self.higher_is_better else 'lower'} is better"


MAP = Metric(
    "map",
    "MAP",
    higher_is_better=True,
    definition="MAP (mean average precision) is 1 if each node's true links come first in its "
    "list of candidates, and about 1/k if they come k-th.",
)
RISK = Metric(
    "risk",
    "risk",
    higher_is_better=False,
    definition="Risk is the mean loss on new samples of links and non-links.",
)
DISTORTION = Metric(
    "distortion",
    "distortion",
    higher_is_better=False,
    definition="Distortion is the mean error of a distance, as a share of the true one.",
)
METRICS = {metric.key: metric for metric in (MAP, RISK, DISTORTION)}

RANKING_KEYS = ("map", "mean_rank", "hits_at_10", "auc")
