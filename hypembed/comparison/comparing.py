"""`compare`: a fair contest between spaces on one graph."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

import numpy as np

from hypembed.comparison.concluding import concluded, judged
from hypembed.comparison.contest import Contest
from hypembed.comparison.entries import (
    Field,
    equal_spaces,
    growing_spaces,
    make_entries,
    network_entries,
)
from hypembed.comparison.findings import Comparison
from hypembed.comparison.jobs import compile_kernels
from hypembed.comparison.protocols.choice import (
    ProtocolName,
    checked_options,
    choose_protocol,
)
from hypembed.comparison.protocols.classes import ClassRound
from hypembed.comparison.protocols.future import why_few_cut_offs
from hypembed.comparison.protocols.own_split import gather_edges, write_splits
from hypembed.comparison.protocols.round import Plan, Round
from hypembed.comparison.significance import seeds_needed
from hypembed.geometry import Radius
from hypembed.graphs.splitters import EdgeSplitter
from hypembed.learners.blend.learner import BlendLearner
from hypembed.learners.registry import LearnerLike, make_learner
from hypembed.models.learner import Learner
from hypembed.problem.problem import ProblemOptions
from hypembed.readers import GraphLike, as_graph, with_attributes
from hypembed.readers.node_values import NodeValues
from hypembed.support.errors import InputError, check_count, check_fraction, check_positive
from hypembed.support.files import PathLike
from hypembed.support.options import spelt_out, without_none
from hypembed.sweeps.sweep import Sweep

_MOST_RUNS = 1000
_MOST_SEEDS = 1000
_MOST_EPOCHS = 10**6


@dataclass(frozen=True)
class _Effort:
    seeds: int  # for a few spaces
    runs: int  # of each space for each seed, in tuning
    curves: int  # the seeds that train on parts of the data too
    positives: int  # in each run, unless that is outside the range of epochs
    epochs: tuple[int, int]
    queries: int
    sizes: tuple[int, ...]  # the numbers a node at which flat and curved spaces always meet
    larger: tuple[int, ...] = ()  # the sizes that the best kinds grow to, while that helps
    challengers: tuple[LearnerLike, ...] = ()  # other default models, which may be dropped


_QUICK = _Effort(
    seeds=5,
    runs=8,
    curves=1,
    positives=600_000,
    epochs=(20, 1000),
    queries=5_000,
    sizes=(2, 5),
    larger=(16, 64),
    challengers=("I5", BlendLearner(brief=True)),
)
_THOROUGH = _Effort(
    seeds=10,
    runs=16,
    curves=5,
    positives=2_000_000,
    epochs=(60, 3000),
    queries=100_000,
    sizes=(2, 5, 16),
    larger=(32, 64, 128),
    challengers=("I16", "blend"),
)
# A network's run costs several of an embedding's.
_QUICK_WITH_FEATURES = replace(_QUICK, runs=4, curves=1, positives=300_000, sizes=(16,))
_THOROUGH_WITH_FEATURES = replace(_THOROUGH, sizes=(4, 16))


@spelt_out
def compare(
    graph: GraphLike,
    spaces: LearnerLike | Sequence[LearnerLike] | None = None,
    *,
    features: NodeValues = None,
    labels: NodeValues = None,
    dimension: int | None = None,
    protocol: ProtocolName | None = None,
    thorough: bool = False,
    held_out: float | EdgeSplitter | None = None,
    validation: GraphLike | None = None,
    test: GraphLike | None = None,
    splits: PathLike | None = None,
    seeds: int | None = None,
    seed: int = 0,
    epochs: int | None = None,
    steps: int | None = None,
    rate: float | None = None,
    tuning_runs: int | None = None,
    curves: int | None = None,
    device: str | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
    cluster: str | None = None,
    store: PathLike | None = None,
    progress: bool | None = None,
    **options: Unpack[ProblemOptions],
) -> Comparison:
    """Say which model suits a graph, whether it beats a simple rule, and how much data it needs.

    For each seed, every space gets the same data. Each gets as many runs to tune its loss, rates,
    pull, scales and radius on the first seed's validation data. Whichever of those you give is kept
    as it is. With features or classes, it first says what the graph, the features and curvature
    each add.

    Args:
        graph: The graph or, with `test`, its training edges.
        spaces: The models: spaces, names such as "tree" and "blend", or learners of your own. Give
            one, a sequence, or names joined by commas. All are scored on every seed. By default
            flat and hyperbolic space, with and without popularity, meet at 2 and at 5 numbers a
            node. The inner product, the blend and larger sizes join them unless tuning drops them.
            With features, flat and hyperbolic networks such as "gcn/H16" meet at 16.
        features, labels: The nodes' features and classes, as `read_graph` takes them, in place of
            any that the graph has.
        dimension: Search the product signatures of this total dimension, beside any `spaces`.
        protocol: "links" ranks hidden edges, "future" those that came after cut-offs in time, and
            "parents" a hierarchy's hidden parents. "samples" takes the risk after training on
            noisy tuples, "distortion" the error of hidden distances, and "reconstruction" ranks
            the training edges. "classes" tells hidden classes, and is the default with labels.
            Otherwise that is "distortion" for edges with lengths, "future" for edges with times,
            "links" if there are features or enough edges can be hidden, or "samples".
        thorough: Spend far longer, on more seeds that are each tuned, longer runs and more sizes.
        held_out: The share of the edges or pairs to test on, 0.1 by default. It tunes on half as
            many more. Of labelled nodes it is 0.2, and a quarter of the others are for tuning.
            Or an `EdgeSplitter`: a third of the links that it hides are for tuning. Under "future",
            it is each window's share of the edges up to its end.
        validation: Edges of your own to tune on. By default they are drawn from `graph`.
        test: Edges of your own to test on.
        splits: A folder to write each seed's data to.
        seeds: How many seeds to run: 5, or 10 if thorough, and a few more past four spaces
            unless there are features.
            Under "future" each has a cut-off of its own, so there may be fewer.
        seed: The first of them.
        epochs: Of each run of an embedding.
        steps: The most in each run of a network. By default any `epochs`, or else its own.
        rate: A learning rate for every space, in place of tuning it.
        tuning_runs: How many short runs tune each model. With 0, each keeps its defaults.
        curves: How many of the seeds draw a learning curve for every model. By default one does,
            for the best model only. If it is thorough, five do for all.
        device: Where networks train, such as "cuda".
        threads: How many runs go at once, each in a process of its own.
        executor: Where the runs go in place of those processes. See `Sweep`.
        cluster: The address of a Dask scheduler to send them to.
        store: A folder that keeps finished runs, so that the same call resumes.
        progress: Whether to show a bar. By default, only a terminal gets one.
        options: Those of `Problem`. "samples" defaults to the ramp loss on 20 noisy tuples for
            each ordered edge, and the other protocols to 10 negatives.
    """
    radius = options.pop("radius", None)
    rate = None if rate is None else check_positive("rate", rate)
    steps = None if steps is None else check_count("steps", steps, most=_MOST_EPOCHS)
    seeds = None if seeds is None else check_count("seeds", seeds, most=_MOST_SEEDS)
    seed = check_count("seed", seed, least=0)
    if device is not None:
        # This loads torch.
        from hypembed.support.devices import checked_device

        checked_device(device)
    given = as_graph(graph)
    if features is not None or labels is not None:
        given = with_attributes(given, features, labels)
    edges = gather_edges(given, validation, test)
    splitter = held_out if isinstance(held_out, EdgeSplitter) else None
    share = None if splitter or held_out is None else check_fraction("held_out", held_out)
    kind, reason = choose_protocol(edges, protocol, share, splitter, options)
    share = share or kind.default_held_out
    with_features = kind.takes_features and given.attributes.features is not None
    effort = _effort(thorough, with_features, tuning_runs, curves)
    defaults = _default_entries(kind, effort.sizes, with_features)
    learners = make_entries(spaces, dimension, radius, rate, defaults)
    explores = spaces is None and dimension is None and not with_features
    options = checked_options(edges.graph, kind, options)
    learners = list(map(kind.entered, learners))
    usual = effort.seeds if with_features else seeds_needed(len(learners), effort.seeds)
    count = kind.round_count(edges.graph, share, seeds or usual)
    if seeds is not None and count < seeds:
        raise InputError(f"{why_few_cut_offs(count)}: lower `seeds`")
    seed_list = list(range(seed, seed + count))
    plan = Plan(kind, share, 0, effort.runs, effort.queries, options, splitter, seed_list)
    plan = replace(plan, steps=steps or epochs or None, device=device or plan.device)
    first = plan.draw(edges, seed)
    if epochs is None:
        epochs = first.default_epochs(effort.positives, effort.epochs)
    epochs = check_count("epochs", epochs, least=0, most=_MOST_EPOCHS)
    plan = first.plan = replace(plan, epochs=epochs)
    _check_learners(learners, first)
    field = _explored(learners, effort, first, radius, rate) if explores else Field(learners)
    if splits is not None:
        rounds = (plan.draw(edges, one) for one in seed_list)
        write_splits(rounds, Path(splits), inputs=[graph, validation, test, features, labels])
    with Sweep(
        edges, executor=executor, cluster=cluster, threads=threads, store=store, progress=progress
    ) as sweep:
        if sweep.starts_processes:
            compile_kernels(field.learners)
        contest = Contest(sweep, plan, field, retunes=thorough)
        best = judged(first, contest, field.size)[-1].best.space
        draws_all = thorough or curves is not None
        drawn = [one for one in contest.learners if draws_all or one.label == best]
        contest.draw_curves(drawn, effort.curves)
    settings = {
        "spaces": None if explores else [learner.label for learner in learners],
        "protocol": kind.name,
        "thorough": bool(thorough),
        "held_out": share if kind.holds_out else None,
        "seeds": len(seed_list),
        "seed": seed,
        "epochs": epochs,
        "steps": steps,
        "rate": rate,
        "tuning_runs": tuning_runs and int(tuning_runs),
        "curves": curves and int(curves),
        "device": device,
        **options,
        "radius": np.asarray(radius).tolist(),
    }
    if splitter is not None:
        settings["held_out"] = type(splitter).__name__
    return concluded(first, reason, field, contest, without_none(settings))


def _effort(thorough: bool, with_features: bool, runs: int | None, curves: int | None) -> _Effort:
    if with_features:
        effort = _THOROUGH_WITH_FEATURES if thorough else _QUICK_WITH_FEATURES
    else:
        effort = _THOROUGH if thorough else _QUICK
    if runs is not None:
        effort = replace(effort, runs=check_count("tuning_runs", runs, least=0, most=_MOST_RUNS))
    if curves is not None:
        effort = replace(effort, curves=check_count("curves", curves, least=0))
    return effort


def _default_entries(kind: type[Round], sizes: Sequence[int], with_features: bool) -> list[str]:
    if not with_features:
        return [*(one for size in sizes for one in equal_spaces(size)), f"H{sizes[-1] - 1}+pop"]
    classes = kind is ClassRound
    networks = [one for size in sizes for one in network_entries(size, classes=classes)]
    return [*networks, "smoothed" if classes else "blend"]


def _explored(
    kept: list[Learner], effort: _Effort, first: Round, radius: Radius | None, rate: float | None
) -> Field:
    """The default models, with each challenger that can take this data."""
    data = first.data()

    def suitable(wanted: Sequence[LearnerLike]) -> list[Learner]:
        learners = (first.entered(make_learner(one, radius, rate)) for one in wanted)
        return [learner for learner in learners if learner.refusal(data) is None]

    larger = [suitable(growing_spaces(size)) for size in effort.larger]
    return Field(kept, suitable(effort.challengers), larger)


def _check_learners(learners: list[Learner], first: Round) -> None:
    data = first.data()
    for learner in learners:
        if (refusal := learner.refusal(data)) is not None:
            raise InputError(f"{learner.label} cannot enter this comparison: {refusal}")
