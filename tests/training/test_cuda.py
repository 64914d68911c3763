"""The CUDA engine against the CPU's: in numba's simulator, and on a GPU where there is one."""

import operator
import re
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

if sys.platform == "darwin":
    pytest.skip("numba-cuda has no build for macOS", allow_module_level=True)

from numba import cuda

import hypembed as he
from hypembed.kernels.cuda import sampling
from hypembed.problem import paths
from hypembed.support.errors import muted
from hypembed.support.names import Names
from hypembed.training import jobs
from hypembed.training.engines.compiled_engine import tuple_source
from hypembed.training.engines.engine import Stretch
from hypembed.training.gpu import cuda_engine
from hypembed.training.gpu.device import Card
from tests.helpers import (
    LAWS,
    LOSSES,
    SPACES,
    TUPLE,
    assert_paths_are_renewed,
    assert_popular_step,
    assert_same_outcome,
    assert_same_step,
    fit_of_counts,
    in_process_with,
    make_engine,
    needs_gpu,
    path_probabilities,
    random_points,
    run_stretches,
    stretch_of,
    two_components,
)
from tests.training import simulator

pytestmark = pytest.mark.slow

on_a_gpu = needs_gpu(cuda.is_available())


@pytest.fixture(scope="module")
def simulate():
    with in_process_with(simulator.VARIABLES) as call:
        call(simulator.install)
        yield call


@pytest.fixture(params=["simulator", pytest.param("gpu", marks=on_a_gpu)])
def call(request):
    return request.getfixturevalue("simulate") if request.param == "simulator" else operator.call


@pytest.mark.parametrize("space", SPACES)
def test_one_tuple_makes_the_cpus_step(call, space):
    settings = [(False, 0.01, None), (True, 5, None), (False, 0.5, 1.2)]
    moves = [
        assert_same_step("cuda", space, loss, *settings[(turn + SPACES.index(space)) % 3], call)
        for turn, loss in enumerate(LOSSES)
    ]
    assert max(moves) > 1e-2


@pytest.mark.parametrize(
    ("space", "loss", "directed"), [("E3", "softmax", True), ("H2xS2:1", "logistic", False)]
)
def test_popularity_makes_the_cpus_step(call, space, loss, directed):
    assert_popular_step("cuda", space, loss, directed, not directed, call)


def test_multipliers_and_scale_slopes_are_the_cpus(call):
    assert_same_outcome("cuda", 7, call)


def test_more_pairs_than_threads_and_more_columns_than_lanes(call):
    space, pairs = he.Space("H11xS9:1"), np.random.default_rng(0).integers(30, size=(45, 2))
    run = space, random_points(space, 30, spread=0.3), pairs.tolist(), [(1, 0.05)]
    found, expected = call(run_stretches, "cuda", *run), run_stretches("compiled", *run)
    np.testing.assert_allclose(found[0], expected[0], rtol=1e-11, atol=1e-12)
    assert found[1] == pytest.approx(expected[1], rel=1e-12)


@pytest.mark.parametrize(("rate", "cut"), [(1e-3, False), (1.0, True)])
def test_a_hub_gets_every_gradient_and_moves_once(call, rate, cut):
    """Twelve tuples add to the same rows, which makes one step at twelve times the rate."""
    space = he.Space("H3")
    points = random_points(space, 7)
    found, _ = call(run_stretches, "cuda", space, points, TUPLE, [(12, rate)], batch_size=12)
    expected, _ = run_stretches("compiled", space, points, TUPLE, [(1, 12 * rate)])
    np.testing.assert_allclose(found, expected, rtol=1e-11, atol=1e-12)
    assert (space.distance(found, points).max() == pytest.approx(1)) == cut


def test_nothing_carries_over_between_batches(call):
    space = he.Space("H3")
    run = space, random_points(space, 7), TUPLE
    found, loss = call(run_stretches, "cuda", *run, [(5, 0.1), (2, 0.1)], batch_size=3)
    expected, last = run_stretches("compiled", *run, [(1, 0.3), (1, 0.2), (1, 0.2)])
    np.testing.assert_allclose(found, expected, rtol=1e-11, atol=1e-12)
    assert loss == pytest.approx(last, rel=1e-12)


def popularity_rates(problem):
    return np.full(problem.graph.node_count, 0.1) if problem.space.has_popularity else None


def with_blocks(blocks, problem, tuples, batch_size):
    """The chart and the outcome after a stretch with a limit on the number of blocks."""
    points = random_points(problem.space, problem.graph.node_count)
    engine = make_engine("cuda", problem, points, batch_size=batch_size)
    engine._blocks = min(engine._blocks, blocks)
    outcome = engine.run(
        Stretch(tuples, 0.01, problem.space, popularity_rates=popularity_rates(problem))
    )
    return engine.chart(), *outcome


