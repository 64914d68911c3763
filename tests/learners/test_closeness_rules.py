import tracemalloc

import networkx as nx
import numpy as np
import pytest

import hypembed as he
from hypembed.evaluation.ranking import rank_edges
from hypembed.learners.rules.closeness import (
    AdamicAdar,
    CommonNeighbors,
    Hops,
    PageRank,
    ResourceAllocation,
)

RULES = [CommonNeighbors, AdamicAdar, ResourceAllocation, PageRank, Hops]


def network(directed):
    """With a long tail, a second component and a node that has no edge."""
    result = nx.gnm_random_graph(20, 45, seed=0, directed=directed)
    nx.add_path(result, range(19, 30))
    nx.add_path(result, range(30, 33))
    result.add_node(33)
    return result


def expected_closeness(rule, plain, head):
    pairs = [(head, tail) for tail in plain if tail != head]
    if rule is CommonNeighbors:
        return [len(nx.common_neighbors(plain, *pair)) for pair in pairs]
    if rule is Hops:
        hops = nx.shortest_path_length(plain, head)
        return [1 / (1 + hops.get(tail, np.inf)) for _, tail in pairs]
    if rule is PageRank:
        shares = nx.pagerank(plain, alpha=0.5, personalization={head: 1}, tol=1e-10)
        return [shares[tail] for _, tail in pairs]
    index = nx.adamic_adar_index if rule is AdamicAdar else nx.resource_allocation_index
    return [value for *_, value in index(plain, pairs)]


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("rule", RULES)
def test_a_rule_agrees_with_networkx_and_leaves_no_tie(rule, directed, monkeypatch):
    monkeypatch.setattr("hypembed.learners.rules.closeness._ENTRIES_PER_BLOCK", 100)
    scorer = rule(he.read_graph(network(directed)), np.random.default_rng(0))
    scores, plain = scorer.scores_from(np.arange(34)), network(directed).to_undirected()
    for head, line in enumerate(scores):
        expected = expected_closeness(rule, plain, head)
        slack = 0.5**13 if rule is PageRank else 1e-100
        np.testing.assert_allclose(-np.delete(line, head), expected, rtol=1e-8, atol=slack)
        assert len(set(line)) == len(line)
    assert scorer.symmetric == np.array_equal(scores, scores.T)
    heads, tails = np.random.default_rng(0).integers(34, size=(2, 9, 5))
    np.testing.assert_allclose(scorer.scores(heads[:, :1], tails), scores[heads[:, :1], tails])


@pytest.mark.parametrize("rule", RULES)
def test_among_equals_the_true_pair_has_the_middle_rank_on_average(rule):
    star = he.read_graph(nx.star_graph(202))
    hidden = he.Graph.from_rows(star.names, np.arange(1, 100), np.arange(2, 101), directed=True)
    ranking = rank_edges(rule(star, np.random.default_rng(0)), hidden, star, None, 0)
    assert ranking.mean_rank == pytest.approx(101, abs=15)


@pytest.mark.parametrize("rule", RULES)
def test_a_hub_does_not_make_memory_grow_with_the_square_of_the_nodes(rule):
    star = he.Graph.from_rows(range(20_000), np.zeros(19_999, int), np.arange(1, 20_000))
    tracemalloc.start()
    rule(star, np.random.default_rng(0)).scores(np.arange(60), np.arange(60, 120))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6
