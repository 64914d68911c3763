"""What every rule offers, and the learner that applies one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from hypembed.graphs import Graph
from hypembed.models.data import TrainingData
from hypembed.models.learner import Learner
from hypembed.models.scorer import Scorer, blocks_of_pairs
from hypembed.support.arrays import Floats, Integers


class Rule(Scorer):
    """A scorer that follows from a graph, with nothing to train or tune.

    A subclass gives `name`, `title` and `scores`, and the class itself goes wherever a space's name
    goes. Ties count against a true pair, so break them with the generator.

    Attributes:
        name: Its key in results.
        title: Its name in a sentence.
        meaning: What it puts first, as a clause that follows "which".
        uses_edges, uses_features: What its scores depend on.
        graph: The edges that it works from.
        generator_state: With the graph, this makes the same rule again.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    meaning: ClassVar[str] = ""
    uses_edges: ClassVar[bool] = True
    uses_features: ClassVar[bool] = False

    def __init__(self, graph: Graph, generator: np.random.Generator) -> None:
        self.names = graph.names
        self.graph = graph
        self.generator_state = generator.bit_generator.state

    @classmethod
    def suits(cls, data: TrainingData) -> bool:
        """Whether it can score such data."""
        return data.goal != "lengths"

    @classmethod
    def from_data(cls, data: TrainingData) -> Self:
        return cls(data.edges, data.ties)

    def _pick_from_rows(
        self,
        rows_from: Callable[[Integers], Floats],
        heads: Integers,
        tails: Integers,
        entries_per_block: int,
    ) -> Floats:
        """Each pair's value, for a rule that finds a head's whole row at once."""
        heads, tails = np.broadcast_arrays(heads, tails)
        values = np.empty(heads.shape)
        size = max(1, entries_per_block // len(self))
        for rows, pairs, lines in blocks_of_pairs(heads.ravel(), size):
            values.flat[pairs] = rows_from(rows)[lines, tails.flat[pairs]]
        return values


@dataclass(frozen=True)
class RuleLearner(Learner):
    rule: type[Rule]

    @property
    def label(self) -> str:
        return self.rule.name

    @property
    def title(self) -> str:
        return self.rule.title

    @property
    def meaning(self) -> str:
        return self.rule.meaning

    @property
    def uses_edges(self) -> bool:
        return self.rule.uses_edges

    @property
    def uses_features(self) -> bool:
        return self.rule.uses_features

    def refusal(self, data: TrainingData) -> str | None:
        if self.uses_features and data.graph.attributes.features is None:
            return "it compares the nodes' features: give `features`"
        if data.goal == "classes":
            return "it ranks links, and gives no classes"
        return None if self.rule.suits(data) else f"{self.title} does not suit these data"

    def learn(self, data: TrainingData) -> Rule:
        model = self.rule.from_data(data)
        if data.sample is None:
            model.candidates = data.candidates
        return model
