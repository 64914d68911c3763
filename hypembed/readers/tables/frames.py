"""Edges from a pandas data frame that holds one a row, a matrix or features."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from hypembed.readers.base import Edges, Reading, ReadOptions
from hypembed.readers.tables.cells import Cells, Coded, table_edges
from hypembed.readers.tables.columns import Columns, find_columns, other_layouts
from hypembed.readers.tables.features import feature_columns, nearest_by_features, with_columns
from hypembed.readers.tables.grids import Grid, first_cell
from hypembed.readers.tables.header import FirstRows
from hypembed.readers.tables.hierarchies import hierarchy_edges
from hypembed.readers.tables.matrices import matrix_edges, names_both_ways, starts_like_matrix
from hypembed.readers.tables.numbers import NULL
from hypembed.readers.tables.text import Row
from hypembed.readers.tables.titles import names_ends
from hypembed.support.arrays import Floats, spans
from hypembed.support.errors import InputError

_ROWS_PER_BLOCK = 1_000
_LARGEST_EXACT_FLOAT = 2**53


def from_frame(frame: pd.DataFrame, options: ReadOptions, name: str = "the data frame") -> Edges:
    """Columns are found as in an edge list. Nodes keep their ids."""
    if (matrix := _as_matrix(frame, options)) is not None:
        return matrix_edges(_grid(matrix, name), options)
    titles = [str(title) for title in frame.columns]
    if options.by_neighbors and frame.size:
        return _feature_edges(frame, FirstRows(name, titles, _rows_as_text(frame)), options)
    frame = _with_index(frame, options)
    if not frame.size:
        raise InputError(f"{name} holds no edge: give it a row for each, with two columns of names")
    sample = FirstRows(name, [str(title) for title in frame.columns], _rows_as_text(frame))
    if hierarchy := hierarchy_edges(sample, _rows_as_text(frame), options):
        return hierarchy
    if sample.width < 2:
        raise sample.question("an edge needs two columns of names", *other_layouts(sample))
    columns = find_columns(sample, options)
    ends = frame.iloc[:, [columns.head, columns.tail]]
    has_fractions = any(end.dtype.kind == "f" and (end % 1 > 0).any() for _, end in ends.items())
    if has_fractions and not options.columns and not names_ends(sample.titles or []):
        as_names = Reading("they are names", columns=list(map(sample.called, columns.used)))
        raise sample.question(
            "its fractions look like measurements", *other_layouts(sample), as_names
        )
    return table_edges(_cells(frame, name, columns), sample, columns, options)


def from_pairs(pairs: Any, options: ReadOptions, name: str) -> Edges:
    """Edges from a list of pairs or of weighted triples, or from an array with one in each row."""
    if not isinstance(pairs, np.ndarray):
        if not all(isinstance(pair, tuple | list | np.ndarray) for pair in pairs):
            raise InputError(f"{name} is no list of edges: give each as (head, tail)")
        pairs = list(map(tuple, pairs))
    # Any other type would turn whole numbers beside a gap into floats.
    frame = pd.DataFrame(pairs, dtype=None if isinstance(pairs, np.ndarray) else object)
    frame.columns = pd.RangeIndex(1, frame.shape[1] + 1)
    return from_frame(frame, replace(options, format="edge-list"), name)


def _with_index(frame: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    """An index that the user has set counts as the first columns, unless the others are enough."""
    titles, chosen = list(map(str, frame.columns)), options.columns or []
    is_set = frame.index.nlevels > 1 or frame.index.name is not None
    is_wanted = any(str(level) in chosen for level in frame.index.names)
    if not is_set or (not is_wanted and (names_ends(titles) or chosen)):
        return frame
    levels = [level or f"index {at}" for at, level in enumerate(frame.index.names, 1)]
    index = frame.index.set_names(levels).to_frame()
    index = index.drop(columns=frame.columns, errors="ignore").reset_index(drop=True)
    return pd.concat([index, frame.reset_index(drop=True)], axis=1).set_axis(frame.index)


def _cells(frame: pd.DataFrame, name: str, columns: Columns) -> Cells:
    def coded(column: int | None) -> Coded | None:
        if column is None:
            return None
        rows, values = pd.factorize(_ids(frame.iloc[:, column], name))
        return list(map(str, values)), rows

    ends = [_ids(frame.iloc[:, column], name) for column in (columns.head, columns.tail)]
    try:
        rows, distinct = pd.factorize(np.stack(ends, axis=1).ravel())
    except TypeError:
        raise InputError(
            f"{name} has lists or the like where names belong: give each edge a row of its own, "
            "as pandas.DataFrame.explode does"
        ) from None
    cells = Cells(
        [
            one.decode(errors="backslashreplace") if isinstance(one, bytes) else one
            for one in distinct.tolist()
        ],
        rows[::2],
        rows[1::2],
        lambda row: f"{name}, row {frame.index[row]}",
        None if columns.weight is None else _numbers(frame.iloc[:, columns.weight], name),
        coded(columns.relation),
        None if columns.time is None else _times(frame.iloc[:, columns.time]),
        coded(columns.label),
    )
    # One column may hold 1 where the other holds "1".
    return cells.merged(list(map(str, cells.names))) if distinct.dtype == object else cells


def _as_matrix(frame: pd.DataFrame, options: ReadOptions) -> pd.DataFrame | None:
    """The frame with the rows' names as its index, if it is a matrix."""
    titles = list(map(str, frame.columns))
    if options.columns or options.node_names or not frame.size:
        return None
    if options.format in ("features", "edge-list", "paths", "levels"):
        return None
    # Without index_col, pandas.read_csv leaves the rows' names in the first column.
    if len(frame) == len(titles) - 1 > 2 and list(map(str, frame.iloc[:, 0])) == titles[1:]:
        return frame.iloc[:, 1:].set_axis(pd.Index(frame.iloc[:, 0]))
    if options.format in ("matrix", "distances"):
        return frame
    if len(frame) < 2 * len(titles) and names_both_ways(list(map(str, frame.index)), titles):
        return frame
    numeric = all(kind.kind in "biuf" for kind in frame.dtypes) and not names_ends(titles)
    near_square = numeric and len(frame) <= 2 * len(titles)
    if near_square and starts_like_matrix(frame.to_numpy(dtype=np.float64, na_value=np.nan)):
        return frame
    # A short edge list with no titles has rows and columns that are numbered alike.
    labelled = len(frame) > 3 or not isinstance(frame.columns, pd.RangeIndex)
    alike = 1 < len(frame) == len(titles) and set(map(str, frame.index)) == set(titles)
    return frame if labelled and alike else None


