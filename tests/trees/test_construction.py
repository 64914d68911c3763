import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hypembed as he
from hypembed.trees import embed_tree, score_tree
from tests.helpers import python
from tests.trees.oracles import (
    all_pairs,
    caterpillar,
    distance,
    distance_matrix,
    exported,
    random_tree,
    ranks_neighbors_first,
    worst_distortion,
)

TREES = {
    "star": nx.star_graph(20),
    "ternary": nx.relabel_nodes(nx.balanced_tree(3, 3), lambda node: f"node {node}"),
    "five children": nx.balanced_tree(5, 3),
    "caterpillar": caterpillar(300),
}


def weighted(*edges):
    graph = nx.Graph()
    graph.add_weighted_edges_from(edges)
    return graph


@pytest.mark.parametrize("graph", TREES.values(), ids=TREES)
@pytest.mark.slow
def test_the_promise_holds_after_saving_and_export(graph, tmp_path):
    he.save(embed_tree(graph), tmp_path / "tree.npz")
    model = he.load(tmp_path / "tree.npz")
    distances = distance_matrix(exported(model, tmp_path), list(graph))
    worst, scores = worst_distortion(distances, graph), score_tree(model, graph)
    # The lower limit says that no scale is wasted.
    assert 1.0999 < worst <= 1.1
    assert ranks_neighbors_first(distances, graph)
    np.testing.assert_allclose(all_pairs(model), distances, rtol=1e-12)
    assert (scores.check, scores.map, scores.distortion) == ("all pairs", 1, pytest.approx(worst))
    assert model.radius == pytest.approx(distances[model.names.row(model.root)].max())
    ratios = distances / (model.scale * nx.floyd_warshall_numpy(graph) + np.eye(len(graph)))
    assert scores.mean_distortion == pytest.approx(np.mean(1 - ratios[ratios > 0]))


@pytest.mark.parametrize(("scale", "radius"), [("least", 1), ("lemma", 1), (2, 2000)])
@pytest.mark.slow
def test_a_long_path_is_exact(scale, radius, tmp_path):
    model = embed_tree(nx.path_graph(2000), scale=scale)
    points = exported(model, tmp_path)
    pairs = [(node, node + 1) for node in range(1999)] + [(0, node) for node in range(1, 2000)]
    ratios = [distance(points[str(low)], points[str(high)]) / (high - low) for low, high in pairs]
    np.testing.assert_allclose(ratios, model.scale, rtol=1e-12)
    assert model.radius == pytest.approx(radius)


@given(
    count=st.integers(2, 25),
    seed=st.integers(0, 10**6),
    spread=st.floats(0, 2),
    epsilon=st.floats(0.05, 1),
    rule=st.sampled_from(["least", "lemma"]),
)
@pytest.mark.slow
def test_random_weighted_trees_keep_the_promise(
    tmp_path_factory, count, seed, spread, epsilon, rule
):
    graph = random_tree(count, seed, spread)
    model = embed_tree(graph, epsilon=epsilon, scale=rule)
    distances = distance_matrix(exported(model, tmp_path_factory.mktemp("tree")), list(graph))
    assert worst_distortion(distances, graph) <= 1 + epsilon
    np.testing.assert_allclose(all_pairs(model), distances, rtol=1e-11)


@pytest.mark.parametrize("seed", range(6))
def test_a_slightly_smaller_scale_breaks_the_promise(seed):
    graph = random_tree(60, seed, spread=seed)
    scale = embed_tree(graph).scale
    assert worst_distortion(all_pairs(embed_tree(graph, scale=0.9999 * scale)), graph) > 1.1
    assert scale < embed_tree(graph, scale="lemma").scale


def test_lemma_1_gives_the_published_radius():
    model = embed_tree("tree:5,3", epsilon=0.25, scale="lemma")
    assert (model.scale, model.radius) == pytest.approx((13.169579, 39.508737), abs=1e-6)


def test_the_root_is_the_centre_by_length_unless_it_is_named():
    graph = weighted(("a", "b", 1), ("b", "c", 1), ("c", "d", 1), ("d", "e", 10), ("b", "f", 1))
    central, named = embed_tree(graph), embed_tree(graph, root="a")
    assert (central.root, named.root) == ("d", "a")
    assert list(named["a"]) == [1, 0, 0]
    assert central.radius < named.radius


def test_the_root_moves_no_distance():
    graph = random_tree(50, seed=1)
    first, second = (embed_tree(graph, scale=2, root=root) for root in (0, 49))
    np.testing.assert_allclose(all_pairs(first), all_pairs(second), rtol=1e-11)


@pytest.mark.slow
def test_a_very_deep_tree_needs_no_recursion():
    model = embed_tree(nx.to_scipy_sparse_array(nx.path_graph(60_000)), scale=3, root=0)
    assert model.distance(0, 59_999) == pytest.approx(3 * 59_999, rel=1e-12)
    assert model.neighbors(59_999, 2) == [(59_998, pytest.approx(3)), (59_997, pytest.approx(6))]


