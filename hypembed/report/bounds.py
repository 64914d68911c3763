"""The bounds on the excess risk, drawn against the sample size and against the radius."""

import math
from collections.abc import Callable
from typing import Any, Unpack

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from hypembed.bounds.calculator import NAMES, THEOREMS, applicable
from hypembed.bounds.headline import briefly
from hypembed.bounds.setting import MOST_RADIUS, Setting, Subject, make_setting
from hypembed.bounds.theorems.theorem import ExcessBound
from hypembed.geometry import SpaceLike
from hypembed.models.placement import Placement
from hypembed.problem.problem import ProblemOptions
from hypembed.report.figures import new_figure, save_figure
from hypembed.support.arrays import Floats
from hypembed.support.errors import check_fraction
from hypembed.support.files import PathLike
from hypembed.support.options import spelt_out
from hypembed.support.wording import format_up

_POINTS = 80
# In powers of ten: how far the axes reach around the loss's range, and past the problem's M.
_AROUND_RANGE = 6
_PAST_SAMPLES = 3
_LEAST_SPAN = 12


@spelt_out
def plot_bounds(
    graph: Subject,
    space: SpaceLike | None = None,
    path: PathLike | None = None,
    *,
    delta: float = 0.05,
    excess: float | None = None,
    witness: Placement | None = None,
    **options: Unpack[ProblemOptions],
) -> Figure:
    """Draw each bound against M at the problem's radius, and against the radius at its M.

    The arguments are those of `bound`. `excess` marks an excess risk with a line, and the figure
    is saved to `path` if that is given. A bound of exactly 0 is drawn along the bottom.
    """
    delta = check_fraction("delta", delta)
    setting = make_setting(graph, space, witness, options)
    theorems = applicable(setting)[0]

    def by_samples(power: float) -> tuple[Setting, dict[str, ExcessBound]]:
        return setting, {name: one.at(round(10**power), delta) for name, one in theorems.items()}

    def by_radius(radius: float) -> tuple[Setting, dict[str, ExcessBound]]:
        ball = setting.with_radius(radius)
        return ball, {
            name: one.at(ball.samples, delta) for name, one in applicable(ball)[0].items()
        }

    middle = round(math.log10(setting.loss_range)) if 0 < setting.loss_range < math.inf else 0
    floor = middle - _AROUND_RANGE
    if excess:
        floor = min(floor, math.floor(math.log10(excess)) - 2)
    figure = new_figure(12, 4)
    left, right = figure.subplots(1, 2, sharey=True)
    most = min(max(math.log10(setting.samples) + _PAST_SAMPLES, _LEAST_SPAN), 300)
    _draw(left, np.linspace(1, most, 3 * _POINTS), by_samples, floor, excess)
    widest = setting.with_radius(min(2 * setting.radius, MOST_RADIUS)).radius
    _draw(right, np.linspace(0, widest, _POINTS + 1)[1:], by_radius, floor, excess)
    radii = ", ".join(f"{radius:.4g}" for radius in np.ravel(setting.description()["radius"]))
    left.set(title=f"{setting.space}, radius {radii}", xlabel="samples M")
    right.set(title=f"{setting.space}, M = {format_up(setting.samples)}", xlabel="radius R")
    _label_powers(left, floor, middle + _AROUND_RANGE)
    left.set_ylabel(f"bound on the excess {setting.loss.name} risk")
    lines = {line.get_label(): line for axes in (right, left) for line in axes.get_lines()}
    figure.legend(
        handles=lines.values(),
        loc="outside right center",
        frameon=False,
        title="bound: its learner; what the excess is above",
        fontsize="small",
    )
    if path is not None:
        save_figure(figure, path)
    return figure


def line_style(name: str) -> dict[str, Any]:
    """A bound's look in every figure. Those that drop to 0 overlap, so the lower are wider."""
    width = {"exact_recovery": 5, "graph_recovery": 3}.get(name, 1.5)
    return {"color": f"C{NAMES.index(name)}", "linewidth": width}


def _label_powers(axes: Axes, floor: int, ceiling: int) -> None:
    def power(exponent: float, _: int = 0) -> str:
        return f"$10^{{{exponent:.0f}}}$"

    ticks = range(floor, ceiling + 1, math.ceil((ceiling - floor) / 6))
    axes.set_yticks(ticks, ["0", *map(power, ticks[1:])])
    axes.set_ylim(floor - 0.3, ceiling)
    axes.xaxis.set(major_locator=MaxNLocator(7, integer=True), major_formatter=FuncFormatter(power))


def _draw(
    axes: Axes,
    places: Floats,
    evaluate: Callable[[float], tuple[Setting, dict[str, ExcessBound]]],
    floor: float,
    excess: float | None,
) -> None:
    """Heights are logarithms, since a bound may pass the largest float."""
    settings, bounds = zip(*map(evaluate, places.tolist()), strict=True)
    for theorem in THEOREMS:
        if any(theorem.name in found for found in bounds):
            heights = [_height(found.get(theorem.name), floor) for found in bounds]
            claim = f"{briefly(theorem.learner)}; {briefly(theorem.reference)}"
            label = f"{theorem.name.replace('_', ' ')}: {claim}"
            axes.plot(places, heights, label=label, **line_style(theorem.name))
    ranges = [math.log10(one.loss_range) if one.loss_range else math.nan for one in settings]
    axes.plot(places, ranges, color="0.3", linestyle="--", linewidth=1, label="vacuous above")
    if excess:
        axes.axhline(math.log10(excess), color="0.3", linestyle=":", linewidth=1, label="target")


def _height(bound: ExcessBound | None, floor: float) -> float:
    if bound is None:
        return math.nan
    if bound.log10 is None:
        return floor
    return bound.log10 if bound.log10 > floor + 1 else math.nan
