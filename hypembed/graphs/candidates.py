"""The links that a graph may be missing."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hypembed.graphs.closure import closure_of
from hypembed.graphs.graph import Graph
from hypembed.support.arrays import Integers


@dataclass(frozen=True, eq=False)
class CandidateLinks:
    """The pairs of nodes that have no edge, and could have one.

    In a `hierarchy`, whose `edges` are the direct ones, a node and its ancestor are no candidate
    in either order: the link upward is implied, and the one downward would close a cycle.
    """

    edges: Graph
    hierarchy: bool = False

    @cached_property
    def known(self) -> Graph:
        """The edges, and those that they imply."""
        return closure_of(self.edges) if self.hierarchy else self.edges

    @cached_property
    def settled(self) -> Graph:
        """The pairs that are no candidates, as a graph."""
        return self.known.undirected() if self.hierarchy else self.edges

    def contains(self, heads: Integers, tails: Integers) -> NDArray[np.bool_]:
        """Whether each pair of rows is a candidate."""
        possible = (heads != tails) & ~self.edges.names.on_one_side(heads, tails)
        held: NDArray[np.bool_] = possible & (self.settled.find_edges(heads, tails) < 0)
        return held

    def contains_unordered(self, heads: Integers, tails: Integers) -> NDArray[np.bool_]:
        """`contains`, but an undirected pair counts only from its earlier row."""
        held: NDArray[np.bool_] = self.contains(heads, tails) & (
            self.edges.directed | (heads < tails)
        )
        return held
