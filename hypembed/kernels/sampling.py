"""Drawing tuples from the tables that `hypembed.problem.tables` describes, on the CPU or CUDA."""

from typing import NamedTuple

import numpy as np

from hypembed.kernels.compiling import inlined
from hypembed.problem.tables import PairTable
from hypembed.support.arrays import Array

_STRIDE = np.uint64(0x9E3779B97F4A7C15)


class Pools(NamedTuple):
    """What it takes to draw the tails that a block shares, and to tell which a head may take."""

    ends: Array  # for the heads of each side, the running weight of the tails on the other
    even: bool  # whether there is one side, and all tails are equally likely
    sides: Array  # of each node, or empty
    filtered: bool  # whether a head may take neither itself nor a neighbour
    offsets: Array  # where each head's edges start


class Source(NamedTuple):
    """Where tuples come from: `sample` if it has any, and otherwise the two laws."""

    positive: PairTable
    negative: PairTable
    keeps_head: bool
    pools: Pools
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
def side_of(pools: Pools, node: int) -> int:
    return int(pools.sides[node]) if len(pools.sides) else 0


@inlined
def draw_pool_tail(pools: Pools, side: int, state: Array) -> int:
    """A tail for the heads of this side to share."""
    ends = pools.ends[side]
    position = int(uniform(state) * ends[-1])
    return position if pools.even else _locate(ends, 0, len(ends), position)


@inlined
def may_take(source: Source, head: int, tail: int) -> bool:
    """Whether the head's law allows this tail from its side's pool."""
    if not source.pools.filtered:
        return True
    start, stop = source.pools.offsets[head], source.pools.offsets[head + 1]
    after = _locate(source.negative.edge_tails, start, stop, tail)
    return tail != head and (after == start or source.negative.edge_tails[after - 1] != tail)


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
