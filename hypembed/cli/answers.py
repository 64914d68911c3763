"""What the calculator's commands share: their flags, and the printing of their results."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from hypembed.cli.output import print_table, say
from hypembed.cli.writing import Output
from hypembed.support.wording import format_down, format_up

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hypembed.bounds import Bounds, Crossover, ExcessBound, Rademacher, Radii, SampleSizes
    from hypembed.bounds.calculator import Answer
    from hypembed.bounds.setting import Setting
    from hypembed.measuring.results import MeasuredSize
    from hypembed.models.placement import Placement


@dataclass(frozen=True)
class CalculatorFlags:
    delta: Annotated[float, Option(help="The chance that a guarantee may fail.")] = 0.05
    witness: Annotated[
        Path | None,
        Option(
            help="A trained model that shows how low the risk can go, which the sharper bounds "
            "need. A tree needs none."
        ),
    ] = None
    plot: Annotated[
        Path | None,
        Option(help="Draw the bounds, or with --measure the measured curves, to this file."),
        Output.FIGURE,
    ] = None

    def load_witness(self) -> "Placement | None":
        if self.witness is None:
            return None
        from hypembed.storage.saving import load_placement

        return load_placement(self.witness)

    def draw(self, setting: "Setting", excess: float | None) -> None:
        if self.plot is not None:
            from hypembed.report.bounds import plot_bounds

            plot_bounds(setting, path=self.plot, delta=self.delta, excess=excess)

    def save(self, draw: "Callable[[], Figure]") -> None:
        if self.plot is not None:
            from hypembed.report.figures import save_figure

            save_figure(draw(), self.plot)


def print_bounds(result: "Bounds", radii: "Radii | None", estimate: "Rademacher | None") -> None:
    shown = {name: result.details[name] for name, one in result.bounds.items() if one is not None}
    columns: dict[str, Mapping[str, object]] = {
        "excess risk": _figures(result.bounds, format_up),
        "vacuous": {name: _vacuous(one) for name, one in shown.items()},
        "gap of any embedding": _figures({name: one.gap for name, one in shown.items()}, format_up),
    }
    _print_answer(result, columns | _radius_column(radii))
    if any(one.weak and not one.vacuous for one in shown.values()):
        say("A weak bound is above the whole risk of putting every node at one point.")
    if result.bayes_risk is not None:
        say(f"Bayes risk: {result.bayes_risk:.4g}.")
    for side in ("positive", "negative"):
        say(f"nu of a {side} pair: {_variance(result, estimate, side)}.")
    _print_published("Theorem 1", result.published)


def print_sizes(result: "SampleSizes", radii: "Radii | None") -> None:
    columns = {f"least M for excess {result.excess:g}": _figures(result.samples, format_up)}
    hint = "Real training often needs far fewer samples. To find how many, add --measure."
    _print_answer(result, columns | _radius_column(radii), hint)
    _print_published("Theorem 1", result.published)


def print_crossover(result: "Crossover") -> None:
    hint = "To see from which size real training wins, on any graph, add --measure."
    _print_answer(result, {"crossover M": _figures(result.samples, format_up)}, hint)
    if result.plane is not None:
        count = result.plane.stars
        stars = f" Induced stars of six leaves: {count:,}." if count else ""
        say(f"Bayes risk: {result.plane.bayes_risk:.4g}.{stars}")
    _print_published("Proposition 2", result.published)


def print_measured(
    results: "Sequence[MeasuredSize]", proved: "Sequence[SampleSizes | Crossover | None]"
) -> None:
    """The measured sizes side by side, with the least that is proved for each."""
    for result in results:
        say(result.guarantee)
    say("")
    rows = [
        (
            one.space,
            one.samples,
            one.too_few,
            _least(bounds),
            format_up(one.target),
            one.level,
            one.total_runs,
        )
        for one, bounds in zip(results, proved, strict=True)
    ]
    print_table(("space", "enough", "too few", "proved", "target", "unlimited data", "runs"), rows)
    say("")
    for result, bounds in zip(results, proved, strict=True):
        if bounds is not None and bounds.best is not None:
            say(" ".join((f"Proved for {result.space}:", bounds.guarantee, *bounds.remarks)))
        elif bounds is not None:
            say(f"Nothing is proved for {result.space}: {bounds.reasons['covering']}.")
    for risk in dict.fromkeys(one.bayes_risk for one in results if one.bayes_risk is not None):
        say(f"Bayes risk: {risk:.4g}.")
    for problem in dict.fromkeys(_listed(one.problem) for one in results):
        say(f"Problem: {problem}.")


def _least(proved: "SampleSizes | Crossover | None") -> str | None:
    size = None if proved is None or proved.best is None else proved.samples[proved.best]
    return None if size is None else format_up(size)


def _print_answer(
    result: "Answer", columns: Mapping[str, Mapping[str, object]], *hints: str
) -> None:
    from hypembed.bounds.calculator import NAMES

    for sentence in (result.guarantee, *result.remarks, *hints, ""):
        say(sentence)
    names = [name for name in NAMES if any(name in column for column in columns.values())]
    if names:
        rows = [(name, *(column.get(name) for column in columns.values())) for name in names]
        print_table(("bound", *columns), rows)
        say("")
    for reason in dict.fromkeys(result.reasons.values()):
        absent = [name for name in NAMES if result.reasons.get(name) == reason]
        say(f"No figure from {'any bound' if absent == [*NAMES] else ', '.join(absent)}: {reason}.")
    given = {key: value for key, value in result.problem.items() if key not in result.assumed}
    say(f"Problem: {_listed(given)}.")
    if result.assumed:
        say(f"Assumed, as not given: {_listed(result.assumed)}.")


def _vacuous(bound: "ExcessBound") -> str:
    return "yes" if bound.vacuous else "no, but weak" if bound.weak else "no"


def _variance(result: "Bounds", estimate: "Rademacher | None", side: str) -> str:
    nu, from_below = result.nu, result.nu[f"{side}_estimate"]
    seen = "" if nu.exact or from_below is None else f" (estimated at {from_below:.4g})"
    figure = f"{nu[side]:.4g}" if nu.exact else f"at most {format_up(nu[side])}{seen}"
    if estimate is None:
        return figure
    term = estimate[side]
    return (
        f"{figure}; Rademacher term at most {format_up(term['bound'])}, "
        f"estimated at {term['estimate']:.4g} ± {term['error']:.2g}"
    )


def _listed(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} {_plain(value)}" for key, value in values.items())


def _radius_column(radii: "Radii | None") -> dict[str, Mapping[str, object]]:
    from hypembed.bounds.setting import MOST_RADIUS

    if radii is None:
        return {}
    title = f"largest R for excess {radii.excess:g} at M = {radii.problem['samples']:.4g}"
    return {
        title: _figures(
            radii.radius, lambda one: "no limit" if one == MOST_RADIUS else format_down(one)
        )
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
