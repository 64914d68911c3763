"""How many tuples make a block, and whether they share their negatives."""

from typing import NamedTuple

from hypembed.kernels.lanes import LANES
from hypembed.kernels.layout import MOST_BLOCK
from hypembed.problem.problem import Problem
from hypembed.training.engines.engine import Stretch

# A block's gradients are all taken at the same points, so its positives should seldom meet.
_NODES_PER_TUPLE = 8
_NODES_PER_TUPLE_PAST_LANES = 64
# A shared negative takes all of its block's gradients in one step. This limits the tuples times
# the rate, for each negative.
_MOST_SHARED_RATE = 1.0
# More gain little speed, and leave too few distinct negatives.
_MOST_SHARERS = 32


class BlockSize(NamedTuple):
    tuples: int
    shares: bool


def block_size(problem: Problem, stretch: Stretch) -> BlockSize:
    nodes, law = problem.graph.node_count, problem.law
    least = min(max(nodes // _NODES_PER_TUPLE, 1), LANES)
    if stretch.sample is not None or not law.keeps_head:
        return BlockSize(least, shares=False)
    by_rate = _MOST_SHARED_RATE * law.negatives / max(stretch.rate, 1 / _MOST_SHARERS)
    if by_rate < least:
        return BlockSize(least, shares=False)
    most = min(int(by_rate), nodes // _NODES_PER_TUPLE_PAST_LANES, _MOST_SHARERS)
    # Each side of a bipartite graph has a pool, which about half of the block's tuples share.
    sides = 2 if problem.graph.bipartite and most >= LANES else 1
    return BlockSize(min(sides * max(most // LANES * LANES, least), MOST_BLOCK), shares=True)
