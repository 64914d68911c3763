"""A start for new nodes, beside the placed ones that they are joined to."""

import numpy as np
from scipy.sparse import csgraph

from hypembed.geometry import Factor, Space
from hypembed.graphs import Graph
from hypembed.support.arrays import Floats, Integers, join, norm
from hypembed.support.errors import warn
from hypembed.training.starts.choice import random_start

# Equal points have no direction in which to part. This is a share of the longest step.
_JITTER = 0.01


def attached_start(
    graph: Graph, space: Space, placed: Floats, generator: np.random.Generator
) -> Floats:
    """A point for every node of the graph, whose first nodes are `placed`."""
    points = random_start(graph, space, generator)
    points[: len(placed)] = placed
    anchors = _anchors(graph.undirected(), norm(space.radii(placed)))
    attached = len(placed) + np.flatnonzero(anchors >= 0)
    chart = space.to_chart(placed[anchors[anchors >= 0]])
    parts = [_jittered(factor, chart[:, at], generator) for factor, at in space.columns()]
    points[attached] = space.from_chart(join(parts))
    if len(strays := len(placed) + np.flatnonzero(anchors < 0)):
        warn(
            f"no path joins the model's nodes to {len(strays):,} of the new ones, such as "
            f"{graph.names[strays[0]]!r}, so their places among them mean nothing"
        )
    return points


def _anchors(graph: Graph, radii: Floats) -> Integers:
    """For each new node, the placed one to start at, or -1 if no path leads to any.

    A mean of neighbours may be near none of them. So it is the most specific neighbour: the one
    with the fewest edges, and then the farthest out, which among ancestors is the parent. A node
    with no placed neighbour follows the nearest that has one.
    """
    old = len(radii)
    crossing = (graph.heads >= old) & (graph.tails < old)
    heads, tails = graph.heads[crossing] - old, graph.tails[crossing]
    order = np.lexsort((-radii[tails], graph.degrees[tails], heads))
    joined, firsts = np.unique(heads[order], return_index=True)
    anchors = np.full(graph.node_count - old, -1)
    if not len(joined):
        return anchors
    anchors[joined] = tails[order][firsts]
    nearest = csgraph.dijkstra(
        graph.adjacency()[old:, old:], indices=joined, min_only=True, return_predecessors=True
    )[2]
    return np.where(nearest >= 0, anchors[nearest.clip(min=0)], -1)


def _jittered(factor: Factor, chart: Floats, generator: np.random.Generator) -> Floats:
    length = _JITTER * min(factor.unit_longest_step, factor.unit_radius)
    noise = generator.normal(size=chart.shape) * (length / np.sqrt(factor.width))
    moved: Floats = chart + noise / factor.magnification(chart)
    confined: Floats = factor.confine(moved)
    return confined
