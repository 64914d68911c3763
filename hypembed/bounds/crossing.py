"""The sample size from which learning in a space provably beats every flat embedding."""

import math
from dataclasses import dataclass, replace
from typing import Any, cast

from hypembed.bounds.calculator import NAMES, Answer, context, least_sizes
from hypembed.bounds.floors import PlaneBias, flat_floor, most_directions
from hypembed.bounds.headline import leading
from hypembed.bounds.refusals import NotApplicableError, gram_of
from hypembed.bounds.setting import Setting, make_setting
from hypembed.bounds.theorems.graph_recovery import OWN_LEVEL
from hypembed.bounds.theorems.published import NO_GUARANTEE, proposition_2
from hypembed.bounds.theorems.relative import Relative
from hypembed.bounds.theorems.theorem import BAYES_RISK, Theorem
from hypembed.bounds.witness.tree import plane_in
from hypembed.geometry import Lorentz, Radius, Space, SpaceLike
from hypembed.models.placement import Placement
from hypembed.problem.losses import Ramp
from hypembed.readers import GraphLike
from hypembed.support.errors import check_fraction, warn
from hypembed.support.wording import format_down, format_up
from hypembed.trees import embed_tree

NOISY_RAMP: dict[str, Any] = {"loss": "ramp", "squared": True, "law": "noisy", "negatives": 1}
_LEMMA_EPSILON = 0.25


@dataclass(frozen=True)
class Crossover(Answer):
    """The least M from which on each bound is below the floor under every flat embedding.

    Attributes:
        plane: That floor, or None if none is known for this graph and flat space.
        witness_excess: How far the witness is above the Bayes risk, or None if there is none. If
            it is below the floor, the witness itself beats every flat embedding.
        published: Proposition 2 of Suzuki et al. as printed, at the radius of their Lemma 1. It
            is given for trees against the plane, and is no guarantee.
    """

    plane: PlaneBias | None
    witness_excess: float | None
    samples: dict[str, int | None]
    published: float | None
    published_note: str = NO_GUARANTEE


def crossover(
    graph: GraphLike,
    space: SpaceLike | None = None,
    *,
    against: SpaceLike | None = None,
    noise: float | None = None,
    delta: float = 0.05,
    radius: Radius | None = None,
    threshold: float | None = None,
    witness: Placement | None = None,
) -> Crossover:
    """From how many samples learning in `space` has less ramp risk than any flat embedding.

    This is the proof alone. Where it fails, `hypembed.crossover` goes on to train both sides.

    Args:
        graph: An undirected, unweighted graph, sampled by the noisy law with one negative.
        space: By default the witness's, or the hyperbolic space of the flat one's dimension.
        against: The Euclidean space to beat, as `plane_bias` takes it.
        noise: How likely a pair is under the wrong label, relative to the right one: 0.
        delta: The chance, over the sample, that the claim may fail.
        radius: By default, the least that holds the witness.
        threshold: θ. By default, one that suits the witness.
        witness: A model of the graph whose risk is below the flat floor. A tree needs none.
    """
    setting = crossover_setting(graph, space, against, noise, radius, threshold, witness)
    return find_crossover(setting, against, delta)


def crossover_setting(
    graph: GraphLike,
    space: SpaceLike | None,
    against: SpaceLike | None,
    noise: float | None,
    radius: Radius | None,
    threshold: float | None,
    witness: Placement | None,
) -> Setting:
    """The ramp under the noisy law, with any threshold or radius left open fitted to a witness."""
    options = NOISY_RAMP | {"noise": noise, "radius": radius, "threshold": threshold}
    if space is None:
        space = hyperbolic_rival(against) if witness is None else witness.space
    setting = make_setting(graph, space, witness, options)
    try:
        setting.noisy_labels()
        if threshold is None:
            setting = replace(setting, loss=Ramp(threshold=_fitted_threshold(setting)))
        if radius is None:
            setting = setting.with_radius(float(format_up(_fitted_radius(setting))))
    except NotApplicableError:
        pass  # `find_crossover` meets the same obstacle, and reports it.
    return setting


