"""The bounds for a score with popularity, against dense sums and simulation."""

import itertools

import networkx as nx
import numpy as np
import pytest

from hypembed import Embedding, Problem, bayes_risk, read_graph
from hypembed.bounds import GraphCounts, bound, rademacher
from tests.bounds.oracles import LAWS, dense_laws, fails_too_often, random_graph

TINY_BALL = {"radius": 1e-3, "loss": "logistic", "threshold": 0, "negatives": 1}


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(
    ("name", "shrink"), [("bernstein", 12), ("covering", 20), ("finite_domain", 8)]
)
def test_a_gap_bound_holds_and_the_one_without_popularity_does_not(directed, name, shrink):
    graph, samples = read_graph(nx.path_graph(4), directed=directed), 20_000
    values = np.array(list(itertools.product(np.linspace(-1, 1, 5), repeat=4)))
    scores = -(values[:, None, :] + (0 if directed else 1) * values[:, :, None]).reshape(-1, 16)
    generator, gaps = np.random.default_rng(0), 0
    for law, sign in zip(dense_laws(graph, "noisy", 0.3), (1, -1), strict=True):
        shortfalls = law.ravel() - generator.multinomial(samples, law.ravel(), 300) / samples
        gaps = gaps + shortfalls @ np.logaddexp(0, sign * scores).T
    options = TINY_BALL | {"noise": 0.3, "samples": samples, "delta": 0.1}
    popular, plain = (bound(graph, one, **options).details[name] for one in ("E1+pop:1", "E1"))
    assert not popular.vacuous
    assert not fails_too_often(gaps.max(axis=1) > popular.gap, 0.1)
    assert fails_too_often(gaps.max(axis=1) > popular.gap / shrink, 0.1)
    assert fails_too_often(gaps.max(axis=1) > plain.gap, 0.1)


@pytest.mark.slow
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("law", LAWS)
def test_the_rademacher_term_of_popularity(directed, law):
    graph, options = random_graph(3, 8, directed), TINY_BALL | {"law": law, "samples": 400}
    popular, plain = (rademacher(graph, one, **options) for one in ("H2+pop:500", "H2"))
    counts = np.eye(8)[None, :] + (0 if directed else 1) * np.eye(8)[:, None]
    for side, chances in zip(("positive", "negative"), dense_laws(graph, law, 0), strict=True):
        expected = 500 * np.sqrt(np.einsum("ij,ijv->v", chances, counts**2) / 400).sum()
        assert popular[side]["bound"] - plain[side]["bound"] == pytest.approx(expected)
        # The mean size of a normal variable is 0.8 of its deviation.
        assert 0.65 * expected < popular[side]["estimate"] < expected


@pytest.mark.parametrize("law", LAWS)
def test_counts_cover_popularity(law):
    options = TINY_BALL | {"law": law}
    true, counted = (
        bound(one, "E2+pop:3", **options) for one in ("karate", GraphCounts(34, 78, 17))
    )
    assert true.bounds["bernstein"] < counted.bounds["bernstein"] < 1.5 * true.bounds["bernstein"]


@pytest.mark.parametrize("law", LAWS)
def test_on_a_directed_graph_the_two_orders_of_a_pair_count_apart(law):
    graph = random_graph(1, 9, directed=True, weighted=True)
    problem = Problem(graph, "E2+pop", loss="ramp", law=law, noise=0.2, negatives=1)
    laws, result = np.array(dense_laws(graph, law, 0.2)), bound(problem)
    assert bayes_risk(problem) == result.bayes_risk == pytest.approx(laws.min(axis=0).sum())
    spread = np.sqrt(laws * (1 - laws)).sum() / 2
    assert result.details["finite_domain"].terms["spread"] == pytest.approx(spread)


def test_snapping_pays_for_the_distances_that_popularity_brings_near_the_threshold():
    options = {"loss": "ramp", "threshold": 3, "radius": 100, "noise": 0}
    terms = bound("karate", "E1+pop:48", **options).details["covering"].terms
    # The ramp moves out to d = 10, where d² has slope 20. The grid moves a score as much again.
    assert terms["snapping"] == pytest.approx(2 * (2 * terms["mesh"] * 20) * 2)


def test_a_witness_may_owe_its_margin_to_popularity():
    points, popularity = np.zeros((8, 1)), [4] + [0] * 7
    star = Embedding(range(8), points, "E1+pop", popularity=popularity)
    options = {"loss": "ramp", "threshold": -2, "noise": 0.1, "witness": star}
    assert bound(nx.star_graph(7), "E1+pop:4", **options).bounds["exact_recovery"] == 0
    for space in ("E1+pop:3", "E1"):
        assert "use its space" in bound(nx.star_graph(7), space, **options).reasons["fast_rate"]
