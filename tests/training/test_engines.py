"""The compiled and torch engines against each other, and the torch engine against a device."""

import shutil
import weakref
from pathlib import Path

import geoopt
import networkx as nx
import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import hypembed as he
from hypembed.training.engines import torch_engine
from hypembed.training.engines.engine import Stretch
from hypembed.training.engines.torch_pairs import pairs_in
from hypembed.training.options import resolve_training
from hypembed.training.resources import needed_device_bytes
from hypembed.training.starts.choice import make_start
from tests.helpers import (
    LAWS,
    LOSSES,
    SPACES,
    TUPLE,
    assert_paths_are_renewed,
    assert_same_outcome,
    assert_same_step,
    make_engine,
    needs_gpu,
    python,
    random_points,
    run_stretches,
    stretch_of,
)

on_a_gpu = needs_gpu(torch.cuda.is_available())


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("space", SPACES)
@pytest.mark.slow
def test_engines_agree_on_one_tuple(space, loss):
    moves = [
        assert_same_step("torch", space, loss, squared, rate, radius)
        for squared in (False, True)
        for rate, radius in ((0.01, None), (5, None), (0.5, 1.2))
    ]
    assert max(moves) > 1e-2


@pytest.mark.parametrize("space", SPACES)
@pytest.mark.slow
def test_the_derivatives_of_pairs_with_one_head_are_autograds(space):
    for factor in he.Space(space).factors:
        part = he.Space(factor)
        chart = torch.tensor(part.to_chart(random_points(part, 12))).view(3, 4, -1)
        heads, tails, slopes = chart[:, :1], chart[:, 1:], torch.arange(9.0).view(3, 3) - 3
        pairs = pairs_in(factor, heads, tails)
        values, pull_back = torch.func.vjp(part.measure, heads, tails)
        torch.testing.assert_close(pairs.values, values, rtol=1e-12, atol=0)
        found, expected = pairs.partials(slopes.double()), pull_back(slopes.double())
        for points, *partials in zip((heads, tails), found, expected, strict=True):
            torch.testing.assert_close(*(factor.gradient(points, p) for p in partials))


@pytest.mark.parametrize("nodes", [7, 200], ids=["every row", "the batch's rows"])
def test_a_batch_in_pieces_makes_one_step(monkeypatch, nodes):
    space = he.Space("H3")
    points = random_points(space, nodes)
    monkeypatch.setattr(torch_engine, "_COORDINATES_PER_PIECE", 2 * len(TUPLE) * space.width)
    whole, _ = run_stretches("compiled", space, points, TUPLE, [(1, 0.5)] * 2)
    pieces, _ = run_stretches("torch", space, points, TUPLE, [(5, 0.1)] * 2, batch_size=5)
    np.testing.assert_allclose(pieces, whole, rtol=1e-11, atol=1e-12)


@pytest.mark.parametrize("nodes", [7, 200], ids=["every row", "the batch's rows"])
def test_engines_agree_on_multipliers_and_scale_slopes(nodes):
    assert_same_outcome("torch", nodes, learn_curvature=True)


def test_a_head_with_no_tail_to_take_still_borrows_one():
    """The hub of a star is every leaf's neighbour, so only its own negatives could move it away."""
    problem = he.Problem(nx.star_graph(5), "E2", loss=lambda positive, negatives: -negatives.sum(1))
    points = random_points(problem.space, 6)
    engine = make_engine("torch", problem, points)
    engine.run(stretch_of(problem, 64, 0.01))
    assert np.isclose(engine.chart(), points).all(axis=1).tolist() == [True] + [False] * 5


@pytest.mark.slow
def test_engines_agree_on_a_hierarchy():
    tree = nx.balanced_tree(4, 4, nx.DiGraph).reverse()
    graph = he.read_graph(tree, closure=True)
    options = {"negatives": 10, "epochs": 100, "threads": 1}
    compiled, other = (
        he.evaluate(he.fit(graph, "H5", engine=engine, **options), graph).map
        for engine in ("compiled", "torch")
    )
    assert compiled > 0.85
    assert other == pytest.approx(compiled, abs=0.02)


