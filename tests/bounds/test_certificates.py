import itertools
import math

import networkx as nx
import numpy as np
import pytest

from hypembed import Embedding, InputError, Problem, Space, fit, read_graph, recenter, split_edges
from hypembed.bounds import certify, certify_links, certify_sample
from hypembed.bounds.certificates.hypergeometric import holdout_bound
from hypembed.bounds.certificates.risk import quantised
from hypembed.bounds.numerics import kl_inverse
from hypembed.evaluation.risk import bayes_risk, expected_risk
from hypembed.models.provenance import task_of
from hypembed.models.record import Record
from hypembed.trees import embed_tree, learn_tree
from tests.bounds.oracles import EXAMPLE, fails_too_often

DELTA = 0.1
PATH = read_graph(nx.path_graph(3))
RAMP = {"loss": "ramp", "threshold": 2, "radius": 2, "noise": 0.3}


def model_of(problem, vectors, sample=None):
    points = problem.space.from_tangent(np.asarray(vectors, dtype=float))
    return Embedding(
        problem.graph.names,
        points,
        problem.space,
        Record(problem.objective, problem.graph.record),
        sample=sample,
    )


def scattered(problem, sample=None):
    shape = problem.graph.node_count, problem.space.geometry.dimension
    return model_of(problem, np.random.default_rng(0).normal(size=shape), sample)


def assert_holds_but_not_shrunk(certificates, truths, shrink):
    bounds, measured = np.array([(one.risk_bound, one.measured) for one in certificates]).T
    assert np.mean([one.vacuous for one in certificates]) < 0.1
    assert not fails_too_often(truths > bounds, DELTA)
    assert fails_too_often(truths > measured + (bounds - measured) / shrink, DELTA)


def test_the_holdout_certificate_holds():
    problem = Problem(PATH, "E1", **RAMP)
    model = model_of(problem, [[-1], [0], [1]])
    found = [certify(model, problem, tuples=300, delta=DELTA, seed=seed) for seed in range(200)]
    assert_holds_but_not_shrunk(found, expected_risk(model, problem), 5)


def test_the_certificate_of_an_own_sample_holds_under_a_law_that_it_is_not_told():
    model = model_of(Problem(PATH, "E1", **RAMP), [[-1], [0], [1]])
    tuples = np.array([[(0, 1), (0, 2)], [(0, 2), (0, 2)], [(0, 2), (1, 1)]])
    chances, generator = [0.7, 0.2, 0.1], np.random.default_rng(0)
    found = [
        certify_sample(model, tuples[rows].tolist(), independent=True, delta=DELTA)
        for rows in generator.choice(3, (150, 100), p=chances)
    ]
    assert_holds_but_not_shrunk(found, np.dot(chances, [0, 1, 2]), 5)


def test_an_own_sample_must_be_declared_independent_and_held_out():
    problem = Problem("karate", "E2", samples=200, **RAMP)
    model, names = scattered(problem, problem.draw(200)), np.array(problem.graph.names)
    fresh = names[problem.draw(200, seed=1)].tolist()
    assert certify_sample(model, fresh, independent=True).count == 200
    with pytest.raises(InputError, match="independent=True"):
        certify_sample(model, fresh)
    for seen in (model.sample, model.sample[::-1], model.sample[50:100]):
        with pytest.raises(InputError, match="was trained on"):
            certify_sample(model, names[seen].tolist(), independent=True)


@pytest.mark.slow
def test_the_training_certificate_holds_for_the_minimiser():
    problem = Problem(PATH, "E1", samples=600, **RAMP)
    places = np.array(list(itertools.product([-1.5, -0.5, 0.5, 1.5], repeat=3)))
    found = []
    for seed in range(150):
        sample = problem.draw(600, seed)
        squares = (places[:, sample[..., 0]] - places[:, sample[..., 1]]) ** 2
        best = places[problem.loss.value(squares[..., 0], squares[..., 1:]).sum(axis=1).argmin()]
        model = model_of(problem, best[:, None], sample)
        found.append(certify(model, problem, kind="training", bits=2, delta=DELTA))
    truths = np.array([expected_risk(one.model, problem, threads=1) for one in found])
    assert_holds_but_not_shrunk(found, truths, 10)


