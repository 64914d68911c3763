"""A table of features, and the graph that joins each of its rows to the nearest ones."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from scipy import sparse

from hypembed.graphs.graph import check_size
from hypembed.readers.base import Edges, ReadOptions
from hypembed.readers.tables.columns import column_position
from hypembed.readers.tables.distance_matrices import above_zero, checked_distances
from hypembed.readers.tables.grids import Grid, numbered, read_cells
from hypembed.readers.tables.header import FirstRows, HeaderRule, Opening, is_counting
from hypembed.readers.tables.node_tables import LABEL_TITLES, has_known_titles, node_column
from hypembed.readers.tables.numbers import TRUTHS, is_number
from hypembed.readers.tables.text import Row, Table
from hypembed.support.errors import InputError, check_count
from hypembed.support.names import Name

DEFAULT_NEIGHBORS = 10
_MOST_SHARE_OF_VARIANCE = 0.99
_NOT_FINITE = "but a feature must be a finite number: fill it in, or drop its row or its column"


def read_feature_opening(table: Table, options: ReadOptions) -> tuple[Opening, FirstRows]:
    first, header = [fields for _, fields in islice(table.rows(), 2)], options.header
    # pandas titles the columns that have no names 0, 1 and so on, which is plain above fractions.
    if header is None and first and is_counting(first[0]):
        header = not all(map(str.isdecimal, first[-1])) or None
    opening = HeaderRule(has_known_titles).read(table, header)
    if not opening.rows:
        raise InputError(f"{table.name} holds no row: give each node a row of numbers")
    return opening, FirstRows(table.name, opening.titles, table.rows(opening.rows[0][0]))


def feature_edges(sample: FirstRows, rows: Iterator[Row], options: ReadOptions) -> Edges:
    names_at, columns = feature_columns(sample, options)
    names, cells = read_cells(sample, rows, names_at, columns)
    titles = list(map(sample.called, columns))
    edges = nearest_by_features(
        Grid(sample.name, names or numbered(len(cells)), titles, cells), options
    )
    return with_columns(edges, sample, names_at, options)


def with_columns(
    edges: Edges, sample: FirstRows, names_at: int | None, options: ReadOptions
) -> Edges:
    """The edges, with a record of the columns that they were taken from."""
    named_by = None if names_at is None else sample.called(names_at)
    taken = {"node_names": named_by, "columns": options.columns}
    return replace(edges, choices={**edges.choices, **taken})


def feature_columns(sample: FirstRows, options: ReadOptions) -> tuple[int | None, list[int]]:
    """The column of names, if there is one, and those of the features."""
    names = _name_column(sample, options.node_names)
    if options.columns:
        return names, [_position(sample, column) for column in options.columns]
    # A data frame's index is saved as a first column with no title.
    first = 1 if sample.titles and not sample.titles[0] else 0
    others = [column for column in range(first, sample.width) if column != names]
    others = [column for column in others if sample.title(column).lower() not in LABEL_TITLES]
    numeric = [column for column in others if not _holds_words(sample, column)]
    if not numeric:
        raise InputError(f"{sample.name} has no column of numbers. It opens with {sample.shown}")
    if words := [sample.called(column) for column in others if column not in numeric]:
        raise InputError(
            f"{sample.name}: the column {words[0]!r} holds words, and a feature is a number: "
            f'title it "label", or pass `columns="{",".join(map(sample.called, numeric))}"`'
        )
    return names, numeric


def _name_column(sample: FirstRows, chosen: str | None) -> int | None:
    if chosen is not None:
        return None if chosen.lower() == "none" else _position(sample, chosen)
    if (titled := node_column(sample.titles or [])) is not None:
        return titled
    cells = sample.cells(0)
    counts = len(cells) > 3 and (is_counting(cells) or is_counting(cells, first=1))
    untitled = sample.titles is not None and not sample.titles[0]
    distinct_words = _holds_words(sample, 0) and len(set(cells)) > len(cells) / 2
    return 0 if counts or untitled or distinct_words else None


def _holds_words(sample: FirstRows, column: int) -> bool:
    """Whether most cells do. A few words among numbers are a fault, as are `1 234` and `5%`."""
    cells = {cell.lower() for cell in sample.names(column)} - TRUTHS.keys()
    words = [cell for cell in cells if any(map(str.isalpha, cell)) and not is_number(cell)]
    return 2 * len(words) > len(sample.names(column))


def _position(sample: FirstRows, column: str) -> int:
    position = column_position(sample.name, column, sample.titles or [])
    if position >= sample.width:
        raise InputError(f"{sample.name} has {sample.width} columns, not {column}: choose another")
    return position


def nearest_by_distances(grid: Grid, options: ReadOptions) -> Edges:
    distances = checked_distances(
        grid, ReadOptions(format="distances") if options.metric else options
    )
    return _nearest(grid.name, grid.rows, distances, "precomputed", options)


def nearest_by_features(grid: Grid, options: ReadOptions) -> Edges:
    grid.refuse_any(~np.isfinite(grid.cells), _NOT_FINITE)
    if options.metric is None:
        _check_that_no_column_decides(grid)
    return _nearest(grid.name, grid.rows, grid.cells, options.metric or "euclidean", options)


def nearest_in_sparse_matrix(source: Any, options: ReadOptions) -> Edges:
    """Rows are named by number."""
    matrix = sparse.coo_array(source, dtype=np.float64)
    if not (finite := np.isfinite(matrix.data)).all():
        at = finite.argmin()
        cell = f"row {matrix.row[at]}, column {matrix.col[at]} holds {matrix.data[at]}"
        raise InputError(f"the matrix: {cell}, {_NOT_FINITE}")
    names = range(matrix.shape[0])
    metric = "precomputed" if options.format == "distances" else options.metric or "euclidean"
    if metric == "precomputed" and (len(names) != matrix.shape[1] or (matrix.data < 0).any()):
        raise InputError("the matrix is not square, or has a negative distance: mend it")
    return _nearest("the matrix", names, sparse.csr_array(matrix), metric, options)


def _nearest(
    name: str, names: Sequence[Name], table: Any, metric: str, options: ReadOptions
) -> Edges:
    from hypembed.support.nearest import NearestRows

    count = DEFAULT_NEIGHBORS if options.neighbors is None else options.neighbors
    if (count := check_count("neighbors", count)) >= len(names):
        raise InputError(
            f"{name} has {len(names):,} rows, so none has {count:,} neighbours: lower `neighbors`"
        )
    check_size(len(names), len(names) * count)
    try:
        distances, tails = NearestRows(table, metric).neighbors(table, count)
    except (ValueError, TypeError) as error:
        raise InputError(
            f"{name}: cannot measure its rows by the metric {metric!r}. Choose one such as "
            f"euclidean, cosine or manhattan. scikit-learn says: {error}"
        ) from None
    if not (finite := np.isfinite(distances).all(axis=1)).all():
        raise InputError(
            f"{name}: row {names[int(finite.argmin())]!r} has fewer than {count} finite {metric} "
            "distances to others: drop it, lower `neighbors`, or choose another `metric`"
        )
    lengths = above_zero(name, distances.ravel()) if options.weights == "length" else None
    kind = "distances" if metric == "precomputed" else "features"
    choices = {"format": kind, "neighbors": count, "metric": metric}
    heads = np.repeat(np.arange(len(names)), count)
    return Edges(names, heads, tails.ravel(), lengths, weights="length", choices=choices)


def _check_that_no_column_decides(grid: Grid) -> None:
    variances = (grid.cells / (np.abs(grid.cells).max(initial=0) or 1)).var(axis=0)
    if len(variances) > 1 and variances.max() > _MOST_SHARE_OF_VARIANCE * variances.sum():
        raise InputError(
            f"{grid.name}: the column {grid.columns[variances.argmax()]!r} has over 99% of the "
            'variance, so it alone would pick the neighbours. Pass `metric="seuclidean"` to scale '
            'the columns alike, `metric="euclidean"` not to, or `node_names` if it names the rows'
        )
