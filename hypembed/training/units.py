"""The unit of a distance matrix.

The model's distances are in the matrix's own unit, whether that is a metre or a light year. The
rates and the starts suit distances of about 1, so training shrinks everything by their mean.
"""

import math

import numpy as np

from hypembed.geometry import Factor, Radius, Space
from hypembed.geometry.notation import split_notation
from hypembed.geometry.popularity import MOST_LIMIT
from hypembed.models.embedding import Embedding
from hypembed.problem.problem import Problem
from hypembed.support.errors import InputError

# A learnt scale changes by up to a factor of 100, and must stay from 1e-6 to 1e6.
_MOST_FIRST_SCALE = 1e4
_MOST_UNIT = 1e5


def mean_distance(problem: Problem) -> float:
    assert problem.graph.lengths is not None
    return float(problem.graph.lengths.mean())


def leaves_size_open(space: object) -> bool:
    """Whether it is notation with no curvature and no scale, such as "H2"."""
    return isinstance(space, str) and all(part[1:].isdecimal() for part in split_notation(space)[0])


def sized_for_matrix(problem: Problem, radius: Radius | None) -> Space:
    """The problem's space with room for its matrix, and curved on the scale of a mean distance."""
    unit, space = mean_distance(problem), problem.space
    if space.is_curved and not 1 / _MOST_UNIT <= unit <= _MOST_UNIT:
        raise InputError(
            f"the mean distance is {unit:.3g}, and a curved space needs one from 1e-5 to 1e5: "
            "give the distances in another unit"
        )
    scale = min(max(unit, 1 / _MOST_FIRST_SCALE), _MOST_FIRST_SCALE)
    factors = [
        factor.resized(scale=scale, radius=None)
        if factor.curvature_sign
        else factor.with_radius(min(factor.radius * unit, factor.accurate_radius))
        for factor in space.factors
    ]
    magnitude = 10.0 ** max(0, math.floor(math.log10(unit ** (1 + problem.loss.squared))))
    return Space(factors, radius, popularity_limit=_scaled_limit(space.popularity_limit, magnitude))


def stretched_space(space: Space, ratio: float, *, squared: bool) -> Space:
    """The space with every length multiplied by `ratio`. Popularity may be a squared length."""
    factors = [_stretched(factor, ratio) for factor in space.factors]
    limit = _scaled_limit(space.popularity_limit, ratio ** (1 + squared))
    return Space(factors, popularity_limit=limit)


def stretched_model(model: Embedding, ratio: float, space: Space, *, squared: bool) -> Embedding:
    """The model with every length multiplied by `ratio`, in the space that this leads to."""
    points = space.from_tangent(ratio * model.space.to_tangent(model.to_numpy()))
    popularity = None
    if model.popularity is not None and (limit := space.popularity_limit) is not None:
        popularity = np.clip(model.popularity * ratio ** (1 + squared), -limit, limit)
    return model.moved(points, popularity, space)


def _stretched(factor: Factor, ratio: float) -> Factor:
    """A flat factor keeps its scale, so that its points are in the matrix's unit too."""
    if factor.curvature_sign:
        return factor.stretched(ratio)
    return factor.with_radius(factor.radius * ratio)


def _scaled_limit(limit: float | None, ratio: float) -> float | None:
    return None if limit is None else min(limit * ratio, MOST_LIMIT)
