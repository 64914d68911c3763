"""A comparison's scores, drawn against the dimension and against the amount of data."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, FixedLocator, MaxNLocator, NullLocator

from hypembed.comparison.findings import METRICS, Comparison, CurvePoint, SpaceScores
from hypembed.report.styles import COLOURS, FAINT, INK, MUTED

# A colour and a marker for each kind of model, by its title. Other kinds share the last.
_LOOKS = {
    "flat": (COLOURS[1], "s"),
    "hyperbolic": (COLOURS[2], "o"),
    "flat with popularity": (COLOURS[4], "v"),
    "hyperbolic with popularity": (COLOURS[5], "X"),
    "spherical": (COLOURS[3], "D"),
    "inner product": (COLOURS[6], "^"),
    "other": (COLOURS[9], "P"),
}
_MARKERS = "osD^vP"
_DASHES = ("-", "--", ":", "-.")
# Spaces of equal dimension are shifted apart by this ratio, so that their bars do not overlap.
_DODGE = 1.015
# Ticks stand at least this share of the axis apart, on a chart and on a small one.
_TICK_ROOM, _SMALL_TICK_ROOM = 0.11, 0.25
# In characters.
_AXIS_WIDTH, _LEGEND_WIDTH = 40, 24
# Excess bounds that span a wider ratio get a logarithmic axis. Past the top, its ticks overflow.
_WIDEST_LINEAR = 100
_HIGHEST = 1e100


def geometry_of(row: SpaceScores) -> tuple[str, str, str]:
    """The name, the colour and the marker of a model's kind."""
    # A network's title ends with that of its space.
    space = row.title.rpartition(", ")[2]
    name = space if space in _LOOKS else "other"
    return name, *_LOOKS[name]


def draw_quality(axes: Axes, comparison: Comparison) -> None:
    """Draw each space's score against its dimension, with the best rule across.

    A bar is one standard deviation over the seeds, and a line joins a geometry's best at each
    dimension. The models stand in a row instead, the highest scorer first, if they share one
    dimension or any has none. Everything is labelled, for the caller's legend.
    """
    rows = sorted(comparison.results, key=lambda row: METRICS[comparison.metric].merit(row.score))
    dimensions = {row.dimension for row in rows}
    if len(dimensions) > 1 and all(dimensions):
        _draw_by_dimension(axes, rows)
    else:
        _draw_in_a_row(axes, rows[::-1])
    _finish_scores(axes, comparison)


def _draw_by_dimension(axes: Axes, worst_first: Sequence[SpaceScores]) -> None:
    kinds = _by_geometry(worst_first)
    for at, (rows, name, look) in enumerate(kinds):
        shift = _DODGE ** (at - (len(kinds) - 1) / 2)
        best = sorted({shift * row.dimension: row.score for row in rows}.items())
        axes.plot(*np.transpose(best), label=name, **look)
        _draw_scores(axes, [shift * row.dimension for row in rows], rows, **look)
    dimensions = sorted({row.dimension for row in worst_first})
    _count_across(axes, dimensions, "numbers per node")
    axes.set_xlim(dimensions[0] / 1.15, dimensions[-1] * 1.15)


def _draw_in_a_row(axes: Axes, ranked: Sequence[SpaceScores]) -> None:
    labels = [row.space for row in ranked]
    for rows, name, look in _by_geometry(ranked):
        places = [labels.index(row.space) for row in rows]
        axes.plot(places, [row.score for row in rows], linestyle="", label=name, **look)
        _draw_scores(axes, places, rows, **look)
    crowded = len(labels) * (1 + max(map(len, labels))) > _AXIS_WIDTH
    axes.set_xticks(range(len(labels)), list(map(_literal, labels)), rotation=90 if crowded else 0)
    axes.set_xlim(-0.6, len(labels) - 0.4)
    if all(row.dimension for row in ranked):
        axes.set_xlabel(f"{ranked[0].dimension} numbers per node")


def _by_geometry(rows: Sequence[SpaceScores]) -> list[tuple[list[SpaceScores], str, Any]]:
    """The rows, name and look of each geometry that has any, always in one order."""
    kinds = []
    for name, (colour, marker) in _LOOKS.items():
        if own := [row for row in rows if geometry_of(row)[0] == name]:
            kinds.append((own, name, {"color": colour, "marker": marker, "markersize": 5}))
    return kinds


def draw_learning(axes: Axes, comparison: Comparison, rows: Sequence[SpaceScores]) -> None:
    """Draw these spaces' learning curves, beside what the best rule scores with all the data."""
    for row, look in zip(rows, _looks(rows), strict=True):
        scores = [point.score for point in row.curve]
        axes.plot(_sizes(row), scores, label=_literal(row.space), **look)
        _draw_scores(axes, _sizes(row), row.curve, color=look["color"])
    _count_across(axes, _sizes(rows[0]), f"training {comparison.unit}")
    _finish_scores(axes, comparison)