def test_a_radius_that_recentring_fitted_to_the_points_gets_no_training_certificate():
    problem = Problem(PATH, "E1", samples=600, **RAMP)
    model = model_of(problem, [[-1.5], [0.25], [1.5]], problem.draw(600))
    assert certify(recenter(model, 1), problem, kind="training").count == 600
    with pytest.raises(InputError, match="recentring widened"):
        certify(recenter(model, 0), problem, kind="training")


def test_the_certificates_invert_the_relative_entropy():
    problem = Problem("karate", "H2xE1", samples=5000, **RAMP)
    model = scattered(problem, problem.draw(5000))
    held = certify(model, "karate", tuples=1000, candidates=3)
    assert held.risk_bound == pytest.approx(2 * kl_inverse(held.measured / 2, math.log(60) / 1000))
    for bits, choices in ((5, 1), (None, 8)):
        trained = certify(model, "karate", kind="training", bits=bits, candidates=3)
        cost = 34 * 3 * trained.terms["bits"] * math.log(2) + math.log(60 * choices)
        squares = trained.model.dissimilarities(model.sample[..., 0], model.sample[..., 1]) ** 2
        mean = problem.loss.value(squares[:, 0], squares[:, 1:]).mean()
        assert trained.risk_bound == pytest.approx(2 * kl_inverse(mean / 2, cost / 5000))


@pytest.mark.parametrize("space", ["E1", "H1", "S1:1", "I1"])
def test_rounding_leaves_few_points_and_moves_them_little(space):
    model = scattered(Problem("lesmis", space, radius=1.5))
    rounded = quantised(model, 3)
    assert len(np.unique(rounded.points, axis=0)) == 8
    moves = model.space.to_tangent(rounded.points) - model.space.to_tangent(model.points)
    assert np.abs(moves).max() <= 1.5 / 8 + 1e-12


def test_a_holdout_replays_no_training_stream():
    problem = Problem("karate", "E2", loss="logistic", negatives=1)
    model = scattered(problem)
    measured = certify(model, problem, tuples=500, seed=7).measured
    for generator in (7, *np.random.default_rng(7).spawn(3)):
        sample = problem.draw(500, generator)
        squares = model.dissimilarities(sample[..., 0], sample[..., 1]) ** 2
        assert problem.loss.value(squares[:, 0], squares[:, 1:]).mean() != pytest.approx(measured)
    assert certify(model, problem, tuples=500, seed=7).measured == measured


def test_a_holdout_takes_its_range_from_the_points_and_not_from_a_loose_ball():
    model = scattered(Problem("karate", "E2", negatives=5))
    result = certify(model, "karate", tuples=5000)
    assert result.terms["greatest_loss"] < 10
    assert result.measured < result.risk_bound < result.measured + 0.2
    assert result.vacuous


def test_a_model_can_be_scored_by_another_loss():
    model = scattered(Problem("karate", "H2", loss="hinge", threshold=3, law="degree", negatives=2))
    problem = task_of(model, "karate", loss="ramp")
    assert (problem.loss.name, problem.loss.threshold) == ("ramp", 3)
    assert (problem.law.name, problem.law.negatives) == ("degree", 2)
    assert task_of(model, "karate", loss="margin").loss.name == "margin"


def test_a_certificate_states_the_options_that_it_took_from_the_model():
    model = scattered(Problem("karate", "H2", law="degree", negatives=7))
    guarantee = certify(model, task_of(model, "karate", loss="ramp"), tuples=10).guarantee
    scoring = "degree law, power 0.75, noise 0, negatives 7, threshold 4, plain distance"
    assert f"({scoring})" in guarantee


def test_a_learned_tree_is_certified_near_the_bayes_risk():
    problem = Problem("tree:3,2", "H2", noise=0.01, samples=2000, **EXAMPLE)
    result = certify(learn_tree(problem), "tree:3,2", tuples=20_000)
    assert bayes_risk(problem) < result.risk_bound < bayes_risk(problem) + 0.01


def test_a_constructed_tree_is_certified_by_the_ramp_at_its_threshold():
    result = certify(embed_tree("tree:3,2", scale="margin"), "tree:3,2", tuples=100)
    assert result.measured == 0
    assert result.risk_bound == pytest.approx(51 * 0.029513, abs=1e-4)


