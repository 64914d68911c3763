"""Comparing on a dated graph: cut-offs in place of seeds, and embeddings whose edges fade."""

import math
from dataclasses import replace

import numpy as np
import pytest

import hypembed as he
from hypembed.comparison.protocols.future import FutureRound
from hypembed.comparison.protocols.round import GivenEdges, Plan
from hypembed.graphs import Graph
from hypembed.models.data import TrainingData
from hypembed.training.learner import DEFAULT_MEMORY, EmbeddingLearner

QUICK = {"epochs": 2, "threads": 1, "progress": False}


def history(ticks=60, weighted=False):
    """Each tick links nodes of a band that slides on, so that new nodes keep arriving."""
    generator = np.random.default_rng(0)
    times = np.sort(generator.integers(ticks, size=900))
    heads, tails = 100 * times // ticks + generator.integers(40, size=(2, len(times)))
    values = np.ones(len(times)) if weighted else None
    names = [f"n{row}" for row in range(140)]
    return Graph.from_rows(names, heads, tails, values, times=1960 + times, time_unit="year")


def dated_pairs(graph):
    heads, tails, _ = graph.edge_rows()
    edges = zip(heads, tails, graph.edge_times(), strict=True)
    return {(graph.names[head], graph.names[tail]): time for head, tail, time in edges}


@pytest.fixture(scope="module")
def found():
    return he.compare(history(), "E2+pop", seeds=3, seed=4, **QUICK)


@pytest.mark.slow
def test_each_round_has_the_whole_past_and_nothing_later(found):
    graph = history(weighted=True)
    edges, end, unseen = dated_pairs(graph), math.inf, 0
    plan = Plan(FutureRound, 0.1, 2, 1, 1000, {}, seeds=[4, 5, 6])
    for seed, cut_off in zip(plan.seeds, map(float, found.cut_offs), strict=True):
        round_ = plan.draw(GivenEdges(graph), seed)
        past = {pair: time for pair, time in edges.items() if time <= cut_off}
        nodes = {node for pair in past for node in pair}
        window = {pair for pair, time in edges.items() if cut_off < time <= end}
        training, tuning = round_.data().graph, round_.tuning_data().graph
        assert dated_pairs(training) == past
        assert (set(training.names), training.weights) == (nodes, None)
        assert set(dated_pairs(round_.testing)) == {pair for pair in window if set(pair) <= nodes}
        assert tuning.times.max() < round_.validation.times.min()
        assert round_.validation.times.max() <= cut_off
        half = round_.part(0.5)
        assert half.edge_count == np.sum(training.edge_times() >= half.times.min()) < len(past)
        end, unseen = cut_off, unseen + len(window) - round_.testing.edge_count
    assert found.unseen_links == unseen > 0


def test_the_tested_model_has_seen_all_edges_up_to_the_cut_off():
    seen = []

    def train(graph):
        seen.append(graph.times.max())
        return graph.adjacency().toarray()

    result = he.compare(history(), he.Learner.from_function("own", train), seeds=1, **QUICK)
    assert set(seen) == {float(result.cut_offs[0])}


def test_results_speak_of_cut_offs_and_give_no_certificate(found, tmp_path):
    assert found.protocol == "future"
    assert "recent" in [row.baseline for row in found.baselines]
    assert all(point.certificate is None for point in found.results[0].curve)
    for words in (", ".join(found.cut_offs), "not independent", f"{found.unseen_links} more links"):
        assert words in found.reason
    assert "seed" not in found.verdict + found.reason + found.data_needed + found.guarantee
    assert f"map after {found.cut_offs[2]}" in found.to_pandas()
    he.write_report(found, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text().partition("<main>")[2]
    assert "seed" not in page.partition('id="repeat"')[0]


def test_refit_has_every_edge_and_the_tuned_memory(found):
    model = found.refit()
    assert (len(model), model.record.graph) == (140, history().record)
    if found.winner == "E2+pop":
        assert model.record.memory == found.results[0].tuned[0].memory


def test_splits_are_written_for_each_cut_off(tmp_path):
    he.compare(history(), "degree", seeds=2, splits=tmp_path, **QUICK)
    files = {path.name for path in (tmp_path / "future-1").iterdir()}
    assert files == {"train.tsv", "test.tsv", "tuning-train.tsv", "tuning-test.tsv"}


def test_few_times_mean_few_cut_offs_or_another_protocol():
    def run(ticks, **options):
        return he.compare(replace(graph, times=graph.times // (60 / ticks)), "degree", **options)

    graph = replace(history(), times=history().times - 1960)
    assert run(5, **QUICK).cut_offs == ["3", "2", "1"]
    with pytest.raises(he.InputError, match="only 3 cut-offs"):
        run(5, seeds=4, **QUICK)
    other = run(3, seeds=1, **QUICK)
    assert (other.protocol, other.cut_offs) == ("links", [])
    assert "not a test of the future" in other.reason
    assert "only one cut-off" in other.reason
    with pytest.raises(he.InputError, match="no cut-off"):
        run(2, protocol="future", **QUICK)
    with pytest.raises(he.InputError, match="no times"):
        he.compare("karate", protocol="future")
    with pytest.raises(he.InputError, match="drop `samples`"):
        run(5, protocol="future", samples=100)


def test_a_faded_model_names_the_users_graph_and_repeats_after_loading(tmp_path):
    data = TrainingData(history(), epochs=3, goal="future")
    learner = EmbeddingLearner.of("E3+pop")
    model, plain = learner.train(data), learner.train(replace(data, goal="links"))
    assert (model.record.memory, plain.record.memory) == (DEFAULT_MEMORY, None)
    assert model.record.graph == data.graph.record
    assert not np.allclose(model.points, plain.points)
    for one in (model, plain):
        he.save(one, tmp_path / "model.npz")
        again = he.load(tmp_path / "model.npz").learner.train(data)
        np.testing.assert_array_equal(again.points, one.points)


def test_tuning_can_reach_no_fading():
    data = TrainingData(history(), epochs=1, goal="future")
    learner = EmbeddingLearner.of("E3").with_tuned_memory()
    first = learner.train(data)
    assert "memory" in learner.knobs
    assert learner.moved({"memory": -1}, first).train(data).record.memory < DEFAULT_MEMORY
    assert learner.moved({"memory": 1}, first).train(data).record.memory is None


def test_a_bipartite_graph_is_not_said_to_have_a_cycle():
    graph = he.read_graph(np.array([[1, 0, 1], [1, 1, 0]]), bipartite=True)
    with pytest.raises(he.InputError, match="is bipartite"):
        he.compare(graph, protocol="parents")
