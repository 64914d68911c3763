"""Networks as learners: what they may see, how they are tuned, and what becomes of their models."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import sparse
from scipy.spatial import KDTree

import hypembed as he
from hypembed.graphs.attributes import Attributes
from hypembed.graphs.splits import divide
from hypembed.learners.networks.features import MOST_INPUTS, FeatureMap
from hypembed.learners.registry import make_learner
from hypembed.learners.tuning import tune
from hypembed.nn import LinkHead

NODES = 80


@pytest.fixture(scope="module")
def graph():
    """Near points are linked. Their features are their places, and their class is their half."""
    places = np.random.default_rng(0).random((NODES, 2), dtype=np.float32)
    heads, tails = KDTree(places).query_pairs(0.2, output_type="ndarray").T
    attributes = Attributes(places, (places[:, 0] > 0.5).astype(int), ("left", "right"))
    return replace(he.Graph.from_rows(range(NODES), heads, tails), attributes=attributes)


def learn(name, graph, steps=5, **options):
    return make_learner(name).train(he.TrainingData(graph, steps=steps, **options))


class Plain(torch.nn.Linear):
    def forward(self, features, edge_index):
        return super().forward(features)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mlp/H4", "gcn/E3+pop", "hgcn/H2xS2", "gcn/I4"])
def test_a_network_finds_hidden_links(graph, name):
    kept, hidden = divide(graph, 0.8, np.random.default_rng(0))
    model = learn(name, kept, 40)
    assert model.learner.label == name
    assert he.evaluate(model, hidden, train=kept, threads=1).auc > 0.85


def test_a_network_tells_hidden_classes(graph):
    shown = replace(graph, attributes=graph.attributes.with_classes_of(np.arange(40)))
    model = learn("gcn/H4", shown, 40, goal="classes")
    assert model.class_names == ("left", "right")
    assert np.mean(model.class_probabilities.argmax(1)[40:] == graph.attributes.classes[40:]) > 0.85


def test_links_follow_from_the_seed_and_never_from_classes(graph):
    unlabelled = replace(graph, attributes=Attributes(graph.attributes.features))
    state = torch.get_rng_state()
    points = learn("gcn/H4", graph).points
    assert torch.equal(state, torch.get_rng_state())
    assert np.array_equal(points, learn("gcn/H4", unlabelled).points)
    assert not np.array_equal(points, learn("gcn/H4", graph, seed=1).points)


@pytest.mark.parametrize("kind", ["plain", "directed", "two sides"])
def test_scored_edges_pass_no_message_and_negatives_could_be_links(graph, kind, monkeypatch):
    heads, tails, _ = graph.edge_rows()
    sides, names = np.arange(NODES) % 2 == 1, graph.names
    if kind == "two sides":
        across = sides[heads] != sides[tails]
        heads, tails, names = heads[across], tails[across], names.sided(sides)
    edges = he.Graph.from_rows(names, heads, tails, directed=kind == "directed")
    passed, scored, score = [], [], LinkHead.forward

    class Spy(Plain):
        def forward(self, features, edge_index):
            passed.append(set(map(tuple, edge_index.T.tolist())))
            return super().forward(features, edge_index)

    def spy(self, rows, heads, tails):
        scored.append((heads.numpy(), tails.numpy()))
        return score(self, rows, heads, tails)

    monkeypatch.setattr(LinkHead, "forward", spy)
    learn(
        he.NetworkLearner.from_module("spy", Spy, "E2"), replace(edges, attributes=graph.attributes)
    )
    assert len(scored) == 5
    for messages, (starts, ends) in zip(passed, scored, strict=False):
        assert len(messages) == 2 * (edges.edge_count - len(starts))
        assert not messages & set(zip(starts[:, 0], ends[:, 0], strict=True))
        assert (edges.find_edges(starts[:, 0], ends[:, 0]) >= 0).all()
        assert (sides[starts] != sides[ends]).all() == (kind == "two sides")


@pytest.mark.parametrize(("name", "uses_edges"), [("mlp/E2", False), ("gcn/E2", True)])
def test_only_a_graph_network_reads_edges(graph, name, uses_edges):
    model = learn(name, graph)
    thinned = model.applied_to(divide(graph, 0.5, np.random.default_rng(0))[0])
    assert model.learner.uses_edges == uses_edges
    assert np.array_equal(thinned.points, model.points) != uses_edges


def test_stopping_keeps_the_best_check_and_its_settings_repeat_it(graph):
    scores = iter([0, 1, 3, 2, 0, 0, 0, 0, 0, 0])
    model = learn("gcn/H4", graph, 20, validate=lambda model: next(scores))
    settled = make_learner("gcn/H4").settled(model)
    assert settled.tuned.steps == 6
    assert np.array_equal(learn(settled, graph, None).points, model.points)


@pytest.mark.parametrize("name", ["gcn/E4", "gcn/H4"])
def test_every_space_gets_the_same_tuning(graph, name):
    steps = []

    def validate(model):
        if model.record.network is None:
            return 0.0
        steps.append(model.record.network["steps"])
        return model.record.network["dropout"]

    best = tune(make_learner(name), he.TrainingData(graph, steps=6), validate, runs=3)
    assert steps == [6, 2, 2, 2, 6]
    tuned = best.learner.tuned
    assert tuned.dropout > make_learner(name).settled(learn(name, graph)).dropout
    assert he.Tuned(**tuned.as_dict()) == tuned
    assert f"dropout {tuned.dropout:g}" in str(tuned)


def test_a_written_curvature_stays(graph):
    assert learn("gcn/H4:-2", graph).space.factors[0].curvature == pytest.approx(-2)
    assert learn("gcn/H4", graph).space.factors[0].curvature != -1


@pytest.mark.parametrize("goal", ["links", "classes"])
def test_a_saved_network_places_nodes_as_before(graph, goal, tmp_path):
    model = learn("hgcn/H2xS2+pop", graph.subgraph(np.arange(NODES) < 60), goal=goal)
    he.save(model, tmp_path / "model.npz")
    loaded = he.load(tmp_path / "model.npz")
    assert loaded.learner == model.learner.settled(model)
    np.testing.assert_array_equal(loaded.class_probabilities, model.class_probabilities)
    grown, expected = he.extend(loaded, graph), model.applied_to(graph)
    np.testing.assert_array_equal(grown.class_probabilities, expected.class_probabilities)
    assert np.array_equal(
        grown.scores_from(np.arange(NODES)), expected.scores_from(np.arange(NODES))
    )


def test_nodes_that_training_never_saw_are_ranked_well(graph):
    model = learn("mlp/E4", graph.subgraph(np.arange(NODES) >= 30), 40)
    with pytest.warns(he.HypembedWarning, match="30 in all"):
        assert he.evaluate(model, graph, threads=1).auc > 0.9


def test_links_that_the_weights_have_seen_are_not_taken_for_held_out(graph):
    kept, hidden = divide(graph, 0.8, np.random.default_rng(0))
    with pytest.raises(he.InputError, match="flatter"):
        he.evaluate(learn("gcn/E2", graph).applied_to(kept), hidden, train=kept, threads=1)


@pytest.mark.slow
def test_a_saved_network_scores_without_torch(graph, tmp_path):
    he.save(learn("gcn/H4", graph), tmp_path / "model.npz")
    code = (
        "import sys, hypembed, hypembed.learners.registry\n"
        "hypembed.load(sys.argv[1]).neighbors(0)\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "model.npz"], check=True)


def test_a_module_of_your_own_trains_and_saves_only_its_points(graph, tmp_path):
    model = learn(he.NetworkLearner.from_module("linear", Plain, "H2+pop"), graph, 100)
    assert model.learner.label == "linear/H2+pop"
    assert he.evaluate(model, graph, threads=1).auc > 0.85
    with pytest.raises(he.InputError, match="to_embedding"):
        he.save(model, tmp_path / "model.npz")
    he.save(model.to_embedding(), tmp_path / "model.npz")
    assert np.array_equal(he.load(tmp_path / "model.npz").points, model.points)


def test_wide_features_are_reduced_alike_whether_sparse_or_dense():
    generator = np.random.default_rng(0)
    features = sparse.random_array((150, 200), density=0.1, dtype=np.float32, rng=generator).tocsr()
    inputs = [FeatureMap.fitted(one)(one) for one in (features, features.toarray())]
    assert inputs[0].shape == (150, MOST_INPUTS)
    np.testing.assert_allclose(*(one @ one.T for one in inputs), atol=0.01)


def test_narrow_features_are_standardised_and_constant_ones_ignored():
    features = np.array([[1000, 0.1], [3000, 0.1]], dtype=np.float32)
    np.testing.assert_allclose(FeatureMap.fitted(features)(features), [[-1, 0], [1, 0]], atol=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda graph: he.fit(replace(graph, attributes=Attributes()), "gcn/H2"), "`features`"),
        (lambda graph: he.fit(graph, "gat/H2"), "kind of network"),
        (lambda graph: he.fit(graph, "gcn/H2", loss="hinge"), "`loss` is for embeddings"),
        (lambda graph: he.fit(graph, "gcn/H2", device="abacus"), "unknown device"),
        (lambda graph: he.fit(graph, "gcn/E2", rate=1e30, epochs=20), "lower `rate`"),
        (lambda graph: learn("gcn/H2", graph, goal="samples"), "classes or missing links"),
        (lambda graph: he.extend(learn("gcn/H2", graph), graph, epochs=3), "drop `epochs`"),
        (lambda graph: he.certify(learn("gcn/H2", graph), graph), "no built-in loss"),
    ],
)
def test_bad_input_is_refused(graph, call, message):
    with pytest.raises(he.InputError, match=message):
        call(graph)


@pytest.mark.filterwarnings("default:the model places")
def test_the_commands_train_extend_and_predict(graph, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    edges = np.stack(graph.edge_rows()[:2], axis=1)
    np.savetxt("old.txt", edges[edges.max(axis=1) < 60], fmt="%d")
    np.savetxt("all.txt", edges, fmt="%d")
    np.save("old.npy", graph.attributes.features[:60])
    np.save("all.npy", graph.attributes.features)
    outcome = run(
        *[
            "embed",
            "old.txt",
            "--features",
            "old.npy",
            "--space",
            "gcn/H4",
            "--epochs",
            "4",
            "--out",
            "old.npz",
            "--json",
        ]
    )
    assert json.loads(outcome.out).items() >= {"network": "gcn/H4", "epochs": 4}.items()
    outcome = run(
        *["extend", "old.npz", "all.txt", "--features", "all.npy", "--out", "all.npz", "--json"]
    )
    assert json.loads(outcome.out)["new_nodes"] == 20
    assert (
        run(
            *["predict", "all.txt", "--features", "all.npy", "--model", "old.npz", "--node", "70"]
        ).status
        == 0
    )
    assert "--features" in run(*["extend", "old.npz", "all.txt", "--out", "x.npz"]).err
    assert (
        "only a network" in run(*["embed", "all.txt", "--features", "all.npy", "--space", "H2"]).err
    )
