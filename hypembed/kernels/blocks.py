"""Drawing a block of tuples that share their negatives, on the CPU.

A block's *pool* is one draw from the tail weights for each of a tuple's negatives. A head takes
the pool's tail wherever its law allows that tail, and elsewhere draws one from its own law. Either
way the tail has that law, whatever the other tails are, so each tuple has exactly its stated law.

A pair that is not the pool's is its tuple's *own*. So is every positive, and with no pool every
pair. Tuples are taken `LANES` at a time, and a pair's *place* is its number in its tuple, times
`LANES`, plus its tuple's lane.
"""

from typing import NamedTuple

import numpy as np

from hypembed.kernels.compiling import inlined
from hypembed.kernels.lanes import LANES, prefetch
from hypembed.kernels.layout import MOST_BLOCK, aligned_zeros
from hypembed.kernels.sampling import (
    Source,
    draw_pair,
    draw_pool_tail,
    draw_tail,
    kept_head,
    may_take,
    peek,
    side_of,
    uniform,
)
from hypembed.support.arrays import Array

HEAD, TAIL = range(2)
ORIGIN = 2  # of a tuple: its place in the sample, or else the head of its negatives
PLACE = 2  # of an own pair
# With more neighbours than this for each negative, a head searches them for the pool's tails.
LONG_ROW = 16
_BUCKETS_PER_TAIL = 64
_EDGES_AHEAD = 16
# Of a head's neighbours, this many are prefetched.
_NEIGHBORS_AHEAD, _NEIGHBORS_PER_LINE = 192, 16


class Draws(NamedTuple):
    """A thread's random numbers, and what it has drawn with them."""

    state: Array
    positive_state: Array  # a sequence of their own, in which coming edges can be seen
    queues: Array  # the tuples of this block and of the next
    chosen: Array  # those of this block whose heads are on one side
    pool: Array
    # A hash table of chains through the pool. Entries are 1 + a position in it, or 0 for none.
    firsts: Array
    nexts: Array
    own: Array


def empty_draws(seed: int, negatives: int) -> Draws:
    draws = Draws(
        state=aligned_zeros((1,), np.uint64),
        positive_state=aligned_zeros((1,), np.uint64),
        queues=aligned_zeros((2, MOST_BLOCK, 3), np.uint32),
        chosen=aligned_zeros((MOST_BLOCK, 3), np.uint32),
        pool=aligned_zeros((negatives,), np.uint32),
        firsts=aligned_zeros((2 ** (_BUCKETS_PER_TAIL * negatives).bit_length(),), np.uint32),
        nexts=aligned_zeros((negatives,), np.uint32),
        own=aligned_zeros((LANES * (1 + negatives), 3), np.uint32),
    )
    draws.state[0] = seed
    return draws


@inlined
def seed_positives(draws: Draws) -> None:
    """Start their sequence afresh, so that `state` is all that a checkpoint must keep."""
    draws.positive_state[0] = np.uint64(uniform(draws.state) * 2.0**64)


@inlined
def draw_positives(source: Source, draws: Draws, tuples: Array) -> None:
    """On a large graph each look-up misses the cache. A loop for each lets their waits overlap."""
    sample, table, state = source.sample, source.positive, draws.positive_state
    for one in range(len(tuples)):
        if len(sample):
            tuples[one, ORIGIN] = origin = int(uniform(state) * len(sample))
            tuples[one, HEAD], tuples[one, TAIL] = sample[origin, 0, HEAD], sample[origin, 0, TAIL]
        else:
            edge = int(peek(state, _EDGES_AHEAD) * len(table.edge_tails))
            prefetch(table.edge_heads, edge)
            prefetch(table.edge_tails, edge)
            tuples[one, HEAD], tuples[one, TAIL] = draw_pair(table, state)
    if source.keeps_head and not len(sample):
        table, offsets = source.negative, source.pools.offsets
        for one in range(len(tuples)):
            tuples[one, ORIGIN] = head = kept_head(table, int(tuples[one, HEAD]), draws.state)
            stop = min(offsets[head + 1], offsets[head] + _NEIGHBORS_AHEAD)
            for edge in range(offsets[head], stop + _NEIGHBORS_PER_LINE - 1, _NEIGHBORS_PER_LINE):
                prefetch(table.edge_tails, edge)


@inlined
def choose_side(source: Source, draws: Draws, tuples: Array, side: int, shares: bool) -> int:
    """List and count the tuples that can share this side's pool. With no pool, side 0 has all."""
    count = 0
    for one in range(len(tuples)):
        for column in range(3):
            draws.chosen[count, column] = tuples[one, column]
        count += side == (side_of(source.pools, tuples[one, ORIGIN]) if shares else 0)
    return count


@inlined
def draw_pool(source: Source, draws: Draws, side: int) -> None:
    pool, mask = draws.pool, np.uint32(len(draws.firsts) - 1)
    for position in range(len(pool)):
        draws.firsts[pool[position] & mask] = 0
    for position in range(len(pool)):
        pool[position] = draw_pool_tail(source.pools, side, draws.state)
        bucket = pool[position] & mask
        draws.nexts[position], draws.firsts[bucket] = draws.firsts[bucket], position + 1


@inlined
def draw_own_pairs(source: Source, draws: Draws, tuples: Array, shares: bool) -> int:
    """List and count the own pairs of up to `LANES` tuples, with the positives first."""
    own, count = draws.own, len(tuples)
    for lane in range(len(tuples)):
        own[lane, HEAD], own[lane, TAIL] = tuples[lane, HEAD], tuples[lane, TAIL]
        own[lane, PLACE] = lane
        count = _list_own_places(source, draws, int(tuples[lane, ORIGIN]), lane, shares, count)
    for one in range(len(tuples), count):
        place = int(own[one, PLACE])
        pair, origin = place // LANES, int(tuples[place % LANES, ORIGIN])
        if len(source.sample):
            own[one, HEAD] = source.sample[origin, pair, HEAD]
            own[one, TAIL] = source.sample[origin, pair, TAIL]
        elif source.keeps_head:
            own[one, HEAD], own[one, TAIL] = origin, draw_tail(source.negative, origin, draws.state)
        else:
            own[one, HEAD], own[one, TAIL] = draw_pair(source.negative, draws.state)
    return count


@inlined
def _list_own_places(
    source: Source, draws: Draws, head: int, lane: int, shares: bool, count: int
) -> int:
    """Add the places at which a tuple takes no tail from the pool to the first `count`."""
    pool, offsets = draws.pool, source.pools.offsets
    if shares and not source.pools.filtered:
        return count
    if shares and offsets[head + 1] - offsets[head] <= LONG_ROW * len(pool):
        count = _list_matches(draws, np.uint32(head), lane, count)
        for tail in source.negative.edge_tails[offsets[head] : offsets[head + 1]]:
            count = _list_matches(draws, np.uint32(tail), lane, count)
        return count
    for position in range(len(pool)):
        if not (shares and may_take(source, head, int(pool[position]))):
            draws.own[np.uint64(count), PLACE] = (1 + position) * LANES + lane
            count += 1
    return count


@inlined
def _list_matches(draws: Draws, node: np.uint32, lane: int, count: int) -> int:
    pair = draws.firsts[node & np.uint32(len(draws.firsts) - 1)]
    while pair:
        if draws.pool[pair - 1] == node:
            draws.own[np.uint64(count), PLACE] = pair * LANES + lane
            count += 1
        pair = draws.nexts[pair - 1]
    return count
