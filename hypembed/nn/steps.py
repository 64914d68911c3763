"""Each geometry's Riemannian gradient, exact step and parallel transport, on chart tensors.

Tangent vectors are in an orthonormal frame of the unit model, so their length is the plain one.
They are as wide as the chart, with zero under a conformal factor.
"""

import math

import torch
from torch import Tensor

from hypembed.geometry import Euclidean, Factor, InnerProduct, Lorentz, Sphere
from hypembed.support.arrays import dot, join, norm


class Steps:
    """The flat case, which the curved ones override."""

    def gradient(self, chart: Tensor, partials: Tensor) -> Tensor:
        """The Riemannian gradient, from the partial derivatives in the chart's coordinates."""
        return partials

    def move(self, chart: Tensor, step: Tensor) -> Tensor:
        """The end of the geodesic along `step`. The factor's `confine` completes the chart."""
        return chart + step

    def transport(self, chart: Tensor, step: Tensor, vector: Tensor) -> Tensor:
        """`vector`, carried along that geodesic."""
        return vector


class SphereSteps(Steps):
    def gradient(self, chart: Tensor, partials: Tensor) -> Tensor:
        gradient: Tensor = partials - dot(partials, chart) * chart
        return gradient

    def move(self, chart: Tensor, step: Tensor) -> Tensor:
        angle = norm(step)[..., None]
        return torch.cos(angle) * chart + torch.sinc(angle / math.pi) * step

    def transport(self, chart: Tensor, step: Tensor, vector: Tensor) -> Tensor:
        end = self.move(chart, step)
        carried: Tensor = vector - dot(end, vector) / (1 + dot(chart, end)) * (chart + end)
        return carried


class LorentzSteps(Steps):
    """In the Poincaré ball a step is a Möbius addition, and transport is its gyration."""

    def gradient(self, chart: Tensor, partials: Tensor) -> Tensor:
        conformal = chart[..., :1]
        gradient = torch.addcmul(partials / conformal, partials[..., :1] * conformal, chart)
        gradient[..., 0].zero_()
        return gradient

    def move(self, chart: Tensor, step: Tensor) -> Tensor:
        p, u = chart[..., 1:], _into_ball(step)
        pp, uu = dot(p, p), dot(u, u)
        shrink = (1 - pp) / (1 + 2 * dot(p, u) + pp * uu)
        return _padded(torch.addcmul(p, shrink, torch.addcmul(u, uu, p)))

    def transport(self, chart: Tensor, step: Tensor, vector: Tensor) -> Tensor:
        p, u, v = chart[..., 1:], _into_ball(step), vector[..., 1:]
        pp, uu, pu, pv, uv = dot(p, p), dot(u, u), dot(p, u), dot(p, v), dot(u, v)
        turn = (uv - pv * uu + 2 * pu * uv) * p - (uv * pp + pv) * u
        return _padded(v + 2 * turn / (1 + 2 * pu + pp * uu))


def _into_ball(step: Tensor) -> Tensor:
    length: Tensor = norm(step)[..., None].clamp(min=1e-150)
    return step[..., 1:] * (torch.tanh(length / 2) / length)


def _padded(vector: Tensor) -> Tensor:
    padded: Tensor = join([torch.zeros_like(vector[..., :1]), vector])
    return padded


STEPS: dict[type[Factor], Steps] = {
    Euclidean: Steps(),
    InnerProduct: Steps(),
    Sphere: SphereSteps(),
    Lorentz: LorentzSteps(),
}
