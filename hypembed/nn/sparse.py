"""Sparse features and edges, as matrices that multiply a dense one in time linear in their size."""

from dataclasses import dataclass, replace
from typing import Any, Self

import torch
from torch import Tensor
from torch.nn import functional

from hypembed.support.errors import InputError


@dataclass(frozen=True, eq=False)
class Entries:
    """A sparse matrix as a list of entries, in any order. Repeated entries add up.

    Its transpose is the same list, so a backward pass needs no sorting.
    """

    indices: Tensor
    values: Tensor
    shape: tuple[int, int]

    @classmethod
    def of(cls, matrix: Tensor) -> Self:
        """The entries of a sparse tensor of any layout."""
        listed = matrix.to_sparse_coo().coalesce()
        return cls(listed.indices(), listed.values(), (matrix.shape[0], matrix.shape[1]))

    def __matmul__(self, dense: Tensor) -> Tensor:
        values = self.values.to(dense.dtype)
        product: Tensor = _Product.apply(self.indices, values, self.shape[0], dense)  # type: ignore[no-untyped-call]
        return product


class _Product(torch.autograd.Function):
    """torch's own backward pass forms a dense gradient for the sparse matrix."""

    @staticmethod
    def forward(context: Any, indices: Tensor, values: Tensor, rows: int, dense: Tensor) -> Tensor:
        context.save_for_backward(indices, values, dense)
        shape = (rows, len(dense))
        matrix = torch.sparse_coo_tensor(indices, values, shape, check_invariants=False)
        return matrix @ dense.contiguous()

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        indices, values, dense = context.saved_tensors
        (gradient,), for_values, for_dense = gradients, None, None
        if context.needs_input_grad[1]:
            for_values = (gradient[indices[0]] * dense[indices[1]]).sum(dim=1)
        if context.needs_input_grad[3]:
            for_dense = Entries(indices.flip(0), values, (len(dense), len(gradient))) @ gradient
        return None, for_values, None, for_dense


def as_matrix(features: Tensor | Entries) -> Tensor | Entries:
    """Dense features as they are, and sparse ones as their entries."""
    if isinstance(features, Entries):
        return features
    if not isinstance(features, Tensor) or features.ndim != 2:
        raise InputError("`features` must be a torch matrix, dense or sparse, with a row a node")
    return features if features.layout == torch.strided else Entries.of(features)


def dropped(matrix: Tensor | Entries, share: float) -> Tensor | Entries:
    """Dropout, which leaves a sparse matrix sparse."""
    if isinstance(matrix, Entries):
        return replace(matrix, values=functional.dropout(matrix.values, share))
    return functional.dropout(matrix, share)


def neighbour_shares(edges: Tensor | Entries, weights: Tensor | None, nodes: int) -> Entries:
    """The matrix whose row i averages over the nodes that send to i. It is zero if none does.

    As in PyTorch Geometric, an index has its senders in the first row and its receivers in the
    second, and a sparse adjacency has a row for each receiver. `Entries` are shares already.
    """
    if isinstance(edges, Entries):
        return edges
    if isinstance(edges, Tensor) and edges.layout != torch.strided:
        listed = _from_adjacency(edges, weights, nodes)
    else:
        listed = _from_index(edges, weights, nodes)
    # Sums of shares must be as precise as the curved centroids that divide by them.
    receivers, values = listed.indices[0], listed.values.double()
    if not (values.isfinite() & (values >= 0)).all():
        raise InputError("a centroid needs edge weights that are finite and not negative")
    totals = values.new_zeros(nodes).index_add(0, receivers, values)
    return replace(listed, values=values / (totals + (totals == 0))[receivers])


def _from_adjacency(adjacency: Tensor, weights: Tensor | None, nodes: int) -> Entries:
    if weights is not None:
        raise InputError("a sparse adjacency holds its own weights: leave `edge_weight` out")
    if adjacency.shape != (nodes, nodes):
        raise InputError(
            f"the adjacency has shape {tuple(adjacency.shape)}, but there are {nodes:,} nodes"
        )
    return Entries.of(adjacency)


def _from_index(index: Tensor, weights: Tensor | None, nodes: int) -> Entries:
    whole = isinstance(index, Tensor) and index.dtype in (torch.int32, torch.int64)
    if not whole or index.ndim != 2 or len(index) != 2:
        raise InputError(
            "`edge_index` must be an integer tensor of shape (2, edges), or a sparse adjacency"
        )
    # The sparse product trusts its indices.
    if ((index < 0) | (index >= nodes)).any():
        raise InputError(f"`edge_index` names a node outside the {nodes:,} rows of the features")
    if weights is None:
        weights = torch.ones(index.shape[1], device=index.device)
    if weights.shape != index.shape[1:]:
        raise InputError(f"`edge_weight` must hold one number for each of {index.shape[1]:,} edges")
    return Entries(torch.stack([index[1], index[0]]).long(), weights, (nodes, nodes))
