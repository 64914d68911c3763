"""A comparison as one HTML page, which loads nothing from anywhere."""

import base64
import io
import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib import rc_context
from matplotlib.axes import Axes

from hypembed.comparison.findings import METRICS, Comparison, SpaceScores
from hypembed.comparison.sentences import dropped_in_words
from hypembed.geometry.notation import split_notation
from hypembed.models.provenance import aligned
from hypembed.report import charts
from hypembed.report.figures import new_figure
from hypembed.report.labels import (
    MARGIN,
    distinct,
    place_labels,
    short_name,
    short_space,
    titles_of,
)
from hypembed.report.panels import Panel
from hypembed.report.projection import can_draw, project
from hypembed.report.skeleton import Skeleton
from hypembed.report.styles import INK, dots, strokes
from hypembed.storage.saving import Model
from hypembed.support.errors import InputError
from hypembed.support.files import PathLike, check_writable, replacing
from hypembed.support.names import Names
from hypembed.support.wording import format_up
from hypembed.trees.motions import Complexes

_SUFFIXES = (".html", ".htm")
_MOST_CURVES = 8
# In inches. The page gives the first half its width, and the second a quarter.
_LARGE, _SMALL = (4.9, 3.6), (2.4, 2.1)
# The page's own fonts, so that the charts' words match the ones around them.
_FONTS = ["Helvetica Neue", "Segoe UI", "Arial", "Liberation Sans", "DejaVu Sans"]
_CHART_STYLE: Any = {
    "font.family": "sans-serif",
    "font.sans-serif": _FONTS,
    "font.size": 9,
    "svg.fonttype": "none",
    # With a fixed salt and no date, one comparison always gives one page.
    "svg.hashsalt": "hypembed",
}
# These bound the page's size, whatever the graph and however many spaces there are.
_MOST_NODES, _MOST_EDGES = 2000, 2500
_MOST_PANELS = 16
_MOST_MARKS = 36_000
_LABELS = 8
_CANDIDATES = 40
_FONT_SIZE = 0.056
# To keep the page small, coordinates are whole numbers, with this many to a panel's unit.
_GRAIN = 1000


def check_report_path(path: PathLike) -> None:
    """Refuse a path that `write_report` would refuse, before any work is spent on a comparison."""
    if Path(path).suffix.lower() not in _SUFFIXES:
        raise InputError(f"cannot write a report to {path}: end its name in .html")
    check_writable(path)


def write_report(
    comparison: Comparison, path: PathLike, *, command: str | None = None, title: str | None = None
) -> None:
    """Write a comparison's verdict, table, curves and embeddings to one self-contained page.

    Args:
        comparison: What `compare` returned.
        path: An .html file.
        command: The shell line that ran the comparison, to show beside the Python call.
        title: The page's heading, such as the graph's name.
    """
    if not isinstance(comparison, Comparison):
        kind = type(comparison).__name__
        raise InputError(f"write_report takes what `compare` returns and then a path, not a {kind}")
    check_report_path(path)
    metric = METRICS[comparison.metric]
    ranked = sorted(comparison.results, key=lambda row: -metric.merit(row.score))
    leading = sorted(ranked, key=lambda row: row.space != comparison.best)
    with_curves = [row for row in leading if len(row.curve) > 1]
    page = _templates().get_template("page.html")
    text = page.render(
        comparison=comparison,
        title=title or "Flat or hyperbolic?",
        fonts=_FONTS,
        command=command,
        metric=metric.title,
        measure=metric,
        rules=sorted(comparison.baselines, key=lambda row: -metric.merit(row.score)),
        ranked=ranked,
        networks=any(tuned.steps for row in ranked for tuned in row.tuned),
        bounded=_with_excess_bounds(ranked),
        dropped=comparison.dropped and dropped_in_words(comparison.dropped, metric),
        charts=_charts(comparison, (with_curves or leading)[:_MOST_CURVES]),
        gallery=make_gallery(comparison, [row.space for row in leading]),
    )
    with replacing(path) as temporary:
        # A file's name, and so the title, may hold bytes that are no text.
        temporary.write_text(text, encoding="utf-8", errors="backslashreplace")


def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("hypembed.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "count": "{:,}".format,
        "figure": _figure,
        "geometry": charts.geometry_of,
        "repr": repr,
        "sentences": partial(re.split, r"(?<=\.) (?=[A-Z])"),
        "upper_bound": _upper_bound,
    }
    return templates


def _figure(value: float | None) -> str:
    return "" if value is None else f"{value:,.{3 if abs(value) < 10 else 1}f}"


def _upper_bound(value: float) -> str:
    """Rounded up to three digits, with the zeros that keep a column in line."""
    return f"{float(format_up(value, 3)):#.3g}".removesuffix(".")


def _with_excess_bounds(rows: Sequence[SpaceScores]) -> list[SpaceScores]:
    return [row for row in rows if any(point.excess_bound is not None for point in row.curve)]


