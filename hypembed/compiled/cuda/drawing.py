"""Drawing a tuple with all of a block's threads at once.

Every pair of a run has a stretch of one random sequence to itself, which a thread jumps to. So
the device stores no generator, and what is drawn does not depend on how the threads are laid out.
"""

import numpy as np
from numba import cuda

from hypembed.compiled.cuda.batch import HEAD, TAIL
from hypembed.compiled.cuda.compiling import device_function
from hypembed.compiled.drawing import Source, draw_pair, draw_tail, jumped, kept_head, uniform
from hypembed.support.arrays import Array

# A pair takes at most three numbers, and the positive two more for the whole tuple.
_NUMBERS_A_PAIR = 5


@device_function
def draw_tuple(source: Source, seed: int, number: int, nodes: Array) -> tuple[int, float]:
    """Fill this thread's columns of `nodes` with the run's tuple `number`.

    Returns its place in the sample, if there is one, and the chance that `thinned` takes. Every
    thread draws those and the positive alike, which in lockstep costs no more than one doing so.
    """
    pairs, state = nodes.shape[1], cuda.local.array(1, np.uint64)
    state[0] = jumped(seed, number * pairs * _NUMBERS_A_PAIR)
    chance = uniform(state)
    if len(source.sample):
        origin = int(uniform(state) * len(source.sample))
        for pair in range(cuda.threadIdx.x, pairs, cuda.blockDim.x):
            nodes[HEAD, pair] = source.sample[origin, pair, HEAD]
            nodes[TAIL, pair] = source.sample[origin, pair, TAIL]
        return origin, chance
    head, tail = draw_pair(source.positive, state)
    kept = kept_head(source.negative, head, state) if source.keeps_head else head
    for pair in range(cuda.threadIdx.x, pairs, cuda.blockDim.x):
        state[0] = jumped(seed, (number * pairs + pair) * _NUMBERS_A_PAIR)
        if pair == 0:
            nodes[HEAD, pair], nodes[TAIL, pair] = head, tail
        elif source.keeps_head:
            nodes[HEAD, pair], nodes[TAIL, pair] = kept, draw_tail(source.negative, kept, state)
        else:
            nodes[HEAD, pair], nodes[TAIL, pair] = draw_pair(source.negative, state)
    return 0, chance
