"""Flat spaces in the plane, and any open space of one dimension on a line."""

import numpy as np

from hypembed.geometry import Factor, Sphere
from hypembed.report.panels import Panel, arcs, principal_axes, round_step, unit_vectors
from hypembed.support.arrays import Floats, Integers
from hypembed.trees.motions import Complexes

_FILL = 0.94
# How steeply an edge leaves the line, and how far below the panel's middle the line lies.
_BOW = 1.2
_DROP = 0.25


def plane_panel(factor: Factor, points: Floats, row: int | None, centre: str) -> Panel:
    vectors, projected = _two_columns(factor.scale * (points - points.mean(axis=0)))
    middle = _middle(vectors) if row is None else vectors[row]
    caption = "Plane." if row is None else f"Plane, centred on {centre}."
    return square_panel(factor, vectors - middle, caption + projected)


def inner_product_panel(factor: Factor, points: Floats, row: int | None, centre: str) -> Panel:
    """Only a rotation keeps inner products, so the origin stays, and is marked."""
    vectors, projected = _two_columns(factor.scale * points)
    caption = "Vectors from the cross: two are alike if they are long and point one way."
    if row is not None and vectors[row].any():
        vectors = Sphere(1).recentred(vectors, unit_vectors(vectors[row]))
        caption += f" Turned so that {centre} points to the right."
    middle = _middle(np.vstack([vectors, [0, 0]]))
    return square_panel(factor, vectors - middle, caption + projected, origin=-middle)


def line_panel(factor: Factor, positions: Floats, origin: str) -> Panel:
    """`positions` are signed distances from `origin`."""
    low, high = min(positions.min(), 0.0), max(positions.max(), 0.0)
    half = (high - low) / 2 or 1.0

    def place(values: Floats) -> Complexes:
        return np.asarray(_FILL * (values - (low + high) / 2) / half - 1j * _DROP)

    places = place(positions)
    step = round_step(half / 1.5)
    ticks = step * np.arange(np.ceil(low / step), np.floor(high / step) + 1) + 0.0

    def arches(heads: Integers, tails: Integers) -> Complexes:
        left, right = np.sort([places[heads], places[tails]], axis=0)
        return arcs(left, right, _BOW)

    return Panel(
        str(factor),
        f"Line, measured from {origin}.",
        places,
        arches,
        outline=arcs(-1 - 1j * _DROP, 1 - 1j * _DROP),
        guides=arcs(place(ticks), place(ticks) - 0.12j),
        marks=[(at - 0.16j, f"{tick:g}") for at, tick in zip(place(ticks), ticks, strict=True)],
        edge_note="Edges arch over it.",
        height=0.5,
    )


def _middle(vectors: Floats) -> Floats:
    middle: Floats = (vectors.min(axis=0) + vectors.max(axis=0)) / 2
    return middle


def _two_columns(vectors: Floats) -> tuple[Floats, str]:
    if vectors.shape[1] == 2:
        return vectors, ""
    axes, share = principal_axes(vectors, 2)
    return vectors @ axes, (
        f" Projected from {vectors.shape[1]} dimensions, onto the two principal axes, which hold "
        f"{share:.0%} of the spread."
    )


def square_panel(
    factor: Factor, vectors: Floats, caption: str, origin: Floats | None = None
) -> Panel:
    """Both axes have one scale, which a bar in the corner gives."""
    reach = (float(np.abs(vectors).max()) or 1.0) / _FILL
    places = vectors @ np.array([1, 1j]) / reach
    bar = round_step(reach / 2.5)
    corner = -1 - 1j
    x, y = (0, 0) if origin is None else origin / reach
    cross = arcs([-1 + 1j * y, x - 1j], [1 + 1j * y, x + 1j])
    return Panel(
        str(factor),
        caption,
        places,
        lambda heads, tails: arcs(places[heads], places[tails]),
        outline=arcs(corner, corner + bar / reach),
        guides=cross[:0] if origin is None else cross,
        marks=[(corner + bar / reach / 2 + 0.04j, f"{bar:g}")],
    )
