"""`fit` as a scikit-learn transformer."""

import os
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from hypembed.geometry import Radius, Space, SpaceLike
from hypembed.geometry.centres import blended, mean_point, points_from, tangent_from
from hypembed.geometry.coordinates import Coordinates, checked_coordinates, in_coordinates
from hypembed.graphs import Graph
from hypembed.problem.losses import LossLike
from hypembed.readers import as_graph, read_graph
from hypembed.support.arrays import Floats
from hypembed.support.errors import check_count
from hypembed.support.machine import check_threads
from hypembed.support.names import Names
from hypembed.training.fitting import fit

_LEAST_ROWS = 4
_NEIGHBORS_PER_NEW_ROW = 3


class Embedder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Embed the rows of a feature table or of a distance matrix, or the nodes of a graph.

    Args:
        space: The space, such as "H2" or "E9+pop".
        n_neighbors: How many nearest rows each row is joined to, up to half of all rows.
            None matches all distances in place of a graph of neighbours.
        metric: The distance between rows, as scikit-learn names it. With "precomputed", X holds
            the distances. With "graph", X is an adjacency matrix or any graph that `fit` takes.
        coordinates: Those of the output, as in `Embedding.to_numpy`.
        loss, radius, epochs, rate: As in `hypembed.fit`.
        random_state: With a number here and one job, a fit repeats exactly.
        n_jobs: How many threads train: one by default, and -1 for all.

    Attributes:
        embedding_: The coordinates of the rows that were fitted.
        model_: Their `Embedding`, for distances, popularity, figures and saving.
    """

    def __init__(
        self,
        space: SpaceLike = "H2",
        *,
        n_neighbors: int | None = 10,
        metric: str = "euclidean",
        coordinates: Coordinates = "tangent",
        loss: LossLike | None = None,
        radius: Radius | None = None,
        epochs: int | None = None,
        rate: float | None = None,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.space, self.n_neighbors, self.metric = space, n_neighbors, metric
        self.coordinates, self.loss, self.radius = coordinates, loss, radius
        self.epochs, self.rate = epochs, rate
        self.random_state, self.n_jobs = random_state, n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train a point for each row. `y` is not used."""
        checked_coordinates(self.coordinates, Space(self.space))
        graph = self._given_graph(X) if self.metric == "graph" else self._graph_of_rows(X)
        self.model_ = fit(
            graph,
            self.space,
            loss=self.loss,
            radius=self.radius,
            epochs=self.epochs,
            rate=self.rate,
            seed=int(check_random_state(self.random_state).randint(2**31 - 1)),
            threads=check_threads(None) if self.n_jobs == -1 else self.n_jobs or 1,
            progress=False,
        )
        self._centre = mean_point(self.model_.space, self.model_.to_numpy())
        self._vectors = tangent_from(self.model_.space, self._centre, self.model_.to_numpy())
        self.embedding_ = self.model_.to_numpy(coordinates=self.coordinates)
        self._n_features_out = self.embedding_.shape[1]
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Floats:
        """Train a point for each row, and return their coordinates."""
        return self.fit(X).embedding_.copy()

    def transform(self, X: Any) -> Floats:
        """Put each new row at a weighted average of the nearest fitted rows, which do not move.

        With "precomputed" or "graph", X has a column for each fitted row, and holds the distances
        or the edges to them. A row with no edge goes to the mean of all.
        """
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse=self._sparse_format, dtype=np.float64, reset=False)
        if self.metric == "graph":
            check_non_negative(X, "Embedder.transform")
        weights = sparse.csr_array(X) if self.metric == "graph" else self._nearness(X)
        space = self.model_.space
        vectors = blended(space, self._vectors, weights)
        if checked_coordinates(self.coordinates, space) == "tangent":
            return vectors
        points = points_from(space, self._centre, vectors)
        return in_coordinates(self.coordinates, points, Names(range(len(points))), space)

    @property
    def _sparse_format(self) -> str | bool:
        return self.metric != "precomputed" and "csr"

    def _given_graph(self, X: Any) -> Graph:
        if isinstance(X, Graph | str | os.PathLike) or hasattr(X, "is_directed"):
            graph = as_graph(X)
            self.n_features_in_ = graph.node_count
            return graph
        return read_graph(sparse.csr_array(validate_data(self, X, accept_sparse="csr")))

    def _graph_of_rows(self, X: Any) -> Graph:
        X = validate_data(
            self,
            X,
            accept_sparse=self._sparse_format,
            dtype=np.float64,
            ensure_min_samples=_LEAST_ROWS,
        )
        self._search = NearestNeighbors(metric=self.metric).fit(X)
        if self.n_neighbors is None:
            return read_graph(pairwise_distances(X, metric=self.metric), format="distances")
        # With more, every pair could be joined, and training needs pairs that are not.
        count = min(check_count("n_neighbors", self.n_neighbors), X.shape[0] // 2 - 1)
        if self.metric == "precomputed":
            return read_graph(X, format="distances", neighbors=count)
        return read_graph(X, format="features", neighbors=count, metric=self.metric)

    def _nearness(self, X: Any) -> "sparse.csr_array[np.float64]":
        """Inverse squared distances, so that a row that was fitted gets its own point."""
        count = min(_NEIGHBORS_PER_NEW_ROW, len(self.model_))
        distances, rows = self._search.kneighbors(X, count)
        distances = np.maximum(distances, np.finfo(float).tiny)
        weights, starts = (distances[:, :1] / distances) ** 2, np.arange(0, rows.size + 1, count)
        shape = (len(rows), len(self.model_))
        return sparse.csr_array((weights.ravel(), rows.ravel(), starts), shape=shape)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        of_pairs = self.metric in ("precomputed", "graph")
        tags.input_tags.pairwise = tags.input_tags.positive_only = of_pairs
        tags.input_tags.sparse = bool(self._sparse_format)
        return tags
