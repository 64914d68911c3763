"""The second half of a step: summing each node's gradients, and moving it."""

import numpy as np

from hypembed.kernels.blocks import HEAD, PLACE, TAIL
from hypembed.kernels.compiling import inlined
from hypembed.kernels.geometry import confine_to_cap, cut_square, from_origin, step, step_popularity
from hypembed.kernels.lanes import LANES, lane_count, lane_sums, load, store, zero_lanes
from hypembed.kernels.layout import KernelObjective
from hypembed.kernels.slots import Pairs, Slots, prefetch_row
from hypembed.support.arrays import Array


@inlined
def list_active(slots: Slots, pairs: Pairs, own: Array) -> int:
    """List and count the pairs that have weight. Their ends will move."""
    active, count = pairs.active, 0
    for place in range(len(pairs.weights)):
        active[np.uint64(count), PLACE] = place
        count += pairs.weights[place] != 0
    for one in range(len(own)):
        pairs.owners[own[one, PLACE]] = one + 1
    for one in range(count):
        pair, lane = divmod(np.uint64(active[one, PLACE]), np.uint64(LANES))
        owner = pairs.owners[active[one, PLACE]]
        head = own[owner - 1, HEAD] if owner else pairs.head_slots[lane]
        tail = own[owner - 1, TAIL] if owner else pairs.pool_slots[pair - np.uint64(1)]
        active[one, HEAD], active[one, TAIL] = head, tail
        slots.is_moving[head] = slots.is_moving[tail] = 1
    for one in range(len(own)):
        pairs.owners[own[one, PLACE]] = 0
    return count


@inlined
def sum_steps(
    objective: KernelObjective, slots: Slots, pairs: Pairs, active: Array, rate: float
) -> None:
    """Add each active pair's share to the steps of its two nodes.

    A factor's scale multiplies its part of the dissimilarity and its metric alike, so in unit
    coordinates it cancels from the step.
    """
    points, steps = slots.points, slots.steps
    for position in range(len(objective.factors)):
        parts, radials = pairs.parts[position], slots.radials[position]
        start, stop = objective.factors[position].start, objective.factors[position].stop
        for one in range(len(active)):
            head, tail, place = active[one, HEAD], active[one, TAIL], active[one, PLACE]
            weight = -rate * pairs.weights[place]
            radials[head] += weight * parts[1, place]
            radials[tail] += weight * parts[1, place]
            head_apart, tail_apart, at = weight * parts[2, place], weight * parts[3, place], start
            while at < stop:
                apart = load(points[head], at) - load(points[tail], at)
                store(steps[head], at, load(steps[head], at) + head_apart * apart)
                store(steps[tail], at, load(steps[tail], at) - tail_apart * apart)
                at += lane_count(points)
    if objective.popular_ends:
        for one in range(len(active)):
            slope = pairs.slopes[active[one, PLACE]]
            slots.slopes[active[one, HEAD]] += (objective.popular_ends - 1) * slope
            slots.slopes[active[one, TAIL]] += slope


@inlined
def add_pull(objective: KernelObjective, slots: Slots, positives: Array, share: float) -> None:
    """Add this share of the way to the origin to the steps of both ends of each positive."""
    for position in range(len(objective.factors)):
        factor = objective.factors[position]
        for end in range(2 * len(positives)):
            slot = positives[end // 2, end % 2]
            xx, first = slots.norms[position, slot], np.float64(slots.points[slot, factor.start])
            radial, polar = from_origin(factor.geometry, xx, first, factor.limit)
            slots.radials[position, slot] -= share * radial
            if polar:
                slots.steps[slot, factor.start] += share * polar
            slots.is_moving[slot] = 1


@inlined
def list_moving(slots: Slots, taken: int) -> int:
    """List and count the slots that have a step. All are free again once those have moved."""
    count = np.uint64(0)
    for slot in range(taken):
        slots.moving[count] = slot
        count += slots.is_moving[slot]
        slots.is_moving[slot] = slots.buckets[slots.bucket_of_slot[slot]] = 0
    return int(np.int64(count))


@inlined
def move_nodes(
    rows: Array,
    objective: KernelObjective,
    position: int,
    slots: Slots,
    moving: Array,
    coming: Array,
) -> float:
    """Move each node that is not fixed along its step in one factor, and clear the steps.

    It moves from where it is now, which keeps what other threads have done since it was copied.
    Meanwhile the rows of the `coming` positives are fetched. Returns the sum of `cut_square`.
    """
    factor, sums, radials = objective.factors[position], slots.sums, slots.radials[position]
    start, stop, longest, squares = factor.start, factor.stop, factor.longest_step, 0.0
    for one in range(len(moving)):
        slot = moving[one]
        point, vector, radial = rows[slots.nodes[slot]], slots.steps[slot], radials[slot]
        xx = xv = vv = zero_lanes(rows)
        at = start
        while at < stop:
            x = load(point, at)
            v = load(vector, at) + radial * x
            xx, xv, vv, at = xx + x * x, xv + x * v, vv + v * v, at + lane_count(rows)
        sums[0, one], sums[1, one], sums[2, one] = lane_sums(xx, xv, vv)
        squares += cut_square(sums[2, one], longest)
        if position == 0 and one < len(coming):
            prefetch_row(rows[coming[one, HEAD]])
    for first in range(0, len(moving), LANES):
        products = load(sums[0], first), load(sums[1], first), load(sums[2], first)
        keeps, alongs = step(factor.geometry, *products, longest, factor.limit)
        store(slots.moves[0], first, keeps)
        store(slots.moves[1], first, alongs)
    _write_moves(rows, objective, position, slots, moving, coming)
    return squares


@inlined
def _write_moves(
    rows: Array,
    objective: KernelObjective,
    position: int,
    slots: Slots,
    moving: Array,
    coming: Array,
) -> None:
    factor, radials = objective.factors[position], slots.radials[position]
    start, stop = factor.start, factor.stop
    for one in range(len(moving)):
        slot = moving[one]
        point, vector, radial = rows[slots.nodes[slot]], slots.steps[slot], radials[slot]
        keep, along = slots.moves[0, one], slots.moves[1, one]
        if slots.nodes[slot] < objective.fixed:
            keep, along = 1.0, 0.0
        at, radials[slot] = start, 0.0
        while at < stop:
            x = load(point, at)
            store(point, at, keep * x + along * (load(vector, at) + radial * x))
            store(vector, at, 0.0)
            at += lane_count(rows)
        if position == 0 and one < len(coming):
            prefetch_row(rows[coming[one, TAIL]])
    if factor.cap:
        for slot in moving:
            confine_to_cap(rows[slots.nodes[slot]], start, stop, factor.cap)


@inlined
def move_popularity(
    popularity: Array, objective: KernelObjective, slots: Slots, moving: Array
) -> None:
    for slot in moving:
        node, slope = slots.nodes[slot], slots.slopes[slot]
        if slope != 0 and node >= objective.fixed:
            step_popularity(popularity, node, slope, objective.popularity_limit)
        slots.slopes[slot] = 0
