"""What the calculator's commands share: their flags, and the printing of their results."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from hypembed.cli.flags import with_flags
from hypembed.cli.output import print_table, say
from hypembed.cli.writing import Output
from hypembed.support.wording import format_down, format_up

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hypembed.bounds import Bounds, Crossover, ExcessBound, Nu, Rademacher, Radii, SampleSizes
    from hypembed.bounds.calculator import Answer
    from hypembed.bounds.setting import Setting
    from hypembed.deciding.results import Contest, Level, SpaceChoice
    from hypembed.measuring.results import MeasuredSize
    from hypembed.models.placement import Placement

# The flags for the arguments that the calculator's sentences name.
_ARGUMENTS = ("law", "loss", "measure", "negatives", "radius", "seeds", "squared", "weights")
_FLAGS = dict.fromkeys(f"--{name}" for name in (*_ARGUMENTS, "witness"))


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
        Option(help="Draw the answer to this .png, .svg or .pdf file."),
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
    _print_answer(result, [result.guarantee], columns | _radius_column(radii))
    if any(one.weak and not one.vacuous for one in shown.values()):
        say("A weak bound is above the whole risk of putting every node at one point.")
    if result.bayes_risk is not None:
        say(f"Bayes risk: {result.bayes_risk:.4g}.")
    if result.nu is not None:
        for side in ("positive", "negative"):
            say(f"nu of a {side} pair: {_variance(result.nu, estimate, side)}.")
    _print_published("Theorem 1", result.published)


def print_sizes(result: "SampleSizes", radii: "Radii | None") -> None:
    columns = {f"least M for excess {result.excess:g}": _figures(result.samples, format_up)}
    hint = (
        "To see which level each space then reaches, name several: --spaces E5,H5. To find how "
        "few samples real training needs, add --measure."
    )
    _print_answer(result, [result.guarantee, hint], columns | _radius_column(radii))
    _print_published("Theorem 1", result.published)


def print_choice(result: "SpaceChoice") -> None:
    for sentence in (*result.answer, ""):
        _say(sentence)
    _print_levels(result.measured_levels, result.remarks)
    say("")
    print_sizes_side_by_side(result.spaces)


def print_sizes_side_by_side(spaces: "Mapping[str, SampleSizes]") -> None:
    first = next(iter(spaces.values()))
    say(
        f"Proved: the least M from which each bound on the excess risk is at most {first.excess:g}."
    )
    _print_by_bound(first, {name: _figures(one.samples, format_up) for name, one in spaces.items()})
    everywhere = {
        name: reason
        for name, reason in first.reasons.items()
        if all(one.reasons.get(name) == reason for one in spaces.values())
    }
    _print_reasons(everywhere)
    for space, one in spaces.items():
        own = {name: reason for name, reason in one.reasons.items() if name not in everywhere}
        _print_reasons(own, f" in {space}")
        for remark in one.remarks:
            _say(f"{space}: {remark}")
    for space, one in spaces.items():
        _print_published("Theorem 1", one.published, f" in {space}")
    shared = {
        key: value
        for key, value in first.problem.items()
        if all(one.problem.get(key) == value for one in spaces.values())
    }
    say(f"Problem: {_listed(shared)}.")


def print_crossover(result: "Contest") -> None:
    for sentence in (*result.answer, ""):
        _say(sentence)
    if result.measured_levels:
        _print_levels(result.measured_levels, result.remarks)
        # With no witness below the floor, the bounds all fail for the one reason.
        _say(f"The floor proves no crossover by itself: {result.reasons['covering']}.")
    else:
        title = f"samples from which {result.winner} beats every embedding in {result.against}"
        _print_by_bound(result, {title: _figures(result.samples, format_up)}, references=False)
        _print_reasons(result.reasons)
    say("To see from which size real training wins, add --measure.")
    _print_problem(result)
    if result.plane is not None:
        count = result.plane.stars
        stars = f" Induced stars of six leaves: {count:,}." if count else ""
        floor = format_down(result.plane.excess) if result.plane.excess else "0"
        say(f"Bayes risk: {result.plane.bayes_risk:.4g}. Flat floor: {floor} above it.{stars}")
    _print_published("Proposition 2", result.published)


def _print_levels(levels: "Mapping[str, Level]", remarks: Sequence[str]) -> None:
    ranked = sorted(levels.values(), key=lambda one: one.risk)
    header = ["measured in", "risk", "best run", "worst run", "MAP", "least MAP"]
    rows = [
        [one.space, one.risk, min(one.risks), max(one.risks), one.map, min(one.maps)]
        for one in ranked
    ]
    if ranked[0].risk_kind == "holdout":
        header.append("risk certified below")
        rows = [[*row, format_up(one.risk_bound)] for row, one in zip(rows, ranked, strict=True)]
    print_table(header, rows)
    for sentence in ("", *remarks):
        _say(sentence)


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
            say(f"Proved for {result.space}: {bounds.guarantee}")
        elif bounds is not None:
            reason = bounds.reasons.get("covering", "the target says nothing")
            _say(f"Nothing is proved for {result.space}: {reason}.")
    for risk in dict.fromkeys(one.bayes_risk for one in results if one.bayes_risk is not None):
        say(f"Bayes risk: {risk:.4g}.")
    for problem in dict.fromkeys(_listed(one.problem) for one in results):
        say(f"Problem: {problem}.")


def _least(proved: "SampleSizes | Crossover | None") -> str | None:
    size = None if proved is None or proved.best is None else proved.samples[proved.best]
    return None if size is None else format_up(size)


def _print_answer(
    result: "Answer", opening: Sequence[str], columns: Mapping[str, Mapping[str, object]]
) -> None:
    for sentence in (*opening, ""):
        say(sentence)
    _print_by_bound(result, columns)
    for remark in result.remarks:
        _say(remark)
    _print_reasons(result.reasons)
    _print_problem(result)


def _print_by_bound(
    result: "Answer", columns: Mapping[str, Mapping[str, object]], *, references: bool = True
) -> None:
    """Each row says whose risk it bounds, and above what. Rows of one claim stand together."""
    from hypembed.bounds.headline import briefly

    parts = {"learner": "learner"} | ({"reference": "excess above"} if references else {})
    by_claim: dict[tuple[str, ...], list[str]] = {}
    for name, claim in result.claims.items():
        if any(name in column for column in columns.values()):
            by_claim.setdefault(tuple(briefly(claim[part]) for part in parts), []).append(name)
    rows = [
        (name, *claim, *(column.get(name) for column in columns.values()))
        for claim, names in by_claim.items()
        for name in names
    ]
    if rows:
        print_table(("bound", *parts.values(), *columns), rows, labels=1 + len(parts))
        say("")


def _print_reasons(reasons: Mapping[str, str], place: str = "") -> None:
    from hypembed.bounds.calculator import NAMES

    for reason in dict.fromkeys(reasons.values()):
        absent = [name for name in NAMES if reasons.get(name) == reason]
        names = "any bound" if absent == [*NAMES] else ", ".join(absent)
        _say(f"No figure from {names}{place}: {reason}.")


def _print_problem(result: "Answer") -> None:
    given = {key: value for key, value in result.problem.items() if key not in result.assumed}
    say(f"Problem: {_listed(given)}.")
    if result.assumed:
        say(f"Assumed, as not given: {_listed(result.assumed)}.")


def _say(sentence: str) -> None:
    """Print a sentence of the library's, with the arguments that it names as flags."""
    say(with_flags(sentence, _FLAGS))


def _vacuous(bound: "ExcessBound") -> str:
    return "yes" if bound.vacuous else "no, but weak" if bound.weak else "no"


def _variance(nu: "Nu", estimate: "Rademacher | None", side: str) -> str:
    from_below = nu[f"{side}_estimate"]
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


def _print_published(formula: str, value: float | None, place: str = "") -> None:
    if value is not None:
        say(f"As published, and no guarantee: {formula} of Suzuki et al. gives {value:.4g}{place}.")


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
