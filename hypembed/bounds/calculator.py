"""Every bound side by side: its value at M, the least M for a target, and the largest radius."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar, Unpack

from hypembed.bounds.headline import Enough, enough_samples, leading
from hypembed.bounds.numerics import least_count
from hypembed.bounds.refusals import NotApplicableError, SmallBallError
from hypembed.bounds.setting import MOST_RADIUS, Setting, Subject, largest_nu, make_setting
from hypembed.bounds.statistics import Nu
from hypembed.bounds.theorems.bernstein import Bernstein
from hypembed.bounds.theorems.covering import Covering
from hypembed.bounds.theorems.finite_domain import FiniteDomain
from hypembed.bounds.theorems.graph_recovery import GraphRecovery
from hypembed.bounds.theorems.published import NO_GUARANTEE, theorem_1
from hypembed.bounds.theorems.relative import Relative
from hypembed.bounds.theorems.spanning_tree import SpanningTree
from hypembed.bounds.theorems.theorem import MINIMISER, ExcessBound, Theorem
from hypembed.bounds.theorems.witnessed import ExactRecovery, FastRate
from hypembed.geometry import Space, SpaceLike
from hypembed.geometry.popularity import DEFAULT_LIMIT
from hypembed.models.placement import Placement
from hypembed.problem.problem import ProblemOptions
from hypembed.support.errors import InputError, check_finite, check_fraction, warn
from hypembed.support.options import spelt_out
from hypembed.support.results import NOT_PRINTED, Result
from hypembed.support.wording import format_up

# A default drives a figure if halving the default takes the figure below this share of itself.
_DRIVEN_BELOW = 0.8
THEOREMS: tuple[type[Theorem], ...] = (
    Bernstein,
    Covering,
    FiniteDomain,
    FastRate,
    Relative,
    ExactRecovery,
    GraphRecovery,
    SpanningTree,
)
NAMES = tuple(theorem.name for theorem in THEOREMS)
DEFAULT_EXCESS = 0.1

_RADIUS_PRECISION = 1e-9


@dataclass(frozen=True)
class Answer(Result):
    """What every answer of the calculator holds.

    Attributes:
        problem: The problem that was answered for, under the names of its options.
        assumed: Those of its options that were not given, with the values that were taken.
        reasons: For each bound that has no figure, why.
        best: The bound that the answer leads with, or None if all are vacuous or weak. One for a
            learner that runs goes before one for a minimiser, whatever their figures.
        guarantee: What that bound guarantees and for which learner, in words.
        remarks: What a reader should know before relying on it, a sentence each.
    """

    problem: dict[str, Any]
    assumed: dict[str, Any]
    delta: float
    reasons: dict[str, str]
    best: str | None
    guarantee: str
    remarks: tuple[str, ...]

    _derived: ClassVar[tuple[str, ...]] = ("claims",)

    @property
    def claims(self) -> dict[str, dict[str, str]]:
        """Each bound's learner and reference. Only bounds that share both can be ranked."""
        return {one.name: {"learner": one.learner, "reference": one.reference} for one in THEOREMS}


def context(setting: Setting, sought: str = "") -> tuple[dict[str, Any], dict[str, Any]]:
    """An answer's `problem` and `assumed`, without the option that it solves for."""
    problem = {key: value for key, value in setting.description().items() if key != sought}
    return problem, {key: value for key, value in problem.items() if key in setting.assumed}


def _remarks_on_defaults(
    theorems: Mapping[str, Theorem],
    figures: Mapping[str, float],
    figure_of: Callable[[Theorem], float | None],
) -> tuple[str, ...]:
    """Point out a default radius, or limit of popularity, that decides a minimiser's bound."""
    in_ball = {name: one for name, one in figures.items() if theorems[name].learner == MINIMISER}
    if (name := leading(theorems, in_ball)) is None:
        return ()
    setting = theorems[name].setting
    space = setting.space
    defaults, remedies = [], []
    if "radius" in setting.assumed:
        space = Space(space, [factor.radius / 2 for factor in space.factors])
        defaults.append(f"radius of {setting.radius:,g}")
        remedies.append("`radius`")
    if space.popularity_limit == DEFAULT_LIMIT:
        space = Space(space, popularity_limit=DEFAULT_LIMIT / 2)
        defaults.append(f"limit of {DEFAULT_LIMIT:,g} on popularity")
        remedies.append("+pop:LIMIT")
    if not defaults:
        return ()
    try:
        halved = figure_of(type(theorems[name])(setting.in_space(space)))
    except NotApplicableError:
        return ()
    if halved is None or halved >= _DRIVEN_BELOW * figures[name]:
        return ()
    return (
        f"The {name} figure is driven by the default {' and '.join(defaults)}: half of that gives "
        f"{format_up(halved)}. Defaults differ between spaces, so before you compare two by it, "
        f"give what your models really reach ({', '.join(remedies)}).",
    )


