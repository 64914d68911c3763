"""One thread's memory for the CPU's training loop."""

from typing import NamedTuple

import numpy as np

from hypembed.kernels.lanes import LANES
from hypembed.kernels.layout import aligned_zeros, padded
from hypembed.support.arrays import Array

_TUPLES_PER_GROUP = 32
_BUCKETS_PER_PAIR = 32


class Workspace(NamedTuple):
    """A slot is a distinct node that the current tuple moves. Floats are padded to the lanes."""

    state: Array  # of the random numbers
    # For each tuple of a group that is drawn together:
    heads: Array
    tails: Array
    origins: Array
    # For each pair of the current tuple:
    is_positive: Array
    is_negative: Array
    multipliers: Array
    pair_sums: Array
    parts: Array  # for each factor, the four results of `measure`
    values: Array  # its dissimilarity
    scores: Array  # that, less any popularity
    slopes: Array  # of the loss in its score
    weights: Array
    active: Array  # for each pair that has weight: its number, its head's slot and its tail's
    # For each slot:
    node_of_slot: Array
    bucket_of_slot: Array
    steps: Array  # 0 between tuples
    slot_slopes: Array  # of the loss in the scores that take its popularity; 0 between tuples
    slot_sums: Array
    slot_moves: Array
    # A hash table from node to 1 + slot, small enough for the nearest cache; 0 between tuples.
    buckets: Array
    # For each factor, in lanes: the running slope in its log scale, over its squared scale.
    scale_slopes: Array


def workspace(seed: int, pairs: int, factors: int, rows: Array) -> Workspace:
    lanes, slots = padded(pairs), padded(2 * pairs)
    work = Workspace(
        state=aligned_zeros((1,), np.uint64),
        heads=aligned_zeros((_TUPLES_PER_GROUP, pairs), np.uint32),
        tails=aligned_zeros((_TUPLES_PER_GROUP, pairs), np.uint32),
        origins=aligned_zeros((_TUPLES_PER_GROUP,), np.uint32),
        is_positive=aligned_zeros((lanes,)),
        is_negative=aligned_zeros((lanes,)),
        multipliers=aligned_zeros((lanes,)),
        pair_sums=aligned_zeros((3, lanes)),
        parts=aligned_zeros((factors, 4, lanes)),
        values=aligned_zeros((lanes,)),
        scores=aligned_zeros((lanes,)),
        slopes=aligned_zeros((lanes,)),
        weights=aligned_zeros((lanes,)),
        active=aligned_zeros((pairs, 3), np.uint32),
        node_of_slot=aligned_zeros((slots,), np.uint32),
        bucket_of_slot=aligned_zeros((slots,), np.uint32),
        steps=aligned_zeros((slots, rows.shape[1]), rows.dtype),
        slot_slopes=aligned_zeros((slots,)),
        slot_sums=aligned_zeros((3, slots)),
        slot_moves=aligned_zeros((2, slots)),
        buckets=aligned_zeros((2 ** (_BUCKETS_PER_PAIR * pairs).bit_length(),), np.uint16),
        scale_slopes=aligned_zeros((factors, LANES)),
    )
    work.state[0] = seed
    work.is_positive[0] = work.is_negative[1:pairs] = work.multipliers[:] = 1
    return work
