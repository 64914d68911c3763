"""Splitters: what to hide from a learner, so that finding it again is a fair test."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

import numpy as np

from hypembed.graphs.graph import Graph
from hypembed.graphs.splits import draw_edges, hold_out
from hypembed.graphs.statistics import cycle_count
from hypembed.support.arrays import Integers
from hypembed.support.errors import check_count, check_fraction

Part = TypeVar("Part")


class Splitter(ABC, Generic[Part]):
    """Divides a graph's edges or nodes into a part that a learner sees, and a hidden part.

    Attributes:
        name: Its key in saved files.
        uniform: Whether each edge or node is as likely to be hidden as any other. Certificates
            need that.
    """

    name: ClassVar[str] = "own"
    uniform: ClassVar[bool] = False

    @abstractmethod
    def split(self, graph: Graph, generator: np.random.Generator) -> tuple[Part, Part]:
        """The part that remains, and the part that is hidden."""


class EdgeSplitter(Splitter[Graph]):
    """Hides edges. Both parts are graphs on all of the nodes."""

    def can_split(self, graph: Graph) -> bool:
        """Whether the graph has an edge of the kind that this hides."""
        return graph.edge_count > 1

    def next_round(self, graph: Graph, kept: Graph) -> Graph:
        """The graph to split for more examples, after `graph` was split and `kept` remained."""
        return graph

    def heads(self, graph: Graph) -> Integers:
        """The nodes that may have lost an edge in this way."""
        return np.arange(graph.node_count)

    def missing_count(self, graph: Graph, share: float) -> float:
        """How many edges went in this way, if that share of all true edges is missing at random."""
        return graph.edge_count * share / (1 - share)

    def assumption(self, share: float) -> str:
        """What makes the hidden edges stand for the missing ones, as a clause."""
        return f"{100 * share:g}% of the true links are missing, at random"


@dataclass(frozen=True)
class RandomEdges(EdgeSplitter):
    """A share of the edges, drawn uniformly. An edge may go while the opposite one stays."""

    name = "any_edges"
    uniform = True

    share: float = 0.1

    def __post_init__(self) -> None:
        check_fraction("share", self.share)

    def split(self, graph: Graph, generator: np.random.Generator) -> tuple[Graph, Graph]:
        hidden, kept = draw_edges(graph, self.share, generator)
        return kept, hidden


@dataclass(frozen=True)
class SpareEdges(EdgeSplitter):
    """Edges from outside a random spanning forest, so that every component stays whole.

    It hides a share of the edges or, if `count` is given, that many joined pairs. Opposite edges
    go together.
    """

    name = "spare_edges"

    share: float = 0.1
    count: int | None = None

    def __post_init__(self) -> None:
        check_fraction("share", self.share)
        if self.count is not None:
            check_count("count", self.count)

    def split(self, graph: Graph, generator: np.random.Generator) -> tuple[Graph, Graph]:
        count = self.count or max(1, round(self.share * graph.edge_count))
        return hold_out(graph, count, generator)

    def can_split(self, graph: Graph) -> bool:
        return cycle_count(graph) > 0


@dataclass(frozen=True)
class SecondParents(EdgeSplitter):
    """In a hierarchy's direct edges, one parent each of a share of the nodes that have several.

    No chain of the remaining edges implies a hidden one.
    """

    name = "second_parents"

    # Few nodes have a second parent, so a tenth of them would be too few to learn from.
    share: float = 0.5

    def __post_init__(self) -> None:
        check_fraction("share", self.share)

    def split(self, graph: Graph, generator: np.random.Generator) -> tuple[Graph, Graph]:
        parent_counts = np.diff(graph.offsets)
        several = np.flatnonzero(parent_counts > 1)
        heads = generator.permutation(several)[: int(np.ceil(self.share * len(several)))]
        hidden = np.zeros(len(graph.tails), dtype=bool)
        hidden[graph.offsets[heads] + generator.integers(parent_counts[heads])] = True
        return graph.with_edges(~hidden), graph.with_edges(hidden)

    def can_split(self, graph: Graph) -> bool:
        return bool(np.diff(graph.offsets).max() > 1)

    def missing_count(self, graph: Graph, share: float) -> float:
        # A node that lost its only parent would show as a root.
        parents = np.diff(graph.offsets)
        return float(parents[parents > 1].sum()) * share / (1 - share)

    def assumption(self, share: float) -> str:
        return f"{super().assumption(share)}, and look like the second parents that are known"


@dataclass(frozen=True)
class NewLeaves(EdgeSplitter):
    """In a hierarchy's direct edges, every parent of a share of the leaves, as if they were new."""

    name = "new_leaves"

    share: float = 0.1

    def __post_init__(self) -> None:
        check_fraction("share", self.share)

    def split(self, graph: Graph, generator: np.random.Generator) -> tuple[Graph, Graph]:
        leaves = generator.permutation(np.setdiff1d(graph.heads, graph.tails))
        hidden = np.isin(graph.heads, leaves[: max(1, round(self.share * len(leaves)))])
        return graph.with_edges(~hidden), graph.with_edges(hidden)

    def heads(self, graph: Graph) -> Integers:
        return np.flatnonzero(graph.degrees == 0)

    def missing_count(self, graph: Graph, share: float) -> float:
        # Every parent of a leaf is known, so none is missing beside those that are hidden.
        return 0.0

    def assumption(self, share: float) -> str:
        return "the new term is like the leaves that the hierarchy has"