def test_a_cycle_with_a_tail_is_scored_against_the_whole_graph():
    graph = nx.Graph([("a", "b"), ("b", "c"), ("c", "d"), ("d", "a"), ("a", "e"), ("e", "f")])
    with pytest.warns(
        he.HypembedWarning, match=r"spanning tree .* dropped: 1 \('[bc]' to '[cd]'\)"
    ):
        model = embed_tree(graph)
    (dropped,), scores = model.dropped_edges(graph), score_tree(model, graph)
    assert model.distance(*dropped) > 2.7 * model.scale
    assert scores.distortion == pytest.approx(worst_distortion(all_pairs(model), graph))
    assert scores.tree_distortion <= 1.1 < 2.7 < scores.distortion
    assert (scores.edges_dropped, scores.threshold) == (1, None)
    assert scores.map == he.evaluate(model, graph).map < 1


@pytest.mark.parametrize("reverse", [False, True])
def test_a_closure_gives_its_hierarchy(reverse):
    hierarchy = nx.bfs_tree(random_tree(40, seed=2), 0, reverse=False).reverse()
    closure = he.read_graph(nx.transitive_closure(hierarchy), weights="ignore", reverse=reverse)
    with pytest.warns(he.HypembedWarning, match="not a tree"):
        model = embed_tree(closure)
    assert model.dropped_edges(hierarchy) == []


@pytest.mark.parametrize("inner", [False, True])
def test_a_branch_of_1e_9_keeps_the_promise(inner, tmp_path):
    graph = weighted(("r", "a", 1), ("r", "b", 1e-9), ("r", "c", 5))
    graph.add_edges_from([("b", "d"), ("b", "e")] * inner)
    model = embed_tree(graph)
    distances = distance_matrix(exported(model, tmp_path), list(graph))
    assert worst_distortion(distances, graph) <= 1.1
    np.testing.assert_allclose(all_pairs(model), distances, rtol=1e-12)


def test_a_minimum_length_is_what_the_score_refers_to():
    graph = weighted(("r", "a", 1e-9), ("r", "b", 1e-9), ("r", "c", 5))
    model = embed_tree(graph, min_length=0.5)
    assert model.distance("r", "a") == pytest.approx(0.5 * model.scale)
    assert score_tree(model, graph).distortion <= 1.1
    assert model.bits < 1000 < 10**9 < embed_tree(graph).bits
    assert model.settings["graph_fingerprint"] == embed_tree(graph).settings["graph_fingerprint"]


def test_strengths_are_not_taken_for_lengths_in_silence():
    graph = he.read_graph(weighted(("a", "b", 100), ("a", "c", 0.5)))
    with pytest.warns(he.HypembedWarning, match="weights are strengths"):
        model = embed_tree(graph)
    assert model.distance("a", "b") == pytest.approx(model.distance("a", "c"))


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (weighted(("r", "a", 0), ("r", "b", 1e-9)), {}, "from 'r' to 'a' has weight 0"),
        (weighted(("r", "a", -1)), {}, "from 'r' to 'a' has weight -1"),
        (weighted(("r", "a", 1e-200)), {}, "of length 1e-200, is out of range"),
        (nx.Graph(["ab", "bc", "xy"]), {}, "2 components, and no path joins 'x' to 'a'"),
        (nx.empty_graph(1), {}, "no edge"),
        ("tree:2,2", {"root": "top"}, "unknown node 'top'"),
        ("tree:2,2", {"epsilon": 0}, "epsilon must be above 0"),
        ("tree:2,2", {"epsilon": 1e-12}, "epsilon must be from 1e-06"),
        ("tree:2,2", {"scale": "best"}, "choose from least, lemma, margin"),
        ("tree:2,2", {"scale": math.inf}, "scale must be a finite number"),
        ("tree:2,2", {"min_length": -1}, "minimum length must be above 0"),
        (weighted(("r", "a", 2)), {"scale": "margin"}, "needs unit lengths"),
    ],
)
def test_bad_input_is_named(graph, options, message):
    with pytest.raises(he.InputError, match=message):
        embed_tree(graph, **options)


def test_a_graph_that_the_tree_does_not_span_is_not_scored():
    with pytest.raises(he.InputError, match="is not in this graph"):
        score_tree(embed_tree(nx.path_graph(4)), nx.star_graph(3))


@pytest.mark.slow
def test_neither_torch_nor_numba_is_loaded():
    code = """
import sys
from hypembed.trees import embed_tree, score_tree
score_tree(embed_tree("tree:3,3"))
print({"torch", "numba"} & set(sys.modules))
"""
    assert python(code) == "set()"
