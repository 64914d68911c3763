"""What every geometry offers."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hypembed.support.arrays import Array, Floats, norm
from hypembed.support.claims import withdraw_claims
from hypembed.support.errors import InputError, check_count, check_finite, check_positive

Gap: TypeAlias = Callable[[Array, Array], Array]
"""The Euclidean distance between two broadcastable arrays of vectors."""

MOST_DIMENSIONS = 10_000
# Squared distances in a smaller ball would round to zero.
LEAST_RADIUS = 1e-100
_MOST_SCALE = 1e6
# Within this distance of its origin, a unit model is flat to float64's precision.
NEAR_ORIGIN = 1e-10


class Shares(Protocol):
    """A sparse matrix of each point's share in each group. A row adds up to 1, or is empty."""

    def __matmul__(self, values: Array) -> Array:
        """Each group's weighted mean of values that have a row for each point."""

    def members(self, chosen: Array) -> tuple[Array, Array, "Shares"]:
        """Each group and point in the rows under a mask, and the shares of those pairs."""


class Gram(NamedTuple):
    """How a pair's score is read off the Gram matrix G of all points, as the entry <G, E>.

    Attributes:
        of_differences: Whether E is (eᵢ - eⱼ)(eᵢ - eⱼ)ᵀ. Otherwise it is (eᵢeⱼᵀ + eⱼeᵢᵀ) / 2.
        self_pairs: Whether a node's score with itself depends on its point.
    """

    of_differences: bool = False
    self_pairs: bool = False

    @property
    def norm(self) -> float:
        """κ: the norm of E for two distinct nodes."""
        return 2.0 if self.of_differences else 0.5


