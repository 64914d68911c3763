"""The device memory in which the CUDA kernel works on one batch of tuples."""

from typing import NamedTuple

import numpy as np

from hypembed.support.arrays import Array

HEAD, TAIL = range(2)
# About as many blocks as the largest cards hold at once.
MOST_BLOCKS = 4096


class Batch(NamedTuple):
    """A tuple's slot is its position in the batch, and an end is the head or the tail of a pair.

    Pairs lie along the last axis, so that neighbouring threads touch neighbouring words.
    """

    # For each slot, kept until the batch's nodes have moved:
    nodes: Array  # the heads, then the tails
    weights: Array  # of each pair in the gradient
    # For each block, about the tuple that it is working on:
    parts: Array  # for each factor, the four results of `measure`
    values: Array  # each pair's dissimilarity
    scores: Array  # that, less any popularity
    multipliers: Array  # of each pair's score
    # For each block, summed over a launch: the loss, then each factor's slope in its log scale,
    # divided by its squared scale. With a single sum, all blocks would queue at one address.
    totals: Array
    # For each node:
    steps: Array  # 0 between batches
    slopes: Array  # of the loss in the scores that take its popularity, if any; 0 between batches
    movers: Array  # the flat position in `nodes` of the end whose thread will move it


def empty_batch(tuples: int, pairs: int, factors: int, rows: Array, popularity: Array) -> Batch:
    """On the host, to be copied to the device."""
    blocks = min(tuples, MOST_BLOCKS)
    return Batch(
        nodes=np.zeros((tuples, 2, pairs), np.int32),
        weights=np.zeros((tuples, pairs)),
        parts=np.zeros((blocks, factors, 4, pairs)),
        values=np.zeros((blocks, pairs)),
        scores=np.zeros((blocks, pairs)),
        multipliers=np.zeros((blocks, pairs)),
        totals=np.zeros((blocks, 1 + factors)),
        steps=np.zeros(rows.shape),
        slopes=np.zeros(popularity.shape[1]),
        movers=np.zeros(len(rows), np.int64),
    )
