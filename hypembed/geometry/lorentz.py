"""Hyperbolic space."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hypembed.geometry.factor import NEAR_ORIGIN, Factor, Gap, Gram, Shares
from hypembed.support.arrays import Array, Floats, dot, join, namespace, norm, shortened
from hypembed.support.errors import warn

# At curvature -1. geoopt's hyperboloid loses e^2r to cancellation, which at radius 13 is an error
# of about 0.001 between near neighbours. Its ball gives no distance above 16.8.
_GEOOPT_HYPERBOLOID_REACH = 13.0
_GEOOPT_BALL_REACH = 8.4
# Further out, the squares of the hyperboloid's coordinates would overflow float64.
_FINITE_REACH = 345.0
# A difference below this share of its terms has lost half of float64's digits.
_CANCELLED = 1e-8
# Unit vectors that are closer than this differ by rounding alone.
_LEAST_CHORD = 1e-12
# From here on, asinh(e^x) is x + ln 2 to float64's precision.
_LINEAR_FROM = 20.0
_TINY = 1e-150


class Lorentz(Factor):
    """The hyperboloid t² - |x|² = `scale`², time first, of curvature -1/`scale`².

    The Lorentz inner product of near neighbours cancels e^(2r) against itself at radius r, and
    is noise by r = 18. So the chart is the Poincaré ball's point p after its conformal factor
    λ = 2/(1 - |p|²), where

        sinh(d/2) = |p - q| sqrt(λ_p λ_q) / 2.

    That loses only e^r, as the coordinates themselves do, and is smooth at the origin.
    """

    letter = "H"
    title = "hyperbolic"
    symmetric = metric = True
    gram = Gram()
    has_ball = True
    curvature_sign = -1
    unit_default_radius = 20.0
    unit_accurate_radius = 25.0
    unit_float32_radius = 10.0
    derived_columns = 1

    @property
    def holds_trees(self) -> bool:
        return self.dimension >= 2

    @property
    def unit_norm_limit(self) -> float:
        return math.tanh(self.unit_radius / 2)

    @property
    def log_gram_width(self) -> float:
        """The traces add up to cosh² R + sinh² R = cosh 2R a node, and arcosh² has slope 2."""
        twice = 2 * self.unit_radius
        return 2 * math.log(self.scale) + float(np.logaddexp(twice, -twice))

    def log_net_size(self, mesh: Floats) -> Floats:
        """A ratio of volumes, which in the plane is known exactly: an area is 4π sinh²(r/2)."""
        unit = self.scale * (2 if self.dimension == 2 else 1)
        inner = mesh / 2 / unit
        ratios: Floats = _log_sinh(self.radius / unit + inner) - _log_sinh(inner)
        return self.dimension * ratios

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
        ball = shortened(chart[..., 1:], self.unit_norm_limit)
        conformal = 2 / (1 - dot(ball, ball))
        return join([conformal.clip(max=1 + math.cosh(self.unit_radius)), ball])

    def from_tangent(self, vectors: Array) -> Array:
        unit = shortened(vectors / self.scale, self.unit_radius)
        length = norm(unit)[..., None].clip(min=NEAR_ORIGIN)
        return self._from_spatial(unit * (namespace(unit).sinh(length) / length))

    def to_tangent(self, points: Array) -> Array:
        spatial = points[..., 1:]
        length = (norm(spatial) / self.scale)[..., None].clip(min=NEAR_ORIGIN)
        return spatial * (namespace(points).asinh(length) / length)

    def recentred(self, chart: Floats, centre: Floats) -> Floats:
        """A Möbius translation, which takes p to a multiple of (1 - |c|²)(p - c) - |p - c|² c.

        The chart holds 2 / (1 - |c|²) itself, so nothing cancels, where a Lorentz boost would lose
        e^2r at radius r.
        """
        offsets, both = chart[..., 1:] - centre[..., 1:], chart[..., :1] * centre[..., :1]
        squares = dot(offsets, offsets)
        towards = 2 / centre[..., :1] * offsets - squares * centre[..., 1:]
        moved: Floats = join([2 + squares * both / 2, towards / (squares + 4 / both)])
        return moved

    def measure_tangents(self, first: Array, second: Array, gap: Gap) -> Array:
        """The law of haversines, for lengths a and b whose directions are the chord c apart:

            sinh²(d/2) = sinh²((a - b)/2) + sinh a sinh b (c/2)².

        Neither term is negative, so nothing cancels, and in logarithms nothing overflows.
        """
        if type(self).measure is not Lorentz.measure:
            return super().measure_tangents(first, second, gap)
        xp = namespace(first)
        a, b = (norm(one).clip(min=NEAR_ORIGIN * self.scale) for one in (first, second))
        chord = gap(first / a[..., None], second / b[..., None])
        a, b = a / self.scale, b / self.scale
        along = 2 * _log_sinh((abs(a - b) / 2).clip(min=_TINY))
        across = _log_sinh(a) + _log_sinh(b) + 2 * xp.log((chord / 2).clip(min=_TINY))
        log_sinh = xp.logaddexp(along, xp.where(chord > 0, across, -math.inf)) / 2
        bent = log_sinh.clip(max=_LINEAR_FROM)
        return 2 * self.scale * (xp.asinh(xp.exp(bent)) + (log_sinh - bent))

    def centroid(self, vectors: Array, shares: Shares) -> Array:
        """The mean (t, x) of the points, scaled back onto the hyperboloid.

        See Law, Liao, Snell and Zemel, "Lorentzian Distance Learning for Hyperbolic
        Representations". The scale needs t - |x|, which cancels far out. So it is taken as the
        mean of e^-r, plus the length that x loses because the directions differ.
        """
        xp = namespace(vectors)
        length = norm(vectors)[..., None].clip(min=NEAR_ORIGIN * self.scale)
        radius = (length / self.scale).clip(max=_FINITE_REACH)
        sinh = xp.sinh(radius)
        spatial = shares @ (vectors * (sinh / length))
        means = shares @ join([xp.exp(-radius), sinh])
        inward, outward = means[..., :1], means[..., 1:]
        reach = norm(spatial)[..., None]
        lost = outward - reach
        if (cancelled := inward + lost < _CANCELLED * outward).any():
            # Only centroids beyond radius 9 come here, and need a term for each member.
            groups, points, pairs = shares.members(cancelled[:, 0])
            chords = norm(vectors[points] / length[points] - spatial[groups] / reach[groups])
            losses = sinh[points] * (chords**2 * (chords > _LEAST_CHORD))[:, None] / 2
            lost = xp.where(cancelled, pairs @ losses, lost)
        # An empty group has only zeros, and any positive scale leaves it at the origin.
        size = xp.sqrt((inward + lost) * (inward + outward + reach) + (inward == 0))
        sinh = (reach / size).clip(min=NEAR_ORIGIN)
        return spatial * (self.scale * xp.asinh(sinh) / sinh / size)

    @property
    def ball_width(self) -> int:
        return self.dimension

    def to_ball(self, points: Floats) -> Floats:
        """The ball has radius `scale`, which is 1/√c at curvature -c, as in geoopt."""
        coordinates: Floats = self.scale * self.to_chart(points)[:, 1:]
        return coordinates

    def from_ball(self, coordinates: Floats) -> Floats:
        unit = coordinates / self.scale
        points: Floats = self.from_chart(join([2 / (1 - dot(unit, unit)), unit]))
        return points

    def manifold(self) -> Any:
        from hypembed.geometry import manifolds

        return manifolds.hyperboloid(self.scale)

    def measuring_manifold(self, poincare: bool, farthest: float) -> Any:
        from hypembed.geometry import manifolds

        reach = self.scale * (_GEOOPT_BALL_REACH if poincare else _GEOOPT_HYPERBOLOID_REACH)
        if farthest > reach * (1 + 1e-6):
            warn(
                f"points of {self} reach radius {farthest:.3g}, and in these coordinates geoopt's "
                f"distances go wrong past {reach:.3g}: train with that radius, or measure with "
                "hypembed.nn.SpaceEmbedding"
            )
        return manifolds.ball(-self.curvature) if poincare else self.manifold()

    def from_layout(self, layout: Floats) -> Floats:
        """Only the directions are kept: near the origin, training soon finds each node's depth."""
        if not self.holds_trees:
            return super().from_layout(layout)
        lengths: Floats = norm(layout)[:, None]
        return layout * (min(1.0, self.radius / 2) / lengths)

    def magnification(self, chart: Floats) -> Floats:
        return chart[:, :1]

    def gradient(self, chart: Array, partials: Array) -> Array:
        conformal, torch = chart[..., :1], namespace(chart)
        gradient = torch.addcmul(partials / conformal, partials[..., :1] * conformal, chart)
        gradient[..., 0].zero_()
        return gradient

    def move(self, chart: Array, step: Array) -> Array:
        """In the Poincaré ball a step is a Möbius addition."""
        p, u, torch = chart[..., 1:], _into_ball(step), namespace(chart)
        pp, uu = dot(p, p), dot(u, u)
        shrink = (1 - pp) / (1 + 2 * dot(p, u) + pp * uu)
        return _after_a_zero(torch.addcmul(p, shrink, torch.addcmul(u, uu, p)))

    def transport(self, chart: Array, step: Array, vector: Array) -> Array:
        """Transport is the gyration of that addition."""
        p, u, v = chart[..., 1:], _into_ball(step), vector[..., 1:]
        pp, uu, pu, pv, uv = dot(p, p), dot(u, u), dot(p, u), dot(p, v), dot(u, v)
        turn = (uv - pv * uu + 2 * pu * uv) * p - (uv * pp + pv) * u
        return _after_a_zero(v + 2 * turn / (1 + 2 * pu + pp * uu))

    def _from_spatial(self, spatial: Array) -> Array:
        return self.scale * join([_time(spatial), spatial])


def _time(spatial: Array) -> Array:
    return namespace(spatial).sqrt(1 + dot(spatial, spatial))


def _into_ball(step: Array) -> Array:
    length = norm(step)[..., None].clip(min=_TINY)
    return step[..., 1:] * (namespace(step).tanh(length / 2) / length)


def _after_a_zero(vector: Array) -> Array:
    return join([namespace(vector).zeros_like(vector[..., :1]), vector])


def _log_sinh(values: Array) -> Array:
    xp = namespace(values)
    return values + xp.log(-xp.expm1(-2 * values) / 2)
