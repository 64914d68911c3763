"""A function or a matrix in place of a trained model."""

import numpy as np
import pytest

import hypembed as he

SPLIT = he.split_edges("lesmis", 0.3)
NODES = SPLIT.train.node_count
MODEL = he.Embedding(SPLIT.train.names, np.random.default_rng(0).normal(size=(NODES, 2)), "E2")
MATRIX = -MODEL.scores_from(np.arange(NODES))


@pytest.mark.parametrize("plain", [MATRIX, lambda heads, tails: MATRIX[heads, tails]])
def test_it_scores_as_the_model_that_it_copies_in_any_order_of_the_test_nodes(plain):
    test = SPLIT.test.on_nodes(type(MODEL.names).of(list(MODEL.names)[::-1]))
    assert he.evaluate(plain, SPLIT.train) == he.evaluate(MODEL, SPLIT.train)
    assert he.evaluate(plain, test, train=SPLIT.train) == he.evaluate(
        MODEL, SPLIT.test, train=SPLIT.train
    )
    found, expected = (he.certify_links(one, SPLIT.train, test, top=40) for one in (plain, MODEL))
    assert found.as_dict() == expected.as_dict()
    assert 0 < found.measured < 1


def test_ties_count_against_it():
    certificate = he.certify_links(np.zeros((NODES, NODES)), SPLIT.train, SPLIT.test)
    assert (certificate.measured, certificate.vacuous) == (1, True)


def test_a_file_of_links_is_read_with_the_training_graphs_direction(tmp_path):
    (tmp_path / "train.tsv").write_text("a\tb\nb\tc\nc\td\n")
    (tmp_path / "test.tsv").write_text("a\tc\n")
    train = he.read_graph(tmp_path / "train.tsv", directed=True)
    ranking = he.evaluate(lambda heads, tails: tails == 2, tmp_path / "test.tsv", train=train)
    assert (ranking.pairs, ranking.map) == (1, 1)
