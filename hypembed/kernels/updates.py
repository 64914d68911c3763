"""The second half of a step: summing each node's gradients, and moving it."""

import math

import numpy as np

from hypembed.kernels.compiling import inlined
from hypembed.kernels.geometry import confine_to_cap, cut_square, from_origin, step, step_popularity
from hypembed.kernels.lanes import LANES, lane_count, lane_sums, load, spread, store, zero_lanes
from hypembed.kernels.layout import KernelObjective, Workspace
from hypembed.support.arrays import Array

# Close points have a high gain under plain distance, where a step's length ignores the gap.
_MOST_GAIN = 0.5


@inlined
def list_active(work: Workspace, pull: float) -> int:
    """List the pairs that have weight, and count them."""
    pairs = 0
    for pair in range(work.heads.shape[1]):
        work.active[np.uint64(pairs), 0] = pair
        pairs += (work.weights[pair] != 0) | ((pair == 0) & (pull != 0))
    return pairs


@inlined
def assign_slots(work: Workspace, one: int, pairs: int) -> int:
    """Give each node of the active pairs a slot, and count the slots."""
    slots = 0
    for entry in work.active[:pairs]:
        entry[1], slots = _slot(work, work.heads[one, entry[0]], slots)
        entry[2], slots = _slot(work, work.tails[one, entry[0]], slots)
    for slot in range(slots):
        work.buckets[work.bucket_of_slot[slot]] = 0
    return slots


@inlined
def _slot(work: Workspace, node: int, slots: int) -> tuple[int, int]:
    """The node's slot, and the number of slots once it has one."""
    mask = np.uint64(len(work.buckets) - 1)
    bucket = np.uint64(node) & mask
    while work.buckets[bucket]:
        slot = int(work.buckets[bucket]) - 1
        if work.node_of_slot[np.uint64(slot)] == node:
            return slot, slots
        bucket = (bucket + np.uint64(1)) & mask
    work.buckets[bucket] = slots + 1
    work.node_of_slot[np.uint64(slots)], work.bucket_of_slot[np.uint64(slots)] = node, bucket
    return slots, slots + 1


@inlined
def sum_steps(
    rows: Array, factor: Array, parts: Array, work: Workspace, pairs: int, rate: float, width: int
) -> None:
    """Add each active pair's share to the steps of its two nodes, in one factor.

    A factor's scale multiplies its part of the dissimilarity and its metric alike, so in unit
    coordinates it cancels from the step.
    """
    start, width = factor.start, width or factor.stop - factor.start
    for entry in work.active[:pairs]:
        pair, head_slot, tail_slot = entry[0], entry[1], entry[2]
        head, tail = rows[work.node_of_slot[head_slot]], rows[work.node_of_slot[tail_slot]]
        head_step, tail_step = work.steps[head_slot], work.steps[tail_slot]
        weight = -rate * work.weights[pair]
        own = weight * parts[1, pair]
        head_apart, tail_apart = weight * parts[2, pair], weight * parts[3, pair]
        for at in range(0, width, lane_count(rows)):
            x, y = load(head, start + at), load(tail, start + at)
            store(head_step, at, load(head_step, at) + (own * x + head_apart * (x - y)))
            store(tail_step, at, load(tail_step, at) + (own * y - tail_apart * (x - y)))


@inlined
def add_pull(rows: Array, factor: Array, work: Workspace, share: float) -> None:
    """Add this share of the way to the origin to the steps of the positive's two ends."""
    for end in range(1, 3):
        slot = work.active[0, end]
        point, vector = rows[work.node_of_slot[slot], factor.start : factor.stop], work.steps[slot]
        xx = 0.0
        for x in point:
            xx += x * x
        radial, polar = from_origin(factor.geometry, xx, float(point[0]), factor.limit)
        for column in range(len(point)):
            vector[column] -= share * radial * point[column]
        vector[0] += share * polar


