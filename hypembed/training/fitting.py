"""`fit`: one entry point over all engines."""

import time
from collections.abc import Callable
from dataclasses import asdict
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any, Unpack, cast

import numpy as np

from hypembed.embedding import Embedding
from hypembed.errors import InputError, check_count
from hypembed.graphs import GraphLike
from hypembed.machine import check_memory
from hypembed.problem import Problem, ProblemOptions
from hypembed.spaces import SpaceLike
from hypembed.training.defaults import default_rate
from hypembed.training.diagnosis import warn_of_failure
from hypembed.training.engine import Engine
from hypembed.training.options import Training, TrainingOptions, resolve_training
from hypembed.training.running import run_engine, sample_supply
from hypembed.training.starts import Init, make_start
from hypembed.version import __version__

_ENGINE_LIBRARIES = {"compiled": ["numba"], "torch": ["torch"], "cuda": ["numba", "numba-cuda"]}


class FitOptions(ProblemOptions, TrainingOptions, total=False):
    pass


def fit(
    graph: GraphLike | Problem,
    space: SpaceLike | None = None,
    *,
    init: Init = "auto",
    seed: int = 0,
    progress: bool | None = None,
    **options: Unpack[FitOptions],
) -> Embedding:
    """Train an embedding by negative sampling.

    Args:
        graph: The graph, or a whole `Problem`.
        space: The space, such as "H5". It and the options of `Problem` describe the problem.
        init: The start: "auto", "spectral", "tree", "random", an `Embedding`, or an array
            of points.
        seed: Fixes the start, the sample and every draw. On one thread a run repeats exactly.
        progress: Whether to show a bar with the loss. By default, only a terminal gets one.
        epochs: Each is as many positives as the graph has ordered edges. The default gives
            about two million positives, in 50 to 1,000 epochs.
        rate: The peak learning rate, for each tuple. The default suits the problem and the start.
        threads: The default is one for every 2,000 nodes, up to the number of cores.
        engine: "compiled"; "torch", which is the default whenever another option needs it; or
            "cuda", a fused GPU kernel that has not yet run on hardware.
        device: Where the torch or cuda engine runs, such as "cuda".
        optimizer: "sgd" or, on the torch engine, "adam".
        learn_curvature: Also learn the curvature of each H and S factor, from the one given.
        batch_size: The tuples in each step of the torch or cuda engine.
    """
    problem, training = _resolve(graph, space, options)
    build_engine = engine_class(training)
    seed = check_count("seed", seed, least=0)
    sample_generator, start_generator, generator = np.random.default_rng(seed).spawn(3)
    sample = problem.supplied
    if sample is None and problem.samples is not None:
        sample = problem.draw(problem.samples, sample_generator)
    start_name, start = make_start(init, problem, sample, start_generator)
    rate = training.rate or default_rate(problem, training.optimizer, training.epochs, start_name)
    engine = build_engine(problem, start, generator, training)
    unmoved = problem.space.confine(engine.chart()).copy()

    began = time.perf_counter()
    positives = training.epochs * len(problem.graph.tails)
    samples = sample_supply(problem, sample, sample_generator)
    trained_space, losses = run_engine(engine, problem, training, rate, samples, progress)
    chart = problem.space.confine(engine.chart())
    seconds = time.perf_counter() - began

    if positives:
        warn_of_failure(problem, unmoved, chart, losses, positives)
    settings = {
        **problem.settings(),
        **asdict(training),
        "rate": rate,
        "init": start_name,
        "seed": seed,
        "positives": positives,
        "seconds": seconds,
        "versions": _versions(training),
    }
    points = trained_space.from_chart(chart)
    return Embedding(
        problem.graph.names, points, trained_space, settings, losses=losses, sample=sample
    )


def _resolve(
    graph: GraphLike | Problem, space: SpaceLike | None, options: FitOptions
) -> tuple[Problem, Training]:
    """Check everything that can be checked before any work is done."""
    for unknown in options.keys() - FitOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {unknown!r}")
    rest: dict[str, Any] = dict(options)
    chosen = {key: rest.pop(key, None) for key in TrainingOptions.__annotations__}
    if not isinstance(graph, Problem):
        if space is None:
            raise InputError("name a space to embed in, such as 'H5'")
        problem = Problem(graph, space, **rest)
    elif space is None and not rest:
        problem = graph
    else:
        raise InputError("a Problem holds its own space, loss and law: set them there, not in fit")
    problem.space.check_accurate()
    problem.check_trainable()
    training = resolve_training(problem, cast(TrainingOptions, chosen))
    _check_size(problem, training)
    return problem, training


def _check_size(problem: Problem, training: Training) -> None:
    pairs = 1 + problem.law.negatives
    # The start and the result take a few copies of the points, and a batch a few of its rows.
    rows = 6 * problem.graph.node_count + 12 * training.batch_size * pairs
    check_memory(
        8 * (rows * problem.space.width + (problem.samples or 0) * pairs),
        "lower the dimension, the batch size or the number of samples",
    )


def engine_class(training: Training) -> Callable[..., Engine]:
    # Each engine is slow to import, so only the one in use is loaded.
    if training.engine == "torch":
        from hypembed.training.torch_engine import TorchEngine

        return TorchEngine
    if training.engine == "cuda":
        if find_spec("numba_cuda") is None:
            raise InputError(
                'the cuda engine needs numba-cuda: run pip install ".[cuda]" in the checkout'
            )
        from hypembed.training.cuda_engine import CudaEngine

        return CudaEngine
    from hypembed.training.compiled_engine import CompiledEngine

    return CompiledEngine


def _versions(training: Training) -> dict[str, str]:
    libraries = ("numpy", "scipy", *_ENGINE_LIBRARIES[training.engine])
    return {"hypembed": __version__} | {library: version(library) for library in libraries}
