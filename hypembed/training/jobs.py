"""Running a training job, from its start or its checkpoint to a model."""

import hashlib
from collections.abc import Callable
from contextlib import closing, nullcontext
from dataclasses import asdict, dataclass, replace
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hypembed.geometry import Space
from hypembed.graphs import Graph
from hypembed.kernels.codes import knows_space
from hypembed.models.embedding import Embedding
from hypembed.models.placement import Placement
from hypembed.models.provenance import nodes_of_other_graph
from hypembed.models.record import Record, RunSummary, Training
from hypembed.problem.losses import RateContext
from hypembed.problem.problem import Problem
from hypembed.support.arrays import Integers, Points, map_rows
from hypembed.support.errors import InputError
from hypembed.support.machine import check_memory, stop_if_cancelled
from hypembed.support.progress import progress_bar
from hypembed.support.version import library_versions
from hypembed.training.checkpoints import Checkpoint
from hypembed.training.engines.engine import Engine
from hypembed.training.resources import chart_type, check_gpu, needed_bytes
from hypembed.training.running import TrainingRun
from hypembed.training.starts.choice import Init, SharedStart, given_start, make_start, may_search
from hypembed.training.starts.popularity import popularity_shares
from hypembed.training.stopping import Stopper, Validation
from hypembed.training.units import mean_distance, stretched_model, stretched_space

_ADAM_RATE, _ADAM_POPULARITY_RATE = 0.2, 0.2
_ENGINE_LIBRARIES = {"compiled": ["numba"], "torch": ["torch"], "cuda": ["numba", "numba-cuda"]}


@dataclass(frozen=True)
class Job:
    """All that decides a run. The first `fixed` nodes stay where `init` has them."""

    problem: Problem
    training: Training
    init: Init
    seed: int
    fixed: int = 0
    validation: Validation | None = None


def check_job(job: Job) -> None:
    """Refuse an impossible job. Memory is checked first, since the laws' tables take some."""
    job.problem.space.check_accurate()
    validated, searches = job.validation is not None, may_search(job.init, job.training.epochs)
    check_memory(
        needed_bytes(job.problem, job.training, validated=validated, searches=searches),
        "lower the dimension, the batch size or the number of samples, or take a part of the graph",
    )
    job.problem.check_trainable()


def train(job: Job, checkpoint: Checkpoint | None, progress: bool | None) -> Embedding:
    """Carry out a job that `check_job` has passed."""
    if not job.problem.matches_matrix:
        return _train(job, checkpoint, progress)
    unit, squared = mean_distance(job.problem), job.problem.loss.squared
    model = _train(_stretched_job(job, 1 / unit), checkpoint, progress)
    learnt = stretched_space(model.space, unit, squared=squared)
    space = learnt if job.training.learn_curvature else job.problem.space
    return stretched_model(model, unit, space, squared=squared)


def _stretched_job(job: Job, ratio: float) -> Job:
    problem, init, squared = job.problem, job.init, job.problem.loss.squared
    space = stretched_space(problem.space, ratio, squared=squared)
    if not isinstance(init, str | SharedStart):
        points, popularity = given_start(init, problem)
        if popularity is None and space.has_popularity:
            popularity = np.zeros(len(points))
        start = Embedding(problem.graph.names, points, problem.space, popularity=popularity)
        init = stretched_model(start, ratio, space, squared=squared)
    return replace(job, problem=problem.in_space(space), init=init)


def _train(job: Job, checkpoint: Checkpoint | None, progress: bool | None) -> Embedding:
    problem, training, seed = job.problem, job.training, job.seed
    build_engine = engine_class(training)
    check_gpu(problem, training)
    # The first stream is the one that a fixed sample comes from.
    sample_generator, start_generator, generator = np.random.default_rng(seed).spawn(3)
    sample = problem.fixed_sample(seed)
    saved = None if checkpoint is None else checkpoint.saved
    # A resumed run's points come from its checkpoint, so it takes the start that costs least.
    init = "random" if saved else job.init
    start, chart = make_start(
        init,
        problem,
        sample,
        start_generator,
        epochs=training.epochs,
        progress=progress,
        dtype=chart_type(problem, training),
    )
    start = saved.start if saved else start
    training = _with_default_rates(problem, training, start)
    job = replace(job, training=training)
    if checkpoint is not None:
        checkpoint.claim(_identity(job, sample), start)

    squared = problem.loss.squared
    sampler = problem.law.sampler(problem.graph, problem.space, squared, sample, sample_generator)
    stopper = None
    if job.validation is not None:
        stopper = Stopper(job.validation, problem, seed, training.threads)
    rates = None
    if training.popularity_rate is not None:
        rates = training.popularity_rate * popularity_shares(problem, problem.observed(sample))
    with closing(build_engine(problem, chart, generator, training)) as engine:
        del chart  # The engine has its own copy.
        run = TrainingRun(
            engine,
            problem,
            training,
            sampler,
            fixed=job.fixed,
            stopper=stopper,
            popularity_rates=rates,
        )
        if saved is None:
            run.validate()
        if checkpoint is not None:
            checkpoint.begin(run)
        # A matrix is trained in a unit of its own, in which the curvature would mislead.
        subject = "on distances" if problem.matches_matrix else str(run.space)
        _run_to_end(run, subject, checkpoint, progress)
        if run.positives:
            run.warn_of_failure()
        space, chart = (run.space, run.chart()) if stopper is None else stopper.best()
    return _model(job, run, start, sample, space, chart)