@dataclass(frozen=True, init=False)
class Factor(ABC):
    """A ball round the origin in one geometry.

    Each geometry has a unit model, and every length is `scale` times the model's. `radius` is
    geodesic distance from the origin, in those scaled lengths.

    Users see *points*, in ambient coordinates as geoopt has them. Formulas and engines work on
    the *chart*: as many coordinates, in a form that keeps its precision. In both, the last axis
    is the point. Methods that take an `Array` serve NumPy and torch alike.

    For a score of your own, subclass the nearest geometry and define `measure`:

        class Downhill(Euclidean):
            def measure(self, first, second, gap):
                return gap(first, second) + 0.5 * (first[..., 0] - second[..., 0])

    Then `Downhill(2)` goes wherever a space does, and prints as "Downhill2". A subclass of `Factor`
    itself also defines the other abstract methods, `unit_default_radius` and
    `unit_accurate_radius`, and if it is curved, `gradient`, `move` and `transport`.

    Set an attribute of your own in `__init__`, after calling the parent's. Every copy keeps it.

    A geometry declares whether its `measure` is `symmetric` and a `metric`, and gives its `gram`
    if the bounds cover it. A subclass with a `measure` of its own inherits none of the three.
    """

    dimension: int
    scale: float
    radius: float

    letter: ClassVar[str]
    title: ClassVar[str]
    symmetric: ClassVar[bool]
    metric: ClassVar[bool]
    gram: ClassVar[Gram | None]
    has_ball: ClassVar[bool] = False
    curvature_sign: ClassVar[int] = 0
    unit_default_radius: ClassVar[float]
    unit_accurate_radius: ClassVar[float]
    unit_largest_radius: ClassVar[float] = math.inf
    # Up to here float32 places a point to a thousandth of the unit or better.
    unit_float32_radius: ClassVar[float] = 1e4
    # The scale that notation such as `S2` stands for, unless a radius comes with it.
    training_scale: ClassVar[float | None] = None
    # The number of leading columns of the chart that follow from the norm of the others.
    derived_columns: ClassVar[int] = 0

    def __init__(
        self,
        dimension: int,
        curvature: float | None = None,
        *,
        scale: float | None = None,
        radius: float | None = None,
    ) -> None:
        dimension = check_count("a space's dimension", dimension, most=MOST_DIMENSIONS)
        scale = self._checked_scale(curvature, scale)
        if radius is None:
            radius = scale * self.unit_default_radius
        radius = min(check_positive("radius", radius), scale * self.unit_largest_radius)
        if radius < LEAST_RADIUS:
            raise InputError(f"a radius of {radius:g} is too small for float64: give one such as 1")
        object.__setattr__(self, "dimension", dimension)
        object.__setattr__(self, "scale", scale)
        object.__setattr__(self, "radius", radius)

    @classmethod
    def _checked_scale(cls, curvature: float | None, scale: float | None) -> float:
        if curvature is not None:
            if scale is not None:
                raise InputError("a curvature fixes the scale: give one or the other")
            curvature = check_finite("curvature", curvature)
            if (curvature > 0) - (curvature < 0) != cls.curvature_sign:
                needed = {-1: "below 0", 0: "0", 1: "above 0"}[cls.curvature_sign]
                raise InputError(
                    f"the curvature of {cls.letter} must be {needed}, not {curvature:g}: "
                    "H is negative, E and I are flat, and S is positive"
                )
            scale = abs(curvature) ** -0.5 if curvature else None
        scale = 1.0 if scale is None else check_positive("scale", scale)
        if not 1 / _MOST_SCALE <= scale <= _MOST_SCALE:
            raise InputError(
                f"a scale of {scale:g} is out of range: keep it from 1e-6 to 1e6, "
                "which is a curvature of size 1e-12 to 1e12"
            )
        return scale

    def __init_subclass__(cls) -> None:
        withdraw_claims(cls, ["measure"], {"symmetric": False, "metric": False, "gram": None})
        # A subclass must never be printed under its parent's name.
        for label in {"letter", "title"} - vars(cls).keys():
            setattr(cls, label, cls.__name__)

    def resized(self, *, scale: float, radius: float | None) -> Self:
        """A copy of another size, which keeps its class and any attributes of a subclass."""
        other = copy.copy(self)
        Factor.__init__(other, self.dimension, scale=scale, radius=radius)
        return other

    def with_radius(self, radius: float) -> Self:
        return self.resized(scale=self.scale, radius=radius)

    def stretched(self, ratio: float) -> Self:
        """This ball with every length multiplied by `ratio`."""
        scale = min(max(self.scale * ratio, 1 / _MOST_SCALE), _MOST_SCALE)
        return self.resized(scale=scale, radius=scale * self.unit_radius)

    @property
    def curvature(self) -> float:
        return self.curvature_sign / self.scale**2

    @property
    def width(self) -> int:
        """The number of coordinates of a point."""
        return self.dimension + abs(self.curvature_sign)

    @property
    def unit_radius(self) -> float:
        return self.radius / self.scale

    @property
    def accurate_radius(self) -> float:
        """The radius up to which float64 gives every distance to within 1e-4 times `scale`."""
        return self.scale * self.unit_accurate_radius

    @property
    def unit_longest_step(self) -> float:
        """Training steps are cut to length 1, and to the length on which the space bends."""
        return 1 / max(self.scale, 1.0) if self.curvature_sign else 1 / self.scale

    @property
    def diameter(self) -> float:
        """The greatest distance between two points of the ball."""
        return 2 * self.radius

    @property
    def has_rim(self) -> bool:
        """Whether the radius holds any point back."""
        return True

    @property
    def holds_trees(self) -> bool:
        """Whether it contains a hyperbolic plane."""
        return False

    @property
    def score_range(self) -> tuple[float, float]:
        """The least and the greatest `measure` in the ball."""
        return 0.0, self.diameter

    @property
    def score_slope(self) -> float:
        """The most that `measure` changes as one of its points moves by 1."""
        return 1.0

    @property
    def log_gram_width(self) -> float:
        """ln(L λ / V), the ball's size in the matrix Bernstein bound.

        The Gram matrix of V points has nuclear norm at most λ, and a squared distance (or an
        inner product) is an L-Lipschitz function of one linear form in it.
        """
        return math.inf

    def log_net_size(self, mesh: Floats) -> Floats:
        """The log of a number of points that suffice to come within `mesh` of all of the ball.

        This is the flat count, which holds wherever the exponential map stretches no distance.
        """
        sizes: Floats = self.dimension * np.logaddexp(0, math.log(2 * self.radius) - np.log(mesh))
        return sizes

    def holds(self, points: Floats) -> NDArray[np.bool_]:
        """Whether each point lies on the geometry, at any radius, to float32's rounding."""
        return np.ones(points.shape[:-1], dtype=bool)

    def to_chart(self, points: Array) -> Array:
        return points

    def from_chart(self, chart: Array) -> Array:
        return chart

    @abstractmethod
    def measure(self, first: Array, second: Array, gap: Gap) -> Array:
        """The distance between chart points, or their dissimilarity if there is no distance."""

    @abstractmethod
    def confine(self, chart: Array) -> Array:
        """The nearest chart point within the radius."""

    @abstractmethod
    def from_tangent(self, vectors: Array) -> Array:
        """The points that these vectors lead to from the origin, stopping at the radius."""

    @abstractmethod
    def to_tangent(self, points: Array) -> Array:
        """The vectors that lead from the origin to these points."""

    def recentred(self, chart: Floats, centre: Floats) -> Floats:
        """Chart points after the space has slid straight from `centre` to the origin."""
        return chart - centre

    # Networks keep a point as the vector that leads to it from the origin, and heed no radius.

    def measure_tangents(self, first: Array, second: Array, gap: Gap) -> Array:
        """`measure` between the points that these vectors lead to."""
        first, second = (self.to_chart(self.from_tangent(vectors)) for vectors in (first, second))
        return self.measure(first, second, gap)

    def centroid(self, vectors: Array, shares: Shares) -> Array:
        """The vector to the centroid of each group of points. That of no point is the origin."""
        return shares @ vectors

    def unwound(self, vectors: Array) -> Array:
        """The shortest vectors that lead to the same points."""
        return vectors

    # Poincaré coordinates. A geometry without such a ball keeps its own.

    @property
    def ball_width(self) -> int:
        return self.width

    def to_ball(self, points: Floats) -> Floats:
        return points

    def from_ball(self, coordinates: Floats) -> Floats:
        return coordinates

    # geoopt's manifolds. Asking for one loads torch.

    @abstractmethod
    def manifold(self) -> Any:
        """The manifold that ambient points lie on, for optimisers."""

    def measuring_manifold(self, poincare: bool, farthest: float) -> Any:
        """A manifold with this factor's distances, for points up to the radius `farthest`."""
        from hypembed.geometry import manifolds

        stretched = self.metric and self.scale != 1
        return manifolds.Scaled(self.manifold(), self.scale) if stretched else self.manifold()

    # Starts.

    @property
    def layout_width(self) -> int:
        """How many coordinates of a flat layout `from_layout` takes."""
        return self.dimension

    def wraps(self, layout: Floats) -> bool:
        """Whether `from_layout` lays this layout all the way round the space."""
        return False

    def from_layout(self, layout: Floats) -> Floats:
        """Tangent vectors that give a flat layout of the nodes a good size to start from."""
        lengths: Floats = norm(layout)[:, None]
        return layout * (min(1.0, self.radius / 2) / float(np.sqrt(np.mean(lengths**2))))

    def magnification(self, chart: Floats) -> Floats | float:
        """The length, in the unit model, of a small change of the chart at each point, over it."""
        return 1.0

    # Riemannian steps on chart tensors; these are the flat ones. Tangent vectors are as wide as the
    # chart, in an orthonormal frame of the unit model, so that their length is the plain one.

    def gradient(self, chart: Array, partials: Array) -> Array:
        """The Riemannian gradient, from the partial derivatives in the chart's coordinates."""
        return partials

    def move(self, chart: Array, step: Array) -> Array:
        """The end of the geodesic along `step`. `confine` then completes the chart."""
        return chart + step

    def transport(self, chart: Array, step: Array, vector: Array) -> Array:
        """`vector`, carried along that geodesic."""
        return vector

    # The kernels keep a point as a vector: the chart, less the columns that its norm gives.

    @property
    def unit_norm_limit(self) -> float:
        """The largest norm of that vector."""
        return self.unit_radius

    @property
    def cap_angle(self) -> float:
        """The angle from the first axis within which the vector must stay, or 0 for any."""
        return 0.0

    def __str__(self) -> str:
        name = f"{self.letter}{self.dimension}"
        # A bare `S2` is sized for training, so a sphere always spells its curvature out.
        if self.scale == 1 and self.curvature_sign <= 0:
            return name
        if self.curvature_sign:
            return f"{name}:{self.curvature:.12g}"
        return f"{name}@{self.scale:.12g}"
