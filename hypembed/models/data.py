"""What a learner is given."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from hypembed.geometry import Space
from hypembed.graphs import Graph
from hypembed.graphs.candidates import CandidateLinks
from hypembed.graphs.record import GraphRecord
from hypembed.graphs.splitters import EdgeSplitter, SpareEdges
from hypembed.models.scorer import Scorer
from hypembed.problem.losses import Loss
from hypembed.problem.objective import Objective
from hypembed.problem.problem import Problem, ProblemOptions, Task
from hypembed.support.arrays import Integers, random_stream
from hypembed.support.options import without_none

_LEAST_COUNT_SHARE = 0.25

Goal: TypeAlias = Literal[
    "links", "future", "classes", "parents", "reconstruction", "samples", "lengths"
]
"""What a scorer is wanted for: to rank missing links, later links, missing parents or the training
edges, to have a low loss on new samples, to give the lengths between pairs, or to tell all nodes'
classes from those that the graph's attributes show."""


@dataclass(frozen=True, eq=False)
class TrainingData:
    """A graph, and how tuples are drawn from it and judged.

    If `options` fixes a number of samples, a learner may see only `sample` and the nodes' names.

    Attributes:
        options: Those of `Problem`. Some of their defaults depend on the learner's space.
        seed: Fixes the sample, and all that the learner draws.
        epochs: An embedding's budget, or None for its own default.
        direct: Where missing parents are sought, the direct edges, whose closure `graph` is.
        splitter: Hides edges in the way that the links which are sought went missing.
        progress: Whether a learner may show a bar. None leaves that to the terminal.
        source: The user's graph that `graph` was made from, for the model to record in its place.
        steps: A network's budget for a full run, or None for its own default.
        share: The share of a full run that is wanted. `epochs` already allows for it.
        device: Where a network trains, such as "cuda".
        validate: Scores a model on data that are neither trained nor tested on, for a learner
            to stop by. Higher is better.
    """

    graph: Graph
    options: ProblemOptions = field(default_factory=ProblemOptions)
    seed: int = 0
    epochs: int | None = None
    threads: int | None = 1
    goal: Goal = "links"
    direct: Graph | None = None
    splitter: EdgeSplitter = field(default_factory=SpareEdges)
    progress: bool | None = False
    source: GraphRecord | None = None
    steps: int | None = None
    share: float = 1.0
    device: str = "cpu"
    validate: Callable[[Scorer], float] | None = None

    def shortened(self, share: float) -> Self:
        """The same data, for that share of a run."""
        epochs = self.epochs and math.ceil(share * self.epochs)
        return replace(self, epochs=epochs, share=share * self.share)

    @cached_property
    def candidates(self) -> CandidateLinks:
        """The links that the graph may lack."""
        if self.direct is None:
            return CandidateLinks(self.graph)
        return CandidateLinks(self.direct, hierarchy=True)

    @cached_property
    def task(self) -> Task:
        """The loss and the law, for a learner that has no space."""
        return Task(self.graph, Objective.of(self.options))

    def problem(self, space: Space) -> Problem:
        """The problem to train on in this space."""
        options: dict[str, Any] = {**self.options}
        given, stand_in = options.get("loss"), self.task.loss.trainable_stand_in
        if stand_in is not None:
            # A loss that was given as an object holds its own threshold, which must carry over.
            own = vars(given) if isinstance(given, Loss) else {}
            options = own | without_none(options) | {"loss": stand_in}
        return Problem(self.graph, space, **options)

    @cached_property
    def sample(self) -> Integers | None:
        """The fixed sample, which is the same for every learner, or None if there is none."""
        return self.task.fixed_sample(self.seed)

    @cached_property
    def edges(self) -> Graph:
        """The edges that a rule works from."""
        if self.sample is None:
            return self.graph if self.direct is None else self.direct.undirected()
        pairs, pair_of_tuple, counts = np.unique(
            self.sample[:, 0], axis=0, return_inverse=True, return_counts=True
        )
        # Noise adds pairs that are seldom drawn twice, and chains through them would lead anywhere.
        heads, tails = pairs[counts >= _LEAST_COUNT_SHARE * np.median(counts[pair_of_tuple])].T
        return Graph.from_rows(self.graph.names, heads, tails, directed=self.graph.directed)

    @cached_property
    def ties(self) -> np.random.Generator:
        """The draws by which rules break their ties."""
        return random_stream(self.seed, "ties")
