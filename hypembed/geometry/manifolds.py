"""geoopt's manifolds, with their curvature in float64. Importing this loads torch."""

import math
import warnings
from typing import Any

import torch

with warnings.catch_warnings():
    # geoopt still uses TorchScript, whose deprecation is nothing that our users can act on.
    warnings.filterwarnings("ignore", message=".*torch.jit.script")
    import geoopt as geoopt


def hyperboloid(scale: float) -> torch.nn.Module:
    # geoopt holds k, the squared scale, as a float32 parameter, which would reach optimisers.
    manifold: torch.nn.Module = geoopt.Lorentz()
    del manifold.k
    manifold.register_buffer("k", _exactly(scale**2))
    return manifold


def ball(c: float) -> torch.nn.Module:
    # geoopt holds c through the inverse of softplus, in a form that overflows for a large c.
    manifold: torch.nn.Module = geoopt.PoincareBall()
    del manifold.isp_c
    manifold.register_buffer("isp_c", _exactly(c + math.log(-math.expm1(-c))))
    return manifold


class Scaled(geoopt.Scaled):  # type: ignore[misc]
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


def _exactly(number: float) -> torch.Tensor:
    return torch.tensor(number, dtype=torch.float64, device="cpu")
