"""A batch's step on a GPU, in two launches, the same for every space, loss and law.

The CPU's threads write rows without locks, but thousands of threads on one hub would overwrite
nearly all of each other's moves. So `sum_batch` only reads the points, and adds to each node's
step atomically; then `move_batch` has one thread move each node that got a step. No gradient is
lost, no row is read half written, and a hub goes no further than the longest step.

Both do work in proportion to the batch, whatever the size of the graph.
"""

from numba import cuda

from hypembed.compiled.cuda.batch import Batch
from hypembed.compiled.cuda.compiling import device_kernel
from hypembed.compiled.cuda.drawing import draw_tuple
from hypembed.compiled.cuda.moving import add_steps, claim_nodes, move_node
from hypembed.compiled.cuda.weighing import measure_pairs, weigh_pairs
from hypembed.compiled.drawing import Source
from hypembed.compiled.layout import Objective
from hypembed.support.arrays import Array


@device_kernel
def sum_batch(
    rows: Array,
    objective: Objective,
    source: Source,
    batch: Batch,
    seed: int,
    drawn: int,
    rate: float,
) -> None:
    """Draw the tuples that follow the run's first `drawn`, and sum the steps that they ask for.

    Launch a block for each tuple, of a multiple of `LANES` threads up to a warp.
    """
    one = cuda.blockIdx.x
    origin, chance = draw_tuple(source, seed, drawn + one, batch.nodes[one])
    measure_pairs(rows, objective, batch, one)
    weigh_pairs(objective, source.multipliers, origin, chance, batch, one)
    claim_nodes(batch, one)
    cuda.syncthreads()
    for position in range(len(objective.factors)):
        add_steps(rows, objective.factors[position], batch.parts[one, position], batch, one, rate)


@device_kernel
def move_batch(rows: Array, objective: Objective, batch: Batch, tuples: int, rate: float) -> None:
    """Take the summed steps of so many tuples. Launch a thread for each of their ends."""
    end, pairs = cuda.grid(1), batch.weights.shape[1]
    one, side, pair = end // (2 * pairs), end // pairs % 2, end % pairs
    if one >= tuples or batch.weights[one, pair] == 0:
        return
    node = batch.nodes[one, side, pair]
    # A fixed node's steps pile up unread.
    if batch.movers[node] != end or node < objective.fixed:
        return
    agitation = 0.5 / rate if rate else 0.0  # `Outcome` gives the reason
    for position in range(len(objective.factors)):
        square = move_node(objective.factors[position], rows[node], batch.steps[node])
        cuda.atomic.add(batch.totals, (one, 1 + position), -square * agitation)
