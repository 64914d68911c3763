"""The learner: a way to make a scorer from a graph."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from hypembed.geometry import Space
from hypembed.graphs import Graph
from hypembed.models.data import TrainingData
from hypembed.models.functions import ScorerLike, as_classifier, as_scorer
from hypembed.models.scorer import Scorer
from hypembed.readers import GraphLike, as_graph
from hypembed.support.errors import InputError
from hypembed.support.options import without_none
from hypembed.support.results import Result


@dataclass(frozen=True)
class Tuned(Result):
    """What tuning chose for one seed. A setting that the learner lacks is None.

    An embedding's are as `fit` takes them, with a `memory` if edges faded. A network has
    `dropout`, `decay` and `steps`, and its `space` holds the curvature that training starts from.
    """

    space: str
    radius: list[float] | None = None
    rate: float | None = None
    popularity_rate: float | None = None
    memory: float | None = None
    dropout: float | None = None
    decay: float | None = None
    steps: int | None = None
    loss: str | None = None
    pull: float | None = None
    init: str | None = None

    def as_dict(self) -> dict[str, Any]:
        return without_none(super().as_dict())

    def __str__(self) -> str:
        parts = []
        if self.radius is not None:
            parts.append("radius " + ",".join(f"{radius:g}" for radius in self.radius))
        named = {"learning rate": self.rate, "dropout": self.dropout, "weight decay": self.decay}
        parts += [f"{name} {value:g}" for name, value in without_none(named).items()]
        # A user's own geometry has no notation to read a curvature from.
        with suppress(InputError):
            curved = [factor for factor in Space(self.space).factors if factor.curvature_sign]
            if curved:
                parts.insert(0, "curvature " + ",".join(f"{one.curvature:.3g}" for one in curved))
        if self.popularity_rate:
            parts.append(f"popularity rate {self.popularity_rate:g}")
        if self.pull:
            parts.append(f"pull {self.pull:g}")
        if self.memory:
            parts.append(f"a memory of {100 * self.memory:g}% of the edges")
        if self.steps:
            parts.append(f"{self.steps:,} steps")
        return ", ".join(parts)


class Learner(ABC):
    """A way to make a scorer. It goes wherever a space's name goes.

    `Learner.from_function` is the easy way to make one. A subclass needs `label` and `learn`. To
    be tuned, it also gives `knobs` and `moved`. A learner never changes, and is sent to workers
    whole. `hypembed.check` tests one.

    Attributes:
        reads_labels: Whether it uses the nodes' labels, and so can place a node with no edge.
        makes_shortlists: Whether its scorers have a `shortlist`, which spares scoring all pairs.
    """

    reads_labels: ClassVar[bool] = False
    makes_shortlists: ClassVar[bool] = False

    @staticmethod
    def from_function(label: str, train: Callable[[Graph], ScorerLike]) -> "Learner":
        """A learner that calls `train` on each training graph.

        Args:
            label: Its name in results.
            train: Returns a function of an array of head rows and one of tail rows, or a square
                matrix. Rows are positions in the graph's `names`, and higher is likelier. It must
                use no edges but those that it is given, or every score and guarantee is void.
                For classes, it returns a matrix of probabilities, with a row for each node and a
                column for each of the graph's `attributes.class_names`.
        """
        if not isinstance(label, str) or not label.strip() or not callable(train):
            raise InputError("from_function takes a label, and then a function of a graph")
        return FunctionLearner(label, train)

    @property
    @abstractmethod
    def label(self) -> str:
        """Its name in results."""

    @property
    def title(self) -> str:
        """What kind of model it makes, in a few words."""
        return "your own model"

    @abstractmethod
    def learn(self, data: TrainingData) -> Scorer:
        """A scorer of all the data's nodes. On one thread, the same data give the same scorer."""

    def train(self, data: TrainingData | GraphLike) -> Scorer:
        """`learn` from a graph. The scorer remembers this learner, and that graph."""
        if not isinstance(data, TrainingData):
            data = TrainingData(as_graph(data))
            if (refusal := self.refusal(data)) is not None:
                raise InputError(f"{self.label} cannot learn from this graph: {refusal}")
        model = self.learn(data)
        if not isinstance(model, Scorer) or getattr(model, "names", None) != data.graph.names:
            raise InputError(
                f"{self.label} must learn a Scorer whose names are those of the training graph"
            )
        model.learner = self
        if data.source is not None:
            from_closure = data.direct is not None or None
            model.rerecord(replace(model.record, graph=data.source, from_closure=from_closure))
        elif model.record.graph is None:
            model.rerecord(replace(model.record, graph=data.graph.record))
        return model

    @property
    def space(self) -> Space | None:
        """The space in which it places the nodes. The bounds speak of it only if it `fits_loss`."""
        return None

    @property
    def dimension(self) -> int:
        """How many numbers it learns for each node, or 0 if that is not known."""
        return 0 if self.space is None else self.space.dimension

    @property
    def fits_loss(self) -> bool:
        """Whether its scores are in the loss's units. Otherwise only their order has a meaning."""
        return self.space is not None

    @property
    def uses_edges(self) -> bool:
        """Whether a node's score or class depends on its own edges."""
        return True

    @property
    def uses_features(self) -> bool:
        """Whether it reads the nodes' features, where the graph has any."""
        return False

    def refusal(self, data: TrainingData) -> str | None:
        """Why it cannot learn from such data, or None if it can."""
        return None

    # Tuning.

    @property
    def knobs(self) -> list[str]:
        """The names of the settings that tuning may move."""
        return []

    def alternatives(self, first: Scorer, data: TrainingData) -> list[Self]:
        """Its other forms that no knob leads to, given what it learnt as it stands."""
        return []

    def with_shared_start(self) -> Self:
        """This learner for several runs on the same data, which share the start of the first."""
        return self

    def moved(self, steps: Mapping[str, float], first: Scorer) -> Self | None:
        """This learner with each knob moved by its number of `steps`, or None if out of range.

        `first` is what it learnt as it stands, and shows what its defaults came to.
        """
        return None

    def settled(self, model: Scorer) -> Self:
        """This learner with its defaults fixed at what they came to for `model`."""
        return self

    @property
    def tuned(self) -> Tuned | None:
        """The settings of a settled learner."""
        return None

    def with_tuned(self, tuned: Tuned) -> Self | None:
        """This learner with the settings that it got on other data, or None to be tuned anew."""
        return None


@dataclass(frozen=True)
class FunctionLearner(Learner):
    name: str
    function: Callable[[Graph], ScorerLike]

    @property
    def label(self) -> str:
        return self.name

    def refusal(self, data: TrainingData) -> str | None:
        if data.goal == "lengths":
            return "it ranks links, and gives no lengths"
        return None

    def learn(self, data: TrainingData) -> Scorer:
        seen = data.graph if data.sample is None else data.task.observed(data.sample)
        learnt = self.function(seen)
        if data.goal == "classes" and not isinstance(learnt, Scorer):
            return as_classifier(learnt, seen)
        return as_scorer(learnt, seen.names)
