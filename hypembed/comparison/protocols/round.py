"""What a protocol gives each learner for one seed: data to train on, tune on and be tested on."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from hypembed.comparison.findings import Certified, Metric
from hypembed.graphs import Graph
from hypembed.graphs.splits import divide, merged
from hypembed.graphs.splitters import EdgeSplitter, RandomEdges
from hypembed.models.data import Goal, TrainingData
from hypembed.models.learner import Learner
from hypembed.models.scorer import Scorer
from hypembed.problem.problem import ProblemOptions
from hypembed.support.arrays import Integers, random_stream
from hypembed.training.schedule import default_epochs

DELTA = 0.05
# A fifth of `fit`'s, to be quick.
_NEGATIVES = 10


@dataclass(frozen=True)
class GivenEdges:
    """A graph; or, with a split of the caller's own, its training edges and the others."""

    graph: Graph
    validation: Graph | None = None
    test: Graph | None = None
    unseen_links: int = 0

    @property
    def parts(self) -> list[Graph]:
        return [part for part in (self.graph, self.validation, self.test) if part is not None]

    def whole(self) -> Graph:
        """All the edges. Those of several parts lose their weights."""
        return self.graph if self.test is None else merged(*self.parts)

    def whole_with_weights(self) -> Graph:
        """`whole`, with weights if all parts have them, and with how the graph was read."""
        graph, whole = self.graph, self.whole()
        if self.test is not None and graph.weights and all(part.weights for part in self.parts):
            rows = zip(*(part.edge_rows() for part in self.parts), strict=True)
            columns = map(np.concatenate, rows)
            whole = Graph.from_rows(
                graph.names, *columns, directed=graph.directed, weights=graph.weights
            )
        return replace(whole, read_as=graph.read_as, attributes=graph.attributes)


@dataclass(frozen=True)
class Plan:
    """What is the same for every learner and seed.

    Attributes:
        runs: How many short runs each learner gets for tuning.
        queries: The most nodes whose links are ranked.
        splitter: The user's own way to hide links, in place of the share `held_out`.
        seeds: One for each round.
        steps, device: For networks.
    """

    protocol: "type[Round]"
    held_out: float
    epochs: int
    runs: int
    queries: int
    options: ProblemOptions
    splitter: EdgeSplitter | None = None
    seeds: Sequence[int] = (0,)
    steps: int | None = None
    device: str = "cpu"

    def draw(self, edges: GivenEdges, seed: int) -> "Round":
        return self.protocol(edges, self, seed)


