"""Default lengths and rates, which did well across trees, closures, networks and point clouds."""

import math

from hypembed.geometry import Lorentz
from hypembed.graphs import Graph
from hypembed.problem.losses import MarginRanking, PathDistortion, Softmax
from hypembed.problem.paths import typical_path
from hypembed.problem.problem import Problem


def default_positives(problem: Problem) -> int:
    # The distortion loss has far more pairs to match than a graph has edges, in small tuples.
    return 20_000_000 if isinstance(problem.loss, PathDistortion) else 2_000_000


def default_epochs(graph: Graph, positives: int, limits: tuple[int, int] = (50, 1000)) -> int:
    """Enough epochs for about so many positives: small graphs can afford many more."""
    return min(max(math.ceil(positives / max(len(graph.tails), 1)), limits[0]), limits[1])


def default_rate(problem: Problem, optimizer: str, epochs: int, start: str) -> float:
    space, loss = problem.space, problem.loss
    if optimizer == "adam":
        return 0.2
    if isinstance(loss, PathDistortion):
        # A pair's slope is one over its path's length. Its step should be a small part of that
        # length, and well short of the longest step.
        path = typical_path(problem.graph)
        return round(min(path**2 / 50, path / 4) / (1 + loss.squared), 3)
    # A squared distance's gradient grows with the distance; a softmax's slopes sum to at most 2.
    squared = loss.squared and space.has_distance
    if isinstance(loss, MarginRanking):
        # The positive is pulled once for every negative.
        return min(0.05 if squared else 0.1, (0.25 if squared else 1) / problem.law.negatives)
    if not isinstance(loss, Softmax):
        return 0.05 if squared else 0.1
    if squared:
        return 0.15
    if not space.has_distance:
        return 0.3
    if not any(isinstance(factor, Lorentz) for factor in space.factors):
        return 1.0
    if start != "tree" or problem.law.name == "skipgram":
        # A random cloud must first untangle, which it can only do while it is near the origin.
        return 0.2 if start == "random" else 0.4
    # The tree start has only to spread. A softmax's slopes fade as it does, so a short run needs
    # a high rate to get far enough out.
    return round(min(max(10 / math.sqrt(max(epochs, 1)), 0.3), 2.0), 2)
