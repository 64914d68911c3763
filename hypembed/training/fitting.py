"""`fit`: one entry point over all engines."""

from typing import Any, Unpack

from hypembed.geometry import Space, SpaceLike
from hypembed.graphs import Graph
from hypembed.models.embedding import Embedding
from hypembed.problem.problem import Problem, ProblemOptions
from hypembed.readers import GraphLike, as_graph
from hypembed.support.errors import InputError, check_count
from hypembed.support.options import options_of, spelt_out, without_none
from hypembed.training.checkpoints import Checkpoint, resolve_checkpoint
from hypembed.training.defaults import stated, suited_options
from hypembed.training.jobs import Job, check_job, train
from hypembed.training.learner import with_learner
from hypembed.training.options import (
    CheckpointOptions,
    StoppingOptions,
    TrainingOptions,
    resolve_training,
)
from hypembed.training.starts.choice import Init
from hypembed.training.stopping import resolve_stopping
from hypembed.training.units import leaves_size_open, sized_for_matrix


class FitOptions(ProblemOptions, TrainingOptions, CheckpointOptions, StoppingOptions, total=False):
    pass


@spelt_out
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

    What you leave open is chosen to suit the graph and the space, and `settings` of the model says
    what was taken. A `Problem` is trained as it stands, with no pull unless you ask for one.

    Args:
        graph: The graph, or a whole `Problem`.
        space: The space, such as "H5" or "E4+pop". The options of `Problem` say the rest.
            A name such as "gcn/H16" trains a network on the graph's features. An epoch is then one
            step, and only `rate`, `radius`, `threads`, `device`, `validation` and `held_out` apply.
        init: The start: "auto", "search", "spectral", "tree", "random", an `Embedding`, or an
            array of points. "auto" searches for a layout in one or two dimensions.
        seed: Fixes the start, the sample and every draw. On one thread a run repeats exactly.
        progress: Whether to show a bar with the loss. By default, only a terminal gets one.
        epochs: Each is as many positives as the graph has ordered edges. The default gives
            about two million positives, in 50 to 1,000 epochs, and fewer in a wide flat space.
        rate: The peak learning rate, for each tuple. The default suits the problem and the start.
        popularity_rate: The same for the popularity of a space with "+pop". Each node's own is
            this over the root of 1 + its degree.
        pull: At each of its positives, a node also moves this share of the rate of the way to
            the origin. It is weight decay, in any geometry.
        threads: The default is one for every 2,000 nodes, up to the number of cores.
        engine: "compiled"; "torch", which is the default whenever another option needs it; or
            "cuda", a fused GPU kernel that has not yet run on hardware.
        device: Where the torch or cuda engine runs, such as "cuda".
        optimizer: "sgd" or, on the torch engine, "adam".
        learn_curvature: Also learn the curvature of each H and S factor, from the one given.
            This is the default on a distance matrix, if the space is written with no curvature.
        batch_size: The tuples in each step of the torch or cuda engine.
        checkpoint: A file that keeps the run's state. If it exists, the run goes on from it.
        checkpoint_seconds: How often it is written: every 60 seconds, on Ctrl-C and at the end.
        validation: Links outside the graph. The run stops early once its MAP on them has ceased
            to rise, and returns the best points that it saw.
        held_out: In place of `validation`, the share of the graph's own edges to hold out for it,
            or an `EdgeSplitter` that chooses them.
        patience: How many of the run's 50 checks may pass without a better MAP: 5.
    """
    checkpoint = resolve_checkpoint(options)
    seed = check_count("seed", seed, least=0)
    if not isinstance(graph, Problem) and space is not None:
        graph, ball = as_graph(graph), Space(space, options.get("radius"))
        suited = _suited(graph, ball, {**options, "init": init}, checkpoint)
        init = suited.get("init", init)
        options |= options_of(FitOptions, suited)
    problem = _problem(graph, space, options_of(ProblemOptions, options))
    if problem.matches_matrix and leaves_size_open(space):
        problem = problem.in_space(sized_for_matrix(problem, options.get("radius")))
        if options.get("learn_curvature") is None:
            options["learn_curvature"] = problem.space.is_curved
    problem, validation = resolve_stopping(problem, options, seed)
    job = Job(problem, resolve_training(problem, options), init, seed, validation=validation)
    check_job(job)
    return with_learner(train(job, checkpoint, progress))


def _suited(
    graph: Graph, space: Space, options: dict[str, Any], checkpoint: Checkpoint | None
) -> dict[str, Any]:
    """The choices for the open options. A resumed run keeps those that it began with."""
    if checkpoint is None:
        return suited_options(graph, space, options)
    saved = checkpoint.saved
    resumes = saved is not None and not saved.suited.keys() & stated(options).keys()
    checkpoint.suited = saved.suited if saved and resumes else suited_options(graph, space, options)
    return checkpoint.suited


def _problem(
    graph: GraphLike | Problem, space: SpaceLike | None, options: ProblemOptions
) -> Problem:
    if not isinstance(graph, Problem):
        if space is None:
            raise InputError("name a space to embed in, such as 'H5'")
        return Problem(graph, space, **options)
    if space is not None or without_none(options):
        raise InputError("a Problem holds its own space, loss and law: set them there, not in fit")
    return graph
