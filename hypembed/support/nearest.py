"""The nearest rows of a table, by any of scikit-learn's metrics."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import row_norms

from hypembed.support.arrays import Floats, Integers
from hypembed.support.errors import InputError

_EUCLIDEAN = ("euclidean", "l2", "minkowski", "sqeuclidean", "seuclidean", "mahalanobis", "cosine")
# Below this share of a row's length, a distance from the formula has lost half of its digits.
_CANCELLED = 1e-4


class NearestRows:
    """A search among the rows of a dense or CSR table.

    scikit-learn takes |x - y|² as |x|² - 2 x·y + |y|², which cancels for rows that are near each
    other and far from 0. So the rows are centred, and those still in doubt are measured again.
    With the metric "precomputed" a row holds distances, and a sparse one just those that are known.
    """

    def __init__(self, table: Any, metric: str) -> None:
        self._metric, self._centre, self._axes = metric, None, None
        has_no_angle = metric == "cosine" and not row_norms(table).all()
        self._is_euclidean = metric in _EUCLIDEAN and not has_no_angle
        if metric in ("seuclidean", "mahalanobis"):
            self._axes = _whitening(table, metric)
        if self._is_euclidean and not sparse.issparse(table):
            self._centre = np.median(normalize(table) if metric == "cosine" else table, axis=0)
        self._table = self._mapped(table)

    def query(self, rows: Any, count: int) -> tuple[Floats, Integers]:
        """For each of these rows, its distances to the nearest of the table's, and their places."""
        if self._metric == "precomputed" and not isinstance(rows, np.ndarray):
            return _least_stored(sparse.coo_array(rows), count)
        rows = self._mapped(rows)
        if self._metric == "precomputed":
            places = np.argsort(rows, axis=1, kind="stable")[:, :count]
            return np.take_along_axis(rows, places, axis=1), places
        search = NearestNeighbors(metric="euclidean" if self._is_euclidean else self._metric)
        distances, places = search.fit(self._table).kneighbors(rows, count)
        if not self._is_euclidean:
            return distances, places
        for row in np.flatnonzero(distances[:, -1] < _CANCELLED * row_norms(rows)):
            exact = _distances(rows[[row]], self._table)
            places[row] = np.argsort(exact, kind="stable")[:count]
            distances[row] = exact[places[row]]
        return self._from_euclidean(distances), places

    def neighbors(self, table: Any, count: int) -> tuple[Floats, Integers]:
        """`query` for the table's own rows, none of which is its own neighbour."""
        distances, places = self.query(table, count + 1)
        is_self = (places == np.arange(len(places))[:, None]) & np.isfinite(distances)
        others = np.argsort(is_self, axis=1, kind="stable")[:, :count]
        return np.take_along_axis(distances, others, 1), np.take_along_axis(places, others, 1)

    def all_distances(self) -> Floats:
        table = self._table
        if not self._is_euclidean:
            return np.asarray(pairwise_distances(table, metric=self._metric))
        rows = [_distances(table[[row]], table) for row in range(table.shape[0])]
        return self._from_euclidean(np.array(rows))

    def _mapped(self, rows: Any) -> Any:
        rows = normalize(rows) if self._metric == "cosine" else rows
        rows = rows if self._centre is None else rows - self._centre
        return rows if self._axes is None else rows @ self._axes

    def _from_euclidean(self, distances: Floats) -> Floats:
        if self._metric == "cosine":
            return distances**2 / 2
        return distances**2 if self._metric == "sqeuclidean" else distances


def _whitening(table: Any, metric: str) -> Any:
    """The linear map under which this metric is the Euclidean one. A constant column has no say."""
    if sparse.issparse(table):
        raise InputError(f"the metric {metric!r} needs dense rows: choose another `metric`")
    centred = table - table[0]
    spreads = centred.std(axis=0, ddof=1)
    scales = sparse.diags_array(1 / np.where(spreads > 0, spreads, np.inf))
    if metric == "seuclidean":
        return scales
    correlations = np.atleast_2d(np.cov(centred @ scales, rowvar=False))
    values, vectors = np.linalg.eigh(np.linalg.pinv(correlations, 1e-12, hermitian=True))
    return scales @ vectors * np.sqrt(values.clip(min=0))


def _distances(row: Any, table: Any) -> Floats:
    """From one row to each of the table's, by differences."""
    if isinstance(table, np.ndarray):
        return np.asarray(cdist(row, table)[0])
    row = sparse.csr_array(row).toarray()
    filled = row[0] != 0
    near = cdist(row[:, filled], table[:, filled].toarray(), "sqeuclidean")[0]
    return np.asarray(np.sqrt(near + table.power(2) @ ~filled))


def _least_stored(entries: Any, count: int) -> tuple[Floats, Integers]:
    """A row with too few entries is filled up with infinite distances."""
    order = np.lexsort((entries.data, entries.row))
    rows = entries.row[order]
    ranks = np.arange(len(rows)) - np.searchsorted(rows, rows)
    kept, at = order[ranks < count], (rows[ranks < count], ranks[ranks < count])
    distances = np.full((entries.shape[0], count), np.inf)
    places = np.zeros(distances.shape, np.int64)
    distances[at], places[at] = entries.data[kept], entries.col[kept]
    return distances, places
