"""The device's memory for one batch."""

from typing import NamedTuple

import numpy as np

from hypembed.support.arrays import Array

HEAD, TAIL = range(2)


class Batch(NamedTuple):
    """An end is the head or the tail of one pair. Its number is its flat position in `nodes`."""

    # For each tuple, with its pairs along the last axis, where neighbouring threads work:
    nodes: Array  # the heads, then the tails
    parts: Array  # for each factor, the four results of `measure`
    values: Array
    weights: Array
    # For each place in a batch, over a stretch: the sum of losses, then each factor's slope in its
    # log scale over its squared scale. One sum for all would queue every block at one address.
    totals: Array
    # For each node:
    steps: Array  # 0 between batches
    movers: Array  # the end that is to move it; stale unless the batch gave the node a step


def empty_batch(tuples: int, pairs: int, factors: int, rows: Array) -> Batch:
    """On the host, to be copied to the device."""
    return Batch(
        nodes=np.zeros((tuples, 2, pairs), np.int32),
        parts=np.zeros((tuples, factors, 4, pairs)),
        values=np.zeros((tuples, pairs)),
        weights=np.zeros((tuples, pairs)),
        totals=np.zeros((tuples, 1 + factors)),
        steps=np.zeros(rows.shape),
        movers=np.zeros(len(rows), np.int64),
    )
