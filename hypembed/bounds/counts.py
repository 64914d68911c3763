"""A few counts in place of a graph: Proposition 1 of Suzuki et al., corrected."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from hypembed.bounds.labels import NoisyLabels, Positives
from hypembed.bounds.numerics import rounded_up
from hypembed.bounds.statistics import Nu
from hypembed.geometry.factor import Gram
from hypembed.problem.laws import DegreeLaw, Law, NoisyLaw, SkipGramLaw, UniformLaw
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


class _PairStatistics(NamedTuple):
    """Upper bounds for the law of one pair: nu for each way of reading a score, and the spread."""

    nu_of_differences: float
    nu_of_products: float
    spread: float
    nu_of_self_pairs: float = 0.0

    def nu(self, gram: Gram) -> float:
        if gram.of_differences:
            return rounded_up(self.nu_of_differences)
        return rounded_up(self.nu_of_products + gram.self_pairs * self.nu_of_self_pairs)


class CountedStatistics:
    """Upper bounds on a law's statistics that hold for every graph with these counts."""

    bayes_risk = None
    directed = weighted = False

    def __init__(self, counts: GraphCounts, law: Law) -> None:
        self.nodes, self.edges = counts.nodes, counts.edges
        self._counts, self._law = counts, law
        self._edge, self._non_edge = NoisyLabels(self.nodes, self.edges, law.noise).kinds
        self.positives = Positives.of_counts(self.edges, self._non_edge.size, law.noise)
        self.has_full_head = counts.max_degree == self.nodes - 1
        closed_forms = {
            NoisyLaw: self._noisy_negative,
            SkipGramLaw: self._skipgram_negative,
            UniformLaw: self._non_neighbor_negative,
            DegreeLaw: self._non_neighbor_negative,
        }
        if type(law) not in closed_forms:
            raise InputError(f"counts say too little about {type(law).__name__}: give the graph")
        self._pairs = self._positive(), closed_forms[type(law)]()
        self.spreads = self._pairs[0].spread, self._pairs[1].spread
        self.has_self_pairs = [pair.nu_of_self_pairs > 0 for pair in self._pairs]

    def nu(self, gram: Gram) -> Nu:
        return Nu(self._pairs[0].nu(gram), self._pairs[1].nu(gram), None, None, exact=False)

    def appearances(self, positive: float, negative: float) -> float:
        """Over all nodes, a pair's squared counts add up to 2, or to 4 if it is a self pair."""
        squares = 2 * positive + (4 if self.has_self_pairs[1] else 2) * negative
        return rounded_up(math.sqrt(self.nodes * squares))

    @property
    def _hub_chance(self) -> float:
        """The largest chance that the positive pair holds a given node."""
        degree = self._counts.max_degree
        return degree * self._edge.right + (self.nodes - 1 - degree) * self._non_edge.wrong

    @property
    def _even_spread(self) -> float:
        """No law on these pairs has a larger spread than the even one."""
        pairs = self.nodes * (self.nodes + 1) // 2
        return _spread((pairs, 1 / pairs))

    def _positive(self) -> _PairStatistics:
        edge, non_edge, noise = self._edge, self._non_edge, self._law.noise
        # A graph's Laplacian has no eigenvalue above V, or above twice its largest degree.
        top = min(self.nodes, 2 * self._counts.max_degree)
        return _PairStatistics(
            2 * edge.right * ((1 - noise) * top + noise * self.nodes),
            self._hub_chance / 4,
            _spread((edge.size, edge.right), (non_edge.size, non_edge.wrong)),
        )

    def _noisy_negative(self) -> _PairStatistics:
        edge, non_edge, degree = self._edge, self._non_edge, self._counts.min_degree
        return _PairStatistics(
            2 * non_edge.right * self.nodes,
            (degree * edge.wrong + (self.nodes - 1 - degree) * non_edge.right) / 4,
            _spread((edge.size, edge.wrong), (non_edge.size, non_edge.right)),
        )

    def _skipgram_negative(self) -> _PairStatistics:
        share = self._hub_chance / 2
        return _PairStatistics(4 * share, share * (1 - share) / 2, self._even_spread, share**2)

    def _non_neighbor_negative(self) -> _PairStatistics:
        # A node is the tail at most as often as the heaviest weight, over the least total weight
        # that any head can choose from.
        degree, power = self._counts.max_degree, self._law.power
        heaviest, total = 1.0, self.nodes - 1 - degree
        if power:
            heaviest, total = degree ** max(power, 1.0), 2 * self.edges - degree * (degree + 1)
        chance = min(1.0, self._hub_chance / 2 + heaviest / total) if total > 0 else 1.0
        return _PairStatistics(4 * chance, chance / 4, self._even_spread)


def _spread(*groups: tuple[int, float]) -> float:
    return rounded_up(sum(size * math.sqrt(chance * (1 - chance)) for size, chance in groups) / 2)
