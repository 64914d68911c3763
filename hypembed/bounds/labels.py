"""The chances with which edges and non-edges are drawn, in a few groups of like pairs."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from hypembed.bounds.refusals import NotApplicableError
from hypembed.graphs import Graph
from hypembed.problem.laws import Law, NoisyLaw
from hypembed.problem.losses import Loss, Ramp
from hypembed.problem.pairs import PairLaw
from hypembed.support.arrays import Floats

# Edges whose chances differ by less than this share are taken together, at their least chance.
_GROUP_WIDTH = 0.005
# The last group holds all that are over 12 times as likely as the rarest, and so hardly ever fail.
_LAST_GROUP = 500


class Positives(NamedTuple):
    """Each pair's chance of being the positive, in either order unless the graph is directed.

    The edges come in groups, the rarest first: `sizes` of them have chances from `least` to `most`.
    None of the `non_edges` has a chance above `on_non_edge`.
    """

    sizes: Floats
    least: Floats
    most: Floats
    non_edges: int
    on_non_edge: float

    @classmethod
    def of_counts(cls, edges: int, non_edges: int, noise: float) -> Self:
        """Of any unweighted graph. On a weighted one, only the non-edges' chance is this."""
        chance = 1 / (edges + noise * non_edges)
        chances = np.array([chance])
        wrong = noise * chance if non_edges else 0.0
        return cls(np.array([float(edges)]), chances, chances, non_edges, wrong)

    @classmethod
    def of_law(cls, law: PairLaw) -> Self:
        graph = law.graph
        chances = law.on_edges if law.filtered else law.off_edges(graph.heads, graph.tails)
        if not graph.directed:
            # The transpose has the same edges in the same order, with the other order's chances.
            chances = (chances + graph.adjacency(chances).tocsc().data)[graph.heads < graph.tails]
        logs = np.log(np.maximum(chances, math.ulp(0.0)))
        groups = np.minimum((logs - logs.min()) / _GROUP_WIDTH, _LAST_GROUP).astype(np.intp)
        sizes = np.bincount(groups).astype(float)
        least, most = np.ones(len(sizes)), np.zeros(len(sizes))
        np.minimum.at(least, groups, chances)
        np.maximum.at(most, groups, np.minimum(chances, 1.0))
        orders, non_edges = 1 if graph.directed else 2, non_edge_count(graph)
        wrong = orders * float(law.head_factors.max() * law.tail_weights.max()) if non_edges else 0
        return cls(sizes[sizes > 0], least[sizes > 0], most[sizes > 0], non_edges, min(wrong, 1.0))


def non_edge_count(graph: Graph) -> int:
    """How many pairs could be edges and are not. An undirected pair counts once."""
    return graph.pair_count // (1 if graph.directed else 2) - graph.edge_count


def has_unequal_strengths(graph: Graph) -> bool:
    return graph.strengths is not None and bool(graph.strengths.min() < graph.strengths.max())


class PairKind(NamedTuple):
    """The edges or the non-edges: how many, and one's chance of being drawn, in either order.

    `right` is under its true label and `wrong` under the other. `lead` is their difference,
    taken before rounding.
    """

    size: int
    right: float
    wrong: float
    lead: float


@dataclass(frozen=True)
class NoisyLabels:
    """Laws (6) and (7) of Suzuki et al. `edges` counts each edge once."""

    nodes: int
    edges: int
    noise: float

    @property
    def non_edges(self) -> int:
        return self.nodes * (self.nodes - 1) // 2 - self.edges

    @cached_property
    def kinds(self) -> tuple[PairKind, PairKind]:
        """The edges, then the non-edges. For any noise below 1, each lead is above 0."""
        noise = Fraction(self.noise)
        positive = 1 / (self.edges + noise * self.non_edges)
        negative = 1 / (self.non_edges + noise * self.edges)

        def kind(size: int, right: Fraction, wrong: Fraction) -> PairKind:
            return PairKind(size, float(right), float(wrong), float(right - wrong))

        return (
            kind(self.edges, positive, noise * negative),
            kind(self.non_edges, negative, noise * positive),
        )

    @property
    def mistake_cost(self) -> float:
        """2μ: the least excess ramp risk of one pair on the wrong side of the threshold."""
        return min(kind.lead for kind in self.kinds)

    @property
    def variance_ratio(self) -> float:
        """B: the most that a loss difference's second moment can be, over its mean."""
        return max((kind.right + kind.wrong) / kind.lead for kind in self.kinds)

    @property
    def bayes_risk(self) -> float:
        """Of the ramp loss with one negative."""
        return math.fsum(kind.size * kind.wrong for kind in self.kinds)


def check_noisy_ramp(loss: Loss, law: Law, graph: Graph | None) -> None:
    """Refuse all but the problem in which meeting the ramp's margin gives the Bayes risk.

    The proofs use this loss's and this law's own formulas, so a subclass of either will not do.
    """
    unmet = {
        "an undirected graph": graph is not None and graph.directed,
        "a graph that is not read as bipartite": graph is not None and graph.bipartite,
        'equal weights (`weights="ignore"`)': graph is not None and has_unequal_strengths(graph),
        'the ramp loss (`loss="ramp"`)': type(loss) is not Ramp,
        'the noisy law (`law="noisy"`)': type(law) is not NoisyLaw,
        "one negative (`negatives=1`)": law.negatives != 1,
    }
    if needs := [need for need, missing in unmet.items() if missing]:
        raise NotApplicableError(f"the proof needs {', '.join(needs)}")
