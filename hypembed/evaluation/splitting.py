"""`split_edges`: training and test edges for link prediction."""

from dataclasses import dataclass, field
from typing import Any

from hypembed.graphs import Graph
from hypembed.graphs.splits import split_sizes
from hypembed.graphs.splitters import SpareEdges
from hypembed.readers import GraphLike, as_graph
from hypembed.support.arrays import random_stream
from hypembed.support.errors import InputError, warn
from hypembed.support.results import NOT_PRINTED, Result

NOTHING_TO_HOLD_OUT = (
    "this graph is a tree or a forest, so each held-out edge would cut it in two and nothing could "
    'predict it: compare with `protocol="samples"` or `protocol="reconstruction"` instead'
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
    generator = random_stream(seed)
    return Split(*SpareEdges(count=requested).split(graph, generator), requested, possible)
