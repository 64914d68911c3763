"""Estimates made before a run: its memory on the host and the GPU, and whether a GPU helps."""

import numpy as np

from hypembed.kernels.codes import knows_loss, knows_space
from hypembed.models.points import point_type
from hypembed.models.record import Training
from hypembed.problem.paths import most_sources
from hypembed.problem.problem import Problem
from hypembed.support.arrays import NUMBERS_PER_BLOCK, Precision
from hypembed.support.errors import InputError, warn
from hypembed.training.schedule import tuple_work

# These were fitted to the peaks of runs. They are mostly names and sampling tables.
_BYTES_PER_NODE = 226
_BYTES_PER_ORDERED_EDGE = 16
# Uneven chances need running sums. A directed graph's start needs it without its directions.
_MORE_IF_WEIGHTED, _MORE_IF_UNEVEN_TAILS, _MORE_IF_DIRECTED = 32, 8, 8
# The temporary arrays for one block of edges, and for one of coordinates.
_BYTES_PER_BLOCK_EDGE, _BYTES_PER_BLOCK_NUMBER = 80, 24
_BYTES_PER_FIXED_TUPLE = 80
_BYTES_PER_BATCH_PAIR = 32
# The start hands the points to the engine, and the engine to the model, so two copies meet.
# A start in float64 is not shaped in place.
_COPIES_OF_POINTS = {np.float32: 2, np.float64: 3}
_COPIES_OFF_KERNEL, _COPIES_FOR_ADAM, _COPIES_FOR_STOPPING, _COPIES_OF_BATCH = 5, 2, 3, 6
# The layout search holds the graph without its directions, and coarser copies of that.
_BYTES_PER_SEARCHED_EDGE = 120
# A kernel pads each factor's part of a row to whole lanes.
_ROWS_PER_BLOCK_PAIR = 16
_MOST_PADDING = 7
# Measured on one core: the compiled engine's time for a coordinate of `tuple_work`, and how many
# times slower the torch engine is.
_SECONDS_PER_COORDINATE = 1e-9
_TORCH_SLOWDOWN = 14
# What an engine costs however fast the card: to load its libraries, and for each step. The torch
# engine's step is the host's time to queue its operations. The fused kernel's is an allowance for
# two barriers across the card and the reads between them, which has not been measured.
_SECONDS_TO_START = 3.0
_SECONDS_PER_STEP = {"torch": 8e-4, "cuda": 1e-5}


def chart_type(problem: Problem, training: Training) -> Precision:
    """The precision of a run's points. Only the compiled engine can work in float32."""
    compiled = training.engine == "compiled"
    return point_type(problem.space, problem.graph.node_count) if compiled else np.float64


def needed_bytes(
    problem: Problem, training: Training, *, validated: bool, searches: bool = False
) -> int:
    """About the peak on the host, the graph included. `searches` says that the start may search."""
    graph, space, pairs = problem.graph, problem.space, 1 + problem.law.negatives
    nodes, batch = graph.node_count, training.batch_size * pairs
    dtype, compiled = chart_type(problem, training), training.engine == "compiled"
    copies = _COPIES_OF_POINTS[dtype] + _COPIES_FOR_STOPPING * validated
    copies += _COPIES_OFF_KERNEL * (not compiled) + _COPIES_FOR_ADAM * (
        training.optimizer == "adam"
    )
    rows = copies * nodes + _COPIES_OF_BATCH * min(batch, nodes)
    # Each thread of the compiled engine keeps a copy and a step for each node of a block.
    steps = 2 * min(_ROWS_PER_BLOCK_PAIR * pairs, nodes) * training.threads * compiled
    padding = (nodes + steps) * _MOST_PADDING * len(space.factors)
    return (
        np.dtype(dtype).itemsize * (rows + steps) * space.chart_width
        + 8 * padding
        + _BYTES_PER_NODE * nodes
        + _edge_bytes(problem, searches=searches)
        + max(
            _BYTES_PER_BLOCK_EDGE * min(len(graph.tails), NUMBERS_PER_BLOCK),
            _BYTES_PER_BLOCK_NUMBER * min(nodes * space.chart_width, NUMBERS_PER_BLOCK),
        )
        + _BYTES_PER_BATCH_PAIR * batch
        + (8 * pairs + _BYTES_PER_FIXED_TUPLE) * (problem.samples or 0)
    )


