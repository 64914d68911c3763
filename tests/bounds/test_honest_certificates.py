"""A certificate refuses its model's own training data, and says when it promises nothing."""

import networkx as nx
import numpy as np
import pytest

import hypembed as he
from hypembed.bounds.certificates.links import blind_recall, missed_links
from hypembed.bounds.certificates.overlap import repeats_training
from hypembed.models.record import Record

GENERATOR = np.random.default_rng(0)
PROBLEM = he.Problem("lesmis", "E2", loss="ramp", threshold=2, negatives=3, samples=300)
TRAINED, FRESH = PROBLEM.draw(300, 0), PROBLEM.draw(300, 1)
MODEL = he.Embedding(
    PROBLEM.graph.names,
    GENERATOR.normal(size=(77, 2)),
    PROBLEM.space,
    Record(PROBLEM.objective, PROBLEM.graph.record),
    sample=TRAINED,
)


def certified(rows):
    return he.certify_sample(MODEL, np.array(MODEL.names)[rows].tolist(), independent=True)


@pytest.mark.parametrize(
    "rows",
    [
        GENERATOR.permutation(TRAINED)[:299],
        GENERATOR.permutation(np.concatenate([TRAINED[:25], FRESH])),
        GENERATOR.permutation(TRAINED)[:40, [0, 3, 1, 2], ::-1],
        np.concatenate([TRAINED[:, :1], FRESH[:, 1:]], axis=1),
        TRAINED[::-1, :2],
    ],
    ids=["all but one", "a few among fresh ones", "rearranged", "new negatives", "fewer negatives"],
)
def test_training_tuples_are_refused_in_any_form(rows):
    with pytest.raises(he.InputError, match="was trained on"):
        certified(rows)


@pytest.mark.parametrize("nodes", [2, 6, 40])
def test_tuples_that_recur_by_chance_are_accepted(nodes):
    generator = np.random.default_rng(nodes)
    for size in generator.integers(1, 400, 30):
        held_out, trained = (generator.zipf(1.5, (count, 2, 2)) % nodes for count in (size, 200))
        assert not repeats_training(held_out, trained)


def test_a_risk_is_vacuous_if_calling_no_pair_a_link_does_as_well():
    # That loses 1 on the positive pair, where one point for all loses 3 on the negatives.
    found = certified(FRESH)
    assert 1 < found.risk_bound < 3
    assert found.vacuous
    assert "says nothing, since giving every pair the same score gives 1." in found.guarantee


def test_links_are_vacuous_if_random_scores_find_as_many():
    graph = nx.gnm_random_graph(60, 500, seed=0, directed=True)
    train, test = (split := he.split_edges(graph, 0.4)).train, split.test
    scores = np.random.default_rng(0).random((60, 60))
    found = he.certify_links(scores, train, test, top=25, threads=1)
    assert found.risk_bound < 0.8
    assert found.vacuous
    assert "drawn blindly" in found.guarantee
    missed = missed_links(found.model, train, test, 25, 1, False)
    assert 1 - missed.mean() == pytest.approx(blind_recall(train, test, 25), abs=0.1)
    scores[test.heads, test.tails] += 1
    assert not he.certify_links(scores, train, test, top=25, threads=1).vacuous


@pytest.mark.parametrize(
    ("graph", "vacuous"),
    [(nx.gnm_random_graph(60, 600, seed=0), True), (nx.connected_caveman_graph(12, 10), False)],
)
def test_a_rehearsal_is_vacuous_if_a_blind_list_does_as_well(graph, vacuous):
    known = he.split_edges(graph, 0.1).train
    options = {"node": 0, "top": 15, "missing": 0.1, "threads": 1}
    check = he.predict_links(known, "adamic_adar", **options).check
    assert check.certified_recall > 0
    assert check.vacuous is vacuous
    assert ("drawn blindly" in str(check)) is vacuous
