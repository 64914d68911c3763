"""A few counts in place of a graph: Proposition 1 of Suzuki et al., corrected."""

import math
from dataclasses import dataclass

from hypembed.bounds.labels import NoisyLabels
from hypembed.bounds.numerics import rounded_up
from hypembed.bounds.variance import Nu
from hypembed.geometry import Euclidean, Factor, InnerProduct
from hypembed.problem.laws import Law
from hypembed.support.errors import InputError, check_count

_MOST_NODES = 10**12


@dataclass(frozen=True)
class GraphCounts:
    """Stands for every undirected, unweighted graph with these counts. An edge counts once."""

    nodes: int
    edges: int
    max_degree: int
    min_degree: int = 0

    def __post_init__(self) -> None:
        nodes = check_count("the number of nodes", self.nodes, least=2, most=_MOST_NODES)
        pairs = nodes * (nodes - 1) // 2
        edges = check_count("the number of edges", self.edges, least=0, most=pairs)
        if not edges:
            raise InputError("the graph has no edge to draw as a positive: count at least one")
        if edges == pairs:
            raise InputError(
                "the graph is complete, with no non-edge to draw as a negative: count fewer edges"
            )
        # The mean degree lies between the two, and every edge at a node is one of the edges.
        most = check_count(
            "the largest degree", self.max_degree, -(-2 * edges // nodes), min(nodes - 1, edges)
        )
        least = check_count("the least degree", self.min_degree, 0, 2 * edges // nodes)
        vars(self).update(nodes=nodes, edges=edges, max_degree=most, min_degree=least)


@dataclass(frozen=True)
class CountedStatistics:
    """Upper values of a law's statistics that hold for every graph with these counts."""

    counts: GraphCounts
    law: Law

    bayes_risk = None

    @property
    def nodes(self) -> int:
        return self.counts.nodes

    @property
    def edges(self) -> int:
        return self.counts.edges

    def nu(self, factor: Factor) -> Nu:
        if isinstance(factor, Euclidean):
            positive, negative = self._euclidean()
        else:
            positive, negative = self._positive_touch / 4, self._negative_touch / 4
            if self.law.name == "skipgram":
                share = self._positive_touch / 2
                negative = (
                    share * (1 + share if isinstance(factor, InnerProduct) else 1 - share) / 2
                )
        return Nu(rounded_up(positive), rounded_up(negative), None, None, exact=False)

    @property
    def spreads(self) -> tuple[float, float]:
        edge, non_edge = self._labels.kinds
        positive = _spread((edge.size, edge.right), (non_edge.size, non_edge.wrong))
        if self.law.name == "noisy":
            return positive, _spread((edge.size, edge.wrong), (non_edge.size, non_edge.right))
        # Among laws on so many pairs, the even one has the largest spread.
        pairs = self.nodes * (self.nodes + 1) // 2
        return positive, _spread((pairs, 1 / pairs))

    @property
    def _labels(self) -> NoisyLabels:
        return NoisyLabels(self.nodes, self.edges, self.law.noise)

    @property
    def _positive_touch(self) -> float:
        """The largest chance that the positive pair holds a given node."""
        (edge, non_edge), degree = self._labels.kinds, self.counts.max_degree
        return degree * edge.right + (self.nodes - 1 - degree) * non_edge.wrong

    @property
    def _negative_touch(self) -> float:
        """The same for a negative pair, or an upper value of it."""
        counts, (edge, non_edge) = self.counts, self._labels.kinds
        if self.law.name == "noisy":
            degree = counts.min_degree
            return degree * edge.wrong + (self.nodes - 1 - degree) * non_edge.right
        # The heaviest tail's weight, against the least weight that is open to any head.
        degree = counts.max_degree
        heaviest, open_weight = 1.0, self.nodes - 1 - degree
        if self.law.power:
            heaviest = degree ** max(self.law.power, 1.0)
            open_weight = 2 * self.edges - degree * (degree + 1)
        if open_weight <= 0:
            return 1.0
        return min(1.0, self._positive_touch / 2 + heaviest / open_weight)

    def _euclidean(self) -> tuple[float, float]:
        """A graph's Laplacian has no eigenvalue above V, or above twice its largest degree."""
        (edge, non_edge), noise = self._labels.kinds, self.law.noise
        top = min(self.nodes, 2 * self.counts.max_degree)
        positive = 2 * edge.right * ((1 - noise) * top + noise * self.nodes)
        if self.law.name == "noisy":
            return positive, 2 * non_edge.right * self.nodes
        if self.law.name == "skipgram":
            return positive, 2 * self._positive_touch
        return positive, 4 * self._negative_touch


def _spread(*groups: tuple[int, float]) -> float:
    return rounded_up(sum(size * math.sqrt(chance * (1 - chance)) for size, chance in groups) / 2)
