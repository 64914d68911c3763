"""A guarantee for a learner that runs: embed a maximum spanning tree of the positives' counts."""

import math
from dataclasses import replace

from scipy.special import betainc, betaincc

from hypembed.bounds.numerics import least_count, rounded_down, rounded_up
from hypembed.bounds.theorems.theorem import ExcessBound
from hypembed.bounds.theorems.witnessed import Recovery
from hypembed.bounds.witness import Witnesses

# Up to here a float holds every count, and the binomial tails are taken exactly.
_MOST_EXACT = 2**53


class SpanningTree(Recovery):
    """P(failure) <= min over t of (V - 1) P(Bin(M, a) < t) + (non-edges) P(Bin(M, b) >= t).

    An edge is the positive with chance a, and a non-edge with b. If some cut t parts the edges'
    counts from all others, the learner finds the true tree. Since t is whole, the bound falls
    with M in a sawtooth: at high noise, an M a little above the least one may miss δ narrowly.
    """

    name = "spanning_tree"
    learner = "the spanning-tree learner (learn_tree)"
    assumptions = (
        "the graph is an undirected, unweighted tree, under the noisy law with one negative",
        "the loss is the ramp, and the tree construction meets its margin in the ball",
        "the learner makes edges as long as the threshold allows, which may pass the ball's radius",
    )

    def _check_witness(self, witnesses: Witnesses) -> None:
        self._radius = witnesses.constructed.learner_radius(self.setting.space, self.ramp)

    def at(self, samples: int, delta: float) -> ExcessBound:
        bound = super().at(samples, delta)
        return replace(bound, terms=bound.terms | {"learner_radius": self._radius})

    def failure(self, samples: int) -> float:
        edge, non_edge = self.labels.kinds
        if samples > _MOST_EXACT:
            # Chernoff's bound on both tails, with the cut midway between the two means.
            rate = rounded_down(edge.right * (1 - self.labels.noise) ** 2 / 8)
            return (edge.size + non_edge.size) * math.exp(-rate * samples)
        best = self._best_cut(samples)
        cuts = range(max(best - 1, 1), min(best + 1, samples) + 1)
        return min(
            self._edge_falls_short(samples, cut) + self._non_edge_reaches(samples, cut)
            for cut in cuts
        )

    def least_samples(self, excess: float, delta: float) -> int | None:
        """The bound crosses δ many times, and bisection finds any one of the crossings.

        The first has the least cut that works at all, so smaller cuts are tried from there.
        """
        crossing = super().least_samples(excess, delta)
        if crossing is None or not 1 < crossing <= _MOST_EXACT:
            return crossing
        cut = self._best_cut(crossing)
        while cut and (samples := self._least_with_cut(cut, delta, crossing)) is not None:
            crossing, cut = samples, cut - 1
        return crossing

    def _least_with_cut(self, cut: int, delta: float, most: int) -> int | None:
        """The least M that works with this cut, if there is one up to `most`.

        With M, edges fall below the cut less often, but non-edges reach it more often. So M is
        raised to pay for the second chance, again and again, until it stands still.
        """

        def least_beside(other_chance: float) -> int | None:
            return least_count(
                lambda count: (
                    rounded_up(self._edge_falls_short(count, cut) + other_chance) <= delta
                ),
                most,
            )

        samples = 0
        while (needed := least_beside(self._non_edge_reaches(samples, cut))) not in (None, samples):
            samples = needed or 0
        return needed

    def _best_cut(self, samples: int) -> int:
        """The least count that is likelier to be seen on some edge than on some non-edge."""
        edge, non_edge = self.labels.kinds
        if not non_edge.wrong:
            return 1
        absent = math.log1p(-non_edge.wrong) - math.log1p(-edge.right)
        present = math.log(edge.right) - math.log(non_edge.wrong)
        balance = (math.log(non_edge.size / edge.size) + samples * absent) / (present + absent)
        return min(max(math.ceil(balance), 1), samples)

    def _edge_falls_short(self, samples: int, cut: int) -> float:
        edge = self.labels.kinds[0]
        if cut > samples:
            return edge.size
        return edge.size * float(betaincc(cut, samples - cut + 1, edge.right))

    def _non_edge_reaches(self, samples: int, cut: int) -> float:
        non_edge = self.labels.kinds[1]
        if cut > samples:
            return 0.0
        return non_edge.size * float(betainc(cut, samples - cut + 1, non_edge.wrong))
