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
Answer: TypeAlias = Literal["yes", "no", "unclear"]

# A score within this share of a better one is close to it.
_CLOSE = 0.05


class Metric(NamedTuple):
    """A figure by which models are ranked.

    Attributes:
        definition: A sentence for a reader who has not met it before.
        step: The largest gap between close scores, if that is not a share of them.
    """

    key: str
    title: str
    higher_is_better: bool
    definition: str
    step: float | None = None

    def closeness(self, score: float) -> float:
        """How far another score may be from this one and still be close."""
        return self.step or _CLOSE * abs(score)

    @property
    def close(self) -> str:
        """`closeness` in words, to follow "within"."""
        return f"{self.step:g}" if self.step else f"{_CLOSE:.0%}"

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
ACCURACY = Metric(
    "accuracy",
    "accuracy",
    higher_is_better=True,
    definition="Accuracy is the share of the hidden classes that are told right.",
    step=0.01,
)
METRICS = {metric.key: metric for metric in (MAP, RISK, DISTORTION, ACCURACY)}

RANKING_KEYS = ("map", "mean_rank", "hits_at_10", "auc")


@dataclass(frozen=True)
class Scores(Result):
    """Test scores, as means over the seeds.

    Attributes:
        score: The comparison's metric, which is `map`, `risk`, `distortion` or `accuracy`.
        deviation: The standard deviation of `scores`, or None for one seed.
        scores: The metric for each seed.
        map, mean_rank, hits_at_10, auc: As `evaluate` has them. None unless links are ranked.
        risk: The expected loss. None except under "samples".
        distortion: The mean relative error of a distance. None except under "distortion".
        accuracy: The share of hidden classes that are told right. None except under "classes".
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
    accuracy: float | None


@dataclass(frozen=True)
class BaselineScores(Scores):
    """The scores of a rule, or of a simple model of the classes.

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
        quantity: "miss rate" (of a top-10 list), "risk" or "error" (of classes).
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
    """The score after training on `size` edges, tuples or labels.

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
class Forecast(Result):
    """An estimate of the best model's `score` with `size` edges or labels, twice what it had.

    Attributes:
        low, high: Its range, which is no bound.
        backtest_error: How far off the same estimate was, when made from half of the data.
    """

    size: int
    score: float
    low: float
    high: float
    backtest_error: float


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
        curve: The learning curve. Its last point has all the training data, and is the only one
            if no curve was drawn for this model.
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
class Dropped(Result):
    """A default model that was not tested, since tuning showed a better one.

    Attributes:
        score: Its metric on the validation data, after tuning.
        rival, rival_score: The model that put it out, and that one's score on the same data.
    """

    space: str
    dimension: int
    score: float
    rival: str
    rival_score: float


@dataclass(frozen=True)
class Gain(Result):
    """What an ingredient adds: the best entry that has it, against the best that lacks it.

    Attributes:
        answer: "yes" if some entry with it is shown to beat all those without, "no" if none is
            and any lead is shown to be small, and otherwise "unclear".
        best, rival: The entries with the best means, with the ingredient and without.
        lead: Limits for how far the truly best entry with it leads the truly best without. Each
            holds with 95% confidence. None for one seed.
    """

    answer: Answer
    best: str
    score: float
    rival: str
    rival_score: float
    lead: tuple[float, float] | None


@dataclass(frozen=True)
class Comparison(Result):
    """The result of `compare`.

    Attributes:
        verdict: The finding in a few sentences.
        outcome: "geometry" if `best` is shown to beat every rule, "baseline" if no model's mean
            is ahead of the strongest rule's, and otherwise "unclear", as always with one seed.
        cause: What a gain over flat space is shown to be due to: "curvature" or "popularity".
            It is "none" if curvature is shown to add little and popularity is not shown to gain,
            and otherwise "unclear". None if curved and flat spaces did not meet.
        graph_adds, features_add, curvature_adds: Whether the graph adds to the features, they
            to the graph, and curvature to any one family of models: "yes", "no" or "unclear".
            None if the two sides did not meet, or the test takes no features or classes.
        gains: The evidence for those, under "graph", "features" and such keys as
            "curvature in gcn".
        beats_guessing: With features or classes and several seeds, whether any entry is shown to
            beat the commonest class or, for links, the degrees. If not, no geometry is named.
        best: The simplest of those in `tied` whose mean is within 5% of the top, or 0.01 in
            accuracy, with those in `above_baselines` first. No smaller model has a better mean.
        strongest_baseline: The rule with the best mean.
        tied: The top scorer, and every space that is not shown to be worse.
        above_baselines: The spaces that are shown to beat every baseline.
        protocol: The kind of test. `reason` says what it asks, and why it was chosen.
        cut_offs: Under "future", their dates from the latest back. They stand in place of seeds:
            each has one of a row's `scores`, and the first seed's models are the latest's.
        unseen_links: How many test links were left out of the scores, since training had not seen
            one of their nodes. Under "future" it is the sum over the cut-offs.
        metric: "map" or "accuracy", where higher is better, or "risk" or "distortion".
        unit: What a learning curve's sizes count, such as "edges" or "tuples".
        dropped: The default models that lost on the validation data, and so have no `results`.
        hints: What else may be worth comparing, in words.
        data_needed: What the best space's learning curve and the bounds say, in words.
        forecast: The best space's score with twice the data. None without a learning curve.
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
    graph_adds: Answer | None
    features_add: Answer | None
    curvature_adds: Answer | None
    gains: dict[str, Gain]
    beats_guessing: bool | None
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
    dropped: list[Dropped]
    baselines: list[BaselineScores]
    data_needed: str
    forecast: Forecast | None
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
