"""Drawing a tuple with all of a block's threads at once.

A run has one random sequence, and each of its pairs owns a fixed span of that sequence, to which
a thread can jump. So the device stores no generator, and the draws do not depend on how many
threads or blocks there are. Tuples that follow each other share a pool of negatives, as
`kernels.blocks` describes, by reading the same number of the first one's span.
"""

import numpy as np
from numba import cuda

from hypembed.kernels.cuda import device_function
from hypembed.kernels.cuda.batch import HEAD, TAIL
from hypembed.kernels.sampling import (
    Source,
    draw_pair,
    draw_pool_tail,
    draw_tail,
    jumped,
    kept_head,
    may_take,
    side_of,
    uniform,
)
from hypembed.problem.tables import PathPool
from hypembed.support.arrays import Array

# A pair takes at most three numbers. The first pair's span holds two more, for the whole tuple, and
# the last number of any other's is for the pool.
_NUMBERS_PER_PAIR = 5


@device_function
def draw_tuple(
    source: Source,
    paths: PathPool,
    seed: int,
    number: int,
    sharers: int,
    nodes: Array,
    multipliers: Array,
) -> float:
    """Fill this thread's columns of `nodes` and `multipliers` with the run's tuple `number`.

    It comes from the paths if there are any, else from the sample, else from the laws. What the
    pairs have in common is drawn by every thread alike, so no thread waits for another. Returns
    the `chance` that `thinned` takes. A pool serves `sharers` tuples.
    """
    pairs, state = len(multipliers), cuda.local.array(1, np.uint64)
    state[0] = jumped(seed, number * pairs * _NUMBERS_PER_PAIR)
    chance = uniform(state)
    if len(paths.sources):
        _draw_paths(paths, state, nodes, multipliers)
    elif len(source.sample):
        _draw_from_sample(source, state, nodes, multipliers)
    else:
        _draw_from_laws(source, seed, number, sharers, state, nodes, multipliers)
    return chance


@device_function
def _draw_paths(paths: PathPool, state: Array, nodes: Array, multipliers: Array) -> None:
    """One of the pool's sources as the head, and other nodes of its component as the tails."""
    chosen = int(uniform(state) * len(paths.sources))
    head, first = paths.sources[chosen], state[0]
    start, own, stop = paths.places[head, 0], paths.places[head, 1], paths.places[head, 2]
    for pair in range(cuda.threadIdx.x, len(multipliers), cuda.blockDim.x):
        state[0] = jumped(first, pair)
        place = start + int(uniform(state) * (stop - start - 1))
        tail = paths.members[place + int(place >= own)]
        length = np.float64(paths.lengths[chosen, tail])
        nodes[HEAD, pair], nodes[TAIL, pair] = head, tail
        multipliers[pair] = 1 / (length * length if paths.power == 2 else length)


@device_function
def _draw_from_sample(source: Source, state: Array, nodes: Array, multipliers: Array) -> None:
    chosen = int(uniform(state) * len(source.sample))
    for pair in range(cuda.threadIdx.x, len(multipliers), cuda.blockDim.x):
        nodes[HEAD, pair] = source.sample[chosen, pair, HEAD]
        nodes[TAIL, pair] = source.sample[chosen, pair, TAIL]
        multipliers[pair] = source.multipliers[chosen, pair] if len(source.multipliers) else 1.0


@device_function
def _draw_from_laws(
    source: Source,
    seed: int,
    number: int,
    sharers: int,
    state: Array,
    nodes: Array,
    multipliers: Array,
) -> None:
    pairs = len(multipliers)
    head, tail = draw_pair(source.positive, state)
    kept = kept_head(source.negative, head, state) if source.keeps_head else head
    for pair in range(cuda.threadIdx.x, pairs, cuda.blockDim.x):
        state[0] = own = jumped(seed, (number * pairs + pair) * _NUMBERS_PER_PAIR)
        multipliers[pair] = 1.0
        if pair == 0:
            nodes[HEAD, pair], nodes[TAIL, pair] = head, tail
        elif source.keeps_head:
            first = number - number % sharers
            state[0] = jumped(seed, (first * pairs + pair + 1) * _NUMBERS_PER_PAIR - 1)
            shared = draw_pool_tail(source.pools, side_of(source.pools, kept), state)
            if not may_take(source, kept, shared):
                state[0] = own
                shared = draw_tail(source.negative, kept, state)
            nodes[HEAD, pair], nodes[TAIL, pair] = kept, shared
        else:
            nodes[HEAD, pair], nodes[TAIL, pair] = draw_pair(source.negative, state)
