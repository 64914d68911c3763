"""Laying scenes out on a matplotlib figure, with their names and captions."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.path import Path

from hypembed.report.labels import (
    MARGIN,
    Label,
    drawable,
    font_families,
    place_labels,
    wrapped,
)
from hypembed.report.legend import Legend
from hypembed.report.panels import Panel
from hypembed.report.skeleton import Skeleton
from hypembed.report.styles import FAINT, INK, MUTED, dots, strokes
from hypembed.support.arrays import Integers
from hypembed.trees.motions import Complexes

_MOST_COLUMNS = 3
# Past this many, an SVG or a PDF holds the dots and edges as one image.
_MOST_VECTOR_MARKS = 6000
# In inches.
_SIDE_OF_ONE, _SIDE_OF_SEVERAL = 6.4, 4.8
_LEFT = 0.2
FONT_SIZE = 8.0
"""In points."""
# In ems.
_LINE = 1.45
_TITLE, _PANEL_TITLE = 1.5, 1.25
_CHARACTER, _TITLE_CHARACTER = 0.55, 0.6


class Scene(NamedTuple):
    """`names` has the rows that are worth naming, the most important first."""

    title: str
    panel: Panel
    skeleton: Skeleton
    names: dict[int, str]

    @property
    def size_means(self) -> str:
        """What a larger dot has, or nothing if all are alike."""
        return self.skeleton.standing if self.panel.popularity is None else "more popular"


def draw_sheet(
    title: str,
    scenes: Sequence[Scene],
    footnote: str,
    labels: int,
    *,
    width: float | None,
    font_size: float,
) -> Figure:
    """A figure with a panel for each scene, and at most `labels` names in each."""
    figure, cells, side = _lay_out(title, scenes, footnote, width, font_size)
    # The panel's units in one typographic point.
    point = 2 * MARGIN / side / 72
    for axes, (_, panel, skeleton, names) in zip(cells, scenes, strict=True):
        _draw_panel(axes, panel, skeleton, point, font_size)
        texts = ((row, wrapped(drawable(name))) for row, name in names.items())
        _draw_labels(axes, panel, place_labels(panel, texts, font_size * point, labels), font_size)
    return figure


def _lay_out(
    title: str, scenes: Sequence[Scene], footnote: str, width: float | None, font_size: float
) -> tuple[Figure, list[Axes], float]:
    """A figure with its words, axes for each panel, and their width in inches.

    Sizes are fixed here and not by a layout engine, so that labels can be fitted before drawing.
    """
    alone = len(scenes) == 1
    rows = math.ceil(len(scenes) / _MOST_COLUMNS)
    columns = math.ceil(len(scenes) / rows)
    width = width or columns * (_SIDE_OF_ONE if alone else _SIDE_OF_SEVERAL)
    side, em = width / columns, font_size / 72
    line = _LINE * em

    def wrap(text: str, room: float, character: float = _CHARACTER) -> list[str]:
        return textwrap.wrap(drawable(text), max(int((room - 1.5 * _LEFT) / em / character), 1))

    captions = [scene.panel.describe(edges=len(scene.skeleton.edges) > 0) for scene in scenes]
    if alone:
        captions, footnote = [f"{captions[0]} {footnote}"], ""
    blocks, ending = [wrap(text, side) for text in captions], wrap(footnote, width)
    titles = wrap(title, width, _TITLE * _TITLE_CHARACTER)
    legend = Legend.of(scenes[0].skeleton.legend, _size_keys(scenes), width - _LEFT, font_size)
    reach = max(scene.panel.height for scene in scenes) + MARGIN - 1
    picture = side * reach / MARGIN
    cell = picture + line * (max(map(len, blocks)) + 1)
    under_title = line * (1 + _TITLE * len(titles))
    heading = under_title + legend.height
    height = heading + rows * cell + line * (len(ending) + 0.2)
    figure = Figure(figsize=(width, height))

    def write(left: float, top: float, lines: list[str], **style: Any) -> None:
        style = {"size": font_size, "color": MUTED, "family": font_families(), **style}
        x, y = (left + _LEFT) / width, 1 - top / height
        literal: dict[str, Any] = {"parse_math": False, "usetex": False}
        figure.text(x, y, "\n".join(lines), va="top", linespacing=1.4, **literal, **style)

    write(0, 0.8 * line, titles, size=_TITLE * font_size, color=INK)
    legend.draw(figure, (_LEFT / width, 1 - under_title / height))
    write(0, heading + rows * cell - line / 2, ending)
    cells = []
    for at, (scene, block) in enumerate(zip(scenes, blocks, strict=True)):
        left, top = at % columns * side, heading + at // columns * cell
        box = (left / width, 1 - (top + picture) / height, side / width, picture / height)
        cells.append(figure.add_axes(box, xlim=(-MARGIN, MARGIN), ylim=(-reach, reach)))
        write(left, top + picture, block)
        if not alone:
            write(left, top + line, [scene.title], size=_PANEL_TITLE * font_size, color=INK)
    return figure, cells, side


def _size_keys(scenes: Sequence[Scene]) -> list[str]:
    """What a larger dot means, with a panel's name if that differs between them."""
    first_with = {scene.size_means: scene.title for scene in reversed(scenes)}
    where = len(first_with) > 1
    return [
        f"larger dot in {title}: {meaning}" if where else f"larger dot: {meaning}"
        for meaning, title in reversed(first_with.items())
        if meaning
    ]


def _draw_panel(
    axes: Axes, panel: Panel, skeleton: Skeleton, point: float, font_size: float
) -> None:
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
        _write(axes, place, text, size=0.875 * font_size, color=MUTED, style="italic")


def _draw_labels(axes: Axes, panel: Panel, labels: list[Label], font_size: float) -> None:
    rows = np.array([label.row for label in labels], dtype=np.int64)
    ring = (0.6 * font_size) ** 2
    _draw_dots(
        axes, panel, rows, s=ring, facecolors="none", edgecolors=INK, linewidths=0.8, zorder=4
    )
    for _, text, place in labels:
        _write(axes, place, text, size=font_size, color=INK, family=font_families())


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
