"""A space whose curvature can be learnt, and the rows that stand for its points."""

import math

import torch
from torch import Tensor, nn

from hypembed.geometry import Space, SpaceLike
from hypembed.geometry.factor import Shares
from hypembed.support.arrays import Floats, join
from hypembed.support.errors import InputError, warn

# A curvature may become a million times stronger or weaker, which keeps it a valid one.
_MOST_LOG_STRETCH = math.log(1e3)


class LearntSpace(nn.Module):
    """A space, with a parameter for the curvature of each curved factor.

    Layers and heads that are given the same one share its curvature. They all work on *rows*: the
    vector that leads from the origin to a point, and then its popularity if the space has any.
    Any numbers make a valid row, so torch's own optimisers, activations and dropout serve. A row
    is as long as its point is far, where the hyperboloid's coordinates grow exponentially.
    """

    def __init__(self, space: SpaceLike, *, learn_curvature: bool = True) -> None:
        super().__init__()
        self.start = Space(space)
        curved = sum(bool(factor.curvature_sign) for factor in self.start.factors)
        self.log_stretches: Tensor
        if learn_curvature and curved:
            self.log_stretches = nn.Parameter(torch.zeros(curved))
        else:
            self.register_buffer("log_stretches", torch.zeros(curved))

    @property
    def space(self) -> Space:
        """The space at its present curvature. A curved factor reaches as far as it is accurate."""
        with torch.no_grad():
            pairs = zip(self.start.factors, self._stretches(), strict=True)
            factors = [factor.stretched(float(stretch)) for factor, stretch in pairs]
        return self.start.with_factors(
            [one.with_radius(one.accurate_radius) if one.curvature_sign else one for one in factors]
        )

    def measure(self, first: Tensor, second: Tensor, *, squared: bool = False) -> Tensor:
        """The distance between rows, which broadcast, or minus their inner product."""
        one, other = (self._precise(self.vectors_in(rows)) for rows in (first, second))
        values: Tensor = self.start.measure_tangents(one, other, self._stretches(), squared=squared)
        return values.to(first.dtype)

    def centroid(self, vectors: Tensor, shares: Shares) -> Tensor:
        """Centroids in this geometry at any width, which factors share as they do dimensions."""
        parts = self._precise(vectors).tensor_split(self._boundaries(vectors.shape[-1]), dim=-1)
        centroids = [
            stretch * factor.centroid(part / stretch, shares)
            for factor, part, stretch in zip(
                self.start.factors, parts, self._stretches(), strict=True
            )
        ]
        joined: Tensor = join(centroids)
        return joined.to(vectors.dtype)

    def vectors_in(self, rows: Tensor) -> Tensor:
        """The rows without their popularity."""
        if rows.shape[-1] != (needed := self.start.dimension):
            raise InputError(f"a row of {self.start} has {needed} columns, not {rows.shape[-1]}")
        return rows[..., :-1] if self.start.has_popularity else rows

    def popularity_in(self, rows: Tensor) -> Tensor | None:
        """The rows' last column, within the space's limit, or None if it has no popularity."""
        limit = self.start.popularity_limit
        return None if limit is None else rows[..., -1].clamp(-limit, limit)

    def exponential(self, rows: Tensor) -> Tensor:
        """The ambient points of rows, in float64, with gradients. They stop where accuracy does."""
        vectors, parts = self.vectors_in(rows).double(), []
        for (factor, at), stretch in zip(
            self.start.columns(tangent=True), self._stretches(), strict=True
        ):
            wide = factor.with_radius(factor.accurate_radius)
            points = wide.from_tangent(factor.unwound(vectors[..., at] / stretch))
            # A hyperboloid grows with its scale, and a sphere's points stay unit vectors.
            parts.append(points * stretch if factor.curvature_sign < 0 else points)
        joined: Tensor = join(parts)
        return joined

    def logarithm(self, points: Tensor) -> Tensor:
        """The vectors that lead from the origin to ambient points: the inverse of `exponential`."""
        if points.shape[-1] != (needed := self.start.width):
            raise InputError(
                f"a point of {self.start} has {needed} columns, not {points.shape[-1]}"
            )
        parts = []
        for (factor, at), stretch in zip(self.start.columns(), self._stretches(), strict=True):
            part = points[..., at].double()
            parts.append(
                stretch * factor.to_tangent(part / stretch if factor.curvature_sign < 0 else part)
            )
        joined: Tensor = join(parts)
        return joined.to(self.log_stretches.dtype)

    def to_points(self, rows: Tensor) -> tuple[Floats, Floats | None]:
        """The float64 ambient points of rows and their popularity, as `Embedding` takes them."""
        space, rows = self.space, rows.detach().cpu().double()
        vectors = self.vectors_in(rows)
        parts = [(one, one.unwound(vectors[..., at])) for one, at in space.columns(tangent=True)]
        for factor, part in parts:
            if far := int((part.norm(dim=-1) > factor.radius * (1 + 1e-9)).sum()):
                warn(
                    f"{far:,} rows lie past radius {factor.radius:.3g} of {factor}, and their "
                    "points are drawn in to it: the heads still score them where they are"
                )
        points = space.from_tangent(join([part for _, part in parts])).numpy()
        popularity = self.popularity_in(rows)
        return points, None if popularity is None else popularity.numpy()

    def extra_repr(self) -> str:
        return str(self.space)

    def _stretches(self) -> list[Tensor | float]:
        """What each factor's starting scale is multiplied by."""
        logs = self.log_stretches.double().clamp(-_MOST_LOG_STRETCH, _MOST_LOG_STRETCH)
        learnt = iter(logs.exp())
        return [next(learnt) if factor.curvature_sign else 1.0 for factor in self.start.factors]

    def _precise(self, vectors: Tensor) -> Tensor:
        """Curved formulas magnify the rounding of a direction, so they work in float64."""
        return vectors.double() if self.start.is_curved else vectors

    def _boundaries(self, width: int) -> list[int]:
        """Where a row of this width passes from one factor to the next. Each gets a column."""
        *ends, total = (at.stop for _, at in self.start.columns(tangent=True))
        if width <= len(ends):
            raise InputError(
                f"{self.start} has {len(ends) + 1} factors, so a layer needs that width"
            )
        boundaries = [0]
        for position, end in enumerate(ends):
            share = max(round(width * end / total), boundaries[-1] + 1)
            boundaries.append(min(share, width - (len(ends) - position)))
        return boundaries[1:]


def as_learnt(space: LearntSpace | SpaceLike) -> LearntSpace:
    return space if isinstance(space, LearntSpace) else LearntSpace(space)
