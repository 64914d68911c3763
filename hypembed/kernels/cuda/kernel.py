"""The GPU's training loop: all the batches of a stretch in one launch, for any space, loss and law.

The CPU's threads write rows without locks, but thousands of threads on one hub would overwrite
nearly all of each other's moves. So a batch has two phases, with a barrier across the whole grid
after each. The first only reads the points, and adds to each node's step atomically. In the second,
one thread moves each node that got a step. No gradient is lost, no row is read half written, and
a hub moves no further than the longest step.

Both phases do work in proportion to the batch, whatever the size of the graph.
"""

from numba import cuda

from hypembed.kernels.cuda.batch import Batch
from hypembed.kernels.cuda.gradients import measure_pairs, weigh_pairs
from hypembed.kernels.cuda.sampling import draw_tuple
from hypembed.kernels.cuda.updates import add_pull, add_steps, claim_nodes, move_claimed_nodes
from hypembed.kernels.layout import KernelObjective
from hypembed.kernels.sampling import Source
from hypembed.problem.tables import PathPool
from hypembed.support.arrays import Array


def train(
    rows: Array,
    popularity: Array,
    objective: KernelObjective,
    source: Source,
    paths: PathPool,
    batch: Batch,
    seed: int,
    drawn: int,
    tuples: int,
    rate: float,
) -> None:
    """Draw the `tuples` that follow the run's first `drawn`, and take a step for each batch.

    A block works on one tuple at a time, with a multiple of `LANES` threads up to a warp. The
    barriers need all blocks to be on the card at once, which limits their number.
    """
    grid, block, size = cuda.cg.this_grid(), cuda.blockIdx.x, len(batch.nodes)
    sharers = objective.block if objective.shares else 1
    for column in range(cuda.threadIdx.x, batch.totals.shape[1], cuda.blockDim.x):
        batch.totals[block, column] = 0.0
    for done in range(0, tuples, size):
        slots = min(size, tuples - done)
        for slot in range(block, slots, cuda.gridDim.x):
            nodes, multipliers = batch.nodes[slot], batch.multipliers[block]
            number = drawn + done + slot
            chance = draw_tuple(source, paths, seed, number, sharers, nodes, multipliers)
            measure_pairs(rows, popularity, objective, batch, slot)
            weigh_pairs(objective, chance, batch, slot)
            claim_nodes(batch, slot)
            cuda.syncthreads()  # `add_steps` reads pairs that other threads have weighed
            add_steps(rows, objective, batch, slot, rate)
            add_pull(rows, objective, batch, slot, rate)
            cuda.syncthreads()  # the next tuple overwrites what it reads
        grid.sync()
        for slot in range(block, slots, cuda.gridDim.x):
            move_claimed_nodes(rows, popularity, objective, batch, slot, rate)
        grid.sync()
