"""What every rule offers, and the learner that applies one."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from hypembed.graphs import Graph
from hypembed.learners.data import TrainingData
from hypembed.learners.learner import Learner
from hypembed.models.scorer import Scorer


class Rule(Scorer):
    """A scorer that follows from a graph. Ties count against a true pair, so it must break them.

    Attributes:
        name: Its key in results.
        title: Its name in a sentence.
        meaning: What it puts first, as a clause that follows "which".
    """

    name: ClassVar[str]
    title: ClassVar[str]
    meaning: ClassVar[str] = ""

    def __init__(self, graph: Graph, generator: np.random.Generator) -> None:
        self.names = graph.names

    @classmethod
    def suits(cls, data: TrainingData) -> bool:
        return data.goal != "lengths"

    @classmethod
    def from_data(cls, data: TrainingData) -> Self:
        return cls(data.edges, data.ties)


@dataclass(frozen=True)
class RuleLearner(Learner):
    rule: type[Rule]

    @property
    def label(self) -> str:
        return self.rule.name

    @property
    def title(self) -> str:
        return self.rule.title

    def refusal(self, data: TrainingData) -> str | None:
        return None if self.rule.suits(data) else f"the {self.title} rule does not suit these data"

    def learn(self, data: TrainingData) -> Rule:
        return self.rule.from_data(data)
