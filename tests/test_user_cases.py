"""Inputs that trip up embedding tools, each taken as a user would bring it."""

import csv
import html
import tracemalloc
from contextlib import contextmanager
from itertools import pairwise

import networkx as nx
import numpy as np
import pytest
import torch

import hypembed as he
from tests.helpers import AWKWARD_NAMES, ENGINES, edges_of, one_step, random_points
from tests.kernels.drawing import draw_blocks
from tests.trees.oracles import all_pairs, distance_matrix, exported, worst_distortion

pytestmark = pytest.mark.slow

BRIEFLY = {"seeds": 2, "epochs": 2, "threads": 1}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def file(tmp_path):
    def write(text, name="edges.txt"):
        (tmp_path / name).write_text(text, "utf-8")
        return name

    return write


@contextmanager
def memory_below(limit):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < limit
    finally:
        tracemalloc.stop()


def help_of(run, command):
    return " ".join(run(command, "--help").out.split())


def test_ids_that_look_like_other_things_stay_as_they_are(run, file, tmp_path):
    edges = file("".join(f"{head}\t{tail}\n" for head, tail in pairwise(AWKWARD_NAMES)))
    assert run("embed", edges, "--epochs", 5, "--out", "m.npz").status == 0
    assert list(he.load("m.npz").names) == AWKWARD_NAMES
    listed = run("neighbors", "m.npz", "007", "--json").json["neighbors"]
    assert {neighbor["name"] for neighbor in listed} == set(AWKWARD_NAMES[1:])

    run("export", "m.npz", "m.csv")
    with open("m.csv", newline="", encoding="utf-8-sig") as table:
        cells = [row["name"] for row in csv.DictReader(table)]
    assert cells == ["'007", "7", "NA", "null", "New York", "é", "'=1+1", "<b>"]

    he.write_report(he.compare(edges, "H2", protocol="reconstruction", **BRIEFLY), "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    for name in AWKWARD_NAMES:
        assert f">{html.escape(name)}<" in page


def test_integer_ids_from_networkx_are_never_positions():
    path = nx.path_graph(range(139, 99, -1))
    he.save(he.fit(path, "E2", epochs=100, negatives=5, threads=1), "m.npz")
    model = he.load("m.npz")
    assert {neighbor.name for neighbor in model.neighbors(120, 2)} == {119, 121}
    assert he.evaluate(model, nx.path_graph(range(100, 140))).map > 0.95
    with pytest.raises(he.InputError, match="unknown node 0"):
        model.neighbors(0)


def test_training_ends_where_a_node_has_no_negative():
    for complete in (nx.complete_graph(5), nx.path_graph(2)):
        with pytest.raises(he.InputError, match="complete, with no non-edge"):
            he.fit(complete, "H2")
    star = nx.star_graph(20)
    assert he.evaluate(he.fit(star, "H2", epochs=200, threads=1), star).map == 1


@pytest.mark.parametrize("graph", [nx.star_graph(200), nx.path_graph(201)], ids=["hub", "path"])
def test_a_hub_takes_no_more_random_numbers_than_a_path(graph):
    problem = he.Problem(graph, "E2", law="degree", negatives=50)
    assert 50_000 <= draw_blocks(problem, 1000, 1, shares=False)[1] <= 51_001
    # A tail of the pool is replaced by one draw at the most.
    assert draw_blocks(problem, 1000, 1)[1] <= 101_001


@pytest.mark.filterwarnings("ignore:the loss rose")
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("rate", [1, 100])
def test_a_deep_binary_tree_stays_inside_the_radius_at_any_rate(rate, threads):
    model = he.fit("tree:2,6", "H2", rate=rate, threads=threads, epochs=100)
    assert model.space.radii(model.points).max() <= model.space.factors[0].radius * (1 + 1e-12)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("space", "points", "distance"),
    [
        ("H2", [[2.6, 2.4, 0]] * 2, 0),
        ("E2", [[3.0, 4.0]] * 2, 0),
        ("S2:1", [[0.6, 0.8, 0]] * 2, 0),
        ("S2:1", [[0.6, 0.8, 0], [-0.6, -0.8, 0]], np.pi),
        ("H2", [[2.6, 2.4, 0], [2.6, -2.4, 0]], pytest.approx(2 * np.log(5))),
    ],
)
def test_equal_and_opposite_points_bear_steps_of_any_length(engine, space, points, distance):
    space, leaf = he.Space(space), torch.tensor(np.array(points), requires_grad=True)
    measured = space.distance(*leaf)
    measured.backward()
    assert measured.item() == distance
    assert torch.isfinite(leaf.grad).all()
    # This loss has slope 1, so the rate is the length of the step.
    options = {"loss": "margin", "margin": 1e30, "squared": False}
    for length in (0, 1e-12, 50, 800):
        moved, _ = one_step(engine, space, np.array(points), [(0, 1), (0, 0)], length, **options)
        assert np.isfinite(space.distance(*moved))


