"""A space: one factor or a product of several, and perhaps a popularity for each node."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias, Union, cast

import numpy as np

from hypembed.geometry.factor import MOST_DIMENSIONS, Factor, Gap
from hypembed.geometry.notation import parse_space, popularity_suffix
from hypembed.geometry.popularity import checked_limit
from hypembed.support.arrays import Array, Floats, join, namespace, norm
from hypembed.support.errors import InputError, check_count

SpaceLike: TypeAlias = Union[str, "Space", Factor, Sequence[Factor]]
Radius: TypeAlias = float | Sequence[float]
_SPREAD = 1e-3


def _gap(first: Array, second: Array) -> Array:
    return norm(first - second)


def _gap_of_every_pair(first: Floats, second: Floats) -> Floats:
    """`_gap` for shapes (m, 1, d) and (1, n, d), without an array of shape (m, n, d)."""
    from scipy.spatial.distance import cdist

    return cdist(first[:, 0], second[0])


@dataclass(frozen=True, init=False)
class Space:
    """Factors side by side, at distance sqrt(d₁² + d₂² + ...).

    With `+pop`, each node also has a popularity b, which counts as one dimension. A pair's score
    is then its dissimilarity minus b of both ends, or on a directed graph minus b of the tail.
    Points and distances know nothing of it. The chart, on which training works, holds it in one
    more column at the end.

    Args:
        factors: Notation such as "H5", "H2:-4xS3@2" or "E4+pop", a factor, or a sequence of them.
        radius: One radius for every factor, or one for each, in place of their own.
        popularity_limit: Adds popularity, with |b| at most this. "E4+pop:5" says the same, and
            a bare "+pop" has the limit 1,000.
    """

    factors: tuple[Factor, ...]
    popularity_limit: float | None

    def __init__(
        self,
        factors: SpaceLike,
        radius: Radius | None = None,
        *,
        popularity_limit: float | None = None,
    ) -> None:
        parts, own_limit = _as_parts(factors, has_radius=radius is not None)
        limit = own_limit if popularity_limit is None else checked_limit(popularity_limit)
        if len(parts) > 1 and (others := [part for part in parts if not part.metric]):
            raise InputError(f"{others[0]} has no distance: make products of E, H and S only")
        if radius is not None:
            radii = np.ravel(radius).tolist()
            if len(radii) not in (1, len(parts)):
                raise InputError(f"give one radius, or one for each of the {len(parts)} factors")
            parts = [part.with_radius(radii[at % len(radii)]) for at, part in enumerate(parts)]
        object.__setattr__(self, "factors", tuple(parts))
        object.__setattr__(self, "popularity_limit", limit)
        check_count("a space's dimension", self.dimension, most=MOST_DIMENSIONS)

    @property
    def dimension(self) -> int:
        """How many numbers are learnt for a node, its popularity included."""
        return sum(factor.dimension for factor in self.factors) + self.has_popularity

    @property
    def has_popularity(self) -> bool:
        return self.popularity_limit is not None

    @property
    def geometry(self) -> "Space":
        """This space without popularity."""
        return Space(self.factors)

    def with_factors(self, factors: Sequence[Factor]) -> "Space":
        """Other factors, with this space's popularity."""
        return Space(factors, popularity_limit=self.popularity_limit)

    @property
    def width(self) -> int:
        """The number of coordinates of a point."""
        return sum(factor.width for factor in self.factors)

    @property
    def chart_width(self) -> int:
        return self.width + self.has_popularity

    @property
    def has_distance(self) -> bool:
        return all(factor.metric for factor in self.factors)

    @property
    def symmetric(self) -> bool:
        return all(factor.symmetric for factor in self.factors)

    @property
    def is_curved(self) -> bool:
        return any(factor.curvature_sign for factor in self.factors)

    @property
    def holds_hierarchies(self) -> bool:
        """Whether a node can be close to all its descendants, and they not to each other."""
        hyperbolic = all(factor.holds_trees for factor in self.factors)
        return hyperbolic or (self.has_popularity and self.has_distance)

    @property
    def has_ball(self) -> bool:
        """Whether some factor has Poincaré coordinates."""
        return any(factor.has_ball for factor in self.factors)

    @property
    def title(self) -> str:
        """The geometry in words."""
        titles = {factor.title for factor in self.factors}
        title = titles.pop() if len(titles) == 1 else "mixed curvature"
        return f"{title} with popularity" if self.has_popularity else title

    @property
    def diameter(self) -> float:
        return math.hypot(*(factor.diameter for factor in self.factors))

    def score_range(self, *, squared: bool = False, directed: bool = False) -> tuple[float, float]:
        """The least and the greatest score in the ball, as far as they are known."""
        least, most = self._dissimilarity_range(squared)
        shift = (self.popularity_limit or 0.0) * (1 if directed else 2)
        return least - shift, most + shift

    def _dissimilarity_range(self, squared: bool) -> tuple[float, float]:
        if any(factor.gram is None for factor in self.factors):
            return -math.inf, math.inf
        if not self.has_distance:
            return self.factors[0].score_range
        widest = sum(factor.diameter**2 for factor in self.factors)
        return 0.0, widest if squared else math.sqrt(widest)

    def columns(self, *, tangent: bool = False) -> Iterator[tuple[Factor, slice]]:
        """Each factor with its columns in a point, or in a tangent vector at the origin."""
        start = 0
        for factor in self.factors:
            stop = start + (factor.dimension if tangent else factor.width)
            yield factor, slice(start, stop)
            start = stop

    def check_accurate(self) -> None:
        """Refuse a radius at which float64 coordinates no longer hold distances."""
        for factor in self.factors:
            if factor.radius > factor.accurate_radius:
                raise InputError(
                    f"radius {factor.radius:g} is past {factor.accurate_radius:g}, up to which "
                    f"{factor} is accurate in float64: lower the radius, or raise the scale"
                )

    def distance(self, first: Array, second: Array) -> Array:
        """The distance between points, which broadcast against each other."""
        if not self.has_distance:
            raise InputError(f"{self} has no distance, only a dissimilarity: use E, H or S")
        return self.dissimilarity(first, second)

    def dissimilarity(self, first: Array, second: Array, *, squared: bool = False) -> Array:
        """The distance or its square; in an inner-product space, minus the inner product."""
        return self.measure(self.to_chart(first), self.to_chart(second), squared=squared)

    def measure(
        self, first: Array, second: Array, *, squared: bool = False, gap: Gap = _gap
    ) -> Array:
        """`dissimilarity` for points that are in the chart already."""
        parts = [
            factor.measure(first[..., columns], second[..., columns], gap)
            for factor, columns in self.columns()
        ]
        return self._combined(parts, squared)

    def measure_tangents(
        self, first: Array, second: Array, stretches: Sequence[Array], *, squared: bool = False
    ) -> Array:
        """`dissimilarity` for the points that vectors lead to from the origin, at any radius.

        Each factor's scale is multiplied by its entry in `stretches`, which may carry a gradient.
        """
        parts = [
            stretch
            * factor.measure_tangents(first[..., at] / stretch, second[..., at] / stretch, _gap)
            for (factor, at), stretch in zip(self.columns(tangent=True), stretches, strict=True)
        ]
        return self._combined(parts, squared)

    def _combined(self, parts: Sequence[Array], squared: bool) -> Array:
        total = parts[0] if len(parts) == 1 else norm(namespace(parts[0]).stack(parts, axis=-1))
        return total**2 if squared and self.has_distance else total

    def measure_every_pair(self, first: Floats, second: Floats) -> Floats:
        """The matrix of `measure` from each row of `first` to each row of `second`."""
        matrix: Floats = self.measure(first[:, None], second[None], gap=_gap_of_every_pair)
        return matrix

    def to_chart(self, points: Array, popularity: Array | None = None) -> Array:
        """A space with popularity gives it a last column, of zeros unless it is given."""
        chart = self._each(points, lambda factor, part: factor.to_chart(part))
        if not self.has_popularity:
            return chart
        given = namespace(chart).zeros_like(chart[..., 0]) if popularity is None else popularity
        return join([chart, given[..., None]])

    def from_chart(self, chart: Array) -> Array:
        return self._each(self._geometric(chart), lambda factor, part: factor.from_chart(part))

    def popularity_in(self, chart: Array) -> Array | None:
        return chart[..., self.width] if self.has_popularity else None

    def confine(self, chart: Array) -> Array:
        """The nearest chart point within every factor's radius and the limit of popularity."""
        inside = self._each(self._geometric(chart), lambda factor, part: factor.confine(part))
        if (limit := self.popularity_limit) is None:
            return inside
        return join([inside, chart[..., self.width :].clip(-limit, limit)])

    def from_tangent(self, vectors: Array) -> Array:
        """The points that these vectors lead to from the origin, stopping at each radius.

        This and `to_tangent` take NumPy arrays, or torch tensors with their gradients.
        """
        parts = list(self.columns(tangent=True))
        if vectors.shape[-1] != (needed := parts[-1][1].stop):
            raise InputError(f"a vector of {self} has {needed} columns, not {vectors.shape[-1]}")
        return join([factor.from_tangent(vectors[..., at]) for factor, at in parts])

    def to_tangent(self, points: Array) -> Array:
        """The vectors, of `geometry.dimension` numbers, from the origin to these points."""
        return self._each(points, lambda factor, part: factor.to_tangent(part))

    def radii(self, points: Floats) -> Floats:
        """Each point's distance from the origin, with a column for each factor."""
        parts = [norm(factor.to_tangent(points[..., at])) for factor, at in self.columns()]
        return np.stack(parts, axis=-1)

    def _geometric(self, chart: Array) -> Array:
        return chart[..., : self.width] if self.has_popularity else chart

    def _each(self, array: Array, function: Callable[[Factor, Array], Array]) -> Array:
        if array.shape[-1] != self.width:
            raise InputError(f"a point of {self} has {self.width} columns, not {array.shape[-1]}")
        return join([function(factor, array[..., columns]) for factor, columns in self.columns()])

    def __str__(self) -> str:
        return "x".join(map(str, self.factors)) + popularity_suffix(self.popularity_limit)


def _as_parts(space: SpaceLike, has_radius: bool) -> tuple[list[Factor], float | None]:
    if isinstance(space, str):
        return parse_space(space, has_radius=has_radius)
    if isinstance(space, Space):
        return list(space.factors), space.popularity_limit
    if isinstance(space, Factor):
        return [space], None
    if isinstance(space, Sequence) and space and all(isinstance(one, Factor) for one in space):
        return list(cast(Sequence[Factor], space)), None
    raise InputError(f"unknown space {space!r}: write one such as 'H5', 'E50' or 'H2xS3'")


def small_cloud(space: Space, normals: Floats) -> Floats:
    """Points near the origin, from which nodes can still pass each other.

    `normals` holds a standard normal number for each dimension of each point.
    """
    spreads = np.concatenate(
        [np.full(factor.dimension, min(1.0, factor.radius)) for factor in space.factors]
    )
    points: Floats = space.from_tangent(_SPREAD * spreads * normals)
    return points
