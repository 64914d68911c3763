import multiprocessing
import operator
import subprocess
import sys
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager

import networkx as nx
import numpy as np
import pytest
from scipy import stats

import hypembed as he
from hypembed.problem import paths
from hypembed.problem.tables import Sample
from hypembed.training.engines.engine import Stretch
from hypembed.training.jobs import engine_class
from hypembed.training.options import resolve_training

ENGINES = ["compiled", "torch"]
LOSSES = ["softmax", "logistic", "hinge", "margin", "ramp"]
LAWS = ["uniform", "degree", "noisy", "skipgram"]
# A repeated pair, a pair in both orders, a self pair, and a negative with a head of its own.
TUPLE = [(0, 1), (0, 2), (0, 2), (3, 4), (1, 0), (5, 5), (2, 3)]
SPACES = ["E3", "H3", "H2:-4", "S2:1", "S2", "I3", "H2xS2:0.25xE2@2"]
AWKWARD_NAMES = ["007", "7", "NA", "null", "New York", "é", "=1+1", "<b>"]


def make_engine(name, problem, points, **options):
    training = resolve_training(problem, {"engine": name, "threads": 1, **options})
    kind = engine_class(training)
    return kind(problem, problem.space.to_chart(points), np.random.default_rng(0), training)


def stretch_of(problem, tuples, rate, multipliers=None):
    """A stretch whose every draw is from the problem's supplied sample, if it has one."""
    sample = None if problem.supplied is None else Sample(problem.supplied, multipliers)
    return Stretch(tuples, rate, problem.space, sample)


def one_step(name, space, points, pairs, rate, options=None, **problem_options):
    """The points after one step on the tuple `pairs`, and that tuple's loss."""
    problem = he.Problem(nx.path_graph(len(points)), space, samples=[pairs], **problem_options)
    engine = make_engine(name, problem, points, **(options or {}))
    loss = engine.run(stretch_of(problem, 1, rate)).loss
    return problem.space.from_chart(engine.chart()), loss


def run_stretches(name, space, points, pairs, stretches, **options):
    """The points and the last loss after these (tuples, rate), all drawing the tuple `pairs`."""
    problem = he.Problem(nx.path_graph(len(points)), space, samples=[pairs], loss="logistic")
    engine = make_engine(name, problem, points, **options)
    outcomes = [engine.run(stretch_of(problem, *stretch)) for stretch in stretches]
    return space.from_chart(engine.chart()), outcomes[-1].loss


def distortion_outcome(name, nodes, **options):
    """The chart and the last outcome, after stretches with scales and a sample of their own."""
    problem = he.Problem(
        nx.path_graph(nodes), "H2xS2:1xE2", loss="distortion", negatives=len(TUPLE) - 1
    )
    engine = make_engine(name, problem, random_points(problem.space, nodes), **options)
    for ratio in (0.7, 1.6):
        space = he.Space([factor.stretched(ratio) for factor in problem.space.factors])
        sample = Sample(np.array([TUPLE]), ratio / np.arange(1.0, 1 + len(TUPLE))[None])
        outcome = engine.run(Stretch(1, 0.5, space, sample))
    return engine.chart(), *outcome


def assert_same_step(name, space, loss, squared, rate, radius, call=operator.call, **options):
    """Hold an engine, run through `call`, to the compiled one. Returns the largest move."""
    space = he.Space(he.Space(space), radius)
    points = random_points(space, 7)
    threshold = {} if loss in ("softmax", "margin") else {"threshold": 1.9 * space.has_distance}
    problem = {"loss": loss, "squared": squared, **threshold}
    compiled, compiled_loss = one_step("compiled", space, points, TUPLE, rate, **problem)
    other, other_loss = call(one_step, name, space, points, TUPLE, rate, options, **problem)
    assert other_loss == pytest.approx(compiled_loss, rel=1e-12)
    np.testing.assert_allclose(other, compiled, rtol=1e-11, atol=1e-12)
    return np.abs(compiled - points).max()


def popular_step(name, problem, rates, fixed=0):
    """The chart before and after a step on the problem's one tuple, and that tuple's loss."""
    space, count = problem.space, problem.graph.node_count
    before = space.to_chart(random_points(space, count, 0.6), np.linspace(0.5, -0.7, count))
    training = resolve_training(problem, {"engine": name, "threads": 1})
    engine = engine_class(training)(problem, before, np.random.default_rng(0), training)
    stretch = stretch_of(problem, 1, 0.01)._replace(fixed=fixed, popularity_rates=rates)
    loss = engine.run(stretch).loss
    return before, engine.chart(), loss


