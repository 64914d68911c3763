"""Summing each node's gradients over a batch, and moving it."""

from numba import cuda

from hypembed.kernels.cuda import device_function
from hypembed.kernels.cuda.batch import HEAD, TAIL, Batch
from hypembed.kernels.geometry import confine_to_cap, cut_square, from_origin, step, step_popularity
from hypembed.kernels.lanes import LANES
from hypembed.kernels.layout import KernelObjective
from hypembed.support.arrays import Array


@device_function
def claim_nodes(batch: Batch, slot: int) -> None:
    """Have the ends of the positive, and of each pair with weight, write their place in `movers`.

    Of several writes to one word exactly one lasts, and any will do. That picks one thread for
    each distinct node with no sort, no counter and nothing to clear.
    """
    pairs = batch.weights.shape[1]
    for pair in range(cuda.threadIdx.x, pairs, cuda.blockDim.x):
        if pair == 0 or batch.weights[slot, pair] != 0:
            for side in range(2):
                batch.movers[batch.nodes[slot, side, pair]] = (2 * slot + side) * pairs + pair


@device_function
def add_steps(
    rows: Array, objective: KernelObjective, batch: Batch, slot: int, rate: float
) -> None:
    """Add each pair's share to the steps of its two nodes.

    Here `LANES` threads share a pair and take a column each, so that they add to one cache line.
    The positive's head is in most pairs, so its shares are summed in a register first.
    """
    group, lane = cuda.threadIdx.x // LANES, cuda.threadIdx.x % LANES
    nodes, weights = batch.nodes[slot], batch.weights[slot]
    for position in range(len(objective.factors)):
        factor, parts = objective.factors[position], batch.parts[cuda.blockIdx.x, position]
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
def add_pull(rows: Array, objective: KernelObjective, batch: Batch, slot: int, rate: float) -> None:
    """Add the pull towards the origin to the steps of the positive's ends, with a thread each."""
    if objective.pull == 0 or cuda.threadIdx.x > TAIL:
        return
    node, share = batch.nodes[slot, cuda.threadIdx.x, 0], rate * objective.pull
    for position in range(len(objective.factors)):
        factor, point = objective.factors[position], rows[node]
        start, stop, xx = factor["start"], factor["stop"], 0.0
        for column in range(start, stop):
            xx += point[column] * point[column]
        radial, polar = from_origin(factor["geometry"], xx, point[start], factor["limit"])
        for column in range(start, stop):
            cuda.atomic.add(batch.steps, (node, column), -share * radial * point[column])
        cuda.atomic.add(batch.steps, (node, start), share * polar)


@device_function
def move_claimed_nodes(
    rows: Array, popularity: Array, objective: KernelObjective, batch: Batch, slot: int, rate: float
) -> None:
    """Move each node for which this thread's claim lasted. A fixed node's steps are never read."""
    pairs = batch.weights.shape[1]
    for pair in range(cuda.threadIdx.x, pairs, cuda.blockDim.x):
        if pair == 0 or batch.weights[slot, pair] != 0:
            for side in range(2):
                node, end = batch.nodes[slot, side, pair], (2 * slot + side) * pairs + pair
                if batch.movers[node] == end and node >= objective.fixed:
                    _move_node(objective, rows[node], batch.steps[node], batch.totals, rate)
                    if objective.popular_ends:
                        slope, batch.slopes[node] = batch.slopes[node], 0.0
                        step_popularity(popularity, node, slope, objective.popularity_limit)


@device_function
def _move_node(
    objective: KernelObjective, point: Array, vector: Array, totals: Array, rate: float
) -> None:
    """Move a point along its step, and clear the step."""
    # SGD's noise adds a false slope in each scale, which is taken off: see `Outcome`.
    noise = 0.5 / rate if rate else 0.0
    for position in range(len(objective.factors)):
        factor = objective.factors[position]
        start, stop, longest = factor["start"], factor["stop"], factor["longest_step"]
        xx = xv = vv = 0.0
        for column in range(start, stop):
            x, v = point[column], vector[column]
            xx, xv, vv = xx + x * x, xv + x * v, vv + v * v
        keep, along = step(factor["geometry"], xx, xv, vv, longest, factor["limit"])
        for column in range(start, stop):
            point[column] = keep * point[column] + along * vector[column]
            vector[column] = 0.0
        if factor["cap"] > 0:
            confine_to_cap(point, start, stop, factor["cap"])
        cuda.atomic.add(totals, (cuda.blockIdx.x, 1 + position), -noise * cut_square(vv, longest))
