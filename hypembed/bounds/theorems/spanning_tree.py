"""A guarantee for a learner that runs: embed a maximum spanning tree of the positives' counts."""

from dataclasses import replace

from hypembed.bounds.theorems.separation import Separation
from hypembed.bounds.theorems.theorem import ExcessBound
from hypembed.bounds.theorems.witnessed import Recovery
from hypembed.bounds.witness import Witnesses


class SpanningTree(Recovery):
    """If some cut parts the edges' counts from all others, the learner finds the true tree."""

    name = "spanning_tree"
    learner = "the spanning-tree learner (learn_tree)"
    assumptions = (
        "the graph is an undirected, unweighted tree, under the noisy law with one negative",
        "the loss is the ramp, and the tree construction meets its margin in the ball",
        "the learner makes edges as long as the threshold allows, which may pass the ball's radius",
    )

    def _check_witness(self, witnesses: Witnesses) -> None:
        self._radius = witnesses.constructed.learner_radius(self.setting.space, self.ramp)
        self._separation = Separation(self.setting.statistics.positives)

    def at(self, samples: int, delta: float) -> ExcessBound:
        bound = super().at(samples, delta)
        return replace(bound, terms=bound.terms | {"learner_radius": self._radius})

    def failure(self, samples: int) -> float:
        return self._separation.failure(samples)

    def holds_from(self, samples: int, delta: float) -> bool:
        return samples >= (self._separation.least_samples(delta) or float("inf"))
