"""Bias against variance: the sample size from which hyperbolic space provably beats the plane."""

import math
from dataclasses import dataclass, replace
from typing import Any

from hypembed.bounds.calculator import NAMES, Answer, context, sample_complexity
from hypembed.bounds.labels import NoisyLabels, check_noisy_ramp
from hypembed.bounds.numerics import rounded_down
from hypembed.bounds.published import NO_GUARANTEE, proposition_2
from hypembed.bounds.refusals import NotApplicableError, gram_of
from hypembed.bounds.setting import Setting, pose
from hypembed.bounds.stars import count_stars
from hypembed.bounds.tree_witness import plane_in
from hypembed.geometry import Lorentz, Radius, Space, SpaceLike
from hypembed.graphs import Graph, GraphLike, as_graph
from hypembed.models.embedding import Placement
from hypembed.problem.laws import Law
from hypembed.problem.losses import Loss, Ramp
from hypembed.problem.objective import Objective
from hypembed.problem.problem import Task
from hypembed.support.errors import InputError, check_fraction
from hypembed.support.results import Result
from hypembed.support.wording import lower, upper
from hypembed.trees import embed_tree

_NO_STAR = "no induced star of six leaves was found, so the plane is not shown to fall short"
_NOISY_RAMP: dict[str, Any] = {"loss": "ramp", "squared": True, "law": "noisy", "negatives": 1}
_LEMMA_EPSILON = 0.25


@dataclass(frozen=True)
class PlaneBias(Result):
    """Every embedding in the Euclidean plane has a ramp risk at least `excess` above `bayes_risk`.

    Each of `stars` induced stars of six leaves, no two sharing a pair of nodes, forces a pair onto
    the wrong side of the threshold. In a forest no more can be packed.
    """

    excess: float
    stars: int
    bayes_risk: float


@dataclass(frozen=True)
class Crossover(Answer):
    """The least M at which each bound falls below the plane's bias.

    `published` is Proposition 2 of Suzuki et al. as printed, at the radius of their Lemma 1. It
    is given for trees, and is no guarantee.
    """

    plane: PlaneBias | None
    samples: dict[str, int | None]
    published: float | None
    published_note: str = NO_GUARANTEE


def plane_bias(graph: GraphLike, noise: float = 0.0) -> PlaneBias:
    """A lower bound on the excess ramp risk in E2, at any radius and threshold, under noise."""
    task = Task(as_graph(graph), Objective.of(_NOISY_RAMP | {"noise": noise}))
    task.check_trainable()
    try:
        return _plane_bias(task.graph, task.loss, task.law)
    except NotApplicableError as error:
        raise InputError(f"the plane's bias is not known here: {error}") from None


def crossover(
    graph: GraphLike,
    space: SpaceLike | None = None,
    *,
    noise: float | None = None,
    delta: float = 0.05,
    radius: Radius | None = None,
    threshold: float | None = None,
    witness: Placement | None = None,
) -> Crossover:
    """From how many samples learning in `space` has less ramp risk than any embedding in E2.

    Args:
        graph: An undirected, unweighted graph, sampled by the noisy law with one negative.
        space: By default the witness's, or H2.
        noise: How likely a pair is under the wrong label, relative to the right one: 0.
        delta: The chance, over the sample, that the claim may fail.
        radius: By default, the least that holds the witness.
        threshold: θ. By default, one that the witness meets.
        witness: An embedding that meets the margin. A tree needs none.
    """
    return cross(pose_crossover(graph, space, noise, radius, threshold, witness), delta)


def pose_crossover(
    graph: GraphLike,
    space: SpaceLike | None,
    noise: float | None,
    radius: Radius | None,
    threshold: float | None,
    witness: Placement | None,
) -> Setting:
    """The ramp under the noisy law, with any threshold or radius left open fitted to a witness."""
    options = _NOISY_RAMP | {"noise": noise, "radius": radius, "threshold": threshold}
    setting = pose(graph, space or ("H2" if witness is None else witness.space), witness, options)
    try:
        setting.noisy_labels()
        if threshold is None:
            setting = replace(setting, loss=Ramp(threshold=_fitted_threshold(setting)))
        if radius is None:
            setting = replace(setting, space=_fitted_space(setting))
    except NotApplicableError:
        pass  # `cross` meets the same obstacle, and reports it.
    return setting


def cross(setting: Setting, delta: float) -> Crossover:
    delta = check_fraction("delta", delta)
    problem, assumed = context(setting, "samples")
    plane = None
    try:
        plane = _plane_bias(setting.require_witnesses().graph, setting.loss, setting.law)
        if not plane.stars:
            raise NotApplicableError(_NO_STAR)
        # Without a witness, the ball's own best may be as far from the Bayes risk as the plane's.
        setting.require_witnesses().check(setting.space, _ramp(setting))
    except NotApplicableError as error:
        reasons, samples = dict.fromkeys(NAMES, str(error)), dict.fromkeys(NAMES)
        best, verdict, printed = None, "No crossover is proved.", None
    else:
        sizes = sample_complexity(setting, excess=math.nextafter(plane.excess, 0), delta=delta)
        reasons, samples, best, verdict = sizes.reasons, sizes.samples, sizes.best, sizes.guarantee
        printed = _as_published(setting, plane, delta)
    if plane is not None and plane.stars:
        bias = f"at least {lower(plane.excess)} above the Bayes risk"
        verdict = f"{verdict} Every embedding in the Euclidean plane has a risk {bias}."
    return Crossover(problem, assumed, delta, reasons, best, verdict, plane, samples, printed)


def _plane_bias(graph: Graph, loss: Loss, law: Law) -> PlaneBias:
    check_noisy_ramp(loss, law, graph)
    labels, stars = NoisyLabels(graph.node_count, graph.edge_count, law.noise), count_stars(graph)
    return PlaneBias(rounded_down(stars * labels.mistake_cost), stars, labels.bayes_risk)


def _ramp(setting: Setting) -> Ramp:
    assert isinstance(setting.loss, Ramp)
    return setting.loss


def _fitted_threshold(setting: Setting) -> float:
    witnesses = setting.require_witnesses()
    if witnesses.supplied is not None:
        return sum(witnesses.supplied.ends(squared=True)) / 2
    # Stretching a witness keeps its margin, so a flatter space takes a threshold to scale.
    stretch = max(plane_in(setting.space).scale, 1.0)
    return (witnesses.constructed.threshold - 1) * stretch**2 + 1


def _fitted_space(setting: Setting) -> Space:
    witnesses = setting.require_witnesses()
    if witnesses.supplied is None:
        radius = witnesses.constructed.radius(setting.space, _ramp(setting))
    else:
        radius = max(factor.radius for factor in witnesses.supplied.space.factors)
    return Space(setting.space, float(upper(radius)))


def _as_published(setting: Setting, plane: PlaneBias, delta: float) -> float | None:
    constructed = setting.require_witnesses().constructed
    if not constructed.is_tree:
        return None
    radius = embed_tree(constructed.tree, scale="lemma", epsilon=_LEMMA_EPSILON).radius
    nodes, nu = setting.statistics.nodes, setting.statistics.nu(gram_of(Lorentz(2)))
    # The paper counts one order of each wrong pair.
    samples = proposition_2(nodes, nu, radius, plane.excess / 2, delta)
    return samples if samples < math.inf else None
