"""Hyperbolic space in the Poincaré disk, as it looks from a centre.

Trained points lie at radius 10 to 20, and the disk shows nothing past about 6. So distances from
the centre are divided by one number, and directions that crowd into a few rays are fanned out.
Each panel's caption says what was done.
"""

import math
from typing import Any, NamedTuple

import gmpy2  # type: ignore[import-untyped, unused-ignore]
import numpy as np

from hypembed.geometry import Factor, Lorentz, Space
from hypembed.geometry.centres import stepped
from hypembed.report.panels import (
    Panel,
    circles,
    disk_geodesics,
    principal_axes,
    round_step,
    unit_vectors,
)
from hypembed.support.arrays import Floats, Integers
from hypembed.support.errors import InputError
from hypembed.trees.embedding import TreeEmbedding
from hypembed.trees.precise import precise_points

# Rescale so that 95% of the nodes lie within distance 3.3, which is 0.93 of the way to the rim.
_REACH = 3.3
_WITHIN_REACH = 0.95
# A picture that would be rescaled by a factor between these is left as it is.
_LEAST_SHRINK, _MOST_SHRINK = 0.4, 1.25
# Directions are crowded if 90% of them fall in under 30% of the sectors that they could fill.
_BULK = 0.9
_CROWDED = 0.3
_SECTORS = 360
_FANNING = 0.85
_NEAR = 20
_RINGS = 4
_MOST_POINTS_IN_MEDIAN = 2000
# Enough steps to reach a median at the largest radius, 25, though each is shorter than 1.
_MEDIAN_STEPS = 100


class Polar(NamedTuple):
    """Each point's distance from the centre, and the unit vector that leads there, or zero.

    Where float64 cannot tell directions apart, `order` has the rows by angle from -π to π.
    """

    distances: Floats
    directions: Floats
    order: Integers | None = None


def hyperbolic_polar(factor: Lorentz, chart: Floats, centre: Floats) -> Polar:
    """Chart points as they lie round `centre`."""
    towards = factor.recentred(chart, centre)[:, 1:]
    return Polar(Space(factor).measure(chart, centre), unit_vectors(towards))


def hyperbolic_median(factor: Lorentz, chart: Floats) -> Floats:
    """About the point with the least sum of distances, from which the directions balance."""
    sample = chart[np.random.default_rng(0).permutation(len(chart))[:_MOST_POINTS_IN_MEDIAN]]
    centre = np.concatenate([[2.0], np.zeros(factor.dimension)])
    for _ in range(_MEDIAN_STEPS):
        distances, directions, _ = hyperbolic_polar(factor, sample, centre)
        # Weiszfeld's step: coth d bounds the second derivative of a distance d.
        bends = 1 / np.tanh(np.maximum(distances / factor.scale, 1e-9))
        centre = stepped(factor, centre, factor.scale * directions.sum(axis=0) / bends.sum())
    return centre


def tree_polar(model: TreeEmbedding, row: int) -> Polar:
    """A tree as it looks from a node.

    Far branches share a direction in float64. So they are moved and sorted at high precision.
    """
    try:
        model.check_exportable()
    except InputError as error:
        raise InputError(f"cannot draw this tree, since its {error}") from None
    time, right, up = model.coordinates(model.names[row])
    directions = np.zeros((len(model), 2))
    turns = [0] * len(model)
    with gmpy2.context(precision=model.bits):
        over_time = 1 / (1 + time)
        for other, (t, x, y) in precise_points(model.tree, model.scale):
            if other != row:
                slide = (right * x + up * y) * over_time - t
                directions[other], turns[other] = _bearing(x + slide * right, y + slide * up)
    distances = model.dissimilarities_from(np.array([row]))[0]
    order = np.array(sorted(range(len(model)), key=turns.__getitem__))
    return Polar(distances, unit_vectors(directions), order)


def _bearing(x: Any, y: Any) -> tuple[tuple[float, float], Any]:
    """A direction in float64, and a big float that rises with its angle from -π to π."""
    size = abs(x) + abs(y)
    x, y = x / size, y / size
    return (float(x), float(y)), (1 - x if y >= 0 else x - 1)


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
    angles = np.arctan2(directions[:, 1], directions[:, 0])
    shrink = 1.0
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
    """How many of the angles fall in each of `count` equal sectors, from -π on."""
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
