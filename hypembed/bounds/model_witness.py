"""Checking that a user's model meets the margin, on every pair of nodes."""

import math
from functools import cached_property

import numpy as np

from hypembed.bounds.refusals import NotApplicableError, check_room
from hypembed.evaluation.blocks import map_blocks
from hypembed.geometry import Factor, Space
from hypembed.graphs import Graph
from hypembed.models.embedding import Placement
from hypembed.models.provenance import aligned
from hypembed.problem.losses import Ramp
from hypembed.support.arrays import Floats, Integers
from hypembed.support.errors import InputError

# A model that meets the margin with equality may miss it by this share in float64.
_ROUNDING = 1e-12
# A space is printed with twelve digits of its curvature, which a user may type back.
_PRINTED = 1e-11


class ModelWitness:
    def __init__(self, graph: Graph, model: Placement) -> None:
        if len(model) != graph.node_count:
            raise InputError("the witness has other nodes than the graph: give a model of this one")
        if model.space.has_popularity:
            raise InputError("a witness must meet the margin by distance: give one without +pop")
        self._graph, self._model, self.space = aligned(graph, model), model, model.occupied

    def check(self, space: Space, ramp: Ramp) -> None:
        hosts, (longest, shortest) = _hosts(self.space, space), self.ends(ramp.squared)
        room = _ROUNDING * max(abs(ramp.threshold), 1.0)
        if longest > ramp.threshold - 1 + room or shortest < ramp.threshold + 1 - room:
            raise NotApplicableError(
                f"the witness misses the margin: its edges reach {longest:.6g} and its non-edges "
                f"start at {shortest:.6g}, and the threshold must be 1 clear of both"
            )
        for factor, host in zip(self.space.factors, hosts, strict=True):
            check_room(factor.radius, host)

    def ends(self, squared: bool) -> tuple[float, float]:
        """The greatest dissimilarity on an edge, and the least off one."""
        power = 2 if squared and self.space.has_distance else 1
        return self._plain_ends[0] ** power, self._plain_ends[1] ** power

    @cached_property
    def _plain_ends(self) -> tuple[float, float]:
        graph = self._graph

        def ends(block: Integers, dissimilarities: Floats) -> tuple[float, float]:
            edges = slice(graph.offsets[block[0]], graph.offsets[block[-1] + 1])
            joined = graph.heads[edges] - block[0], graph.tails[edges]
            longest = dissimilarities[joined].max(initial=-np.inf)
            dissimilarities[joined] = dissimilarities[block - block[0], block] = np.inf
            return longest, dissimilarities.min()

        blocks = map_blocks(ends, self._model, np.arange(graph.node_count), "margin", None, None)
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