@pytest.mark.slow
def test_a_certificate_refuses_outside_its_hypotheses():
    problem = Problem("karate", "E2", samples=50, **RAMP)
    drawn = scattered(problem, problem.draw(50))
    own = Problem("karate", "E2", samples=problem.draw(50).tolist(), **RAMP)
    other = nx.karate_club_graph()
    other.remove_edge(0, 1)
    custom = scattered(Problem("karate", "E2", loss=lambda positive, _: positive))
    bent = fit("karate", "H2", samples=50, epochs=0, init="random", learn_curvature=True, **RAMP)
    for model, graph, options, message in [
        (bent, "karate", {"kind": "training"}, "fixed in advance"),
        (scattered(problem), "karate", {"kind": "training"}, "not trained on a fixed sample"),
        (scattered(own, own.supplied), "karate", {"kind": "training"}, "was supplied"),
        (drawn, Problem("karate", "E2", loss="ramp"), {"kind": "training"}, "another law"),
        (drawn, other, {}, "not the graph"),
        (drawn, Problem("lesmis", "E2"), {}, "nodes differ"),
        (drawn, "karate", {"delta": 1}, "delta must be"),
        (drawn, "karate", {"bits": 8}, "drop one"),
        (custom, "karate", {}, "name the loss"),
        (scattered(Problem("karate", "E2", loss="distortion")), "karate", {}, "distortion loss"),
    ]:
        with pytest.raises(InputError, match=message):
            certify(model, graph, **options)


@pytest.fixture(scope="module", params=[False, True], ids=["undirected", "directed"])
def links(request):
    """A geometric graph's split, a blurred copy of its true points, and the misses at top 5."""
    graph = nx.random_geometric_graph(60, 0.25, seed=0)
    split = split_edges(read_graph(graph, directed=request.param), 0.4)
    points = np.array([graph.nodes[node]["pos"] for node in graph])
    points += 0.03 * np.random.default_rng(0).normal(size=points.shape)
    distances = np.linalg.norm(points[:, None] - points, axis=-1)
    rivals = (split.train.adjacency().toarray() + np.eye(60)) == 0
    missed = {
        frozenset((head, tail))
        for head, tail in zip(split.test.heads, split.test.tails, strict=True)
        if np.sum(distances[head, rivals[head]] <= distances[head, tail]) > 5
    }
    return Embedding(range(60), points, Space("E2")), split, len(missed)


@pytest.mark.slow
def test_the_link_certificate_holds_for_the_unscored_half(links):
    model, split, misses = links
    found = [
        certify_links(model, split.train, split.test, top=5, delta=DELTA, seed=seed)
        for seed in range(150)
    ]
    assert {one.count + one.terms["unseen"] for one in found} == {split.taken}
    truths = np.array([(misses - one.terms["misses"]) / one.terms["unseen"] for one in found])
    assert_holds_but_not_shrunk(found, truths, 5)


def test_a_vouched_pool_scores_every_held_out_link(links):
    model, split, misses = links
    result = certify_links(model, split.train, split.test, top=5, unseen=1000, candidates=2)
    assert result.risk_bound == holdout_bound(misses, split.taken, 1000, 0.025)
    assert f"finds at least {math.floor(100 - 100 * result.risk_bound)}% of" in result.guarantee


def test_a_collapsed_model_finds_no_link(links):
    _, split, _ = links
    result = certify_links(Embedding(range(60), np.zeros((60, 2)), "E2"), split.train, split.test)
    assert (result.measured, result.vacuous) == (1, True)


def test_a_guarantee_that_rounds_down_to_nothing_is_vacuous(links):
    model, split, _ = links
    result = certify_links(model, split.train, split.test, top=5, unseen=10**6, delta=1e-300)
    assert result.risk_bound < 1
    assert "at least 0%" in result.guarantee
    assert result.vacuous


def test_a_top_that_holds_every_node_is_vacuous(links):
    model, split, _ = links
    result = certify_links(model, split.train, split.test, top=59)
    assert (result.measured, result.vacuous) == (0, True)


def test_links_that_were_trained_on_are_refused(links):
    model, split, _ = links
    with pytest.raises(InputError, match="were trained on"):
        certify_links(model, split.train, split.train)


def test_a_model_with_every_node_at_the_origin_is_certified():
    problem = Problem(PATH, "E2", **RAMP)
    certificate = certify(model_of(problem, np.zeros((3, 2))), problem, tuples=100)
    assert certificate.measured == pytest.approx(1)
    assert certificate.vacuous
