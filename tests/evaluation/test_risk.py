import itertools

import numpy as np
import pytest

from hypembed import Embedding, InputError, Problem, Space
from hypembed.evaluation import blocks
from hypembed.evaluation.risk import bayes_risk, expected_risk
from hypembed.trees import embed_tree
from tests.bounds.oracles import EXAMPLE, LAWS, dense_laws, pooled, random_graph

KINDS = list(itertools.product([False, True], repeat=2))


def scattered(names, notation, seed=0):
    space = Space(notation)
    vectors = np.random.default_rng(seed).normal(size=(len(names), space.geometry.dimension))
    return Embedding(names, space.from_tangent(vectors), space)


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize(
    ("space", "loss"), [("H2xE1", "ramp"), ("I3", "logistic"), ("S2:1", "hinge")]
)
def test_the_expected_risk_equals_a_dense_sum(law, space, loss, monkeypatch):
    monkeypatch.setattr(blocks, "_ENTRIES_PER_BLOCK", 30)
    for seed, kind in enumerate(KINDS):
        graph = random_graph(seed, 9, *kind)
        problem = Problem(graph, space, loss=loss, law=law, noise=0.1, negatives=3, threshold=1.5)
        model = scattered(graph.names[::-1], space, seed)
        points = model.points[::-1]
        beyond = model.space.dissimilarity(points[:, None], points, squared=True) - 1.5
        positive, negative = dense_laws(graph, law, 0.1)
        costs = positive * problem.loss.term(beyond) + 3 * negative * problem.loss.term(-beyond)
        assert expected_risk(model, problem) == pytest.approx(costs.sum(), rel=1e-10)


def test_the_expected_risk_is_the_mean_loss_of_drawn_tuples():
    problem = Problem(
        "lesmis", "H2", loss="hinge", law="degree", noise=0.01, negatives=2, squared=False
    )
    model, sample = scattered(problem.graph.names, "H2"), problem.draw(50_000)
    distances = model.dissimilarities(sample[..., 0], sample[..., 1])
    losses = problem.loss.value(distances[:, 0], distances[:, 1:])
    assert expected_risk(model, problem) == pytest.approx(
        losses.mean(), abs=4 * losses.std() / 50_000**0.5
    )


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("loss", ["ramp", "hinge", "logistic"])
def test_the_bayes_risk_is_each_pairs_least_cost(law, loss):
    beyond = np.arange(-2500, 2501)[:, None] / 100
    for seed, (kind, noise) in enumerate(itertools.product(KINDS, (0, 0.2))):
        problem = Problem(
            random_graph(seed, 8, *kind), "E2", loss=loss, law=law, noise=noise, negatives=2
        )
        positive, negative = (pooled(one) for one in dense_laws(problem.graph, law, noise))
        costs = positive * problem.loss.term(beyond) + 2 * negative * problem.loss.term(-beyond)
        assert bayes_risk(problem) == pytest.approx(costs.min(axis=0).sum(), rel=1e-4, abs=1e-9)


def test_an_embedding_that_meets_the_margin_has_the_bayes_risk():
    problem = Problem("tree:5,3", "H2", noise=1e-4, **EXAMPLE)
    assert expected_risk(embed_tree("tree:5,3", scale=2.3), problem) == pytest.approx(
        bayes_risk(problem), rel=1e-12
    )
    assert expected_risk(embed_tree("tree:5,3", scale=2.2), problem) > bayes_risk(problem) + 1e-3


def test_a_risk_that_is_no_sum_over_pairs_is_refused():
    problem = Problem("karate", "E2")
    with pytest.raises(InputError, match="no sum over pairs"):
        expected_risk(scattered(problem.graph.names, "E2"), problem)
    with pytest.raises(InputError, match="not known"):
        bayes_risk(problem)
    with pytest.raises(InputError, match="nodes that the graph lacks"):
        expected_risk(scattered(range(40), "E2"), Problem("karate", "E2", loss="ramp"))
