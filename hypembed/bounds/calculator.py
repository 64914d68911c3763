"""Every bound side by side: its value at M, the least M for a target, and the largest radius."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Unpack

from hypembed.bounds.numerics import least_count
from hypembed.bounds.refusals import NotApplicableError, SmallBallError
from hypembed.bounds.setting import MOST_RADIUS, Setting, Subject, make_setting
from hypembed.bounds.statistics import Nu
from hypembed.bounds.theorems.bernstein import Bernstein
from hypembed.bounds.theorems.covering import Covering
from hypembed.bounds.theorems.finite_domain import FiniteDomain
from hypembed.bounds.theorems.published import NO_GUARANTEE, theorem_1
from hypembed.bounds.theorems.spanning_tree import SpanningTree
from hypembed.bounds.theorems.theorem import ExcessBound, Theorem
from hypembed.bounds.theorems.witnessed import ExactRecovery, FastRate
from hypembed.geometry import Space, SpaceLike
from hypembed.geometry.popularity import DEFAULT_LIMIT
from hypembed.models.placement import Placement
from hypembed.problem.problem import ProblemOptions
from hypembed.support.errors import InputError, check_finite, check_fraction, warn
from hypembed.support.options import spelt_out
from hypembed.support.results import Result
from hypembed.support.wording import format_up

# A default drives a figure if halving the default takes the figure below this share of itself.
_DRIVEN_BELOW = 0.8
THEOREMS: tuple[type[Theorem], ...] = (
    Bernstein,
    Covering,
    FiniteDomain,
    FastRate,
    ExactRecovery,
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
        best: The name of the best bound that says anything, or None.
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


def context(setting: Setting, sought: str = "") -> tuple[dict[str, Any], dict[str, Any]]:
    """An answer's `problem` and `assumed`, without the option that it solves for."""
    problem = {key: value for key, value in setting.description().items() if key != sought}
    return problem, {key: value for key, value in problem.items() if key in setting.assumed}


def least_of(values: Mapping[str, float]) -> str | None:
    """The name of the least. A tie goes to the later theorem, and so to the learner that runs."""
    return min(reversed(list(values)), key=values.__getitem__, default=None)


def remarks_on_defaults(
    setting: Setting, figure: float | None, figure_in: Callable[[Setting], float | None]
) -> tuple[str, ...]:
    """Point out a default radius, or limit of popularity, that decides much of the figure."""
    space = setting.space
    defaults, remedies = [], []
    if "radius" in setting.assumed:
        space = Space(space, [factor.radius / 2 for factor in space.factors])
        defaults.append(f"radius of {setting.radius:,g}")
        remedies.append("--radius")
    if space.popularity_limit == DEFAULT_LIMIT:
        space = Space(space, popularity_limit=DEFAULT_LIMIT / 2)
        defaults.append(f"limit of {DEFAULT_LIMIT:,g} on popularity")
        remedies.append("+pop:LIMIT")
    if figure is None or not defaults:
        return ()
    halved = figure_in(setting.in_space(space))
    if halved is None or halved >= _DRIVEN_BELOW * figure:
        return ()
    return (
        f"This figure is driven by the default {' and '.join(defaults)}: half of that gives "
        f"{format_up(halved)}. Defaults differ between spaces, so before you compare two by it, "
        f"give what your models really reach ({', '.join(remedies)}).",
    )


@dataclass(frozen=True)
class Bounds(Answer):
    """Each bound on the excess risk, with its terms and its gap form in `details`.

    `published` is Theorem 1 of Suzuki et al. as printed, which is no guarantee.
    """

    nu: Nu
    bounds: dict[str, float | None]
    details: dict[str, ExcessBound]
    bayes_risk: float | None
    published: float | None
    published_note: str = NO_GUARANTEE


@dataclass(frozen=True)
class SampleSizes(Answer):
    """The least M at which each bound is at most `excess`. `published` is no guarantee."""

    excess: float
    nu: Nu
    samples: dict[str, int | None]
    published: float | None
    published_note: str = NO_GUARANTEE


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

    The values do not depend on the sample, so the least of them holds at the same `delta`.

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
    best = least_of({name: value for name, value in values.items() if not details[name].vacuous})

    def least_in(other: Setting) -> float | None:
        found = (one.at(other.samples, delta).excess for one in applicable(other)[0].values())
        return min(found, default=None)

    guarantee = _why_no_guarantee(setting, details)
    if best is not None:
        guarantee = _promise(theorems[best], setting.samples, delta)
    return Bounds(
        *context(setting),
        delta,
        reasons,
        best,
        guarantee,
        remarks_on_defaults(setting, values[best] if best else None, least_in),
        nu=setting.nu,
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
    excess: float = DEFAULT_EXCESS,
    delta: float = 0.05,
    witness: Placement | None = None,
    **options: Unpack[ProblemOptions],
) -> SampleSizes:
    """The least M at which each bound is at most `excess`. The rest is as for `bound`."""
    delta, excess = check_fraction("delta", delta), _check_excess(excess)
    setting = make_setting(graph, space, witness, options)
    if excess >= setting.loss_range > 0:
        warn(f"the loss's range is {setting.loss_range:.4g}, so any embedding meets this target")
    theorems, found, reasons = least_sizes(setting, lambda _: excess, delta)

    def least_in(other: Setting) -> int | None:
        return min(least_sizes(other, lambda _: excess, delta)[1].values(), default=None)

    best = least_of(found)
    guarantee = "No bound reaches this target."
    if best is not None:
        guarantee = _promise(theorems[best], found[best], delta)
    printed = least_count(lambda size: (theorem_1(setting, size, delta) or math.inf) <= excess)
    return SampleSizes(
        *context(setting, "samples"),
        delta,
        reasons,
        best,
        guarantee,
        remarks_on_defaults(setting, found[best] if best else None, least_in),
        excess=excess,
        nu=setting.nu,
        samples={name: found.get(name) for name in NAMES},
        published=printed,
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
    best = least_of({name: -one.setting.radius for name, one in found.items()})
    guarantee = "No bound reaches this target at any radius."
    if best is not None:
        guarantee = _promise(found[best], setting.samples, delta)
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
    if is_too_large(low):
        raise missed
    return theorem


def _check_excess(excess: float) -> float:
    if check_finite("the target excess", excess) < 0:
        raise InputError(f"the target excess must be at least 0, not {excess:g}")
    return float(excess)


def _promise(theorem: Theorem, samples: int, delta: float) -> str:
    found = theorem.at(samples, delta)
    sentence = found.promise(samples, delta)
    if found.weak:
        collapsed = format_up(theorem.setting.loss_at_one_point)
        return f"{sentence} That is weak: putting every node at one point risks only {collapsed}."
    return sentence


def _why_no_guarantee(setting: Setting, details: dict[str, ExcessBound]) -> str:
    if not details:
        return "No bound applies."
    if not setting.loss_range:
        return "The loss is constant on this ball: raise the radius, or move the threshold."
    return (
        f"No bound says anything at {format_up(setting.samples)} samples: all are vacuous, "
        f"that is, above the loss's whole range of {setting.loss_range:.4g}. Add samples, or "
        "certify a trained model."
    )
