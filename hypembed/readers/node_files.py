"""A node-classification problem from a user's own edge, feature and label files."""

import os
import re
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from scipy import sparse

from hypembed.graphs import Graph
from hypembed.graphs.filters import normalized_adjacency, symmetric_edges
from hypembed.graphs.labels import MOST_CLASSES, UNLABELLED, as_labels
from hypembed.graphs.node_data import (
    NodeData,
    as_features,
    check_classes,
    normalized_features,
)
from hypembed.readers import GraphLike, read_graph
from hypembed.readers.tables.node_tables import class_order, read_features, read_labels
from hypembed.readers.tables.text import read_table
from hypembed.support.arrays import Array, Integers
from hypembed.support.errors import InputError, check_choice, warn
from hypembed.support.files import PathLike

_NO_LABEL = re.compile(r"|\?|-|na|#?n/a|nan|null|none|-[1-9]\d*(\.0)?", re.IGNORECASE)
_FEW_CLASSES = 10


def read_data(
    edges: GraphLike,
    features: PathLike,
    labels: PathLike,
    *,
    normalize: str = "none",
    weights: str = "strength",
    header: bool | None = None,
    encoding: str | None = None,
) -> NodeData:
    """Read a graph with its features and labels, matching the nodes by name.

    Args:
        edges: An edge list, or any other graph that `read_graph` takes. Directions are dropped.
        features: A table with a node's name and then its numbers in each row, or a `.npy` or a
            SciPy `.npz` matrix whose row i is the node named i. It lists all the nodes.
        labels: A table with a node's name and its class in each row. Nodes may be left out. It
            may be the feature table itself, with the classes in a column titled "label", or in
            the last if there is no header. A `.npy` array whose entry i is the class of the node
            named i also serves.
        normalize: Scale each node's features to norm 1 in "l1" or "l2", or "none".
        weights: "strength" to weigh the adjacency by the edges' weights, or "ignore".
        header: Whether the edge list starts with column titles, as in `read_graph`.
        encoding: Of the text files, if it is not UTF-8. An edge list that needs another option of
            `read_graph` can be passed as the `Graph` that it gives.
    """
    if not all(isinstance(path, str | os.PathLike) for path in (features, labels)):
        raise InputError("read_data takes files; for arrays, pass a PyG Data to load_data")
    weights = check_choice("weights", weights, ("strength", "ignore"))
    if not isinstance(edges, Graph):
        # Read as undirected, a file that lists both directions would have its weights doubled.
        edges = read_graph(edges, directed=True, weights=weights, header=header, encoding=encoding)
    linked = [str(name) for name in edges.names]
    one_table = Path(features).resolve() == Path(labels).resolve()
    if Path(features).suffix.lower() in (".npy", ".npz"):
        matrix = as_features(_read_array(features))
        rows = {str(row): row for row in range(matrix.shape[0])}
    else:
        rows, table = read_features(
            read_table(features, encoding or "utf-8"), set(linked), with_labels=one_table
        )
        matrix = as_features(table)

    ends = _rows_of(linked, rows, features)[np.stack([edges.heads, edges.tails])]
    unweighted = edges.strengths is None or weights == "ignore"
    strengths = np.ones(ends.shape[1]) if unweighted else np.asarray(edges.strengths)
    adjacency = normalized_adjacency(symmetric_edges(ends, strengths, len(rows)))
    if Path(labels).suffix.lower() == ".npy":
        named_classes = _read_label_array(labels, rows)
    else:
        named_classes = read_labels(
            read_table(labels, encoding or "utf-8"), rows, with_features=one_table
        )
    classes, class_names = _number_classes(labels, named_classes, rows)
    check_classes(classes)
    if stray := sorted(rows.keys() - {*linked, *named_classes}):
        warn(f"{features}: {stray[0]!r} has no edge and no label (such rows: {len(stray):,})")
    return NodeData(
        adjacency, normalized_features(matrix, normalize), classes, tuple(rows), class_names
    )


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


def _read_label_array(path: PathLike, rows: Mapping[str, int]) -> dict[str, str]:
    classes = as_labels(_read_array(path), f"the labels in {path}")
    if rows.keys() != set(map(str, range(len(classes)))):
        raise InputError(
            f"{path} labels the nodes named 0 to {len(classes) - 1}, but the features are of "
            f"{len(rows):,} nodes, such as {next(iter(rows))!r}: give one class per node, "
            "or a table of names and classes"
        )
    return {str(node): "" if each == UNLABELLED else str(each) for node, each in enumerate(classes)}


def _rows_of(linked: list[str], rows: Mapping[str, int], path: PathLike) -> Integers:
    missing = [name for name in linked if name not in rows]
    if missing:
        raise InputError(
            f"{path} has no features for {len(missing):,} of the graph's {len(linked):,} nodes, "
            f"such as {missing[0]!r}; its own names look like {next(iter(rows))!r}. "
            "Give each node a row, under the name that the edge list uses, "
            "or save a matrix with numpy.save"
        )
    return np.array([rows[name] for name in linked], dtype=np.int64)


def _number_classes(
    path: PathLike, labels: Mapping[str, str], rows: Mapping[str, int]
) -> tuple[Integers, tuple[str, ...]]:
    counts = Counter(labels.values())
    names = sorted(counts, key=class_order)
    for name in names:
        if name and _NO_LABEL.fullmatch(name):
            warn(
                f"{path}: nodes with {name!r} count as unlabelled ({counts[name]:,} in all); "
                "rename it if it is a class"
            )
    names = [name for name in names if not _NO_LABEL.fullmatch(name)]
    if len(names) > MOST_CLASSES:
        raise InputError(f"{path} has {len(names):,} classes; the limit is {MOST_CLASSES:,}")
    labelled = sum(counts[name] for name in names)
    if len(names) > max(_FEW_CLASSES, labelled / 2):
        warn(
            f"{path} has {len(names):,} classes, such as {names[0]!r}, for {labelled:,} nodes: "
            "check that the column holds classes, not names or measurements"
        )
    _refuse_two_spellings(path, names)
    numbers = {name: number for number, name in enumerate(names)}
    classes = [numbers.get(labels.get(node, ""), UNLABELLED) for node in rows]
    return np.array(classes, dtype=np.int64), tuple(names)


def _refuse_two_spellings(path: PathLike, names: list[str]) -> None:
    spellings: dict[str, str] = {}
    for name in names:
        plain = unicodedata.normalize("NFKC", name).casefold().removesuffix(".0").rstrip(".")
        other = spellings.setdefault(plain, name)
        if other != name:
            raise InputError(
                f"{path}: {other!r} and {name!r} could be one class or two: "
                "spell them alike, or rename one"
            )
