import itertools

import networkx as nx
import numpy as np
import pytest

from hypembed import InputError, Problem, read_graph
from hypembed.bounds import GraphCounts, bound, nu, rademacher, statistics
from hypembed.bounds.setting import make_setting
from tests.bounds.oracles import LAWS, dense_laws, dense_nu, pair_matrix, pooled, random_graph

KINDS = list(itertools.product([False, True], repeat=2))


def spread(law):
    chances = pooled(law)
    return np.sqrt(chances * (1 - chances)).sum() / 2


@pytest.mark.parametrize(
    ("space", "law", "side", "clean", "noisy"),
    [
        ("H2", "noisy", "positive", 0.25, 0.238095),
        ("H2", "noisy", "negative", 0.25, 0.229167),
        ("E2", "noisy", "positive", 3, 2.857143),
        ("E2", "noisy", "negative", 4, 3.5),
        ("S2", "skipgram", "negative", 0.125, 0.124717),
        ("I2", "skipgram", "negative", 0.375, 0.351474),
        ("E2", "skipgram", "negative", 1.5, 1.496599),
    ],
)
def test_the_path_on_three_nodes(space, law, side, clean, noisy):
    for noise, expected in ((0, clean), (0.1, noisy)):
        assert nu(nx.path_graph(3), space, law=law, noise=noise)[side] == pytest.approx(
            expected, abs=1e-6
        )


@pytest.mark.slow
@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("letter", "EHSI")
def test_nu_equals_a_dense_brute_force(letter, law):
    for seed, (kind, noise) in enumerate(itertools.product(KINDS, (0, 0.03, 0.6))):
        graph = random_graph(seed, 4 + seed % 5, *kind)
        result = nu(graph, f"{letter}2", law=law, noise=noise)
        expected = [dense_nu(letter, one) for one in dense_laws(graph, law, noise)]
        assert result.exact
        assert [result.positive, result.negative] == pytest.approx(expected, rel=1e-9)
        assert result.positive >= expected[0]
        assert result.negative >= expected[1]


@pytest.mark.slow
@pytest.mark.parametrize("law", LAWS)
def test_the_sparse_method_brackets_the_dense_value(law, monkeypatch):
    for seed, (kind, noise, density) in enumerate(itertools.product(KINDS, (0, 0.2), (0.02, 0.5))):
        problem = Problem(random_graph(seed, 40, *kind, density), "E2", law=law, noise=noise)
        dense = nu(problem)
        with monkeypatch.context() as patch:
            patch.setattr(statistics, "MOST_DENSE_NODES", 0)
            found = nu(problem)
        assert not found.exact
        for side in ("positive", "negative"):
            assert found[f"{side}_estimate"] == pytest.approx(dense[side], rel=1e-6)
            assert dense[f"{side}_estimate"] <= found[side] <= 2 * dense[side]


def test_a_large_star_has_its_closed_form():
    result = nu(nx.star_graph(4999), "E3", noise=0)
    # The Laplacian's top eigenvalue is V, and the complement's is V - 1.
    assert result.positive == pytest.approx(4 * 5000 / (2 * 4999), rel=1e-3)
    assert result.positive >= 4 * 5000 / (2 * 4999)
    assert result.negative_estimate == pytest.approx(4 / 4998)
    assert result.negative_estimate <= result.negative <= 1.001 * result.negative_estimate


@pytest.mark.slow
@pytest.mark.parametrize("law", LAWS)
def test_counts_bound_every_graph_that_has_them(law):
    graphs = [random_graph(seed, 9, density=0.05 * (1 + seed)) for seed in range(8)]
    graphs += [read_graph(one) for one in (nx.star_graph(5), nx.cycle_graph(30))]
    for graph, noise in itertools.product(graphs, (0, 0.3)):
        counts = GraphCounts(graph.node_count, graph.edge_count, graph.degrees.max())
        options = {"law": law, "noise": noise}
        for space in ("E2", "H2", "I2"):
            true, counted = nu(graph, space, **options), nu(counts, space, **options)
            assert counted.positive >= true.positive_estimate
            assert counted.negative >= true.negative_estimate
        spreads = make_setting(counts, "E2", None, options).statistics.spreads
        assert np.all(np.array(spreads) >= [spread(one) for one in dense_laws(graph, law, noise)])


