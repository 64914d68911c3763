import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import hypembed as he
from tests.helpers import edges_of


@pytest.mark.parametrize(
    ("name", "nodes", "edges", "directed"),
    [
        ("mammals", 1182, 6542, True),
        ("karate", 34, 78, False),
        ("lesmis", 77, 254, False),
        ("tree:5,3", 156, 155, False),
        ("tree:1,4", 5, 4, False),
    ],
)
def test_built_in_graphs(name, nodes, edges, directed):
    summary = he.describe(name)
    assert (summary.nodes, summary.edges, summary.directed) == (nodes, edges, directed)


@pytest.mark.parametrize(("name", "message"), [("tree:5", "CHILDREN"), ("tree:9,99999", "smaller")])
def test_bad_trees_are_refused(name, message):
    with pytest.raises(he.InputError, match=message):
        he.read_graph(name)


def test_integer_ids_are_names_and_never_positions():
    model = he.fit(nx.path_graph(range(100, 140)), "E2", epochs=100, negatives=5)
    assert {neighbor.name for neighbor in model.neighbors(120, 2)} == {119, 121}
    assert np.array_equal(model[100], model.points[0])
    with pytest.raises(he.InputError, match="unknown node 0"):
        model.neighbors(0)


def test_networkx_directions_and_weights():
    multi = nx.MultiGraph([("a", "b", {"weight": 2}), ("a", "b", {"weight": 3}), ("b", "c")])
    assert he.read_graph(multi).edge_rows()[2].tolist() == [5, 1]
    assert edges_of(he.read_graph(nx.DiGraph([(1, 2)]))) == {(1, 2)}
    assert edges_of(he.read_graph(nx.DiGraph([(1, 2)]), directed=False)) == {(1, 2), (2, 1)}
    assert edges_of(he.read_graph(nx.Graph([(1, 2)]), directed=True)) == {(1, 2), (2, 1)}
    with pytest.raises(he.InputError, match="from 'a' to 'b' has weight -1"):
        he.read_graph(nx.Graph([("a", "b", {"weight": -1})]))


def test_a_symmetric_matrix_is_undirected_and_its_halves_do_not_add():
    symmetric = he.read_graph(sparse.coo_matrix([[0, 2, 0], [2, 0, 0], [0, 0, 0]]))
    assert (symmetric.directed, symmetric.node_count) == (False, 3)
    assert symmetric.strengths.tolist() == [2, 2]
    assert not he.read_graph(sparse.csr_array([[0, 0.1 + 0.2], [0.3, 0]])).directed
    one_way = he.read_graph(sparse.csr_array([[0, 1], [0, 0]]))
    assert (edges_of(one_way), one_way.weights) == ({(0, 1)}, None)
    with pytest.raises(he.InputError, match="square"):
        he.read_graph(sparse.csr_array((2, 3)))


EDGES = st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=1, max_size=60)


@given(edges=EDGES, directed=st.booleans())
def test_a_graph_holds_what_networkx_holds(edges, directed):
    graph = he.Graph.from_rows(range(10), *zip(*edges, strict=True), directed=directed)
    expected = nx.empty_graph(10, nx.DiGraph if directed else nx.Graph)
    expected.add_edges_from((head, tail) for head, tail in edges if head != tail)
    assert edges_of(graph) == set(expected.to_directed().edges)
    assert graph.degrees.tolist() == [degree for _, degree in expected.degree]
    assert he.describe(graph).cycles == len(nx.cycle_basis(expected.to_undirected()))
    assert graph.edge_count + graph.loops_dropped + graph.repeats_merged == len(edges)


@pytest.mark.filterwarnings("ignore::hypembed.HypembedWarning")
@given(edges=EDGES, directed=st.booleans(), fraction=st.sampled_from([0.1, 0.9]))
def test_a_split_shares_no_pair_and_cuts_nothing(edges, directed, fraction):
    edges = [*edges, (0, 1), (1, 2), (2, 0)]
    graph = he.Graph.from_rows(range(10), *zip(*edges, strict=True), directed=directed)
    split = he.split_edges(graph, fraction)
    train, test = edges_of(split.train), edges_of(split.test)
    assert train | test == edges_of(graph)
    assert not set(map(frozenset, train)) & set(map(frozenset, test))
    assert len(set(map(frozenset, test))) == split.taken
    assert he.describe(split.train).components == he.describe(graph).components


def test_a_second_parent_makes_no_cycle_in_what_info_prints(run, tmp_path):
    (tmp_path / "terms").write_text("b a\nc a\nd b\nd c\n")
    printed = " ".join(run("info", tmp_path / "terms", "--directed").out.split())
    assert "edges beyond a tree 1" in printed
    assert "acyclic yes" in printed
    assert "cycles" not in printed
    assert he.describe(nx.DiGraph([(0, 1), (1, 0)])).acyclic is False


def test_the_sampler_cannot_tell_a_held_out_pair_from_a_non_edge():
    both_ways = nx.karate_club_graph().to_directed()
    split = he.split_edges(both_ways, 0.2)
    problem, (heads, tails, _) = he.Problem(split.train, "H2", law="noisy"), split.test.edge_rows()
    assert not problem.positive.probabilities(heads, tails).any()
    assert not problem.positive.probabilities(tails, heads).any()
    assert set(problem.negative.probabilities(heads, tails)) == {
        problem.negative.probabilities(0, 9).item()
    }


def test_a_split_says_how_many_edges_it_could_hold_out():
    with pytest.warns(he.HypembedWarning, match="only 1 of the 10 edges"):
        split = he.split_edges(nx.cycle_graph(100))
    assert (split.requested, split.possible, split.test.edge_count) == (10, 1, 1)


def test_a_tree_cannot_be_split_and_is_offered_another_protocol():
    with pytest.raises(he.InputError, match=r'would cut it.*protocol="reconstruction"'):
        he.split_edges("tree:3,3")


def test_the_wordnet_script_writes_a_closure(tmp_path):
    (tmp_path / "index.noun").write_text(
        "  1 licence\nanimal n 1 0 1 0 01\ndog n 2 1 @ 2 0 04 02\nrex n 1 1 @ 1 0 03\n"
    )
    (tmp_path / "data.noun").write_text(
        "  1 licence\n"
        "01 05 n 01 animal 0 001 ~ 02 n 0000 | a gloss @ 04\n"
        "02 05 n 02 dog 0 hound 0 001 @ 01 n 0000 | a pet\n"
        "03 05 n 01 Rex 0 001 @i 02 n 0000 | an instance\n"
        "04 05 n 01 dog 1 000 | a tool\n"
    )
    script = Path(__file__).parents[2] / "experiments" / "wordnet_closure.py"
    subprocess.run(
        [sys.executable, script, tmp_path, "animal.n.01", tmp_path / "out.tsv.gz"], check=True
    )
    assert edges_of(he.read_graph(tmp_path / "out.tsv.gz", directed=True)) == {
        ("dog.n.02", "animal.n.01"),
        ("rex.n.01", "dog.n.02"),
        ("rex.n.01", "animal.n.01"),
    }
