"""`split_edges`: training and test edges for link prediction."""

from dataclasses import dataclass, field
from typing import Any

from hypembed.graphs import Graph
from hypembed.graphs.splits import on_linked_nodes, split_sizes
from hypembed.graphs.splitters import SpareEdges
from hypembed.graphs.times import LatestEdges, cut_at, format_time, times_of
from hypembed.readers import GraphLike, as_graph
from hypembed.support.arrays import random_stream
from hypembed.support.errors import InputError, check_fraction, warn
from hypembed.support.results import NOT_PRINTED, Result

NOTHING_TO_HOLD_OUT = (
    "this graph is a tree or a forest, so each held-out edge would cut it in two and nothing could "
    'predict it: run `compare` with `protocol="samples"` or `protocol="reconstruction"` instead'
)


@dataclass(frozen=True)
class Split(Result):
    """Training edges and test edges.

    At random, they have the same nodes and share no pair of nodes, in either direction.
    The counts are then of joined pairs, so opposite edges count once: `requested` were asked for,
    `possible` lie outside a spanning forest, and the lesser, `taken`, are in `test`.

    By time, the counts are of edges, and `train` has only the nodes that had an edge by then.

    Attributes:
        cut_off: The last time in `train`, in words. `cut_off_time` has it as the graph holds it.
        unseen_links: The test edges that touch a node which `train` lacks.
    """

    train: Graph = field(metadata=NOT_PRINTED)
    test: Graph = field(metadata=NOT_PRINTED)
    requested: int
    possible: int
    taken: int
    cut_off: str | None = None
    cut_off_time: float | None = None
    unseen_links: int = 0

    def as_dict(self) -> dict[str, Any]:
        edges = {"train_edges": self.train.edge_count, "test_edges": self.test.edge_count}
        return edges | super().as_dict()


def split_edges(
    graph: GraphLike, held_out: float = 0.1, *, seed: int = 0, by_time: bool = False
) -> Split:
    """Hold out about that share of the edges, keeping a random spanning forest for training.

    The forest keeps every component whole, so no test edge asks about a node that training could
    not place. Edges on few cycles are thereby held out less often: the split is not uniform.

    With `by_time`, the latest edges of a dated graph are held out, and nothing is random. Edges of
    equal time stay on one side of the cut.
    """
    graph = as_graph(graph)
    if by_time:
        return _split_by_time(graph, held_out)
    requested, possible = split_sizes(graph, held_out)
    if not possible:
        raise InputError(NOTHING_TO_HOLD_OUT)
    if possible < requested:
        warn(
            f"only {possible:,} of the {requested:,} edges asked for could be held out: "
            "the others keep the graph connected"
        )
    generator = random_stream(seed)
    train, test = SpareEdges(count=requested).split(graph, generator)
    return Split(train, test, requested, possible, taken=min(requested, possible))


def _split_by_time(graph: Graph, held_out: float) -> Split:
    cut_off = LatestEdges(check_fraction("held_out", held_out)).cut_off(graph)
    earlier, test = cut_at(graph, cut_off)
    if graph.weights and not earlier.weights:
        warn(
            "the weights were dropped, since a repeated edge's weight would give the future away: "
            'pass `weights="ignore"` to say so'
        )
    train, between_seen = on_linked_nodes(earlier, test)
    times = times_of(graph)
    return Split(
        train,
        test,
        requested=max(1, round(held_out * graph.edge_count)),
        possible=graph.with_edges(times > times.min()).edge_count,
        taken=test.edge_count,
        cut_off=format_time(cut_off, graph.time_unit),
        cut_off_time=cut_off,
        unseen_links=test.edge_count - between_seen.edge_count,
    )