def test_collapsed_points_score_as_chance_and_nan_is_an_error():
    scores = he.evaluate(he.Embedding("abc", np.zeros((3, 2)), "E2"), nx.DiGraph([("a", "b")]))
    assert (scores.map, scores.auc) == (0.5, 0.5)
    with pytest.raises(he.InputError, match="NaN"):
        he.Embedding("abc", np.full((3, 2), np.nan), "E2")


def test_a_query_is_neither_its_own_rival_nor_its_own_neighbor(run, file):
    he.save(he.Embedding("abc", [[0], [1], [5]], "E1"), "m.npz")
    scores = run("evaluate", "m.npz", file("a b\n"), "--directed", "--json").json
    assert (scores["mean_rank"], scores["map"]) == (1, 1)
    assert he.load("m.npz").neighbors("a") == [("b", 1), ("c", 5)]


@pytest.mark.parametrize("directed", [False, True])
def test_a_split_of_a_file_with_both_directions_leaks_nothing(file, directed):
    both_ways = nx.karate_club_graph().to_directed().edges
    edges = file("".join(f"{head} {tail}\n" for head, tail in both_ways))
    split = he.split_edges(he.read_graph(edges, directed=directed), 0.2)
    held = edges_of(split.test)
    assert len(held) == 32
    assert not edges_of(split.train) & (held | {(tail, head) for head, tail in held})

    problem, names = he.Problem(split.train, "H2"), split.train.names
    for head, tail in held:
        stranger = next(
            name for name in names if (int(head), int(name)) not in both_ways and name != head
        )
        chances = problem.negative.probabilities(names.row(head), names.rows([tail, stranger]))
        assert chances[0] == chances[1] > 0


def test_a_tree_cannot_be_split_and_is_offered_a_protocol_that_works(run):
    refusal = run("split", "tree:3,2", "train.tsv", "test.tsv").err
    assert "each held-out edge would cut it" in refusal
    assert "--protocol samples" in refusal
    assert he.compare("tree:3,2", "H2", **BRIEFLY).protocol == "samples"


def test_a_very_long_path_is_split_and_sampled_in_linear_memory():
    nodes = 200_000
    rows = np.arange(nodes - 1)
    with memory_below(1000 * nodes):
        path = he.Graph.from_rows(range(nodes), rows, rows + 1)
        with pytest.raises(he.InputError, match="would cut it"):
            he.split_edges(path)
        ring = he.Graph.from_rows(path.names, np.append(rows, 0), np.append(rows + 1, nodes - 1))
        with pytest.warns(he.HypembedWarning, match="only 1 of"):
            opened = he.split_edges(ring).train
        sample = he.Problem(opened, "E2", negatives=1).draw(nodes, seed=0)
    assert (opened.find_edges(*sample[:, 0].T) >= 0).all()
    assert (opened.find_edges(*sample[:, 1].T) < 0).all()


def test_the_help_says_which_column_is_the_query_and_an_option_swaps_them(run, file):
    assert "query (the first column" in help_of(run, "embed")
    he.save(he.Embedding(["dog", "cat", "animal"], [[-1], [1], [0]], "E1"), "m.npz")

    def queries(text, *options):
        scores = run("evaluate", "m.npz", file(text), "--directed", "--json", *options).json
        return scores["queries"]

    assert queries("dog animal\ncat animal\n") == 2
    assert queries("animal dog\nanimal cat\n") == 1
    assert queries("animal dog\nanimal cat\n", "--reverse") == 2


def test_a_weight_is_a_strength_in_training_and_a_length_in_a_tree(run, file):
    edges = file("a b 100\na c 0.5\n")
    assert "strength: a heavier edge is sampled more often" in help_of(run, "embed")
    heavy, light = he.Problem(edges, "H2").positive.probabilities(0, [1, 2])
    assert heavy / light == pytest.approx(200)
    assert "length: a distance" in help_of(run, "tree")
    tree = he.embed_tree(edges)
    assert tree.distance("a", "b") / tree.distance("a", "c") == pytest.approx(200)


