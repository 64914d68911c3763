"""Array types, seeded draws, blocks of rows, and formulas that serve both NumPy and torch."""

import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from hypembed.support.errors import check_count

Floats: TypeAlias = NDArray[np.float64]
Points: TypeAlias = NDArray[Any]
"""A row for each node, in float64 or, for a large flat model, in float32."""
Integers: TypeAlias = NDArray[np.integer[Any]]
Precision: TypeAlias = type[np.float32] | type[np.float64]
State: TypeAlias = dict[str, NDArray[Any]]
"""What a part of a run needs to go on exactly. The names belong to the checkpoint format."""
Array: TypeAlias = Any
"""A NumPy array or a torch tensor. Naming torch's type here would load torch."""

# Working on so many numbers at a time keeps temporary arrays small, and Python's overhead too.
NUMBERS_PER_BLOCK = 2**18


def random_stream(seed: int, purpose: str | int = "") -> np.random.Generator:
    """Check the seed, and give its generator for this purpose. Purposes draw independently."""
    key = purpose.encode() if isinstance(purpose, str) else [purpose]
    return np.random.default_rng([check_count("seed", seed, least=0), *key])


def spans(count: int, size: int) -> Iterator[slice]:
    """Consecutive slices that cover `count` rows, `size` at a time and at least one."""
    size = max(1, size)
    for start in range(0, count, size):
        yield slice(start, min(start + size, count))


def row_spans(array: Array) -> Iterator[slice]:
    """Slices that cover a matrix's rows, a block of numbers at a time."""
    return spans(len(array), NUMBERS_PER_BLOCK // max(1, array.shape[1]))


def ragged_spans(offsets: Integers) -> Iterator[slice]:
    """The same for rows of any lengths, which start at `offsets`. No row is split."""
    start = 0
    while start < len(offsets) - 1:
        beyond = int(np.searchsorted(offsets, offsets[start] + NUMBERS_PER_BLOCK, side="right"))
        stop = max(beyond - 1, start + 1)
        yield slice(start, stop)
        start = stop


def ranges(starts: Integers, lengths: Integers) -> Integers:
    """The runs of whole numbers with these starts and lengths, one after another."""
    shifts = starts - (np.cumsum(lengths) - lengths)
    numbers: Integers = np.repeat(shifts, lengths) + np.arange(lengths.sum())
    return numbers


def map_rows(function: Callable[[Floats], Floats], rows: Points, out: Points) -> Points:
    """Fill `out`, which may be `rows`, with a function of each row. It is computed in float64."""
    for span in row_spans(rows):
        out[span] = function(rows[span].astype(np.float64, copy=False))
    return out


def repeated(value: float, count: int, dtype: DTypeLike = np.float64) -> Array:
    """A read-only array of `count` equal numbers, which takes the memory of one."""
    return np.broadcast_to(np.array(value, dtype), count)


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
