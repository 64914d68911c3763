"""What a comparison finds, and the metrics by which it ranks its models."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self, TypeAlias, TypeVar

from hypembed.bounds.certificates.risk import RiskCertificate
from hypembed.comparison.tables import write_table
from hypembed.graphs import Graph
from hypembed.graphs.statistics import Signs
from hypembed.models.learner import Tuned
from hypembed.models.scorer import Scorer
from hypembed.support.files import PathLike
from hypembed.support.results import NOT_PRINTED, Result

if TYPE_CHECKING:
    import pandas as pd

Row = TypeVar("Row", bound="Scores")
Outcome: TypeAlias = Literal["geometry", "baseline", "unclear"]
Cause: TypeAlias = Literal["curvature", "popularity", "none", "unclear"]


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

    def ranked(self, rows: Sequence[Row]) -> list[Row]:
        """The rows from the best mean down."""
        return sorted(rows, key=lambda row: -self.merit(row.score))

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


@dataclass(frozen=True)
class Scores(Result):
    """Test scores, as means over the seeds.

    Attributes:
        score: The comparison's metric, which is `map`, `risk` or `distortion`.
        deviation: The standard deviation of `scores`, or None for one seed.
        scores: The metric for each seed.
        map, mean_rank, hits_at_10, auc: As `evaluate` has them. None unless links are ranked.
        risk: The expected loss. None except under "samples".
        distortion: The mean relative error of a distance. None except under "distortion".
    """

    score: float
    deviation: float | None
    scores: list[float]
    map: float | None
    mean_rank: float | None
    hits_at_10: float | None
    auc: float | None
    risk: float | None
    distortion: float | None


@dataclass(frozen=True)
class BaselineScores(Scores):
    """The scores of a rule that needs no training.

    Attributes:
        baseline: Its key, such as "resource_allocation".
        title, meaning: Its name in a sentence, and what it does.
    """

    baseline: str
    title: str
    meaning: str


@dataclass(frozen=True)
class Certified(Result):
    """What is proved of the first seed's model: its `quantity` is at most `risk_bound`.

    All the certificates of one comparison hold at once, except with probability `delta`.

    Attributes:
        quantity: "miss rate" (of a top-10 list) or "risk".
        measured: That quantity on the data that the bound rests on.
        vacuous: Whether the bound says nothing.
        guarantee: The bound in words.
    """

    quantity: str
    risk_bound: float
    measured: float
    delta: float
    vacuous: bool
    guarantee: str

    @classmethod
    def of(cls, quantity: str, proof: RiskCertificate) -> Self:
        return cls(
            quantity, proof.risk_bound, proof.measured, proof.delta, proof.vacuous, proof.guarantee
        )


@dataclass(frozen=True)
class CurvePoint(Result):
    """The score after training on `size` edges or tuples.

    `excess_bound` is the least bound on the excess risk of an exact minimiser, under "samples".
    It says nothing if `excess_vacuous`.
    """

    size: int
    score: float
    deviation: float | None
    certificate: Certified | None
    excess_bound: float | None
    excess_vacuous: bool


@dataclass(frozen=True)
class SpaceScores(Scores):
    """One space's scores.

    Attributes:
        space: Its name as it was given.
        title: What kind of model it is, such as "hyperbolic".
        dimension: How many numbers it learns for each node, or 0 if it does not say.
        behind: An interval for how far the truly best space leads it, or None for one seed.
        seconds: The mean time of one training run.
        tuned: The settings for each seed.
        curve: The learning curve. Its last point has all the training data.
        certificate: The best that applies under the protocol, if any does.
    """

    space: str
    title: str
    dimension: int
    behind: tuple[float, float] | None
    seconds: float
    tuned: list[Tuned]
    curve: list[CurvePoint]
    certificate: Certified | None


@dataclass(frozen=True)
class Comparison(Result):
    """The result of `compare`.

    Attributes:
        verdict: The finding in a few sentences.
        outcome: "geometry" if `best` is shown to beat every rule, "baseline" if no model's mean
            is ahead of the strongest rule's, and otherwise "unclear", as always with one seed.
        cause: What a gain over flat space is due to: "curvature", "popularity", "none" if there
            is no gain, or "unclear". None if curved and flat spaces did not meet.
        best: The simplest of those in `tied` whose mean is within 5% of the top, with
            those in `above_baselines` first.
        strongest_baseline: The rule with the best mean.
        tied: The top scorer, and every space that is not shown to be worse.
        above_baselines: The spaces that are shown to beat every baseline.
        protocol: The kind of test. `reason` says what it asks, and why it was chosen.
        cut_offs: Under "future", their dates from the latest back. They stand in place of seeds:
            each has one of a row's `scores`, and the first seed's models are the latest's.
        unseen_links: How many test links were left out of the scores, since training had not seen
            one of their nodes. Under "future" it is the sum over the cut-offs.
        metric: "map", where higher is better, or "risk" or "distortion", where lower is.
        unit: What a learning curve's sizes count, such as "edges" or "tuples".
        hints: What else may be worth comparing, in words.
        data_needed: What the best space's learning curve and the bounds say, in words.
        guarantee: The best space's guarantee in words, or why there is none.
        signs: What the graph itself suggests.
        settings: The arguments of `compare` that repeat this run, with the defaults filled in.
        versions: Of hypembed and the libraries that the numbers depend on.
        graph: The whole graph.
        models: The first seed's model for each entry of `results`.
        winner: What `refit` trains: `strongest_baseline` if a rule wins, and otherwise `best`.
    """

    verdict: str
    outcome: Outcome
    cause: Cause | None
    best: str
    strongest_baseline: str
    tied: list[str]
    above_baselines: list[str]
    protocol: str
    reason: str
    cut_offs: list[str]
    unseen_links: int
    metric: str
    unit: str
    results: list[SpaceScores]
    baselines: list[BaselineScores]
    data_needed: str
    guarantee: str
    hints: list[str]
    signs: Signs
    settings: dict[str, Any]
    versions: dict[str, str]
    graph: Graph = field(repr=False, compare=False, metadata=NOT_PRINTED)
    models: dict[str, Scorer] = field(repr=False, compare=False, metadata=NOT_PRINTED)
    winner: str
    _refit: Callable[[], Scorer] = field(repr=False, compare=False, metadata=NOT_PRINTED)

    @property
    def repeat(self) -> str:
        """What each of a row's `scores` is for: "seed" or "cut-off"."""
        return "cut-off" if self.cut_offs else "seed"

    @property
    def first_round(self) -> str:
        """The one that `models` come from, in words."""
        return "the latest cut-off" if self.cut_offs else "the first seed"

    def refit(self) -> Scorer:
        """Train the `winner` on all the data, with the settings that the first seed tuned."""
        return self._refit()

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each model and then for each rule, the best of each first."""
        import pandas as pd

        return pd.DataFrame(self._rows()).astype({"dimension": "Int64"})

    def write_table(self, path: PathLike) -> None:
        """Write the rows of `to_pandas` to a .csv, or rounded to a .md or a .tex."""
        write_table(self._rows(), path)

    def _dates(self) -> list[str]:
        """The cut-offs as titles of columns, which must differ even if two fall on one day."""
        if len(set(self.cut_offs)) == len(self.cut_offs):
            return self.cut_offs
        return [f"{date} ({number})" for number, date in enumerate(self.cut_offs, 1)]

    def _rows(self) -> list[dict[str, Any]]:
        metric = METRICS[self.metric]
        others = RANKING_KEYS[1:] if metric is MAP else ()
        rows = [
            (row.space, "model", row.dimension or None, row) for row in metric.ranked(self.results)
        ]
        rules = [(row.baseline, "rule", None, row) for row in metric.ranked(self.baselines)]
        return [
            {"model": label, "kind": kind, "dimension": dimension}
            | {metric.key: scores.score, "deviation": scores.deviation}
            | {key: getattr(scores, key) for key in others}
            | {f"map after {date}": scores.scores[at] for at, date in enumerate(self._dates())}
            for label, kind, dimension, scores in [*rows, *rules]
        ]
