"""A model's points for other libraries: Poincaré and tangent coordinates, and geoopt's tensors.

Only hyperbolic factors have a Poincaré ball, which has one column fewer than the hyperboloid.
"""

from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from hypembed.geometry.centres import mean_point, tangent_from
from hypembed.geometry.space import Space
from hypembed.support.arrays import Array, Floats, dot, join, norm
from hypembed.support.errors import InputError, check_choice
from hypembed.support.names import Names

Coordinates: TypeAlias = Literal["lorentz", "poincare", "tangent"]

# A point that training left on the largest radius may be measured a rounding error past it.
_RADIUS_SLACK = 1 + 1e-5


def checked_coordinates(coordinates: str, space: Space) -> Coordinates:
    chosen: Coordinates = check_choice("coordinates", coordinates, get_args(Coordinates))
    if chosen == "poincare" and not space.has_ball:
        raise InputError(f"{space} has no hyperbolic factor, so no Poincaré ball: drop that option")
    return chosen


def in_coordinates(coordinates: str, points: Floats, names: Names, space: Space) -> Floats:
    """A new array of the points. Tangent coordinates are taken at their mean."""
    chosen = checked_coordinates(coordinates, space)
    if chosen == "lorentz":
        return points.copy()
    check_floats_hold(space.radii(points), names, space)
    if chosen == "poincare":
        balls: Floats = join([factor.to_ball(points[:, at]) for factor, at in space.columns()])
        return balls
    return tangent_from(space, mean_point(space, points) if len(points) else points, points)


def column_titles(count: int) -> list[str]:
    return [f"x{column}" for column in range(count)]


def from_poincare(points: Floats, names: Names, space: Space) -> Floats:
    ends, parts = np.cumsum([factor.ball_width for factor in space.factors]), []
    for factor, part in zip(space.factors, np.split(points, ends[:-1], axis=1), strict=True):
        unit = part / factor.scale
        if factor.has_ball and (outside := dot(unit, unit) >= 1).any():
            row = int(outside.argmax())
            raise InputError(
                f"the point of {names[row]!r} has norm {norm(part[row]):.9g}, and the Poincaré "
                f"ball of {factor} ends at {factor.scale:.9g}: check the space and its curvature, "
                "and that the numbers were not rounded"
            )
        parts.append(factor.from_ball(part))
    converted: Floats = join(parts)
    return converted


def check_floats_hold(radii: Floats, names: Names, space: Space) -> None:
    """Refuse a point so far out that float64 coordinates no longer give its distances."""
    for factor, column in zip(space.factors, radii.T, strict=True):
        if (outside := column > factor.accurate_radius * _RADIUS_SLACK).any():
            row = int(outside.argmax())
            raise InputError(
                f"the point of {names[row]!r} is at radius {column[row]:.4g}, and float64 holds "
                f"{factor} only up to {factor.accurate_radius:g}: embed with a smaller radius"
            )


def manifold_tensor(points: Array, space: Space, radii: Floats, *, poincare: bool) -> Any:
    """A torch tensor on geoopt's manifold for `space`. `radii` has a column for each factor."""
    from hypembed.geometry.manifolds import geoopt

    parts = [
        (one.measuring_manifold(poincare, farthest), one.ball_width if poincare else one.width)
        for one, farthest in zip(space.factors, radii.max(axis=0, initial=0), strict=True)
    ]
    manifold = parts[0][0] if len(parts) == 1 else geoopt.ProductManifold(*parts)
    return geoopt.ManifoldTensor(points, manifold=manifold)
