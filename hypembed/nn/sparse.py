"""Sparse features and edges, as matrices that multiply a dense one in time linear in their size."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import torch
from torch import Tensor
from torch.nn import functional

from hypembed.support.errors import InputError


class Pattern:
    """Where a sparse matrix has its entries, in any order. Repeated entries add up."""

    def __init__(self, rows: Tensor, columns: Tensor, shape: tuple[int, int]) -> None:
        self.rows, self.columns, self.shape = rows, columns, shape

    @cached_property
    def transposed(self) -> "Pattern":
        return Pattern(self.columns, self.rows, (self.shape[1], self.shape[0]))

    @cached_property
    def _by_row(self) -> tuple[Tensor, Tensor, Tensor]:
        """The order that sorts the entries by row, their columns in it, and each row's start."""
        order = self.rows.int().argsort(stable=True)
        counts = torch.bincount(self.rows, minlength=self.shape[0])
        return order, self.columns[order], counts.cumsum(0) - counts

    def multiply(self, values: Tensor, dense: Tensor) -> Tensor:
        """A weighted bag of rows is this product, and on a CPU the fastest that torch has."""
        order, columns, starts = self._by_row
        return functional.embedding_bag(
            columns, dense.contiguous(), starts, mode="sum", per_sample_weights=values[order]
        )


@dataclass(frozen=True, eq=False)
class Entries:
    """A sparse matrix. Its pattern is sorted once, however often it is used."""

    pattern: Pattern
    values: Tensor

    @classmethod
    def of(cls, matrix: Tensor) -> Self:
        """The entries of a sparse tensor of any layout."""
        listed = matrix.to_sparse_coo().coalesce()
        rows, columns = listed.indices()
        return cls(Pattern(rows, columns, (matrix.shape[0], matrix.shape[1])), listed.values())

    @property
    def shape(self) -> tuple[int, int]:
        return self.pattern.shape

    def __matmul__(self, dense: Tensor) -> Tensor:
        values = self.values.to(dense.dtype)
        product: Tensor = _Product.apply(self.pattern, values, dense)  # type: ignore[no-untyped-call]
        return product

    def members(self, chosen: Tensor) -> tuple[Tensor, Tensor, "Entries"]:
        """The row and column of each entry in the chosen rows, and a matrix that sums them."""
        kept = chosen[self.pattern.rows]
        rows, columns = self.pattern.rows[kept], self.pattern.columns[kept]
        each = torch.arange(len(rows), device=rows.device)
        return (
            rows,
            columns,
            Entries(Pattern(rows, each, (len(chosen), len(rows))), self.values[kept]),
        )


class _Product(torch.autograd.Function):
    """torch's own backward pass would sort the entries anew for each product."""

    @staticmethod
    def forward(context: Any, pattern: Pattern, values: Tensor, dense: Tensor) -> Tensor:
        context.pattern = pattern
        context.save_for_backward(values, dense)
        return pattern.multiply(values.detach(), dense.detach())

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        pattern, (values, dense) = context.pattern, context.saved_tensors
        (gradient,), for_values, for_dense = gradients, None, None
        if context.needs_input_grad[1]:
            for_values = (gradient[pattern.rows] * dense[pattern.columns]).sum(dim=1)
        if context.needs_input_grad[2]:
            for_dense = Entries(pattern.transposed, values) @ gradient
        return None, for_values, for_dense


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
        return replace(matrix, values=_dropped(matrix.values, share))
    return _dropped(matrix, share)


def _dropped(values: Tensor, share: float) -> Tensor:
    """On the CPU, torch's own dropout takes longer to draw its mask than a layer takes to run."""
    return values * torch.rand_like(values).ge_(share).div_(1 - share)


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
    receivers, values = listed.pattern.rows, listed.values.double()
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
    if ((index < 0) | (index >= nodes)).any():
        raise InputError(f"`edge_index` names a node outside the {nodes:,} rows of the features")
    if weights is None:
        weights = torch.ones(index.shape[1], device=index.device)
    if weights.shape != index.shape[1:]:
        raise InputError(f"`edge_weight` must hold one number for each of {index.shape[1]:,} edges")
    senders, receivers = index.long()
    return Entries(Pattern(receivers, senders, (nodes, nodes)), weights)
