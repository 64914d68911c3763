"""`recover_graph`, and the learner that trains on what it gives."""

import numpy as np
import pytest

import hypembed as he
from hypembed.learners.registry import make_learner
from hypembed.measuring.campaign import Job, Recipe, make_run
from hypembed.models.data import TrainingData

PAIRS = [("a", "b"), ("b", "a"), ("a", "b"), ("c", "b"), ("c", "b"), ("c", "d")]


def edges_of(graph):
    return {graph.names[h] + graph.names[t] for h, t in zip(*graph.edge_rows()[:2], strict=True)}


def test_frequent_pairs_are_kept_and_all_nodes_stay():
    graph = he.recover_graph(PAIRS, 2, nodes=list("abcde"))
    assert (edges_of(graph), graph.node_count, graph.weights) == ({"ab", "bc"}, 5, None)
    assert he.recover_graph(PAIRS, 2, keep_counts=True).edge_rows()[2].tolist() == [3, 2]
    assert edges_of(he.recover_graph(PAIRS, 2, directed=True)) == {"ab", "cb"}


def test_a_file_and_rows_give_the_same_graph(tmp_path):
    (path := tmp_path / "pairs.csv").write_text("source,target\n" + "\n".join(map(",".join, PAIRS)))
    rows = np.array([["dcba".index(name) for name in pair] for pair in PAIRS])
    assert edges_of(he.recover_graph(path, 3)) == {"ab"}
    assert edges_of(he.recover_graph(rows, 3, nodes=list("dcba"), rows=True)) == {"ba"}
    path.write_text("a,b,7\nb,c,2\n")
    with pytest.raises(he.InputError, match="has weights"):
        he.recover_graph(path)


def test_sides_come_from_the_pairs_or_from_the_nodes():
    graph = he.recover_graph(PAIRS[2:], bipartite=True)
    assert graph.names.sides.tolist() == [False, True, False, True]
    assert he.recover_graph([("b", "a")], nodes=graph.names).bipartite


@pytest.mark.parametrize(
    ("pairs", "options", "message"),
    [
        (PAIRS, {"min_count": 4}, "lower `min_count`"),
        (PAIRS, {"bipartite": True}, "same side"),
        (PAIRS, {"nodes": ["a", "b"]}, "c"),
        ([(0, 5)], {"nodes": ["a", "b"], "rows": True}, "a row"),
        ([(0, 1)], {"rows": True}, "`nodes`"),
        ([], {}, "no pairs"),
    ],
)
def test_bad_pairs_are_refused(pairs, options, message):
    with pytest.raises(he.InputError, match=message):
        he.recover_graph(pairs, **options)


@pytest.mark.slow
@pytest.mark.parametrize("directed", [False, True])
def test_the_learner_fails_as_seldom_as_is_proved_and_a_shrunken_size_fails(directed):
    graph, learner = he.read_graph("tree:3,2", directed=directed), make_learner("recover/H2")
    size = he.sample_complexity(graph, "H2", noise=0.05, delta=0.1).samples["graph_recovery"]

    def failures(samples):
        options = {"noise": 0.05, "samples": samples}
        found = (learner.recovered(TrainingData(graph, options, seed)) for seed in range(200))
        return sum(one.fingerprint != graph.fingerprint for one in found)

    assert failures(size) <= 30 < 60 < failures(size // 2)


def test_a_recovered_graph_gives_the_very_model_of_unlimited_data():
    graph, learners = he.read_graph("tree:3,2"), (make_learner("H2"),)

    def score(samples, recover):
        recipe = Recipe(learners, {"loss": "hinge", "noise": 0.01}, 20, recover=recover)
        return make_run((graph, None), Job(recipe, samples, 3))["scores"]

    assert score(1000, True) == score(None, True) == score(None, False) != score(1000, False)


def test_a_light_edge_survives_the_noise_and_counts_become_weights():
    graph = he.Graph.from_rows(range(6), range(5), range(1, 6), [1, 20, 20, 20, 20])
    data = TrainingData(graph, {"noise": 0.01, "samples": 50_000})
    found = make_learner("recover/H2").recovered(data)
    assert found.edge_rows()[2] / 50_000 == pytest.approx(graph.edge_rows()[2] / 82.6, rel=0.15)


def test_a_comparison_tunes_it_beside_the_plain_embedding():
    effort = {"seeds": 2, "epochs": 20, "tuning_runs": 3, "threads": 1}
    found = he.compare("tree:3,2", ["recover/H2", "H2"], protocol="samples", **effort)
    assert {"recover/H2", "H2"} <= {row.space for row in found.results}
    assert found.refit().names == he.read_graph("tree:3,2").names


def test_it_takes_the_settings_that_another_seed_tuned():
    learner = make_learner("recover/H2").with_tuned(he.Tuned("H2@1", rate=0.125))
    assert (learner.label, learner.inner.rate) == ("recover/H2", 0.125)
