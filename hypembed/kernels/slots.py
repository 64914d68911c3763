"""A thread's workspace, in which each distinct node of a block has a *slot*.

A slot holds a copy of the node's row, the terms that depend on that row alone, and its step.
"""

from typing import NamedTuple

import numpy as np

from hypembed.kernels.compiling import inlined
from hypembed.kernels.geometry import extent
from hypembed.kernels.lanes import LANES, lane_count, lane_sum, load, prefetch, store, zero_lanes
from hypembed.kernels.layout import MOST_BLOCK, VALUE, KernelObjective, aligned_zeros, padded
from hypembed.support.arrays import Array

TILE = 4
"""The pool's tails that are measured at once. Their sums take half of AVX2's registers."""


class Slots(NamedTuple):
    buckets: Array  # a hash table from node to 1 + slot; 0 between blocks
    nodes: Array
    bucket_of_slot: Array
    points: Array
    words: Array  # the same memory as `points`, as float64
    norms: Array  # for each factor, squared
    extents: Array  # for each factor
    popularity: Array
    # 0 between blocks:
    steps: Array
    radials: Array  # for each factor, the multiple of the point that is also part of the step
    slopes: Array  # of the loss in the scores that take its popularity
    is_moving: Array
    # For each slot that moves:
    moving: Array
    sums: Array
    moves: Array


class Pairs(NamedTuple):
    """The pairs of `LANES` tuples, each at the place that `blocks` describes."""

    head_slots: Array  # for each lane, of the head that takes the pool
    pool_slots: Array
    head_words: Array  # those heads' points, with the same word of each side by side
    is_live: Array  # for each lane, whether it has a tuple
    chances: Array  # for each lane: see `thinned`
    # For each place:
    owners: Array  # 1 + its position among the own pairs, or else 0
    multipliers: Array
    terms: Array  # the three arguments of `measure`
    parts: Array  # for each factor, its four results
    values: Array  # the dissimilarity
    lifts: Array  # the popularity that is taken off that
    slopes: Array  # of the loss in the score
    weights: Array
    active: Array  # for each pair that has weight: its head's slot, its tail's, and its place
    # For each factor, in lanes: the running slope in its log scale, over its squared scale.
    scale_slopes: Array


def empty_slots(negatives: int, factors: int, rows: Array) -> Slots:
    """A usual block has a small part of the most that one can have, and touches only that."""
    most = min(len(rows), 2 * (1 + negatives) * MOST_BLOCK + negatives)
    points, size = aligned_zeros((most, rows.shape[1]), rows.dtype), padded(most + 1)
    return Slots(
        buckets=aligned_zeros((2 ** min(len(rows), 2 * most).bit_length(),), np.uint32),
        nodes=aligned_zeros((size,), np.uint32),
        bucket_of_slot=aligned_zeros((size,), np.uint32),
        points=points,
        words=points.view(np.float64),
        norms=aligned_zeros((factors, size)),
        extents=aligned_zeros((factors, size)),
        popularity=aligned_zeros((size,)),
        steps=aligned_zeros(points.shape, rows.dtype),
        radials=aligned_zeros((factors, size)),
        slopes=aligned_zeros((size,)),
        is_moving=aligned_zeros((size,), np.uint32),
        moving=aligned_zeros((size,), np.uint32),
        sums=aligned_zeros((3, size)),
        moves=aligned_zeros((2, size)),
    )


def empty_pairs(negatives: int, factors: int, rows: Array) -> Pairs:
    places = LANES * (1 + negatives)
    pairs = Pairs(
        head_slots=aligned_zeros((LANES,), np.uint32),
        pool_slots=aligned_zeros((negatives + TILE,), np.uint32),
        head_words=aligned_zeros((rows[0].nbytes // 8, LANES)),
        is_live=aligned_zeros((LANES,)),
        chances=aligned_zeros((LANES,)),
        owners=aligned_zeros((places,), np.uint32),
        multipliers=aligned_zeros((places,)),
        terms=aligned_zeros((3, places + LANES * TILE)),
        parts=aligned_zeros((factors, 4, places)),
        values=aligned_zeros((places,)),
        lifts=aligned_zeros((places,)),
        slopes=aligned_zeros((places,)),
        weights=aligned_zeros((places,)),
        active=aligned_zeros((places, 3), np.uint32),
        scale_slopes=aligned_zeros((factors, LANES)),
    )
    pairs.multipliers[:] = 1
    return pairs


@inlined
def slot_of(rows: Array, slots: Slots, node: int, taken: int) -> tuple[int, int]:
    """The node's slot, and the number that are taken once it has one."""
    mask = np.uint64(len(slots.buckets) - 1)
    bucket = np.uint64(node) & mask
    while slots.buckets[bucket]:
        slot = int(slots.buckets[bucket]) - 1
        if slots.nodes[np.uint64(slot)] == node:
            return slot, taken
        bucket = (bucket + np.uint64(1)) & mask
    slots.buckets[bucket] = taken + 1
    slots.nodes[np.uint64(taken)], slots.bucket_of_slot[np.uint64(taken)] = node, bucket
    prefetch_row(rows[node])
    return taken, taken + 1


@inlined
def fill_slots(
    rows: Array, popularity: Array, objective: KernelObjective, slots: Slots, first: int, stop: int
) -> None:
    if objective.popular_ends:
        for slot in range(np.uint64(first), np.uint64(stop)):
            slots.popularity[slot] = popularity[VALUE, slots.nodes[slot]]
    for position in range(len(objective.factors)):
        factor = objective.factors[position]
        start, end, geometry, limit = factor.start, factor.stop, factor.geometry, factor.limit
        for slot in range(np.uint64(first), np.uint64(stop)):
            row, point, squares = rows[slots.nodes[slot]], slots.points[slot], zero_lanes(rows)
            at = start
            while at < end:
                x = load(row, at)
                store(point, at, x)
                squares, at = squares + x * x, at + lane_count(rows)
            slots.norms[position, slot] = xx = np.float64(lane_sum(squares))
            slots.extents[position, slot] = extent(geometry, xx, limit)


@inlined
def prefetch_row(row: Array) -> None:
    at = 0
    while at < len(row):
        prefetch(row, at)
        at += lane_count(row)
