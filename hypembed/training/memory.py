"""How much memory a run needs, known before any of it is taken."""

from hypembed.models.record import Training
from hypembed.problem.problem import Problem

# These were fitted to the peaks of runs. An edge's bytes are mostly its sampling tables.
_BYTES_PER_NODE, _BYTES_PER_ORDERED_EDGE, _BYTES_PER_FIXED_TUPLE, _BYTES_PER_BATCH_PAIR = (
    130,
    88,
    80,
    32,
)
_COPIES_OF_POINTS, _COPIES_FOR_ADAM, _COPIES_OF_BATCH = 8, 2, 6
# The layout search holds the graph without its directions, and coarser copies of that.
_BYTES_PER_SEARCHED_EDGE = 120
# A kernel pads each factor's part of a row to whole lanes.
_MOST_PADDING = 7


def needed_bytes(problem: Problem, training: Training, *, validated: bool) -> int:
    """About the peak on the host, the graph included."""
    graph, space, pairs = problem.graph, problem.space, 1 + problem.law.negatives
    nodes, batch = graph.node_count, training.batch_size * pairs
    copies = _COPIES_OF_POINTS + _COPIES_FOR_ADAM * (training.optimizer == "adam") + validated
    rows = copies * nodes + _COPIES_OF_BATCH * min(batch, nodes)
    # Each thread of the compiled engine keeps a step for both ends of every pair of a tuple.
    steps = 2 * pairs * training.threads * (training.engine == "compiled")
    padding = (nodes + steps) * _MOST_PADDING * len(space.factors)
    searched = _BYTES_PER_SEARCHED_EDGE * (1 + graph.directed) * (space.geometry.dimension <= 2)
    return (
        8 * ((rows + steps) * space.chart_width + padding)
        + _BYTES_PER_NODE * nodes
        + max(_BYTES_PER_ORDERED_EDGE, searched) * len(graph.tails)
        + _BYTES_PER_BATCH_PAIR * batch
        + (8 * pairs + _BYTES_PER_FIXED_TUPLE) * (problem.samples or 0)
    )
