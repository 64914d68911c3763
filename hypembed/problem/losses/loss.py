"""What every loss offers, and users' own losses."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from hypembed.geometry import Space
from hypembed.graphs import Graph
from hypembed.problem.laws import Law, make_law
from hypembed.support.arrays import Array
from hypembed.support.claims import withdraw_claims
from hypembed.support.errors import InputError


class RateContext(NamedTuple):
    """What a good learning rate depends on. `start` is the start's name."""

    graph: Graph
    space: Space
    law: Law
    start: str
    epochs: int


@dataclass(frozen=True, kw_only=True)
class Loss(ABC):
    """A loss that rises with s⁺ and falls with each s⁻.

    `squared` says whether s is the squared distance or the plain one. In an inner-product space
    s is minus the inner product either way. The bounds cover a subclass that defines `lipschitz`.
    """

    squared: bool = True

    name: ClassVar[str] = "custom"
    # Whether `lipschitz` and `extremes` are true of this class, and not only of a parent.
    states_constants: ClassVar[bool] = False
    # Whether it is built of sums and Lipschitz maps of one argument, as scalar contraction needs.
    contracts_by_pair: ClassVar[bool] = False
    # Whether it is 1-Lipschitz in the Euclidean norm of all the negatives' scores together.
    contracts_negatives: ClassVar[bool] = False
    # The loss to train on in its place, if this one has too little slope.
    trainable_stand_in: ClassVar[str | None] = None

    def __init_subclass__(cls) -> None:
        claims = ("states_constants", "contracts_by_pair", "contracts_negatives")
        withdraw_claims(cls, ["value", "term"], dict.fromkeys(claims, False))
        cls.states_constants |= "lipschitz" in vars(cls)

    @abstractmethod
    def value(self, positive: Array, negatives: Array) -> Array:
        """The loss of each tuple, from NumPy arrays or torch tensors of shapes (M,) and (M, K)."""

    def lipschitz(self, negatives: int) -> tuple[float, float]:
        """The largest slope in s⁺, and the largest in any one s⁻."""
        return 1.0, 1.0

    def extremes(self, least: float, most: float, negatives: int) -> tuple[float, float]:
        """The least and the greatest loss while every s lies between `least` and `most`."""
        positive = np.array([least, most], dtype=float)
        lowest, highest = self.value(positive, np.repeat(positive[::-1, None], negatives, axis=1))
        return float(lowest), float(highest)

    def at_one_point(self, negatives: int) -> float:
        """The loss if every node lies at the origin: the mark that any useful model beats."""
        return self.extremes(0.0, 0.0, negatives)[0]

    @property
    def flat_beyond(self) -> float:
        """Raising a score past this no longer changes the loss."""
        return math.inf

    @property
    def gains_from_search(self) -> bool:
        """Whether the layout search is known to be a better start for it than the spectral one."""
        return False

    @classmethod
    def defaults(cls, *, has_distance: bool) -> dict[str, Any]:
        """The fields whose default depends on the score. A score that it cannot take is refused."""
        return {}

    def law(self, name: Any, negatives: int | None, noise: Any, power: Any) -> Law:
        """The law that these options of a problem stand for."""
        return make_law(name, negatives, noise, power)

    def default_rate(self, given: RateContext) -> float:
        """A rate for SGD that did well across trees, closures, networks and point clouds."""
        # A squared distance's gradient grows with the distance.
        return 0.05 if self.squared and given.space.has_distance else 0.1

    def default_popularity_rate(self, given: RateContext) -> float:
        """The same for popularity. Each node takes a share of it, which falls with its degree."""
        return 0.2

    def settings(self) -> dict[str, Any]:
        """What a model records of it."""
        return {"loss": self.name, **vars(self)}


class Unbounded(Loss):
    """A loss with no known slope or range, on which no bound can rest."""

    def lipschitz(self, negatives: int) -> tuple[float, float]:
        return math.inf, math.inf

    def extremes(self, least: float, most: float, negatives: int) -> tuple[float, float]:
        return -math.inf, math.inf


@dataclass(frozen=True, kw_only=True)
class CustomLoss(Unbounded):
    """A user's function of two torch tensors, which gives the loss of each tuple."""

    function: Callable[[Array, Array], Array]
    squared: bool = False

    def value(self, positive: Array, negatives: Array) -> Array:
        if isinstance(positive, np.ndarray):
            import torch

            return self.value(torch.tensor(positive), torch.tensor(negatives)).detach().numpy()
        values = self.function(positive, negatives)
        if getattr(values, "shape", None) != positive.shape:
            raise InputError(
                "a loss function takes tensors of shapes (M,) and (M, K) and must return one "
                "of shape (M,): one loss for each tuple, not their sum or mean"
            )
        return values

    def settings(self) -> dict[str, Any]:
        return {"loss": self.name, "squared": self.squared}


@dataclass(frozen=True, kw_only=True)
class ForgottenLoss(Unbounded):
    """Stands in a model's record for a user's loss, since a model holds no code."""

    recorded: dict[str, Any]

    def value(self, positive: Array, negatives: Array) -> Array:
        raise InputError("the model was trained on a loss of your own: pass it, or name another")

    def settings(self) -> dict[str, Any]:
        return self.recorded
