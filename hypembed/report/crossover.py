"""A crossover, with both of its sides: as the floor proves it, or as training shows it."""

import math
import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hypembed.bounds.calculator import applicable
from hypembed.bounds.headline import briefly
from hypembed.bounds.setting import Setting
from hypembed.bounds.theorems.theorem import BAYES_RISK
from hypembed.deciding.results import Contest
from hypembed.report.bounds import line_style
from hypembed.report.figures import new_figure
from hypembed.support.wording import format_down, format_up

_POINTS = 120
_FLAT = "0.25"
_SAMPLES = "samples M (each a positive and a negative pair)"


def draw_proof(result: Contest, setting: Setting) -> Figure:
    """Each bound on the hyperbolic side, falling through the floor under the flat side."""
    assert result.plane is not None
    assert result.best is not None
    floor, theorems = result.plane.excess, applicable(setting)[0]
    crossings = {name: size for name, size in result.samples.items() if size is not None}
    figure = new_figure(10, 4.4)
    axes = figure.subplots()
    last = min(math.log10(max(crossings.values())) + 3, 300)
    axes.axhspan(floor, setting.loss_range, color=_FLAT, alpha=0.1, linewidth=0)
    label = f"{result.against}: every embedding lies above {format_down(floor)} (shaded)"
    axes.axhline(floor, color=_FLAT, linestyle="--", label=label)
    for name, crossing in crossings.items():
        theorem = theorems[name]
        # Some bounds are steps, which fall at their crossovers.
        sizes = {round(10**power) for power in np.linspace(1, last, _POINTS).tolist()}
        places = sorted(sizes | {max(crossing - 1, 1), crossing})
        # The best in the ball is only known to be as good as the witness.
        base = 0.0 if theorem.reference == BAYES_RISK else result.witness_excess or 0.0
        heights = [min(base + theorem.at(size, result.delta).excess, 1e3) for size in places]
        label = (
            f"{result.winner}: {name.replace('_', ' ')} ({briefly(theorem.learner)}), "
            f"from {format_up(crossing)}"
        )
        axes.plot(np.array(places, float), heights, label=label, **line_style(name))
        axes.plot(float(crossing), floor, "o", color=line_style(name)["color"])
    linear = 10.0 ** (math.floor(math.log10(floor)) - 1)
    axes.set_yscale("symlog", linthresh=linear, linscale=0.5)
    axes.set(xscale="log", xlabel=_SAMPLES, ylabel="ramp risk above the Bayes risk")
    axes.set_ylim(-linear / 3, 2 * setting.loss_range)
    title = (
        f"Proved: from {format_up(crossings[result.best])} samples on, {result.winner} beats every "
        f"embedding in {result.against}. Lines are upper bounds, and dots their crossovers."
    )
    return _finished(figure, axes, result, title)


def draw_levels(result: Contest) -> Figure:
    """Each side's measured level, from the size that is proved to give it the graph."""
    figure = new_figure(10, 4.4)
    axes = figure.subplots()
    start = 1 if result.proved is None else result.proved.samples
    span = [start, 100 * start]
    for level in result.measured_levels.values():
        colour = _FLAT if level.space == result.against else "C0"
        label = f"{level.space}: measured on the whole graph, {level.risk:.3g} (band: all runs)"
        axes.plot(span, [level.risk] * 2, color=colour, label=label)
        axes.fill_between(span, min(level.risks), max(level.risks), color=colour, alpha=0.2, lw=0)
    if result.plane is not None and result.plane.excess:
        floor = result.plane.bayes_risk + result.plane.excess
        label = f"{result.against}: proved floor under every embedding, {format_down(floor)}"
        axes.axhline(floor, color=_FLAT, linestyle="--", label=label)
    axes.set(xscale="log", xlim=(start / 10, span[1]), ylabel="ramp risk", ylim=(0, None))
    if result.proved is None:
        axes.set(xlim=span, xlabel="unlimited data")
        axes.xaxis.set_ticks([], minor=True)
        axes.xaxis.set_ticks([])
    else:
        label = f"proved: {format_up(start)} samples show every edge"
        axes.axvline(start, color="C2", linestyle=":", label=label)
        axes.set_xlabel(_SAMPLES)
    return _finished(figure, axes, result, result.answer[0])


def _finished(figure: Figure, axes: Axes, result: Contest, title: str) -> Figure:
    problem = result.problem
    facts = f"{problem['nodes']:,} nodes, {problem['edges']:,} edges, noise {problem['noise']:g}"
    figure.suptitle(f"{textwrap.fill(title, 125)}\n{facts}, δ = {result.delta:g}", size="medium")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize="small")
    return figure
