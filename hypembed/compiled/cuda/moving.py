"""Summing each node's gradients over a batch, and moving it."""

from numba import cuda

from hypembed.compiled.cuda.batch import HEAD, TAIL, Batch
from hypembed.compiled.cuda.compiling import device_function
from hypembed.compiled.geometry import confine_to_cap, cut_square, step
from hypembed.compiled.lanes import LANES
from hypembed.support.arrays import Array


@device_function
def claim_nodes(batch: Batch, one: int) -> None:
    """Offer each end that has weight as its node's mover.

    Of several writes to one word exactly one lasts, and any will do. That finds the distinct
    nodes with no sort, no counter and nothing to clear.
    """
    pairs = batch.weights.shape[1]
    for pair in range(cuda.threadIdx.x, pairs, cuda.blockDim.x):
        if batch.weights[one, pair] != 0:
            for side in range(2):
                batch.movers[batch.nodes[one, side, pair]] = (2 * one + side) * pairs + pair


@device_function
def add_steps(
    rows: Array, factor: Array, parts: Array, batch: Batch, one: int, rate: float
) -> None:
    """Add each pair's share to the steps of its two nodes, in one factor.

    The threads regroup, a row's lanes to a pair, so that neighbours add to one cache line. The
    positive's head is in most pairs, so its shares are summed in a register first.
    """
    group, lane = cuda.threadIdx.x // LANES, cuda.threadIdx.x % LANES
    nodes, weights = batch.nodes[one], batch.weights[one]
    for column in range(factor["start"] + lane, factor["stop"], LANES):
        held = 0.0
        for pair in range(group, len(weights), cuda.blockDim.x // LANES):
            if weights[pair] == 0:
                continue
            head, tail, weight = nodes[HEAD, pair], nodes[TAIL, pair], -rate * weights[pair]
            x, y, own = rows[head, column], rows[tail, column], parts[1, pair]
            head_share = weight * (own * x + parts[2, pair] * (x - y))
            tail_share = weight * (own * y - parts[3, pair] * (x - y))
            cuda.atomic.add(batch.steps, (tail, column), tail_share)
            if head == nodes[HEAD, 0]:
                held += head_share
            else:
                cuda.atomic.add(batch.steps, (head, column), head_share)
        if held != 0:
            cuda.atomic.add(batch.steps, (nodes[HEAD, 0], column), held)


@device_function
def move_node(factor: Array, point: Array, vector: Array) -> float:
    """Move a point along its step in one factor, clear the step, and return its `cut_square`."""
    start, stop = factor["start"], factor["stop"]
    xx = xv = vv = 0.0
    for column in range(start, stop):
        x, v = point[column], vector[column]
        xx, xv, vv = xx + x * x, xv + x * v, vv + v * v
    keep, along = step(factor["geometry"], xx, xv, vv, factor["longest_step"], factor["limit"])
    for column in range(start, stop):
        point[column] = keep * point[column] + along * vector[column]
        vector[column] = 0.0
    if factor["cap"] > 0:
        confine_to_cap(point, start, stop, factor["cap"])
    return cut_square(vv, factor["longest_step"])
