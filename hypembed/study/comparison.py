"""`compare`: a fair contest between spaces on one graph."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from hypembed.geometry import SpaceLike
from hypembed.graphs import Graph, GraphLike, as_graph
from hypembed.graphs.signs import graph_signs
from hypembed.graphs.splits import merged
from hypembed.problem.problem import ProblemOptions
from hypembed.study import sentences
from hypembed.study.contest import CURVE_SHARES, make_task, model_of, run_task
from hypembed.study.entries import Entry, make_entries
from hypembed.study.findings import Comparison
from hypembed.study.protocols import (
    TRIALS,
    choose_protocol,
    describe_trial,
    gather_edges,
    problem_options,
)
from hypembed.study.tables import Outcomes, baseline_rows, merits, space_rows
from hypembed.study.trial import Edges, Plan, Trial
from hypembed.study.verdict import above_baselines, complexity, seeds_needed, tied_with_top
from hypembed.support.errors import check_count, check_positive
from hypembed.support.files import PathLike, writable_folder
from hypembed.sweeps.sweep import Sweep
from hypembed.training.schedule import default_epochs

_MOST_SEEDS, _MOST_EPOCHS = 1000, 10**6


@dataclass(frozen=True)
class _Effort:
    seeds: int  # for a few spaces
    runs: int  # of each space for each seed, in tuning
    positives: int  # in each run, unless that is outside the range of epochs
    epochs: tuple[int, int]
    queries: int


_QUICK = _Effort(seeds=5, runs=8, positives=600_000, epochs=(20, 1000), queries=5_000)
_THOROUGH = _Effort(seeds=10, runs=16, positives=2_000_000, epochs=(60, 3000), queries=100_000)


def compare(
    graph: GraphLike,
    spaces: str | Sequence[SpaceLike] | None = None,
    *,
    dimension: int | None = None,
    protocol: str | None = None,
    thorough: bool = False,
    held_out: float = 0.1,
    validation: GraphLike | None = None,
    test: GraphLike | None = None,
    splits: PathLike | None = None,
    seeds: int | None = None,
    seed: int = 0,
    epochs: int | None = None,
    rate: float | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
    cluster: str | None = None,
    store: PathLike | None = None,
    progress: bool | None = None,
    **options: Unpack[ProblemOptions],
) -> Comparison:
    """Say which space suits a graph, how sure that is, and how much data it needs.

    For each seed, every space gets the same data and the same number of runs to tune its rate,
    scales and radius on validation data. Whichever of those you give is kept as it is.

    Args:
        graph: The graph or, with `test`, its training edges.
        spaces: The spaces, in a sequence or joined by commas: E2, H2, E5 and H5 by default.
        dimension: Search the product signatures of this total dimension, beside any `spaces`.
        protocol: "links" ranks held-out edges, "samples" takes the expected risk after training
            on noisy tuples, and "reconstruction" ranks the training edges. The default is "links"
            if enough edges can be held out and no `samples` are given, or else "samples".
        thorough: Spend about ten times as long, on more seeds, more tuning and longer runs.
        held_out: The share of the edges that "links" tests on. It tunes on half as many more.
        validation: Edges of your own to tune on. By default they are drawn from `graph`.
        test: Edges of your own to test on.
        splits: A folder to write each seed's data to.
        seeds: How many seeds to run: 5, or 10 if thorough, and a few more past four spaces.
        seed: The first of them.
        epochs: Of each run.
        rate: A learning rate for every space, in place of tuning it.
        threads: How many runs go at once, each in a process of its own.
        executor: Where the runs go in place of those processes. See `Sweep`.
        cluster: The address of a Dask scheduler to send them to.
        store: A folder that keeps finished runs, so that the same call resumes.
        progress: Whether to show a bar. By default, only a terminal gets one.
        options: Those of `Problem`. "samples" defaults to the ramp loss on 20 noisy tuples for
            each ordered edge, and the other protocols to 10 negatives.
    """
    effort, radius = _THOROUGH if thorough else _QUICK, options.pop("radius", None)
    entries = make_entries(spaces, dimension, radius)
    if seeds is None:
        seeds = seeds_needed(len(entries), effort.seeds)
    count = check_count("seeds", seeds, most=_MOST_SEEDS)
    seed_list = [check_count("seed", seed, least=0) + step for step in range(count)]
    edges = gather_edges(as_graph(graph), validation, test)
    protocol, cause = choose_protocol(
        edges, protocol, held_out, sampled=options.get("samples") is not None
    )
    posed = problem_options(edges["graph"], protocol, options)
    if epochs is None:
        epochs = default_epochs(edges["graph"], effort.positives, effort.epochs)
    plan = Plan(
        protocol,
        float(held_out),
        check_count("epochs", epochs, least=0, most=_MOST_EPOCHS),
        None if rate is None else check_positive("rate", rate),
        effort.runs,
        effort.queries,
        posed,
    )
    if splits is not None:
        _write_splits(edges, plan, seed_list, Path(splits))
    with Sweep(
        edges, executor=executor, cluster=cluster, threads=threads, store=store, progress=progress
    ) as sweep:
        outcomes = _run(sweep, plan, entries, seed_list)
    settings = _settings(plan, entries, seed_list, bool(thorough))
    if radius is not None:
        settings["radius"] = np.asarray(radius).tolist()
    trial = TRIALS[protocol](edges, plan, seed_list[0])
    return _findings(edges, trial, cause, entries, outcomes, settings)


def _write_splits(edges: Edges, plan: Plan, seeds: list[int], folder: Path) -> None:
    for seed in seeds:
        own = writable_folder(folder / f"{plan.protocol}-{seed}")
        TRIALS[plan.protocol](edges, plan, seed).write(own)


def _run(sweep: Sweep, plan: Plan, entries: list[Entry], seeds: list[int]) -> list[Outcomes]:
    """Each space's outcomes, and then the baselines'."""
    guarantees = len(entries) * len(CURVE_SHARES)
    tasks = [
        make_task(plan, seed, entry, guarantees if entry and seed == seeds[0] else 0)
        for entry in (*entries, None)
        for seed in seeds
    ]
    outcomes = sweep.map(run_task, tasks, title="comparing")
    return [outcomes[start : start + len(seeds)] for start in range(0, len(tasks), len(seeds))]


def _settings(plan: Plan, entries: list[Entry], seeds: list[int], thorough: bool) -> dict[str, Any]:
    settings = {
        "spaces": [entry.label for entry in entries],
        "protocol": plan.protocol,
        "thorough": thorough,
        "held_out": plan.held_out if plan.protocol == "links" else None,
        "seeds": len(seeds),
        "seed": seeds[0],
        "epochs": plan.epochs,
        "rate": plan.rate,
        **plan.options,
    }
    return {key: value for key, value in settings.items() if value is not None}


def _findings(
    edges: Edges,
    trial: Trial,
    cause: str,
    entries: list[Entry],
    outcomes: list[Outcomes],
    settings: dict[str, Any],
) -> Comparison:
    metric, spaces = trial.metric, {entry.label: entry.space for entry in entries}
    results, baselines = (
        space_rows(entries, outcomes[:-1], metric),
        baseline_rows(outcomes[-1], metric),
    )
    scores = {row.space: merits(row.scores, metric) for row in results}
    tied = tied_with_top(scores)
    above = above_baselines(scores, (merits(row.scores, metric) for row in baselines))
    best = results[list(spaces).index(min(tied, key=lambda label: complexity(spaces[label])))]
    models = {
        label: model_of(runs[0], edges) for label, runs in zip(spaces, outcomes, strict=False)
    }
    parts = [part for part in edges.values() if isinstance(part, Graph)]
    whole = parts[0] if len(parts) == 1 else merged(*parts)
    return Comparison(
        verdict=sentences.verdict(best, tied, above, results, baselines, metric),
        best=best.space,
        tied=tied,
        above_baselines=above,
        protocol=trial.plan.protocol,
        reason=f"It is used because {cause}. {describe_trial(trial)}",
        metric=metric,
        unit=trial.unit,
        results=results,
        baselines=baselines,
        data_needed=sentences.data_needed(best, spaces[best.space], trial),
        guarantee=sentences.guarantee(best, trial),
        signs=graph_signs(whole, trial.seed),
        settings=settings,
        versions=models[best.space].settings["versions"],
        graph=whole,
        models=models,
    )