def assert_popular_step(name, space, loss, directed, squared, call=operator.call):
    """Hold the loss and the popularity's step to the formula, and the points' to the CPU's."""
    graph = nx.path_graph(7, nx.DiGraph if directed else nx.Graph)
    options = {"squared": squared} | ({} if loss in ("softmax", "margin") else {"threshold": 1.3})
    problem = he.Problem(graph, f"{space}+pop", samples=[TUPLE], loss=loss, **options)
    rates, (heads, tails) = np.linspace(0.01, 0.07, 7), np.transpose(TUPLE)
    before, after, found = call(popular_step, name, problem, rates)

    def value(popularity):
        scores = problem.space.measure(before[heads], before[tails], squared=squared)
        scores = scores - popularity[tails] - (not directed) * popularity[heads]
        return problem.loss.value(scores[:1], scores[None, 1:])[0]

    start = before[:, -1]
    slopes = [(value(start + nudge) - value(start - nudge)) / 2e-6 for nudge in 1e-6 * np.eye(7)]
    assert found == pytest.approx(value(start), rel=1e-12)
    np.testing.assert_allclose(after[:, -1], start - rates * slopes, atol=1e-9)
    np.testing.assert_allclose(after, popular_step("compiled", problem, rates)[1], atol=1e-12)


def assert_same_outcome(name, nodes, call=operator.call, **options):
    found = call(distortion_outcome, name, nodes, **options)
    expected = distortion_outcome("compiled", nodes)
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-11, atol=1e-12)


def assert_paths_are_renewed(name, pool_of, **options):
    """Points that match their paths have no loss, unless a length on the device is out of date."""
    problem = he.Problem(nx.path_graph(40), "E1", loss="distortion")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(paths, "_LENGTHS_KEPT", 1)
        sampler = paths.PathSampler(problem.graph, 8, 1, np.random.default_rng(0))
    engine, seen = make_engine(name, problem, np.arange(40.0)[:, None], **options), set()
    for _ in range(3):
        pool = sampler.supply_device(300)
        assert engine.run(Stretch(6, 0.0, problem.space, pool)).loss < 1e-12
        assert [int(one) for one in pool_of(engine).sources] == pool.sources.tolist()
        seen.add(pool.sources.tobytes())
    assert len(seen) == 3


def random_points(space, count, spread=1.0, seed=0):
    generator = np.random.default_rng(seed)
    return space.from_tangent(spread * generator.normal(size=(count, space.geometry.dimension)))


def edges_of(graph):
    """The set of ordered edges, by name."""
    pairs = zip(graph.heads, graph.tails, strict=True)
    return {(graph.names[head], graph.names[tail]) for head, tail in pairs}


def fit_of_counts(counts, probabilities):
    """The chi-squared p-value, or 0 if anything impossible was drawn."""
    possible = probabilities > 0
    if counts[~possible].any():
        return 0.0
    return stats.chisquare(counts[possible], counts.sum() * probabilities[possible]).pvalue


def two_components():
    """A path of four nodes, an edge and a lone node, with their numbers interleaved."""
    graph = nx.empty_graph(7)
    graph.add_edges_from([(0, 2), (2, 5), (5, 6), (1, 4)])
    return graph


def path_probabilities(graph):
    """Each pair's shortest path, and its probability under the distortion loss."""
    lengths = nx.floyd_warshall_numpy(graph)
    joined = np.isfinite(lengths) & (lengths > 0)
    rows = joined / np.maximum(joined.sum(axis=1, keepdims=True), 1)
    return lengths, rows / rows.sum()


def needs_gpu(available):
    """The marks of a test that runs on a card. `pytest -m gpu` picks those tests."""
    return [pytest.mark.gpu, pytest.mark.skipif(not available, reason="needs a CUDA device")]


@contextmanager
def in_process_with(variables):
    """Gives a function that makes a call in one new process, which has these variables set."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        with pytest.MonkeyPatch.context() as patch:
            for name, value in variables.items():
                patch.setenv(name, value)
            pool.submit(int).result()
        yield lambda function, *args, **options: pool.submit(function, *args, **options).result()


def python(code, **options):
    """Run code in a fresh interpreter and return what it prints."""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def traced_peak(function):
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
