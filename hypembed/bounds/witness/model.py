"""A user's model as a witness: whether it meets the margin, and if not, what it risks."""

import math
from functools import cache

import numpy as np

from hypembed.bounds.labels import NoisyLabels
from hypembed.bounds.numerics import rounded_up
from hypembed.bounds.refusals import NotApplicableError, check_room
from hypembed.evaluation.blocks import map_blocks
from hypembed.evaluation.risk import expected_risk
from hypembed.geometry import Factor, Space
from hypembed.graphs import Graph
from hypembed.models.placement import Placement
from hypembed.models.provenance import aligned
from hypembed.problem.laws import Law
from hypembed.problem.losses import Ramp
from hypembed.problem.objective import Objective
from hypembed.problem.problem import Task
from hypembed.support.arrays import Floats, Integers
from hypembed.support.errors import InputError

# A model that meets the margin with equality may miss it by this share in float64.
_ROUNDING = 1e-12
# A space is printed with twelve digits of its curvature, which a user may type back.
_PRINTED = 1e-11
_TUPLES_FOR_THRESHOLD = 100_000
_THRESHOLDS_TRIED = 64


class ModelWitness:
    def __init__(self, graph: Graph, model: Placement) -> None:
        if len(model) != graph.node_count:
            raise InputError("the witness has other nodes than the graph: give a model of this one")
        self._graph, self._model = aligned(graph, model), model
        self.space = model.occupied
        # Each looks at every pair of nodes, and a search over the radius asks many times.
        self._ends, self._risk = cache(self._find_ends), cache(self._find_risk)

    def check(self, space: Space, ramp: Ramp) -> None:
        """Refuse unless the model lies in the ball and meets the margin."""
        self._check_inside(space)
        if not self._meets_margin(ramp):
            longest, shortest = self._ends(ramp.squared)
            raise NotApplicableError(
                f"the witness misses the margin: its edges reach {longest:.6g} and its non-edges "
                f"start at {shortest:.6g}, and the threshold must be 1 clear of both"
            )

    def excess(self, space: Space, ramp: Ramp, law: Law) -> float:
        """How far its exact risk is above the Bayes risk. It must lie in the ball."""
        self._check_inside(space)
        if self._meets_margin(ramp):
            return 0.0
        labels = NoisyLabels(self._graph.node_count, self._graph.edge_count, law.noise)
        return max(rounded_up(self._risk(ramp, law)) - labels.bayes_risk, 0.0)

    def threshold(self, law: Law) -> float:
        """A threshold on squared distance at which the model does about as well as it can."""
        longest, shortest = self._ends(True)
        if shortest - longest >= 2 - _ROUNDING * abs(longest):
            return (longest + shortest) / 2
        # Any threshold is valid, since the risk at it is then summed exactly.
        sample = Task(self._graph, Objective(Ramp(), law)).draw(_TUPLES_FOR_THRESHOLD)
        scores = self._model.seen_by(Ramp()).scores(sample[..., 0], sample[..., 1])
        tried = np.quantile(scores[:, 0], 1 - np.geomspace(1e-4, 1, _THRESHOLDS_TRIED))
        ramps = [Ramp(threshold=float(f"{one:.4g}")) for one in (*tried, *(tried + 1))]
        return min(ramps, key=lambda ramp: ramp.value(scores[:, 0], scores[:, 1:]).sum()).threshold

    def _check_inside(self, space: Space) -> None:
        hosts, popularity = _hosts(self.space, space), self._model.popularity
        reach = 0.0 if popularity is None else float(np.abs(popularity).max())
        if not self._model.symmetric or reach > (space.popularity_limit or 0.0):
            raise NotApplicableError(
                f"{space} cannot give the scores of the witness, which lies in {self.space}: "
                "use its space, and a model of the undirected graph"
            )
        for factor, host in zip(self.space.factors, hosts, strict=True):
            check_room(factor.radius, host)

    def _meets_margin(self, ramp: Ramp) -> bool:
        longest, shortest = self._ends(ramp.squared)
        room = _ROUNDING * max(abs(ramp.threshold), 1.0)
        return longest <= ramp.threshold - 1 + room and shortest >= ramp.threshold + 1 - room

    def _find_risk(self, ramp: Ramp, law: Law) -> float:
        return expected_risk(self._model, Task(self._graph, Objective(ramp, law)))

    def _find_ends(self, squared: bool) -> tuple[float, float]:
        """The greatest score on an edge, and the least off one."""
        graph, scorer = self._graph, self._model.seen_by(Ramp(squared=squared))

        def ends(block: Integers, scores: Floats) -> tuple[float, float]:
            edges = slice(graph.offsets[block[0]], graph.offsets[block[-1] + 1])
            joined = graph.heads[edges] - block[0], graph.tails[edges]
            longest = scores[joined].max(initial=-np.inf)
            scores[joined] = scores[block - block[0], block] = np.inf
            return longest, scores.min()

        blocks = map_blocks(ends, scorer, np.arange(graph.node_count), "margin", None, None)
        longest, shortest = np.array(list(blocks)).T
        return float(longest.max()), float(shortest.min())


def _hosts(needed: Space, space: Space) -> list[Factor]:
    """For each of the witness's factors in turn, a later factor of the space that contains it."""
    hosts, free = [], iter(space.factors)
    for factor in needed.factors:
        host = next((other for other in free if _contains(other, factor)), None)
        if host is None:
            raise NotApplicableError(
                f"the witness lies in {needed}, which {space} does not contain: use its space"
            )
        hosts.append(host)
    return hosts


def _contains(outer: Factor, inner: Factor) -> bool:
    alike = math.isclose(outer.curvature, inner.curvature, rel_tol=_PRINTED)
    return alike and type(outer) is type(inner) and outer.dimension >= inner.dimension
