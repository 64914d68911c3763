from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr, zscore

import hypembed as he
from hypembed.graphs.attributes import Attributes
from hypembed.learners.registry import make_learner, rules_for
from hypembed.models.data import TrainingData
from hypembed.support.errors import InputError

WORDS = he.read_graph("blocks:60,3")
MEASURES = np.random.default_rng(0).normal(size=(34, 3)) * [1, 1000, 0.01] + [50, 0, 0]
MEASURED = he.read_graph("karate", MEASURES)


def scores_of(name, graph):
    return make_learner(name).train(graph).scores_from(np.arange(graph.node_count))


def assert_same_order(scores, distances):
    pairs = np.triu_indices(len(scores), 1)
    assert spearmanr(scores[pairs], distances[pairs]).statistic > 0.99999


def test_many_columns_are_compared_by_their_cosine():
    words = WORDS.attributes.features.toarray()
    assert scores_of("cosine", WORDS) == pytest.approx(cdist(words, words, "cosine") / 2 - 1)


def test_few_columns_are_compared_by_their_standardised_distance():
    points = zscore(MEASURES)
    assert_same_order(scores_of("cosine", MEASURED), cdist(points, points))
    looped = MEASURED.adjacency().toarray() + np.eye(34)
    weights = looped / np.sqrt(looped.sum(axis=0))
    smooth = np.linalg.matrix_power(weights / weights.sum(axis=1, keepdims=True), 2) @ points
    assert_same_order(scores_of("smoothed_cosine", MEASURED), cdist(smooth, smooth))


@pytest.mark.parametrize("graph", [WORDS, MEASURED])
@pytest.mark.parametrize("name", ["cosine", "smoothed_cosine"])
def test_a_rule_keeps_its_promises_and_is_saved_without_the_classes(name, graph, tmp_path):
    learner = make_learner(name)
    he.check(learner, graph)
    bare = graph.with_edges(np.zeros(len(graph.tails)))
    assert learner.uses_edges != np.array_equal(scores_of(name, graph), scores_of(name, bare))
    he.save(learner.train(graph), tmp_path / "rule.npz")
    loaded = he.load(tmp_path / "rule.npz")
    assert np.array_equal(loaded.scores_from(np.arange(len(loaded))), scores_of(name, graph))
    assert loaded.graph.attributes.classes is None


def test_equal_features_do_not_tie():
    scores = scores_of("cosine", he.read_graph("karate", np.ones((34, 2))))
    assert len(set(scores[0])) == 34


def test_they_are_tried_only_with_features():
    def labels(graph):
        return {rule.label for rule in rules_for(TrainingData(graph)) if rule.uses_features}

    plain = replace(WORDS, attributes=Attributes())
    assert (labels(WORDS), labels(plain)) == ({"cosine", "smoothed_cosine"}, set())
    with pytest.raises(InputError, match="give `features`"):
        make_learner("cosine").train(plain)
