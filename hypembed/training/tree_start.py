"""A start from a spanning tree, or from the hierarchy under a closure."""

import numpy as np

from hypembed.arrays import Floats, Integers, join, norm
from hypembed.graphs import Graph
from hypembed.spaces import Factor, Lorentz, Space
from hypembed.trees.rooted import subtree_sizes, sums_from_root
from hypembed.trees.spanning import forest_parents

# The share of the radius that the deepest node may take, so that training can still move it out.
_REACH = 0.75
# How far a subtree strays from the plane, in units of the root of its share of the nodes.
_STRAY = 2.0
_JITTER = 0.01
# Of a tree's closure, these are over a half from three levels on. Of other graphs, they are few.
_LEAST_SHORTCUTS = 1 / 3


def tree_start(graph: Graph, space: Space, generator: np.random.Generator) -> Floats:
    """Each level lies one unit further out, and each subtree has a sector in step with its size.

    Sarkar's equal angles would need a radius far past float64's. Sectors never cross at any.
    """
    parents = forest_parents(graph)
    return space.from_tangent(join([_vectors(parents, one, generator) for one in space.factors]))


def suits_tree_start(graph: Graph, space: Space) -> bool:
    """Whether the space is hyperbolic and the graph is much like a hierarchy's closure.

    There, edges to far ancestors blur the eigenvectors, while the hierarchy stays plain to see.
    On other graphs, even on trees, the spectral start does about as well or better.
    """
    hyperbolic = all(isinstance(one, Lorentz) and one.dimension > 1 for one in space.factors)
    if not (hyperbolic and graph.directed and graph.edge_count):
        return False
    parents = forest_parents(graph)
    sizes = subtree_sizes(parents)
    firsts = _sector_starts(parents, sizes, np.arange(len(parents)))
    ends = np.stack([graph.heads, graph.tails])
    upper, lower = np.where(firsts[ends[0]] < firsts[ends[1]], ends, ends[::-1])
    shortcuts = (firsts[lower] < firsts[upper] + sizes[upper]) & (parents[lower] != upper)
    return bool(shortcuts.mean() >= _LEAST_SHORTCUTS)


def _vectors(parents: Integers, factor: Factor, generator: np.random.Generator) -> Floats:
    """Tangent vectors at the origin. Each factor deals the sectors in an order of its own."""
    count, sizes = len(parents), subtree_sizes(parents)
    middles = _sector_starts(parents, sizes, generator.permutation(count)) + sizes / 2
    angles = 2 * np.pi * middles / count
    noise = generator.normal(size=(count, max(factor.dimension, 2)))
    noise /= norm(noise)[:, None]
    # A lone root is the origin, and several stand round it.
    steps = np.where(sizes < count, 1.0, 0.0)
    directions = sums_from_root(parents, noise * (_STRAY * steps * np.sqrt(sizes / count))[:, None])
    directions[:, 0], directions[:, 1] = np.cos(angles), np.sin(angles)
    depths = sums_from_root(parents, steps)
    vectors: Floats = directions * (depths / norm(directions))[:, None] + _JITTER * noise
    step = min(1.0, _REACH * factor.radius / max(float(depths.max()), 1.0))
    return step * vectors[:, : factor.dimension]


def _sector_starts(parents: Integers, sizes: Floats, ranks: Integers) -> Floats:
    """Each node's place in a depth-first walk that takes siblings in order of `ranks`."""
    order = np.lexsort((ranks, parents))
    before = np.cumsum(sizes[order]) - sizes[order]
    offsets = np.empty(len(parents))
    offsets[order] = before - before[np.searchsorted(parents[order], parents[order])]
    return sums_from_root(parents, offsets + (parents >= 0))