def assert_blocks_change_nothing(call, *run):
    alone, together = (call(with_blocks, blocks, *run) for blocks in (1, sys.maxsize))
    assert alone[1] > 0
    for found, expected in zip(together, alone, strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-8, atol=1e-9)


@pytest.mark.parametrize("law", ["uniform", "noisy"])
def test_the_number_of_blocks_changes_nothing(call, law):
    problem = he.Problem("karate", "H2xS2+pop", law=law, noise=0.1, negatives=3)
    assert_blocks_change_nothing(call, problem, 12, 5)


@pytest.mark.parametrize("law", [pytest.param(law, marks=on_a_gpu) for law in ("uniform", "noisy")])
def test_a_full_card_does_what_one_block_does(law):
    """Every block has several tuples a batch, and all meet at the hubs."""
    problem = he.Problem("mammals", "H5xE9", law=law, noise=0.1, loss="logistic", squared=True)
    assert_blocks_change_nothing(operator.call, problem, 25_000, 10_000)


def without_barrier(place):
    simulator.card.broken_barrier = place
    try:
        with_blocks(2, he.Problem("tree:2,1", "E2", negatives=3, loss="logistic"), 6, 4)
    finally:
        simulator.card.broken_barrier = None


BARRIERS = [
    pytest.param((str(file), number), id=f"{file.name}:{number}")
    for file in sorted(Path(sampling.__file__).parent.glob("*.py"))
    for number, line in enumerate(file.read_text().splitlines(), start=1)
    if re.search(r"\.sync(threads)?\(\)", line)
]


@pytest.mark.parametrize("place", BARRIERS)
def test_the_simulator_finds_a_race_without_any_one_barrier(simulate, place):
    with pytest.raises(simulator.RaceError):
        simulate(without_barrier, place)


@cuda.jit
def draw_kernel(source, pool, nodes, multipliers, sharers):
    for number in range(len(nodes)):
        sampling.draw_tuple(source, pool, 1, number, sharers, nodes[number], multipliers[number])


def draw_on_device(problem, count, threads=1, pool=cuda_engine._NO_PATHS, sharers=1):
    """The nodes and the multipliers of a run's first tuples."""
    card, pairs = Card("cuda"), 1 + problem.law.negatives
    with card.current():
        card.upload(source=tuple_source(problem), pool=pool)
        card.upload(nodes=np.zeros((count, 2, pairs), np.int32), by=np.zeros((count, pairs)))
        draw_kernel[1, threads](*card.held.values(), sharers)
        return card.held["nodes"].copy_to_host(), card.held["by"].copy_to_host()


@pytest.mark.parametrize("law", LAWS)
def test_draws_follow_the_law_however_threads_share_them(call, law):
    problem = he.Problem(nx.lollipop_graph(3, 2), "E2", law=law, noise=0.2, negatives=2)
    nodes, rows = call(draw_on_device, problem, 1500)[0], np.arange(5)
    cells = 5 * nodes[:, 0] + nodes[:, 1]
    positive, negative = (
        one.probabilities(rows[:, None], rows).ravel()
        for one in (problem.positive, problem.negative)
    )
    for column, (right, wrong) in enumerate([(positive, negative), *[(negative, positive)] * 2]):
        counts = np.bincount(cells[:, column], minlength=25)
        assert fit_of_counts(counts, right) > 1e-3 > fit_of_counts(counts, wrong)
    assert (cells[:, 1] != cells[:, 2]).mean() > 0.3
    assert (nodes[:, 0] == nodes[:, 0, :1]).all() == problem.law.keeps_head
    np.testing.assert_array_equal(call(draw_on_device, problem, 20, threads=8)[0], nodes[:20])


@pytest.mark.parametrize("two_sided", [False, True])
def test_tuples_that_share_negatives_keep_their_law(call, two_sided):
    names = Names.of(range(6)).sided([0, 1, 0, 1, 1, 0]) if two_sided else range(6)
    problem = he.Problem(he.Graph.from_rows(names, [0, 2], [1, 3]), "E2", negatives=1)
    nodes, rows = call(draw_on_device, problem, 2000, sharers=2)[0], np.arange(6)
    counts = np.bincount(6 * nodes[1::2, 0, 1] + nodes[1::2, 1, 1], minlength=36)
    assert fit_of_counts(counts, problem.negative.probabilities(rows[:, None], rows).ravel()) > 1e-3
    tails = nodes[:, 1, 1]
    assert (tails[::2] == tails[1::2]).mean() > 0.05 + (tails[2::2] == tails[1:-1:2]).mean()


