"""The networks of Tang and Liu's equations 7, 9, 12, 13 and 14, and GAT.

Each maps the features and the normalised adjacency of `NodeData.tensors` to a row of class
scores for each node. The softmax is left to the loss.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric import nn as geometric

from hypembed.bounds.gnn.architecture import Architecture, as_architecture
from hypembed.graphs.filters import pagerank_coefficients
from hypembed.support.errors import InputError, check_count

_ATTENTION_HEADS = 8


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


def linear_layer(inputs: int, outputs: int, bias: bool) -> nn.Module:
    """H W, started as PyG starts its graph layers, so that all the models start alike."""
    layer: nn.Module = geometric.Linear(
        inputs, outputs, bias, weight_initializer="glorot", bias_initializer="zeros"
    )
    return layer


class Network(nn.Module):
    """A model that keeps the description that it was built from. `build_model` makes one."""

    def __init__(self, architecture: Architecture, features: int) -> None:
        super().__init__()
        self.architecture = architecture
        self.feature_count = features

    def forward(self, features: Tensor, adjacency: Tensor) -> Tensor:
        """A row of class scores for each node, from the two results of `NodeData.tensors`."""
        check_adjacency(adjacency, len(features))
        check_features(self, features.shape[1])
        return self._scores(features, adjacency)

    def _scores(self, features: Tensor, adjacency: Tensor) -> Tensor:
        raise NotImplementedError

    def _activate(self, signal: Tensor) -> Tensor:
        return activate(signal, self.architecture.power)


def check_adjacency(adjacency: Tensor, nodes: int) -> None:
    # PyG's layers would take an edge_index, and quietly sum over it with no normalisation.
    if not adjacency.is_floating_point() or adjacency.shape != (nodes, nodes):
        raise InputError(
            "a network takes the normalised adjacency matrix, not an edge_index: "
            "call model(*load_data(data).tensors())"
        )


def check_features(network: Network, count: int) -> None:
    if count != network.feature_count:
        raise InputError(
            f"the network takes {network.feature_count:,} features per node, but the data has "
            f"{count:,}: pass the data that it was built for"
        )


class _Stack(Network):
    """Graph layers with an activation between each two."""

    layers: nn.ModuleList

    def _scores(self, features: Tensor, adjacency: Tensor) -> Tensor:
        signal: Tensor = self.layers[0](features, adjacency)
        for layer in self.layers[1:]:
            signal = layer(self._activate(signal), adjacency)
        return signal


class GCN(_Stack):
    """A sigma(A X W1) W2, at depth 2."""

    def __init__(self, architecture: Architecture, features: int, classes: int) -> None:
        super().__init__(architecture, features)
        widths = [features, *[architecture.hidden] * (architecture.depth - 1), classes]
        self.layers = nn.ModuleList(
            GCNLayer(inputs, outputs, architecture.bias) for inputs, outputs in pairwise(widths)
        )


class GAT(_Stack):
    """Attention over the edges, whose weights it ignores. Up to 8 heads share the hidden width."""

    def __init__(self, architecture: Architecture, features: int, classes: int) -> None:
        super().__init__(architecture, features)
        hidden = architecture.hidden
        heads = math.gcd(hidden, _ATTENTION_HEADS)
        widths = [features, *[hidden] * (architecture.depth - 1)]
        options = {"add_self_loops": False, "bias": architecture.bias}
        self.layers = nn.ModuleList(
            geometric.GATConv(inputs, hidden // heads, heads, **options) for inputs in widths[:-1]
        )
        self.layers.append(geometric.GATConv(widths[-1], classes, **options))

    def _scores(self, features: Tensor, adjacency: Tensor) -> Tensor:
        return super()._scores(features, adjacency.to_sparse_coo().indices())


class _WithTwoMatrices(Network):
    """A network with a matrix from the features to the hidden width, and one to the classes."""

    def __init__(self, architecture: Architecture, features: int, classes: int) -> None:
        super().__init__(architecture, features)
        self.first = linear_layer(features, architecture.hidden, architecture.bias)
        self.last = linear_layer(architecture.hidden, classes, architecture.bias)

    def _perceptron(self, features: Tensor) -> Tensor:
        return self._activate(self.last(self._activate(self.first(features))))


class GCNII(_WithTwoMatrices):
    """H0 = sigma(X W0), then layers that each return to H0, then a last matrix."""

    def __init__(self, architecture: Architecture, features: int, classes: int) -> None:
        super().__init__(architecture, features, classes)
        self.layers = nn.ModuleList(
            GCNIILayer(architecture.hidden, *shares) for shares in architecture.layer_shares
        )

    def _scores(self, features: Tensor, adjacency: Tensor) -> Tensor:
        signal = initial = self._activate(self.first(features))
        for layer in self.layers:
            signal = self._activate(layer(signal, initial, adjacency))
        scores: Tensor = self.last(signal)
        return scores


class SGC(_WithTwoMatrices):
    """A^K X W1 W2. PyG's layer has one matrix, and its A^K X would make the features dense."""

    def _scores(self, features: Tensor, adjacency: Tensor) -> Tensor:
        signal: Tensor = self.last(self.first(features))
        for _ in range(self.architecture.depth):
            signal = propagate(adjacency, signal)
        return signal


class APPNP(_WithTwoMatrices):
    """g(A) sigma(sigma(X W1) W2), where g is personalised PageRank."""

    def __init__(self, architecture: Architecture, features: int, classes: int) -> None:
        super().__init__(architecture, features, classes)
        self.smooth = PageRankLayer(architecture.depth, architecture.teleport)

    def _scores(self, features: Tensor, adjacency: Tensor) -> Tensor:
        scores: Tensor = self.smooth(self._perceptron(features), adjacency)
        return scores


class GPRGNN(_WithTwoMatrices):
    """APPNP whose filter's coefficients are learnt."""

    def __init__(self, architecture: Architecture, features: int, classes: int) -> None:
        super().__init__(architecture, features, classes)
        start = pagerank_coefficients(architecture.teleport, architecture.depth)
        self.coefficients = nn.Parameter(torch.tensor(start))

    def _scores(self, features: Tensor, adjacency: Tensor) -> Tensor:
        signal = self._perceptron(features)
        scores = self.coefficients[0] * signal
        for coefficient in self.coefficients[1:]:
            signal = propagate(adjacency, signal)
            scores = scores + coefficient * signal
        return scores


FAMILIES = {"gcn": GCN, "gcnii": GCNII, "sgc": SGC, "appnp": APPNP, "gprgnn": GPRGNN, "gat": GAT}


def build_model(
    model: Architecture | str, features: int, classes: int, *, seed: int = 0
) -> Network:
    """A network with fresh weights, on the CPU. torch's global random state is left as it was."""
    architecture = as_architecture(model)
    features = check_count("features", features)
    classes = check_count("classes", classes, least=2)
    with seeded(seed):
        network: Network = FAMILIES[architecture.family](architecture, features, classes)
    return network


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Fix what torch draws on the CPU, and put its global state back afterwards."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(check_count("seed", seed, least=0))
        yield