@pytest.mark.parametrize("text", ["H3", "H2:-4", "S3:1"])
@pytest.mark.slow
def test_adam_matches_geoopt(text):
    """Steps are short, as geoopt retracts on the sphere. In flat space its rule is another."""
    space = he.Space(text)
    points = random_points(space, 3, spread=0.6)
    problem = he.Problem("tree:2,1", space, loss="softmax", samples=[[(0, 1), (0, 2)]])
    engine = make_engine("torch", problem, points, optimizer="adam")
    module = he.nn.SpaceEmbedding.from_embedding(he.Embedding(range(3), points, space))
    optimizer = geoopt.optim.RiemannianAdam(module.parameters(), lr=0.01)
    for _ in range(20):
        engine.run(stretch_of(problem, 1, 0.01))
        optimizer.zero_grad()
        distances = module.dissimilarity(torch.tensor(0), torch.tensor([1, 2]))
        problem.loss.value(distances[0], distances[1:]).backward()
        optimizer.step()
    ours = space.from_chart(engine.chart())
    assert space.distance(ours, points).min() > 0.05
    assert space.distance(ours, module.points.detach().numpy()).max() < 1e-4


class OnlyOnDevice(TorchDispatchMode):
    """Rejects CPU tensors. The meta device itself rejects anything that needs a value."""

    operations = 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        self.operations += not function.is_view
        for value in tree_leaves((args, kwargs)):
            if isinstance(value, torch.Tensor) and value.dim():
                assert value.is_meta, f"{function} was given a tensor on {value.device}"
        return function(*args, **(kwargs or {}))


@pytest.fixture
def on_meta(monkeypatch):
    import torch._dynamo  # loaded on a meta tensor's first use, and needs the real Generator

    cpu_generator = torch.Generator()
    monkeypatch.setattr(torch, "Generator", lambda device: cpu_generator)
    monkeypatch.setattr(torch_engine, "checked_device", torch.device)

    def build(space, optimizer="sgd", **options):
        problem = he.Problem("karate", space, **options)
        points = random_points(problem.space, 34)
        training = {"device": "meta", "optimizer": optimizer, "learn_curvature": "S" in space}
        engine = make_engine("torch", problem, points, **training)
        sampler = problem.law.sampler(
            problem.graph, problem.space, False, problem.supplied, np.random.default_rng(0)
        )
        engine.prepare(Stretch(1, 0.1, problem.space, sampler.supply_device(1)))
        return engine

    return build


@pytest.mark.parametrize(
    "options",
    [
        *({"space": "H2", "law": law, "noise": 0.1} for law in LAWS),
        *({"space": "I2", "loss": loss} for loss in LOSSES),
        {"space": "H2xS2xE2", "radius": 1, "optimizer": "adam"},
        {"space": "S2", "samples": [TUPLE]},
        {"space": "H2", "loss": "distortion"},
    ],
    ids=str,
)
@pytest.mark.parametrize("size", [1, 64])
@pytest.mark.slow
def test_a_step_never_leaves_the_device(on_meta, options, size):
    engine = on_meta(**options)
    with OnlyOnDevice():
        assert engine.step(size, 0.1).is_meta


class LiveBytes(TorchDispatchMode):
    """Finds the peak size of the tensors that exist at once."""

    def __init__(self):
        super().__init__()
        self.sizes, self.peak = {}, 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        for value in tree_leaves((args, result)):
            if isinstance(value, torch.Tensor) and id(value.untyped_storage()) not in self.sizes:
                storage = value.untyped_storage()
                self.sizes[id(storage)] = storage.nbytes()
                weakref.finalize(storage, self.sizes.pop, id(storage))
        self.peak = max(self.peak, sum(self.sizes.values()))
        return result


@pytest.mark.parametrize(
    ("space", "options", "optimizer"),
    [
        ("H2", {}, "sgd"),
        ("E32", {}, "sgd"),
        ("H32", {"negatives": 3}, "adam"),
        ("S32", {"law": "noisy", "noise": 0.1}, "sgd"),
        ("H8xS8xE8", {}, "sgd"),
        ("E16+pop", {}, "sgd"),
        ("H10", {"samples": 5000}, "sgd"),
        ("H10", {"loss": "distortion"}, "sgd"),
    ],
    ids=str,
)
def test_device_memory_is_estimated_from_a_little_above(monkeypatch, space, options, optimizer):
    monkeypatch.setattr(torch_engine, "_COORDINATES_PER_PIECE", 2**40)  # as on a GPU
    problem, generator = he.Problem("tree:3,5", space, **options), np.random.default_rng(0)
    sampler = problem.law.sampler(
        problem.graph, problem.space, False, problem.fixed_sample(0), generator
    )
    training = resolve_training(problem, {"engine": "torch", "optimizer": optimizer})
    chart = make_start("random", problem, None, generator, epochs=0, progress=False)[1]
    stretch = Stretch(2 * training.batch_size, 0.1, problem.space, sampler.supply_device(1))
    with LiveBytes() as live:
        engine = torch_engine.TorchEngine(problem, chart, generator, training)
        engine.prepare(stretch)
        live.peak = 0  # an upload's copy on the host was counted too
        engine.run(stretch)
    assert 0.95 < needed_device_bytes(problem, training) / live.peak < 1.5


