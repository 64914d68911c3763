"""From a model to a panel for each factor, each in the way that suits its geometry."""

from collections.abc import Iterator
from dataclasses import replace

from hypembed.geometry import Euclidean, Factor, InnerProduct, Lorentz, Sphere
from hypembed.report.disk import disk_panel, hyperbolic_median, hyperbolic_polar, tree_polar
from hypembed.report.globe import globe_panel
from hypembed.report.labels import titles_of
from hypembed.report.panels import Panel
from hypembed.report.plane import inner_product_panel, line_panel, plane_panel
from hypembed.storage.saving import Model
from hypembed.support.arrays import Floats
from hypembed.support.errors import InputError
from hypembed.trees.embedding import TreeEmbedding

_DRAWN = (Euclidean, Lorentz, Sphere, InnerProduct)


def project(model: Model, row: int | None = None, *, exact: bool = False) -> Iterator[Panel]:
    """The panels, centred on `row` if that is given. Each is made when it is asked for."""
    if not can_draw(model):
        raise InputError(
            f"there is no way to draw {model.space}: export its points, and draw those"
        )
    if isinstance(model, TreeEmbedding):
        centre = model.tree.root if row is None else row
        polar = tree_polar(model, centre)
        name = _quoted(model, centre)
        yield disk_panel(model.space.factors[0], polar, name, exact=exact, close_up=row is not None)
        return
    name = "" if row is None else _quoted(model, row)
    for factor, columns in model.space.columns():
        panel = _panel(factor, model.points[:, columns], row, name, exact)
        yield replace(panel, popularity=model.popularity)


def can_draw(model: Model) -> bool:
    """Exact classes only: a subclass may measure otherwise, and its picture would mislead."""
    return all(type(factor) in _DRAWN for factor in model.space.factors)


def _quoted(model: Model, row: int) -> str:
    return f"“{titles_of(model.names, [row])[row]}”"


def _panel(factor: Factor, points: Floats, row: int | None, name: str, exact: bool) -> Panel:
    if isinstance(factor, Sphere):
        return globe_panel(factor, points, row, name or "the nodes' mean")
    if factor.dimension == 1:
        positions = factor.to_tangent(points)[:, 0]
        # A shift would change inner products, so a line of them is never centred on a node.
        if row is None or isinstance(factor, InnerProduct):
            return line_panel(factor, positions, "the origin")
        return line_panel(factor, positions - positions[row], name)
    if isinstance(factor, Lorentz):
        chart = factor.to_chart(points)
        centre = hyperbolic_median(factor, chart) if row is None else chart[row]
        polar = hyperbolic_polar(factor, chart, centre)
        name = name or "the nodes' median"
        return disk_panel(factor, polar, name, exact=exact, close_up=row is not None)
    if isinstance(factor, InnerProduct):
        return inner_product_panel(factor, points, row, name)
    return plane_panel(factor, points, row, name)
