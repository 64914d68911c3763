"""Graphs from PyTorch Geometric: a `Data`, and the Planetoid and OGB sets."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch_geometric.data import Data, Dataset
from torch_geometric.data.data import DataEdgeAttr, DataTensorAttr
from torch_geometric.data.storage import GlobalStorage
from torch_geometric.datasets import Planetoid
from torch_geometric.utils import to_edge_index

from hypembed.graphs.attributes import Attributes
from hypembed.graphs.filters import largest_weights
from hypembed.graphs.labels import UNLABELLED, as_labels, as_numbers
from hypembed.graphs.node_data import as_features
from hypembed.readers.base import Edges
from hypembed.support.arrays import Array, Integers
from hypembed.support.errors import InputError, warn
from hypembed.support.files import PathLike

_MASKS = {"train": "train_mask", "holdout": "val_mask", "test": "test_mask"}


def from_pyg(data: Any) -> tuple[Edges, dict[str, Array]]:
    """The checked edges of a PyG `Data`, with any features and classes, and its split's masks."""
    if isinstance(data, Dataset) and len(data) == 1:
        data = data[0]
    if not isinstance(data, Data):
        raise InputError(
            f"cannot read a graph from a {type(data).__name__}: "
            "pass one homogeneous PyG Data, or the name of a data set"
        )
    features = None if data.x is None else as_features(data.x)
    labels = None if data.y is None else as_labels(data.y)
    if features is not None:
        count, counted = features.shape[0], "data.x"
    else:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Unable to accurately infer 'num_nodes'")
            count, counted = data.num_nodes or 0, "the graph"
        if labels is not None and "num_nodes" not in data:
            count = max(count, len(labels))
    if labels is not None and len(labels) != count:
        raise InputError(f"{counted} has {count:,} rows but data.y has {len(labels):,} labels")
    if "num_nodes" in data and data.num_nodes != count:
        raise InputError(f"data.x has {count:,} rows but data.num_nodes is {data.num_nodes:,}")
    attributes = Attributes(features, labels, () if labels is None else _class_names(labels))
    masks = {role: data[key] for role, key in _MASKS.items() if key in data}
    return replace(_edges(data, count), attributes=attributes), masks


def _class_names(labels: Integers) -> tuple[int, ...]:
    sizes = np.bincount(labels[labels != UNLABELLED])
    unused = np.flatnonzero(sizes == 0)
    if len(unused) and np.count_nonzero(sizes) > 1:
        warn(
            f"data.y implies {len(sizes):,} classes, but no node has class {unused[0]} "
            f"(such classes: {len(unused):,}): number them from 0, with no gaps"
        )
    return tuple(range(len(sizes)))


def _edges(data: Any, count: int) -> Edges:
    """Undirected if each edge is listed both ways, as in PyG. A repeat keeps its larger weight."""
    index, weights = _edge_index(data, count)
    ends = as_numbers("edge_index", index)
    if ends.ndim != 2 or len(ends) != 2:
        raise InputError(f"edge_index must have shape (2, edges), not {ends.shape}")
    if ends.size and (ends.dtype.kind not in "iu" or ends.min() < 0 or ends.max() >= count):
        raise InputError(
            f"edge_index must hold row numbers of data.x, from 0 to {count - 1:,}, "
            f"but it runs from {ends.min()} to {ends.max()} ({ends.dtype})"
        )
    amounts = np.ones(ends.shape[1]) if weights is None else as_numbers("edge_weight", weights)
    if amounts.size != ends.shape[1] or not (np.isfinite(amounts) & (amounts >= 0)).all():
        raise InputError("edge_weight must hold one finite number, 0 or more, for each edge")
    matrix = largest_weights(ends, amounts.ravel(), count)
    directed = bool((matrix - matrix.T).count_nonzero())
    kept = matrix.tocoo() if directed else sparse.triu(matrix, format="coo")
    values = None if weights is None else kept.data
    return Edges(range(count), kept.row, kept.col, values, directed)