def find_crossover(setting: Setting, against: SpaceLike | None, delta: float) -> Crossover:
    """The crossover that a floor proves, which needs a witness below that floor."""
    delta = check_fraction("delta", delta)
    flat = None if against is None else Space(against)
    warn_of_unequal_sizes(setting.space, flat or Space("E2"))
    witnesses = setting.require_witnesses()
    floor = own = None
    try:
        floor = flat_floor(witnesses.graph, setting.loss, setting.law, flat)
        _check_above_zero(floor, flat)
        # Without a witness, the ball's own best may be as far from the Bayes risk as the floor is.
        own = witnesses.excess(setting.space, cast(Ramp, setting.loss), setting.law)
        theorems, sizes, reasons = _sizes_below(setting, floor, own, delta)
    except NotApplicableError as error:
        theorems, sizes, reasons = {}, {}, dict.fromkeys(NAMES, str(error))
    # Where the relative bound crosses, so do those for the paper's own minimiser, which go first.
    papers = {name: size for name, size in sizes.items() if name != Relative.name}
    best = leading(theorems, papers or sizes, one_outcome=True)
    sentences, printed = ["No crossover is proved."], None
    if floor is not None and best is not None:
        found = theorems[best].at(sizes[best], delta)
        outcome = f"beat, in {setting.space}, every embedding in {floor.space}"
        sentences = [found.promise(sizes[best], delta, outcome)]
        if flat is None:
            printed = _as_published(setting, floor, delta)
    if floor is not None and floor.excess:
        sentences += _floor_in_words(floor, None if witnesses.supplied is None else own)
    return Crossover(
        *context(setting, "samples"),
        delta,
        reasons,
        best,
        " ".join(sentences),
        remarks=(),
        plane=floor,
        witness_excess=own,
        samples={name: sizes.get(name) for name in NAMES},
        published=printed,
    )


def hyperbolic_rival(against: SpaceLike | None) -> Space:
    """The hyperbolic space with as many numbers a node, or the plane."""
    return Space(Lorentz(2 if against is None else max(Space(against).dimension, 2)))


def warn_of_unequal_sizes(space: Space, against: Space) -> None:
    if space.dimension != against.dimension:
        larger = max(space, against, key=lambda one: one.dimension)
        warn(
            f"the two sides differ in dimension: {space} has {space.dimension:,} numbers a node "
            f"and {against} has {against.dimension:,}. That favours {larger}, whatever its "
            "curvature: for an even contest, give `space` and `against` the same dimension"
        )


def _check_above_zero(floor: PlaneBias, flat: Space | None) -> None:
    if floor.excess:
        return
    lacking = "no induced star of six leaves was found"
    if flat is not None:
        room = most_directions(flat.dimension)
        limit = f"{room:,}" if room < 10**9 else "a billion"
        lacking = f"no node was found with over {limit} neighbours that share no edge"
    raise NotApplicableError(f"{lacking}, so {floor.space} is not shown to fall short")


def _sizes_below(
    setting: Setting, floor: PlaneBias, witness_excess: float, delta: float
) -> tuple[dict[str, Theorem], dict[str, int], dict[str, str]]:
    if witness_excess >= floor.excess:
        raise NotApplicableError(
            f"the witness is {format_up(witness_excess)} above the Bayes risk, and must be below "
            f"the floor of {format_down(floor.excess)}: train a better model"
        )

    def target(theorem: Theorem) -> float:
        # The best embedding in the ball is only known to be as good as the witness.
        spent = 0.0 if theorem.reference == BAYES_RISK else witness_excess
        return math.nextafter(floor.excess - spent, 0)

    theorems, sizes, reasons = least_sizes(setting, target, delta)
    for name in [name for name in theorems if theorems[name].reference == OWN_LEVEL]:
        sizes.pop(name, None)
        reasons[name] = "it gives the level of unlimited data, which only training can find"
    return theorems, sizes, reasons


def _floor_in_words(floor: PlaneBias, model_excess: float | None) -> list[str]:
    sentences = [
        f"Every embedding in {floor.space} stays at least {format_down(floor.excess)} above the "
        "Bayes risk, however much data it gets."
    ]
    if model_excess is not None and model_excess < floor.excess:
        sentences.append(
            f"The given model is {format_up(model_excess)} above it, so this model already beats "
            f"every flat embedding in {floor.space}."
        )
    return sentences


def _fitted_threshold(setting: Setting) -> float:
    witnesses = setting.require_witnesses()
    if witnesses.supplied is not None:
        return witnesses.supplied.threshold(setting.law)
    # Stretching a witness keeps its margin, so a flatter space takes a threshold to scale.
    stretch = max(plane_in(setting.space).scale, 1.0)
    return (witnesses.constructed.threshold - 1) * stretch**2 + 1


def _fitted_radius(setting: Setting) -> float:
    witnesses = setting.require_witnesses()
    if witnesses.supplied is None:
        return witnesses.constructed.radius(setting.space, cast(Ramp, setting.loss))
    return max(factor.radius for factor in witnesses.supplied.space.factors)


def _as_published(setting: Setting, plane: PlaneBias, delta: float) -> float | None:
    constructed = setting.require_witnesses().constructed
    if not constructed.is_tree:
        return None
    radius = embed_tree(constructed.tree, scale="lemma", epsilon=_LEMMA_EPSILON).radius
    nodes, nu = setting.statistics.nodes, setting.statistics.nu(gram_of(Lorentz(2)))
    # The paper counts one order of each wrong pair.
    samples = proposition_2(nodes, nu, radius, plane.excess / 2, delta)
    return samples if samples < math.inf else None
