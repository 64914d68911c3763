"""One run of a measurement: draw a sample, learn from it, and score the result."""

import pickle
import time
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from hypembed.evaluation.ranking import rank_edges
from hypembed.evaluation.risk import expected_risk, total_loss
from hypembed.graphs import Graph
from hypembed.models.data import Goal, TrainingData
from hypembed.models.learner import Learner
from hypembed.problem.losses import SeparableLoss
from hypembed.problem.problem import Problem, ProblemOptions, Task
from hypembed.support.arrays import Integers
from hypembed.support.errors import InputError, muted
from hypembed.sweeps.runs import pack

ScoreName: TypeAlias = Literal["risk", "test_loss", "map"]
Shared: TypeAlias = tuple[Graph, Integers | None]

# The exact risk visits every pair of nodes, which past this takes longer than the training.
_MOST_NODES_FOR_EXACT_RISK = 10_000
_TEST_PAIRS, _LEAST_TEST_TUPLES = 1_000_000, 2_000
_TEST_STREAM = 0x74657374


@dataclass(frozen=True)
class Recipe:
    """What every run does. All its learners get the same sample."""

    learners: tuple[Learner, ...]
    options: ProblemOptions
    epochs: int | None
    by_map: bool = False

    def data(self, graph: Graph, samples: int | None = None, seed: int = 0) -> TrainingData:
        options = self.options | ProblemOptions(samples=samples)
        goal: Goal = "reconstruction" if self.by_map else "samples"
        return TrainingData(graph, options, seed, self.epochs, goal=goal)

    def task(self, graph: Graph, learner: Learner) -> Task:
        """What the learner is scored by. A loss's defaults depend on the space."""
        if learner.space is None:
            return self.data(graph).task
        return Problem(graph, learner.space, **self.options)

    def check(self, graph: Graph) -> None:
        """Refuse what a run would refuse, before any worker is started."""
        if self.options.get("samples") is not None:
            raise InputError("the number of samples is what is measured here: drop samples")
        for learner in self.learners:
            task = self.task(graph, learner)
            if not task.law.has_labels:
                raise InputError("the distortion loss takes no fixed sample: choose another loss")
            task.check_trainable()
            if reason := learner.refusal(self.data(graph, samples=1)):
                raise InputError(f"{learner.label} cannot learn from this sample: {reason}")
            if not (self.by_map or learner.fits_loss):
                raise InputError(
                    f"{learner.label} only ranks pairs, and has no risk: give a target MAP (--map)"
                )

    def score_name(self, graph: Graph) -> ScoreName:
        if self.by_map:
            return "map"
        separable = isinstance(self.task(graph, self.learners[0]).loss, SeparableLoss)
        exact = separable and graph.node_count <= _MOST_NODES_FOR_EXACT_RISK
        return "risk" if exact else "test_loss"

    def shared(self, graph: Graph, seed: int) -> Shared:
        """What all runs read: the graph, and the test sample if they are scored on one."""
        if self.score_name(graph) != "test_loss":
            return graph, None
        task = self.task(graph, self.learners[0])
        count = max(_TEST_PAIRS // (1 + task.law.negatives), _LEAST_TEST_TUPLES)
        return graph, task.draw(count, np.random.default_rng([seed, _TEST_STREAM]))

    def packed(self) -> Any:
        """As an array, which a task may hold. The store keeps only the task's digest."""
        return np.frombuffer(pack(self, "the learner"), dtype=np.uint8)


def make_run(shared: Shared, task: dict[str, Any]) -> dict[str, Any]:
    """Each learner's score on one sample, and the time that all took."""
    (graph, test), began = shared, time.perf_counter()
    recipe: Recipe = pickle.loads(task["recipe"].tobytes())
    data, scores = recipe.data(graph, task["samples"], task["seed"]), []
    for learner in recipe.learners:
        # The search tries samples that are too small on purpose, and the scores show it.
        with muted():
            model = learner.learn(data)
        if recipe.by_map:
            scores.append(rank_edges(model, graph, None, None, 0, non_edges=1).map)
        elif test is None:
            scoring = recipe.task(graph, learner)
            scores.append(expected_risk(model, scoring, threads=1, progress=False))
        else:
            scores.append(total_loss(model, recipe.task(graph, learner).loss, test) / len(test))
    return {"scores": scores, "seconds": time.perf_counter() - began}