@inlined
def move_nodes(
    rows: Array, factor: Array, work: Workspace, slots: int, width: int, fixed: int
) -> float:
    """Move each slot's node, unless it is fixed, along its step in one factor. Clear the steps.

    Returns the sum of the steps' `cut_square`.
    """
    start, width, sums = factor.start, width or factor.stop - factor.start, work.slot_sums
    keeps, alongs = work.slot_moves[0], work.slot_moves[1]
    squares = 0.0
    for slot in range(slots):
        point, vector = rows[work.node_of_slot[slot]], work.steps[slot]
        xx = xv = vv = zero_lanes(rows)
        for at in range(0, width, lane_count(rows)):
            x, v = load(point, start + at), load(vector, at)
            xx, xv, vv = xx + x * x, xv + x * v, vv + v * v
        sums[0, slot], sums[1, slot], sums[2, slot] = lane_sums(xx, xv, vv)
        squares += cut_square(sums[2, slot], factor.longest_step)
    for at in range(0, slots, LANES):
        products = load(sums[0], at), load(sums[1], at), load(sums[2], at)
        keep, along = step(factor.geometry, *products, factor.longest_step, factor.limit)
        store(keeps, at, keep)
        store(alongs, at, along)
    if fixed:
        _hold_fixed(work, slots, fixed)
    for slot in range(slots):
        point, vector = rows[work.node_of_slot[slot]], work.steps[slot]
        kept, moved = keeps[slot], alongs[slot]
        for at in range(0, width, lane_count(rows)):
            store(point, start + at, kept * load(point, start + at) + moved * load(vector, at))
            store(vector, at, 0.0)
    if factor.cap:
        for slot in range(slots):
            confine_to_cap(rows[work.node_of_slot[slot]], start, factor.stop, factor.cap)
    return squares


@inlined
def move_popularity(
    popularity: Array, objective: KernelObjective, work: Workspace, pairs: int, slots: int
) -> None:
    """Sum the slopes of each slot's pairs, and step its node's popularity unless it is fixed."""
    slopes, of_heads = work.slot_slopes, objective.popular_ends - 1.0
    for entry in work.active[:pairs]:
        slopes[entry[1]] += of_heads * work.slopes[entry[0]]
        slopes[entry[2]] += work.slopes[entry[0]]
    for slot in range(slots):
        node = work.node_of_slot[slot]
        if slopes[slot] != 0 and node >= objective.fixed:
            step_popularity(popularity, node, slopes[slot], objective.popularity_limit)
        slopes[slot] = 0


@inlined
def _hold_fixed(work: Workspace, slots: int, fixed: int) -> None:
    """A pass of its own, which costs a run with no fixed node nothing."""
    for slot in range(slots):
        if work.node_of_slot[slot] < fixed:
            work.slot_moves[0, slot], work.slot_moves[1, slot] = 1.0, 0.0


@inlined
def is_plain_sum(factor: Array, work: Workspace, rate: float) -> bool:
    """Whether no node of the tuple can pass the longest step or the radius, in one flat factor."""
    lengths = gains = norms = spread(0.0)
    for at in range(0, len(work.weights), LANES):
        gap, own = load(work.pair_sums[0], at), load(work.parts[0, 1], at)
        norm = max(load(work.pair_sums[1], at), load(work.pair_sums[2], at))
        gain = rate * abs(load(work.weights, at))
        # The gradient is the gap where `own` is 0, and the other end where it is -1.
        lengths += gain * math.sqrt(gap + own * (gap - norm))
        gains, norms = gains + gain, norms + norm
    length, total_gain, norm_squared = lane_sums(lengths, gains, norms)
    # A pair passes on the earlier moves of its two ends, times its gain. So moves grow by at most
    # exp(2 x the total gain), which is below this factor up to the limit.
    length *= 1 + 4 * total_gain
    room = factor.limit - length
    is_short = (total_gain <= _MOST_GAIN) & (length <= factor.longest_step)
    return bool(is_short & (room > 0) & (norm_squared <= room * room))


@inlined
def move_in_place(
    rows: Array, work: Workspace, one: int, pairs: int, rate: float, pull: float, width: int
) -> None:
    """A shortcut that moves both ends of each active pair at once, where `is_plain_sum` allows.

    In flat space a step is a plain sum, unless it must be cut to length or stopped at the radius.
    This saves three passes over each row. A node that is in two pairs takes its second move from
    where the first left it, and so ends a little off the exact step.
    """
    parts, width = work.parts[0], width or rows.shape[1]
    for pair in work.active[:pairs, 0]:
        head, tail = rows[work.heads[one, pair]], rows[work.tails[one, pair]]
        weight = -rate * work.weights[pair]
        own, apart = weight * parts[1, pair] - rate * pull * (pair == 0), weight * parts[2, pair]
        for at in range(0, width, lane_count(rows)):
            x, y = load(head, at), load(tail, at)
            store(head, at, x + (own * x + apart * (x - y)))
            store(tail, at, load(tail, at) + (own * y - apart * (x - y)))
