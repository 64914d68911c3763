"""The CPU's training loop, the same for every space, loss and law.

A tuple makes one step: the gradients of its pairs are summed for each node, and each node then
moves once along its geodesic. Loops over coordinates take a cache line of a row at a time, in the
row's own precision. The formulas take eight pairs, or nodes, at a time, in float64.

Threads share the rows without locks. A move is small in every coordinate, so a row that two
threads write at once is still near both results.

On a large graph most of a step is spent waiting for memory. Prefetching changes no result.
"""

from typing import Any

import numpy as np

from hypembed.kernels.compiling import inlined, kernel
from hypembed.kernels.gradients import measure_pairs, score_pairs, weigh_pairs
from hypembed.kernels.lanes import LANES, lane_count, prefetch
from hypembed.kernels.layout import VALUE, KernelObjective, Workspace
from hypembed.kernels.sampling import SHORT_ROW, Source, draw_negatives, draw_positives, peek
from hypembed.kernels.updates import (
    add_pull,
    assign_slots,
    is_plain_sum,
    list_active,
    move_in_place,
    move_nodes,
    move_popularity,
    sum_steps,
)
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
                _prefetch_nodes(rows, popularity, work, early, width)
        if len(source.multipliers):
            for pair in range(work.heads.shape[1]):
                work.multipliers[pair] = source.multipliers[work.origins[one], pair]
        measure_pairs(rows, objective, work, one, width)
        # A long chain of arithmetic follows, during which memory can be fetched for free.
        _prefetch_positive(source, work)
        if one + ahead < group:
            _prefetch_nodes(rows, popularity, work, one + ahead, width)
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
    pairs = list_active(work, objective.pull)
    in_place = objective.in_place and is_plain_sum(objective.factors[0], work, rate)
    slots = assign_slots(work, one, pairs) if objective.popular_ends or not in_place else 0
    if objective.popular_ends:
        move_popularity(popularity, objective, work, pairs, slots)
    if in_place:
        move_in_place(rows, work, one, pairs, rate, objective.pull, width)
        return
    noise = 0.5 / rate if rate else 0.0  # `Outcome` gives the reason
    for position in range(len(objective.factors)):
        factor = objective.factors[position]
        sum_steps(rows, factor, work.parts[position], work, pairs, rate, width)
        if objective.pull:
            add_pull(rows, factor, work, rate * objective.pull)
        squares = move_nodes(rows, factor, work, slots, width, objective.fixed)
        work.scale_slopes[position, 0] -= squares * noise


@inlined
def _draw_group(source: Source, work: Workspace) -> None:
    """On a large graph each look-up for a tuple misses the cache, and needs the one before.

    Going through a group of tuples once for each look-up lets their waits overlap.
    """
    draw_positives(source, work.state, work.heads, work.tails, work.origins)
    _prefetch_excluded(source, work)
    draw_negatives(source, work.state, work.heads, work.tails, work.origins)


@inlined
def _prefetch_positive(source: Source, work: Workspace) -> None:
    """Prefetch the edge that will likely be drawn for this position of the next group.

    Each tuple takes one random number for its slopes, and then one for its edge in the next group.
    """
    table = source.positive
    edge = int(peek(work.state, len(work.heads) + 1) * len(table.edge_tails))
    prefetch(table.edge_heads, edge)
    prefetch(table.edge_tails, edge)


@inlined
def _prefetch_excluded(source: Source, work: Workspace) -> None:
    """Prefetch the tails that each head of the group may not draw as negatives."""
    if len(source.sample) or not source.keeps_head:
        return
    table = source.negative
    for head in work.heads[:, 0]:
        start, stop = table.skip_offsets[head], table.skip_offsets[head + 1]
        prefetch(table.open_weights, head)
        for skip in range(start, min(stop, start + SHORT_ROW), LANES):
            prefetch(table.skip_keys, skip)
        prefetch(table.skip_keys, stop)


@inlined
def _prefetch_nodes(rows: Array, popularity: Array, work: Workspace, one: int, width: int) -> None:
    """Prefetch what tuple `one` reads of its nodes. Its pairs seldom have more than two heads."""
    first, second = work.heads[one, 0], work.heads[one, 1]
    _prefetch_row(rows[first], width)
    if second != first:
        _prefetch_row(rows[second], width)
    for tail in work.tails[one]:
        _prefetch_row(rows[tail], width)
    if popularity.size:
        for tail in work.tails[one]:
            prefetch(popularity[VALUE], tail)


@inlined
def _prefetch_row(row: Array, width: int) -> None:
    """A `width` that is a constant spares a short row the loop."""
    for at in range(0, width, lane_count(row)):
        prefetch(row, at)
    for at in range(width, len(row), lane_count(row)):
        prefetch(row, at)
