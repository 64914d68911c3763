"""The CUDA engine against the CPU's: in numba's simulator, and on a GPU where there is one."""

import multiprocessing
import operator
import re
import sys
import threading
import warnings
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import networkx as nx
import numba
import numpy as np
import pytest

if sys.platform == "darwin":
    pytest.skip("numba-cuda has no build for macOS", allow_module_level=True)

from numba import cuda

import hypembed as he
from hypembed.compiled.cuda import drawing, kernels, moving, weighing
from hypembed.compiled.cuda.batch import empty_batch
from hypembed.compiled.layout import objective
from hypembed.training import cuda_engine, jobs
from hypembed.training.compiled_engine import tuple_source
from tests.helpers import (
    LAWS,
    LOSSES,
    SPACES,
    TUPLE,
    assert_same_outcome,
    assert_same_step,
    fit_of_counts,
    make_engine,
    random_points,
    run_stretches,
    stretch_of,
)

needs_gpu = pytest.mark.skipif(not cuda.is_available(), reason="needs a CUDA device")


def prepare_simulator():
    """Have the simulator's stand-in for `cuda` last through a whole launch, in every module.

    Left alone, the first thread to leave a device function takes it away from the others.
    """
    from numba.cuda.simulator import kernel

    swap = kernel.swapped_cuda_module
    residents = drawing.draw_tuple, weighing.weigh_pairs, moving.add_steps

    @contextmanager
    def swap_everywhere(function, stand_in):
        with ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():
                for one in (function, *(resident.py_func for resident in residents)):
                    stack.enter_context(swap(one, stand_in))
            yield

    kernel.swapped_cuda_module = swap_everywhere
    # Its scheduler spins while it waits, and each of its threads is one of Python's.
    sys.setswitchinterval(1e-5)
    cuda_engine._MOVERS_A_BLOCK = 8
    warnings.filterwarnings("ignore", "overflow encountered in scalar")  # random bits wrap round


@pytest.fixture(scope="module")
def simulate():
    """Call a function in a process of its own, since numba picks the simulator as it loads."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("NUMBA_ENABLE_CUDASIM", "1")
            patch.setenv("NUMBA_DISABLE_JIT", "1")
            pool.submit(prepare_simulator).result()
        yield lambda function, *args, **options: pool.submit(function, *args, **options).result()


@pytest.fixture(params=["simulator", pytest.param("gpu", marks=needs_gpu)])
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
    """Twelve blocks add to the same rows, which makes one step at twelve times the rate."""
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


def draw_on_device(problem, count, threads=1):
    @cuda.jit
    def draw(source, nodes):
        for number in range(len(nodes)):
            drawing.draw_tuple(source, 1, number, nodes[number])

    nodes = cuda.to_device(np.zeros((count, 2, 1 + problem.law.negatives), np.int32))
    draw[1, threads](cuda_engine._uploaded(tuple_source(problem)), nodes)
    return nodes.copy_to_host()


@pytest.mark.parametrize("law", LAWS)
def test_draws_follow_the_law_however_threads_share_them(call, law):
    problem = he.Problem(nx.lollipop_graph(3, 2), "E2", law=law, noise=0.2, negatives=2)
    nodes, rows = call(draw_on_device, problem, 1500), np.arange(5)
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
    np.testing.assert_array_equal(call(draw_on_device, problem, 20, threads=8), nodes[:20])


def losses_at_rest(problem, stretches):
    engine = make_engine("cuda", problem, random_points(problem.space, 34))
    return [engine.run(stretch_of(problem, tuples, 0.0)).loss for tuples in stretches]


@pytest.mark.parametrize("samples", [None, [[(0, 1), (0, tail)] for tail in range(2, 34)]])
def test_each_tuple_of_a_run_is_drawn_afresh(call, samples):
    problem = he.Problem("karate", "H2", negatives=1, samples=samples)
    apart, together = (call(losses_at_rest, problem, run) for run in ([1] * 6, [6]))
    assert len(set(apart)) > 3
    assert together == pytest.approx([np.mean(apart)])


def test_fit_trains_and_records_the_engine(call):
    options = {"init": "random", "negatives": 3, "epochs": 6, "batch_size": 2}
    model = call(he.fit, nx.path_graph(6), "H2", engine="cuda", **options)
    assert he.evaluate(model, nx.path_graph(6)).map > 0.9
    assert model.settings["device"] == "cuda"
    assert "numba-cuda" in model.settings["versions"]


@needs_gpu
def test_a_gpu_trains_mammals_as_well_as_the_cpu():
    graph, options = he.read_graph("mammals"), {"negatives": 10, "epochs": 100}
    compiled, fused = (
        he.evaluate(he.fit(graph, "H5", engine=engine, **options), graph).map
        for engine in ("compiled", "cuda")
    )
    assert fused == pytest.approx(compiled, abs=0.02)


def test_the_kernels_compile_for_sm_90_with_no_driver(monkeypatch):
    # numba asks the current device what to compile a device function for.
    hopper = SimpleNamespace(compute_capability=(9, 0))
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: hopper)
    problem, rows = he.Problem("karate", "H2"), np.zeros((34, 8))
    target, batch = objective(problem.space, problem.loss, exact=False), empty_batch(1, 2, 1, rows)

    def compiled(kernel, *arguments):
        types = tuple(map(numba.typeof, arguments))
        return cuda.compile(kernel.py_func, types, device=False, abi="numba", cc=(9, 0))[0]

    summing = compiled(kernels.sum_batch, rows, target, tuple_source(problem), batch, 0, 0, 0.1)
    moves = compiled(kernels.move_batch, rows, target, batch, 1, 0.1)
    assert all(".target sm_90" in code and ".entry" in code for code in (summing, moves))
    assert re.search(r"(atom|red)(\.global)?\.add\.f64", summing)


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
