"""A start from a spanning tree, or from the hierarchy under a closure."""

import numpy as np

from hypembed.geometry import Factor, Space
from hypembed.graphs import Graph
from hypembed.graphs.csr import totals_at
from hypembed.support.arrays import Floats, Integers, join, map_rows, norm
from hypembed.trees.rooted import subtree_sizes, sums_from_root
from hypembed.trees.spanning import forest_parents

# The share of the radius that the leaves may take, so that training can still move them out.
_RADIUS_SHARE = 0.75
# How far a subtree strays from the plane, in units of the root of its share of the nodes.
_STRAY = 2.0
_JITTER = 0.001
# Popularity tells the levels apart, so the points need only their directions, and start close in.
_SHRINK_WITH_POPULARITY = 0.2
# Shortcuts are over half the edges of a bushy closure three levels deep, and few of most graphs'.
_LEAST_SHORTCUTS = 1 / 3
_EDGES_TRIED = 2**20


def tree_start(graph: Graph, space: Space, generator: np.random.Generator) -> Floats:
    """Each subtree gets a sector in step with its share of the nodes, at radius ln(1 / share).

    There a hyperbolic sector is about one unit wide. Sarkar's equal angles would need a radius far
    past float64's, and a radius in step with depth tears the edges of a deep tree.
    """
    if graph.is_large and graph.directed:
        parents = _nearest_ancestors(graph)
        if _has_shortcuts(graph, parents):
            return _sectors(parents, True, space, generator)
    parents = forest_parents(graph)
    return _sectors(parents, _has_shortcuts(graph, parents), space, generator)


def is_closure(graph: Graph) -> bool:
    """Whether the graph is much like a hierarchy's closure."""
    find_parents = _nearest_ancestors if graph.is_large else forest_parents
    return graph.directed and _has_shortcuts(graph, find_parents(graph))


def _nearest_ancestors(graph: Graph) -> Integers:
    """A closure's parents, in one pass and with no spanning forest. A root has -1.

    A parent is the ancestor that has the most ancestors. It must have fewer than its child, so
    that no graph gives a cycle.
    """
    count = graph.node_count
    outgoing, incoming = np.diff(graph.offsets), totals_at(graph.tails, count)
    # A hierarchy has fewer roots than leaves, which tells which way its edges point.
    rising = np.count_nonzero(outgoing) >= np.count_nonzero(incoming)
    below, above = (graph.heads, graph.tails) if rising else (graph.tails, graph.heads)
    ancestors, best = outgoing if rising else incoming, np.full(count, -1)
    for _, edges in graph.blocks():
        merits = ancestors[above[edges]]
        is_higher = merits < ancestors[below[edges]]
        np.maximum.at(best, below[edges], np.where(is_higher, merits * count + above[edges], -1))
    return np.where(best < 0, -1, best % count)


def _sectors(
    parents: Integers, has_shortcuts: bool, space: Space, generator: np.random.Generator
) -> Floats:
    radii = np.log(len(parents) / subtree_sizes(parents))
    if not has_shortcuts:
        # With no edges to far ancestors to hold them, nodes find their places only further in.
        radii /= 2
    if space.has_popularity:
        radii *= _SHRINK_WITH_POPULARITY
    vectors = [_vectors(parents, radii, factor, generator) for factor in space.factors]
    return map_rows(space.from_tangent, join(vectors), out=np.empty((len(parents), space.width)))


def _has_shortcuts(graph: Graph, parents: Integers) -> bool:
    """Whether many of the edges are shortcuts, from a node to an ancestor above its parent."""
    if not (graph.directed and graph.edge_count):
        return False
    sizes = subtree_sizes(parents)
    firsts = _sector_starts(parents, sizes, np.arange(len(parents)))
    tried: slice | Integers = slice(None)
    if graph.is_large:
        tried = np.random.default_rng(0).integers(len(graph.tails), size=_EDGES_TRIED)
    ends = np.stack([graph.heads[tried], graph.tails[tried]])
    upper, lower = np.where(firsts[ends[0]] < firsts[ends[1]], ends, ends[::-1])
    shortcuts = (firsts[lower] < firsts[upper] + sizes[upper]) & (parents[lower] != upper)
    return bool(shortcuts.mean() >= _LEAST_SHORTCUTS)


def _vectors(
    parents: Integers, radii: Floats, factor: Factor, generator: np.random.Generator
) -> Floats:
    """Tangent vectors at the origin. Each factor shuffles the sectors differently."""
    count, sizes = len(parents), subtree_sizes(parents)
    middles = _sector_starts(parents, sizes, generator.permutation(count)) + sizes / 2
    angles = 2 * np.pi * middles / count
    noise = generator.normal(size=(count, max(factor.dimension, 2)))
    noise /= norm(noise)[:, None]
    # A stray of the whole tree would only crowd it to one side.
    strays = np.where(sizes < count, _STRAY * np.sqrt(sizes / count), 0.0)
    directions = sums_from_root(parents, noise * strays[:, None])
    directions[:, 0], directions[:, 1] = np.cos(angles), np.sin(angles)
    directions *= (radii / norm(directions))[:, None]
    noise *= _JITTER
    directions += noise
    shrink = min(1.0, _RADIUS_SHARE * factor.radius / (float(radii.max()) + _JITTER))
    directions *= shrink
    return directions[:, : factor.dimension]


def _sector_starts(parents: Integers, sizes: Floats, ranks: Integers) -> Floats:
    """Each node's place in a depth-first walk that takes siblings in order of `ranks`."""
    order = np.lexsort((ranks, parents))
    before = np.cumsum(sizes[order]) - sizes[order]
    offsets = np.empty(len(parents))
    offsets[order] = before - before[np.searchsorted(parents[order], parents[order])]
    return sums_from_root(parents, offsets + (parents >= 0))
