"""geoopt's manifold for each space, with its curvature in float64. Importing this loads torch."""

import math
import warnings
from typing import Any

import torch

from hypembed.geometry import Euclidean, Factor, Lorentz, Space, Sphere
from hypembed.geometry.coordinates import poincare_width
from hypembed.support.arrays import Floats
from hypembed.support.errors import warn

with warnings.catch_warnings():
    # geoopt still uses TorchScript, whose deprecation is nothing that our users can act on.
    warnings.filterwarnings("ignore", message=".*torch.jit.script")
    import geoopt

# At curvature -1. geoopt's hyperboloid loses e^2r to cancellation, which at radius 13 is an error
# of about 0.001 between near neighbours. Its ball gives no distance above 16.8.
_LORENTZ_REACH, _BALL_REACH = 13.0, 8.4


def manifold_tensor(
    points: torch.Tensor, space: Space, radii: Floats, *, poincare: bool
) -> torch.Tensor:
    """The points on the manifold of `space`. `radii` has a column for each factor."""
    parts = []
    for factor, farthest in zip(space.factors, radii.max(axis=0, initial=0), strict=True):
        if isinstance(factor, Lorentz):
            _warn_if_past_reach(factor, farthest, _BALL_REACH if poincare else _LORENTZ_REACH)
        width = poincare_width(factor) if poincare else factor.width
        parts.append((_measuring_manifold(factor, poincare), width))
    manifold = parts[0][0] if len(parts) == 1 else geoopt.ProductManifold(*parts)
    tensor: torch.Tensor = geoopt.ManifoldTensor(points, manifold=manifold)
    return tensor


def manifold_of(factor: Factor) -> torch.nn.Module:
    """The manifold that ambient points lie on. For a sphere or flat space, it is the unit one."""
    manifold: torch.nn.Module
    if isinstance(factor, Lorentz):
        # geoopt holds k, the squared scale, as a float32 parameter, which would reach optimisers.
        manifold = geoopt.Lorentz()
        del manifold.k
        manifold.register_buffer("k", _exactly(factor.scale**2))
    else:
        manifold = geoopt.Sphere() if isinstance(factor, Sphere) else geoopt.Euclidean(ndim=1)
    return manifold


class _Scaled(geoopt.Scaled):  # type: ignore[misc]
    """geoopt's own has a float32 scale, multiplies the rate by it, and does not pickle."""

    def __init__(self, manifold: torch.nn.Module, scale: float) -> None:
        super().__init__(manifold)
        self._scale = _exactly(scale)

    def egrad2rgrad(self, x: torch.Tensor, u: torch.Tensor) -> torch.Tensor:
        # Its tangent vectors are in scaled lengths, and the gradient is by unscaled coordinates.
        gradient: torch.Tensor = self.base.egrad2rgrad(x, u) / self._scale
        return gradient

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.base, float(self._scale))


def _measuring_manifold(factor: Factor, poincare: bool) -> torch.nn.Module:
    if isinstance(factor, Lorentz) and poincare:
        return _ball(-factor.curvature)
    if isinstance(factor, Sphere | Euclidean) and factor.scale != 1:
        return _Scaled(manifold_of(factor), factor.scale)
    return manifold_of(factor)


def _ball(c: float) -> torch.nn.Module:
    # geoopt holds c through the inverse of softplus, in a form that overflows for a large c.
    ball: torch.nn.Module = geoopt.PoincareBall()
    del ball.isp_c
    ball.register_buffer("isp_c", _exactly(c + math.log(-math.expm1(-c))))
    return ball


def _exactly(number: float) -> torch.Tensor:
    return torch.tensor(number, dtype=torch.float64, device="cpu")


def _warn_if_past_reach(factor: Lorentz, farthest: float, unit_reach: float) -> None:
    reach = unit_reach * factor.scale
    if farthest > reach * (1 + 1e-6):
        warn(
            f"points of {factor} reach radius {farthest:.3g}, and in these coordinates geoopt's "
            f"distances go wrong past {reach:.3g}: train with that radius, or measure with "
            "hypembed.nn.SpaceEmbedding"
        )
