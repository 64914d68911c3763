"""Each pair's score and its weight in the gradient. A block's threads share out a tuple's pairs."""

import math

import numpy as np
from numba import cuda

from hypembed.kernels.cuda import device_function
from hypembed.kernels.cuda.batch import HEAD, TAIL, Batch
from hypembed.kernels.geometry import extent, measure
from hypembed.kernels.layout import VALUE, KernelObjective
from hypembed.kernels.losses import finish, negative_term, pair_weight, thinned
from hypembed.support.arrays import Array

WARP = 32


@device_function
def measure_pairs(
    rows: Array, popularity: Array, objective: KernelObjective, batch: Batch, slot: int
) -> None:
    """Set the `values`, `scores` and `parts` of this thread's pairs."""
    block = cuda.blockIdx.x
    for pair in range(cuda.threadIdx.x, batch.values.shape[1], cuda.blockDim.x):
        head, tail = rows[batch.nodes[slot, HEAD, pair]], rows[batch.nodes[slot, TAIL, pair]]
        total = 0.0
        for position in range(len(objective.factors)):
            factor, parts = objective.factors[position], batch.parts[block, position]
            results = _measure_factor(factor, head, tail)
            parts[0, pair], parts[1, pair], parts[2, pair], parts[3, pair] = results
            total += factor["scale_squared"] * results[0]
        batch.values[block, pair] = score = math.sqrt(total) if objective.root else total
        for side in range(TAIL, TAIL - objective.popular_ends, -1):
            score -= popularity[VALUE, batch.nodes[slot, side, pair]]
        batch.scores[block, pair] = score


@device_function
def _measure_factor(factor: Array, head: Array, tail: Array) -> tuple[float, float, float, float]:
    gap = xx = yy = 0.0
    for column in range(factor["start"], factor["stop"]):
        x, y = head[column], tail[column]
        gap, xx, yy = gap + (x - y) * (x - y), xx + x * x, yy + y * y
    geometry, limit = factor["geometry"], factor["limit"]
    return measure(geometry, gap, extent(geometry, xx, limit), extent(geometry, yy, limit))


@device_function
def weigh_pairs(objective: KernelObjective, chance: float, batch: Batch, slot: int) -> None:
    """Set the `weights` of this thread's pairs, and add to `slopes` and the block's `totals`."""
    block = cuda.blockIdx.x
    values, multipliers = batch.values[block], batch.multipliers[block]
    weights = batch.weights[slot]
    loss, positive_slope, share = _take_slopes(objective, batch.scores[block], multipliers, weights)
    if cuda.threadIdx.x == 0:
        batch.totals[block, 0] += loss
    for pair in range(cuda.threadIdx.x, len(values), cuda.blockDim.x):
        slope = share * weights[pair] if pair else positive_slope
        slope = thinned(slope, objective.faint, chance) * multipliers[pair]
        weights[pair] = weight = pair_weight(objective, slope, values[pair])
        if weight != 0:
            for side in range(TAIL, TAIL - objective.popular_ends, -1):
                cuda.atomic.add(batch.slopes, batch.nodes[slot, side, pair], slope)
            for position in range(len(objective.factors)):
                squared = batch.parts[block, position, 0, pair]
                cuda.atomic.add(batch.totals, (block, 1 + position), weight * squared)


@device_function
def _take_slopes(
    objective: KernelObjective, values: Array, multipliers: Array, slopes: Array
) -> tuple[float, float, float]:
    """Leave the slopes of this thread's negatives in `slopes`, and return what `finish` does."""
    loss, parameter = objective.loss, objective.parameter
    thread, threads = cuda.threadIdx.x, cuda.blockDim.x
    # Each thread's least score, sum of terms and sum of slopes, which every thread then combines.
    shared = cuda.shared.array((3, WARP), np.float64)
    least = math.inf
    for pair in range(thread, len(values), threads):
        least = min(least, values[pair] * multipliers[pair])
    shared[0, thread] = least
    cuda.syncthreads()
    for other in range(threads):
        least = min(least, shared[0, other])
    positive = values[0] * multipliers[0]
    term_sum = slope_sum = 0.0
    for pair in range(thread if thread else threads, len(values), threads):  # all but pair 0
        value = values[pair] * multipliers[pair]
        term, slopes[pair] = negative_term(loss, parameter, value, positive, least)
        term_sum, slope_sum = term_sum + term, slope_sum + slopes[pair]
    shared[1, thread], shared[2, thread] = term_sum, slope_sum
    cuda.syncthreads()
    term_sum = slope_sum = 0.0
    for other in range(threads):
        term_sum, slope_sum = term_sum + shared[1, other], slope_sum + shared[2, other]
    return finish(loss, parameter, positive, least, term_sum, slope_sum)
