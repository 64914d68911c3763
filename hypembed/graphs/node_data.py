"""A node-classification problem, checked once and held in NumPy and SciPy arrays."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch_geometric.utils import to_edge_index

from hypembed.graphs.filters import Sparse, normalized_adjacency, symmetric_edges
from hypembed.graphs.labels import UNLABELLED, as_labels, as_numbers
from hypembed.graphs.node_splitters import NodeSplit
from hypembed.support.arrays import Array, Floats, Integers
from hypembed.support.errors import InputError, check_choice, warn
from hypembed.support.names import Name

Features: TypeAlias = Any
"""A float32 matrix with a row a node: a SciPy CSR array, or a dense NumPy one."""

_MASKS = {"train": "train_mask", "holdout": "val_mask", "test": "test_mask"}
_MOST_SPARSE_DENSITY = 0.1


@dataclass(frozen=True, eq=False, repr=False)
class NodeData:
    """An undirected graph with features and labels. `load_data` and `read_data` make one.

    `adjacency` is normalised and has self-loops. `labels[i]` is a position in `class_names`,
    or -1 if node `node_names[i]` has no label.
    """

    adjacency: Sparse
    features: Features
    labels: Integers
    node_names: Sequence[Name]
    class_names: Sequence[Name]
    masks: Mapping[str, Array] = field(default_factory=dict)

    @property
    def node_count(self) -> int:
        return len(self.labels)

    @property
    def feature_count(self) -> int:
        return int(self.features.shape[1])

    @property
    def class_count(self) -> int:
        return len(self.class_names)

    @cached_property
    def feature_norms(self) -> Floats:
        """The Euclidean norm of each node's features."""
        return _row_norms(self.features, 2)

    def given_split(self, *, uniform: bool = False) -> NodeSplit:
        """The split that came with the data, its validation nodes serving as the hold-out."""
        if not {"train", "test"} <= self.masks.keys():
            raise InputError("this data comes with no train_mask and test_mask: draw a split")
        return NodeSplit.of(self.node_count, **self.masks, uniform=uniform)

    def tensors(
        self, device: torch.device | str = "cpu", dtype: torch.dtype = torch.float32
    ) -> tuple[Tensor, Tensor]:
        """The features and the adjacency, as a model takes them."""
        return _tensor(self.features, device, dtype), _tensor(self.adjacency, device, dtype)

    def __repr__(self) -> str:
        sizes = f"{self.feature_count:,} features, {self.class_count:,} classes"
        return f"<NodeData: {self.node_count:,} nodes, {sizes}>"


def from_pyg(data: Any) -> NodeData:
    """Check and convert a PyG `Data`. Directions and loops are dropped, and repeats merge."""
    for attribute, meaning in (("x", "node features"), ("y", "node labels")):
        if getattr(data, attribute, None) is None:
            raise InputError(f"the Data has no {meaning}: set data.{attribute}")
    features, labels = as_features(data.x), as_labels(data.y)
    count = features.shape[0]
    if len(labels) != count:
        raise InputError(f"data.x has {count:,} rows but data.y has {len(labels):,} labels")
    if "num_nodes" in data and data.num_nodes != count:
        raise InputError(f"data.x has {count:,} rows but data.num_nodes is {data.num_nodes:,}")
    check_classes(labels)
    unused = np.flatnonzero(np.bincount(labels[labels != UNLABELLED]) == 0)
    if len(unused):
        warn(
            f"data.y implies {labels.max() + 1:,} classes, but no node has class {unused[0]} "
            f"(such classes: {len(unused):,}): number them from 0, with no gaps"
        )
    masks = {role: data[key] for role, key in _MASKS.items() if key in data}
    adjacency = normalized_adjacency(_edges(data, count))
    return NodeData(adjacency, features, labels, range(count), range(labels.max() + 1), masks)


def check_classes(labels: Integers) -> None:
    classes = len(np.unique(labels[labels != UNLABELLED]))
    if classes < 2:
        raise InputError(
            f"classification needs labels of two classes or more, but these have {classes} "
            "(a negative or missing label marks an unlabelled node)"
        )


def as_features(values: Array) -> Features:
    """Finite float32 features, sparse if they came so or are mostly zero."""
    if isinstance(values, Tensor) and values.layout != torch.strided:
        entries = values.detach().cpu().to_sparse_coo().coalesce()
        amounts, positions = entries.values().double().numpy(), tuple(entries.indices().numpy())
        values = sparse.coo_array((amounts, positions), entries.shape)
    matrix: Features = values if sparse.issparse(values) else as_numbers("features", values)
    matrix = matrix.reshape(-1, 1) if matrix.ndim == 1 else matrix
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise InputError(f"features need a row a node, but their shape is {matrix.shape}")
    if sparse.issparse(matrix) or np.count_nonzero(matrix) < _MOST_SPARSE_DENSITY * matrix.size:
        matrix = sparse.csr_array(matrix, dtype=np.float64)
    with np.errstate(over="ignore"):
        matrix = matrix.astype(np.float32)
    broken = np.flatnonzero(~np.isfinite(_row_norms(matrix, 1)))
    if len(broken):
        raise InputError(
            f"the features of {len(broken):,} of the nodes, first row {broken[0]}, hold NaN or "
            "a number too large for float32: fill them in or drop the column"
        )
    return matrix


def normalized_features(features: Features, normalize: str) -> Features:
    """Scale each row to norm 1 in "l1" or "l2", or leave it for "none". Zero rows stay."""
    normalize = check_choice("normalization", normalize, ("l1", "l2", "none"))
    if normalize == "none":
        return features
    norms = _row_norms(features, 1 if normalize == "l1" else 2)
    scale = sparse.diags_array(1 / np.where(norms > 0, norms, 1), format="csr")
    return (scale @ features).astype(np.float32)


def _row_norms(features: Features, order: int) -> Floats:
    norms: Floats = (abs(features.astype(np.float64)) ** order).sum(axis=1) ** (1 / order)
    return norms


def _edges(data: Any, count: int) -> Sparse:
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
    return symmetric_edges(ends, amounts.ravel(), count)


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


def _tensor(matrix: Features, device: torch.device | str, dtype: torch.dtype) -> Tensor:
    if isinstance(matrix, np.ndarray):
        return torch.as_tensor(matrix, dtype=dtype, device=device)
    matrix = matrix.sorted_indices()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
        return torch.sparse_csr_tensor(
            torch.as_tensor(matrix.indptr, dtype=torch.int64),
            torch.as_tensor(matrix.indices, dtype=torch.int64),
            torch.as_tensor(matrix.data, dtype=dtype),
            matrix.shape,
            check_invariants=True,
        ).to(device)
