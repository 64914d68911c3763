"""Features and labels by node, from a file, an array, a data frame or a mapping.

Nodes go by the text of their names, since a file can spell the node 7 only as "7".
"""

import os
import zipfile
from collections.abc import Collection, Container, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from hypembed.graphs.attributes import Features
from hypembed.graphs.labels import UNLABELLED, as_labels
from hypembed.graphs.node_data import as_features
from hypembed.readers.tables.node_tables import (
    label_column,
    node_column,
    read_features,
    read_labels,
    warn_of_label_column,
)
from hypembed.readers.tables.text import read_table
from hypembed.support.arrays import Array, namespace
from hypembed.support.errors import InputError
from hypembed.support.files import PathLike
from hypembed.support.names import Name

NodeValues: TypeAlias = Any
"""A file; a data frame, a series or a mapping, by node; or an array whose row i is the node i."""


class FeatureRows(NamedTuple):
    """Each node's row of the matrix, in rising order."""

    rows: dict[str, int]
    matrix: Features


def is_path(source: NodeValues) -> bool:
    return isinstance(source, str | os.PathLike)


def is_numbered(source: NodeValues) -> bool:
    """Whether it has no names of its own, so that row i is the node named i."""
    if is_path(source):
        return Path(source).suffix.lower() in (".npy", ".npz")
    return not hasattr(source, "items")


def feature_rows(
    source: NodeValues, linked: Container[str], *, with_labels: bool, encoding: str
) -> FeatureRows:
    """`linked` holds the nodes that edges name. `with_labels` says that a column is the classes."""
    if is_numbered(source):
        matrix = as_features(_read_array(source) if is_path(source) else source)
        return FeatureRows(_rows(range(matrix.shape[0])), matrix)
    if is_path(source):
        rows, table = read_features(read_table(source, encoding), linked, with_labels=with_labels)
    elif hasattr(source, "columns"):
        frame = _by_node(source)
        rows, table = _rows(frame.index), _numbers_in(frame, with_labels)
    else:
        rows, table = _rows(source.keys()), [values for _, values in source.items()]
    return FeatureRows(rows, as_features(table))


def node_labels(
    source: NodeValues, nodes: Container[str], *, with_features: bool, encoding: str, others: bool
) -> Mapping[str, Name]:
    """Each listed node's class, or "" for none. `others` allows names that are not `nodes`."""
    if is_numbered(source):
        return _numbered_labels(source)
    if is_path(source):
        table = read_table(source, encoding)
        return read_labels(table, nodes, with_features=with_features, others=others)
    if hasattr(source, "columns"):
        source = _label_series(_by_node(source))
    classes = _classes([value for _, value in source.items()])
    return dict(zip(_rows(source.keys()), classes, strict=True))


def _rows(names: Iterable[Name]) -> dict[str, int]:
    rows: dict[str, int] = {}
    for row, name in enumerate(map(str, names)):
        if rows.setdefault(name, row) != row:
            raise InputError(f"the node {name!r} is listed twice: give each node one row")
    return rows


def _read_array(path: PathLike) -> Array:
    try:
        dense = Path(path).suffix.lower() == ".npy"
        return np.load(path, allow_pickle=False) if dense else sparse.load_npz(path)
    except FileNotFoundError:
        raise InputError(f"there is no file {path}: check the path") from None
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(
            f"cannot read {path} ({error}): save numbers with numpy.save or scipy.sparse.save_npz"
        ) from None


def _numbered_labels(source: NodeValues) -> dict[str, Name]:
    values = _read_array(source) if is_path(source) else source
    if namespace(values) is np and np.ndim(values) == 1 and np.asarray(values).dtype.kind in "OU":
        classes = _classes(values)
    else:
        numbers = as_labels(values, f"the labels in {source}" if is_path(source) else "labels")
        classes = ["" if number == UNLABELLED else number for number in numbers.tolist()]
    # Whatever comes from a file is text, as the nodes' names are.
    return {str(node): str(one) if is_path(source) else one for node, one in enumerate(classes)}


def _classes(values: Collection[Any]) -> list[Name]:
    import pandas as pd

    classes = []
    for value in values:
        plain = value.item() if getattr(value, "ndim", None) == 0 else value
        if not pd.api.types.is_scalar(plain):
            raise InputError(f"labels must hold one class per node, not a {type(plain).__name__}")
        # A gap turns a column of whole numbers into floats.
        whole = isinstance(plain, float) and plain.is_integer()
        classes.append("" if pd.isna(plain) else int(plain) if whole else plain)
    return classes


def _by_node(frame: Any) -> Any:
    """The frame with the nodes as its index. A column titled as theirs replaces a plain count."""
    column = node_column(list(map(str, frame.columns)))
    if column is None or frame.index.name is not None or frame.index.dtype.kind not in "iu":
        return frame
    return frame.set_index(frame.columns[column])


def _label_series(frame: Any) -> Any:
    column = 0 if frame.shape[1] == 1 else label_column(list(map(str, frame.columns)))
    if column is None:
        raise InputError(
            f"the data frame has {frame.shape[1]} columns: title the one with the classes 'label'"
        )
    return frame.iloc[:, column]


def _numbers_in(frame: Any, with_labels: bool) -> Array:
    if (column := label_column(list(map(str, frame.columns)))) is not None:
        if not with_labels:
            warn_of_label_column("the features", str(frame.columns[column]))
        frame = frame.drop(columns=frame.columns[column])
    for title, kind in frame.dtypes.items():
        if kind.kind not in "biuf":
            raise InputError(
                f"the feature {title!r} holds {kind} values: drop that column, or turn it into "
                "numbers with pandas.get_dummies"
            )
    return frame.to_numpy(dtype=np.float64, na_value=np.nan)
