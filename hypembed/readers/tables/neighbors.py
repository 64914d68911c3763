"""A graph that joins each row of a table to the rows nearest to it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from hypembed.graphs.distances import LEAST_SHARE_OF_MEAN
from hypembed.graphs.graph import check_size
from hypembed.graphs.options import ReadOptions
from hypembed.readers.edges import Edges
from hypembed.readers.tables.distance_matrices import checked_distances
from hypembed.readers.tables.grids import Grid
from hypembed.support.errors import InputError, check_count, warn
from hypembed.support.names import Name

DEFAULT_NEIGHBORS = 10
_MOST_SHARE_OF_VARIANCE = 0.99
_REMEDY = "but a feature must be a finite number: fill it in, or drop its row or its column"


def nearest_by_distances(grid: Grid, options: ReadOptions) -> Edges:
    distances = checked_distances(grid, ReadOptions(format=options.format))
    return _nearest(grid.name, grid.rows, distances, "precomputed", options)


def nearest_by_features(grid: Grid, options: ReadOptions) -> Edges:
    grid.refuse_any(~np.isfinite(grid.cells), _REMEDY)
    if options.metric is None:
        _warn_if_one_column_decides(grid)
    return _nearest(grid.name, grid.rows, grid.cells, options.metric or "euclidean", options)


def nearest_in_sparse_matrix(source: Any, options: ReadOptions) -> Edges:
    """Rows are named by number."""
    matrix = sparse.coo_array(source, dtype=np.float64)
    for at in np.flatnonzero(~np.isfinite(matrix.data))[:1]:
        cell = f"row {matrix.row[at]}, column {matrix.col[at]} holds {matrix.data[at]}"
        raise InputError(f"the matrix: {cell}, {_REMEDY}")
    names, metric = range(matrix.shape[0]), options.metric or "euclidean"
    return _nearest("the matrix", names, sparse.csr_array(matrix), metric, options)


def _nearest(
    name: str, names: Sequence[Name], table: Any, metric: str, options: ReadOptions
) -> Edges:
    from sklearn.neighbors import NearestNeighbors

    count = DEFAULT_NEIGHBORS if options.neighbors is None else options.neighbors
    if (count := check_count("neighbors", count)) >= len(names):
        raise InputError(
            f"{name} has {len(names):,} rows, so none has {count:,} neighbours: lower --neighbors"
        )
    check_size(len(names), len(names) * count)
    try:
        distances, tails = NearestNeighbors(metric=metric).fit(table).kneighbors(None, count)
    except (ValueError, TypeError) as error:
        raise InputError(
            f"{name}: cannot measure its rows by the metric {metric!r}. Choose one such as "
            f"euclidean, cosine or manhattan. scikit-learn says: {error}"
        ) from None
    for row in np.flatnonzero(~np.isfinite(distances).all(axis=1))[:1]:
        raise InputError(
            f"{name}: row {names[row]!r} has no finite {metric} distance to the others: "
            "drop it, or choose another --metric"
        )
    lengths = None
    if options.weights == "length":
        # Equal rows are at distance 0, which no edge may have.
        lengths = np.where(distances > 0, distances, LEAST_SHARE_OF_MEAN * distances.mean()).ravel()
    kind = "distances" if metric == "precomputed" else "features"
    choices = {"format": kind, "neighbors": count, "metric": metric}
    heads = np.repeat(np.arange(len(names)), count)
    return Edges(names, heads, tails.ravel(), lengths, weights="length", choices=choices)


def _warn_if_one_column_decides(grid: Grid) -> None:
    variances = (grid.cells / (np.abs(grid.cells).max(initial=0) or 1)).var(axis=0)
    if len(variances) > 1 and variances.max() > _MOST_SHARE_OF_VARIANCE * variances.sum():
        warn(
            f"{grid.name}: the column {grid.columns[variances.argmax()]!r} has over 99% of the "
            "variance, so it alone picks the neighbours. Scale the columns alike, or pass "
            "--node-names if it names the rows, or --metric euclidean to go on as it is"
        )
