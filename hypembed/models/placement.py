"""Nodes that lie in a space: their distances, their neighbours and their scores."""

import copy
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from hypembed.geometry import Space
from hypembed.models.popularity import PathLengths, Popularity
from hypembed.models.record import Record
from hypembed.models.scorer import Scorer
from hypembed.problem.losses import Loss
from hypembed.support.arrays import Floats, Integers, spans
from hypembed.support.errors import InputError, check_count
from hypembed.support.machine import check_memory
from hypembed.support.names import Name, Names

_NUMBERS_PER_BLOCK = 2**19
_WHOLE_ROW_GAIN = 8
# Far out in hyperbolic space, a distance in float64 may pass the two radii by this share.
_RADIUS_ROUNDING = 1e-5


class Neighbor(NamedTuple):
    """A node that `neighbors` found, and how far it is from the query."""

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
        values = np.empty(len(heads))
        for block in spans(len(heads), _NUMBERS_PER_BLOCK // self.width):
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
        size = _NUMBERS_PER_BLOCK // max(1, len(self) if whole else len(tails) * self.width)
        matrix = np.empty((len(heads), len(tails)))
        for span in spans(len(heads), size):
            block = heads[span]
            matrix[span] = (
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
        distances = self._dissimilarities_of(row)
        nearest = nearest_in_row(distances, row, count)
        return [Neighbor(self.names[other], float(distances[other])) for other in nearest]

    def _dissimilarities_of(self, row: int) -> Floats:
        values: Floats = self.dissimilarities_from(np.array([row]))[0]
        return values

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self):,} nodes in {self.space}>"


def nearest_in_row(distances: Floats, own: int, count: int) -> Integers:
    """The `count` nearest rows other than `own`. Of equally near ones, the earlier comes first."""
    last = min(count, len(distances) - 1)
    close = np.flatnonzero(distances <= np.partition(distances, last)[last])
    others: Integers = close[close != own]
    return others[np.argsort(distances[others], kind="stable")[:count]]


def placement_of(model: object) -> Placement:
    """The model's points, which for a blend are those of its embedding."""
    placement = getattr(model, "embedding", model)
    if isinstance(placement, Placement):
        return placement
    if isinstance(model, Scorer):
        raise InputError("this needs points, and the model only scores pairs: give an embedding")
    raise InputError(f"expected an embedding, not a {type(model).__name__}: `load` reads one")
