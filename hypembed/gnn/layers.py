"""The activation, and PyG's layers with a faster product by a symmetric sparse matrix."""

from typing import Any

import torch
from torch import Tensor
from torch_geometric import nn as geometric


def activate(signal: Tensor, power: float | None) -> Tensor:
    """ReLU, or with a power q the modified ReLU: x^q until its slope is 1, then a line."""
    if power is None:
        return signal.relu()
    knee = power ** (-1 / (power - 1))
    # The clamp keeps negative numbers out of the power, whose gradient would be NaN.
    curve = signal.clamp(0, knee) ** power
    return torch.where(signal > knee, signal - knee + knee**power, curve)


class _SymmetricProduct(torch.autograd.Function):
    """A sparse product whose backward pass reuses the matrix.

    torch transposes a CSR matrix anew in each backward pass, which takes longer than the product.
    """

    @staticmethod
    def forward(context: Any, matrix: Tensor, signal: Tensor) -> Tensor:
        context.matrix = matrix
        return matrix @ signal.contiguous()

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor]:
        return None, propagate(context.matrix, gradients[0])


def propagate(adjacency: Tensor, signal: Tensor) -> Tensor:
    """`adjacency @ signal`, for a symmetric `adjacency` that needs no gradient."""
    product: Tensor = _SymmetricProduct.apply(adjacency, signal)  # type: ignore[no-untyped-call]
    return product


class _Symmetric:
    def message_and_aggregate(self, adj_t: Tensor, x: Tensor) -> Tensor:
        return propagate(adj_t, x)


# PyG's classes are untyped to mypy.
class GCNLayer(_Symmetric, geometric.GCNConv):  # type: ignore[misc]
    """A H W."""

    def __init__(self, inputs: int, outputs: int, bias: bool) -> None:
        super().__init__(inputs, outputs, normalize=False, bias=bias)


class GCNIILayer(_Symmetric, geometric.GCN2Conv):  # type: ignore[misc]
    """((1 - alpha) A H + alpha H0) ((1 - beta) I + beta W)."""

    def __init__(self, width: int, alpha: float, beta: float) -> None:
        super().__init__(width, alpha, normalize=False)
        self.beta = beta


class PageRankLayer(_Symmetric, geometric.APPNP):  # type: ignore[misc]
    """H, smoothed by `hops` steps of personalised PageRank."""

    def __init__(self, hops: int, teleport: float) -> None:
        super().__init__(hops, teleport, normalize=False)


def linear_layer(inputs: int, outputs: int, bias: bool) -> torch.nn.Module:
    """H W, started as PyG starts its graph layers, so that all the models start alike."""
    layer: torch.nn.Module = geometric.Linear(
        inputs, outputs, bias, weight_initializer="glorot", bias_initializer="zeros"
    )
    return layer
