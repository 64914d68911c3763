"""`fit` as a scikit-learn transformer."""

import os
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from hypembed.geometry import Radius, Space, SpaceLike
from hypembed.geometry.centres import blended, mean_point, points_from, tangent_from
from hypembed.geometry.coordinates import Coordinates, checked_coordinates, in_coordinates
from hypembed.graphs import Graph
from hypembed.graphs.graph import MOST_EDGES
from hypembed.models.embedding import Embedding
from hypembed.problem.losses import LossLike
from hypembed.readers import as_graph, read_graph
from hypembed.support.arrays import Floats, Integers
from hypembed.support.errors import InputError, check_count
from hypembed.support.machine import check_memory, check_threads
from hypembed.support.names import Names
from hypembed.support.nearest import NearestRows
from hypembed.training.fitting import fit

_OF_PAIRS = ("precomputed", "graph")
_LEAST_ROWS = 4
_NEIGHBORS_PER_NEW_ROW = 3
# A distance is held several times over, as a cell and as an edge.
_BYTES_PER_DISTANCE = 64


class Embedder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Embed the rows of a feature table or of a distance matrix, or the nodes of a graph.

    Args:
        space: The space, such as "H2" or "E9+pop". Popularity is the output's last column.
        n_neighbors: How many nearest rows each row is joined to, up to half of all rows.
            None matches all distances in place of a graph of neighbours.
        metric: The distance between rows, as scikit-learn names it. With "precomputed", X holds
            the distances, or just the nearest ones if it is sparse. With "graph", X is an
            adjacency matrix or any graph that `fit` takes.
        coordinates: Those of the output, as in `Embedding.to_numpy`.
        loss, radius, epochs, rate: As in `hypembed.fit`.
        random_state: With a number here and one job, a fit repeats exactly.
        n_jobs: How many threads train: one by default, -1 for all, and -2 for all but one.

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
        """Train a point for each row, and one for all that are equal. `y` is not used."""
        checked_coordinates(self.coordinates, Space(self.space))
        graph, nodes = (self._given_graph(X), None) if self.metric == "graph" else self._of_rows(X)
        jobs = self.n_jobs or 1
        model = fit(
            graph,
            self.space,
            loss=self.loss,
            radius=self.radius,
            epochs=self.epochs,
            rate=self.rate,
            seed=int(check_random_state(self.random_state).randint(2**31 - 1)),
            threads=max(check_threads(None) + 1 + jobs, 1) if jobs < 0 else jobs,
            progress=False,
        )
        self.model_ = model if nodes is None or len(nodes) == len(model) else _spread(model, nodes)
        self._centre = mean_point(self.model_.space, self.model_.to_numpy())
        self._vectors = tangent_from(self.model_.space, self._centre, self.model_.to_numpy())
        self.embedding_ = self.model_.to_numpy(coordinates=self.coordinates)
        if self.model_.popularity is not None:
            self.embedding_ = np.column_stack([self.embedding_, self.model_.popularity])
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
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        if self.metric in _OF_PAIRS:
            check_non_negative(X, "Embedder.transform")
        weights = sparse.csr_array(X) if self.metric == "graph" else self._nearness(X)
        space = self.model_.space
        output = blended(space, self._vectors, weights)
        if checked_coordinates(self.coordinates, space) != "tangent":
            points = points_from(space, self._centre, output)
            output = in_coordinates(self.coordinates, points, Names(range(len(points))), space)
        if (popularity := self.model_.popularity) is None:
            return output
        totals = weights.sum(axis=1)
        means = np.full(len(totals), popularity.mean())
        np.divide(np.asarray(weights @ popularity), totals, out=means, where=totals > 0)
        return np.column_stack([output, means])

    def _given_graph(self, X: Any) -> Graph:
        if isinstance(X, Graph | str | os.PathLike) or hasattr(X, "is_directed"):
            graph = as_graph(X)
            self.n_features_in_ = graph.node_count
            return graph
        return read_graph(sparse.csr_array(validate_data(self, X, accept_sparse="csr")))

    def _of_rows(self, X: Any) -> tuple[Graph, Integers]:
        """The graph of the distinct rows, and each row's node in it."""
        X = validate_data(
            self, X, accept_sparse="csr", dtype=np.float64, ensure_min_samples=_LEAST_ROWS
        )
        is_distances = self.metric == "precomputed"
        if is_distances:
            check_non_negative(X, "Embedder.fit")
        groups = _twins(X) if is_distances else _equal_rows(X)
        self._firsts, nodes = np.unique(groups, return_index=True, return_inverse=True)[1:]
        if (size := len(self._firsts)) < _LEAST_ROWS:
            raise InputError(f"X has {size} distinct rows: give at least {_LEAST_ROWS}")
        if size < len(nodes):
            X = _merged(X, self._firsts, nodes) if is_distances else X[self._firsts]
        self._search = NearestRows(X, self.metric)
        if self.n_neighbors is None:
            return self._all_pairs(X), nodes
        # With more, every pair could be joined, and training needs pairs that are not.
        count = min(check_count("n_neighbors", self.n_neighbors), size // 2 - 1)
        if is_distances and not sparse.issparse(X):
            return read_graph(X, format="distances", neighbors=count), nodes
        distances, tails = self._search.neighbors(X, count)
        # A sparse row of distances may list fewer.
        known = np.isfinite(distances)
        return Graph.from_rows(range(size), np.nonzero(known)[0], tails[known]), nodes

    def _all_pairs(self, X: Any) -> Graph:
        size, remedy = X.shape[0], "pass `n_neighbors=10` to keep only the nearest"
        if self.metric == "precomputed" and sparse.issparse(X):
            raise InputError(f"a sparse X does not hold all distances: {remedy}")
        if size * (size - 1) // 2 > MOST_EDGES:
            raise InputError(f"{size:,} rows have too many distances to match: {remedy}")
        check_memory(_BYTES_PER_DISTANCE * size**2, remedy)
        return read_graph(self._search.all_distances(), format="distances")

    def _nearness(self, X: Any) -> "sparse.csr_array[np.float64]":
        """Inverse squared distances, so that a row that was fitted gets its own point."""
        count = _NEIGHBORS_PER_NEW_ROW
        distances, rows = self._search.query(X, count)
        rows = rows if self.metric == "precomputed" else self._firsts[rows]
        if not (known := np.isfinite(distances[:, 0])).all():
            raise InputError(f"row {known.argmin()} of X has no distance to a fitted row: add one")
        if self.metric == "precomputed" and isinstance(X, np.ndarray):
            points = self.embedding_[rows]
            differ = ((distances == 0) & (points != points[:, :1]).any(axis=2)).any(axis=1)
            if (blank := differ & (np.median(X, axis=1) == 0)).any():
                raise InputError(
                    f"row {blank.argmax()} of X is at distance 0 from most rows, which differ: "
                    "if 0 stands for an unknown distance, give X as a sparse matrix"
                )
        distances = np.maximum(distances, np.finfo(float).tiny)
        weights, starts = (distances[:, :1] / distances) ** 2, np.arange(0, rows.size + 1, count)
        shape = (len(rows), len(self.model_))
        return sparse.csr_array((weights.ravel(), rows.ravel(), starts), shape=shape)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        of_pairs = self.metric in _OF_PAIRS
        tags.input_tags.pairwise = tags.input_tags.positive_only = of_pairs
        tags.input_tags.sparse = self.metric not in ("seuclidean", "mahalanobis")
        return tags


def _equal_rows(table: Any) -> Integers:
    """For each row, the first that is equal to it."""
    if not isinstance(table, np.ndarray):
        table = sparse.csr_array(table, copy=True)
        table.sum_duplicates()
        table.eliminate_zeros()
        parts = (np.split(part, table.indptr[1:-1]) for part in (table.indices, table.data))
        keys = [at.tobytes() + values.tobytes() for at, values in zip(*parts, strict=True)]
    else:
        # Adding 0 turns -0 into 0.
        keys = [row.tobytes() for row in table + 0.0]
    firsts: dict[bytes, int] = {}
    return np.array([firsts.setdefault(key, row) for row, key in enumerate(keys)])


def _twins(distances: Any) -> Integers:
    """For each row, the number of its group of rows at distance 0."""
    if distances.shape[0] != distances.shape[1]:
        raise InputError(f"X has shape {distances.shape}: give a square matrix of distances")
    if isinstance(distances, np.ndarray):
        firsts: Integers = (distances == 0).argmax(axis=1)
        rows = np.arange(len(firsts))
        return np.where(np.isclose(distances, distances[firsts]).all(axis=1), firsts, rows)
    zeros = sparse.csr_array(distances, copy=True)
    zeros.data = zeros.data == 0
    zeros.eliminate_zeros()
    return np.asarray(csgraph.connected_components(zeros, directed=False)[1])


def _merged(distances: Any, firsts: Integers, nodes: Integers) -> Any:
    """The distances between the groups of twins."""
    if isinstance(distances, np.ndarray):
        return distances[np.ix_(firsts, firsts)]
    entries = sparse.coo_array(distances)
    ends, kept = np.unique([nodes[entries.row], nodes[entries.col]], axis=1, return_index=True)
    return sparse.csr_array((entries.data[kept], tuple(ends)), shape=(len(firsts), len(firsts)))


def _spread(model: Embedding, nodes: Integers) -> Embedding:
    """A model whose row i has the point of `nodes[i]`."""
    popular = {} if model.popular is None else model.popular.arguments()
    if model.popularity is not None:
        popular["popularity"] = model.popularity[nodes]
    return Embedding(range(len(nodes)), model.to_numpy()[nodes], model.space, **popular)
