"""What a protocol gives each space for one seed: data to train on, tune on and be tested on."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, TypedDict

import numpy as np

from hypembed.geometry import Space
from hypembed.graphs import Graph
from hypembed.models.embedding import Embedding, Placement
from hypembed.problem.problem import Problem
from hypembed.study.findings import Certified
from hypembed.training.fitting import fit

DELTA = 0.05


class Edges(TypedDict):
    """A graph; or, with a split of the caller's own, its training edges and the others."""

    graph: Graph
    validation: Graph | None
    test: Graph | None


@dataclass(frozen=True)
class Plan:
    """What is the same for every space and seed, in plain values. `options` are `Problem`'s."""

    protocol: str
    held_out: float
    epochs: int
    rate: float | None
    runs: int
    queries: int
    options: dict[str, Any]


class Trial(ABC):
    """One seed's data. It follows from the edges, the plan and the seed, so any worker can draw it.

    Tuning may call `train` and `validate` only, and neither looks at the test data.
    """

    metric: ClassVar[str]
    unit: ClassVar[str]

    def __init__(self, edges: Edges, plan: Plan, seed: int) -> None:
        self.graph, self.plan, self.seed = edges["graph"], plan, seed
        self.training = self.graph

    def generator(self, purpose: str) -> np.random.Generator:
        """Draws that no other purpose shares, and `fit` with this seed neither."""
        return np.random.default_rng([self.seed, *purpose.encode()])

    def train(
        self, space: Space, rate: float | None, share: float = 1.0, init: str = "auto"
    ) -> Embedding:
        problem = self.problem(space, share)
        # An epoch follows the number of edges, and less data must not also mean fewer steps.
        epochs = round(self.plan.epochs * len(self.training.tails) / len(problem.graph.tails))
        return fit(
            problem, init=init, seed=self.seed, epochs=epochs, rate=rate, threads=1, progress=False
        )

    @abstractmethod
    def problem(self, space: Space, share: float) -> Problem:
        """The problem of learning from that share of the training data."""

    @abstractmethod
    def size(self, share: float) -> int:
        """How many of `unit` that share is."""

    @abstractmethod
    def validate(self, model: Embedding) -> float:
        """A score on the validation data. Higher is better."""

    @abstractmethod
    def test(self, model: Placement) -> dict[str, float]:
        """The scores on the test data, `metric` among them."""

    @abstractmethod
    def baselines(self) -> dict[str, Placement]:
        """Each made from the training data."""

    @abstractmethod
    def write(self, folder: Path) -> None:
        """Write the data out, as files that the commands read."""

    def certify(self, model: Embedding, share: float, candidates: int) -> Certified | None:
        """One of so many that are to hold at once, for a model trained on that share."""
        return None

    def excess_bound(self, space: Space, share: float) -> tuple[float | None, bool]:
        """The least bound for an exact minimiser, and whether it is vacuous.

        The space must not depend on the data.
        """
        return None, False
