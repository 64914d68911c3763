"""Poincaré coordinates, beside the ambient ones that a model holds.

Only hyperbolic factors differ. Each is a ball of radius `scale`, which is 1/√c at curvature -c as
in geoopt, and has one column fewer than the hyperboloid.
"""

import numpy as np

from hypembed.geometry import Factor, Lorentz, Space
from hypembed.support.arrays import Floats, dot, join, norm
from hypembed.support.errors import InputError, check_choice
from hypembed.support.names import Names

# A point that training left on the largest radius may be measured a rounding error past it.
_RADIUS_SLACK = 1 + 1e-5


def is_poincare(coordinates: str, space: Space) -> bool:
    """Check a choice of coordinates."""
    poincare = check_choice("coordinates", coordinates, ("lorentz", "poincare")) == "poincare"
    if poincare and not has_ball(space):
        raise InputError(f"{space} has no hyperbolic factor, so no Poincaré ball: drop that option")
    return poincare


def has_ball(space: Space) -> bool:
    return any(isinstance(factor, Lorentz) for factor in space.factors)


def poincare_width(factor: Factor) -> int:
    return factor.dimension if isinstance(factor, Lorentz) else factor.width


def column_titles(count: int) -> list[str]:
    return [f"x{column}" for column in range(count)]


def to_poincare(points: Floats, names: Names, space: Space) -> Floats:
    check_floats_hold(space.radii(points), names, space)
    parts = [
        factor.scale * factor.to_chart(points[:, columns])[:, 1:]
        if isinstance(factor, Lorentz)
        else points[:, columns]
        for factor, columns in space.columns()
    ]
    converted: Floats = join(parts)
    return converted


def from_poincare(points: Floats, names: Names, space: Space) -> Floats:
    ends = np.cumsum([poincare_width(factor) for factor in space.factors])
    parts = [
        _from_ball(part / factor.scale, names, factor) if isinstance(factor, Lorentz) else part
        for factor, part in zip(space.factors, np.split(points, ends[:-1], axis=1), strict=True)
    ]
    converted: Floats = join(parts)
    return converted


def check_floats_hold(radii: Floats, names: Names, space: Space) -> None:
    """Refuse a point so far out that float64 coordinates no longer give its distances."""
    for factor, column in zip(space.factors, radii.T, strict=True):
        for row in np.flatnonzero(column > factor.accurate_radius * _RADIUS_SLACK)[:1]:
            raise InputError(
                f"the point of {names[row]!r} is at radius {column[row]:.4g}, and float64 holds "
                f"{factor} only up to {factor.accurate_radius:g}: embed with a smaller radius"
            )


def _from_ball(unit: Floats, names: Names, factor: Lorentz) -> Floats:
    room = 1 - dot(unit, unit)
    for row in np.flatnonzero(room <= 0)[:1]:
        raise InputError(
            f"the point of {names[row]!r} has norm {norm(unit[row]) * factor.scale:.9g}, and the "
            f"Poincaré ball of {factor} ends at {factor.scale:.9g}: check the space and its "
            "curvature, and that the numbers were not rounded"
        )
    points: Floats = factor.from_chart(join([2 / room, unit]))
    return points
