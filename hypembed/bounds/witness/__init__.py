"""A witness is an embedding in the ball whose risk is known, and so shows what the ball can do.

The best kind meets the ramp's margin: its score is at most θ - 1 on every edge and at least θ + 1
on every non-edge. Under noisy labels it then has the Bayes risk.
"""

from hypembed.bounds.witness.model import ModelWitness
from hypembed.bounds.witness.tree import TreeWitness
from hypembed.geometry import Space
from hypembed.graphs import Graph
from hypembed.models.placement import Placement
from hypembed.problem.laws import Law
from hypembed.problem.losses import Ramp


class Witnesses:
    """The tree construction, and the user's model, which goes first if there is one."""

    def __init__(self, graph: Graph, model: Placement | None) -> None:
        self.graph, self.constructed = graph, TreeWitness(graph)
        self.supplied = None if model is None else ModelWitness(graph, model)

    def check(self, space: Space, ramp: Ramp) -> None:
        """Raise `NotApplicableError` unless an embedding in this ball meets the margin."""
        (self.supplied or self.constructed).check(space, ramp)

    def excess(self, space: Space, ramp: Ramp, law: Law) -> float:
        """How far above the Bayes risk an embedding in this ball is known to be."""
        if self.supplied is not None:
            return self.supplied.excess(space, ramp, law)
        self.constructed.check(space, ramp)
        return 0.0
