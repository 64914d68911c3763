"""A problem as the bounds read it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

from hypembed.bounds.counts import CountedStatistics, GraphCounts
from hypembed.bounds.labels import NoisyLabels, check_noisy_ramp
from hypembed.bounds.refusals import NotApplicableError, check_has_labels, gram_of
from hypembed.bounds.statistics import GraphStatistics, Nu
from hypembed.bounds.witness import Witnesses
from hypembed.geometry import Space, SpaceLike
from hypembed.models.placement import Placement
from hypembed.problem.laws import Law
from hypembed.problem.losses import Loss
from hypembed.problem.objective import Objective
from hypembed.problem.problem import Problem, ProblemOptions
from hypembed.readers import GraphLike
from hypembed.support.errors import InputError
from hypembed.support.options import without_none

MOST_RADIUS = 1e50
DEFAULT_SAMPLES = 1_000_000

Subject: TypeAlias = "GraphLike | GraphCounts | Problem | Setting"
"""A graph, or counts that stand for one, or a whole problem."""


@dataclass(frozen=True, eq=False)
class Setting:
    """A space, a loss and a law, with what is known of the graph.

    Copies at other radii share `statistics` and `witnesses`, which keep their slow results.
    `assumed` names the options that were not given.
    """

    statistics: GraphStatistics | CountedStatistics
    witnesses: Witnesses | None
    space: Space
    loss: Loss
    law: Law
    samples: int
    assumed: frozenset[str]

    def with_radius(self, radius: float) -> "Setting":
        return self.in_space(Space(self.space, radius))

    def in_space(self, space: Space) -> "Setting":
        return replace(self, space=space)

    @property
    def radius(self) -> float:
        """The largest radius of any factor."""
        return max(factor.radius for factor in self.space.factors)

    @property
    def dissimilarity_range(self) -> tuple[float, float]:
        return self.space.score_range(squared=self.loss.squared, directed=self.statistics.directed)

    @cached_property
    def loss_range(self) -> float:
        """I: how far apart two tuples' losses can be, in the ball."""
        lowest, highest = self.loss.extremes(*self.dissimilarity_range, self.law.negatives)
        return highest - lowest

    @cached_property
    def loss_at_one_point(self) -> float:
        return self.loss.at_one_point(self.law.negatives)

    @property
    def slopes(self) -> tuple[float, float]:
        return self.loss.lipschitz(self.law.negatives)

    @property
    def bipartite(self) -> bool:
        return self.witnesses is not None and self.witnesses.graph.bipartite

    @property
    def nu(self) -> Nu:
        """In a product, that of the factor with the largest. Each factor's term uses its own."""
        if self.bipartite:
            raise InputError("nu is not computed for a bipartite graph: pass `bipartite=False`")
        return largest_nu(self.statistics, self.space)

    def noisy_labels(self) -> NoisyLabels:
        """The chances of an edge and of a non-edge, if the problem is the one of Suzuki et al."""
        graph = None if self.witnesses is None else self.witnesses.graph
        check_noisy_ramp(self.loss, self.law, graph)
        return NoisyLabels(self.statistics.nodes, self.statistics.edges, self.law.noise)

    def require_witnesses(self) -> Witnesses:
        if self.witnesses is None:
            raise NotApplicableError("a witness cannot be checked against counts: give the graph")
        return self.witnesses

    def description(self) -> dict[str, Any]:
        """The problem in plain values, under the names of its options."""
        radii = [factor.radius for factor in self.space.factors]
        loss = {key: getattr(self.loss, key, None) for key in ("threshold", "margin", "squared")}
        described = {
            "nodes": self.statistics.nodes,
            "edges": self.statistics.edges,
            "space": str(self.space),
            "radius": radii[0] if len(set(radii)) == 1 else radii,
            "loss": self.loss.name,
            **loss,
            "law": self.law.name,
            "power": self.law.power,
            "noise": self.law.noise,
            "negatives": self.law.negatives,
            "samples": self.samples,
        }
        return {key: value for key, value in described.items() if value is not None}


def largest_nu(statistics: GraphStatistics | CountedStatistics, space: Space) -> Nu:
    return max(map(statistics.nu, map(gram_of, space.factors)), key=lambda nu: nu.positive)


def common_radius(spaces: Iterable[Space]) -> float | None:
    """One radius for spaces that stand side by side: the least of theirs.

    Their defaults differ 500-fold, which alone would decide a comparison of bounds. A sphere is
    bounded already, and sets no limit for the others.
    """
    factors = (factor for space in spaces for factor in space.factors)
    return min((one.radius for one in factors if one.curvature_sign <= 0), default=None)


def make_setting(
    subject: Subject, space: SpaceLike | None, witness: Placement | None, options: Mapping[str, Any]
) -> Setting:
    """Read the arguments that `fit` takes. Beside a whole problem, only `samples` may be given."""
    if isinstance(subject, Setting):
        return subject
    given = without_none(options)
    if isinstance(subject, Problem):
        if space is not None or given.keys() - {"samples"}:
            raise InputError("a Problem holds its own space, loss and law: set them there")
        sized = subject.objective.with_samples(given.get("samples", subject.samples))
        return _of_problem(subject.changed(objective=sized), witness, frozenset())
    if space is None:
        raise InputError("name a space, such as 'H2'")
    assumed = frozenset(ProblemOptions.__annotations__.keys() - given.keys())
    if not isinstance(subject, GraphCounts):
        return _of_problem(Problem(subject, space, **options), witness, assumed)
    if witness is not None:
        raise InputError("a witness is checked against the graph's edges: give the graph")
    ball = Space(space, given.get("radius"))
    objective = Objective.of(given, has_distance=ball.has_distance)
    _check_covered(ball, objective)
    statistics = CountedStatistics(subject, objective.law)
    samples = objective.samples or DEFAULT_SAMPLES
    return Setting(statistics, None, ball, objective.loss, objective.law, samples, assumed)


def _of_problem(problem: Problem, witness: Placement | None, assumed: frozenset[str]) -> Setting:
    _check_covered(problem.space, problem.objective)
    return Setting(
        GraphStatistics(problem),
        Witnesses(problem.graph, witness),
        problem.space,
        problem.loss,
        problem.law,
        problem.samples or DEFAULT_SAMPLES,
        assumed | ({"samples"} if problem.samples is None else set()),
    )


def _check_covered(space: Space, objective: Objective) -> None:
    check_has_labels(objective.law)
    if objective.samples_supplied:
        raise InputError(
            "a sample of your own is not known to be independent draws from the law, so no bound "
            "covers it: give the number of samples, to ask about such draws. For a trained model, "
            "`certify_sample` takes held-out tuples of your own"
        )
    for factor in space.factors:
        gram_of(factor)
        if not 1 / MOST_RADIUS <= factor.radius <= MOST_RADIUS:
            raise InputError(f"the bounds take a radius from 1e-50 to 1e50, not {factor.radius:g}")
