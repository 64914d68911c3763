"""The calculator's commands: `bound`, `samples` and `crossover`."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from hypembed.cli.options import (
    GraphArgument,
    JsonOption,
    ProblemFlags,
    Reading,
    SeedOption,
    SpaceOption,
)
from hypembed.cli.output import print_json, print_table, say
from hypembed.cli.writing import Output
from hypembed.support.errors import InputError

if TYPE_CHECKING:
    from hypembed.bounds.calculator import Answer, Bounds, Radii
    from hypembed.bounds.complexity import Rademacher
    from hypembed.bounds.setting import Setting
    from hypembed.models.embedding import Placement

_OptionalGraph = Annotated[
    str | None,
    Argument(metavar="GRAPH", help="An edge list or a built-in name. Or give its counts instead."),
]


@dataclass(frozen=True)
class _Counts:
    nodes: Annotated[float | None, Option(metavar="N", help="In place of GRAPH: its nodes.")] = None
    edges: Annotated[float | None, Option(metavar="N", help="Its undirected edges.")] = None
    max_degree: Annotated[float | None, Option(metavar="N", help="Its largest degree.")] = None
    min_degree: Annotated[float | None, Option(metavar="N", help="Its least degree: 0.")] = None

    def subject(self, graph: str | None, reading: Reading) -> Any:
        from hypembed.bounds import GraphCounts

        given = {key: value for key, value in asdict(self).items() if value is not None}
        if graph is not None and not given:
            return reading.read(graph)
        if graph is not None or {"nodes", "edges", "max_degree"} - given.keys():
            raise InputError("give either a graph, or all of --nodes, --edges and --max-degree")
        if reading.directed:
            raise InputError("counts stand for an undirected graph: give the graph itself")
        return GraphCounts(**given)


@dataclass(frozen=True)
class _Asking:
    delta: Annotated[float, Option(help="The chance that a guarantee may fail.")] = 0.05
    witness: Annotated[
        Path | None, Option(help="A model that meets the ramp's margin. A tree needs none.")
    ] = None
    plot: Annotated[
        Path | None,
        Option(help="Draw the bounds against M and against R, to this file."),
        Output.FIGURE,
    ] = None

    def load_witness(self) -> "Placement | None":
        import hypembed

        return None if self.witness is None else hypembed.load(self.witness)

    def draw(self, setting: "Setting", excess: float | None) -> None:
        if self.plot is not None:
            from hypembed.report.bounds import plot_bounds

            plot_bounds(setting, path=self.plot, delta=self.delta, excess=excess)


def bound(
    graph: _OptionalGraph = None,
    *,
    space: SpaceOption = "H5",
    asking: _Asking,
    excess: Annotated[
        float | None, Option(help="Also find the largest radius at which M meets this target.")
    ] = None,
    trials: Annotated[
        int | None, Option(help="Also estimate the Rademacher terms, from so many samples of M.")
    ] = None,
    seed: SeedOption = 0,
    counts: _Counts,
    reading: Reading,
    problem_flags: ProblemFlags,
    as_json: JsonOption = False,
) -> None:
    """Bound the excess risk of learning from M tuples (--samples, or else a million)."""
    from hypembed import bounds

    setting = _pose(graph, space, asking, counts, reading, problem_flags)
    result = bounds.bound(setting, delta=asking.delta)
    radii = estimate = None
    if excess is not None:
        radii = bounds.largest_radius(setting, excess=excess, delta=asking.delta)
    if trials is not None:
        estimate = bounds.rademacher(setting, trials=trials, seed=seed)
    asking.draw(setting, excess)
    if as_json:
        extras = {"largest_radius": radii, "rademacher": estimate}
        print_json(result.as_dict() | {key: one.as_dict() for key, one in extras.items() if one})
    else:
        _print_bounds(result, radii, estimate)


def samples(
    graph: _OptionalGraph = None,
    *,
    space: SpaceOption = "H5",
    excess: Annotated[float, Option(help="The target excess risk.")] = 0.1,
    asking: _Asking,
    counts: _Counts,
    reading: Reading,
    problem_flags: ProblemFlags,
    as_json: JsonOption = False,
) -> None:
    """Find the least M for a target excess risk. With --samples, the largest radius too."""
    from hypembed import bounds
    from hypembed.support.wording import upper

    setting = _pose(graph, space, asking, counts, reading, problem_flags)
    result = bounds.sample_complexity(setting, excess=excess, delta=asking.delta)
    radii = None
    if problem_flags.samples is not None:
        radii = bounds.largest_radius(setting, excess=excess, delta=asking.delta)
    asking.draw(setting, excess)
    if as_json:
        print_json(result.as_dict() | ({"largest_radius": radii.as_dict()} if radii else {}))
        return
    _print_problem(result)
    columns = {f"least M for excess {excess:g}": _figures(result.samples, upper)}
    _print_answer(result, columns | _radius_column(radii))
    _print_published("Theorem 1", result.published)


def crossover(
    graph: GraphArgument,
    *,
    noise: Annotated[
        float | None, Option(help="How likely a pair is under the wrong label: 0.")
    ] = None,
    space: Annotated[str | None, Option(help="The plane's rival: the witness's, or H2.")] = None,
    radius: Annotated[
        float | None, Option(help="By default, the least that holds the witness.")
    ] = None,
    threshold: Annotated[
        float | None, Option(help="Of the ramp loss. By default, one that the witness meets.")
    ] = None,
    asking: _Asking,
    reading: Reading,
    as_json: JsonOption = False,
) -> None:
    """Find the least M at which hyperbolic space provably beats the Euclidean plane."""
    from hypembed.bounds.crossing import cross, pose_crossover
    from hypembed.support.wording import upper

    witness = asking.load_witness()
    setting = pose_crossover(reading.read(graph), space, noise, radius, threshold, witness)
    result = cross(setting, asking.delta)
    # With no witness, a curve that fell below the plane's bias would prove nothing.
    asking.draw(setting, result.plane.excess if result.plane and result.best else None)
    if as_json:
        print_json(result.as_dict())
        return
    _print_problem(result)
    if result.plane is not None:
        say(f"Induced 6-stars: {result.plane.stars:,}. Bayes risk: {result.plane.bayes_risk:.4g}.")
    _print_answer(result, {"crossover M": _figures(result.samples, upper)})
    _print_published("Proposition 2", result.published)


def _pose(
    graph: str | None,
    space: str,
    asking: _Asking,
    counts: _Counts,
    reading: Reading,
    problem_flags: ProblemFlags,
) -> "Setting":
    from hypembed.bounds.setting import pose

    witness = asking.load_witness()
    return pose(counts.subject(graph, reading), space, witness, problem_flags.options())


def _print_bounds(result: "Bounds", radii: "Radii | None", estimate: "Rademacher | None") -> None:
    from hypembed.support.wording import upper

    _print_problem(result)
    nu, details = result.nu, result.details
    for side in ("positive", "negative"):
        from_below = nu[f"{side}_estimate"]
        seen = "" if nu.exact or from_below is None else f" (estimated at {from_below:.4g})"
        figure = f"{nu[side]:.4g}" if nu.exact else f"at most {upper(nu[side])}{seen}"
        if estimate is not None:
            term = estimate[side]
            figure += (
                f"; Rademacher term at most {upper(term['bound'])}, "
                f"estimated at {term['estimate']:.4g} ± {term['error']:.2g}"
            )
        say(f"nu of a {side} pair: {figure}.")
    if result.bayes_risk is not None:
        say(f"Bayes risk: {result.bayes_risk:.4g}.")
    shown = {name: details[name] for name, value in result.bounds.items() if value is not None}
    columns: dict[str, Mapping[str, object]] = {
        "excess risk": _figures(result.bounds, upper),
        "vacuous": {name: one.vacuous for name, one in shown.items()},
        "gap of any embedding": _figures({name: one.gap for name, one in shown.items()}, upper),
    }
    _print_answer(result, columns | _radius_column(radii))
    _print_published("Theorem 1", result.published)


def _print_problem(result: "Answer") -> None:
    def listed(values: Mapping[str, Any]) -> str:
        return ", ".join(f"{key} {_plain(value)}" for key, value in values.items())

    given = {key: value for key, value in result.problem.items() if key not in result.assumed}
    say(f"Problem: {listed(given)}.")
    if result.assumed:
        say(f"Assumed, as not given: {listed(result.assumed)}.")


def _print_answer(result: "Answer", columns: Mapping[str, Mapping[str, object]]) -> None:
    from hypembed.bounds.calculator import NAMES

    names = [name for name in NAMES if any(name in column for column in columns.values())]
    say("")
    if names:
        rows = [(name, *(column.get(name) for column in columns.values())) for name in names]
        print_table(("bound", *columns), rows)
        say("")
    say(result.guarantee if result.best is None else f"Best: {result.best}. {result.guarantee}")
    for reason in dict.fromkeys(result.reasons.values()):
        absent = ", ".join(name for name in NAMES if result.reasons.get(name) == reason)
        say(f"No {absent}: {reason}.")


def _radius_column(radii: "Radii | None") -> dict[str, Mapping[str, object]]:
    from hypembed.bounds.setting import MOST_RADIUS
    from hypembed.support.wording import lower

    if radii is None:
        return {}
    title = f"largest R for excess {radii.excess:g} at M = {radii.problem['samples']:.4g}"
    return {
        title: _figures(radii.radius, lambda one: "no limit" if one == MOST_RADIUS else lower(one))
    }


def _print_published(formula: str, value: float | None) -> None:
    if value is not None:
        say(f"As published, and no guarantee: {formula} of Suzuki et al. gives {value:.4g}.")


def _figures(values: Mapping[str, float | None], show: Callable[[float], str]) -> dict[str, str]:
    return {name: show(value) for name, value in values.items() if value is not None}


def _plain(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ",".join(map(_plain, value))
    if isinstance(value, int) and value < 1e12:
        return f"{value:,}"
    return f"{value:g}" if isinstance(value, int | float) else str(value)
