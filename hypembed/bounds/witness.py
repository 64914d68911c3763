"""A witness is an embedding that is checked to meet the ramp's margin.

Its dissimilarity is at most θ - 1 on every edge and at least θ + 1 on every non-edge. Under noisy
labels it has the Bayes risk, so a ball that holds one has no bias.
"""

from hypembed.bounds.model_witness import ModelWitness
from hypembed.bounds.tree_witness import TreeWitness
from hypembed.geometry import Space
from hypembed.graphs import Graph
from hypembed.models.embedding import Placement
from hypembed.problem.losses import Ramp


class Witnesses:
    """The tree construction, and the user's model, which goes first if there is one."""

    def __init__(self, graph: Graph, model: Placement | None) -> None:
        self.graph, self.constructed = graph, TreeWitness(graph)
        self.supplied = None if model is None else ModelWitness(graph, model)

    def check(self, space: Space, ramp: Ramp) -> None:
        """Raise `NotApplicableError` unless an embedding in this ball meets the margin."""
        (self.supplied or self.constructed).check(space, ramp)
