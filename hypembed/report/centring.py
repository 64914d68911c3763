"""Curved embeddings as they look from a centre. Moving the centre changes no distance."""

from typing import Any, NamedTuple

import gmpy2  # type: ignore[import-untyped, unused-ignore]
import numpy as np

from hypembed.geometry import Lorentz, Space
from hypembed.geometry.centres import stepped
from hypembed.support.arrays import Floats, Integers, norm
from hypembed.support.errors import InputError
from hypembed.trees.embedding import TreeEmbedding
from hypembed.trees.precise import precise_points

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


def unit_vectors(vectors: Floats) -> Floats:
    units: Floats = vectors / np.maximum(norm(vectors), np.finfo(float).tiny)[..., None]
    return units


def principal_axes(vectors: Floats, count: int) -> tuple[Floats, float]:
    """The orthonormal columns that hold most of the vectors' squared length, and their share."""
    _, sizes, rows = np.linalg.svd(vectors, full_matrices=False)
    axes = np.zeros((vectors.shape[1], count))
    axes[:, : len(rows)] = rows[:count].T
    # Fix each axis's sign, which is arbitrary, so that the picture is the same on any machine.
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(count)])
    total = float(np.sum(sizes**2))
    return axes, float(np.sum(sizes[:count] ** 2)) / total if total else 1.0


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
    directions, turns = np.zeros((len(model), 2)), [0] * len(model)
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