def draw_guarantees(axes: Axes, row: SpaceScores, unit: str, highest: float) -> None:
    """Draw what is proved along one space's learning curve, over what was measured.

    `highest` is the greatest bound of any space, so that their charts share a scale.
    """
    proved = {point.size: point.certificate for point in row.curve if point.certificate}
    sizes = list(proved)
    colour = geometry_of(row)[1]
    measured, bounds = np.transpose([(one.measured, one.risk_bound) for one in proved.values()])
    axes.fill_between(sizes, measured, bounds, color=colour, alpha=0.15, linewidth=0)
    axes.plot(sizes, bounds, color=colour, marker="o", markersize=3.5)
    axes.plot(sizes, measured, color=colour, linestyle=":")
    _cross_out(axes, [(size, one.risk_bound) for size, one in proved.items() if one.vacuous])
    _count_across(axes, sizes, f"training {unit}", _SMALL_TICK_ROOM)
    _style(axes, proved[sizes[0]].quantity)
    axes.set_ylim(0, 1.06 * highest or 1)
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))


def draw_excess(axes: Axes, rows: Sequence[SpaceScores]) -> None:
    """Draw the bounds on the excess risk, and cross out the vacuous ones.

    The least bound often takes no account of the space, and spaces that share one share a line.
    """
    sharing: dict[tuple[tuple[float | None, bool], ...], list[SpaceScores]] = {}
    for row in rows:
        bounds = tuple((point.excess_bound, point.excess_vacuous) for point in row.curve)
        sharing.setdefault(bounds, []).append(row)
    looks = _looks([group[0] for group in sharing.values()])
    vacuous = []
    for (key, group), look in zip(sharing.items(), looks, strict=True):
        values, is_vacuous = np.array(key, dtype=float).T
        sizes = _sizes(group[0])
        heights = np.where(values < _HIGHEST, values, np.nan)
        if len(group) > 1:
            look["color"] = INK
        label = textwrap.fill(", ".join(row.space for row in group), _LEGEND_WIDTH)
        axes.plot(sizes, heights, label=_literal(label), **look)
        vacuous += [(sizes[at], heights[at]) for at in np.flatnonzero(is_vacuous * heights > 0)]
    _cross_out(axes, vacuous)
    least, most = axes.dataLim.intervaly
    if least > 0 and most > _WIDEST_LINEAR * least:
        axes.set_yscale("log")
    else:
        axes.set_ylim(bottom=0)
    _count_across(axes, _sizes(rows[0]), "training tuples")
    _style(axes, "bound on the excess risk")


def _literal(label: str) -> str:
    """To matplotlib, a "$" would open a formula and a leading "_" would hide a legend's entry."""
    text = label.replace("$", r"\$")
    return f" {text}" if text.startswith("_") else text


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
    axes.errorbar(places, scores, errors, elinewidth=1, linestyle="", **look)


def _finish_scores(axes: Axes, comparison: Comparison) -> None:
    rule = next(
        row for row in comparison.baselines if row.baseline == comparison.strongest_baseline
    )
    axes.axhline(rule.score, label="best rule", color=MUTED, linewidth=1, linestyle="--")
    # Matplotlib does not widen the view for a baseline's line that lies just inside its margin.
    axes.autoscale(axis="y")
    metric = METRICS[comparison.metric]
    _style(axes, f"{metric.title} ({metric.direction})")


def _cross_out(axes: Axes, points: Sequence[tuple[float, float]]) -> None:
    if points:
        axes.plot(*np.transpose(points), "x", color=INK, markersize=7, label="vacuous")


def _count_across(axes: Axes, ticks: Sequence[int], title: str, share: float = _TICK_ROOM) -> None:
    """A logarithmic axis with a tick at each of `ticks` that there is room for."""
    axes.set(xscale="log", xlabel=title)
    spaced = [ticks[-1]]
    room = (ticks[-1] / ticks[0]) ** share
    for tick in reversed(ticks):
        if tick * room < spaced[-1]:
            spaced.append(tick)
    axes.xaxis.set(major_locator=FixedLocator(spaced), minor_locator=NullLocator())
    axes.xaxis.set_major_formatter(_count)


def _count(value: float, _: float) -> str:
    return f"{value:,.0f}" if value < 10_000 else EngFormatter(sep="")(float(f"{value:.2g}"))


def _style(axes: Axes, up: str) -> None:
    axes.set_ylabel(up, color=MUTED, labelpad=7)
    axes.xaxis.label.set_color(MUTED)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_color(MUTED)
    axes.tick_params(which="both", color=MUTED, labelcolor=MUTED, left=False)
    axes.grid(axis="y", color=FAINT, linewidth=0.6)
    axes.set_axisbelow(True)
