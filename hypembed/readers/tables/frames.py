"""Edges from a pandas data frame that holds one a row, a matrix or features."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from hypembed.readers.base import Edges, ReadOptions
from hypembed.readers.tables.cells import Cells, table_edges
from hypembed.readers.tables.columns import find_columns
from hypembed.readers.tables.features import feature_columns, nearest_by_features, with_columns
from hypembed.readers.tables.grids import Grid, first_cell
from hypembed.readers.tables.header import FirstRows
from hypembed.readers.tables.matrices import matrix_edges, names_both_ways, starts_like_matrix
from hypembed.readers.tables.text import Row
from hypembed.readers.tables.titles import names_ends
from hypembed.support.arrays import Floats, spans
from hypembed.support.errors import InputError

_ROWS_PER_BLOCK = 1_000


def from_frame(frame: pd.DataFrame, options: ReadOptions, name: str = "the data frame") -> Edges:
    """Columns are found as in an edge list. Nodes keep their ids."""
    if (matrix := _as_matrix(frame, options)) is not None:
        return matrix_edges(_grid(matrix, name), options)
    titles = [str(title) for title in frame.columns]
    if options.by_neighbors and frame.size:
        return _feature_edges(frame, FirstRows(name, titles, _rows_as_text(frame)), options)
    if not len(frame) or len(titles) < 2:
        raise InputError(f"{name} holds no edge: give it a row for each, with two columns of names")
    sample = FirstRows(name, titles, _rows_as_text(frame))
    columns = find_columns(sample, options)
    ends = [_ids(frame.iloc[:, column]) for column in (columns.head, columns.tail)]
    if not options.columns and not names_ends(titles) and not columns.is_parent_list:
        _check_are_ids(frame.iloc[:, [columns.head, columns.tail]], name)
    rows, names = pd.factorize(np.stack(ends, axis=1).ravel())
    weights, relations = None, None
    if columns.weight is not None:
        weights = _numbers(frame.iloc[:, columns.weight], name)
    if columns.relation is not None:
        kinds, present = pd.factorize(_ids(frame.iloc[:, columns.relation]))
        relations = list(map(str, present)), kinds

    def place(row: int) -> str:
        return f"{name}, row {frame.index[row]}"

    hint = ". pandas.read_csv needs keep_default_na=False to keep a name such as NA"
    cells = Cells(names.tolist(), rows[::2], rows[1::2], weights, relations, place, hint)
    if columns.time is not None:
        cells = replace(cells, times=_times(frame.iloc[:, columns.time]))
    if columns.label is not None:
        labels, words = pd.factorize(_ids(frame.iloc[:, columns.label]))
        cells = replace(cells, labels=(list(map(str, words)), labels))
    return table_edges(cells, sample, columns, options)


def _as_matrix(frame: pd.DataFrame, options: ReadOptions) -> pd.DataFrame | None:
    """The frame with the rows' names as its index, if it is a matrix."""
    titles = list(map(str, frame.columns))
    if options.format == "features" or options.columns or options.node_names or not frame.size:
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


def _check_are_ids(ends: pd.DataFrame, name: str) -> None:
    if any(end.dtype.kind == "f" and (end % 1 > 0).any() for _, end in ends.items()):
        raise InputError(
            f"{name} looks like measurements, as {list(ends.columns)} hold fractions, and a graph "
            "needs an edge a row: name the columns of its two ends with `columns`, or join each "
            "row to its nearest ones with `neighbors=10`"
        )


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


def _ids(column: "pd.Series[Any]") -> np.ndarray:
    """The column's values, with "" for a missing one."""
    # One root's missing parent turns a column of whole numbers into floats.
    if column.dtype.kind == "f":
        column = column.convert_dtypes()
    if column.dtype.kind == "i" and not column.hasnans:
        return column.to_numpy(dtype=np.int64)
    return column.astype(object).where(column.notna(), "").to_numpy()
