"""Hyperbolic space in the Poincaré disk.

Trained points lie at radius 10 to 20, and the disk shows nothing past about 6. So distances from
the centre are divided by one number, and directions that crowd into a few rays are fanned out.
Each panel's caption says what was done.
"""

import math

import numpy as np

from hypembed.geometry import Factor
from hypembed.report.centring import Polar, principal_axes
from hypembed.report.panels import Panel, circles, disk_geodesics, round_step
from hypembed.support.arrays import Floats, Integers

# Rescale so that 95% of the nodes lie within distance 3.3, which is 0.93 of the way to the rim.
_REACH, _WITHIN_REACH = 3.3, 0.95
# A picture that would be rescaled by a factor between these is left as it is.
_LEAST_SHRINK, _MOST_SHRINK = 0.4, 1.25
# Directions are crowded if 90% of them fall in under 30% of the sectors that they could fill.
_SECTORS, _BULK, _CROWDED = 360, 0.9, 0.3
_FANNING = 0.85
_NEAR, _RINGS = 20, 4


def disk_panel(factor: Factor, polar: Polar, centre: str, *, exact: bool, close_up: bool) -> Panel:
    """A `close_up` weights the projection towards the nodes near the centre, and spreads them."""
    sentences = [f"Poincaré disk, centred on {centre}."]
    distances, directions, order = polar
    weights = _nearness(distances) if close_up else np.ones(len(distances))
    if factor.dimension > 2:
        directions, share = _flattened(directions, weights)
        sentences.append(
            f"Projected from {factor.dimension} dimensions: each node keeps its distance from the "
            f"centre, and directions go to the plane that holds {share:.0%} of their variance."
        )
    angles, shrink = np.arctan2(directions[:, 1], directions[:, 0]), 1.0
    if not exact:
        shrink = _distance_divisor(distances / factor.scale)
        if shrink != 1:
            change = f"divided by {shrink:g}" if shrink > 1 else f"multiplied by {1 / shrink:.2g}"
            sentences.append(f"Distances from the centre are {change}; the rings give true ones.")
        if _is_crowded(angles):
            angles = _fanned(angles, np.argsort(angles) if order is None else order, weights)
            sentences.append("Crowded directions are fanned out, keeping their order.")
    unit = 2 * shrink * factor.scale
    places = np.tanh(distances / unit) * np.exp(1j * angles)
    step = round_step(_REACH * unit / 2 / (_RINGS - 1))
    rings = step * np.arange(1, math.floor(_REACH * unit / 2 / step) + 1, dtype=np.float64)
    radii = np.tanh(rings / unit)
    return Panel(
        str(factor),
        " ".join(sentences),
        places,
        lambda heads, tails: disk_geodesics(places[heads], places[tails]),
        outline=circles([1.0]),
        guides=circles(radii),
        marks=_ring_marks(rings, radii, angles),
        edge_note="Edges are geodesics between the nodes as drawn.",
    )


def _nearness(distances: Floats) -> Floats:
    """Weights under which the nearest hundred nodes count about as much as the next thousand."""
    weights: Floats = 1 / (_NEAR + np.argsort(np.argsort(distances)))
    return weights


def _flattened(directions: Floats, weights: Floats) -> tuple[Floats, float]:
    """The directions on their two principal axes, and the share of their variance that is kept."""
    offsets = directions - np.average(directions, axis=0, weights=weights)
    axes, share = principal_axes(offsets * np.sqrt(weights)[:, None], 2)
    return directions @ axes, share


def _distance_divisor(distances: Floats) -> float:
    far = float(np.quantile(distances, _WITHIN_REACH, method="higher"))
    shrink = float(f"{far / _REACH:.2g}")
    return 1.0 if not shrink or _LEAST_SHRINK < shrink < _MOST_SHRINK else shrink


def _sectors(angles: Floats, count: int) -> Integers:
    """How many of the angles fall in each of so many equal sectors, from -π on."""
    return np.histogram(angles, count, (-np.pi, np.pi))[0]


def _is_crowded(angles: Floats) -> bool:
    # Leave out the thinnest sectors: among many nodes, a few outliers would reach them all.
    held = np.cumsum(np.sort(_sectors(angles, _SECTORS))[::-1])
    filled = 1 + np.searchsorted(held, _BULK * len(angles))
    return bool(filled < _CROWDED * _BULK * min(len(angles), _SECTORS))


def _fanned(angles: Floats, order: Integers, weights: Floats) -> Floats:
    """Most of the way to even spacing, so that the widest true gaps can still be seen."""
    middles = np.cumsum(weights[order]) - weights[order] / 2
    even = 2 * np.pi * middles[np.argsort(order)] / weights.sum() - np.pi
    fanned: Floats = _FANNING * even + (1 - _FANNING) * angles
    return fanned


def _ring_marks(rings: Floats, radii: Floats, angles: Floats) -> list[tuple[complex, str]]:
    """The rings' distances, along the emptiest direction."""
    count = 24
    angle = 2 * np.pi * (_sectors(angles, count).argmin() + 0.5) / count - np.pi
    clear = np.diff(radii, prepend=0) > 0.06
    pairs = zip(radii[clear], rings[clear], strict=True)
    return [(radius * np.exp(1j * angle), f"{ring:g}") for radius, ring in pairs]