@pytest.mark.parametrize(
    ("space", "law"), [("H2", "noisy"), ("H2", "skipgram"), ("I2", "skipgram")]
)
def test_counts_are_exact_outside_euclidean_space(space, law):
    options = {"law": law, "noise": 0.01}
    true, counted = (
        nu("tree:5,3", space, **options),
        nu(GraphCounts(156, 155, 6, 1), space, **options),
    )
    assert (counted.positive, counted.negative) == pytest.approx((true.positive, true.negative))


def test_euclidean_counts_have_their_closed_forms():
    result = nu(GraphCounts(156, 155, 6), "E2", noise=0)
    assert (result.positive, result.negative) == pytest.approx((8 * 6 / 310, 4 * 156 / 23870))


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        ((5, 0, 1), "no edge"),
        ((5, 10, 4), "no non-edge"),
        ((5, 11, 4), "edges must be at most 10"),
        ((5, 6, 2), "largest degree must be at least 3"),
        ((5, 6, 5), "largest degree must be at most 4"),
        ((5, 6, 3, 3), "least degree must be at most 2"),
    ],
)
def test_impossible_counts_are_refused(counts, message):
    with pytest.raises(InputError, match=message):
        GraphCounts(*counts)


@pytest.mark.parametrize("law", LAWS)
def test_the_spread_equals_a_dense_sum_or_is_just_above_it(law, monkeypatch):
    for seed, kind in enumerate(KINDS):
        graph, options = random_graph(seed, 60, *kind, 0.1), {"law": law, "noise": 0.05}
        expected = np.array([spread(one) for one in dense_laws(graph, law, 0.05)])
        assert make_setting(graph, "E2", None, options).statistics.spreads == pytest.approx(
            expected
        )
        with monkeypatch.context() as patch:
            patch.setattr(statistics, "_MOST_CLASSES", 30)
            coarse = make_setting(graph, "E2", None, options).statistics.spreads
        assert np.all((expected <= coarse) & (coarse <= 1.3 * expected))


@pytest.mark.slow
@pytest.mark.parametrize(("space", "width"), [("E1", 1), ("I1", 1), ("H1", 2 * np.cosh(2))])
def test_the_monte_carlo_estimate_meets_an_enumeration(space, width):
    options = {"law": "skipgram", "noise": 0.2, "loss": "ramp", "radius": 1, "samples": 2}
    graph = read_graph(nx.path_graph(3))
    result = rademacher(graph, space, trials=400, **options)
    draws = list(itertools.product(itertools.product(range(3), repeat=2), (-1, 1)))
    for term, law in zip(
        (result.positive, result.negative), dense_laws(graph, "skipgram", 0.2), strict=True
    ):
        mean = 0
        for two in itertools.product(draws, repeat=2):
            total = sum(sign * pair_matrix(space[0], 3, *pair) for pair, sign in two)
            mean += np.prod([law[pair] / 2 for pair, _ in two]) * max(
                np.linalg.eigvalsh(total)[-1], 0
            )
        assert abs(term.estimate - 3 * width * mean / 2) < 4 * term.error < term.estimate / 3
        assert 3 * width * mean / 2 < term.bound
    terms = bound(graph, space, **options).details["bernstein"].terms
    assert result.negative.bound == pytest.approx(terms["rademacher_negative"])


def test_the_estimate_is_a_fair_share_of_its_bound_on_a_larger_product():
    result = rademacher("tree:3,5", "H2xE2", radius=1, loss="hinge", samples=5000, trials=5)
    for term in (result.positive, result.negative):
        assert 0.2 * term.bound < term.estimate < 0.8 * term.bound


def test_an_estimate_that_cannot_be_made_is_refused():
    with pytest.raises(InputError, match="give the graph"):
        rademacher(GraphCounts(5, 4, 2), "E2", loss="ramp")
    with pytest.raises(InputError, match="lower the samples"):
        rademacher("karate", "E2", loss="ramp", samples=1e12)
    with pytest.raises(InputError, match="squared distance"):
        rademacher("karate", "E2")