def _charts(comparison: Comparison, rows: Sequence[SpaceScores]) -> dict[str, Any]:
    bounds = {
        row.space: [point.certificate.risk_bound for point in row.curve if point.certificate]
        for row in rows
    }
    highest = max(chain(*bounds.values()), default=0.0)
    guarantees = partial(charts.draw_guarantees, unit=comparison.unit, highest=highest)
    bounded = _with_excess_bounds(rows)
    return {
        "spaces": len(rows),
        "has_curves": len(rows[0].curve) > 1,
        "quality": _chart(partial(charts.draw_quality, comparison=comparison)),
        "learning": _chart(partial(charts.draw_learning, comparison=comparison, rows=rows)),
        "excess": bounded and _chart(partial(charts.draw_excess, rows=bounded)),
        "guarantees": {
            row.space: _chart(partial(guarantees, row=row), small=True)
            for row in rows
            if bounds[row.space]
        },
    }


def _chart(draw: Callable[[Axes], None], *, small: bool = False) -> str:
    """A chart as the address of an SVG image, which keeps its ids and styles to itself."""
    image = io.BytesIO()
    with rc_context(_CHART_STYLE):
        figure = new_figure(*(_SMALL if small else _LARGE))
        draw(figure.subplots())
        if not small:
            figure.legend(loc="outside lower center", ncols=3, frameon=False, labelcolor=INK)
        figure.savefig(image, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"


class Gallery(NamedTuple):
    """`names` are in the order of the numbers that the pictures' nodes carry."""

    pictures: list[dict[str, Any]]
    names: list[str]
    note: str


def make_gallery(comparison: Comparison, spaces: Sequence[str]) -> Gallery:
    """Pictures of the first of `spaces` that there is room for, all with the same nodes."""
    placed = {space: one for space in spaces if isinstance(one := comparison.models[space], Model)}
    models = {space: model for space, model in placed.items() if can_draw(model)}
    unknown = ", ".join(space for space in placed if space not in models)
    undrawn = f" There is no way to draw the geometry of {unknown}." if unknown else ""
    if not models:
        return Gallery([], [], undrawn)
    first = next(iter(models.values()))
    graph = comparison.graph
    if comparison.cut_offs:
        # The nodes that came after the cut-off have no points.
        graph = graph.subgraph(first.names.find_nodes(graph.names) >= 0)
    skeleton = Skeleton.of(aligned(graph, first)).thinned(_MOST_NODES, _MOST_EDGES)
    room = min(_MOST_PANELS, _MOST_MARKS // (len(skeleton.rows) + len(skeleton.edges)))
    pictures: list[dict[str, Any]] = []
    skipped = []
    for space, model in models.items():
        factors = len(model.space.factors)
        if pictures and len(pictures) + factors > room:
            skipped.append(space)
            continue
        for at, panel in enumerate(islice(project(model), room), 1):
            as_written = panel.title in split_notation(space.rpartition("/")[2])[0]
            tuned = "" if as_written else f"tuned to {panel.title}"
            detail = f"factor {at} of {factors}, {panel.title}" if factors > 1 else tuned
            heading = {"space": space, "detail": short_space(detail)}
            pictures.append(heading | _picture(panel, skeleton, first.names))
    note = skeleton.describe() + (f" Not drawn, for room: {', '.join(skipped)}." if skipped else "")
    names = list(titles_of(first.names, skeleton.rows.tolist()).values())
    return Gallery(pictures, names, note + undrawn)


def _picture(panel: Panel, skeleton: Skeleton, names: Names) -> dict[str, Any]:
    numbers = {row: number for number, row in enumerate(skeleton.rows.tolist())}
    titles = titles_of(names, skeleton.rows[:_CANDIDATES].tolist())
    texts = distinct({row: short_name(title) for row, title in titles.items()}).items()
    labels = place_labels(panel, texts, _FONT_SIZE, _LABELS)
    width, height = (round(2 * _GRAIN * (half + MARGIN - 1)) for half in (1, panel.height))
    places = _whole(panel.places).tolist()
    return {
        "caption": panel.describe(edges=True),
        "box": f"{-width // 2} {-height // 2} {width} {height}",
        "font_size": round(_GRAIN * _FONT_SIZE),
        "guides": _path(panel.guides),
        "outline": _path(panel.outline),
        "strokes": [
            (_path(curves), colour, round(opacity, 2), round(_GRAIN * stroke, 1))
            for curves, colour, opacity, stroke in strokes(panel, skeleton)
        ],
        "dots": [
            (
                [
                    (numbers[row], *places[row], round(_GRAIN * radius))
                    for row, radius in zip(rows.tolist(), radii.tolist(), strict=True)
                ],
                colour,
                round(opacity, 2),
            )
            for rows, radii, colour, opacity in dots(panel, skeleton)
        ],
        "marks": [(*_whole(place), text) for place, text in panel.marks],
        "labels": [(places[row], _whole(place), text) for row, text, place in labels],
    }


def _whole(places: Complexes | complex) -> Any:
    """SVG's y runs downwards."""
    scaled = _GRAIN * np.asarray(places)
    return np.rint(np.stack([scaled.real, -scaled.imag], axis=-1)).astype(int)


def _path(curves: Complexes) -> str:
    points = _whole(curves)
    points[:, 1:] -= points[:, :1]
    return "".join(
        "M{} {}c{} {} {} {} {} {}".format(*row) for row in points.reshape(-1, 8).tolist()
    )
