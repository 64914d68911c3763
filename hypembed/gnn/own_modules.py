"""A user's own torch module in place of an architecture: how it is made, named and called."""

import copy
import inspect
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch_geometric.data import Data

from hypembed.bounds.gnn.architecture import Architecture, as_architecture
from hypembed.gnn.models import Network, build_model
from hypembed.graphs.node_data import NodeData
from hypembed.support.errors import InputError
from hypembed.support.machine import check_memory

ModelLike: TypeAlias = Architecture | str | nn.Module | Callable[[int, int], nn.Module]
"""An architecture or its name, a module, or what makes one from (features, classes)."""


def known_architecture(model: ModelLike) -> Architecture | None:
    """None for a user's module, even one from `build_model`: its weights may have seen labels."""
    return None if isinstance(model, nn.Module) or callable(model) else as_architecture(model)


def model_name(model: ModelLike) -> str:
    if (architecture := known_architecture(model)) is not None:
        return architecture.name
    return getattr(model, "__name__", type(model).__name__)


def initial_module(model: ModelLike, data: NodeData, seed: int) -> nn.Module:
    """The module that training starts from. The caller's own is left as it is."""
    if isinstance(model, nn.Module):
        module = copy.deepcopy(model)
    elif callable(model):
        module = model(data.feature_count, data.class_count)
    else:
        return build_model(model, data.feature_count, data.class_count, seed=seed)
    if not isinstance(module, nn.Module):
        raise InputError(
            f"{model_name(model)} returned a {type(module).__name__}: given the numbers of "
            "features and of classes, it must return a torch module"
        )
    if not any(block.requires_grad for block in module.parameters()):
        raise InputError(f"{model_name(model)} has no weight to train: leave some unfrozen")
    return module


def module_inputs(
    module: nn.Module, data: NodeData, device: torch.device
) -> tuple[tuple[Any, ...], dict[str, Tensor]]:
    """The positional and keyword arguments that `forward` asks for, told by their names."""
    if isinstance(module, Network):
        return data.tensors(device), {}
    # Dropout and most other layers refuse a sparse matrix.
    check_memory(
        4 * data.node_count * data.feature_count, "a module of your own needs fewer features"
    )
    features, adjacency = data.tensors(device)
    features, parameters = features.to_dense(), inspect.signature(module.forward).parameters
    names = list(parameters)
    if names[:1] == ["data"]:
        return (Data(features, **_edges(data, device)),), {}
    if "edge_index" in names:
        return (features,), {key: one for key, one in _edges(data, device).items() if key in names}
    takes_matrix = len(names) > 1 and _wants_adjacency(parameters[names[1]])
    return ((features, adjacency) if takes_matrix else (features,)), {}


def _wants_adjacency(second: inspect.Parameter) -> bool:
    """An optional argument, such as the `batch` of PyG's `MLP`, is left to its default."""
    required = second.default is second.empty and second.kind is second.POSITIONAL_OR_KEYWORD
    return required or second.name.startswith("adj")


def check_scores(scores: object, name: str, data: NodeData) -> None:
    shape = (data.node_count, data.class_count)
    if not isinstance(scores, Tensor) or scores.shape != shape:
        found = tuple(scores.shape) if isinstance(scores, Tensor) else type(scores).__name__
        raise InputError(
            f"{name} must return a score for each node and class, a tensor of shape {shape}, "
            f"not {found}: check its last layer"
        )


def _edges(data: NodeData, device: torch.device) -> dict[str, Tensor]:
    """The edges as PyG's layers take them: in both orders, with no loop and no normalisation."""
    entries = sparse.coo_array(data.adjacency)
    proper = entries.row != entries.col
    ends = np.stack([entries.row[proper], entries.col[proper]])
    # Each loop had weight 1, so the diagonal holds the squares of the normalising factors.
    weights = entries.data[proper] / np.sqrt(data.adjacency.diagonal()[ends].prod(axis=0))
    return {
        "edge_index": torch.as_tensor(ends, dtype=torch.int64, device=device),
        "edge_weight": torch.as_tensor(weights, dtype=torch.float32, device=device),
    }
