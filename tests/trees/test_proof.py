"""The linear-time proofs, against every pair."""

import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hypembed as he
from hypembed.trees import (
    TreeEmbedding,
    embed_tree,
    least_non_edge_distance,
    meets_margin,
    score_tree,
)
from hypembed.trees.proof import cone_scale, outward_slack, proven_distortion, proven_scale
from tests.trees.oracles import (
    all_pairs,
    caterpillar,
    meets_margin_on_all_pairs,
    random_tree,
    worst_distortion,
)

COUNTS, SEEDS = st.integers(5, 70), st.integers(0, 10**6)


def rooted(graph):
    return embed_tree(graph, scale=1).tree


@given(COUNTS, SEEDS, st.floats(0, 2), st.floats(1, 5))
def test_the_proven_distortion_is_never_exceeded(count, seed, spread, factor):
    graph = random_tree(count, seed, spread)
    tree = rooted(graph)
    scale = factor * max(cone_scale(tree), 1)
    measured = worst_distortion(all_pairs(TreeEmbedding(tree, scale)), graph)
    assert measured <= proven_distortion(tree, scale, 0.1) + 1e-12


@given(COUNTS, SEEDS, st.floats(0, 2), st.floats(0.01, 1))
def test_the_proven_scale_is_enough_and_the_lemma_is_proved(count, seed, spread, epsilon):
    graph = random_tree(count, seed, spread)
    lemma = embed_tree(graph, epsilon=epsilon, scale="lemma")
    model = TreeEmbedding(lemma.tree, proven_scale(lemma.tree, epsilon, 1e-3))
    assert worst_distortion(all_pairs(model), graph) <= 1 + epsilon
    assert proven_distortion(lemma.tree, lemma.scale, epsilon) <= 1 + epsilon


@pytest.mark.parametrize(
    "graph", [nx.balanced_tree(2, 7), caterpillar(200, 3), random_tree(200, 0)]
)
def test_the_proof_wastes_little(graph):
    verified = embed_tree(graph)
    assert verified.scale <= proven_scale(verified.tree, 0.1, 1e-3) < 1.03 * verified.scale


def test_below_its_hypothesis_the_proof_claims_nothing():
    tree = rooted(nx.balanced_tree(2, 4))
    assert cone_scale(tree) == pytest.approx(math.log(3))
    assert proven_distortion(tree, 1.09, 0.1) == math.inf


@pytest.mark.slow
def test_a_large_tree_is_proved_and_sampled(monkeypatch):
    monkeypatch.setattr("hypembed.trees.scores._SAMPLED_PAIRS", 1_000_000)
    model = embed_tree("tree:5,5")
    scores = score_tree(model)
    assert (scores.check, scores.map) == ("proven", 1)
    assert scores.sources < len(model)
    assert 1.099 < scores.sampled_distortion <= scores.distortion <= 1.1


@pytest.mark.parametrize("seed", range(3))
def test_the_proven_value_covers_dropped_edges(seed, monkeypatch):
    graph = random_tree(60, seed, spread=1)
    graph.add_edges_from([(10, 50), (20, 59)], weight=0.7)
    with pytest.warns(he.HypembedWarning, match="not a tree"):
        model = embed_tree(graph)
    monkeypatch.setattr("hypembed.trees.scores.MOST_NODES_VERIFIED", 10)
    scores, measured = score_tree(model, graph), worst_distortion(all_pairs(model), graph)
    assert scores.check == "proven"
    assert 1.2 < measured <= scores.distortion < 1.15 * measured


def test_the_margin_is_met_at_a_far_smaller_radius_than_the_lemma_s():
    model = embed_tree("tree:5,3", scale="margin")
    assert model.scale == pytest.approx(2.293507, abs=1e-6)
    assert model.radius <= 6.9
    assert meets_margin_on_all_pairs(model, nx.balanced_tree(5, 3), model.threshold)
    assert embed_tree("tree:5,3", scale=2.29).threshold is None
    assert least_non_edge_distance("tree:5,3", 2.3) ** 2 == pytest.approx(7.886888, abs=1e-6)


@given(st.integers(2, 70), SEEDS)
def test_the_margin_scale_meets_the_margin(count, seed):
    graph = random_tree(count, seed)
    model = embed_tree(graph, scale="margin")
    assert meets_margin_on_all_pairs(model, graph, model.threshold)


@given(COUNTS, SEEDS, st.floats(0.5, 6))
def test_questions_about_the_margin_agree_with_every_pair(count, seed, scale):
    graph, threshold = random_tree(count, seed), scale**2 + 1
    least = all_pairs(embed_tree(graph, scale=scale))[nx.floyd_warshall_numpy(graph) > 1].min()
    assert least_non_edge_distance(graph, scale) == pytest.approx(least, rel=1e-11)
    assert meets_margin(graph, threshold) == (least**2 >= threshold + 1)


def test_a_large_tree_gets_a_proven_margin_or_a_refusal():
    model = embed_tree("tree:5,5", scale="margin")
    assert outward_slack(model.tree, model.scale) >= 0
    rows = np.arange(0, len(model), 40)
    squares = np.sort(model.dissimilarities_from(rows) ** 2)
    nearest_non_edges = squares[np.arange(len(rows)), 1 + model.tree.degrees[rows]]
    assert model.scale**2 + 1 <= model.threshold <= nearest_non_edges.min() - 1
    assert not meets_margin("tree:5,5", 6.5)
    with pytest.raises(he.InputError, match=r"take a scale of 2\.63"):
        least_non_edge_distance("tree:5,5", 2.3)


def test_the_margin_is_asked_of_trees_only():
    assert not meets_margin("tree:2,2", 1)
    with pytest.raises(he.InputError, match="has a cycle"):
        meets_margin("karate", 6.5)
