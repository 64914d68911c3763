"""The result of training: named points, and the distances between them."""

import copy
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from hypembed.compiled.codes import knows_space
from hypembed.geometry import Space, SpaceLike
from hypembed.geometry.coordinates import (
    Coordinates,
    checked_coordinates,
    column_titles,
    in_coordinates,
    manifold_tensor,
)
from hypembed.models.popularity import PathLengths, Popularity, checked_popularity
from hypembed.models.record import Record
from hypembed.models.scorer import Scorer
from hypembed.problem.losses import Loss
from hypembed.support.arrays import Floats, Integers
from hypembed.support.errors import InputError, check_count
from hypembed.support.machine import check_memory
from hypembed.support.names import Name, Names
from hypembed.support.options import without_none

if TYPE_CHECKING:
    import pandas as pd
    import torch

    from hypembed.compiled.distances import DistanceTable

_NODES_WORTH_COMPILING = 3000
_NUMBERS_A_BLOCK, _WHOLE_ROW_GAIN = 2**19, 8
# Far out in hyperbolic space, a distance in float64 may pass the two radii by this share.
_RADIUS_ROUNDING = 1e-5


class Neighbor(NamedTuple):
    name: Name
    distance: float

    def as_dict(self) -> dict[str, Any]:
        return self._asdict()


class Placement(Scorer):
    """A scorer whose nodes lie in a space. Its score is their dissimilarity, less any popularity.

    A dissimilarity is the distance, or minus the inner product in a space without one.
    """

    popular: Popularity | None = None

    def __init__(self, names: Names, space: Space, made: Record | Mapping[str, Any] | None) -> None:
        self.names, self.space, self.width = names, space, space.width
        self.symmetric = space.symmetric
        self.metric = space.has_distance and not space.has_popularity
        self._made = made if isinstance(made, Record) else dict(made or {})

    @property
    def has_distance(self) -> bool:
        return self.space.has_distance

    @property
    def popularity(self) -> Floats | None:
        """A read-only array with each node's popularity, or None in a space without it."""
        return None if self.popular is None else self.popular.values

    def scores(self, heads: Integers, tails: Integers) -> Floats:
        values = self.dissimilarities(heads, tails)
        return values if self.popular is None else self.popular.scores(values, heads, tails)

    def scores_from(self, heads: Integers) -> Floats:
        values = self.dissimilarities_from(heads)
        return values if self.popular is None else self.popular.scores_from(values, heads)

    def seen_by(self, loss: Loss) -> Scorer:
        if self.popular is None:
            return super().seen_by(loss)
        # A loss squares the distance, and takes the popularity off afterwards.
        seen = copy.copy(self)
        seen.popular = self.popular._replace(squared=loss.squared and self.space.has_distance)
        return seen

    def as_paths(self) -> Scorer | None:
        if self.popular is None or not self.has_distance:
            return super().as_paths()
        # Only the distortion loss matches the whole score to the paths.
        objective = self.record.objective
        if objective is None or objective.law.has_labels:
            return self.without_popularity()
        return PathLengths(self, squared=self.popular.squared)

    def without_popularity(self) -> Self:
        """The same points, scored by their dissimilarity alone."""
        plain = copy.copy(self)
        plain.popular, plain.space = None, self.space.geometry
        plain.symmetric, plain.metric = plain.space.symmetric, plain.space.has_distance
        return plain

    @property
    def score_range(self) -> tuple[float, float]:
        reach = [factor.radius * (1 + _RADIUS_ROUNDING) for factor in self.occupied.factors]
        ball = Space(self.space.geometry, reach)
        return ball.score_range() if self.popular is None else self.popular.score_range(ball)

    @property
    def occupied(self) -> Space:
        """The space, with the least radius that is known to hold the nodes."""
        return self.space

    @abstractmethod
    def dissimilarities_from(self, rows: Integers) -> Floats:
        """The matrix of dissimilarities from these rows to every row."""

    @abstractmethod
    def dissimilarities(self, heads: Integers, tails: Integers) -> Floats:
        """The dissimilarity of each pair of rows. `heads` and `tails` broadcast."""

    def distance(self, first: Name, second: Name) -> float:
        """The dissimilarity of two nodes, by name."""
        return float(self.dissimilarities(self.names.rows([first]), self.names.rows([second]))[0])

    def distances(self, firsts: Iterable[Name], seconds: Iterable[Name]) -> Floats:
        """`distance` for many pairs: from each of `firsts` to its partner in `seconds`."""
        heads, tails = self._rows(firsts), self._rows(seconds)
        if len(heads) != len(tails):
            raise InputError(
                f"{len(heads):,} nodes cannot be paired with {len(tails):,}: give as many of "
                "each, or use distance_matrix for every pair of them"
            )
        values, size = np.empty(len(heads)), max(1, _NUMBERS_A_BLOCK // self.width)
        for start in range(0, len(heads), size):
            block = slice(start, start + size)
            values[block] = self.dissimilarities(heads[block], tails[block])
        return values

    def distance_matrix(
        self, rows: Iterable[Name] | None = None, columns: Iterable[Name] | None = None
    ) -> Floats:
        """`distance` from each of `rows` to each of `columns`.

        By default the rows are all of `names`, and the columns are the same nodes as the rows.
        """
        heads = self._rows(self.names if rows is None else rows)
        tails = heads if columns is None else self._rows(columns)
        check_memory(8 * len(heads) * len(tails), "name fewer nodes, or use nearest_neighbors")
        # Whole rows come several times faster than single pairs, so they pay unless most is unused.
        whole = len(tails) * _WHOLE_ROW_GAIN >= len(self)
        size = max(1, _NUMBERS_A_BLOCK // max(1, len(self) if whole else len(tails) * self.width))
        matrix = np.empty((len(heads), len(tails)))
        for start in range(0, len(heads), size):
            block = heads[start : start + size]
            matrix[start : start + size] = (
                self.dissimilarities_from(block)[:, tails]
                if whole
                else self.dissimilarities(block[:, None], tails)
            )
        return matrix

    def _rows(self, names: Iterable[Name]) -> Integers:
        return self.names.rows([names] if isinstance(names, str) else names)

    def neighbors(self, name: Name, count: int = 10) -> list[Neighbor]:
        """The `count` other nodes nearest to `name`, nearest first."""
        count, row = check_count("count", count), self.names.row(name)
        distances = self.dissimilarities_from(np.array([row]))[0]
        nearest = nearest_in_row(distances, row, count)
        return [Neighbor(self.names[other], float(distances[other])) for other in nearest]

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self):,} nodes in {self.space}>"


