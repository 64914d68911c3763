"""A comparison as one HTML page, which loads nothing from anywhere."""

import base64
import io
import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib import rc_context
from matplotlib.axes import Axes

from hypembed.comparison.findings import METRICS, Comparison, SpaceScores
from hypembed.report import charts
from hypembed.report.figures import new_figure
from hypembed.report.gallery import make_gallery
from hypembed.report.styles import INK
from hypembed.support.errors import InputError
from hypembed.support.files import PathLike, check_writable, replacing
from hypembed.support.wording import format_up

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
        bounded=_with_excess_bounds(ranked),
        charts=_charts(comparison, leading[:_MOST_CURVES]),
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
