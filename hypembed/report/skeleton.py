"""What a drawing takes from the graph: which nodes and edges matter most, and its branches."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csgraph

from hypembed.graphs import Graph
from hypembed.support.arrays import Floats, Integers
from hypembed.trees.rooted import subtree_sizes, sums_from_root
from hypembed.trees.spanning import forest_parents

# A graph is drawn as a closure if this share of its edges skip a level. Most closures have more.
_LEAST_IMPLIED = 1 / 3
_MOST_EDGES_IN_A_TREE = 1.1  # For each node.
_BRANCHES = 9
_LARGEST_BRANCH = 1 / 3
_EDGES_PER_ROW = 10


@dataclass(frozen=True)
class Skeleton:
    """The rows and edges of a graph, the most important first.

    Attributes:
        edges: Of shape (count, 2). A spanning forest comes first, from its roots down.
        branches: For each row, 0, or the number of its branch from 1, the largest first.
        tops: The row at the head of each branch.
        standing: What the first rows have, in words, or nothing if their order is random.
        legend: In a figure, the text for each number. The user's classes may replace the branches.
        implied: How many edges were left out because a path of others implies them.
        omitted: How many more were left out for room.
    """

    rows: Integers
    edges: Integers
    branches: Integers
    implied: int = 0
    omitted: int = 0
    tops: tuple[int, ...] = ()
    standing: str = ""
    legend: dict[int, str] = field(default_factory=dict)

    @classmethod
    def bare(cls, count: int) -> "Skeleton":
        """Nodes with no edges, in a shuffled order."""
        rows = np.random.default_rng(0).permutation(count)
        return cls(rows, np.zeros((0, 2), dtype=np.int64), np.zeros(count, dtype=np.int64))

    @classmethod
    def of(cls, graph: Graph) -> "Skeleton":
        if not graph.edge_count:
            return cls.bare(graph.node_count)
        generator = np.random.default_rng(0)
        parents = forest_parents(graph)
        sizes = subtree_sizes(parents)
        direct = _without_implied(graph, parents)
        tops = _branch_tops(parents, sizes)
        marks = np.zeros(graph.node_count)
        marks[tops] = np.arange(1, len(tops) + 1)
        # In a tree, a node matters for what hangs from it. Elsewhere, it does for its degree.
        tree_like = direct.edge_count < _MOST_EDGES_IN_A_TREE * graph.node_count
        importance = sizes if tree_like else graph.degrees
        rows = np.lexsort((generator.random(graph.node_count), -importance))
        implied = graph.edge_count - direct.edge_count
        branches = sums_from_root(parents, marks).astype(np.int64)
        edges = _ranked_edges(direct, parents, rows, generator)
        standing = "more nodes under it" if tree_like else "more links"
        return cls(rows, edges, branches, implied, tops=tuple(tops.tolist()), standing=standing)

    def around(self, rows: Integers) -> "Skeleton":
        """This skeleton, with these rows first, and then a fair number of the edges at them."""
        ranks = np.full(len(self.rows), len(rows))
        ranks[rows] = np.arange(len(rows))
        nearest = ranks[self.edges].min(axis=1)
        nearest[np.argsort(nearest, kind="stable")[_EDGES_PER_ROW * len(rows) :]] = len(rows)
        return replace(
            self,
            rows=self.rows[np.argsort(ranks[self.rows], kind="stable")],
            edges=self.edges[np.argsort(nearest, kind="stable")],
            standing="nearer the centre" if len(rows) and self.standing else self.standing,
        )

    def thinned(self, most_rows: int, most_edges: int) -> "Skeleton":
        """The most important rows and edges. Half of the rows are a fair sample of the others."""
        rows = self.rows
        if len(rows) > most_rows:
            first, others = np.split(rows, [most_rows // 2])
            sample = np.random.default_rng(0).permutation(others)[: most_rows - len(first)]
            rows = np.concatenate([first, sample])
        edges = self.edges[np.isin(self.edges, rows).all(axis=1)][:most_edges]
        omitted = self.omitted + len(self.edges) - len(edges)
        return replace(self, rows=rows, edges=edges, omitted=omitted)

    def describe(self) -> str:
        """What a reader must know of the colours, and of what is left out."""
        sentences = []
        drawn = len(self.edges)
        if self.tops:
            sentences.append("Colours mark the largest branches of a spanning tree.")
        if len(self.rows) < len(self.branches):
            sentences.append(
                f"Of {len(self.branches):,} nodes, {len(self.rows):,} are drawn: "
                "half for their standing in the graph, and half at random."
            )
        if self.implied:
            sentences.append(f"The {self.implied:,} edges that others imply are left out.")
        if self.omitted:
            rest = "the other " if self.implied else ""
            sentences.append(f"Of {rest}{drawn + self.omitted:,} edges, {drawn:,} are drawn.")
        return " ".join(sentences)


def _in_forest(heads: Integers, tails: Integers, parents: Integers) -> NDArray[np.bool_]:
    return np.asarray((parents[heads] == tails) | (parents[tails] == heads))


def _without_implied(graph: Graph, parents: Integers) -> Graph:
    """A closure's transitive reduction, or any other graph as it is."""
    if not graph.directed:
        return graph
    heads, tails = graph.heads, graph.tails
    # Round a cycle, edges imply each other, and not all of them can go.
    if csgraph.connected_components(graph.adjacency(), connection="strong")[0] < graph.node_count:
        return graph
    implied = np.zeros(len(heads), dtype=bool)
    # The edges may point up or down. Most shortcuts pass a parent, and are cheap to find so.
    for ends in (heads, tails):
        between = np.where(parents[ends] < 0, ends, parents[ends])
        implied |= (graph.find_edges(heads, between) >= 0) & (graph.find_edges(between, tails) >= 0)
    if implied.mean() < _LEAST_IMPLIED:
        return graph
    rest = graph.with_edges(~implied).adjacency()
    found = graph.find_edges(*rest.multiply(rest @ graph.adjacency()).nonzero())
    implied[found] = True
    return graph.with_edges(~implied)


def _branch_tops(parents: Integers, sizes: Floats) -> Integers:
    """The heads of the largest subtrees, among those that are not most of the graph."""
    small = sizes <= _LARGEST_BRANCH * len(parents)
    tops = np.flatnonzero(small & (sizes > 1) & ((parents < 0) | ~small[parents]))
    return tops[np.argsort(-sizes[tops], kind="stable")[:_BRANCHES]]


def _ranked_edges(
    graph: Graph, parents: Integers, rows: Integers, generator: np.random.Generator
) -> Integers:
    heads, tails, _ = graph.edge_rows()
    ranks = np.argsort(rows)
    lesser = np.maximum(ranks[heads], ranks[tails])
    others = len(rows) + generator.random(len(heads))
    order = np.argsort(np.where(_in_forest(heads, tails, parents), lesser, others))
    return np.stack([heads[order], tails[order]], axis=1)
