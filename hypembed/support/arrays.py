"""Array types, and the little that lets one formula serve NumPy arrays and torch tensors."""

import sys
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.integer[Any]]
State: TypeAlias = dict[str, NDArray[Any]]
"""What a part of a run needs to go on exactly. The names belong to the checkpoint format."""
Array: TypeAlias = Any
"""A NumPy array or a torch tensor. Naming torch's type here would load torch."""


def namespace(array: Array) -> Any:
    """The module, `numpy` or `torch`, whose functions work on `array`."""
    torch = sys.modules.get("torch")
    return torch if torch is not None and isinstance(array, torch.Tensor) else np


def norm(vectors: Array) -> Array:
    """The Euclidean length along the last axis. In torch, its gradient at zero is zero."""
    return namespace(vectors).linalg.vector_norm(vectors, axis=-1)


def dot(first: Array, second: Array) -> Array:
    """The inner product along the last axis, which is kept so that the result broadcasts."""
    return (first * second).sum(axis=-1, keepdims=True)


def join(parts: Sequence[Array]) -> Array:
    """The parts side by side along the last axis."""
    return parts[0] if len(parts) == 1 else namespace(parts[0]).concatenate(parts, axis=-1)


def shortened(vectors: Array, most: float) -> Array:
    """The vectors, with any that is longer than `most` scaled down to that length."""
    return vectors * (most / norm(vectors).clip(min=most))[..., None]
