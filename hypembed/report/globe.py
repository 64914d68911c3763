"""A sphere as a globe seen from afar, and a circle as itself."""

import numpy as np

from hypembed.geometry import Factor
from hypembed.report.panels import (
    Panel,
    arcs,
    circles,
    disk_geodesics,
    principal_axes,
    unit_vectors,
)
from hypembed.report.plane import square_panel
from hypembed.support.arrays import Floats, dot, join, norm
from hypembed.trees.motions import Complexes

# The graticule has a line every 30°, in pieces of 5°, and its pole leans towards the reader.
_LINES = 6
_PIECES = 72
_TILT = 0.4
_SMALL_CAP = 20


def globe_panel(factor: Factor, points: Floats, row: int | None, centre: str) -> Panel:
    """`row` faces the reader, or else the nodes' mean direction does."""
    points, share = _turned(factor, unit_vectors(points), row)
    if factor.dimension == 1:
        return _circle_panel(factor, points, centre)
    sentences = [f"Sphere of radius {factor.scale:.3g}, facing {centre}."]
    if factor.dimension > 2:
        sentences.append(
            f"Projected from {factor.dimension} dimensions, onto the great sphere that holds "
            f"{share:.0%} of the points' squared length."
        )
    if points[:, 0].min() > np.cos(np.radians(_SMALL_CAP)):
        sentences.append(f"Every node is within {_SMALL_CAP}° of there, so this is a close view.")
        return square_panel(factor, factor.scale * points[:, 1:], " ".join(sentences))
    if (behind := points[:, 0] < 0).any():
        sentences.append("The far side is pale.")
    return Panel(
        str(factor),
        " ".join(sentences),
        _seen(points),
        lambda heads, tails: _great_arcs(points[heads], points[tails]),
        outline=circles([1.0]),
        guides=_graticule(),
        behind=behind,
        edge_note="Edges are arcs of great circles.",
    )


def _turned(factor: Factor, points: Floats, row: int | None) -> tuple[Floats, float]:
    """Unit vectors of at most three coordinates with the centre first, and the share they keep."""
    if row is not None:
        points = factor.recentred(points, points[row])
    share = 1.0
    if points.shape[1] > 3:
        fixed = int(row is not None)
        axes, _ = principal_axes(points[:, fixed:], 3 - fixed)
        kept = join([points[:, :fixed], points[:, fixed:] @ axes])
        points, share = unit_vectors(kept), float(dot(kept, kept).mean())
    if row is None and (mean := points.mean(axis=0)).any():
        points = factor.recentred(points, unit_vectors(mean))
    return points, share


def _circle_panel(factor: Factor, points: Floats, centre: str) -> Panel:
    places = 1j * (points[:, 0] + 1j * points[:, 1])
    return Panel(
        str(factor),
        f"Circle of radius {factor.scale:.3g}, with {centre} at the top.",
        places,
        lambda heads, tails: disk_geodesics(places[heads], places[tails]),
        outline=circles([1.0]),
        edge_note="Edges bow inwards.",
    )


def _seen(points: Floats) -> Complexes:
    return np.asarray(points[..., 1] + 1j * points[..., 2])


def _great_arcs(starts: Floats, ends: Floats) -> Complexes:
    """Arcs as Bézier curves in 3D. Projecting their control points then projects the curves."""
    angles = 2 * np.arctan2(norm(starts - ends), norm(starts + ends))
    handles = 4 / 3 * np.tan(angles / 4)[:, None]
    cosines = dot(starts, ends)
    leaving = starts + handles * unit_vectors(ends - cosines * starts)
    arriving = ends + handles * unit_vectors(starts - cosines * ends)
    return _seen(np.stack([starts, leaving, arriving, ends], axis=1))


def _graticule() -> Complexes:
    lines, along = np.meshgrid(
        np.pi * np.arange(_LINES) / _LINES, np.linspace(0, 2 * np.pi, _PIECES + 1), indexing="ij"
    )
    latitudes = np.concatenate([lines[1:] - np.pi / 2, along])
    longitudes = np.concatenate([along[1:], lines + np.pi / 12])
    near, up = np.cos(latitudes) * np.cos(longitudes), np.sin(latitudes)
    leaning = (near + 1j * up) * np.exp(-1j * _TILT)
    places = np.cos(latitudes) * np.sin(longitudes) + 1j * leaning.imag
    front = leaning.real[:, 1:] + leaning.real[:, :-1] > 0
    return arcs(places[:, :-1][front], places[:, 1:][front])
