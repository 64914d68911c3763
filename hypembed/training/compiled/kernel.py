"""The training loop, the same for every space, loss and law.

A tuple makes one step: the gradients of its pairs are summed for each node, and each node then
moves once along its geodesic. Threads share the chart without locks. In the chart a move is
small in every coordinate, so a row that two threads write at once is still near both results.
"""

import math
from typing import NamedTuple

import numpy as np

from hypembed.arrays import Array
from hypembed.training.compiled.compiling import inlined, kernel
from hypembed.training.compiled.drawing import Source, draw_tuple
from hypembed.training.compiled.geometry import INNER_PRODUCT, measure, settle, step
from hypembed.training.compiled.prefetch import prefetch
from hypembed.training.compiled.slopes import loss_and_slopes

# Indices are unsigned throughout, which spares numba's test for a negative one at every access.
FACTOR = np.dtype(
    [
        ("geometry", np.int64),
        ("lead", np.uint64),  # the factor's first column
        ("start", np.uint64),  # the first column of its vector, which follows a conformal factor
        ("stop", np.uint64),
        ("scale_squared", np.float64),
        ("longest_step", np.float64),
        ("limit", np.float64),
    ]
)

# Closer than this, two points have no direction between them that is worth following.
_LEAST_DISTANCE = 1e-150


class Objective(NamedTuple):
    factors: Array
    loss: int
    parameter: float
    squared: bool


class Workspace(NamedTuple):
    """One thread's memory. A slot is a distinct node of the current tuple."""

    state: Array
    heads: Array
    tails: Array
    values: Array
    slopes: Array
    parts: Array  # for each factor and pair: `contact`, then `own` and each end's `apart`
    slot_of_node: Array  # counted from 1, and 0 between tuples
    node_of_slot: Array
    steps: Array  # for each slot, and 0 between tuples


def workspace(seed: int, pairs: int, factors: int, chart: Array) -> Workspace:
    return Workspace(
        # A cache line to itself, or the threads' states would share one.
        state=np.full(24, seed, dtype=np.uint64)[8:16],
        heads=np.zeros(pairs, dtype=np.uint32),
        tails=np.zeros(pairs, dtype=np.uint32),
        values=np.zeros(pairs),
        slopes=np.zeros(pairs),
        parts=np.zeros((factors, pairs, 4)),
        slot_of_node=np.zeros(len(chart), dtype=np.uint16),
        node_of_slot=np.zeros(2 * pairs + 1, dtype=np.uint32),
        steps=np.zeros((2 * pairs + 1, chart.shape[1])),
    )


@kernel
def train(
    chart: Array, objective: Objective, source: Source, work: Workspace, count: int, rate: float
) -> float:
    """Draw `count` tuples, step on each, and return the sum of their losses."""
    total = 0.0
    for _ in range(count):
        draw_tuple(source, work.state, work.heads, work.tails)
        _prefetch_tails(chart, work)
        _measure_pairs(chart, objective, work)
        total += loss_and_slopes(objective.loss, objective.parameter, work.values, work.slopes)
        slots = _sum_steps(chart, objective, work, rate)
        _move_nodes(chart, objective, work, slots)
    return total


@inlined
def _prefetch_tails(chart: Array, work: Workspace) -> None:
    """On a large graph every tail misses the cache. Ask for all at once, not one after another."""
    row_bytes = chart.strides[0]
    for tail in work.tails:
        row = np.int64(chart.ctypes.data) + np.int64(tail) * row_bytes
        for offset in (0, row_bytes // 2, row_bytes - 1):
            prefetch(row + offset)


@inlined
def _measure_pairs(chart: Array, objective: Objective, work: Workspace) -> None:
    """Set each pair's dissimilarity and the coefficients of its gradient."""
    pairs = len(work.values)
    for pair in range(pairs):
        work.values[pair] = 0.0
    for position in range(len(objective.factors)):
        factor, parts = objective.factors[position], work.parts[position]
        # A loop of its own, with no long arithmetic, lets many rows be fetched at once.
        for pair in range(pairs):
            parts[pair, 0] = _contact(chart, factor, work.heads[pair], work.tails[pair])
        for pair in range(pairs):
            leads = chart[work.heads[pair], factor.lead], chart[work.tails[pair], factor.lead]
            value, parts[pair, 1], parts[pair, 2], parts[pair, 3] = measure(
                factor.geometry, parts[pair, 0], leads[0], leads[1]
            )
            work.values[pair] += factor.scale_squared * value
    if _takes_root(objective):
        for pair in range(pairs):
            work.values[pair] = math.sqrt(work.values[pair])


@inlined
def _contact(chart: Array, factor: Array, head: int, tail: int) -> float:
    total = 0.0
    if factor.geometry == INNER_PRODUCT:
        for column in range(factor.start, factor.stop):
            total += chart[head, column] * chart[tail, column]
    else:
        for column in range(factor.start, factor.stop):
            total += (chart[head, column] - chart[tail, column]) ** 2
    return total


@inlined
def _takes_root(objective: Objective) -> bool:
    return not objective.squared and objective.factors[0].geometry != INNER_PRODUCT


@inlined
def _sum_steps(chart: Array, objective: Objective, work: Workspace, rate: float) -> int:
    """Add each pair's share to the steps of its two nodes, and return the number of slots.

    A factor's scale multiplies its part of the dissimilarity and its metric alike, so in unit
    coordinates it cancels from the step.
    """
    slots = 0
    for pair in range(len(work.values)):
        weight = -rate * work.slopes[pair]
        if _takes_root(objective):
            weight /= max(work.values[pair], _LEAST_DISTANCE)
        elif objective.factors[0].geometry != INNER_PRODUCT:
            weight *= 2
        if weight == 0:
            continue
        head, tail = work.heads[pair], work.tails[pair]
        head_slot, slots = _slot(work, head, slots)
        tail_slot, slots = _slot(work, tail, slots)
        for position in range(len(objective.factors)):
            factor, parts = objective.factors[position], work.parts[position, pair]
            own, head_apart, tail_apart = weight * parts[1], weight * parts[2], weight * parts[3]
            for column in range(factor.start, factor.stop):
                x, y = chart[head, column], chart[tail, column]
                work.steps[head_slot, column] += own * x + head_apart * (x - y)
                work.steps[tail_slot, column] += own * y - tail_apart * (x - y)
    return slots


@inlined
def _slot(work: Workspace, node: int, slots: int) -> tuple[int, int]:
    """The node's slot, and the number of slots once it has one."""
    if work.slot_of_node[node] == 0:
        slots += 1
        work.slot_of_node[node], work.node_of_slot[slots] = slots, node
    return work.slot_of_node[node], slots


@inlined
def _move_nodes(chart: Array, objective: Objective, work: Workspace, slots: int) -> None:
    for position in range(len(objective.factors)):
        factor = objective.factors[position]
        for slot in range(1, slots + 1):
            _move(chart[work.node_of_slot[slot]], work.steps[slot], factor)
    for slot in range(1, slots + 1):
        work.slot_of_node[work.node_of_slot[slot]] = 0


@inlined
def _move(point: Array, vector: Array, factor: Array) -> None:
    xx = xv = vv = 0.0
    for column in range(factor.start, factor.stop):
        xx += point[column] ** 2
        xv += point[column] * vector[column]
        vv += vector[column] ** 2
    keep, along, reached = step(factor.geometry, xx, xv, vv, factor.longest_step, factor.limit)
    for column in range(factor.start, factor.stop):
        point[column] = keep * point[column] + along * vector[column]
        vector[column] = 0.0
    settle(factor.geometry, point[factor.lead : factor.stop], reached, factor.limit)
