"""Compressed sparse rows: checking and compressing a list of edges, and spanning forests."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree  # noqa: TID251

from hypembed.support.arrays import NUMBERS_PER_BLOCK, Floats, Integers, spans
from hypembed.support.errors import InputError
from hypembed.support.names import Names

_MOST_WEIGHT = 1e290


def checked_rows(heads: ArrayLike, tails: ArrayLike, count: int) -> tuple[Integers, Integers]:
    first, second = np.asarray(heads), np.asarray(tails)
    if first.ndim != 1 or first.shape != second.shape:
        raise InputError("heads and tails must be two flat sequences of one length")
    for rows in (first, second):
        if rows.size and (rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= count):
            raise InputError(f"heads and tails must be whole numbers from 0 to {count - 1}")
    return first.astype(np.int32, copy=False), second.astype(np.int32, copy=False)


def checked_weights(
    values: ArrayLike, proper: ArrayLike, names: Names, heads: Integers, tails: Integers
) -> Floats:
    remedy = 'mend the weights, or pass `weights="ignore"`'
    try:
        amounts: Floats = np.asarray(values, dtype=np.float64)[np.asarray(proper)]
    except (TypeError, ValueError, IndexError) as error:
        raise InputError(f"each edge needs one number as its weight ({error}): {remedy}") from None
    bad = np.flatnonzero(~(np.isfinite(amounts) & (amounts > 0)))
    if len(bad):
        edge = f"{names[heads[bad[0]]]!r} to {names[tails[bad[0]]]!r}"
        if amounts[bad[0]] == 0 or np.isnan(amounts[bad[0]]):
            remedy = f"pass `drop_zero_weights=True` if such edges are none; or else {remedy}"
        raise InputError(
            f"the edge from {edge} has weight {amounts[bad[0]]:g}, "
            f"but a weight must be finite and above 0: {remedy}"
        )
    if amounts.max(initial=0) > _MOST_WEIGHT:
        raise InputError(
            f"a weight above {_MOST_WEIGHT:g} could overflow when added: scale them down"
        )
    return amounts


def checked_times(times: ArrayLike, proper: ArrayLike) -> Floats:
    try:
        moments: Floats = np.asarray(times, dtype=np.float64)[np.asarray(proper)]
    except (TypeError, ValueError, IndexError) as error:
        raise InputError(f"each edge needs one number as its time ({error})") from None
    if not np.isfinite(moments).all():
        raise InputError("an edge's time is missing or infinite: give each edge a finite one")
    return moments


def merged_repeats(
    keys: Integers, amounts: Floats | None, meaning: str
) -> tuple[Integers, Floats | None]:
    """The distinct keys in rising order, each with the merged amount of its repeats."""
    if amounts is None or not len(keys):
        keys.sort()
        return keys[_differs_from_previous(keys)], None
    order = np.argsort(keys)
    keys, amounts = keys[order], amounts[order]
    opens = _differs_from_previous(keys)
    # Repeats add up in rising order, so that the order of a file's rows cannot change a sum.
    repeated = np.flatnonzero(~(opens & np.append(opens[1:], True)))
    amounts[repeated] = amounts[repeated][np.lexsort((amounts[repeated], keys[repeated]))]
    merge = np.add if meaning == "strength" else np.minimum
    return keys[opens], merge.reduceat(amounts, np.flatnonzero(opens))


def _differs_from_previous(keys: Integers) -> NDArray[np.bool_]:
    return np.append(True, keys[1:] != keys[:-1])[: len(keys)]


def matrix_of_keys(keys: Integers, amounts: Floats | None, count: int) -> "sparse.csr_array[Any]":
    """The matrix with an entry at each key, which is a row times `count` plus a column."""
    offsets = np.searchsorted(keys, np.arange(count + 1) * count).astype(np.int32)
    columns = np.remainder(keys, max(count, 1), out=np.empty(len(keys), np.int32), casting="unsafe")
    data = np.ones(len(keys), dtype=np.int8) if amounts is None else amounts
    return sparse.csr_array((data, columns, offsets), shape=(count, count))


def pair_keys(heads: Integers, tails: Integers, count: int, *, ordered: bool) -> Integers:
    """A row times `count` plus a column for each pair. If not `ordered`, the row is the lesser."""
    keys = (heads if ordered else np.minimum(heads, tails)).astype(np.int64)
    keys *= count
    keys += tails if ordered else np.maximum(heads, tails)
    return keys


def totals_at(rows: Integers, count: int, values: Floats | None = None) -> NDArray[Any]:
    """`np.bincount`, which would copy all the rows to 64 bits, a block at a time."""
    totals = np.zeros(count, np.int64 if values is None else np.float64)
    for span in spans(len(rows), max(count, NUMBERS_PER_BLOCK)):
        totals += np.bincount(rows[span], None if values is None else values[span], count)
    return totals


def find_in_rows(
    offsets: Integers, columns: Integers, rows: Integers, wanted: Integers
) -> Integers:
    """The position of each wanted column within its row, or -1, by a binary search of the row."""
    rows, wanted = np.broadcast_arrays(rows, wanted)
    low, stop = offsets[rows], offsets[rows + 1]
    high = stop
    for _ in range(int((stop - low).max(initial=0)).bit_length()):
        middle = (low + high) // 2
        is_before = columns.take(middle, mode="clip") < wanted
        low, high = np.where(is_before, middle + 1, low), np.where(is_before, high, middle)
    return np.where((low < stop) & (columns.take(low, mode="clip") == wanted), low, -1)


def minimum_forest(costs: "sparse.csr_array[np.float64]") -> "sparse.csr_array[np.float64]":
    """SciPy before 1.17.1 refuses 64-bit indices, and no graph within the limits needs them."""
    narrow = (costs.data, costs.indices.astype(np.int32), costs.indptr.astype(np.int32))
    return sparse.csr_array(minimum_spanning_tree(sparse.csr_array(narrow, shape=costs.shape)))
