"""The result of training: a point for each named node."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from hypembed.geometry import Factor, Space, SpaceLike
from hypembed.geometry.coordinates import (
    Coordinates,
    checked_coordinates,
    column_titles,
    in_coordinates,
    manifold_tensor,
)
from hypembed.geometry.factor import LEAST_RADIUS
from hypembed.kernels.codes import knows_space
from hypembed.models.placement import Placement
from hypembed.models.points import checked_points, checked_when_read, is_large_table
from hypembed.models.popularity import Popularity, checked_popularity
from hypembed.models.record import Record
from hypembed.support.arrays import Floats, Integers, Points, join, map_rows, norm, row_spans
from hypembed.support.errors import InputError
from hypembed.support.names import Name, Names
from hypembed.support.options import without_none
from hypembed.support.stored_rows import StoredRows

if TYPE_CHECKING:
    import pandas as pd
    import torch

    from hypembed.kernels.distances import DistanceTable

_NODES_WORTH_COMPILING = 3000
_ROWS_READ_SINGLY = 16


class Embedding(Placement):
    """A point in a space for each node. `embedding[name]` is that node's point.

    Attributes:
        names: The nodes, in row order.
        points: A read-only array of ambient coordinates, a row a node. It is float64, or float32
            for a large model in E or I. Distances are computed in float64 either way.
        popularity: In a space with `+pop`, a read-only array with a number for each node.
        space: The space, with its radius.
        settings: How it was made: the problem, the training options, the seed and the versions.
        losses: The mean training loss over each of the equal stretches of the run.
        sample: The fixed sample that it was trained on, as rows of shape (M, 1 + K, 2), or None.
        validation: The links that early stopping chose it by, as rows of shape (L, 2), or None.

    With `popularity`, `directed` says that only a pair's tail has its popularity taken off, and
    `squared` that it is taken off the squared distance. Both are by default as `settings` say.
    """

    def __init__(
        self,
        names: Iterable[Name],
        points: ArrayLike | StoredRows,
        space: SpaceLike,
        settings: Record | Mapping[str, Any] | None = None,
        *,
        popularity: ArrayLike | None = None,
        directed: bool | None = None,
        squared: bool | None = None,
        losses: ArrayLike = (),
        sample: Integers | None = None,
        validation: Integers | None = None,
    ) -> None:
        super().__init__(Names.of(names), Space(space), settings)
        self._points = (
            checked_when_read(points, self.names, self.space)
            if isinstance(points, StoredRows)
            else checked_points(points, self.names, self.space)
        )
        self._is_large = is_large_table(self.space, len(self))
        self.losses: Floats = np.array(losses, dtype=np.float64)
        self.sample, self.validation = sample, validation
        if (values := checked_popularity(popularity, self.names, self.space)) is not None:
            self.popular = Popularity.of(values, self.space, self.record, directed, squared)
            self.symmetric = self.symmetric and not self.popular.directed

    def moved(
        self,
        points: ArrayLike,
        popularity: ArrayLike | None = None,
        space: Space | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> Self:
        """This model with other points. It keeps its own of whatever else is not given."""
        popular = {} if self.popular is None else self.popular.arguments()
        model = type(self)(
            self.names,
            points,
            space or self.space,
            settings or self.settings,
            losses=self.losses,
            sample=self.sample,
            validation=self.validation,
            **popular | without_none({"popularity": popularity}),
        )
        model.learner = self.learner
        return model

    @property
    def points(self) -> Points:
        if isinstance(self._points, StoredRows):
            self._points = self._points.read()
        return self._points

    @property
    def occupied(self) -> Space:
        each = np.empty((len(self), len(self.space.factors)))
        radii = map_rows(self.space.radii, self.points, out=each).max(axis=0)
        return Space(self.space, np.maximum(radii, LEAST_RADIUS).tolist())

    def __getitem__(self, name: Name) -> Points:
        point: Points = self._points[self.names.rows([name])][0]
        point.flags.writeable = False
        return point

    def to_numpy(self, *, coordinates: Coordinates = "lorentz") -> Floats:
        """A float64 copy of the points, a row a node.

        Args:
            coordinates: "lorentz" gives `points`. "poincare" puts each hyperbolic factor in its
                ball, of radius 1/√c at curvature -c as in geoopt. "tangent" is for tools that
                assume flat space, such as k-means: each row is the vector that leads from the
                nodes' mean to the node, and is as long as that distance.
        """
        points = self.points.astype(np.float64, copy=False)
        return in_coordinates(coordinates, points, self.names, self.space)

    def to_pandas(self, *, coordinates: Coordinates = "lorentz") -> "pd.DataFrame":
        """`to_numpy` as a frame, indexed by name."""
        import pandas as pd

        points = self.to_numpy(coordinates=coordinates)
        index = pd.Index(list(self.names), name="name", tupleize_cols=False)
        return pd.DataFrame(points, index, column_titles(points.shape[1]))

    def to_torch(self, *, coordinates: Coordinates = "lorentz") -> "torch.Tensor":
        """`to_numpy` as a float64 tensor on the CPU."""
        import torch

        return torch.from_numpy(self.to_numpy(coordinates=coordinates))

    def to_geoopt(self, *, coordinates: Coordinates = "lorentz") -> "torch.Tensor":
        """`to_torch` as a `geoopt.ManifoldTensor`, whose manifold has this space's distances.

        `geoopt.ManifoldParameter(tensor)` makes it trainable. A point too far out for geoopt's
        own formulas gets a warning.
        """
        chosen = checked_coordinates(coordinates, self.space)
        if chosen == "tangent":
            raise InputError("tangent coordinates lie on no curved manifold: use to_torch for them")
        tensor: torch.Tensor = manifold_tensor(
            self.to_torch(coordinates=coordinates),
            self.space,
            self.space.radii(self.points),
            poincare=chosen == "poincare",
        )
        return tensor

    @cached_property
    def _chart(self) -> Floats:
        return self._to_chart(self.points)

    @cached_property
    def _table(self) -> "DistanceTable":
        from hypembed.kernels.distances import DistanceTable

        return DistanceTable(self.space, self._to_chart(self.points))

    def dissimilarities_from(self, rows: Integers) -> Floats:
        if self._points.dtype == np.float32:
            from hypembed.kernels.flat_distances import flat_rows

            return flat_rows(self.space, self.points, rows)
        # Loading the kernel takes longer than NumPy needs for a small model's whole matrix.
        if len(self) < _NODES_WORTH_COMPILING or not knows_space(self.space):
            return self.space.measure_every_pair(self._chart[rows], self._chart)
        return self._table.rows(rows)

    def dissimilarities(self, heads: Integers, tails: Integers) -> Floats:
        values: Floats = self.space.measure(self._chart_at(heads), self._chart_at(tails))
        return values

    def _dissimilarities_of(self, row: int) -> Floats:
        if not self._is_large:
            return super()._dissimilarities_of(row)
        # One question is not worth holding the points, or a table of them.
        own = self._chart_at(np.array([row]))
        parts = [self.space.measure_every_pair(own, chart)[0] for chart in self._chart_blocks()]
        return np.concatenate(parts)

    def _chart_at(self, rows: Integers) -> Floats:
        if not self._is_large:
            return self._chart[rows]
        rows = np.asarray(rows)
        points = self._points if rows.size <= _ROWS_READ_SINGLY else self.points
        return self._to_chart(points[rows])

    def _chart_blocks(self) -> Iterator[Floats]:
        if isinstance(points := self._points, StoredRows):
            return (self._to_chart(block) for _, block in points.blocks())
        return (self._to_chart(points[span]) for span in row_spans(points))

    def _to_chart(self, points: Points) -> Floats:
        chart: Floats = self.space.geometry.to_chart(points.astype(np.float64, copy=False))
        return chart


def recenter(model: Placement, name: Name) -> Embedding:
    """The same model with this node at the origin. Every distance and score is kept.

    The space's radius grows if the points need it. If they would pass the radius up to which
    float64 holds distances, which is 25 at curvature -1, it is refused.
    """
    if not isinstance(model, Embedding):
        raise InputError(
            "only an Embedding can be recentred: build a tree again with that node as its root"
        )
    if not model.space.has_distance:
        raise InputError(f"a shift would change the scores in {model.space}: embed in E, H or S")
    row = model.names.row(name)
    points, factors, parts = model.to_numpy(), [], []
    for factor, columns in model.space.columns():
        chart = factor.to_chart(points[:, columns])
        parts.append(factor.from_chart(factor.recentred(chart, chart[row])))
        factors.append(_widened(factor, parts[-1], name))
    space = model.space.with_factors(factors)
    widened = {} if space == model.space else {"radius_widened": True}
    return model.moved(join(parts), space=space, settings=model.settings | widened)


def _widened(factor: Factor, points: Floats, centre: Name) -> Factor:
    farthest = float(np.max(norm(factor.to_tangent(points))))
    widened = factor.with_radius(max(factor.radius, farthest))
    if widened.radius > factor.accurate_radius:
        raise InputError(
            f"a node lies {farthest:.3g} from {centre!r}, and float64 holds {factor} only up to "
            f"{factor.accurate_radius:g} from the origin: choose a more central node, or embed "
            f"with radius {factor.accurate_radius / 2:g}. `plot` with `center` can draw it as is"
        )
    return widened
