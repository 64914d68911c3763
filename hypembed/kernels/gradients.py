"""The first half of a step: each pair's dissimilarity, and its weight in the gradient."""

import math

from hypembed.kernels.compiling import inlined
from hypembed.kernels.geometry import extent, measure
from hypembed.kernels.lanes import (
    LANES,
    lane_count,
    lane_min,
    lane_sum,
    lane_sums,
    load,
    spread,
    store,
    zero_lanes,
)
from hypembed.kernels.layout import VALUE, KernelObjective, Workspace
from hypembed.kernels.losses import finish, negative_term, pair_weight, thinned
from hypembed.kernels.sampling import uniform
from hypembed.support.arrays import Array

# A dissimilarity so large that, as a negative's, it is never the least.
_FAR = 1e100


@inlined
def measure_pairs(
    rows: Array, objective: KernelObjective, work: Workspace, one: int, width: int
) -> None:
    """Set the `values` and `parts` of tuple `one`. A `width` of 0 means each factor's own."""
    gaps, head_norms, tail_norms = work.pair_sums[0], work.pair_sums[1], work.pair_sums[2]
    for position in range(len(objective.factors)):
        factor, parts = objective.factors[position], work.parts[position]
        geometry, limit = factor.geometry, factor.limit
        _sum_coordinates(rows, work, one, factor.start, width or factor.stop - factor.start)
        for at in range(0, len(work.values), LANES):
            head = extent(geometry, load(head_norms, at), limit)
            tail = extent(geometry, load(tail_norms, at), limit)
            results = measure(geometry, load(gaps, at), head, tail)
            for part in range(4):
                store(parts[part], at, results[part])
            earlier = load(work.values, at) if position else spread(0.0)
            store(work.values, at, earlier + factor.scale_squared * results[0])
    if objective.root:
        for at in range(0, len(work.values), LANES):
            store(work.values, at, math.sqrt(load(work.values, at)))


@inlined
def _sum_coordinates(rows: Array, work: Workspace, one: int, start: int, width: int) -> None:
    """|x - y|², |x|² and |y|² of each pair."""
    sums = work.pair_sums
    for pair in range(work.heads.shape[1]):
        head, tail = rows[work.heads[one, pair]], rows[work.tails[one, pair]]
        gap = xx = yy = zero_lanes(rows)
        for at in range(0, width, lane_count(rows)):
            x, y = load(head, start + at), load(tail, start + at)
            gap, xx, yy = gap + (x - y) * (x - y), xx + x * x, yy + y * y
        sums[0, pair], sums[1, pair], sums[2, pair] = lane_sums(gap, xx, yy)


@inlined
def score_pairs(popularity: Array, objective: KernelObjective, work: Workspace, one: int) -> None:
    """Set the `scores`: each pair's dissimilarity, less the popularity of the ends that count."""
    for at in range(0, len(work.values), LANES):
        store(work.scores, at, load(work.values, at))
    if objective.popular_ends:
        for pair in range(work.heads.shape[1]):
            work.scores[pair] -= popularity[VALUE, work.tails[one, pair]]
    if objective.popular_ends == 2:
        for pair in range(work.heads.shape[1]):
            work.scores[pair] -= popularity[VALUE, work.heads[one, pair]]


@inlined
def weigh_pairs(objective: KernelObjective, work: Workspace) -> float:
    """Set the `slopes` and `weights`, add to the `scale_slopes`, and return the tuple's loss."""
    total, positive_slope, multiplier = _take_slopes(objective, work)
    chance = uniform(work.state)
    for at in range(0, len(work.values), LANES):
        slope = multiplier * load(work.weights, at) + positive_slope * load(work.is_positive, at)
        slope = thinned(slope, objective.faint, chance) * load(work.multipliers, at)
        store(work.slopes, at, slope)
        weight = pair_weight(objective, slope, load(work.values, at))
        store(work.weights, at, weight)
        for position in range(len(objective.factors)):
            running = work.scale_slopes[position]
            store(running, 0, load(running, 0) + weight * load(work.parts[position, 0], at))
    return total


@inlined
def _take_slopes(objective: KernelObjective, work: Workspace) -> tuple[float, float, float]:
    """Leave the negatives' slopes in `weights`, and return what `finish` does."""
    loss, parameter, lanes = objective.loss, objective.parameter, len(work.values)
    positive = work.scores[0] * work.multipliers[0]
    lowest = spread(positive)
    for at in range(0, lanes, LANES):
        value = load(work.scores, at) * load(work.multipliers, at)
        value += _FAR * (1 - load(work.is_negative, at))
        store(work.weights, at, value)
        lowest = min(value, lowest)
    least, terms, slopes = lane_min(lowest), spread(0.0), spread(0.0)
    for at in range(0, lanes, LANES):
        term, slope = negative_term(loss, parameter, load(work.weights, at), positive, least)
        counted = load(work.is_negative, at)
        terms, slopes = terms + counted * term, slopes + counted * slope
        store(work.weights, at, counted * slope)
    return finish(loss, parameter, positive, least, lane_sum(terms), lane_sum(slopes))
