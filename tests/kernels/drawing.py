"""The tuples that the CPU's kernel draws, written out in full."""

import numba
import numpy as np

from hypembed.kernels import blocks
from hypembed.kernels.lanes import LANES
from hypembed.training.engines.compiled_engine import tuple_source


def draw_blocks(problem, count, size, shares=True, replaces=True):
    """`count` blocks of `size` tuples, and the random numbers that their negatives took.

    Without `replaces`, a tail that its head may not take is masked with -1.
    """
    draws = blocks.empty_draws(0, problem.law.negatives)
    drawn = np.zeros((count, size, 1 + problem.law.negatives, 2), np.int64)
    shares = shares and problem.law.keeps_head
    _fill(tuple_source(problem), draws, drawn, shares, replaces)
    # The generator adds this constant to its state for each number.
    return drawn, int(draws.state[0]) * pow(0x9E3779B97F4A7C15, -1, 2**64) % 2**64


@numba.njit
def _fill(source, draws, drawn, shares, replaces):
    queue = draws.queues[0, : drawn.shape[1]]
    blocks.seed_positives(draws)
    for block in drawn:
        blocks.draw_positives(source, draws, queue)
        done = 0
        for side in range(len(source.pools.ends)):
            tuples = draws.chosen[: blocks.choose_side(source, draws, queue, side, shares)]
            if shares and len(tuples):
                blocks.draw_pool(source, draws, side)
            for first in range(0, len(tuples), LANES):
                group = tuples[first : first + LANES]
                for lane in range(len(group)):
                    for pair in range(1, block.shape[1]):
                        block[done + lane, pair, 0] = group[lane, blocks.ORIGIN]
                        block[done + lane, pair, 1] = draws.pool[pair - 1]
                for own in draws.own[: blocks.draw_own_pairs(source, draws, group, shares)]:
                    pair, lane = own[blocks.PLACE] // LANES, own[blocks.PLACE] % LANES
                    block[done + lane, pair, 0] = own[blocks.HEAD]
                    block[done + lane, pair, 1] = own[blocks.TAIL] if replaces or not pair else -1
                done += len(group)
