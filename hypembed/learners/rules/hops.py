"""The rule that the nodes fewest edges apart are the likeliest to be linked."""

import numpy as np
from scipy.sparse import csgraph

from hypembed.graphs import Graph
from hypembed.learners.rules.closeness import ClosenessRule
from hypembed.support.arrays import Floats, Integers


class Hops(ClosenessRule):
    """The closeness is 1 / (1 + the edges on a shortest path), and 0 if there is no path."""

    name, title = "hops", "hops"
    meaning = "puts first the nodes that are the fewest edges away"
    symmetric = True

    def __init__(self, graph: Graph, generator: np.random.Generator) -> None:
        super().__init__(graph, generator)
        self._adjacency = self._graph.adjacency()

    def closeness_from(self, heads: Integers) -> Floats:
        closeness = np.zeros((len(heads), len(self)))
        for line, head in zip(closeness, heads.tolist(), strict=True):
            # This takes about a fifth of the time of SciPy's `shortest_path`.
            reached, predecessors = csgraph.breadth_first_order(self._adjacency, head)
            line[reached] = 1 / (1 + _depths(reached, predecessors))
        return closeness


def _depths(reached: Integers, predecessors: Integers) -> Integers:
    """The depth of each node of a breadth-first search, in the order of the search."""
    places = np.empty(len(predecessors), dtype=np.int64)
    places[reached] = np.arange(len(reached))
    above = np.append(0, places[predecessors[reached[1:]]])
    depths = np.arange(len(reached)).clip(max=1)
    # Each pass doubles how far up `above` points. The last node is the deepest.
    while above[-1]:
        depths += depths[above]
        above = above[above]
    return depths
