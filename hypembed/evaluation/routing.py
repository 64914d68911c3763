"""Whether a model is a map to steer by: can a message find its way with no other knowledge?"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csgraph

from hypembed.evaluation.blocks import choose_rows, map_blocks, ratio_error
from hypembed.graphs import Graph
from hypembed.models.provenance import aligned, read_like
from hypembed.models.scorer import Scorer
from hypembed.readers import GraphLike
from hypembed.support.arrays import Floats, Integers, random_stream
from hypembed.support.errors import InputError
from hypembed.support.results import Result


@dataclass(frozen=True)
class Routing(Result):
    """Greedy routes to `targets` nodes, from every other node of their components.

    `success` is the share of those `pairs` whose message arrives. `stretch` is the mean, over the
    ones that do, of the hops taken over the fewest possible. `success_error` is a standard error
    if the targets were sampled, and 0 if all were scored.
    """

    success: float
    stretch: float
    targets: int
    pairs: int
    success_error: float


def greedy_routing(
    model: Scorer,
    graph: GraphLike,
    *,
    targets: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> Routing:
    """Pass messages along edges, each time to the neighbour that is nearest to the target.

    A message is lost if it comes back to a node. Directions and weights are ignored. With
    popularity, nearest means by the model's score from the target, which favours popular nodes.

    Args:
        model: The model, matched to the graph by name.
        graph: The graph whose edges carry the messages. A source that is not yet a `Graph` is
            read as the model's was.
        targets: Route to a random sample of this many nodes, with an error bar, in place of all.
        seed: Fixes that sample.
        threads: By default, one for each core.
        progress: Whether to show a bar. By default, only a terminal gets one.
    """
    graph = aligned(read_like(model, graph), model).undirected()
    if not graph.edge_count:
        raise InputError("the graph has no edge, so no route to follow: give one that has")
    adjacency, joined = graph.adjacency(), np.flatnonzero(graph.degrees)
    generator = random_stream(seed)
    rows = choose_rows(joined, targets, "targets", generator)

    def route(target: int, scores: Floats) -> tuple[float, ...]:
        hops = _hops(_next_nodes(graph, joined, target, scores), target)
        _, parents = csgraph.breadth_first_order(adjacency, target)
        fewest = _hops(np.where(parents < 0, np.arange(len(parents)), parents), target)
        arrived = hops > 0
        stretches = hops[arrived] / fewest[arrived]
        return int(np.count_nonzero(fewest)), len(stretches), float(stretches.sum())

    def route_block(block: Integers, scores: Floats) -> list[tuple[float, ...]]:
        return [route(target, line) for target, line in zip(block, scores, strict=True)]

    blocks = map_blocks(route_block, model, rows, "routing", threads, progress)
    sent, arrived, stretches = np.concatenate(list(blocks)).T
    return Routing(
        success=float(arrived.sum() / sent.sum()),
        stretch=float(stretches.sum() / arrived.sum()),
        targets=len(rows),
        pairs=int(sent.sum()),
        success_error=ratio_error(arrived, sent, len(joined)),
    )


def _next_nodes(graph: Graph, joined: Integers, target: int, scores: Floats) -> Integers:
    """Where each node sends the message: of equally near neighbours, to the earliest."""
    scores[target] = -math.inf
    offered, firsts = scores[graph.tails], graph.offsets[joined]
    least = np.repeat(np.minimum.reduceat(offered, firsts), graph.degrees[joined])
    best, onward = np.flatnonzero(offered == least), np.arange(graph.node_count)
    onward[joined] = graph.tails[best[np.searchsorted(best, firsts)]]
    onward[target] = target
    return onward


def _hops(onward: Integers, target: int) -> Integers:
    """The hops from each node to the target, or 0 if it never gets there.

    Each round doubles the length of every leap, and ends the count once no more nodes arrive.
    """
    hops, arrived = (np.arange(len(onward)) != target).astype(np.int64), 0
    while (count := np.count_nonzero(onward == target)) > arrived:
        hops, onward, arrived = hops + hops[onward], onward[onward], int(count)
    return np.where(onward == target, hops, 0)