def test_the_weight_column_of_a_gephi_table_is_found_by_name(file):
    table = file(
        "Source,Target,Type,id,weight\na,b,Undirected,7,2.5\nb,c,Undirected,8,4\n", "g.csv"
    )
    graph = he.read_graph(table)
    assert (graph.names, graph.edge_rows()[2].tolist()) == (("a", "b", "c"), [2.5, 4])


def test_self_pairs_and_repeats_are_counted_and_their_nodes_stay(run, file):
    facts = run("info", file("a a\nb b\nc c\na b\na b\nb a\n"), "--json").json
    assert (facts["nodes"], facts["edges"]) == (3, 1)
    assert (facts["loops_dropped"], facts["repeats_merged"]) == (3, 2)


@pytest.mark.parametrize("dimension", [1, 2, 3, 10, 768])
def test_every_dimension_trains(dimension):
    model = he.fit("karate", f"H{dimension}", epochs=60, negatives=5, threads=1)
    assert model.points.shape == (34, dimension + 1)
    assert model.losses[-20:].mean() < np.log(6) - 0.1


def test_curvature_minus_four_halves_the_distances_and_plus_four_is_refused():
    unit, curved = he.Space("H3"), he.Space("H3:-4")
    points = random_points(unit, 4)
    halved = curved.distance(points[:2] / 2, points[2:] / 2)
    np.testing.assert_allclose(halved, unit.distance(points[:2], points[2:]) / 2)
    with pytest.raises(he.InputError, match="curvature of H must be below 0"):
        he.fit("karate", "H3:4")


def test_a_new_leaf_is_placed_while_the_old_points_stay():
    tree = nx.balanced_tree(3, 3)
    model = he.fit(tree, "H5", epochs=200, threads=1)
    tree.add_edge(20, "new")
    grown = he.extend(model, tree, threads=1)
    assert all(np.array_equal(grown[name], model[name]) for name in model)
    assert grown.neighbors("new", 1)[0].name == 20


def test_a_cycle_with_a_tail_is_scored_against_the_whole_graph():
    graph = nx.Graph([("a", "b"), ("b", "c"), ("c", "d"), ("d", "a"), ("a", "e"), ("e", "f")])
    with pytest.warns(
        he.HypembedWarning, match=r"spanning tree .* dropped: 1 \('[bc]' to '[cd]'\)"
    ):
        model = he.embed_tree(graph)
    (dropped,), scores = model.dropped_edges(graph), he.score_tree(model, graph)
    assert model.distance(*dropped) > 2.7 * model.scale
    assert scores.distortion == pytest.approx(worst_distortion(all_pairs(model), graph))
    assert scores.tree_distortion <= 1.1 < 2.7 < scores.distortion
    assert (scores.edges_dropped, scores.threshold) == (1, None)
    assert scores.map == he.evaluate(model, graph).map < 1


@pytest.mark.parametrize(
    "graph",
    [nx.star_graph(20), nx.relabel_nodes(nx.balanced_tree(3, 3), "node {}".format)],
    ids=["star", "ternary"],
)
def test_a_star_and_a_ternary_tree_are_distorted_by_at_most_a_tenth(graph, tmp_path):
    points = exported(he.embed_tree(graph, epsilon=0.1), tmp_path)
    # The lower limit says that no scale is wasted.
    assert 1.0999 < worst_distortion(distance_matrix(points, list(graph)), graph) <= 1.1


@pytest.mark.filterwarnings("default::hypembed.HypembedWarning")
def test_a_newick_branch_of_length_zero_is_named(run, file):
    pytest.importorskip("dendropy")
    outcome = run("tree", file("(a:0,b:1e-9,c:5);\n", "zero.nwk"), "--json")
    assert "the branch above 'a' has length 0" in outcome.err
    assert outcome.json["distortion"] <= 1.1


def test_a_large_evaluation_shows_progress_and_samples_with_an_error_bar(run, terminal):
    space = he.Space("H3")
    he.save(he.Embedding(range(80_000), random_points(space, 80_000), space), "m.npz")
    outcome = run("evaluate", "m.npz", "tree:1,79999", "--queries", 200, "--json")
    assert "100%" in outcome.err
    rank, error = outcome.json["mean_rank"], outcome.json["mean_rank_error"]
    assert 0 < error < 2000
    assert rank == pytest.approx(40_000, abs=4 * error)
