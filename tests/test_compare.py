import networkx as nx
import numpy as np
import pytest

import hypembed as he
from hypembed.study.verdict import complexity, tied_with_top


def test_hyperbolic_space_wins_on_a_tree_which_is_scored_by_reconstruction():
    result = he.compare("tree:4,3", ["E2", "h2"], epochs=200)
    assert (result.protocol, result.best, result.tied) == ("reconstruction", "H2", ["H2"])
    assert "would cut the graph" in result.reason
    assert [len(row.maps) for row in result.results] == [5, 5]


def test_flat_space_wins_on_the_held_out_links_of_a_geometric_graph():
    result = he.compare(nx.random_geometric_graph(200, 0.15, seed=0), "H2,E2", epochs=40)
    assert (result.protocol, result.best) == ("links", "E2")


def test_a_run_is_a_plain_fit_on_the_training_edges_whatever_the_threads():
    split = he.split_edges("lesmis", seed=4)
    model = he.fit(split.train, "H2xS2", epochs=5, negatives=10, seed=4)
    expected = he.evaluate(model, split.test, train=split.train).map
    for threads in (1, 2):
        result = he.compare("lesmis", ["E2", "H2xS2"], epochs=5, seed=3, seeds=2, threads=threads)
        assert result.results[1].maps[1] == expected


def test_too_few_spare_edges_fall_back_to_reconstruction():
    result = he.compare(nx.cycle_graph(300), ["E2"], epochs=1, seeds=1)
    assert (result.protocol, result.results[0].map_deviation) == ("reconstruction", None)
    assert "too few (1)" in result.reason


def test_pairing_finds_a_small_steady_lead_but_not_a_large_unsteady_one():
    top = np.array([0.5, 0.9, 0.7, 0.6, 0.8])
    steady = top - [0.010, 0.011, 0.009, 0.010, 0.012]
    unsteady = top - [0.3, -0.1, 0.2, -0.1, 0.2]
    assert tied_with_top({"steady": steady, "top": top, "unsteady": unsteady}) == [
        "top",
        "unsteady",
    ]


def test_equal_spaces_are_rarely_told_apart():
    draws = np.random.default_rng(0).normal(size=(1000, 4, 5))
    told_apart = sum(len(tied_with_top(dict(enumerate(scores)))) < 4 for scores in draws)
    assert 0 < told_apart <= 60


def test_the_order_of_simplicity():
    order = ["E2", "I2", "S2", "H2", "E1xH1", "E3"]
    assert (
        sorted(["E1xH1", "H2", "E3", "S2", "I2", "E2"], key=lambda text: complexity(he.Space(text)))
        == order
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"spaces": "E2,e2"}, "listed twice"),
        ({"spaces": []}, "no space"),
        ({"spaces": "E2,Z2"}, "unknown space"),
        ({"protocol": "vibes"}, "unknown protocol"),
        ({"protocol": "links"}, "tree or a forest"),
        ({"held_out": 1.5}, "held-out fraction"),
        ({"seeds": 0}, "seeds must be at least 1"),
        ({"radius": 40}, "accurate"),
    ],
)
def test_bad_comparisons_are_refused(options, message):
    with pytest.raises(he.InputError, match=message):
        he.compare("tree:2,3", **options)
