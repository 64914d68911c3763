"""The paths that only large graphs take, run on small ones by lowering the thresholds."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import hypembed as he
from hypembed.cli import models as commands
from hypembed.graphs import csr
from hypembed.graphs import graph as graph_module
from hypembed.graphs.closure import closure_of
from hypembed.models import points
from hypembed.support import arrays
from hypembed.training import resources
from hypembed.training.options import resolve_training
from hypembed.training.running import TrainingRun
from tests.helpers import traced_peak


@pytest.fixture
def small_blocks(monkeypatch):
    for module in (arrays, csr, resources):
        monkeypatch.setattr(module, "NUMBERS_PER_BLOCK", 2**10)


@pytest.fixture
def large(monkeypatch, small_blocks):
    monkeypatch.setattr(points, "_LARGE_FROM_NUMBERS", 1)
    monkeypatch.setattr(graph_module, "_LARGE_FROM_EDGES", 0)


def random_graph(nodes, edges, **options):
    heads, tails = np.random.default_rng(0).integers(nodes, size=(2, edges))
    return he.Graph.from_rows(range(nodes), heads, tails, **options)


def deep_tree(nodes):
    children = np.arange(1, nodes)
    parents = np.random.default_rng(0).integers(children * 3 // 4, children)
    return he.Graph.from_rows(range(nodes), children, parents, directed=True)


@pytest.mark.slow
@pytest.mark.usefixtures("large")
def test_a_flat_run_stays_in_float32_and_peaks_at_two_copies_of_its_points():
    options = {"epochs": 1, "threads": 1}
    assert he.fit("karate", "E20+pop", **options).points.dtype == np.float32
    problem = he.Problem(random_graph(8000, 16_000), "E255+pop", negatives=2)
    estimate = resources.needed_bytes(problem, resolve_training(problem, options), validated=False)
    peak = traced_peak(lambda: he.fit(problem, init="spectral", **options))
    assert peak < 2.4 * (4 * 8000 * 256)
    assert 0.8 * estimate < peak < 1.1 * estimate


@pytest.mark.usefixtures("large")
def test_a_float32_run_resumes_exactly(tmp_path, monkeypatch):
    options = {"epochs": 20, "threads": 1, "checkpoint_seconds": 0}
    whole = he.fit("lesmis", "E9+pop", checkpoint=tmp_path / "whole.npz", **options)
    step = TrainingRun.step

    def failing_step(run):
        if len(run.losses) == 30:
            raise MemoryError
        step(run)

    with monkeypatch.context() as patch:
        patch.setattr(TrainingRun, "step", failing_step)
        with pytest.raises(MemoryError):
            he.fit("lesmis", "E9+pop", checkpoint=tmp_path / "cut.npz", **options)
    resumed = he.fit("lesmis", "E9+pop", checkpoint=tmp_path / "cut.npz", **options)
    assert np.array_equal(resumed.points, whole.points)
    assert np.array_equal(resumed.popularity, whole.popularity)


@pytest.mark.usefixtures("large")
@pytest.mark.parametrize("space", ["E2", "H3"])
def test_the_spectral_start_in_float32_still_finds_a_ring(space):
    ring = nx.circulant_graph(300, range(1, 11))
    assert he.evaluate(he.fit(ring, space, init="spectral", epochs=0), ring).map > 0.8


@pytest.mark.parametrize("reverse", [False, True])
def test_a_large_closure_gets_the_same_tree_start(reverse, request):
    closure = closure_of(deep_tree(300))
    if reverse:
        closure = he.Graph.from_rows(closure.names, closure.tails, closure.heads, directed=True)
    wanted = he.fit(closure, "H4", epochs=0)
    request.getfixturevalue("large")
    found = he.fit(closure, "H4", epochs=0)
    assert found.settings == wanted.settings
    assert np.array_equal(found.points, wanted.points)


@pytest.mark.usefixtures("large")
def test_edges_are_found_without_keys():
    graph = random_graph(40, 90, directed=True)
    wanted = np.full((40, 40), -1)
    wanted[graph.heads, graph.tails] = np.arange(len(graph.tails))
    assert np.array_equal(graph.find_edges(np.arange(40)[:, None], np.arange(40)), wanted)
    assert "_keys" not in vars(graph)


@pytest.mark.usefixtures("small_blocks")
def test_uniform_tables_take_twelve_bytes_an_edge():
    problem = he.Problem(random_graph(2000, 100_000), "E3")
    assert traced_peak(lambda: problem.tables) < 14.5 * len(problem.graph.tails)


@pytest.mark.parametrize("law", ["uniform", "degree", "noisy", "skipgram"])
@pytest.mark.parametrize("sides", [None, "user,item"])
def test_the_size_of_a_block_changes_no_draw(law, sides, request):
    ends = np.random.default_rng(0).integers(200, size=(3000, 2))
    graph = he.read_graph(pd.DataFrame(ends, columns=["source", "target"]), sides=sides)
    wanted = he.Problem(graph, "E3", law=law, negatives=3).draw(5000)
    request.getfixturevalue("small_blocks")
    assert np.array_equal(he.Problem(graph, "E3", law=law, negatives=3).draw(5000), wanted)


@pytest.mark.usefixtures("small_blocks")
def test_a_closure_takes_under_three_times_its_own_memory():
    tree, found = deep_tree(5000), []
    peak = traced_peak(lambda: found.append(closure_of(tree)))
    assert peak < 3 * found[0].tails.nbytes


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.filterwarnings("ignore:.*lie on cycles")
@pytest.mark.parametrize("backwards", [0, 8])
def test_a_closure_in_blocks_is_the_one_that_networkx_finds(backwards):
    ends = np.sort(np.random.default_rng(0).integers(300, size=(1200, 2)))
    ends[:backwards] = ends[:backwards, ::-1]
    closure = closure_of(he.Graph.from_rows(range(300), *ends.T, directed=True))
    known = nx.DiGraph(ends.tolist())
    wanted = sorted((one, other) for one in known for other in nx.descendants(known, one) - {one})
    assert list(zip(closure.heads.tolist(), closure.tails.tolist(), strict=True)) == wanted


def test_the_evaluate_command_samples_a_large_graph_and_says_so(run, tmp_path, monkeypatch):
    he.save(he.fit("lesmis", "E3", epochs=5), path := tmp_path / "model.npz")
    monkeypatch.setattr(commands, "_QUERIES_SAMPLED", 20)
    assert run("evaluate", path, "lesmis", "--json").json["queries"] == 77
    monkeypatch.setattr(commands, "_MOST_PAIRS_RANKED", 1000)
    sampled = run("evaluate", path, "lesmis", "--json")
    assert sampled.json["queries"] == 20
    assert f"standard error of {sampled.json['map_error']:.2g}: --all-queries" in sampled.err
    whole = run("evaluate", path, "lesmis", "--json", "--all-queries")
    assert (whole.json["queries"], whole.json["map_error"]) == (77, 0)
    assert "is large" not in whole.err
    assert run("evaluate", path, "lesmis", "--all-queries", "--queries", 5).status != 0
