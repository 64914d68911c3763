import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import hypembed as he
from hypembed.support.names import Names
from tests.helpers import LAWS, fit_of_counts, make_engine, random_points
from tests.kernels.drawing import draw_blocks

DRAWS = 40_000
# The sides alternate unevenly, and node 0 is joined to all of the other side.
TWO_SIDES = Names.of(range(7)).sided([0, 0, 1, 0, 1, 1, 0])
GRAPHS = {
    "bipartite": he.Graph.from_rows(TWO_SIDES, [0, 0, 0, 1, 3], [2, 4, 5, 2, 5]),
    # The hub, 0, is joined to all but the isolated node, whose degree is 0.
    "hub": he.Graph.from_rows(range(7), [0, 0, 0, 0, 0, 1, 2], [1, 2, 3, 4, 5, 2, 3]),
    "weighted and directed": he.Graph.from_rows(
        range(5), [0, 0, 0, 0, 1, 2, 3], [1, 2, 3, 4, 0, 3, 1], [1, 2, 3, 4, 5, 6, 9], directed=True
    ),
}


def draw(drawer, problem, count):
    if drawer == "numpy":
        return problem.draw(count, seed=1)
    if drawer == "compiled":
        return draw_blocks(problem, count, 1, shares=False)[0][:, 0]
    engine = make_engine("torch", problem, random_points(problem.space, problem.graph.node_count))
    (head, tail, heads, tails), _ = engine.draw(count)
    ends = torch.cat([head, heads.expand_as(tails)], dim=1), torch.cat([tail, tails], dim=1)
    return torch.stack(ends, dim=-1).numpy()


def dense(law):
    rows = np.arange(law.graph.node_count)
    return law.probabilities(rows[:, None], rows)


def counts(pairs, nodes):
    return np.bincount(pairs[:, 0] * nodes + pairs[:, 1], minlength=nodes**2).reshape(nodes, nodes)


@pytest.mark.slow
@pytest.mark.parametrize("drawer", ["numpy", "compiled", "torch"])
@pytest.mark.parametrize("noise", [0, 0.2])
@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("name", GRAPHS)
def test_draws_follow_the_stated_probabilities(name, law, noise, drawer):
    problem = he.Problem(GRAPHS[name], "E2", law=law, noise=noise, negatives=2)
    sample, nodes = draw(drawer, problem, DRAWS).astype(int), problem.graph.node_count
    for position, stated in enumerate([problem.positive, problem.negative, problem.negative]):
        assert fit_of_counts(counts(sample[:, position], nodes), dense(stated)) > 1e-4
    if law != "noisy":
        has_negative = problem.negative.open_weights[sample[:, 0, 0]] > 0
        assert np.array_equal(sample[has_negative, 0, 0], sample[has_negative, 2, 0])


@pytest.mark.parametrize("law", LAWS)
def test_a_bipartite_graphs_pairs_join_its_two_sides(law):
    problem = he.Problem(GRAPHS["bipartite"], "E2", law=law, noise=0.2)
    for stated in (problem.positive, problem.negative):
        chances = dense(stated)
        assert chances[TWO_SIDES.sides[:, None] != TWO_SIDES.sides].sum() == pytest.approx(1)
        assert chances.sum(axis=1) == pytest.approx(stated.head_marginal)
        assert chances.sum(axis=0) == pytest.approx(stated.tail_marginal)
    assert np.flatnonzero(problem.graph.candidates(1)).tolist() == [4, 5]


def test_a_slightly_wrong_law_fails_that_test():
    drawn = he.Problem(GRAPHS["hub"], "E2", noise=0.2).draw(DRAWS)[:, 0]
    stated = dense(he.Problem(GRAPHS["hub"], "E2", noise=0.22).positive)
    assert fit_of_counts(counts(drawn, 7), stated) < 1e-4


def test_noisy_negatives_are_independent_of_the_positive():
    problem = he.Problem(GRAPHS["hub"], "E2", noise=0.2)
    heads = problem.draw(DRAWS)[:, :, 0]
    product = np.outer(problem.positive.head_marginal, problem.negative.head_marginal)
    assert fit_of_counts(counts(heads, 7), product) > 1e-4


def test_the_noisy_laws_on_the_complete_five_ary_tree():
    problem = he.Problem("tree:5,3", "H2", noise=1e-2)
    edge_then_non_edge = [0, 1], [1, 2]
    positive, negative = 0.00182249, 4.18882e-5
    found = problem.positive.probabilities(*edge_then_non_edge)
    assert found == pytest.approx([positive, 1e-2 * positive], rel=1e-5)
    found = problem.negative.probabilities(*edge_then_non_edge)
    assert found == pytest.approx([1e-2 * negative, negative], rel=1e-5)


