"""Array types, seeded draws, blocks of rows, and formulas that serve both NumPy and torch."""

import sys
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hypembed.support.errors import check_count

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.integer[Any]]
State: TypeAlias = dict[str, NDArray[Any]]
"""What a part of a run needs to go on exactly. The names belong to the checkpoint format."""
Array: TypeAlias = Any
"""A NumPy array or a torch tensor. Naming torch's type here would load torch."""


def random_stream(seed: int, purpose: str | int = "") -> np.random.Generator:
    """Check the seed, and give its generator for this purpose. Purposes draw independently."""
    key = purpose.encode() if isinstance(purpose, str) else [purpose]
    return np.random.default_rng([check_count("seed", seed, least=0), *key])


def spans(count: int, size: int) -> Iterator[slice]:
    """Consecutive slices that cover `count` rows, `size` at a time and at least one."""
    size = max(1, size)
    for start in range(0, count, size):
        yield slice(start, min(start + size, count))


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
