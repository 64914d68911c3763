"""Moving a model so that one of its nodes lies at the origin."""

import numpy as np

from hypembed.geometry import Factor
from hypembed.models.embedding import Embedding
from hypembed.models.placement import Placement
from hypembed.support.arrays import Floats, join, norm
from hypembed.support.errors import InputError
from hypembed.support.names import Name


def recenter(model: Placement, name: Name) -> Embedding:
    """The same model with this node at the origin. Every distance and score is kept.

    The space's radius grows if the points need it. If they would pass the radius up to which
    float64 holds distances, which is 25 at curvature -1, it is refused.
    """
    if not isinstance(model, Embedding):
        raise InputError(
            "only an Embedding can be recentred: build a tree again with that node as its root"
        )
    if not model.space.has_distance:
        raise InputError(f"a shift would change the scores in {model.space}: embed in E, H or S")
    row, factors, parts = model.names.row(name), [], []
    for factor, columns in model.space.columns():
        chart = factor.to_chart(model.points[:, columns])
        parts.append(factor.from_chart(factor.recentred(chart, chart[row])))
        factors.append(_widened(factor, parts[-1], name))
    space = model.space.with_factors(factors)
    widened = {} if space == model.space else {"radius_widened": True}
    return model.moved(join(parts), space=space, settings=model.settings | widened)


def _widened(factor: Factor, points: Floats, centre: Name) -> Factor:
    farthest = float(np.max(norm(factor.to_tangent(points))))
    widened = factor.with_radius(max(factor.radius, farthest))
    if widened.radius > factor.accurate_radius:
        raise InputError(
            f"a node lies {farthest:.3g} from {centre!r}, and float64 holds {factor} only up to "
            f"{factor.accurate_radius:g} from the origin: choose a more central node, or embed "
            f"with radius {factor.accurate_radius / 2:g}. `plot --center` can draw it as it is"
        )
    return widened
