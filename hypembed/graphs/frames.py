"""Edges from a pandas data frame that holds one a row."""

from typing import Any

import numpy as np
import pandas as pd

from hypembed.graphs.columns import find_columns
from hypembed.graphs.doubts import doubt_strength
from hypembed.graphs.edges import Edges
from hypembed.graphs.options import ReadOptions
from hypembed.support.errors import InputError

_NAME = "the data frame"
_ROWS_INSPECTED = 20


def from_frame(frame: pd.DataFrame, options: ReadOptions) -> Edges:
    """Columns are found as in an edge list. Nodes keep their ids."""
    if len(frame) > 3 and frame.index.equals(frame.columns):
        raise InputError(
            f"{_NAME} looks like an adjacency matrix: pass networkx.from_pandas_adjacency(frame)"
        )
    titles = [str(title) for title in frame.columns]
    opening = frame.head(_ROWS_INSPECTED).itertuples(index=False, name=None)
    rows = [(number, list(map(str, row))) for number, row in enumerate(opening, start=1)]
    columns = find_columns(_NAME, titles, rows, options.columns or [], options.weighted)

    ends = [_ids(frame.iloc[:, column]) for column in (columns.head, columns.tail)]
    codes, names = pd.factorize(np.stack(ends, axis=1).ravel())
    heads, tails = codes[::2], codes[1::2]
    for row in np.flatnonzero((heads < 0) | ((tails < 0) & (not columns.is_hierarchy)))[:1]:
        raise InputError(
            f"{_NAME} lacks a node's name in the row {frame.index[row]}: fill it in or drop the "
            "row. pandas.read_csv needs keep_default_na=False to keep a name such as NA"
        )
    joined, values = tails >= 0, None
    if columns.weight is not None:
        doubt_strength(_NAME, titles[columns.weight], options)
        values = frame.iloc[:, columns.weight].to_numpy()[joined]
    choices = {"columns": columns.named(titles)}
    return Edges(names.tolist(), heads[joined], tails[joined], values, choices=choices)


def _ids(column: "pd.Series[Any]") -> np.ndarray:
    """The column's values, with None for a missing or empty one."""
    # One root's missing parent turns a column of whole numbers into floats.
    if column.dtype.kind == "f":
        column = column.convert_dtypes()
    if column.dtype.kind == "i" and not column.hasnans:
        return column.to_numpy(dtype=np.int64)
    return column.astype(object).where(column.notna() & (column != ""), None).to_numpy()