def test_a_step_takes_few_operations(on_meta):
    """On a GPU each is a launch, which costs the host as much however small the batch."""
    engine = on_meta("H10", negatives=50)
    with OnlyOnDevice() as guard:
        engine.step(64, 0.1)
    assert 0 < guard.operations <= 125


@pytest.mark.parametrize(
    "loss",
    [
        lambda positive, negatives: positive * float(negatives.detach().max()),
        lambda positive, negatives: positive + negatives[negatives > 1].sum(),
        lambda positive, negatives: positive * torch.ones(4),
    ],
    ids=["a value on the host", "a shape that depends on values", "a CPU tensor"],
)
def test_that_guard_catches(on_meta, loss):
    engine = on_meta("H2", loss=loss)
    with pytest.raises((RuntimeError, AssertionError)), OnlyOnDevice():
        engine.step(4, 0.1)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=on_a_gpu)])
def test_renewed_paths_reach_the_device(device):
    assert_paths_are_renewed("torch", lambda engine: engine._on_device, device=device)


@pytest.mark.parametrize("space", [pytest.param(space, marks=on_a_gpu) for space in SPACES])
def test_a_gpu_agrees_on_one_tuple(space):
    assert assert_same_step("torch", space, "softmax", False, 0.5, None, device="cuda") > 1e-3


@pytest.mark.parametrize(
    "optimizer", [pytest.param(one, marks=on_a_gpu) for one in ("sgd", "adam")]
)
def test_a_gpu_trains_and_a_step_never_waits_for_it(optimizer):
    with pytest.warns(he.HypembedWarning, match="too small to gain"):
        model = he.fit("karate", "H5", device="cuda", optimizer=optimizer, epochs=100)
    assert he.evaluate(model, "karate").map > 0.8
    problem = he.Problem("karate", "H5", law="degree", noise=0.1)
    engine = make_engine("torch", problem, model.points, device="cuda", optimizer=optimizer)
    engine.prepare(stretch_of(problem, 1, 0.1))
    torch.cuda.set_sync_debug_mode("error")
    try:
        assert engine.step(64, 0.1).is_cuda
    finally:
        torch.cuda.set_sync_debug_mode("default")


@pytest.mark.slow
def test_a_second_process_compiles_nothing():
    he.fit("karate", "H2", epochs=1)
    code = """
import sys, hypembed as he
he.fit("lesmis", "E3xS2", loss="hinge", law="degree", epochs=1)
he.fit("karate", "I4", samples=100, epochs=1)
from hypembed.kernels.kernel import train
print(len(train.stats.cache_hits), len(train.stats.cache_misses), "torch" in sys.modules)
"""
    assert python(code) == "1 0 False"


@pytest.mark.slow
def test_a_constant_from_another_folder_recompiles(tmp_path):
    (tmp_path / "entry.py").write_text(
        "from hypembed.kernels.compiling import inlined, kernel\nfrom other.limits import LIMIT\n"
        "@inlined\ndef part():\n    return LIMIT\n@kernel\ndef entry():\n    return part()\n"
    )
    (tmp_path / "other").mkdir()
    for value in (1, 22):
        (tmp_path / "other/limits.py").write_text(f"LIMIT = {value}")
        assert python("from entry import entry; print(entry())", cwd=tmp_path) == str(value)


def test_with_nowhere_to_keep_it_a_kernel_is_compiled_all_the_same(monkeypatch):
    from numba.core.caching import CacheImpl

    from hypembed.kernels.compiling import kernel

    monkeypatch.setattr(CacheImpl, "_locator_classes", [])
    with pytest.warns(he.HypembedWarning, match="nowhere to keep"):
        assert kernel(lambda: 7)() == 7


@pytest.mark.slow
def test_an_edit_to_an_inlined_file_recompiles(tmp_path):
    shutil.copy(Path(he.__file__).parent / "kernels/compiling.py", tmp_path)
    (tmp_path / "entry.py").write_text(
        "from compiling import kernel\nfrom part import part\n"
        "@kernel\ndef entry():\n    return part()\n"
    )
    for value in (1, 22):
        (tmp_path / "part.py").write_text(
            f"from compiling import inlined\n@inlined\ndef part():\n    return {value}\n"
        )
        assert python("from entry import entry; print(entry())", cwd=tmp_path) == str(value)
