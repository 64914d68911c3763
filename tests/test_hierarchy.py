import networkx as nx
import numpy as np

import hypembed as he
from hypembed.graphs.hierarchy import closure_of, direct_edges, hide_parents, is_hierarchy
from tests.helpers import edges_of

ACYCLIC = nx.DiGraph(map(sorted, nx.gnm_random_graph(40, 120, seed=0).edges))


def test_a_hierarchy_is_directed_and_has_no_cycle():
    assert is_hierarchy(he.read_graph(ACYCLIC))
    assert not is_hierarchy(he.read_graph(nx.path_graph(3)))
    assert not is_hierarchy(he.read_graph(nx.cycle_graph(3, nx.DiGraph)))


def test_the_direct_edges_are_the_transitive_reduction(monkeypatch):
    monkeypatch.setattr("hypembed.graphs.hierarchy._HEADS_A_BLOCK", 7)
    graph, expected = he.read_graph(ACYCLIC), set(nx.transitive_reduction(ACYCLIC).edges)
    assert edges_of(direct_edges(graph)) == edges_of(direct_edges(closure_of(graph))) == expected


def test_a_hidden_parent_is_not_implied_and_leaves_its_child_another():
    direct = direct_edges(he.read_graph(ACYCLIC))
    kept, hidden = hide_parents(direct, 1, np.random.default_rng(0))
    assert np.array_equal(np.diff(hidden.offsets), np.diff(direct.offsets) > 1)
    assert edges_of(kept) | edges_of(hidden) == edges_of(direct)
    assert not edges_of(hidden) & edges_of(closure_of(kept))
