"""Laying scenes out on a matplotlib figure, with their names and captions."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.path import Path

from hypembed.report.labels import (
    MARGIN,
    Label,
    drawable,
    font_families,
    place_labels,
    short_name,
    text_width,
)
from hypembed.report.panels import Panel
from hypembed.report.skeleton import Skeleton
from hypembed.report.styles import COLOURS, FAINT, INK, MUTED, dots, strokes
from hypembed.support.arrays import Integers
from hypembed.support.names import Name
from hypembed.trees.motions import Complexes

_MOST_COLUMNS = 3
# Past this many, an SVG or a PDF holds the dots and edges as one image.
_MOST_VECTOR_MARKS = 6000
# In inches.
_SIDE_OF_ONE, _SIDE_OF_SEVERAL = 6.4, 4.8
_HEADING = 0.4
_LINE = 0.16
_FONT_SIZE = 8.0  # In points.
_CHARACTERS_PER_INCH = 15.5
# What a legend's dot and gaps add to the width of an entry.
_LEGEND_EMS = 3


class Scene(NamedTuple):
    """`names` has the rows that are worth naming, the most important first."""

    title: str
    panel: Panel
    skeleton: Skeleton
    names: dict[int, Name]


def draw_sheet(title: str, scenes: Sequence[Scene], footnote: str, labels: int) -> Figure:
    """A figure with a panel for each scene, and at most `labels` names in each."""
    figure, cells, side = _lay_out(title, scenes, footnote)
    # The panel's units in one typographic point.
    point = 2 * MARGIN / side / 72
    for axes, (_, panel, skeleton, names) in zip(cells, scenes, strict=True):
        _draw_panel(axes, panel, skeleton, point)
        texts = ((row, drawable(short_name(name))) for row, name in names.items())
        _draw_labels(axes, panel, place_labels(panel, texts, _FONT_SIZE * point, labels))
    return figure


def _lay_out(
    title: str, scenes: Sequence[Scene], footnote: str
) -> tuple[Figure, list[Axes], float]:
    """A figure with its words, axes for each panel, and their width in inches.

    Sizes are fixed here and not by a layout engine, so that labels can be fitted before drawing.
    """
    alone = len(scenes) == 1
    side = _SIDE_OF_ONE if alone else _SIDE_OF_SEVERAL
    rows = math.ceil(len(scenes) / _MOST_COLUMNS)
    columns = math.ceil(len(scenes) / rows)
    captions = [
        drawable(scene.panel.describe(edges=len(scene.skeleton.edges) > 0)) for scene in scenes
    ]
    if alone:
        captions, footnote = [f"{captions[0]} {footnote}"], ""
    blocks = [textwrap.wrap(text, round(side * _CHARACTERS_PER_INCH)) for text in captions]
    ending = textwrap.wrap(footnote, round(columns * side * _CHARACTERS_PER_INCH))
    legend = {at: drawable(text) for at, text in scenes[0].skeleton.legend.items()}
    across, legend_height = _legend_shape(legend, columns * side)
    reach = max(scene.panel.height for scene in scenes) + MARGIN - 1
    picture = side * reach / MARGIN
    cell = picture + _LINE * (max(map(len, blocks)) + 1)
    heading = _HEADING + legend_height
    figure = Figure(figsize=(columns * side, heading + rows * cell + _LINE * (len(ending) + 0.2)))
    width, height = figure.get_size_inches()

    def write(left: float, top: float, lines: list[str], **style: Any) -> None:
        style = {"size": _FONT_SIZE, "color": MUTED, "family": font_families(), **style}
        place = ((left + 0.2) / width, 1 - top / height)
        figure.text(*place, "\n".join(lines), va="top", linespacing=1.4, parse_math=False, **style)

    write(0, 0.16, [title], size=12, color=INK)
    if legend:
        _draw_legend(figure, legend, (0.2 / width, 1 - _HEADING / height), across)
    write(0, heading + rows * cell - _LINE / 2, ending)
    cells = []
    for at, (scene, block) in enumerate(zip(scenes, blocks, strict=True)):
        left, top = at % columns * side, heading + at // columns * cell
        box = (left / width, 1 - (top + picture) / height, side / width, picture / height)
        cells.append(figure.add_axes(box, xlim=(-MARGIN, MARGIN), ylim=(-reach, reach)))
        write(left, top + picture, block)
        if not alone:
            write(left, top + _LINE, [scene.title], size=10, color=INK)
    return figure, cells, side


def _legend_shape(legend: dict[int, str], width: float) -> tuple[int, float]:
    """How many entries fit side by side in this width, and the height of them all."""
    if not legend:
        return 0, 0.0
    widest = (max(map(text_width, legend.values())) + _LEGEND_EMS) * _FONT_SIZE / 72
    across = max(int((width - 0.2) / widest), 1)
    return across, _LINE * (math.ceil(len(legend) / across) + 0.5)


def _draw_legend(
    figure: Figure, legend: dict[int, str], corner: tuple[float, float], across: int
) -> None:
    box = figure.legend(
        [
            Line2D([], [], color=COLOURS[at], marker="o", markersize=5, linestyle="")
            for at in legend
        ],
        [" "] * len(legend),
        loc="upper left",
        bbox_to_anchor=corner,
        ncols=across,
        frameon=False,
        borderaxespad=0,
        handlelength=0.8,
        columnspacing=1.2,
        labelspacing=0.4,
        prop={"family": font_families(), "size": _FONT_SIZE},
    )
    # Given as labels, a "$" would open a formula and a leading "_" would hide its entry.
    for entry, text in zip(box.get_texts(), legend.values(), strict=True):
        entry.set(text=text, color=INK, parse_math=False, usetex=False)


def _draw_panel(axes: Axes, panel: Panel, skeleton: Skeleton, point: float) -> None:
    axes.set_axis_off()
    dense = len(skeleton.edges) + len(panel.places) > _MOST_VECTOR_MARKS
    _draw_curves(axes, panel.guides, edgecolors=FAINT, linewidths=0.6)
    _draw_curves(axes, panel.outline, edgecolors=MUTED, linewidths=0.8)
    for curves, colour, opacity, width in strokes(panel, skeleton):
        look = {"edgecolors": colour, "alpha": opacity, "linewidths": width / point}
        _draw_curves(axes, curves, rasterized=dense, **look)
    for rows, radii, colour, opacity in dots(panel, skeleton):
        look = {"color": colour, "alpha": opacity, "linewidths": 0, "rasterized": dense}
        _draw_dots(axes, panel, rows, s=(2 * radii / point) ** 2, zorder=2, **look)
    for place, text in panel.marks:
        _write(axes, place, text, size=_FONT_SIZE - 1, color=MUTED)


def _draw_labels(axes: Axes, panel: Panel, labels: list[Label]) -> None:
    rows = np.array([label.row for label in labels], dtype=np.int64)
    _draw_dots(axes, panel, rows, s=22, facecolors="none", edgecolors=INK, linewidths=0.8, zorder=4)
    for _, text, place in labels:
        _write(axes, place, text, size=_FONT_SIZE, color=INK, family=font_families())


def _draw_curves(axes: Axes, curves: Complexes, **look: Any) -> None:
    codes = np.array([Path.MOVETO, *[Path.CURVE4] * 3])
    paths = [Path(points, codes) for points in np.stack([curves.real, curves.imag], axis=-1)]
    axes.add_collection(PathCollection(paths, facecolors="none", **look), autolim=False)


def _draw_dots(axes: Axes, panel: Panel, rows: Integers, **look: Any) -> None:
    axes.scatter(panel.places[rows].real, panel.places[rows].imag, **look)


def _write(axes: Axes, place: complex, text: str, **style: Any) -> None:
    backing = {"boxstyle": "round,pad=0.15", "facecolor": "white", "alpha": 0.8, "linewidth": 0}
    literal: dict[str, Any] = {"parse_math": False, "usetex": False}
    axes.text(
        place.real, place.imag, text, ha="center", va="center", bbox=backing, **literal, **style
    )
