"""A node-classification problem, checked once and held in NumPy and SciPy arrays."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy import sparse

from hypembed.graphs.attributes import Features
from hypembed.graphs.filters import Sparse, normalized_adjacency, symmetric_edges
from hypembed.graphs.graph import Graph
from hypembed.graphs.labels import UNLABELLED, as_numbers
from hypembed.graphs.node_splitters import NodeSplit
from hypembed.support.arrays import Array, Floats, Integers, namespace
from hypembed.support.errors import InputError, check_choice, check_count
from hypembed.support.names import Name

if TYPE_CHECKING:
    import torch


_MOST_SPARSE_DENSITY = 0.1


@dataclass(frozen=True, eq=False, repr=False)
class NodeData:
    """An undirected graph with features and labels, as the networks of `gnn` take it.

    `adjacency` is normalised and has self-loops. `labels[i]` is a position in `class_names`,
    or -1 if node `node_names[i]` has no label.
    """

    adjacency: Sparse
    features: Features
    labels: Integers
    node_names: Sequence[Name]
    class_names: Sequence[Name]
    masks: Mapping[str, Array] = field(default_factory=dict)

    @classmethod
    def of(cls, graph: Graph) -> Self:
        """From a graph that has features and classes. Directions and lengths are dropped."""
        given = graph.attributes
        if given.features is None or given.classes is None:
            lacking = "features" if given.features is None else "labels"
            raise InputError(f"the graph has no node {lacking}: pass `{lacking}`")
        check_classes(given.classes)
        strengths = np.ones(len(graph.tails)) if graph.strengths is None else graph.strengths
        edges = symmetric_edges(np.stack([graph.heads, graph.tails]), strengths, graph.node_count)
        adjacency = normalized_adjacency(edges)
        return cls(adjacency, given.features, given.classes, graph.names, given.class_names)

    def normalized(self, normalize: str) -> Self:
        """With each node's features scaled to norm 1 in "l1" or "l2", or left for "none"."""
        return replace(self, features=normalized_features(self.features, normalize))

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

    def given_split(self, *, uniform: bool = False, column: int | None = None) -> NodeSplit:
        """The split that came with the data, its validation nodes serving as the hold-out.

        If the masks have a column for each of several splits, `column` chooses one, from 0.
        """
        if not {"train", "test"} <= self.masks.keys():
            raise InputError("this data comes with no train_mask and test_mask: draw a split")
        count = max(mask.shape[1] if np.ndim(mask) == 2 else 1 for mask in self.masks.values())
        if column is None and count > 1:
            raise InputError(
                f"the masks hold {count} splits: choose one with given_split(column=0), "
                f"from 0 to {count - 1}"
            )
        column = check_count("column", column or 0, 0, count - 1)
        # WikiCS has one test mask for all of its splits.
        masks = {
            role: mask[:, column] if np.ndim(mask) == 2 else mask
            for role, mask in self.masks.items()
        }
        return NodeSplit.of(self.node_count, **masks, uniform=uniform)

    def tensors(
        self, device: "torch.device | str" = "cpu", dtype: "torch.dtype | None" = None
    ) -> "tuple[torch.Tensor, torch.Tensor]":
        """The features and the adjacency, as a model takes them: by default in float32."""
        return _tensor(self.features, device, dtype), _tensor(self.adjacency, device, dtype)

    def __repr__(self) -> str:
        sizes = f"{self.feature_count:,} features, {self.class_count:,} classes"
        return f"<NodeData: {self.node_count:,} nodes, {sizes}>"


def check_classes(labels: Integers) -> None:
    classes = len(np.unique(labels[labels != UNLABELLED]))
    if classes < 2:
        raise InputError(
            f"classification needs labels of two classes or more, but these have {classes} "
            "(a negative or missing label marks an unlabelled node)"
        )


def as_features(values: Array) -> Features:
    """Finite float32 features, sparse if they came so or are mostly zero."""
    if (library := namespace(values)) is not np and values.layout != library.strided:
        entries = values.detach().cpu().to_sparse_coo().coalesce()
        positions = tuple(entries.indices().numpy())
        values = sparse.coo_array((entries.values().double().numpy(), positions), entries.shape)
    matrix: Features = values if sparse.issparse(values) else as_numbers("features", values)
    matrix = matrix.reshape(-1, 1) if matrix.ndim == 1 else matrix
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise InputError(f"features need a row per node, but their shape is {matrix.shape}")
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


def _tensor(matrix: Features, device: Any, dtype: Any) -> "torch.Tensor":
    import torch

    dtype = dtype or torch.float32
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
