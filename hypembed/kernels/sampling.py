"""Drawing tuples from the tables that `hypembed.problem.tables` describes, on the CPU or CUDA."""

from typing import NamedTuple

import numpy as np

from hypembed.kernels.compiling import inlined
from hypembed.kernels.lanes import LANES, count_at_most
from hypembed.problem.tables import PairTable
from hypembed.support.arrays import Array

_STRIDE = np.uint64(0x9E3779B97F4A7C15)
# Up to this many excluded tails, a linear scan is quicker than a binary search.
SHORT_ROW = 256
# A loop over at least this many negatives fills the vector unit.
_MANY_TAILS = 16


class Source(NamedTuple):
    """Where tuples come from: `sample` if it has any, and otherwise the two laws."""

    positive: PairTable
    negative: PairTable
    keeps_head: bool
    sample: Array
    multipliers: Array  # of the dissimilarity of each of the sample's pairs, or empty


@inlined
def uniform(state: Array) -> float:
    """The next number in [0, 1) from Steele, Lea and Flood's SplitMix64."""
    state[0] += _STRIDE
    return _scrambled(state[0])


@inlined
def peek(state: Array, count: int) -> float:
    """What `uniform` will give when it is called for the `count`th time from now."""
    return _scrambled(state[0] + np.uint64(count) * _STRIDE)


@inlined
def jumped(seed: int, count: int) -> np.uint64:
    """The state that `count` numbers lead to from `seed`."""
    return np.uint64(seed) + np.uint64(count) * _STRIDE


@inlined
def _scrambled(bits: np.uint64) -> float:
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return float(np.int64(bits >> np.uint64(11))) * 2.0**-53


@inlined
def draw_positives(
    source: Source, state: Array, heads: Array, tails: Array, origins: Array
) -> None:
    """Fill the first column of `heads` and `tails`, which have a row for each tuple.

    `origins` gets each tuple's place in the sample, if there is one.
    """
    sample = source.sample
    for one in range(len(heads)):
        if len(sample):
            origins[one] = origin = int(uniform(state) * len(sample))
            heads[one, 0], tails[one, 0] = sample[origin, 0, 0], sample[origin, 0, 1]
        else:
            heads[one, 0], tails[one, 0] = draw_pair(source.positive, state)


@inlined
def draw_negatives(
    source: Source, state: Array, heads: Array, tails: Array, origins: Array
) -> None:
    """Fill the other columns, after `draw_positives`."""
    table, sample, pairs = source.negative, source.sample, heads.shape[1]
    for one in range(len(heads)):
        if len(sample):
            for pair in range(1, pairs):
                heads[one, pair] = sample[origins[one], pair, 0]
                tails[one, pair] = sample[origins[one], pair, 1]
        elif source.keeps_head:
            head = kept_head(table, int(heads[one, 0]), state)
            for pair in range(1, pairs):
                heads[one, pair] = head
            _draw_tails(table, head, state, tails[one, 1:])
        else:
            for pair in range(1, pairs):
                heads[one, pair], tails[one, pair] = draw_pair(table, state)


@inlined
def kept_head(table: PairTable, head: int, state: Array) -> int:
    """The head of a tuple's negatives: the positive's, unless that has no tail to take."""
    if table.open_weights[head] == 0:
        return _locate(table.head_ends, 0, len(table.head_ends), uniform(state))
    return head


@inlined
def draw_pair(table: PairTable, state: Array) -> tuple[int, int]:
    if table.edge_share < 1 and uniform(state) >= table.edge_share:
        head = _locate(table.head_ends, 0, len(table.head_ends), uniform(state))
        return head, draw_tail(table, head, state)
    if table.even_edges:
        edge = int(uniform(state) * len(table.edge_tails))
    else:
        edge = _locate(table.edge_ends, 0, len(table.edge_ends), uniform(state))
    return int(table.edge_heads[edge]), int(table.edge_tails[edge])


@inlined
def _draw_tails(table: PairTable, head: int, state: Array, tails: Array) -> None:
    start, stop = table.skip_offsets[head], table.skip_offsets[head + 1]
    if not table.even_tails or stop - start > SHORT_ROW:
        for pair in range(len(tails)):
            tails[pair] = draw_tail(table, head, state)
        return
    # The usual case. Loops with no search and no carried state run on the vector unit.
    counter, open_weight = state[0], float(table.open_weights[head])
    for pair in range(len(tails)):
        tails[pair] = int(_scrambled(counter + np.uint64(pair + 1) * _STRIDE) * open_weight)
    state[0] = counter + np.uint64(len(tails)) * _STRIDE
    # Each is now a place among the head's open tails. To make it a node, count the excluded ones
    # before it. The vector unit takes many tails at a time if it can, or else many excluded ones.
    keys, first_key = table.skip_keys, head * table.tail_ends[-1]
    if len(tails) >= _MANY_TAILS or stop + LANES > len(keys):
        for skip in range(start, stop):
            excluded = np.uint32(keys[skip] - first_key + skip - start)
            for pair in range(len(tails)):
                tails[pair] += np.uint32(tails[pair] >= excluded)
        return
    for pair in range(len(tails)):
        key, passed = first_key + tails[pair], 0
        # The last lanes may reach the next head's keys, which are all larger.
        for skip in range(start, stop, LANES):
            passed += count_at_most(keys, skip, key)
        tails[pair] += passed


@inlined
def draw_tail(table: PairTable, head: int, state: Array) -> int:
    position = int(uniform(state) * table.open_weights[head])
    start, stop = table.skip_offsets[head], table.skip_offsets[head + 1]
    passed = _locate(table.skip_keys, start, stop, head * table.tail_ends[-1] + position)
    if table.even_tails:  # Each excluded tail weighs 1, and `skipped` is not filled in.
        return position + int(passed - start)
    position += int(table.skipped[passed] - table.skipped[start])
    return _locate(table.tail_ends, 0, len(table.tail_ends), position)


@inlined
def _locate(ends: Array, start: int, stop: int, value: float) -> int:
    """The first position from `start` whose end is above `value`, or else `stop`.

    The comparisons feed arithmetic, not branches, which random values would keep mispredicting.
    """
    size = stop - start
    if size == 0:
        return start
    while size > 1:
        half = size >> 1
        start += half * (ends[np.uint64(start + half - 1)] <= value)
        size -= half
    return start + int(ends[np.uint64(start)] <= value)
