"""One embedding as a figure."""

import math
import textwrap
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.path import Path

from hypembed.arrays import Integers
from hypembed.embedding import Embedding, nearest_in_row
from hypembed.errors import InputError, check_count
from hypembed.evaluation.blocks import aligned, read_like
from hypembed.files import PathLike
from hypembed.graphs import GraphLike
from hypembed.names import Name
from hypembed.report.figures import check_figure_path, save_figure
from hypembed.report.fonts import Lettering
from hypembed.report.labels import MARGIN, Label, place_labels, short_name
from hypembed.report.panels import Panel
from hypembed.report.projection import project
from hypembed.report.scenes import FAINT, INK, MUTED, dots, strokes
from hypembed.report.skeleton import Skeleton
from hypembed.spaces import Lorentz
from hypembed.storage import Model
from hypembed.trees.embedding import TreeEmbedding
from hypembed.trees.motions import Complexes

_MOST_PANELS, _MOST_COLUMNS, _MOST_EDGES, _MOST_LABELS = 12, 3, 10_000, 200
# Past this many, an SVG or a PDF holds the dots and edges as one image.
_MOST_VECTOR_MARKS = 6000
_CANDIDATES_A_LABEL, _NEIGHBOURS = 8, 300
# In inches: a panel's side when it is alone and in company, the title's room, and a line's.
_ALONE, _IN_COMPANY, _HEADING, _LINE = 6.4, 4.8, 0.4, 0.16
_FONT_SIZE, _CHARACTERS_AN_INCH = 8.0, 15.5


def plot(
    model: Model,
    graph: GraphLike | None = None,
    path: PathLike | None = None,
    *,
    center: Name | None = None,
    labels: int = 16,
    exact: bool = False,
) -> Figure:
    """Draw a model, with a panel for each factor and a caption that says how it was laid flat.

    Args:
        model: An embedding, or a tree's.
        graph: Gives the edges, the colours and the nodes worth naming. A tree has its own.
        path: A .png, .svg or .pdf file to save the figure to.
        center: The node to move to the middle, by an isometry.
        labels: The most nodes to name in a panel.
        exact: Draw the Poincaré disk as it is, even if that leaves every node on the rim.
    """
    if not isinstance(model, Embedding | TreeEmbedding) or not len(model):
        raise InputError("plot takes a model with at least one node: `load` reads a saved one")
    if path is not None:
        check_figure_path(path)
    count = check_count("labels", labels, least=0, most=_MOST_LABELS)
    row = None if center is None else model.names.row(center)
    near = _neighbourhood(model, row)
    skeleton, lettering = _skeleton(model, graph), Lettering()
    candidates = _worth_naming(model, skeleton, near, count)
    skeleton = skeleton.around(near).thinned(len(model), _MOST_EDGES)
    panels = list(islice(project(model, row, exact=exact), _MOST_PANELS))
    captions = [lettering.spell(panel.describe(edges=len(skeleton.edges) > 0)) for panel in panels]
    figure, cells, side = _lay_out(model, panels, captions, _footnote(model, skeleton), lettering)

    def text_of(row: int) -> str:
        return lettering.spell(short_name(model.names[row]))

    # The panel's units in one typographic point.
    point = 2 * MARGIN / side / 72
    for axes, panel in zip(cells, panels, strict=True):
        _draw_panel(axes, panel, skeleton, point)
        named = place_labels(panel, candidates, text_of, _FONT_SIZE * point, count)
        _draw_labels(axes, panel, named, lettering)
    lettering.warn_of_missing()
    if path is not None:
        # Names can then be searched for in an SVG and a PDF.
        with rc_context({"svg.fonttype": "none", "pdf.fonttype": 42}):
            save_figure(figure, path, palette=True)
    return figure


def _skeleton(model: Model, graph: GraphLike | None) -> Skeleton:
    if graph is not None:
        return Skeleton.of(aligned(read_like(model, graph), model))
    if isinstance(model, TreeEmbedding):
        return Skeleton.of(model.tree.graph())
    return Skeleton.bare(len(model))


