"""Holding edges out for link prediction."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hypembed.graphs.forests import minimum_forest
from hypembed.graphs.graph import Graph
from hypembed.graphs.reading import GraphLike, as_graph
from hypembed.graphs.statistics import describe
from hypembed.support.arrays import Integers
from hypembed.support.errors import InputError, check_count, check_fraction, warn
from hypembed.support.results import NOT_PRINTED, Result

NOTHING_TO_HOLD_OUT = (
    "this graph is a tree or a forest, so each held-out edge would cut it in two and nothing could "
    "predict it: compare with --protocol samples or --protocol reconstruction instead"
)


@dataclass(frozen=True)
class Split(Result):
    """Two graphs on the same nodes that share no pair of nodes, in either direction.

    The counts are of joined pairs, so opposite edges count once: `requested` were asked for,
    `possible` lie outside a spanning forest, and the lesser, `taken`, are in `test`.
    """

    train: Graph = field(metadata=NOT_PRINTED)
    test: Graph = field(metadata=NOT_PRINTED)
    requested: int
    possible: int

    @property
    def taken(self) -> int:
        return min(self.requested, self.possible)

    def as_dict(self) -> dict[str, Any]:
        edges = {"train_edges": self.train.edge_count, "test_edges": self.test.edge_count}
        return edges | super().as_dict() | {"taken": self.taken}


def split_edges(graph: GraphLike, held_out: float = 0.1, *, seed: int = 0) -> Split:
    """Hold out about that share of the edges, keeping a random spanning forest for training.

    The forest keeps every component whole, so no test edge asks about a node that training could
    not place. Edges on few cycles are thereby held out less often: the split is not uniform.
    """
    graph = as_graph(graph)
    requested, possible = split_sizes(graph, held_out)
    if not possible:
        raise InputError(NOTHING_TO_HOLD_OUT)
    if possible < requested:
        warn(
            f"only {possible:,} of the {requested:,} edges asked for could be held out: "
            "the others keep the graph connected"
        )
    generator = np.random.default_rng(check_count("seed", seed, least=0))
    return Split(*hold_out(graph, requested, generator), requested, possible)


def hold_out(graph: Graph, count: int, generator: np.random.Generator) -> tuple[Graph, Graph]:
    """The graph less so many joined pairs from outside a random spanning forest, and those."""
    pairs, pair_of_edge = joined_pairs(graph)
    spare = np.flatnonzero(~_in_random_forest(pairs, graph.node_count, generator))
    held = np.isin(pair_of_edge, generator.permutation(spare)[:count], kind="table")
    return graph.with_edges(~held), graph.with_edges(held)


def divide(graph: Graph, share: float, generator: np.random.Generator) -> tuple[Graph, Graph]:
    """A uniform draw of that share of the joined pairs, and at least one; then the others.

    With equal generators, a smaller share is part of a larger one.
    """
    pairs, pair_of_edge = joined_pairs(graph)
    drawn = generator.permutation(len(pairs))[pair_of_edge] < max(1, round(share * len(pairs)))
    return graph.with_edges(drawn), graph.with_edges(~drawn)


def draw_edges(graph: Graph, share: float, generator: np.random.Generator) -> tuple[Graph, Graph]:
    """`divide`, but a directed edge is drawn apart from the opposite one."""
    if not graph.directed:
        return divide(graph, share, generator)
    drawn = generator.permutation(graph.edge_count) < share * graph.edge_count
    return graph.with_edges(drawn), graph.with_edges(~drawn)


def merged(*parts: Graph) -> Graph:
    """All the edges of graphs on the same nodes, without their weights."""
    heads = np.concatenate([part.heads for part in parts])
    tails = np.concatenate([part.tails for part in parts])
    return Graph.from_rows(parts[0].names, heads, tails, directed=parts[0].directed)


def joined_pairs(graph: Graph) -> tuple[Integers, Integers]:
    """A key for each joined pair of nodes, in rising order, and which of them each edge joins."""
    lower = np.minimum(graph.heads, graph.tails).astype(np.int64)
    keys = lower * graph.node_count + np.maximum(graph.heads, graph.tails)
    return np.unique(keys, return_inverse=True)


def shared_pairs(first: Graph, second: Graph) -> Integers:
    """The rows of each edge of `first` whose ends `second` joins too, in either direction."""
    heads, tails, _ = first.edge_rows()
    shared = (second.find_edges(heads, tails) >= 0) | (second.find_edges(tails, heads) >= 0)
    return np.stack([heads[shared], tails[shared]], axis=1)


def split_sizes(graph: Graph, held_out: float) -> tuple[int, int]:
    """How many joined pairs that share asks for, and how many a spanning forest leaves over."""
    held_out = check_fraction("held_out", held_out)
    undirected = graph.undirected()
    return max(1, round(held_out * undirected.edge_count)), describe(undirected).cycles


def _in_random_forest(
    pairs: Integers, node_count: int, generator: np.random.Generator
) -> NDArray[np.bool_]:
    """Mark the minimum spanning forest under random distinct costs, which also label the pairs."""
    order = generator.permutation(len(pairs))
    costs = np.arange(1.0, len(pairs) + 1)
    matrix = sparse.csr_array(
        (costs, np.divmod(pairs[order], node_count)), shape=(node_count, node_count)
    )
    chosen = np.zeros(len(pairs), dtype=bool)
    chosen[order[minimum_forest(matrix).data.astype(np.int64) - 1]] = True
    return chosen