@dataclass(frozen=True)
class Bounds(Answer):
    """Each bound on the excess risk, with its terms and its gap form in `details`.

    `published` is Theorem 1 of Suzuki et al. as printed, which is no guarantee. A bipartite
    graph has no `nu`.
    """

    nu: Nu | None
    bounds: dict[str, float | None]
    details: dict[str, ExcessBound]
    bayes_risk: float | None
    published: float | None
    published_note: str = NO_GUARANTEE


@dataclass(frozen=True)
class SampleSizes(Answer):
    """The least M from which on each bound is at most `excess`. `published` is no guarantee.

    `proved` is the size that is enough in every space, with its cut, or None if there is none.
    """

    excess: float
    proved: Enough | None
    samples: dict[str, int | None]
    published: float | None
    _find_nu: Callable[[], Nu] | None = field(repr=False, compare=False, metadata=NOT_PRINTED)
    published_note: str = NO_GUARANTEE

    _derived = (*Answer._derived, "nu")

    @property
    def nu(self) -> Nu | None:
        """Found only when it is read, since on a large graph it takes longer than the answer."""
        return None if self._find_nu is None else self._find_nu()


@dataclass(frozen=True)
class Radii(Answer):
    """The largest radius, up to 1e50, at which each bound is at most `excess`."""

    excess: float
    radius: dict[str, float | None]


@spelt_out
def nu(graph: Subject, space: SpaceLike | None = None, **options: Unpack[ProblemOptions]) -> Nu:
    """The variance statistics of a problem's two laws. The arguments are those of `bound`."""
    return make_setting(graph, space, None, options).nu


@spelt_out
def bound(
    graph: Subject,
    space: SpaceLike | None = None,
    *,
    delta: float = 0.05,
    witness: Placement | None = None,
    **options: Unpack[ProblemOptions],
) -> Bounds:
    """Bound the excess risk of learning from a sample of M tuples, by every theorem that applies.

    Each holds at `delta`. They differ in their learners and references, as `claims` says.

    Args:
        graph: The graph, or `GraphCounts` in its place, or a whole `Problem`.
        space: The space, such as "H2". It and the options of `Problem` describe the problem.
        delta: The chance, over the sample, that a bound may fail.
        witness: A model of the graph, for the bounds against the Bayes risk. Any model gives the
            fast rate, and one that meets the ramp's margin gives more. For a tree in hyperbolic
            space, one is built if none is given.
        samples: M: a million, unless it is given here or in the problem.
    """
    delta, setting = check_fraction("delta", delta), make_setting(graph, space, witness, options)
    theorems, reasons = applicable(setting)
    details = {name: theorem.at(setting.samples, delta) for name, theorem in theorems.items()}
    values = {name: one.excess for name, one in details.items() if one.excess < math.inf}
    for name in details.keys() - values.keys():
        reasons[name] = f"it is vacuous, at about 10^{details[name].log10:.4g}: lower the radius"
    telling = {name: value for name, value in values.items() if _tells(details[name])}
    if (best := leading(theorems, telling)) is None:
        guarantee = _why_no_guarantee(setting, details, delta)
    else:
        guarantee = details[best].promise(setting.samples, delta)
    not_vacuous = {name: value for name, value in values.items() if not details[name].vacuous}
    return Bounds(
        *context(setting),
        delta,
        reasons,
        best,
        guarantee,
        _remarks_on_defaults(
            theorems, not_vacuous, lambda theorem: theorem.at(setting.samples, delta).excess
        ),
        nu=None if setting.bipartite else setting.nu,
        bounds={name: values.get(name) for name in NAMES},
        details=details,
        bayes_risk=setting.statistics.bayes_risk,
        published=theorem_1(setting, setting.samples, delta),
    )


@spelt_out
def sample_complexity(
    graph: Subject,
    space: SpaceLike | None = None,
    *,
    excess: float | None = None,
    delta: float = 0.05,
    witness: Placement | None = None,
    **options: Unpack[ProblemOptions],
) -> SampleSizes:
    """How many samples are proved to be enough. It trains nothing. The rest is as for `bound`.

    Args:
        excess: The target of each bound in `samples`: 0.1. The size in `proved` needs none.
    """
    delta = check_fraction("delta", delta)
    target = _check_excess(DEFAULT_EXCESS if excess is None else excess)
    setting = make_setting(graph, space, witness, options)
    if target >= setting.loss_range > 0:
        warn(f"the loss's range is {setting.loss_range:.4g}, so any embedding meets this target")
    theorems, found, reasons = least_sizes(setting, lambda _: target, delta)
    reached = {name: theorems[name].at(size, delta) for name, size in found.items()}
    best = leading(theorems, {name: found[name] for name in found if _tells(reached[name])})
    proved = enough_samples(setting, delta)
    # On a weighted graph `proved` meets no target, so a target that was asked for goes first.
    if proved and best != SpanningTree.name and (proved.exact or excess is None or best is None):
        best, guarantee = proved.theorem, proved.guarantee
    elif best is not None:
        guarantee = reached[best].promise(found[best], delta)
    elif found:
        guarantee = f"This target says nothing, since {_at_one_point(setting)}: lower it."
    else:
        guarantee = "No bound reaches this target."
    find_nu = partial(largest_nu, setting.statistics, setting.space)
    return SampleSizes(
        *context(setting, "samples"),
        delta,
        reasons,
        best,
        guarantee,
        _remarks_on_defaults(theorems, found, lambda theorem: theorem.least_samples(target, delta)),
        excess=target,
        proved=proved,
        _find_nu=None if setting.bipartite else find_nu,
        samples={name: found.get(name) for name in NAMES},
        published=_published_size(setting, target, delta),
    )


