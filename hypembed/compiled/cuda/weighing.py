"""Each pair's dissimilarity and its weight in the gradient, with a block's threads on the pairs."""

import math

import numpy as np
from numba import cuda

from hypembed.compiled.cuda.batch import HEAD, TAIL, Batch
from hypembed.compiled.cuda.compiling import device_function
from hypembed.compiled.geometry import extent, measure
from hypembed.compiled.layout import Objective
from hypembed.compiled.slopes import finish, negative_term, pair_weight, thinned
from hypembed.support.arrays import Array

WARP = 32


@device_function
def measure_pairs(rows: Array, objective: Objective, batch: Batch, one: int) -> None:
    """Set this thread's `values` and `parts` of tuple `one`."""
    for pair in range(cuda.threadIdx.x, batch.values.shape[1], cuda.blockDim.x):
        head, tail = rows[batch.nodes[one, HEAD, pair]], rows[batch.nodes[one, TAIL, pair]]
        total = 0.0
        for position in range(len(objective.factors)):
            factor, parts = objective.factors[position], batch.parts[one, position]
            results = _measure_factor(factor, head, tail)
            parts[0, pair], parts[1, pair], parts[2, pair], parts[3, pair] = results
            total += factor["scale_squared"] * results[0]
        batch.values[one, pair] = math.sqrt(total) if objective.root else total


@device_function
def _measure_factor(factor: Array, head: Array, tail: Array) -> tuple[float, float, float, float]:
    gap = xx = yy = 0.0
    for column in range(factor["start"], factor["stop"]):
        x, y = head[column], tail[column]
        gap, xx, yy = gap + (x - y) * (x - y), xx + x * x, yy + y * y
    geometry, limit = factor["geometry"], factor["limit"]
    return measure(geometry, gap, extent(geometry, xx, limit), extent(geometry, yy, limit))


@device_function
def weigh_pairs(
    objective: Objective, multipliers: Array, origin: int, chance: float, batch: Batch, one: int
) -> None:
    """Set this thread's `weights` of tuple `one`, and add to the `totals`."""
    values, weights = batch.values[one], batch.weights[one]
    total, positive_slope, share = _take_slopes(objective, multipliers, origin, values, weights)
    if cuda.threadIdx.x == 0:
        batch.totals[one, 0] += total
    for pair in range(cuda.threadIdx.x, len(values), cuda.blockDim.x):
        slope = share * weights[pair] if pair else positive_slope
        slope = thinned(slope, objective.faint, chance) * _multiplier(multipliers, origin, pair)
        weights[pair] = weight = pair_weight(objective, slope, values[pair])
        if weight != 0:
            for position in range(len(objective.factors)):
                squared = batch.parts[one, position, 0, pair]
                cuda.atomic.add(batch.totals, (one, 1 + position), weight * squared)


@device_function
def _take_slopes(
    objective: Objective, multipliers: Array, origin: int, values: Array, slopes: Array
) -> tuple[float, float, float]:
    """Leave this thread's negatives' slopes in `slopes`, and return what `finish` does."""
    loss, parameter = objective.loss, objective.parameter
    thread, threads = cuda.threadIdx.x, cuda.blockDim.x
    # Each thread's least value, sum of terms and sum of slopes, for all of them to combine.
    shared = cuda.shared.array((3, WARP), np.float64)
    least = math.inf
    for pair in range(thread, len(values), threads):
        least = min(least, values[pair] * _multiplier(multipliers, origin, pair))
    shared[0, thread] = least
    cuda.syncthreads()
    for other in range(threads):
        least = min(least, shared[0, other])
    positive = values[0] * _multiplier(multipliers, origin, 0)
    term_sum = slope_sum = 0.0
    for pair in range(thread if thread else threads, len(values), threads):
        value = values[pair] * _multiplier(multipliers, origin, pair)
        term, slopes[pair] = negative_term(loss, parameter, value, positive, least)
        term_sum, slope_sum = term_sum + term, slope_sum + slopes[pair]
    shared[1, thread], shared[2, thread] = term_sum, slope_sum
    cuda.syncthreads()
    term_sum = slope_sum = 0.0
    for other in range(threads):
        term_sum, slope_sum = term_sum + shared[1, other], slope_sum + shared[2, other]
    return finish(loss, parameter, positive, least, term_sum, slope_sum)


@device_function
def _multiplier(multipliers: Array, origin: int, pair: int) -> float:
    return float(multipliers[origin, pair]) if len(multipliers) else 1.0
