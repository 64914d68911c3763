"""Ever coarser copies of a graph. Moving one of their nodes carries a whole community."""

from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from hypembed.graphs import Graph
from hypembed.kernels.coarsening import group_nodes
from hypembed.support.arrays import Floats, Integers

Matrix: TypeAlias = "sparse.csr_array[np.float64]"

# A node with no edge counts as having this much of one.
_LEAST_MASS = 0.5
_FEWEST_NODES = 30
_HEAVIEST_SHARE = 0.05
# A level that keeps more of the nodes than this is not worth its sweeps.
_MOST_KEPT = 0.85
# Light nodes choose first, and masses that differ by less than this share may change places.
_SHUFFLE = 0.3


class Level(NamedTuple):
    """An undirected graph whose nodes stand for groups of the original's.

    Attributes:
        masses: The sum of the original degrees in each node.
        groups: For each node of the next finer level, its node here. None in the original.
    """

    edges: Matrix
    masses: Floats
    groups: Integers | None = None

    @property
    def size(self) -> int:
        return int(self.edges.nnz) + len(self.masses)


def finest_level(graph: Graph) -> Level:
    """An edge of less than the mean strength counts as that part of an edge."""
    graph, weights = graph.undirected(), None
    if graph.strengths is not None and graph.edge_count:
        relative = graph.strengths / graph.strengths.max()
        weights = np.minimum(relative / relative.mean(), 1.0)
    edges = graph.adjacency(weights)
    return Level(edges, np.maximum(edges.sum(axis=1), _LEAST_MASS))


def coarsened(finest: Level, generator: np.random.Generator) -> list[Level]:
    """The levels from the finest to the coarsest."""
    levels = [finest]
    while (count := len(levels[-1].masses)) > _FEWEST_NODES:
        groups = _groups(levels[-1], generator)
        if groups.max() >= _MOST_KEPT * count:
            break
        members = sparse.csr_array((np.ones(count), (groups, np.arange(count))))
        edges = sparse.csr_array(members @ levels[-1].edges @ members.T)
        between = sparse.csr_array(edges - sparse.diags_array(edges.diagonal()))
        masses = np.bincount(groups, levels[-1].masses).astype(float)
        levels.append(Level(between, masses, groups))
    return levels


def sparse_rows(edges: Matrix) -> tuple[Integers, Integers, Floats]:
    """In the one set of types that the kernels are compiled for."""
    return edges.indptr.astype(np.int64), edges.indices.astype(np.int32), edges.data.astype(float)


def _groups(level: Level, generator: np.random.Generator) -> Integers:
    masses, leaders = level.masses.copy(), np.full(len(level.masses), -1)
    order = np.argsort(masses * (1 + _SHUFFLE * generator.random(len(masses))))
    group_nodes(*sparse_rows(level.edges), order, _HEAVIEST_SHARE * masses.sum(), masses, leaders)
    return np.unique(leaders, return_inverse=True)[1]