def _feature_edges(frame: pd.DataFrame, sample: FirstRows, options: ReadOptions) -> Edges:
    # An index that the user has set names the rows, whatever the first column holds.
    indexed = options.node_names is None and not isinstance(frame.index, pd.RangeIndex)
    chosen = replace(options, node_names="none") if indexed else options
    names_at, columns = feature_columns(sample, chosen)
    if names_at is not None:
        frame = frame.set_axis(pd.Index(frame.iloc[:, names_at]))
    edges = nearest_by_features(_grid(frame.iloc[:, columns], sample.name), options)
    return with_columns(edges, sample, names_at, options)


def _grid(frame: pd.DataFrame, name: str) -> Grid:
    rows, columns = frame.index.tolist(), frame.columns.tolist()
    if not all(kind.kind in "biuf" for kind in frame.dtypes):
        numbers = frame.astype(object).apply(pd.to_numeric, errors="coerce")
        if (wrong := (numbers.isna() & frame.notna()).to_numpy()).any():
            row, column = first_cell(wrong)
            raise InputError(
                f"{name}: row {rows[row]!r}, column {columns[column]!r} holds "
                f"{frame.iat[row, column]!r}, which is not a number: mend it, or drop the column"
            )
        frame = numbers
    return Grid(name, rows, columns, frame.to_numpy(dtype=np.float64, na_value=np.nan))


def _rows_as_text(frame: pd.DataFrame) -> Iterator[Row]:
    for span in spans(len(frame), _ROWS_PER_BLOCK):
        part = frame.iloc[span].astype(object)
        for number, row in enumerate(part.where(part.notna(), "").to_numpy().tolist(), span.start):
            yield number, list(map(str, row))


def _numbers(cells: "pd.Series[Any]", name: str) -> Floats:
    try:
        return cells.to_numpy(dtype=np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(
            f'{name} has a weight that is no number ({error}): mend it, or pass `weights="ignore"`'
        ) from None


def _times(column: "pd.Series[Any]") -> np.ndarray:
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    if column.dtype.kind in "iuf":
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    return column.astype(object).where(column.notna(), None).to_numpy()


def _ids(column: "pd.Series[Any]", name: str) -> np.ndarray:
    """The column's values. A gap among text may be a lost name, but none among numbers is."""
    if column.dtype.kind == "f":
        if (column.abs() > _LARGEST_EXACT_FLOAT).any():
            raise InputError(
                f"{name}: the ids in {column.name!r} are too large for floats, and have been "
                'rounded: load them as text, or with dtype="Int64"'
            )
        # One root's missing parent turns a column of whole numbers into floats.
        column = column.convert_dtypes()
    if column.dtype.kind == "i" and not column.hasnans:
        return column.to_numpy(dtype=np.int64)
    is_numeric = pd.api.types.infer_dtype(column) == "integer"
    return column.astype(object).where(column.notna(), NULL if is_numeric else "").to_numpy()
