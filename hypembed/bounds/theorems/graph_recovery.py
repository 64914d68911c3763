"""A guarantee in any space: count the positives, keep the frequent pairs, and train on those."""

import math
from dataclasses import replace

from hypembed.bounds.numerics import rounded_up
from hypembed.bounds.refusals import NotApplicableError
from hypembed.bounds.setting import Setting
from hypembed.bounds.theorems.separation import Separation
from hypembed.bounds.theorems.theorem import ExcessBound, Theorem
from hypembed.support.wording import confidence

RECOVER_THEN_FIT = "the learner that recovers the graph and then trains on it"
OWN_LEVEL = "the level that it reaches on unlimited data"


class GraphRecovery(Theorem):
    """The pairs that are drawn at least `min_count` times are exactly the edges.

    An unweighted graph is then known whole, and training on it is training on unlimited data: in
    any space, with any loss, and whether or not it finds a minimiser. Weights are not recovered,
    so on a weighted graph the theorem gives the size for the edges, and bounds no excess.
    """

    name = "graph_recovery"
    learner = RECOVER_THEN_FIT
    reference = OWN_LEVEL
    assumptions = (
        "the learner keeps the pairs that are the positive at least `min_count` times",
        "it knows the nodes and the law, and draws fresh tuples from the graph that it has kept",
    )

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.weighted = setting.statistics.weighted
        self.separation = Separation(setting.statistics.positives)
        if not self.separation.is_possible:
            raise NotApplicableError(
                "the rarest edge must be a likelier positive than any non-edge, or no count "
                "tells them apart: lower the noise"
            )

    def samples_for_edges(self, delta: float) -> int | None:
        """The least M from which on the set of edges is recovered, weighted or not."""
        return self.separation.least_samples(delta)

    def at(self, samples: int, delta: float) -> ExcessBound:
        failure = min(rounded_up(self.separation.failure(samples)), 1.0)
        terms = {
            "failure_probability": max(failure, math.ulp(0.0)),
            "min_count": self.separation.cut(samples),
        }
        if (enough := self.samples_for_edges(delta)) is not None:
            terms["least_samples"] = enough
        if self.weighted or enough is None or samples < enough:
            loss_range = self.setting.loss_range
            return replace(self._bound(loss_range, terms), excess=loss_range, weak=True)
        return replace(self._bound(0.0, terms), weak=False)

    def least_samples(self, excess: float, delta: float) -> int | None:
        enough = self.samples_for_edges(delta)
        if enough is None or not self.weighted:
            return enough
        self.why_out_of_reach = (
            f"it recovers edges but not their weights, so it bounds no excess here. "
            f"{confidence(delta)}, {enough:,} samples are enough to find the set of edges"
        )
        return None
