"""Measured curves: scores against the sample size, and a network's gaps against the iteration."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hypembed.bounds.calculator import applicable, least_sizes
from hypembed.bounds.setting import Setting
from hypembed.measuring.results import MeasuredCrossover, MeasuredSize
from hypembed.report.figures import new_figure, save_figure
from hypembed.support.files import PathLike

if TYPE_CHECKING:
    from hypembed.gnn.comparison import ModelResult

_POINTS = 60
_GUIDE: dict[str, Any] = {"color": "0.3", "linewidth": 1}
_GAPS = ("loss_gap", "accuracy_gap", "gradient_gap")


def draw_sizes(results: Sequence[MeasuredSize], settings: Sequence[Setting | None]) -> Figure:
    """Each space's score against M. A risk is drawn as its excess over that on unlimited data."""
    figure = new_figure(8, 4.2)
    axes = figure.subplots()
    first = results[0]
    by_map = first.score == "map"
    target = first.target if by_map else first.target - first.level
    for colour, (result, setting) in enumerate(zip(results, settings, strict=True)):
        _draw_curve(axes, result, f"C{colour}", 0.0 if by_map else result.level)
        if setting is not None and not by_map:
            _draw_bound(axes, result, setting, f"C{colour}", target)
    axes.axhline(target, linestyle=":", label="target", **_GUIDE)
    if by_map:
        axes.set_ylabel("MAP")
    else:
        # A run can come out below the mean on unlimited data, which a log scale cannot show.
        axes.set_yscale("symlog", linthresh=10 ** math.floor(math.log10(target) - 1))
        lowest = min((one.median - each.level for each in results for one in each.curve), default=0)
        axes.set_ylim(bottom=min(1.5 * lowest, 0))
        axes.set_ylabel(f"excess {first.problem['loss']} risk")
    return _finished(figure, axes)


def draw_crossover(result: MeasuredCrossover) -> Figure:
    figure = new_figure(8, 4.2)
    axes = figure.subplots()
    _draw_curve(axes, result, "C0", 0.0)
    axes.axhline(0, linestyle=":", label="a tie", **_GUIDE)
    if result.curve:
        axes.axhline(result.level, linestyle="--", label="unlimited data", **_GUIDE)
    axes.set_ylabel(f"risk of {result.space} less that of {result.against}")
    return _finished(figure, axes)


def _draw_curve(axes: Axes, result: MeasuredSize, colour: str, base: float) -> None:
    if not result.curve:
        # The target was out of reach, so only unlimited data were tried.
        label = f"{result.space}: unlimited data"
        axes.plot([10, 10**6], [result.level - base] * 2, color=colour, label=label)
        return
    points = [(one.samples, one.median - base, one.worst - base) for one in result.curve]
    sizes, medians, worst = np.transpose(points)
    axes.plot(sizes, medians, ".-", color=colour, label=f"{result.space}: median and worst run")
    axes.fill_between(sizes, medians, worst, color=colour, alpha=0.25, linewidth=0)
    if result.samples is not None:
        label = f"{result.space}: {result.samples:,} are enough"
        axes.axvline(result.samples, color=colour, linewidth=0.8, label=label)


def _draw_bound(
    axes: Axes, result: MeasuredSize, setting: Setting, colour: str, target: float
) -> None:
    """From the least size that was run to a little past the size that is proved."""
    theorems = applicable(setting)[0].values()
    proved = least_sizes(setting, lambda _: target, result.delta)[1].values()
    if not theorems:
        return
    ran = [point.samples for point in result.curve] or [10]
    last = 10.0 * max(min(proved, default=0), *ran)
    sizes = np.geomspace(min(ran), min(last, 1e30), _POINTS)
    least = [min(one.at(round(size), result.delta).excess for one in theorems) for size in sizes]
    axes.plot(sizes, least, "--", color=colour, label=f"{result.space}: least proved bound")


def _finished(figure: Figure, axes: Axes) -> Figure:
    axes.set(xscale="log", xlabel="samples M")
    figure.legend(loc="outside right center", frameon=False)
    return figure


def plot_gaps(results: Sequence["ModelResult"], path: PathLike | None = None) -> Figure:
    """Draw each model's mean gaps with their range over the seeds, and save to `path` if given."""
    figure = new_figure(11, 3.4)
    panels = figure.subplots(1, len(_GAPS))
    for axes, gap in zip(panels, _GAPS, strict=True):
        for result in results:
            steps = result.trials[0].history.steps
            values = np.array([getattr(trial.history, gap) for trial in result.trials])
            (line,) = axes.plot(steps, values.mean(axis=0), label=result.name)
            least, most = values.min(axis=0), values.max(axis=0)
            axes.fill_between(steps, least, most, color=line.get_color(), alpha=0.15, linewidth=0)
        axes.set(xlabel="iteration", ylabel=gap.replace("_", " "), ylim=(0, None))
    figure.legend(handles=panels[0].get_lines(), loc="outside right center", frameon=False)
    if path is not None:
        save_figure(figure, path)
    return figure