def test_the_skipgram_law_is_the_product_of_its_marginals():
    graph, noise = GRAPHS["hub"], 0.1
    q = (1 - noise) * graph.degrees + noise * 6
    stated = dense(he.Problem(graph, "E2", law="skipgram", noise=noise).negative)
    np.testing.assert_allclose(stated, np.outer(q, q) / q.sum() ** 2, rtol=1e-12)


def test_the_degree_law_weights_the_tails_of_non_neighbors():
    stated = dense(he.Problem(GRAPHS["hub"], "E2", power=2).negative)[4]
    np.testing.assert_allclose(stated / stated.sum(), np.array([0, 4, 9, 4, 0, 1, 0]) / 18)


def test_a_strength_weights_the_positives_and_a_length_does_not():
    arguments = "abc", [0, 0], [1, 2], [3, 1]
    strengths = he.Problem(he.Graph.from_rows(*arguments), "E2", noise=0.5).positive
    lengths = he.Problem(he.Graph.from_rows(*arguments, weights="length"), "E2").positive
    assert strengths.probabilities([0, 0, 1], [1, 2, 2]) == pytest.approx([0.3, 0.1, 0.1])
    assert lengths.probabilities(0, [1, 2]) == pytest.approx([0.25, 0.25])


@pytest.mark.slow
@given(
    edges=st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1, max_size=40),
    directed=st.booleans(),
    law=st.sampled_from(LAWS),
    noise=st.sampled_from([0, 0.3]),
)
def test_any_graph_has_proper_laws_or_is_refused_by_name(edges, directed, law, noise):
    graph = he.Graph.from_rows(range(6), *zip(*edges, strict=True), directed=directed)
    problem = he.Problem(graph, "E2", law=law, noise=noise, negatives=3)
    try:
        laws = problem.positive, problem.negative
    except he.InputError as error:
        assert any(cause in str(error) for cause in ("no edge", "complete"))  # noqa: PT017
        return
    for stated in laws:
        assert dense(stated).sum() == pytest.approx(1)
        np.testing.assert_allclose(dense(stated).sum(axis=1), stated.head_marginal, atol=1e-12)
        np.testing.assert_allclose(dense(stated).sum(axis=0), stated.tail_marginal, atol=1e-12)
    for drawer in ("numpy", "compiled"):
        negatives = draw(drawer, problem, 50)[:, 1:]
        assert problem.negative.probabilities(negatives[..., 0], negatives[..., 1]).all()


@pytest.mark.parametrize("drawer", ["numpy", "compiled", "torch"])
@pytest.mark.parametrize("law", ["uniform", "degree", "noisy"])
def test_the_one_non_edge_of_a_dense_graph_is_found_without_searching(law, drawer):
    graph = nx.complete_graph(120)
    graph.remove_edge(17, 71)
    negatives = draw(drawer, he.Problem(graph, "E2", law=law, negatives=5), 2000)[:, 1:]
    assert set(map(tuple, negatives.reshape(-1, 2).tolist())) == {(17, 71), (71, 17)}


@pytest.mark.parametrize("graph", [nx.star_graph(200), nx.path_graph(201)], ids=["hub", "path"])
def test_a_hub_takes_no_more_random_numbers_than_a_path(graph):
    problem = he.Problem(graph, "E2", law="degree", negatives=50)
    assert 50_000 <= draw_blocks(problem, 1000, 1, shares=False)[1] <= 51_001


def test_a_supplied_sample_is_read_by_name_from_a_list_or_a_file(tmp_path):
    graph = he.Graph.from_rows("abcd", [0, 1], [1, 2])
    (tmp_path / "sample.csv").write_text("a,b,c,d\n\nb,c,a,d\n")
    listed = [[("a", "b"), ("c", "d")], [("b", "c"), ("a", "d")]]
    for given_sample in (tmp_path / "sample.csv", listed):
        problem = he.Problem(graph, "E2", samples=given_sample)
        assert problem.supplied.tolist() == [[[0, 1], [2, 3]], [[1, 2], [0, 3]]]
        assert (problem.samples, problem.law.negatives) == (2, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"law": "zipf"}, "unknown law 'zipf'"),
        ({"noise": 1}, "noise must be at least 0 and below 1"),
        ({"noise": -0.1}, "noise must be at least 0"),
        ({"law": "noisy", "power": 1}, "has no power"),
        ({"negatives": 0}, "negatives must be at least 1"),
        ({"samples": 2.5}, "samples must be a whole number"),
        ({"samples": []}, "holds no tuple"),
        ({"samples": [(0, 1)]}, "tuple 1 .* a positive pair"),
        ({"samples": [[(0, 1), (0, 99)]]}, "tuple 1 .* unknown node 99"),
        ({"samples": [[(0, 1)] * 2, [(0, 1)] * 3]}, "tuple 2 .* 3 pairs"),
        ({"samples": [[(0, 1), (0, 9)]], "negatives": 5}, "1 negatives, not 5"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(he.InputError, match=message):
        he.Problem("karate", "H2", **options)
