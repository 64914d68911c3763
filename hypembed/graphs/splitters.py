"""Ways in which edges go missing. To hide edges in the same way makes a test of finding them."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from hypembed.graphs.graph import Graph
from hypembed.graphs.hierarchy import hide_parents
from hypembed.graphs.splits import draw_edges, hold_out
from hypembed.support.arrays import Integers

_HIDDEN_SHARE = 0.1
# Few nodes have a second parent, so a tenth of them would be too few to learn from.
_SHARE_OF_SECOND_PARENTS = 0.5


class EdgeSplitter(ABC):
    name: ClassVar[str]
    # Whether every edge is as likely to be hidden as any other, as when edges go missing at random.
    uniform: ClassVar[bool] = False

    @abstractmethod
    def split(self, graph: Graph, generator: np.random.Generator) -> tuple[Graph, Graph]:
        """The edges that remain, and those that are hidden."""

    def heads(self, graph: Graph) -> Integers:
        """The nodes that may have lost an edge in this way."""
        return np.arange(graph.node_count)

    def missing_count(self, graph: Graph, share: float) -> float:
        """How many edges went in this way, if that share of all true edges is missing at random."""
        return graph.edge_count * share / (1 - share)

    def assumption(self, share: float) -> str:
        """What makes the hidden edges stand for the missing ones, as a clause."""
        return f"{100 * share:g}% of the true links are missing, at random"


class RandomEdges(EdgeSplitter):
    """A tenth of the edges, drawn uniformly. An edge may go while the opposite one stays."""

    name, uniform = "any_edges", True

    def split(self, graph: Graph, generator: np.random.Generator) -> tuple[Graph, Graph]:
        return draw_edges(graph, _HIDDEN_SHARE, generator)[::-1]


class SpareEdges(EdgeSplitter):
    """A tenth of the edges, from outside a spanning forest, as `split_edges` holds them out."""

    name = "spare_edges"

    def split(self, graph: Graph, generator: np.random.Generator) -> tuple[Graph, Graph]:
        return hold_out(graph, max(1, round(_HIDDEN_SHARE * graph.edge_count)), generator)


class SecondParents(EdgeSplitter):
    """In a hierarchy's direct edges, one parent each of half the nodes that have several."""

    name = "second_parents"

    def split(self, graph: Graph, generator: np.random.Generator) -> tuple[Graph, Graph]:
        return hide_parents(graph, _SHARE_OF_SECOND_PARENTS, generator)

    def missing_count(self, graph: Graph, share: float) -> float:
        # A node that lost its only parent would show as a root.
        parents = np.diff(graph.offsets)
        return float(parents[parents > 1].sum()) * share / (1 - share)

    def assumption(self, share: float) -> str:
        return f"{super().assumption(share)}, and look like the second parents that are known"


class NewLeaves(EdgeSplitter):
    """In a hierarchy's direct edges, every parent of a tenth of the leaves, as if they were new."""

    name = "new_leaves"

    def split(self, graph: Graph, generator: np.random.Generator) -> tuple[Graph, Graph]:
        leaves = generator.permutation(np.setdiff1d(graph.heads, graph.tails))
        hidden = np.isin(graph.heads, leaves[: max(1, round(_HIDDEN_SHARE * len(leaves)))])
        return graph.with_edges(~hidden), graph.with_edges(hidden)

    def heads(self, graph: Graph) -> Integers:
        return np.flatnonzero(graph.degrees == 0)

    def missing_count(self, graph: Graph, share: float) -> float:
        # Every parent of a leaf is known, so none is missing beside those that are hidden.
        return 0.0

    def assumption(self, share: float) -> str:
        return "the new term is like the leaves that the hierarchy has"


SPLITTERS = {way.name: way for way in (RandomEdges(), SpareEdges(), SecondParents(), NewLeaves())}