def _edge_bytes(problem: Problem, *, searches: bool) -> int:
    graph, edges = problem.graph, len(problem.graph.tails)
    if searches and problem.space.geometry.dimension <= 2:
        return _BYTES_PER_SEARCHED_EDGE * (1 + graph.directed) * edges
    each = (
        _BYTES_PER_ORDERED_EDGE
        + _MORE_IF_WEIGHTED * (graph.weights is not None)
        + _MORE_IF_UNEVEN_TAILS * (graph.bipartite or problem.law.name not in ("uniform", "noisy"))
        + _MORE_IF_DIRECTED * graph.directed
    )
    return each * edges


def check_gpu(problem: Problem, training: Training) -> None:
    """Refuse a run that the card has no room for, and warn of one that a CPU would do sooner."""
    if training.device.partition(":")[0] != "cuda":
        return
    needed, free = needed_device_bytes(problem, training), _free_bytes(training)
    if needed > free:
        raise InputError(
            f"this needs about {needed / 1e9:,.3g} GB on the GPU, and {training.device} has "
            f"{free / 1e9:,.3g} GB free: lower the dimension, the batch size or the number of "
            "samples, or train on the CPU"
        )
    _warn_if_too_small(problem, training)


def needed_device_bytes(problem: Problem, training: Training) -> int:
    """About the peak on the card."""
    nodes, pairs = problem.graph.node_count, 1 + problem.law.negatives
    working = _fused_bytes if training.engine == "cuda" else _torch_bytes
    paths = 0 if problem.law.has_labels else (4 * most_sources(nodes) + 40) * nodes
    sample = 8 * pairs * (problem.samples or 0)
    return working(problem, training) + _table_bytes(problem, training) + paths + sample


def _table_bytes(problem: Problem, training: Training) -> int:
    graph, fused = problem.graph, training.engine == "cuda"
    pools = fused * (16 + 9 * graph.bipartite) * graph.node_count
    if problem.draws_from_laws:
        return pools + sum(getattr(part, "nbytes", 0) for table in problem.tables for part in table)
    # The fused kernel is still given two tables of the edges: see `tuple_source`.
    return pools + fused * 2 * (8 * len(graph.tails) + 24 * graph.node_count)


def _fused_bytes(problem: Problem, training: Training) -> int:
    """The rows, and a `Batch`."""
    from hypembed.kernels.cuda.batch import MOST_BLOCKS
    from hypembed.kernels.layout import padded, vector_columns

    widths = [padded(at.stop - at.start) for _, _, at in vector_columns(problem.space)]
    per_node = 2 * sum(widths) + 3 * problem.space.has_popularity + 1
    size, pairs = training.batch_size, 1 + problem.law.negatives
    per_block = (4 * len(widths) + 3) * pairs + 1 + len(widths)
    blocks = min(size, MOST_BLOCKS)
    return 8 * (per_node * problem.graph.node_count + 2 * size * pairs + per_block * blocks)


def _torch_bytes(problem: Problem, training: Training) -> int:
    """The numbers of copies were fitted to the peaks of live tensors."""
    nodes, width, law = problem.graph.node_count, problem.space.chart_width, problem.law
    adam, pairs = training.optimizer == "adam", training.batch_size * (1 + law.negatives)
    one_head = law.keeps_head and not problem.samples
    joined = len(problem.space.factors) > 1 or problem.space.has_popularity
    summing = pairs * (((2.5 if one_head else 4.5) + 1.5 * joined) * width + 10)
    # A batch with fewer ends than there are nodes moves copies of their rows.
    ends = pairs + (training.batch_size if one_head else pairs)
    moving = min(nodes, ends) * (5 + 4 * adam + 2 * (ends <= nodes)) * width
    return int(8 * ((2 + adam) * nodes * width + max(summing, moving)))


def _free_bytes(training: Training) -> float:
    # Each library is slow to import, so only the one in use is loaded.
    if training.engine == "cuda":
        from hypembed.training.gpu.device import free_bytes
    else:
        from hypembed.support.devices import free_bytes
    return free_bytes(training.device)


def _warn_if_too_small(problem: Problem, training: Training) -> None:
    positives = training.epochs * len(problem.graph.tails)
    compiles = training.optimizer == "sgd" and knows_loss(problem.loss)
    slowdown = 1 if compiles and knows_space(problem.space) else _TORCH_SLOWDOWN
    on_cpu = positives * tuple_work(problem) * _SECONDS_PER_COORDINATE * slowdown
    steps = positives / training.batch_size
    overhead = _SECONDS_TO_START + steps * _SECONDS_PER_STEP[training.engine]
    if on_cpu < overhead:
        warn(
            "this run is too small to gain from a GPU: one CPU core would train it in about "
            f"{max(on_cpu, 0.1):,.1f} s, and starting the GPU and its {steps:,.0f} steps takes "
            f"about {overhead:,.1f} s. Leave out `device` and `engine` to train on the CPU"
        )
