"""The noisy law on an undirected, unweighted graph, which has only two kinds of pair."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from hypembed.bounds.refusals import NotApplicableError
from hypembed.graphs import Graph
from hypembed.problem.laws import Law, NoisyLaw
from hypembed.problem.losses import Loss, Ramp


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
    strengths = None if graph is None else graph.strengths
    unmet = {
        "an undirected graph": graph is not None and graph.directed,
        "a graph that is not read as bipartite": graph is not None and graph.bipartite,
        'equal weights (`weights="ignore"`)': strengths is not None
        and strengths.min() < strengths.max(),
        'the ramp loss (`loss="ramp"`)': type(loss) is not Ramp,
        'the noisy law (`law="noisy"`)': type(law) is not NoisyLaw,
        "one negative (`negatives=1`)": law.negatives != 1,
    }
    if needs := [need for need, missing in unmet.items() if missing]:
        raise NotApplicableError(f"the proof needs {', '.join(needs)}")
