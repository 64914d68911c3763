"""The CPU's training loop, the same for every space, loss and law.

A tuple makes one step: the gradients of its pairs are summed for each node, and each node then
moves once along its geodesic. Loops over coordinates take a cache line of a row at a time, in the
row's own precision. The formulas take eight pairs, or nodes, at a time, in float64.

Threads share the rows without locks. A move is small in every coordinate, so a row that two
threads write at once is still near both results.
"""

from typing import Any

import numpy as np

from hypembed.kernels.compiling import inlined, kernel
from hypembed.kernels.gradients import measure_pairs, score_pairs, weigh_pairs
from hypembed.kernels.in_place import is_plain_sum, move_in_place
from hypembed.kernels.lanes import LANES, lane_count
from hypembed.kernels.layout import KernelObjective
from hypembed.kernels.prefetching import prefetch_excluded, prefetch_nodes, prefetch_positive
from hypembed.kernels.sampling import Source, draw_negatives, draw_positives
from hypembed.kernels.updates import (
    assign_slots,
    list_active,
    move_nodes,
    move_popularity,
    sum_steps,
)
from hypembed.kernels.workspace import Workspace
from hypembed.support.arrays import Array


@kernel
def train(
    rows: Array,
    popularity: Array,
    objective: KernelObjective,
    source: Source,
    work: Workspace,
    count: int,
    rate: float,
) -> float:
    """Draw `count` tuples, step on each, and return the sum of their losses.

    The two commonest widths of a factor get copies of the loop in which that width is a constant.
    As an int64 it is typed once, and left to LLVM to fold.
    """
    if objective.lines == 1:
        return _train(rows, popularity, objective, source, work, count, rate, lane_count(rows))
    if objective.lines == 2:
        return _train(rows, popularity, objective, source, work, count, rate, 2 * lane_count(rows))
    return _train(rows, popularity, objective, source, work, count, rate, np.int64(0))


@inlined
def _train(
    rows: Array,
    popularity: Array,
    objective: KernelObjective,
    source: Source,
    work: Workspace,
    count: int,
    rate: float,
    width: Any,
) -> float:
    total, group = 0.0, len(work.heads)
    # A tuple of few pairs is over before the next one's rows could arrive.
    ahead = 2 if len(work.values) == LANES else 1
    for number in range(count):
        one = number % group
        if one == 0:
            _draw_group(source, work)
            for early in range(ahead):
                prefetch_nodes(rows, popularity, work, early, width)
        if len(source.multipliers):
            for pair in range(work.heads.shape[1]):
                work.multipliers[pair] = source.multipliers[work.origins[one], pair]
        measure_pairs(rows, objective, work, one, width)
        # From here a long chain of arithmetic leaves the way to memory free.
        prefetch_positive(source, work)
        if one + ahead < group:
            prefetch_nodes(rows, popularity, work, one + ahead, width)
        score_pairs(popularity, objective, work, one)
        total += weigh_pairs(objective, work)
        _move(rows, popularity, objective, work, one, rate, width)
    return total


@inlined
def _move(
    rows: Array,
    popularity: Array,
    objective: KernelObjective,
    work: Workspace,
    one: int,
    rate: float,
    width: Any,
) -> None:
    pairs = list_active(work)
    in_place = objective.in_place and is_plain_sum(objective.factors[0], work, rate)
    slots = assign_slots(work, one, pairs) if objective.popular_ends or not in_place else 0
    if objective.popular_ends:
        move_popularity(popularity, objective, work, pairs, slots)
    if in_place:
        move_in_place(rows, work, one, pairs, rate, width)
        return
    noise = 0.5 / rate if rate else 0.0  # `Outcome` gives the reason
    for position in range(len(objective.factors)):
        factor = objective.factors[position]
        sum_steps(rows, factor, work.parts[position], work, pairs, rate, width)
        squares = move_nodes(rows, factor, work, slots, width, objective.fixed)
        work.scale_slopes[position, 0] -= squares * noise


@inlined
def _draw_group(source: Source, work: Workspace) -> None:
    """On a large graph each look-up for a tuple misses the cache, and needs the one before.

    Going through a group of tuples once for each look-up lets their waits overlap.
    """
    draw_positives(source, work.state, work.heads, work.tails, work.origins)
    prefetch_excluded(source, work)
    draw_negatives(source, work.state, work.heads, work.tails, work.origins)
