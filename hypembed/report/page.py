"""A comparison as one HTML page, which loads nothing from anywhere."""

import base64
import io
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib import rc_context
from matplotlib.axes import Axes

from hypembed.bounds.setting import pose
from hypembed.bounds.wording import upper
from hypembed.errors import InputError
from hypembed.files import PathLike, check_writable, replacing
from hypembed.problem import ProblemOptions
from hypembed.report import charts
from hypembed.report.figures import new_figure
from hypembed.report.gallery import make_gallery
from hypembed.study.findings import Comparison, SpaceScores
from hypembed.study.sentences import METRIC_TITLES
from hypembed.study.tables import merits

_SUFFIXES = (".html", ".htm")
_MOST_CURVES = 6
# In inches. The page gives the first half its width, and the second a third.
_LARGE, _SMALL = (5.0, 3.8), (3.4, 2.7)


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
    ranked = sorted(comparison.results, key=lambda row: -merits([row.score], comparison.metric)[0])
    leading = sorted(ranked, key=lambda row: row.space != comparison.best)
    ranges = _loss_ranges(comparison)
    page = _templates().get_template("page.html")
    text = page.render(
        comparison=comparison,
        title=title or "Flat or hyperbolic?",
        command=command,
        metric=METRIC_TITLES[comparison.metric],
        ranked=ranked,
        ranges=ranges,
        charts=_charts(comparison, leading[:_MOST_CURVES], ranges),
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
        "upper_bound": upper,
    }
    return templates


def _figure(value: float | None) -> str:
    return "" if value is None else f"{value:,.{3 if abs(value) < 10 else 1}f}"


def _loss_ranges(comparison: Comparison) -> dict[str, float]:
    """For each space that has bounds on the excess risk, the value from which they say nothing."""
    known = ProblemOptions.__annotations__.keys() - {"radius"}
    options: Any = {key: value for key, value in comparison.settings.items() if key in known}
    return {
        row.space: pose(
            comparison.graph, comparison.models[row.space].space, None, options
        ).loss_range
        for row in comparison.results
        if any(point.excess_bound is not None for point in row.curve)
    }


def _charts(
    comparison: Comparison, rows: Sequence[SpaceScores], ranges: dict[str, float]
) -> dict[str, Any]:
    proved = [row for row in rows if any(point.guarantee for point in row.curve)]
    bounded = [row for row in rows if row.space in ranges]
    return {
        "spaces": len(rows),
        "quality": _chart(partial(charts.draw_quality, comparison=comparison)),
        "learning": _chart(partial(charts.draw_learning, comparison=comparison, rows=rows)),
        "excess": bounded and _chart(partial(charts.draw_excess, rows=bounded, ranges=ranges)),
        "guarantees": {
            row.space: _chart(
                partial(charts.draw_guarantees, row=row, unit=comparison.unit), _SMALL
            )
            for row in proved
        },
    }


def _chart(draw: Callable[[Axes], None], size: tuple[float, float] = _LARGE) -> str:
    """A chart as the address of an SVG image, which keeps its ids and styles to itself."""
    image = io.BytesIO()
    # With a fixed salt and no date, one comparison always gives one page.
    with rc_context({"font.size": 9, "svg.hashsalt": "hypembed", "svg.fonttype": "path"}):
        figure = new_figure(*size)
        draw(figure.subplots())
        figure.legend(loc="outside lower center", ncols=3, frameon=False, columnspacing=1.2)
        figure.savefig(image, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
