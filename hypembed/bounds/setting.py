"""A problem as the bounds read it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

from hypembed.bounds.counts import CountedStatistics, GraphCounts
from hypembed.bounds.labels import NoisyLabels
from hypembed.bounds.statistics import GraphStatistics
from hypembed.bounds.theorem import NotApplicableError
from hypembed.bounds.variance import Nu
from hypembed.bounds.witness import Witnesses
from hypembed.geometry import Space, SpaceLike
from hypembed.graphs import Graph, GraphLike
from hypembed.models.embedding import Placement
from hypembed.problem.laws import Law
from hypembed.problem.losses import Loss, Ramp
from hypembed.problem.problem import Problem, ProblemOptions
from hypembed.support.errors import InputError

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
        return replace(self, space=Space(self.space, radius))

    @property
    def radius(self) -> float:
        """The largest factor's."""
        return max(factor.radius for factor in self.space.factors)

    @property
    def diameter(self) -> float:
        return math.hypot(*(factor.diameter for factor in self.space.factors))

    @property
    def dissimilarity_range(self) -> tuple[float, float]:
        return self.space.score_range(squared=self.loss.squared)

    @cached_property
    def loss_range(self) -> float:
        """I: how far apart two tuples' losses can be, in the ball."""
        lowest, highest = self.loss.extremes(*self.dissimilarity_range, self.law.negatives)
        return highest - lowest

    @property
    def slopes(self) -> tuple[float, float]:
        return self.loss.lipschitz(self.law.negatives)

    @property
    def nu(self) -> Nu:
        """In a product, that of the factor with the largest. Each factor's term uses its own."""
        return max(map(self.statistics.nu, self.space.factors), key=lambda nu: nu.positive)

    def noisy_labels(self) -> NoisyLabels:
        """The law's two kinds of pair, in the setting where the margin is Bayes optimal."""
        graph = None if self.witnesses is None else self.witnesses.graph
        needs = {
            "an undirected graph": graph is not None and graph.directed,
            "equal weights (ignore them)": graph is not None and is_weighted(graph),
            "the ramp loss": type(self.loss) is not Ramp,
            "the noisy law (give a noise)": self.law.name != "noisy",
            "one negative": self.law.negatives != 1,
        }
        if unmet := [need for need, missing in needs.items() if missing]:
            raise NotApplicableError(f"the proof needs {', '.join(unmet)}")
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


def pose(
    subject: Subject, space: SpaceLike | None, witness: Placement | None, options: Mapping[str, Any]
) -> Setting:
    """Read the arguments that `fit` takes. Beside a whole problem, only `samples` may be given."""
    given = {key: value for key, value in options.items() if value is not None}
    if isinstance(subject, Setting):
        return subject
    counts = subject if isinstance(subject, GraphCounts) else None
    if isinstance(subject, Problem):
        problem, assumed = _with_samples(subject, space, given), set()
    elif space is None:
        raise InputError("name a space, such as 'H2'")
    else:
        # A problem reads its graph only when asked for a law, so an empty one will do for counts.
        problem = Problem(Graph.from_rows([], [], []) if counts else subject, space, **options)
        assumed = set(ProblemOptions.__annotations__) - given.keys()
    _check_posed(problem, counts is not None and witness is not None)
    return Setting(
        CountedStatistics(counts, problem.law) if counts else GraphStatistics(problem),
        None if counts else Witnesses(problem.graph, witness),
        problem.space,
        problem.loss,
        problem.law,
        problem.samples or DEFAULT_SAMPLES,
        frozenset(assumed | ({"samples"} if problem.samples is None else set())),
    )


def check_has_labels(law: Law) -> None:
    if not law.has_labels:
        raise InputError(
            "the distortion loss has no positive or negative pairs, so no bound or certificate "
            "covers it: choose another loss, or measure the distortion with evaluate"
        )


def is_weighted(graph: Graph) -> bool:
    """Whether some edges are drawn more often than others."""
    return graph.strengths is not None and graph.strengths.min() < graph.strengths.max()


def _with_samples(problem: Problem, space: SpaceLike | None, given: dict[str, Any]) -> Problem:
    if space is not None or given.keys() - {"samples"}:
        raise InputError("a Problem holds its own space, loss and law: set them there")
    if not given:
        return problem
    return problem.changed(objective=problem.objective.with_samples(given["samples"]))


def _check_posed(problem: Problem, witness_of_counts: bool) -> None:
    check_has_labels(problem.law)
    if problem.graph.bipartite:
        raise InputError(
            "no bound before training covers a bipartite graph, since the proofs draw negatives "
            "from all nodes: train a model and `certify` it"
        )
    if witness_of_counts:
        raise InputError("a witness is checked against the graph's edges: give the graph")
    if problem.supplied is not None:
        raise InputError(
            "a sample of your own is not known to be independent draws from the law, so no bound "
            "covers it: give the number of samples, to ask about such draws"
        )
    if problem.space.has_popularity:
        raise InputError(
            f"no bound covers popularity: ask about {problem.space.geometry}, or certify a model"
        )
    for factor in problem.space.factors:
        if factor.gram is None or not factor.symmetric:
            raise InputError(
                f"no bound covers {type(factor).__name__}: the proofs need a symmetric score that "
                "is a function of the points' inner products. `certify_links` takes any model"
            )
        if not 1 / MOST_RADIUS <= factor.radius <= MOST_RADIUS:
            raise InputError(f"the bounds take a radius from 1e-50 to 1e50, not {factor.radius:g}")
