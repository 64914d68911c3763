"""A bipartite graph keeps its sides from the file to the saved model and its ranks."""

import pickle
from functools import partial

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import hypembed as he
from hypembed.comparison.protocols.own_split import gather_edges
from tests.helpers import edges_of
from tests.readers.helpers import read_saved

RATINGS = "user,item\n" + "".join(
    f"{user},{(user + step) % 6}\n" for user in range(8) for step in range(3)
)


@pytest.fixture
def read(tmp_path):
    return partial(read_saved, tmp_path)


def sides_of(graph):
    names = np.array(graph.names, dtype=object)
    return names[~graph.names.sides].tolist(), names[graph.names.sides].tolist()


def test_ids_that_the_sides_share_are_kept_apart(read):
    text = "user,item\n1,1\n2,1\n"
    with pytest.raises(he.InputError, match=r"share ids.*bipartite=True"):
        read(text)
    assert not read(text, bipartite=False).bipartite
    graph = read(text, bipartite=True, directed=True)
    assert edges_of(graph) == {("user:1", "item:1"), ("user:2", "item:1")}
    assert sides_of(pickle.loads(pickle.dumps(graph))) == (["user:1", "user:2"], ["item:1"])


@pytest.mark.parametrize(
    ("text", "options", "sides"),
    [
        ("a x\nb x\n", {"bipartite": True}, (["a", "b"], ["x"])),
        ("a x\nb x\n", {"sides": "p,q"}, (["p:a", "p:b"], ["q:x"])),
        ("% bip unweighted\n1 1\n2 1\n", {}, (["left:1", "left:2"], ["right:1"])),
        (",x,y,z\na,1,0,0\nb,0,0,1\n", {}, (["a", "b"], ["x", "y", "z"])),
        ("bee,x,y,z\na,5,0,0\nb,0,0,2\n", {}, (["a", "b"], ["x", "y", "z"])),
        ("*Vertices 3 2\n1 a\n2 b\n3 x\n*Matrix\n1\n1\n", {}, (["a", "b"], ["x"])),
        ("*Vertices 3 1\n1 a\n2 x\n3 y\n*Edges\n1 2\n3 1\n", {}, (["a"], ["x", "y"])),
        (
            "%%MatrixMarket matrix coordinate pattern general\n2 1 2\n1 1\n2 1\n",
            {"bipartite": True},
            (["row:1", "row:2"], ["column:1"]),
        ),
    ],
)
def test_files_give_their_sides(read, text, options, sides):
    graph = read(text, **options)
    assert (sides_of(graph), graph.edge_count, graph.directed) == (sides, 2, False)


def test_objects_give_their_sides():
    assert sides_of(he.read_graph(nx.complete_bipartite_graph(1, 2), bipartite=True)) == (
        [0],
        [1, 2],
    )
    assert he.read_graph(sparse.csr_array([[1, 0, 1]]), bipartite=True).node_count == 4
    with pytest.raises(he.InputError, match="do not tell its sides"):
        he.read_graph(nx.path_graph(3), bipartite=True)
    triangle = nx.complete_bipartite_graph(1, 2)
    triangle.add_edge(1, 2)
    with pytest.raises(he.InputError, match="lie on the same side"):
        he.read_graph(triangle, bipartite=True)


def test_ranks_count_only_the_other_side(read, tmp_path):
    # On a line, each node's own side is nearer than its neighbour, and the other's far end is not.
    graph = read("a x\nb y\n", bipartite=True)
    places = {"a": [0, 0], "b": [0, 1], "x": [5, 0], "y": [5, 1]}
    he.save(he.Embedding(graph.names, [places[name] for name in graph.names], "E2"), tmp_path / "m")
    assert he.evaluate(he.load(tmp_path / "m"), tmp_path / "edges.txt").mean_rank == 1
    plain = he.Embedding(list(places), list(places.values()), "E2")
    assert he.evaluate(plain, tmp_path / "edges.txt").mean_rank == 2
    assert he.evaluate(plain, graph).mean_rank == 1


def test_the_exact_risks_sum_over_pairs_across_the_sides(read):
    problem = he.Problem(read(RATINGS, bipartite=True), "E2", loss="hinge", law="degree", noise=0.1)
    rows = np.arange(14)
    model = he.Embedding(problem.graph.names, np.random.default_rng(0).normal(size=(14, 2)), "E2")
    laws = problem.positive, problem.negative
    positive, negative = (law.probabilities(rows[:, None], rows) for law in laws)
    beyond, term = model.scores_from(rows) ** 2 - 4, problem.loss.term
    costs = positive * term(beyond) + 50 * negative * term(-beyond)
    assert he.expected_risk(model, problem) == pytest.approx(costs.sum())
    least = problem.loss.least_cost(positive + positive.T, 50 * (negative + negative.T))
    assert he.bayes_risk(problem) == pytest.approx(least.sum() / 2)
    bounds = he.bound(
        problem.graph, "E2", loss="hinge", law="degree", noise=0.1, samples=1000
    ).bounds
    assert {name for name, value in bounds.items() if value is not None} == {"graph_recovery"}


@pytest.mark.slow
def test_the_sides_go_through_the_commands(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "all.csv").write_text(RATINGS)
    assert "with --bipartite" in run("split", "all.csv", "a.tsv", "b.tsv", "--bipartite").err
    quick = "--epochs", 2, "--threads", 1, "--out"
    assert run("embed", "a.tsv", "--bipartite", *quick, "m.npz").status == 0
    assert run("evaluate", "m.npz", "b.tsv", "--train", "a.tsv", "--json").json["mean_rank"] <= 6
    # These links share no id between their sides, and still get the model's prefixes.
    run("embed", "all.csv", "--bipartite", *quick, "m.npz")
    (tmp_path / "new.csv").write_text("0,4\n")
    assert run("evaluate", "m.npz", "new.csv", "--train", "all.csv", "--json").json["pairs"] == 2
    (tmp_path / "all.csv").write_text(RATINGS + "9,0\n0,9\n")
    assert run("extend", "m.npz", "all.csv", *quick, "grown.npz").status == 0
    first, second = sides_of(he.load("grown.npz"))
    assert (first[-1], second[-1], len(first), len(second)) == ("user:9", "item:9", 9, 7)


def test_a_split_of_the_users_own_keeps_the_training_graphs_sides(read, tmp_path):
    (tmp_path / "test").write_text("c x\na z\nb x\n")
    edges = gather_edges(read("a x\nb y\n", bipartite=True), None, tmp_path / "test")
    assert sides_of(edges.graph) == sides_of(edges.test) == (["a", "b"], ["x", "y"])
    assert (edges.test.edge_count, edges.unseen_links) == (1, 2)
