"""One way in for every kind of node-classification data."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any, TypeAlias
from unittest.mock import patch

import torch
from torch_geometric.data import Data, Dataset
from torch_geometric.data.data import DataEdgeAttr, DataTensorAttr
from torch_geometric.data.storage import GlobalStorage
from torch_geometric.datasets import Planetoid

from hypembed.gnn.blocks import named_block_model
from hypembed.graphs.node_data import NodeData, from_pyg, normalized_features
from hypembed.support.errors import InputError
from hypembed.support.files import PathLike

DataLike: TypeAlias = Any
"""A `NodeData`, a PyG `Data`, or the name of a data set."""

_PLANETOID = {"cora": "Cora", "citeseer": "CiteSeer", "pubmed": "PubMed"}
# OGB's other node sets are heterogeneous, have several labels a node, or outgrow a full batch.
_OGB = ("ogbn-arxiv", "ogbn-products")
_NAMES = ", ".join(["blocks", "blocks:NODES,CLASSES", *_PLANETOID, *_OGB])


def load_data(
    source: DataLike, *, root: PathLike | None = None, normalize: str | None = None
) -> NodeData:
    """Load a named data set, or check and convert a PyG `Data`.

    Args:
        source: A `Data`; "cora", "citeseer" or "pubmed"; "ogbn-arxiv" or "ogbn-products"; or
            "blocks" or "blocks:NODES,CLASSES", a block model that needs no download.
        root: The folder that holds a Planetoid or OGB set, or that it is downloaded to.
        normalize: Scale each node's features to norm 1 in "l1" or "l2", or "none". By default
            the word counts of Planetoid and of the block model get "l1", and the rest "none".
    """
    data, usual = _load(source, root)
    if normalize is None and usual == "none":
        return data
    return replace(data, features=normalized_features(data.features, normalize or usual))


def _load(source: DataLike, root: PathLike | None) -> tuple[NodeData, str]:
    """The data, and the normalisation that is usual for it."""
    if isinstance(source, NodeData):
        return source, "none"
    if isinstance(source, Dataset) and len(source) == 1:
        source = source[0]
    if isinstance(source, Data):
        return from_pyg(source), "none"
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"cannot classify the nodes of a {type(source).__name__}: "
            f"pass one homogeneous PyG Data, or name one of {_NAMES}"
        )
    name = str(source).lower()
    if name.partition(":")[0] == "blocks":
        return named_block_model(name), "l1"
    if name in _PLANETOID:
        return from_pyg(_planetoid(_PLANETOID[name], root)), "l1"
    if name in _OGB:
        return from_pyg(_open_graph_benchmark(name, root)), "none"
    raise InputError(
        f"unknown data set {str(source)!r}: name one of {_NAMES}, "
        "or give an edge list with its --features and --labels (read_data in Python)"
    )


def _planetoid(name: str, root: PathLike | None) -> Any:
    with _fetching(name, root) as folder:
        # PyG takes the name as the folder's, so a copy saved as `cora` must be asked for so.
        saved = (path.name for path in folder.glob("*") if path.name.lower() == name.lower())
        return Planetoid(str(folder), min(saved, default=name))[0]


def _open_graph_benchmark(name: str, root: PathLike | None) -> Any:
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
        raise InputError(f"{name} needs a folder to be read from or downloaded to: pass --root")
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
