"""A comparison's scores, drawn against the dimension and against the amount of data."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, FixedLocator, NullLocator

from hypembed.report.scenes import COLOURS, FAINT, INK, MUTED
from hypembed.spaces import Space
from hypembed.study.findings import Comparison, CurvePoint, SpaceScores
from hypembed.study.tables import merits

_GEOMETRIES = {
    "E": ("flat", COLOURS[1]),
    "H": ("hyperbolic", COLOURS[2]),
    "S": ("spherical", COLOURS[3]),
    "I": ("inner product", COLOURS[6]),
}
_PRODUCT = ("product", COLOURS[5])
_AXIS_TITLES = {"map": "MAP (higher is better)", "risk": "risk (lower is better)"}
_MARKERS, _DASHES = "osD^vP", ("-", "--", ":", "-.")
# Geometries of one dimension stand side by side, at this ratio.
_DODGE = 1.02
_MOST_TICKS = 7
# An excess bound may be 0, so its axis is linear up to here. Past the top, ticks would overflow.
_LINEAR_UP_TO, _HIGHEST = 1e-3, 1e100


def geometry_of(row: SpaceScores) -> tuple[str, str]:
    """The name and the colour of a space's kind."""
    factors = Space(row.space).factors
    return _GEOMETRIES[factors[0].letter] if len(factors) == 1 else _PRODUCT


def draw_quality(axes: Axes, comparison: Comparison) -> None:
    """Draw each space's score against its dimension, with the baselines across.

    A bar is one standard deviation over the seeds, and a line joins a geometry's best at each
    dimension. Everything is labelled, for the caller's legend.
    """
    kinds = list(dict.fromkeys(map(geometry_of, comparison.results)))
    for at, (name, colour) in enumerate(kinds):
        rows = [row for row in comparison.results if geometry_of(row)[0] == name]
        shift = _DODGE ** (at - (len(kinds) - 1) / 2)
        rows.sort(key=lambda row: (row.dimension, merits([row.score], comparison.metric)))
        best = {shift * row.dimension: row.score for row in rows}
        look: dict[str, Any] = {"color": colour, "marker": _MARKERS[at], "markersize": 5}
        axes.plot(list(best), list(best.values()), label=name, **look)
        _draw_scores(axes, [shift * row.dimension for row in rows], rows, linestyle="", **look)
    _draw_baselines(axes, comparison)
    dimensions = sorted({row.dimension for row in comparison.results})
    _style(axes, dimensions, "dimension", _AXIS_TITLES[comparison.metric])
    axes.set_xlim(dimensions[0] / 1.25, dimensions[-1] * 1.25)


def draw_learning(axes: Axes, comparison: Comparison, rows: Sequence[SpaceScores]) -> None:
    """Draw these spaces' learning curves, beside what the baselines score with all the data."""
    for row, look in zip(rows, _looks(rows), strict=True):
        axes.plot(_sizes(row), [point.score for point in row.curve], label=row.space, **look)
        _draw_scores(axes, _sizes(row), row.curve, color=look["color"], linestyle="")
    _draw_baselines(axes, comparison)
    _style(axes, _sizes(rows[0]), f"training {comparison.unit}", _AXIS_TITLES[comparison.metric])


def draw_guarantees(axes: Axes, row: SpaceScores, unit: str) -> None:
    """Draw what is proved along one space's learning curve, over what was measured."""
    proved = {point.size: point.guarantee for point in row.curve if point.guarantee}
    sizes, colour = list(proved), geometry_of(row)[1]
    measured, bounds = np.transpose([(one.measured, one.bound) for one in proved.values()])
    axes.fill_between(sizes, measured, bounds, color=colour, alpha=0.13, linewidth=0)
    axes.plot(sizes, bounds, color=colour, marker="o", markersize=4, label="bound")
    axes.plot(sizes, measured, color=colour, linestyle=":", label="measured")
    _cross_out(axes, [(size, one.bound) for size, one in proved.items() if one.vacuous])
    _style(axes, sizes, f"training {unit}", proved[sizes[0]].quantity)


def draw_excess(axes: Axes, rows: Sequence[SpaceScores], ranges: Mapping[str, float]) -> None:
    """Draw the bounds on the excess risk, each of which is vacuous from its loss's range up."""
    vacuous = []
    axes.set_yscale("symlog", linthresh=_LINEAR_UP_TO)
    for row, look in zip(rows, _looks(rows), strict=True):
        bounds = np.array([point.excess_bound for point in row.curve], dtype=float)
        heights = np.where(bounds < _HIGHEST, bounds, np.nan)
        axes.plot(_sizes(row), heights, label=row.space, **look)
        points = zip(_sizes(row), heights, strict=True)
        vacuous += [point for point in points if point[1] >= ranges[row.space]]
    _cross_out(axes, vacuous)
    if axes.dataLim.ymin > _LINEAR_UP_TO:
        axes.set_yscale("log")
    _style(axes, _sizes(rows[0]), "training tuples", "bound on the excess risk")


def _sizes(row: SpaceScores) -> list[int]:
    return [point.size for point in row.curve]


def _looks(rows: Sequence[SpaceScores]) -> list[dict[str, Any]]:
    """The geometry's colour, with a marker and dashes that tell its spaces apart."""
    seen: Counter[str] = Counter()
    looks = []
    for row in rows:
        colour = geometry_of(row)[1]
        marker, dashes = (styles[seen[colour] % len(styles)] for styles in (_MARKERS, _DASHES))
        looks.append({"color": colour, "marker": marker, "linestyle": dashes, "markersize": 4})
        seen[colour] += 1
    return looks


def _draw_scores(
    axes: Axes, places: Sequence[float], rows: Sequence[SpaceScores | CurvePoint], **look: Any
) -> None:
    scores, errors = [row.score for row in rows], [row.deviation or 0.0 for row in rows]
    axes.errorbar(places, scores, errors, elinewidth=1, **look)


def _draw_baselines(axes: Axes, comparison: Comparison) -> None:
    for at, row in enumerate(comparison.baselines, 1):
        look: dict[str, Any] = {"color": MUTED, "linewidth": 1, "linestyle": _DASHES[at % 4]}
        axes.axhline(row.score, label=f"{row.baseline} baseline", **look)


def _cross_out(axes: Axes, points: Sequence[tuple[float, float]]) -> None:
    if points:
        axes.plot(*np.transpose(points), "x", color=INK, markersize=7, label="vacuous")


def _style(axes: Axes, ticks: Sequence[int], across: str, up: str) -> None:
    """A logarithmic axis with a tick at each of `ticks` that there is room for."""
    axes.set(xscale="log", xlabel=across, ylabel=up)
    spaced, room = [ticks[-1]], (ticks[-1] / ticks[0]) ** (1 / _MOST_TICKS)
    for tick in reversed(ticks):
        if tick * room < spaced[-1]:
            spaced.append(tick)
    axes.xaxis.set(major_locator=FixedLocator(spaced), minor_locator=NullLocator())
    axes.xaxis.set_major_formatter(_count)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(MUTED)
    axes.tick_params(which="both", color=MUTED)
    axes.grid(axis="y", color=FAINT, linewidth=0.6)
    axes.set_axisbelow(True)


def _count(value: float, _: int) -> str:
    return f"{value:,.0f}" if value < 10_000 else EngFormatter(sep="")(float(f"{value:.2g}"))
