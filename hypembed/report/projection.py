"""From a model to a panel for each factor, each in the way that suits its geometry."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from hypembed.geometry import Euclidean, Factor, InnerProduct, Lorentz, Sphere
from hypembed.report.centring import hyperbolic_median, hyperbolic_polar, tree_polar
from hypembed.report.disk import disk_panel
from hypembed.report.globe import globe_panel
from hypembed.report.labels import short_name
from hypembed.report.panels import Panel
from hypembed.report.plane import inner_product_panel, line_panel, plane_panel
from hypembed.storage.saving import Model
from hypembed.support.arrays import Floats
from hypembed.support.errors import InputError
from hypembed.trees.embedding import TreeEmbedding


def project(model: Model, row: int | None = None, *, exact: bool = False) -> Iterator[Panel]:
    """The panels, centred on `row` if that is given. Each is made when it is asked for."""
    if isinstance(model, TreeEmbedding):
        centre = model.tree.root if row is None else row
        polar, name = tree_polar(model, centre), _quoted(model, centre)
        yield disk_panel(model.space.factors[0], polar, name, exact=exact, close_up=row is not None)
        return
    name = "" if row is None else _quoted(model, row)
    for factor, columns in model.space.columns():
        panel = _panel(factor, model.points[:, columns], row, name, exact)
        yield replace(panel, popularity=model.popularity)


def _quoted(model: Model, row: int) -> str:
    return f"“{short_name(model.names[row])}”"


def _panel(factor: Factor, points: Floats, row: int | None, name: str, exact: bool) -> Panel:
    if type(factor) not in _DRAWINGS:
        raise InputError(f"there is no way to draw {factor}: export its points, and draw those")
    return _DRAWINGS[type(factor)](factor, points, row, name, exact)


def _line(factor: Factor, points: Floats, row: int | None, name: str) -> Panel:
    positions = factor.to_tangent(points)[:, 0]
    if row is None:
        return line_panel(factor, positions, "the origin")
    return line_panel(factor, positions - positions[row], name)


def _plane(factor: Factor, points: Floats, row: int | None, name: str, exact: bool) -> Panel:
    return (_line if factor.dimension == 1 else plane_panel)(factor, points, row, name)


def _globe(factor: Sphere, points: Floats, row: int | None, name: str, exact: bool) -> Panel:
    return globe_panel(factor, points, row, name or "the nodes' mean")


def _disk(factor: Lorentz, points: Floats, row: int | None, name: str, exact: bool) -> Panel:
    if factor.dimension == 1:
        return _line(factor, points, row, name)
    chart = factor.to_chart(points)
    centre = hyperbolic_median(factor, chart) if row is None else chart[row]
    polar, title = hyperbolic_polar(factor, chart, centre), name or "the nodes' median"
    return disk_panel(factor, polar, title, exact=exact, close_up=row is not None)


def _vectors(factor: InnerProduct, points: Floats, row: int | None, name: str, _: bool) -> Panel:
    # A shift would change the inner products, so a line of them is never centred on a node.
    if factor.dimension == 1:
        return _line(factor, points, None, name)
    return inner_product_panel(factor, points, row, name)


_DRAWINGS: dict[type[Factor], Callable[..., Panel]] = {
    Euclidean: _plane,
    Sphere: _globe,
    Lorentz: _disk,
    InnerProduct: _vectors,
}