def test_the_pull_makes_the_cpus_step(call):
    space = he.Space("H2xS2:1xE2")
    run = space, random_points(space, 7), TUPLE, [(1, 0.1)]
    found, _ = call(run_stretches, "cuda", *run, pull=0.3)
    np.testing.assert_allclose(found, run_stretches("compiled", *run, pull=0.3)[0], atol=1e-12)


@pytest.mark.parametrize("power", [1, 2])
def test_paths_are_drawn_uniformly_within_components(call, power):
    problem = he.Problem(two_components(), "E2", loss="distortion", negatives=2)
    sampler = paths.PathSampler(problem.graph, 3, power, np.random.default_rng(0))
    nodes, multipliers = call(draw_on_device, problem, 600, pool=sampler.supply_device(1))
    lengths, probabilities = path_probabilities(two_components())
    heads, tails = nodes[:, 0], nodes[:, 1]
    np.testing.assert_allclose(multipliers, lengths[heads, tails] ** -power)
    for cells in (len(lengths) * heads + tails).T:
        counts = np.bincount(cells, minlength=lengths.size)
        assert fit_of_counts(counts, probabilities.ravel()) > 1e-3
    assert (tails[:, 0] != tails[:, 1]).mean() > 0.3
    again = call(draw_on_device, problem, 20, threads=8, pool=sampler.supply_device(1))
    np.testing.assert_array_equal(again[0], nodes[:20])


def test_renewed_paths_reach_the_device(call):
    call(assert_paths_are_renewed, "cuda", held_paths)


def held_paths(engine):
    return engine._card.held["paths"]


def losses_at_rest(problem, stretches):
    engine = make_engine("cuda", problem, random_points(problem.space, 34))
    return [engine.run(stretch_of(problem, tuples, 0.0)).loss for tuples in stretches]


@pytest.mark.parametrize("samples", [None, [[(0, 1), (0, tail)] for tail in range(2, 34)]])
def test_each_tuple_of_a_run_is_drawn_afresh(call, samples):
    problem = he.Problem("karate", "H2", negatives=1, samples=samples)
    apart, together = (call(losses_at_rest, problem, run) for run in ([1] * 6, [6]))
    assert len(set(apart)) > 3
    assert together == pytest.approx([np.mean(apart)])


def resumed_and_whole(problem):
    """The charts after two stretches, with and without a change of engine between them."""
    first, second = (
        make_engine("cuda", problem, random_points(problem.space, 34, seed=seed), batch_size=2)
        for seed in range(2)
    )
    stretch = Stretch(3, 0.1, problem.space, popularity_rates=popularity_rates(problem))
    first.run(stretch)
    second.restore(first.state())
    for engine in (first, second):
        engine.run(stretch)
    return second.chart(), first.chart()


def test_a_restored_engine_goes_on_as_the_first_does(call):
    resumed, whole = call(resumed_and_whole, he.Problem("karate", "H2+pop", negatives=2))
    np.testing.assert_allclose(resumed, whole, rtol=1e-11, atol=1e-12)


def fit_quietly(*arguments, **options):
    """Without the warning that the run is too small for a GPU."""
    with muted():
        return he.fit(*arguments, **options)


def test_fit_trains_and_records_the_engine(call):
    options = {"init": "random", "negatives": 3, "epochs": 6, "batch_size": 2}
    model = call(fit_quietly, nx.path_graph(6), "H2", engine="cuda", **options)
    assert he.evaluate(model, nx.path_graph(6)).map > 0.9
    assert model.settings["device"] == "cuda"
    assert "numba-cuda" in model.settings["versions"]


def test_a_missing_extra_is_named_with_its_install_command(monkeypatch):
    monkeypatch.setattr(jobs, "find_spec", lambda name: None)
    with pytest.raises(he.InputError, match=re.escape('pip install ".[cuda]"')):
        he.fit("karate", "H2", engine="cuda")


def test_a_missing_gpu_is_reported(monkeypatch):
    monkeypatch.setattr(cuda, "is_available", lambda: False)
    with pytest.raises(he.InputError, match="finds no GPU"):
        he.fit("karate", "H2", engine="cuda")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"device": "cuda:99"}, "choose from cuda:0"),
        ({"device": "cuda:first"}, "choose from cuda:0"),
        ({"device": "cpu"}, "cannot use the device cpu"),
        ({"optimizer": "adam"}, "cannot use the adam optimizer"),
    ],
)
def test_what_the_engine_cannot_use_is_refused(call, options, message):
    with pytest.raises(he.InputError, match=message):
        call(he.fit, "karate", "H2", engine="cuda", **options)
