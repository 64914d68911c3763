"""Hyperbolic space."""

import math

import numpy as np
from numpy.typing import NDArray

from hypembed.geometry.factor import Factor, Gap
from hypembed.support.arrays import Array, Floats, dot, join, namespace, norm, shortened


class Lorentz(Factor):
    """The hyperboloid t² - |x|² = `scale`², time first, of curvature -1/`scale`².

    The Lorentz inner product of near neighbours cancels e^(2r) against itself at radius r, and
    is noise by r = 18. So the chart is the Poincaré ball's point p after its conformal factor
    λ = 2/(1 - |p|²), where

        sinh(d/2) = |p - q| sqrt(λ_p λ_q) / 2.

    That loses only e^r, as the coordinates themselves do, and is smooth at the origin.
    """

    letter = "H"
    curvature_sign = -1
    unit_default_radius = 20.0
    unit_accurate_radius = 25.0

    @property
    def log_gram_width(self) -> float:
        """The traces add up to cosh² R + sinh² R = cosh 2R a node, and arcosh² has slope 2."""
        twice = 2 * self.unit_radius
        return 2 * math.log(self.scale) + float(np.logaddexp(twice, -twice))

    def log_net_size(self, mesh: Floats) -> Floats:
        """A ratio of volumes, which in the plane is known exactly: an area is 4π sinh²(r/2)."""
        unit = self.scale * (2 if self.dimension == 2 else 1)
        inner = mesh / 2 / unit
        return self.dimension * (_log_sinh(self.radius / unit + inner) - _log_sinh(inner))

    def holds(self, points: Floats) -> NDArray[np.bool_]:
        unit = points / self.scale
        return np.asarray(np.isclose(unit[..., 0], _time(unit[..., 1:])[..., 0], rtol=1e-5))

    def to_chart(self, points: Array) -> Array:
        spatial = points[..., 1:] / self.scale
        conformal = 1 + _time(spatial)
        return join([conformal, spatial / conformal])

    def from_chart(self, chart: Array) -> Array:
        return self._from_spatial(chart[..., :1] * chart[..., 1:])

    def measure(self, first: Array, second: Array, gap: Gap) -> Array:
        xp = namespace(first)
        stretch = xp.sqrt(first[..., 0] / 4) * xp.sqrt(second[..., 0])
        return 2 * self.scale * xp.asinh(gap(first[..., 1:], second[..., 1:]) * stretch)

    def confine(self, chart: Array) -> Array:
        ball = shortened(chart[..., 1:], math.tanh(self.unit_radius / 2))
        conformal = 2 / (1 - dot(ball, ball))
        return join([conformal.clip(max=1 + math.cosh(self.unit_radius)), ball])

    def from_tangent(self, vectors: Floats) -> Floats:
        unit = shortened(vectors / self.scale, self.unit_radius)
        length = np.maximum(norm(unit), np.finfo(float).tiny)[..., None]
        points: Floats = self._from_spatial(unit * (np.sinh(length) / length))
        return points

    def to_tangent(self, points: Floats) -> Floats:
        spatial = points[..., 1:]
        length = np.maximum(norm(spatial) / self.scale, np.finfo(float).tiny)[..., None]
        vectors: Floats = spatial * (np.arcsinh(length) / length)
        return vectors

    def _from_spatial(self, spatial: Array) -> Array:
        return self.scale * join([_time(spatial), spatial])


def _time(spatial: Array) -> Array:
    return namespace(spatial).sqrt(1 + dot(spatial, spatial))


def _log_sinh(values: Floats) -> Floats:
    logs: Floats = values + np.log(-np.expm1(-2 * values) / 2)
    return logs
