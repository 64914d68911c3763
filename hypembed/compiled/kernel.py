"""The CPU's training loop, the same for every space, loss and law.

A tuple makes one step: the gradients of its pairs are summed for each node, and each node then
moves once along its geodesic. Loops over coordinates take a row's lanes at a time, and the
formulas take as many pairs, or nodes, at a time.

Threads share the rows without locks. A move is small in every coordinate, so a row that two
threads write at once is still near both results.
"""

from typing import Any

import numpy as np

from hypembed.compiled.compiling import inlined, kernel
from hypembed.compiled.drawing import Source, draw_negatives, draw_positives
from hypembed.compiled.lanes import LANES, prefetch
from hypembed.compiled.layout import VALUE, KernelObjective
from hypembed.compiled.moving import assign_slots, move_nodes, move_popularity, sum_steps
from hypembed.compiled.weighing import measure_pairs, score_pairs, weigh_pairs
from hypembed.compiled.workspace import Workspace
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
    if objective.width == LANES:
        return _train(rows, popularity, objective, source, work, count, rate, np.int64(LANES))
    if objective.width == 2 * LANES:
        return _train(rows, popularity, objective, source, work, count, rate, np.int64(2 * LANES))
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
    agitation = 0.5 / rate if rate else 0.0  # `Outcome` gives the reason
    for number in range(count):
        one = number % group
        if one == 0:
            _draw_group(source, work)
            _prefetch_rows(rows, work, 0)
        if one + 1 < group:
            _prefetch_rows(rows, work, one + 1)
            if objective.popular_ends:
                for tail in work.tails[one + 1]:
                    prefetch(popularity[VALUE], tail)
        if len(source.multipliers):
            for pair in range(work.heads.shape[1]):
                work.multipliers[pair] = source.multipliers[work.origins[one], pair]
        measure_pairs(rows, objective, work, one, width)
        score_pairs(popularity, objective, work, one)
        total += weigh_pairs(objective, work)
        pairs, slots = assign_slots(work, one)
        for position in range(len(objective.factors)):
            factor = objective.factors[position]
            sum_steps(rows, factor, work.parts[position], work, pairs, rate, width)
            squares = move_nodes(rows, factor, work, slots, width, objective.fixed)
            work.scale_slopes[position, 0] -= squares * agitation
        if objective.popular_ends:
            move_popularity(popularity, objective, work, pairs, slots)
    return total


@inlined
def _draw_group(source: Source, work: Workspace) -> None:
    """On a large graph each look-up for a tuple misses the cache, and needs the one before.

    Going through a group of tuples once for each look-up lets their waits overlap.
    """
    table = source.negative
    draw_positives(source, work.state, work.heads, work.tails, work.origins)
    for head in work.heads[:, 0]:
        prefetch(table.open_weights, head)
        prefetch(table.skip_keys, table.skip_offsets[head])
        prefetch(table.skip_keys, table.skip_offsets[head + 1])
    draw_negatives(source, work.state, work.heads, work.tails, work.origins)


@inlined
def _prefetch_rows(rows: Array, work: Workspace, one: int) -> None:
    """Ask for the first and last lanes of each row; the processor follows on along long ones."""
    last = rows.shape[1] - LANES
    for tail in work.tails[one]:
        prefetch(rows[tail], 0)
        prefetch(rows[tail], last)
    for head in work.heads[one, :2]:
        prefetch(rows[head], 0)
        prefetch(rows[head], last)
