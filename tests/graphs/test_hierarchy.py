import networkx as nx
import numpy as np
import pytest

import hypembed as he
from hypembed.graphs.closure import closure_of
from hypembed.graphs.hierarchy import direct_edges, is_hierarchy
from hypembed.graphs.splitters import SecondParents
from tests.helpers import edges_of

ACYCLIC = nx.DiGraph(map(sorted, nx.gnm_random_graph(40, 120, seed=0).edges))


def test_a_hierarchy_is_directed_and_has_no_cycle():
    assert is_hierarchy(he.read_graph(ACYCLIC))
    assert not is_hierarchy(he.read_graph(nx.path_graph(3)))
    assert not is_hierarchy(he.read_graph(nx.cycle_graph(3, nx.DiGraph)))


def test_the_direct_edges_are_the_transitive_reduction(monkeypatch):
    monkeypatch.setattr("hypembed.graphs.hierarchy._HEADS_PER_BLOCK", 7)
    graph, expected = he.read_graph(ACYCLIC), set(nx.transitive_reduction(ACYCLIC).edges)
    assert edges_of(direct_edges(graph)) == edges_of(direct_edges(closure_of(graph))) == expected


def test_a_hidden_parent_is_not_implied_and_leaves_its_child_another():
    direct = direct_edges(he.read_graph(ACYCLIC))
    kept, hidden = SecondParents(0.999).split(direct, np.random.default_rng(0))
    assert np.array_equal(np.diff(hidden.offsets), np.diff(direct.offsets) > 1)
    assert edges_of(kept) | edges_of(hidden) == edges_of(direct)
    assert not edges_of(hidden) & edges_of(closure_of(kept))


TREE = nx.balanced_tree(3, 3, create_using=nx.DiGraph).reverse()
CLOSURE = he.read_graph(TREE, closure=True)


@pytest.mark.parametrize("space", ["H3", "E3+pop", "constructed"])
def test_an_ancestor_is_more_general_and_is_a_has_a_direction(space):
    model = he.embed_tree(TREE) if space == "constructed" else he.fit(CLOSURE, space, epochs=100)
    general = he.generality(model)[model.names.rows(CLOSURE.names)]
    assert np.mean(general[CLOSURE.tails] > general[CLOSURE.heads]) > 0.95
    true, reverse, cousin = (he.is_a(model, *pair) for pair in ((13, 1), (1, 13), (13, 3)))
    assert true.more_general == reverse.more_general == 1
    assert true.score > max(cousin.score, reverse.score)
    assert true.reverse_score == reverse.score
    assert true.rank < cousin.rank


def test_the_is_a_command_takes_and_shows_labels(run, tmp_path):
    names = CLOSURE.names.labelled(f"term {name}" for name in CLOSURE.names)
    he.save(he.fit(CLOSURE.on_nodes(names), "E3+pop", epochs=100), path := tmp_path / "model.npz")
    assert run("is-a", path, "term 1", "13").out.startswith("1 (term 1) is more general than 13 (")
    assert run("is-a", path, "13", "term 1", "--json").json["parent"] == 1
    assert "the same node" in run("is-a", path, "term 1", "1").err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("added", "hint"),
    [
        ("new 1\nnew 2\n", None),
        ("".join(f"new {node}\n" for node in range(0, 40, 8)), "fit worse"),
        ("new 1\n5 25\n", "old nodes have changed"),
    ],
    ids=["local", "bridge", "changed"],
)
def test_extend_says_when_freeing_the_old_points_may_help(added, hint, run, tmp_path):
    ring, grown = (
        "".join(f"{node} {(node + 1) % 40}\n" for node in range(40)),
        tmp_path / "ring.txt",
    )
    grown.write_text(ring)
    he.save(he.fit(grown, "E2", epochs=200), tmp_path / "old.npz")
    grown.write_text(ring + added)
    said = run("extend", tmp_path / "old.npz", grown, "--out", tmp_path / "new.npz").err
    assert "hint:" not in said if hint is None else hint in said
