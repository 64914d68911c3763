"""Edges from a pandas data frame that holds one a row, or an adjacency matrix."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from hypembed.graphs.convert import from_matrix
from hypembed.graphs.edges import Edges
from hypembed.graphs.options import ReadOptions
from hypembed.graphs.tables.cells import Cells, table_edges
from hypembed.graphs.tables.columns import find_columns
from hypembed.graphs.tables.sample import Sample
from hypembed.graphs.tables.titles import names_ends
from hypembed.graphs.text import Row
from hypembed.support.arrays import Floats
from hypembed.support.errors import InputError

_ROWS_AT_A_TIME = 1_000


def from_frame(frame: pd.DataFrame, options: ReadOptions, name: str = "the data frame") -> Edges:
    """Columns are found as in an edge list. Nodes keep their ids."""
    if _is_matrix(frame, options):
        return _matrix_edges(frame, options, name)
    titles = [str(title) for title in frame.columns]
    if not len(frame) or len(titles) < 2:
        raise InputError(f"{name} holds no edge: give it a row for each, with two columns of names")
    sample = Sample(name, titles, _rows_as_text(frame))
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
    return table_edges(cells, sample, columns, options)


def _is_matrix(frame: pd.DataFrame, options: ReadOptions) -> bool:
    # A short edge list with no titles has rows and columns that are numbered alike.
    labelled = len(frame) > 3 or not isinstance(frame.columns, pd.RangeIndex)
    alike = len(frame) > 1 and len(frame) == frame.shape[1] and set(frame.index) == set(frame)
    return options.format == "matrix" or (labelled and alike and not options.columns)


def _matrix_edges(frame: pd.DataFrame, options: ReadOptions, name: str) -> Edges:
    two_sided = options.two_sided or set(frame.index) != set(frame.columns)
    cells = np.nan_to_num(_numbers(frame if two_sided else frame.loc[:, frame.index], name))
    edges = from_matrix(sparse.coo_array(cells), two_sided)
    return replace(edges, names=[*frame.index, *(frame.columns if two_sided else [])])


def _rows_as_text(frame: pd.DataFrame) -> Iterator[Row]:
    for start in range(0, len(frame), _ROWS_AT_A_TIME):
        part = frame.iloc[start : start + _ROWS_AT_A_TIME].astype(object)
        for number, row in enumerate(part.where(part.notna(), "").to_numpy().tolist(), start):
            yield number, list(map(str, row))


def _check_are_ids(ends: pd.DataFrame, name: str) -> None:
    if any(end.dtype.kind == "f" and (end % 1 > 0).any() for _, end in ends.items()):
        raise InputError(
            f"{name} looks like measurements, as {list(ends.columns)} hold fractions, and a graph "
            "needs an edge a row: name the columns of its two ends with `columns`"
        )


def _numbers(cells: "pd.DataFrame | pd.Series[Any]", name: str) -> Floats:
    try:
        return cells.to_numpy(dtype=np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{name} has a weight that is no number ({error}): mend it, or pass --weights ignore"
        ) from None


def _ids(column: "pd.Series[Any]") -> np.ndarray:
    """The column's values, with "" for a missing one."""
    # One root's missing parent turns a column of whole numbers into floats.
    if column.dtype.kind == "f":
        column = column.convert_dtypes()
    if column.dtype.kind == "i" and not column.hasnans:
        return column.to_numpy(dtype=np.int64)
    return column.astype(object).where(column.notna(), "").to_numpy()
