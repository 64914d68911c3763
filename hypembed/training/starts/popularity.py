"""Where each node's popularity starts, and how fast it moves. Both follow from its degree."""

import numpy as np

from hypembed.graphs import Graph
from hypembed.graphs.csr import totals_at
from hypembed.problem.problem import Problem
from hypembed.support.arrays import Floats

# With no geometry, the best popularity would be the log of the degree. Geometry explains a part.
_SHARE_OF_LOG_DEGREE = 0.7


def first_popularity(problem: Problem, seen: Graph) -> Floats:
    """A start with mean 0, which leaves a loss's threshold its meaning. `seen` is what trains."""
    logs = _SHARE_OF_LOG_DEGREE * np.log1p(_degrees(problem, seen))
    centred: Floats = logs - logs.mean()
    return centred


def popularity_shares(problem: Problem, seen: Graph) -> Floats:
    """Each node's share of the rate of popularity: one over the root of 1 + its degree.

    A hub is in thousands of positives for each of a leaf's. At one rate for all, either the leaf
    hardly moves, or the hub's popularity runs away and it outranks true neighbours everywhere.
    These are the shares that AdaGrad would come to.
    """
    shares: Floats = (1 + _degrees(problem, seen)) ** -0.5
    return shares


def attached_popularity(problem: Problem, placed: Floats) -> Floats:
    """A popularity for every node, of which the first are `placed`.

    A new node gets about that of the placed nodes of its degree.
    """
    old, degrees = len(placed), np.log1p(_degrees(problem, problem.graph))
    levels, level_of, counts = np.unique(degrees[:old], return_inverse=True, return_counts=True)
    guesses = np.interp(degrees[old:], levels, np.bincount(level_of, placed) / counts)
    # A mean of numbers on the limit may be rounded to just past it.
    return np.concatenate([placed, guesses.clip(placed.min(), placed.max())])


def _degrees(problem: Problem, seen: Graph) -> Floats:
    """How many edges of mean strength end at each node. Shortest paths favour no node."""
    if not (problem.law.has_labels and seen.edge_count):
        return np.zeros(seen.node_count)
    relative = None if seen.strengths is None else seen.strengths / seen.strengths.max()
    weights = None if relative is None else relative / relative.mean()
    return totals_at(seen.tails, seen.node_count, weights).astype(np.float64)