def _edge_index(data: Any, count: int) -> tuple[Array, Array]:
    if data.edge_index is not None:
        if data.edge_weight is None:
            _warn_of_unread_weights(data)
        return data.edge_index, data.edge_weight
    if "adj_t" not in data:
        raise InputError("the Data has no edges: set data.edge_index")
    matrix = data.adj_t
    shape = (matrix.size(0), matrix.size(1))
    if shape != (count, count):
        raise InputError(f"data.x has {count:,} rows but data.adj_t has shape {shape}")
    index, weights = to_edge_index(matrix.to_sparse_coo() if isinstance(matrix, Tensor) else matrix)
    return index, weights


def _warn_of_unread_weights(data: Any) -> None:
    """PyG's `from_networkx`, and many data sets, keep the weights under other names."""
    for key in ("weight", "edge_attr"):
        values = getattr(data, key, None)
        if isinstance(values, Tensor) and values.numel() == data.num_edges > 0:
            warn(f"data.{key} is ignored: to weigh the edges by it, copy it to data.edge_weight")


def planetoid(name: str, root: PathLike | None) -> Any:
    with _fetching(name, root) as folder:
        # PyG takes the name as the folder's, so a copy saved as `cora` must be asked for so.
        saved = (path.name for path in folder.glob("*") if path.name.lower() == name.lower())
        return Planetoid(str(folder), min(saved, default=name))[0]


def open_graph_benchmark(name: str, root: PathLike | None) -> Any:
    with _fetching(name, root) as folder:
        _import_ogb_offline()
        from ogb.nodeproppred import dataset_pyg

        # A failed download leaves empty folders, which OGB would take for an old release.
        home = folder / name.replace("-", "_")
        with suppress(OSError):
            (home / "raw").rmdir()
            home.rmdir()
        # OGB reloads its cache with torch.load, which since torch 2.6 refuses unlisted classes.
        torch.serialization.add_safe_globals([Data, DataEdgeAttr, DataTensorAttr, GlobalStorage])
        # OGB asks on standard input whether to delete an older copy, and whether to make a large
        # download, and exits if that is declined. Keep the copy, and fetch what was asked for.
        answers: dict[str, Any] = {"input": lambda _: "no", "decide_download": lambda _: True}
        with patch.multiple(dataset_pyg, create=True, **answers):
            dataset = dataset_pyg.PygNodePropPredDataset(name, str(folder))
        data, rows = dataset[0], dataset.get_idx_split()
    data.train_mask, data.val_mask, data.test_mask = rows["train"], rows["valid"], rows["test"]
    return data


def _import_ogb_offline() -> None:
    """If OGB can import `outdated`, it checks its version online, and Python waits for that."""
    # None in place of a module makes its import fail.
    modules: dict[str, Any] = sys.modules
    loaded, modules["outdated"] = modules.get("outdated"), None
    try:
        import_module("ogb")
    finally:
        del modules["outdated"]
        if loaded is not None:
            modules["outdated"] = loaded


@contextmanager
def _fetching(name: str, root: PathLike | None) -> Iterator[Path]:
    """Yield the folder, keep a loader's chatter off standard output, and explain its failure."""
    if root is None:
        raise InputError(f"{name} needs a folder to be read from or downloaded to: pass `root`")
    try:
        with redirect_stdout(sys.stderr), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The given NumPy array is not writable")
            yield Path(root).expanduser()
    except ImportError as error:
        raise InputError(
            f"{name} needs the package {error.name}: in hypembed's checkout, "
            'run pip install ".[gnn]"'
        ) from error
    # The loaders pass on whatever their HTTP clients, unzippers and parsers raise.
    except Exception as error:
        raise InputError(
            f"could not download or read {name} in {root} ({type(error).__name__}: {error}): "
            "check the connection, or put a whole copy of the data set in that folder"
        ) from error
