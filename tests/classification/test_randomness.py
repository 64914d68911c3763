"""The tests of a random sample reject biased ones, and rarely a uniform one."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from scipy.sparse.csgraph import breadth_first_order

import hypembed as he
from hypembed.classification import randomness
from hypembed.graphs.attributes import Attributes

COUNT, LABELLED = 500, 100
DRAWS = np.random.default_rng(0)
PLACES = DRAWS.random((COUNT, 2))
NETWORK = nx.random_geometric_graph(COUNT, 0.09, pos=dict(enumerate(PLACES)))
NUMBERS = DRAWS.permutation(COUNT)
GRAPH = he.Graph.from_rows([f"n{one}" for one in NUMBERS], *np.array(NETWORK.edges).T)
TRUTH = np.argsort(np.argsort(PLACES[:, 0])) // 100
FEATURES = DRAWS.standard_normal((COUNT, 5))
CONFIDENCE = DRAWS.random(COUNT)


def doubts(rows, seed=0):
    attributes = Attributes(FEATURES, TRUTH, tuple("abcde")).with_classes_of(rows)
    held_out = np.random.default_rng(seed).permutation(rows)[: len(rows) // 4]
    return randomness.doubts(replace(GRAPH, attributes=attributes), CONFIDENCE, held_out, seed)


@pytest.mark.parametrize(
    ("order", "doubt"),
    [
        (np.argsort(-GRAPH.degrees), "degrees"),
        (breadth_first_order(GRAPH.adjacency(), 0)[0], "parts of the graph"),
        (np.arange(COUNT), "file"),
        (np.argsort(NUMBERS), "names"),
        (np.argsort(FEATURES[:, 2]), "features differ"),
        (np.argsort(np.square(FEATURES).sum(axis=1)), "larger or smaller"),
        (np.argsort(CONFIDENCE), "sure of them"),
        (np.lexsort((DRAWS.random(COUNT), TRUTH)).reshape(5, -1).T.ravel(), "too equal"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_biased_sample_is_doubted(order, doubt):
    assert doubt in " ".join(doubts(order[:LABELLED]))


@pytest.mark.slow
@pytest.mark.parametrize("labelled", [LABELLED, 450])
def test_uniform_samples_are_doubted_no_more_often_than_stated(labelled, monkeypatch):
    # At 1% it would take thousands of draws to see a rate that is twice too high.
    monkeypatch.setattr(randomness, "FALSE_ALARMS", 0.2)
    generator = np.random.default_rng(1)
    alarms = [bool(doubts(generator.permutation(COUNT)[:labelled], seed)) for seed in range(80)]
    assert 0 < np.mean(alarms) <= 0.28