def _neighbourhood(model: Model, row: int | None) -> Integers:
    """The centre, if one was chosen, and the rows nearest to it."""
    if row is None:
        return np.zeros(0, dtype=np.int64)
    distances = model.dissimilarities(np.array([row]), np.arange(len(model)))
    return np.append(row, nearest_in_row(distances, row, _NEIGHBOURS))


def _worth_naming(model: Model, skeleton: Skeleton, near: Integers, count: int) -> list[int]:
    """The centre and its nearest neighbours, and then the nodes that the graph makes much of."""
    rows = skeleton.rows
    hyperbolic = all(isinstance(factor, Lorentz) for factor in model.space.factors)
    if hyperbolic and not len(skeleton.edges):
        # With no graph to ask, the general nodes are the ones near the origin.
        rows = np.argsort(model.space.radii(model.points).sum(axis=1))
    ordered = np.concatenate([near[: count + 1], rows[: _CANDIDATES_A_LABEL * count]])
    return list(dict.fromkeys(ordered.tolist()))


def _footnote(model: Model, skeleton: Skeleton) -> str:
    factors = len(model.space.factors)
    note = skeleton.describe()
    if factors > _MOST_PANELS:
        note += f" These are the first {_MOST_PANELS} of {factors:,} factors."
    return note.strip()


def _lay_out(
    model: Model, panels: Sequence[Panel], captions: list[str], footnote: str, lettering: Lettering
) -> tuple[Figure, list[Axes], float]:
    """A figure with its words, axes for each panel, and their width in inches.

    Sizes are fixed here and not by a layout engine, so that labels can be fitted before drawing.
    """
    alone = len(panels) == 1
    side = _ALONE if alone else _IN_COMPANY
    rows = math.ceil(len(panels) / _MOST_COLUMNS)
    columns = math.ceil(len(panels) / rows)
    if alone:
        captions, footnote = [f"{captions[0]} {footnote}"], ""
    blocks = [textwrap.wrap(text, round(side * _CHARACTERS_AN_INCH)) for text in captions]
    ending = textwrap.wrap(footnote, round(columns * side * _CHARACTERS_AN_INCH))
    reach = max(panel.height for panel in panels) + MARGIN - 1
    picture = side * reach / MARGIN
    cell = picture + _LINE * (max(map(len, blocks)) + 1)
    figure = Figure(figsize=(columns * side, _HEADING + rows * cell + _LINE * (len(ending) + 0.2)))
    width, height = figure.get_size_inches()

    def write(left: float, top: float, lines: list[str], **style: Any) -> None:
        style = {"size": _FONT_SIZE, "color": MUTED, "family": lettering.families, **style}
        place = ((left + 0.2) / width, 1 - top / height)
        figure.text(*place, "\n".join(lines), va="top", linespacing=1.4, parse_math=False, **style)

    write(0, 0.16, [f"{len(model):,} nodes in {short_name(model.space)}"], size=12, color=INK)
    write(0, _HEADING + rows * cell - _LINE / 2, ending)
    cells = []
    for at, (panel, block) in enumerate(zip(panels, blocks, strict=True)):
        left, top = at % columns * side, _HEADING + at // columns * cell
        box = (left / width, 1 - (top + picture) / height, side / width, picture / height)
        cells.append(figure.add_axes(box, xlim=(-MARGIN, MARGIN), ylim=(-reach, reach)))
        write(left, top + picture, block)
        if not alone:
            write(left, top + _LINE, [panel.title], size=10, color=INK)
    return figure, cells, side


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


def _draw_labels(axes: Axes, panel: Panel, labels: list[Label], lettering: Lettering) -> None:
    rows = np.array([label.row for label in labels], dtype=np.int64)
    _draw_dots(axes, panel, rows, s=22, facecolors="none", edgecolors=INK, linewidths=0.8, zorder=4)
    for _, text, place in labels:
        _write(axes, place, text, size=_FONT_SIZE, color=INK, family=lettering.families)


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