def _with_default_rates(problem: Problem, training: Training, start: str) -> Training:
    """The options with each rate that was not given filled in, now that the start is known."""
    loss, adam = problem.loss, training.optimizer == "adam"
    given = RateContext(problem.graph, problem.space, problem.law, start, training.epochs)
    if training.rate is None:
        training = replace(training, rate=_ADAM_RATE if adam else loss.default_rate(given))
    if training.popularity_rate is None and problem.space.has_popularity:
        rate = _ADAM_POPULARITY_RATE if adam else loss.default_popularity_rate(given)
        training = replace(training, popularity_rate=rate)
    return training


def _run_to_end(
    run: TrainingRun, subject: str, checkpoint: Checkpoint | None, progress: bool | None
) -> None:
    total, done = run.schedule.positives, run.positives
    title = f"training {subject}" + (f" from {done / total:.0%}" if done else "")
    with progress_bar(title, total - done, False if run.finished else progress) as advance:
        while not run.finished:
            stop_if_cancelled()
            before = run.positives
            with nullcontext() if checkpoint is None else checkpoint.saving_after(run):
                run.step()
            advance(run.positives - before, f"loss {run.losses[-1]:.4f}")


def _model(
    job: Job, run: TrainingRun, start: str, sample: Integers | None, space: Space, chart: Points
) -> Embedding:
    problem = job.problem
    # Edges that were held out chose the points, so the model has seen all of the given graph.
    given = problem.graph if job.validation is None else job.validation.given
    summary = RunSummary(start, run.positives, run.seconds)
    objective, training = problem.objective.without_code(), job.training
    versions = library_versions(*_ENGINE_LIBRARIES[training.engine])
    record = Record(objective, given.record, training, summary, seed=job.seed, versions=versions)
    links = None
    if job.validation is not None and run.stopper is not None:
        links = np.stack(job.validation.links.edge_rows()[:2], axis=1)
        record = replace(record, early_stop=run.stopper.record())
    if isinstance(job.init, Placement):
        record = replace(record, nodes_of_other_graph=nodes_of_other_graph(job.init, given))
        links = _with_links_of(job.init, links, given)
    points = np.empty((len(chart), space.width), chart_type(problem, training))
    map_rows(space.from_chart, chart, out=points).flags.writeable = False
    return Embedding(
        problem.graph.names,
        points,
        space,
        record,
        popularity=space.popularity_in(chart),
        losses=run.losses,
        sample=sample,
        validation=links,
    )


def _with_links_of(start: Placement, links: Integers | None, graph: Graph) -> Integers | None:
    """The links that stopped this run, and those that stopped the one that it starts from."""
    # A start on other nodes counts as having seen any link.
    if start.validation is None or start.names != graph.names:
        return links
    return start.validation if links is None else np.concatenate([links, start.validation])


def _identity(job: Job, sample: Integers | None) -> dict[str, Any]:
    """What a checkpoint must share with the run that resumes it. The machine may change."""
    problem, validation = job.problem, job.validation
    named = isinstance(job.init, str)
    identity = {
        "space": str(problem.space),
        "custom_geometry_fingerprint": _geometry_fingerprint(problem.space),
        "radius": [factor.radius for factor in problem.space.factors],
        **problem.objective.settings(),
        **asdict(problem.graph.record),
        **asdict(job.training),
        "pull": job.training.pull or None,
        "device": job.training.device.partition(":")[0],
        "seed": job.seed,
        "init": str(job.init).lower() if named else "given",
        "start_fingerprint": None if named else _digest(*given_start(job.init, problem)),
        "sample_fingerprint": None if sample is None else _digest(sample),
        "fixed_nodes": job.fixed,
    }
    if validation is not None:
        identity |= {
            "graph_fingerprint": validation.given.fingerprint,
            "validation_set_fingerprint": validation.links.fingerprint,
            "held_out": validation.held_out,
            "patience": validation.patience,
        }
    return {key: value for key, value in identity.items() if key not in ("threads", "read_with")}


def _geometry_fingerprint(space: Space) -> str | None:
    """A digest of a few scores, since a name does not pin down a geometry of the user's own."""
    if knows_space(space):
        return None
    vectors = np.random.default_rng(0).normal(size=(2, 8, space.geometry.dimension))
    # Rounded, so that another processor's last digits do not count as a difference.
    return _digest(space.dissimilarity(*space.from_tangent(vectors)).astype(np.float32))


def _digest(*arrays: NDArray[Any] | None) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(b"" if array is None else np.ascontiguousarray(array).data)
    return digest.hexdigest()[:32]


def engine_class(training: Training) -> Callable[..., Engine]:
    # Each engine is slow to import, so only the one in use is loaded.
    if training.engine == "torch":
        from hypembed.training.engines.torch_engine import TorchEngine

        return TorchEngine
    if training.engine == "cuda":
        if find_spec("numba_cuda") is None:
            raise InputError(
                'the cuda engine needs numba-cuda: run pip install ".[cuda]" in the checkout'
            )
        from hypembed.training.gpu.cuda_engine import CudaEngine

        return CudaEngine
    from hypembed.training.engines.compiled_engine import CompiledEngine

    return CompiledEngine
