"""The CUDA engine's host code, and numba's, against a stand-in driver that runs no kernel."""

import re
import sys
import warnings
from types import SimpleNamespace

import pytest

if sys.platform != "linux":
    pytest.skip("the stand-in driver is built for Linux", allow_module_level=True)

import hypembed as he
from experiments.benchmark.stand_in import build, counter
from hypembed.problem import paths
from hypembed.training import jobs, resources
from hypembed.training.options import resolve_training
from tests.helpers import LAWS, in_process_with

pytestmark = pytest.mark.slow

PROBLEMS = [
    *({"space": "H2", "law": law, "noise": 0.1} for law in LAWS),
    {"space": "H20xS2xE9", "negatives": 3, "loss": "hinge", "threshold": 2},
    {"space": "I2", "samples": 5000},
    {"space": "E2", "samples": [[(0, 1), (0, 2)]]},
    {"space": "H2", "loss": "distortion"},
]


@pytest.fixture(scope="module")
def call(tmp_path_factory):
    with in_process_with(build(tmp_path_factory.mktemp("driver"))) as call:
        yield call


def fit(graph="tree:3,5", space="H2", **options):
    """What the driver saw of a run, with the run's warnings."""
    names = "launches", "cooperative_launches", "bytes_uploaded", "most_bytes_held"
    for name in names:
        counter(name).value = 0
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = he.fit(graph, space, **{"engine": "cuda", "init": "random", "epochs": 1} | options)
    seen = {name: counter(name).value for name in (*names, "bytes_held", "last_blocks")}
    said = " ".join(str(one.message) for one in caught)
    return SimpleNamespace(**seen, stretches=len(model.losses), warnings=said)


def test_a_stretch_is_one_cooperative_launch_and_uploads_nothing(call):
    short, long = (call(fit, epochs=epochs) for epochs in (1, 500))
    assert long.launches == long.cooperative_launches == long.stretches == 100
    assert short.launches < 100
    assert long.bytes_uploaded == short.bytes_uploaded


def test_no_more_blocks_are_launched_than_the_card_holds(call):
    assert [call(fit, batch_size=size).last_blocks for size in (20, 5000)] == [20, 132 * 12]


def test_tiny_batches_do_not_make_long_launches(call):
    run = call(fit, epochs=500, batch_size=1)
    assert 500 * 726 / run.launches <= 2000


def with_few_sources(epochs):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(paths, "_LENGTHS_KEPT", 100 * 364)
        return fit(loss="distortion", epochs=epochs)


def test_the_distortion_loss_uploads_paths_and_no_tuple(call):
    short, long = (call(fit, loss="distortion", epochs=epochs) for epochs in (1, 50))
    assert long.bytes_uploaded == short.bytes_uploaded
    # With 100 of the 364 nodes as sources, about two are renewed an epoch.
    short, long = (call(with_few_sources, epochs) for epochs in (1, 11))
    assert 10 < (long.bytes_uploaded - short.bytes_uploaded) / (4 * 364) < 60


@pytest.mark.parametrize("options", PROBLEMS, ids=str)
def test_memory_is_estimated_well_and_all_given_back(call, options):
    run, problem = call(fit, **options), he.Problem("tree:3,5", **options)
    needed = resources.needed_device_bytes(problem, resolve_training(problem, {"engine": "cuda"}))
    assert needed == pytest.approx(run.most_bytes_held, rel=0.03)
    assert run.bytes_held == 0


def compiled_code():
    """The PTX, and the number of kernels that every kind of problem needs between them."""
    from hypembed.kernels.cuda import device_kernel
    from hypembed.training.gpu import cuda_engine

    kernels = set()
    with pytest.MonkeyPatch.context() as patch:

        def recorded(*arguments):
            kernels.add(kernel := device_kernel(*arguments))
            return kernel

        patch.setattr(cuda_engine, "device_kernel", recorded)
        for options in PROBLEMS:
            fit(**options)
    return next(iter(kernels)).inspect_asm().popitem()[1], len(kernels)


def test_one_kernel_compiles_and_links_for_every_problem(call):
    code, kernels = call(compiled_code)
    assert kernels == 1
    assert ".target sm_90" in code
    assert re.search(r"(atom|red)\.global\.add\.f64", code)
    assert "cudaCGSynchronize" in code


def held_after_a_failure(target):
    """The bytes held and the current context, while the traceback of a failed run still exists."""
    from cuda.bindings import driver

    def fail(*arguments):
        raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(target, fail)
        with pytest.raises(KeyboardInterrupt) as failure:
            fit(device="cuda:1")
    assert failure.tb is not None
    counts = (counter(name).value for name in ("most_bytes_held", "bytes_held"))
    return *counts, int(driver.cuCtxGetCurrent()[1])


@pytest.mark.parametrize(
    "target",
    ["hypembed.training.gpu.cuda_engine.device_kernel", "numba.cuda.dispatcher._Kernel.launch"],
    ids=["compiling", "launching"],
)
def test_an_interrupted_run_leaves_nothing_on_the_card(call, target):
    most, left, context = call(held_after_a_failure, target)
    assert most > 0
    assert left == context == 0


def on_a_small_card(capacity):
    before, counter("capacity").value = counter("capacity").value, capacity
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.delattr(jobs, "make_start")  # the refusal must come before any long work
            fit(space="E1000", batch_size=2**16)
    finally:
        counter("capacity").value = before


def test_a_run_that_does_not_fit_is_refused_before_it_starts(call):
    with pytest.raises(he.InputError, match=r"0\.0[67]\d* GB on the GPU.* 0\.05 GB free: lower"):
        call(on_a_small_card, 50_000_000)


def on_a_card_with(name, value):
    counter(name).value = value
    fit()


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [("capability_major", 7, r"capability 7\.0.*needs 7\.5"), ("cooperative", 0, "no cooperative")],
)
def test_a_card_that_cannot_run_the_kernel_is_refused(tmp_path, name, value, message):
    """numba asks a card what it can do only once, so each has a process of its own."""
    with in_process_with(build(tmp_path)) as call, pytest.raises(he.InputError, match=message):
        call(on_a_card_with, name, value)


def test_a_small_run_is_sent_back_to_the_cpu(call):
    assert "too small to gain from a GPU" in call(fit).warnings


@pytest.mark.parametrize(
    ("graph", "options", "gains"),
    [
        ("mammals", {"engine": "torch"}, False),
        ("mammals", {"engine": "torch", "epochs": 10_000}, False),
        ("mammals", {"engine": "torch", "optimizer": "adam"}, True),
        ("tree:3,8", {"engine": "torch", "epochs": 1000}, True),
        ("mammals", {"engine": "cuda", "epochs": 100}, False),
        ("mammals", {"engine": "cuda", "epochs": 10_000}, True),
    ],
    ids=str,
)
def test_the_warning_weighs_the_graph_the_engine_and_the_length(monkeypatch, graph, options, gains):
    problem, said = he.Problem(graph, "H10"), []
    monkeypatch.setattr(resources, "_free_bytes", lambda training: 1e12)
    monkeypatch.setattr(resources, "warn", said.append)
    resources.check_gpu(problem, resolve_training(problem, {"device": "cuda", **options}))
    assert len(said) == (not gains)
