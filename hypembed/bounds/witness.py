"""Witnesses: embeddings that are checked to meet the ramp's margin, and so to be Bayes optimal."""

import math
from dataclasses import replace
from functools import cache, cached_property

from hypembed.bounds.margins import occupied, separation
from hypembed.bounds.theorem import NotApplicableError, SmallBallError
from hypembed.bounds.wording import upper
from hypembed.embedding import Placement
from hypembed.errors import InputError
from hypembed.evaluation.blocks import aligned
from hypembed.graphs import Graph
from hypembed.graphs.statistics import describe
from hypembed.losses import Ramp
from hypembed.spaces import Factor, Lorentz, Space
from hypembed.trees import TreeEmbedding, embed_tree, least_non_edge_distance, meets_margin
from hypembed.trees.margin import scale_for_threshold
from hypembed.trees.search import SAFETY, least_passing
from hypembed.trees.spanning import spanning_tree

# A model that meets the margin with equality may miss it by this share in float64.
_ROUNDING = 1e-12
_NO_MODEL = "pass a model that meets the margin as the witness"


class Witnesses:
    """The user's model, if there is one, or else the tree construction.

    The checks raise `NotApplicableError` with the reason. What is slow is measured once.
    """

    def __init__(self, graph: Graph, model: Placement | None) -> None:
        self.graph, self.model = graph, model
        self._reach = cache(self._tree_reach)
        self._least_scale = cache(self._least_tree_scale)
        self._shortest = cache(self._shortest_non_edge)
        self._learner_works = cache(lambda threshold: meets_margin(self.tree, threshold))
        if model is not None and (len(model) != graph.node_count or not self._aligned.edge_count):
            raise InputError("the witness has other nodes than the graph: give a model of this one")

    def check(self, space: Space, ramp: Ramp) -> None:
        """Refuse unless some embedding in this ball is shown to meet the margin."""
        if self.model is None:
            self._check_tree(plane_in(space), ramp)
            return
        needed = occupied(self.model)
        hosts = _hosts(needed, space)
        longest, shortest = self.model_ends(ramp)
        room = _ROUNDING * max(abs(ramp.threshold), 1.0)
        if longest > ramp.threshold - 1 + room or shortest < ramp.threshold + 1 - room:
            raise NotApplicableError(
                f"the witness misses the margin: its edges reach {longest:.6g} and its non-edges "
                f"start at {shortest:.6g}, and the threshold must be 1 clear of both"
            )
        for factor, host in zip(needed.factors, hosts, strict=True):
            _check_room(factor.radius, host)

    def check_learner(self, space: Space, ramp: Ramp) -> float:
        """Refuse unless the spanning-tree learner works here. Returns the radius that it takes."""
        plane = plane_in(space, "embed there")
        if not self.is_tree:
            raise NotApplicableError("the learner needs a graph that is a tree")
        if plane.scale != 1 or not ramp.squared:
            raise NotApplicableError("the learner needs squared distance and curvature -1")
        self._check_tree(plane, ramp)
        if not self._learner_works(ramp.threshold):
            raise NotApplicableError("the learner's tree misses the margin: raise the threshold")
        return self._reach(scale_for_threshold(ramp.threshold))

    def model_ends(self, ramp: Ramp) -> tuple[float, float]:
        """The greatest value that the model gives the ramp on an edge, and the least off one."""
        assert self.model is not None
        power = 2 if ramp.squared and self.model.space.has_distance else 1
        return self._separation[0] ** power, self._separation[1] ** power

    def tree_threshold(self) -> float:
        """About the least threshold that the construction meets, in squared distance in H2."""
        return float(upper(embed_tree(self.tree, scale="margin").scale ** 2 + 1))

    def tree_radius(self, space: Space, ramp: Ramp) -> float:
        """The least radius within which the construction is shown to meet the margin."""
        plane = plane_in(space)
        return plane.scale * self._reach(self._least_scale(*self._tree_lengths(plane, ramp)))

    @cached_property
    def is_tree(self) -> bool:
        summary = describe(self.graph)
        return summary.components == 1 and not summary.cycles

    @cached_property
    def tree(self) -> Graph:
        """The graph with unit lengths, if it is a tree."""
        if not self.is_tree:
            raise NotApplicableError(f"no witness is known, as the graph is no tree: {_NO_MODEL}")
        return replace(self.graph, strengths=None, lengths=None)

    @cached_property
    def _aligned(self) -> Graph:
        assert self.model is not None
        return aligned(self.graph, self.model)

    @cached_property
    def _separation(self) -> tuple[float, float]:
        assert self.model is not None
        return separation(self.model, self._aligned)

    def _check_tree(self, plane: Factor, ramp: Ramp) -> None:
        longest, shortest = self._tree_lengths(plane, ramp)
        if self._reach(longest) > plane.unit_radius:
            _check_room(plane.scale * self._reach(self._least_scale(longest, shortest)), plane)

    def _tree_lengths(self, plane: Factor, ramp: Ramp) -> tuple[float, float]:
        """The longest edge and the shortest non-edge that the margin allows, at curvature -1."""
        power, threshold = 0.5 if ramp.squared else 1, max(ramp.threshold, 1.0)
        longest = (threshold - 1) ** power / plane.scale * (1 - _ROUNDING)
        shortest = (threshold + 1) ** power / plane.scale * (1 + SAFETY / 8)
        if self._shortest(longest) < shortest:
            usual = ramp.squared and plane.scale == 1
            remedy = f"take {self.tree_threshold():g} or more" if usual else "raise it"
            raise NotApplicableError(
                f"the tree construction misses the margin at threshold {ramp.threshold:g}: {remedy}"
            )
        return longest, shortest

    def _shortest_non_edge(self, scale: float) -> float:
        tree = self.tree
        try:
            return least_non_edge_distance(tree, scale)
        except InputError:
            # The scale is out of range, or the tree too large to check at it: nothing is shown.
            return 0.0

    def _least_tree_scale(self, longest: float, shortest: float) -> float:
        # Nodes two edges apart are at most twice the scale apart.
        return least_passing(
            lambda scale: self._shortest(scale) - shortest, longest, shortest / 2, tolerance=1e-9
        )

    def _tree_reach(self, scale: float) -> float:
        return TreeEmbedding(spanning_tree(self.tree), scale).radius


def plane_in(space: Space, remedy: str = _NO_MODEL) -> Factor:
    """The roomiest factor that holds a hyperbolic plane. The others can stay at their origins."""
    planes = [one for one in space.factors if isinstance(one, Lorentz) and one.dimension >= 2]
    if not planes:
        raise NotApplicableError(f"the tree construction needs H2 or more, not {space}: {remedy}")
    return max(planes, key=lambda plane: plane.unit_radius)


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
    same = type(outer) is type(inner) and math.isclose(
        outer.curvature, inner.curvature, rel_tol=_ROUNDING
    )
    return same and outer.dimension >= inner.dimension


def _check_room(radius: float, host: Factor) -> None:
    if radius > host.radius * (1 + _ROUNDING):
        raise SmallBallError(
            f"the witness needs a radius of {upper(radius)} in {host}: raise the radius to that"
        )
