"""Sarkar's construction as a witness, at the least scale that meets a given threshold."""

from dataclasses import replace
from functools import cache, cached_property

from hypembed.bounds.refusals import NotApplicableError, check_room
from hypembed.geometry import Factor, Space
from hypembed.graphs import Graph
from hypembed.problem.losses import Ramp
from hypembed.readers.summary import describe
from hypembed.support.errors import InputError
from hypembed.support.wording import format_up
from hypembed.trees import TreeEmbedding, embed_tree, least_non_edge_distance, meets_margin
from hypembed.trees.margin import scale_for_threshold
from hypembed.trees.search import SAFETY, least_passing
from hypembed.trees.spanning import spanning_tree

_NO_MODEL = (
    'train one in this space with `loss="hinge"` and `law="noisy"`, and give it as `witness`'
)


class TreeWitness:
    """A scale is the length of every edge, and a reach the radius that it leads to.

    Both are taken at curvature -1.
    """

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        # A plot or a search over the radius asks the same questions many times.
        self._reach = cache(lambda scale: TreeEmbedding(spanning_tree(self.tree), scale).radius)
        self._shortest, self._least_scale = cache(self._shortest_non_edge), cache(self._search)
        self._is_learnt = cache(lambda threshold: meets_margin(self.tree, threshold))

    @cached_property
    def is_tree(self) -> bool:
        summary = describe(self._graph)
        return summary.components == 1 and not summary.cycles

    @cached_property
    def tree(self) -> Graph:
        """The graph with unit lengths."""
        if not self.is_tree:
            raise NotApplicableError(
                f"the proof needs a good embedding, and the graph is no tree: {_NO_MODEL}"
            )
        return replace(self._graph, strengths=None, lengths=None)

    @cached_property
    def threshold(self) -> float:
        """A round figure just above the least threshold that is met, on squared distance."""
        return float(format_up(embed_tree(self.tree, scale="margin").scale ** 2 + 1))

    def check(self, space: Space, ramp: Ramp) -> None:
        plane = plane_in(space)
        if self._reach(self._lengths(plane, ramp)[0]) > plane.unit_radius:
            check_room(self.radius(space, ramp), plane)

    def radius(self, space: Space, ramp: Ramp) -> float:
        """The least within which the construction is shown to meet the margin."""
        plane = plane_in(space)
        return plane.scale * self._reach(self._least_scale(*self._lengths(plane, ramp)))

    def learner_radius(self, space: Space, ramp: Ramp) -> float:
        """The radius that the spanning-tree learner takes, if it is shown to work here."""
        plane = plane_in(space, "embed there")
        if not self.is_tree:
            raise NotApplicableError("the learner needs a graph that is a tree")
        if plane.scale != 1 or not ramp.squared:
            raise NotApplicableError("the learner needs squared distance and curvature -1")
        self.check(space, ramp)
        if not self._is_learnt(ramp.threshold):
            raise NotApplicableError("the learner's tree misses the margin: raise the threshold")
        return self._reach(scale_for_threshold(ramp.threshold))

    def _lengths(self, plane: Factor, ramp: Ramp) -> tuple[float, float]:
        """The longest edge and the shortest non-edge that the margin allows, if they fit."""
        power, threshold = 0.5 if ramp.squared else 1, max(ramp.threshold, 1.0)
        longest = (threshold - 1) ** power / plane.scale * (1 - SAFETY / 1000)
        shortest = (threshold + 1) ** power / plane.scale * (1 + SAFETY / 8)
        if self._shortest(longest) < shortest:
            usual = ramp.squared and plane.scale == 1
            remedy = f"take {self.threshold:g} or more" if usual else "raise it"
            raise NotApplicableError(
                f"the tree construction misses the margin at threshold {ramp.threshold:g}: {remedy}"
            )
        return longest, shortest

    def _shortest_non_edge(self, scale: float) -> float:
        try:
            return least_non_edge_distance(self.tree, scale)
        except InputError:
            # The scale is out of range, or the tree too large to check at it: nothing is shown.
            return 0.0

    def _search(self, longest: float, shortest: float) -> float:
        # Nodes two edges apart are at most twice the scale apart.
        return least_passing(
            lambda scale: self._shortest(scale) - shortest, longest, shortest / 2, tolerance=1e-9
        )


def plane_in(space: Space, remedy: str = _NO_MODEL) -> Factor:
    """The roomiest factor that holds a hyperbolic plane. The others can stay at their origins."""
    planes = [factor for factor in space.factors if factor.holds_trees]
    if not planes:
        raise NotApplicableError(f"the tree construction needs H2 or more, not {space}: {remedy}")
    return max(planes, key=lambda plane: plane.unit_radius)
