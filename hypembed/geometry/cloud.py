"""The random start, which `fit` and the torch modules share."""

import numpy as np

from hypembed.geometry.space import Space
from hypembed.support.arrays import Floats

_SPREAD = 1e-3


def small_cloud(space: Space, normals: Floats) -> Floats:
    """Points near the origin, from which nodes can still pass each other.

    `normals` holds a standard normal number for each dimension of each point.
    """
    spreads = np.concatenate(
        [np.full(factor.dimension, min(1.0, factor.radius)) for factor in space.factors]
    )
    points: Floats = space.from_tangent(_SPREAD * spreads * normals)
    return points
