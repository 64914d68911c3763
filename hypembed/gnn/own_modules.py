"""A user's own torch module in place of an architecture: how it is made, named and called."""

import copy
import inspect
from collections.abc import Callable
from typing import Any, TypeAlias

import torch
from torch import Tensor, nn
from torch_geometric.data import Data

from hypembed.bounds.gnn.architecture import Architecture, as_architecture
from hypembed.gnn.in_space import SpaceClassifier, SpaceModel, plain_edges
from hypembed.gnn.models import Network, build_model
from hypembed.graphs.node_data import NodeData
from hypembed.support.errors import InputError
from hypembed.support.machine import check_memory

ModelLike: TypeAlias = Architecture | str | nn.Module | Callable[[int, int], nn.Module]
"""An architecture or its name, a module, or what makes one from (features, classes)."""


def resolved(model: ModelLike, hidden: int = 64, power: float | None = None) -> ModelLike:
    """The model that a name stands for: a network in a space if it has a slash."""
    if not isinstance(model, str):
        return model
    if "/" in model:
        return SpaceModel.parse(model, hidden)
    if (kind := model.strip().lower()) in ("mlp", "hgcn"):
        raise InputError(f"unknown model {model!r}: give it a space, as in {kind}/H16")
    return Architecture.parse(model, hidden=hidden, power=power)


def known_architecture(model: ModelLike) -> Architecture | None:
    """None for a user's module, even one from `build_model`: its weights may have seen labels."""
    return None if isinstance(model, nn.Module) or callable(model) else as_architecture(model)


def model_name(model: ModelLike) -> str:
    if isinstance(model, SpaceModel):
        return model.name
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
    if isinstance(module, Network | SpaceClassifier):
        return data.tensors(device), {}
    # Dropout and most other layers refuse a sparse matrix.
    check_memory(
        4 * data.node_count * data.feature_count, "a module of your own needs fewer features"
    )
    features, adjacency = data.tensors(device)
    features, parameters = features.to_dense(), inspect.signature(module.forward).parameters
    names = list(parameters)
    if names[:1] == ["data"]:
        return (Data(features, **_edges(adjacency)),), {}
    if "edge_index" in names:
        return (features,), {key: one for key, one in _edges(adjacency).items() if key in names}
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


def _edges(adjacency: Tensor) -> dict[str, Tensor]:
    return dict(zip(("edge_index", "edge_weight"), plain_edges(adjacency), strict=True))