@spelt_out
def largest_radius(
    graph: Subject,
    space: SpaceLike | None = None,
    *,
    excess: float = DEFAULT_EXCESS,
    delta: float = 0.05,
    witness: Placement | None = None,
    **options: Unpack[ProblemOptions],
) -> Radii:
    """The largest radius at which each bound is at most `excess`. The rest is as for `bound`.

    All factors of a product take that radius, and each keeps its curvature.
    """
    delta, excess = check_fraction("delta", delta), _check_excess(excess)
    setting = make_setting(graph, space, witness, options)
    found: dict[str, Theorem] = {}
    reasons: dict[str, str] = {}
    for theorem in THEOREMS:
        try:
            found[theorem.name] = _in_largest_ball(theorem, setting, excess, delta)
        except NotApplicableError as error:
            reasons[theorem.name] = str(error)
    telling = (name for name, one in found.items() if _tells(one.at(setting.samples, delta)))
    best = leading(found, {name: -found[name].setting.radius for name in telling})
    guarantee = "No bound that says anything reaches this target, at any radius."
    if best is not None:
        guarantee = found[best].at(setting.samples, delta).promise(setting.samples, delta)
    radii = {name: found[name].setting.radius if name in found else None for name in NAMES}
    return Radii(*context(setting, "radius"), delta, reasons, best, guarantee, (), excess, radii)


def applicable(setting: Setting) -> tuple[dict[str, Theorem], dict[str, str]]:
    """The theorems that hold in this setting, and for each other one the reason."""
    theorems, reasons = {}, {}
    for theorem in THEOREMS:
        try:
            theorems[theorem.name] = theorem(setting)
        except NotApplicableError as error:
            reasons[theorem.name] = str(error)
    return theorems, reasons


def least_sizes(
    setting: Setting, target: Callable[[Theorem], float], delta: float
) -> tuple[dict[str, Theorem], dict[str, int], dict[str, str]]:
    """The theorems that apply, the least M at which each meets its target, and the reasons."""
    theorems, reasons = applicable(setting)
    sizes = {}
    for name, theorem in theorems.items():
        if (size := theorem.least_samples(target(theorem), delta)) is None:
            reasons[name] = theorem.why_out_of_reach
        else:
            sizes[name] = size
    return theorems, sizes, reasons


def _in_largest_ball(kind: type[Theorem], setting: Setting, excess: float, delta: float) -> Theorem:
    def is_too_large(radius: float) -> bool:
        try:
            return kind(setting.with_radius(radius)).at(setting.samples, delta).excess > excess
        except NotApplicableError as error:
            return not isinstance(error, SmallBallError)

    low, high = 1 / MOST_RADIUS, MOST_RADIUS
    if not is_too_large(high):
        return kind(setting.with_radius(high))
    missed = NotApplicableError("no radius at which it applies meets the target: add samples")
    while high > low * (1 + _RADIUS_PRECISION):
        middle = math.sqrt(low * high)
        low, high = (low, middle) if is_too_large(middle) else (middle, high)
    try:
        theorem = kind(setting.with_radius(low))
    except SmallBallError:
        kind(setting.with_radius(MOST_RADIUS))  # A reason that holds at every radius goes first.
        raise missed from None
    # A ball can be so small that even a vacuous bound is below the target.
    if is_too_large(low) or (
        theorem.learner != MINIMISER and not _tells(theorem.at(setting.samples, delta))
    ):
        raise missed
    return theorem


def _check_excess(excess: float) -> float:
    if check_finite("the target excess", excess) < 0:
        raise InputError(f"the target excess must be at least 0, not {excess:g}")
    return float(excess)


def _tells(found: ExcessBound) -> bool:
    """Whether a bound says enough to lead an answer."""
    return not (found.vacuous or found.weak)


def _published_size(setting: Setting, excess: float, delta: float) -> int | None:
    return least_count(lambda size: (theorem_1(setting, size, delta) or math.inf) <= excess)


def _at_one_point(setting: Setting) -> str:
    return f"putting every node at one point risks only {format_up(setting.loss_at_one_point)}"


def _why_no_guarantee(setting: Setting, details: dict[str, ExcessBound], delta: float) -> str:
    if not details:
        return "No bound applies."
    if not setting.loss_range:
        return "The loss is constant on this ball: raise the radius, or move the threshold."
    proved = enough_samples(setting, delta)
    remedy = "Add samples, or certify a trained model." if proved is None else proved.guarantee
    return (
        f"No bound on the excess risk says anything at {format_up(setting.samples)} samples: each "
        f"is vacuous, or above the risk of putting every node at one point. {remedy}"
    )
