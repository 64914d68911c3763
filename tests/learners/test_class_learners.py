"""The learners of classes, and the head that gives classes to a model with points."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import hypembed as he
from hypembed.graphs.attributes import Attributes
from hypembed.learners.classes import CLASS_BASELINES, Smoothed, with_class_head
from hypembed.learners.registry import make_learner, rules_for

COUNT = 240
TRUTH = np.arange(COUNT) // 80
BLOCKS = he.read_graph(nx.planted_partition_graph(3, 80, 0.12, 0.005, seed=0))
SHOWN = np.arange(0, COUNT, 3)
NOISE = np.random.default_rng(0).standard_normal((COUNT, 3))
WEAK = NOISE + np.eye(3)[TRUTH]


def data_of(features=None, truth=TRUTH, shown=SHOWN, graph=BLOCKS):
    attributes = Attributes(features, truth, tuple("abcd")).with_classes_of(shown)
    return he.TrainingData(replace(graph, attributes=attributes), goal="classes")


def accuracy(model, truth=TRUTH):
    return np.delete(model.class_probabilities.argmax(axis=1) == truth, SHOWN).mean()


def test_the_baselines_of_classes_replace_the_rules_of_links():
    assert [one.label for one in rules_for(data_of())] == ["majority", "label_propagation"]
    assert rules_for(data_of(WEAK)) == CLASS_BASELINES
    assert "gives no classes" in make_learner("adamic_adar").refusal(data_of())
    assert "nothing of links" in Smoothed().refusal(replace(data_of(WEAK), goal="links"))


def test_edges_help_only_the_learners_that_use_them():
    scores = {
        one.label: accuracy(one.train(data_of(WEAK))) for one in (*CLASS_BASELINES, Smoothed())
    }
    assert scores["majority"] < 0.35 < scores["features"] < 0.75
    assert min(scores["label_propagation"], scores["smoothed"]) > 0.9


def test_features_find_a_column_that_is_a_code_for_the_class():
    codes = np.random.default_rng(1).integers(20, size=COUNT)
    data = data_of(np.column_stack([1000 * NOISE, codes]), codes % 3)
    assert accuracy(make_learner("features").train(data), codes % 3) > 0.9


@pytest.mark.parametrize("name", ["features", "smoothed"])
def test_wide_sparse_features_are_not_drowned_by_one_large_column(name):
    words = np.random.default_rng(2).random((COUNT, 300)) < 0.01 + 0.2 * np.eye(3)[TRUTH].repeat(
        100, 1
    )
    features = sparse.csr_array(np.column_stack([words, 1e6 * NOISE[:, 0]]), dtype=np.float32)
    assert accuracy(make_learner(name).train(data_of(features))) > 0.95


@pytest.mark.parametrize("shown", [[5], [0, 1, 2, 3, 4, 5], [0, 1, 2, 3, 4, 5, 100]])
def test_a_class_may_have_one_node_or_none(shown):
    data = data_of(WEAK, shown=np.array(shown))
    models = [one.train(data) for one in (*CLASS_BASELINES, Smoothed())]
    for model in (*models, with_class_head(he.Embedding(BLOCKS.names, WEAK, "E3"), data)):
        assert np.allclose(model.class_probabilities.sum(axis=1), 1)
        assert not model.class_probabilities[:, 2:].any()


def test_the_head_reads_only_the_order_of_the_spaces_own_distances():
    line = np.random.default_rng(3).normal(TRUTH, 0.2)[:, None]
    data = data_of()
    flat = he.Embedding(BLOCKS.names, 100 * line, "E1")
    geodesic = he.Space("H2").from_tangent(np.hstack([3 * line, 0 * line]))
    curved = with_class_head(he.Embedding(BLOCKS.names, geodesic, "H2"), data)
    assert np.allclose(with_class_head(flat, data).class_probabilities, curved.class_probabilities)
    assert accuracy(curved) > 0.95
    assert flat.class_probabilities is None
    assert with_class_head(curved, data) is curved


def test_classes_come_back_from_a_file(tmp_path):
    data = data_of(WEAK)
    headed = with_class_head(he.Embedding(BLOCKS.names, WEAK, "E3"), data)
    for model in (Smoothed().train(data), headed):
        he.save(model, tmp_path / "model.npz")
        loaded = he.load(tmp_path / "model.npz")
        assert (type(loaded), loaded.class_names) == (type(model), tuple("abcd"))
        assert np.array_equal(loaded.class_probabilities, model.class_probabilities)
