"""Drawing one tuple from the tables that `hypembed.sampling.tables` describes."""

from typing import NamedTuple

import numpy as np

from hypembed.arrays import Array
from hypembed.sampling.tables import PairTable
from hypembed.training.compiled.compiling import inlined


class Source(NamedTuple):
    """Where tuples come from: `sample` if it has any, and otherwise the two laws."""

    positive: PairTable
    negative: PairTable
    keeps_head: bool
    sample: Array


@inlined
def uniform(state: Array) -> float:
    """The next number in [0, 1) from Steele, Lea and Flood's SplitMix64."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = state[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return float(np.int64(bits >> np.uint64(11))) * 2.0**-53


@inlined
def draw_tuple(source: Source, state: Array, heads: Array, tails: Array) -> None:
    """Fill `heads` and `tails` with a positive pair and then its negatives."""
    if len(source.sample):
        chosen = int(uniform(state) * len(source.sample))
        for pair in range(len(heads)):
            heads[pair] = source.sample[chosen, pair, 0]
            tails[pair] = source.sample[chosen, pair, 1]
        return
    heads[0], tails[0] = _draw_pair(source.positive, state)
    negative = source.negative
    if not source.keeps_head:
        for pair in range(1, len(heads)):
            heads[pair], tails[pair] = _draw_pair(negative, state)
        return
    head = int(heads[0])
    if negative.open_weights[head] == 0:
        head = _locate(negative.head_ends, 0, len(negative.head_ends), uniform(state))
    for pair in range(1, len(heads)):
        heads[pair], tails[pair] = head, _draw_tail(negative, head, state)


@inlined
def _draw_pair(table: PairTable, state: Array) -> tuple[int, int]:
    if uniform(state) >= table.edge_share:
        head = _locate(table.head_ends, 0, len(table.head_ends), uniform(state))
        return head, _draw_tail(table, head, state)
    if table.even_edges:
        edge = int(uniform(state) * len(table.edge_tails))
    else:
        edge = _locate(table.edge_ends, 0, len(table.edge_ends), uniform(state))
    return int(table.edge_heads[edge]), int(table.edge_tails[edge])


@inlined
def _draw_tail(table: PairTable, head: int, state: Array) -> int:
    position = int(uniform(state) * table.open_weights[head])
    start, stop = table.skip_offsets[head], table.skip_offsets[head + 1]
    passed = _locate(table.skip_keys, start, stop, head * table.tail_ends[-1] + position)
    position += int(table.skipped[passed] - table.skipped[start])
    if table.even_tails:
        return position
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