class Round(ABC):
    """One seed's data. It follows from the edges, the plan and the seed, so any worker can draw it.

    Tuning may call `data`, `tuning_data` and `validate` only, and none looks at the test data.

    Attributes:
        name: The protocol's name in the argument `protocol`.
        question: What it asks, as a clause that follows "asks".
        unit: What `size` counts.
        holds_out: Whether `held_out` plays a part.
        takes_features: Whether networks are the default entries for a graph that has features.
        guess: The rule that stands for guessing.
        repeat: What tells one round from another: "seed" or "cut-off".
        shares_tuning: Whether what is tuned in one round may be used in the others.
        pilot: The place among the seeds of the round whose validation data drop the losers.
        curve_remark: What to know of the learning curve, if its parts are not random.
    """

    name: ClassVar[str]
    question: ClassVar[str]
    metric: ClassVar[Metric]
    unit: ClassVar[str]
    holds_out: ClassVar[bool] = False
    default_held_out: ClassVar[float] = 0.1
    takes_features: ClassVar[bool] = False
    guess: ClassVar[str] = "degree"
    repeat: ClassVar[str] = "seed"
    shares_tuning: ClassVar[bool] = True
    pilot: ClassVar[int] = 0
    curve_remark: ClassVar[str | None] = None

    def __init__(self, edges: GivenEdges, plan: Plan, seed: int) -> None:
        self.edges = edges
        self.graph = edges.graph
        self.plan = plan
        self.seed = seed

    @classmethod
    def check(cls, graph: Graph, held_out: float) -> None:
        """Refuse a graph of which this protocol's question cannot be asked."""
        return

    @classmethod
    def options(cls, graph: Graph, given: ProblemOptions) -> ProblemOptions:
        """The options of `Problem` for every run: those given, and this protocol's defaults."""
        return ProblemOptions(negatives=_NEGATIVES) | given

    @classmethod
    def round_count(cls, graph: Graph, held_out: float, wanted: int) -> int:
        """How many of the rounds that are wanted the graph allows."""
        return wanted

    @classmethod
    def entered(cls, learner: Learner) -> Learner:
        """The learner with any knob that only this protocol tunes."""
        return learner

    def default_epochs(self, positives: int, limits: tuple[int, int]) -> int:
        """The epochs in which a run draws about `positives` positive pairs."""
        return default_epochs(self.graph, positives, limits)

    def epochs_on(self, part: Graph, whole: Graph) -> int:
        """An epoch follows the number of edges, and less data must not also mean fewer steps."""
        return round(self.plan.epochs * len(whole.tails) / len(part.tails))

    def generator(self, purpose: str) -> np.random.Generator:
        """Draws that no other purpose shares, and `fit` with this seed neither."""
        return random_stream(self.seed, purpose)

    @abstractmethod
    def data(self, share: float = 1.0) -> TrainingData:
        """That share of the training data."""

    def training_data(self, graph: Graph, epochs: int, goal: Goal = "links") -> TrainingData:
        """That graph, with the plan's options and budgets."""
        plan = self.plan
        return TrainingData(
            graph, plan.options, self.seed, epochs, goal=goal, steps=plan.steps, device=plan.device
        )

    def tuning_data(self) -> TrainingData | None:
        """What the models that `validate` scores are trained on, if that is not `data`."""
        return None

    def all_data(self) -> TrainingData:
        """The data with nothing hidden or sampled, for the model that is to be used."""
        return replace(
            self.data(),
            graph=self.edges.whole_with_weights(),
            options=self.plan.options | ProblemOptions(samples=None),
            splitter=self.plan.splitter or RandomEdges(),
        )

    @abstractmethod
    def size(self, share: float) -> int:
        """How many of `unit` that share is."""

    def completed(self, model: Scorer, data: TrainingData) -> Scorer:
        """A model that was trained on `data`, with whatever it lacks to answer the question."""
        return model

    def prepared(self, learner: Learner, model: Scorer) -> Scorer:
        """The learner's model in the form that is scored."""
        return model

    @abstractmethod
    def validate(self, model: Scorer) -> float:
        """A score on the validation data. Higher is better."""

    @abstractmethod
    def test(self, model: Scorer) -> dict[str, float]:
        """The scores on the test data, the metric among them."""

    @abstractmethod
    def parts(self) -> dict[str, Graph | Integers]:
        """The edges or tuples that were drawn, by the names of their files."""

    @abstractmethod
    def describe(self) -> str:
        """What each seed trains on, tunes on and is scored by."""

    def cut_offs(self) -> list[str]:
        """The time at which each of the plan's rounds cuts the graph, if they do."""
        return []

    def unseen_links(self) -> int:
        """How many test links, in all rounds, go unscored since training lacks an end."""
        return self.edges.unseen_links

    def sampling_remark(self) -> str | None:
        """What to know of the scores, if only a sample of the test data is scored."""
        return None

    def certify(self, model: Scorer, share: float, candidates: int) -> Certified | None:
        """A guarantee for a model trained on that share. δ is split over the `candidates`."""
        return None

    def guarantee(self, label: str, certificate: Certified | None) -> str:
        """The certificate of the first seed's model in words, or why there is none."""
        if certificate is None:
            return "No guarantee is proved for this kind of test."
        return f"{certificate.guarantee} This is proved for the first seed's {label}."

    def excess_bound(self, learner: Learner, share: float) -> tuple[float | None, bool]:
        """The least bound for an exact minimiser in the learner's space, and if it is vacuous.

        The space must not depend on the data.
        """
        return None, False

    def provable_size(self, learner: Learner) -> str | None:
        """A sentence on how much data the bounds ask for, if they speak of this protocol."""
        return None


class SplitRound(Round):
    """A round whose data are three graphs on the same nodes."""

    training: Graph
    validation: Graph
    testing: Graph

    def size(self, share: float) -> int:
        return self.part(share).edge_count

    def part(self, share: float) -> Graph:
        if share == 1:
            return self.training
        return divide(self.training, share, self.generator("curve"))[0]

    def parts(self) -> dict[str, Graph | Integers]:
        return {"train": self.training, "validation": self.validation, "test": self.testing}
