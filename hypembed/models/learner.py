"""What every learner offers."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from hypembed.geometry import Space
from hypembed.models.data import TrainingData
from hypembed.models.scorer import Scorer
from hypembed.support.options import without_none
from hypembed.support.results import Result


@dataclass(frozen=True)
class Tuned(Result):
    """What tuning chose for one seed, as `fit` takes it."""

    space: str
    radius: list[float]
    rate: float
    popularity_rate: float | None = None

    def as_dict(self) -> dict[str, Any]:
        return without_none(super().as_dict())

    def __str__(self) -> str:
        radii = ",".join(f"{radius:g}" for radius in self.radius)
        curved = [factor for factor in Space(self.space).factors if factor.curvature_sign]
        bends = ",".join(f"{factor.curvature:.3g}" for factor in curved)
        curvature = f"curvature {bends}, " if curved else ""
        popular = f", popularity rate {self.popularity_rate:g}" if self.popularity_rate else ""
        return f"{curvature}radius {radii}, learning rate {self.rate:g}{popular}"


class Learner(ABC):
    """A way to make a scorer. It never changes: tuning makes others from it.

    A learner with nothing to tune needs only `label`, `title` and `learn`.
    """

    @property
    @abstractmethod
    def label(self) -> str:
        """Its name in `--spaces` and in results."""

    @property
    @abstractmethod
    def title(self) -> str:
        """What kind of model it makes, in a few words."""

    @abstractmethod
    def learn(self, data: TrainingData) -> Scorer:
        """A scorer of all the data's nodes. On one thread, the same data give the same scorer."""

    def train(self, data: TrainingData) -> Scorer:
        """`learn`, with the scorer marked as this learner's. The package calls this one."""
        model = self.learn(data)
        model.learner = self
        return model

    @property
    def space(self) -> Space | None:
        """The space in which it minimises the loss, if it does. The bounds speak of that."""
        return None

    @property
    def dimension(self) -> int:
        """How many numbers it learns for each node."""
        return 0 if self.space is None else self.space.dimension

    @property
    def fits_loss(self) -> bool:
        """Whether its scores are in the loss's units. Otherwise only their order has a meaning."""
        return self.space is not None

    def refusal(self, data: TrainingData) -> str | None:
        """Why it cannot learn from such data, or None if it can."""
        return None

    # Tuning.

    @property
    def knobs(self) -> list[str]:
        """The names of the settings that tuning may move."""
        return []

    def with_shared_start(self) -> Self:
        """This learner for several runs on the same data, which share the start of the first."""
        return self

    def moved(self, steps: Mapping[str, float], first: Scorer) -> Self | None:
        """This learner with each knob moved by so many steps, or None if that is out of range.

        `first` is what it learnt as it stands, and shows what its defaults came to.
        """
        return None

    def settled(self, model: Scorer) -> Self:
        """This learner with its defaults fixed at what they came to for `model`."""
        return self

    @property
    def tuned(self) -> Tuned | None:
        """The settings of a settled learner, if it has any."""
        return None

    # A sweep's runs take and return plain values only.

    @property
    def arguments(self) -> dict[str, Any]:
        """Those of `make_learner` that make this learner, before any tuning."""
        return {"given": self.label}

    def packed(self, model: Scorer) -> dict[str, Any]:
        """Plain values and arrays from which `unpacked` makes the model again."""
        return {}

    def unpacked(self, packed: Mapping[str, Any], data: TrainingData) -> Scorer:
        return self.learn(data)