class Embedding(Placement):
    """A point in a space for each node. `embedding[name]` is that node's point.

    Attributes:
        names: The nodes, in row order.
        points: A read-only float64 array of ambient coordinates, a row a node.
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
        points: ArrayLike,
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
        self._points = checked_points(points, self.names, self.space)
        self.losses: Floats = np.array(losses, dtype=np.float64)
        self.sample, self.validation = sample, validation
        if (values := checked_popularity(popularity, self.names, self.space)) is not None:
            self.popular = Popularity.of(values, self.space, self.record, directed, squared)
            self.symmetric = self.symmetric and not self.popular.directed

    def moved(self, points: ArrayLike, popularity: ArrayLike | None = None) -> Self:
        """This model with other points, and with its own popularity unless another is given."""
        popular = {} if self.popular is None else self.popular.arguments()
        return type(self)(
            self.names,
            points,
            self.space,
            self.settings,
            losses=self.losses,
            sample=self.sample,
            validation=self.validation,
            **popular | without_none({"popularity": popularity}),
        )

    @property
    def points(self) -> Floats:
        return self._points

    @property
    def occupied(self) -> Space:
        radii = self.space.radii(self.points).max(axis=0)
        return Space(self.space, np.maximum(radii, np.finfo(float).tiny).tolist())

    def __getitem__(self, name: Name) -> Floats:
        point: Floats = self.points[self.names.row(name)]
        return point

    def to_numpy(self, *, coordinates: Coordinates = "lorentz") -> Floats:
        """A copy of the points, a row a node.

        Args:
            coordinates: "lorentz" gives `points`. "poincare" puts each hyperbolic factor in its
                ball, of radius 1/√c at curvature -c as in geoopt. "tangent" is for tools that
                assume flat space, such as k-means: each row is the vector that leads from the
                nodes' mean to the node, and is as long as that distance.
        """
        return in_coordinates(coordinates, self.points, self.names, self.space)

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
        return manifold_tensor(
            self.to_torch(coordinates=coordinates),
            self.space,
            self.space.radii(self.points),
            poincare=chosen == "poincare",
        )

    @cached_property
    def _chart(self) -> Floats:
        chart: Floats = self.space.geometry.to_chart(self.points)
        return chart

    @cached_property
    def _table(self) -> "DistanceTable":
        from hypembed.compiled.distances import DistanceTable

        return DistanceTable(self.space, self._chart)

    def dissimilarities_from(self, rows: Integers) -> Floats:
        # Loading the kernel takes longer than NumPy needs for a small model's whole matrix.
        if len(self) < _NODES_WORTH_COMPILING or not knows_space(self.space):
            return self.space.measure_every_pair(self._chart[rows], self._chart)
        return self._table.rows(rows)

    def dissimilarities(self, heads: Integers, tails: Integers) -> Floats:
        values: Floats = self.space.measure(self._chart[heads], self._chart[tails])
        return values


def nearest_in_row(distances: Floats, own: int, count: int) -> Integers:
    """The `count` nearest rows other than `own`. Of equally near ones, the earlier comes first."""
    last = min(count, len(distances) - 1)
    close = np.flatnonzero(distances <= np.partition(distances, last)[last])
    others: Integers = close[close != own]
    return others[np.argsort(distances[others], kind="stable")[:count]]


def checked_points(points: ArrayLike, names: Names, space: Space) -> Floats:
    """A read-only copy of `points`, if they are a finite point of the space for each name."""
    array = np.array(points, dtype=np.float64, order="C")
    if array.shape != (len(names), space.width):
        raise InputError(
            f"{len(names):,} points in {space} need an array of shape "
            f"{(len(names), space.width)}, not {array.shape}"
        )
    for row in np.flatnonzero(~np.isfinite(array).all(axis=1))[:1]:
        raise InputError(f"the point of {names[row]!r} is NaN or infinite: give finite points")
    for factor, columns in space.columns():
        for row in np.flatnonzero(~factor.holds(array[:, columns]))[:1]:
            raise InputError(
                f"the point of {names[row]!r} does not lie on {factor}: give ambient coordinates, "
                "which are unit vectors for S, and for H the hyperboloid's with time first"
            )
    array.flags.writeable = False
    return array
