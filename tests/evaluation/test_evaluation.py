import itertools
import tracemalloc

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hypembed as he
from tests.helpers import edges_of, random_points


def on_a_line(**places):
    return he.Embedding(places, [[place] for place in places.values()], "E1")


def by_definition(model, test, train):
    """Ranks, MAP and AUC, pair by pair."""
    ranks, precisions, true, false = [], [], [], []
    for query in {head for head, _ in test}:
        others = [node for node in model.names if node != query and (query, node) not in train]
        # Among equally near nodes, the true ones come last.
        listing = sorted((model.distance(query, node), (query, node) in test) for node in others)
        places = [place for place, (_, is_true) in enumerate(listing, start=1) if is_true]
        ranks += [place - earlier for earlier, place in enumerate(places)]
        precisions.append(np.mean([found / place for found, place in enumerate(places, start=1)]))
        true += [distance for distance, is_true in listing if is_true]
        false += [distance for distance, is_true in listing if not is_true]
    auc = np.mean([(near < far) + (near == far) / 2 for near in true for far in false])
    return np.array(ranks), np.mean(precisions), auc


@pytest.mark.slow
@given(seed=st.integers(0, 1000), directed=st.booleans(), links=st.booleans())
def test_ranking_matches_its_definition(seed, directed, links):
    graph = he.read_graph(nx.gnm_random_graph(12, 25, seed=seed, directed=directed))
    # Whole coordinates make many ties, and the model's order is not the graph's.
    generator = np.random.default_rng(seed)
    model = he.Embedding(generator.permutation(14), generator.integers(4, size=(14, 2)), "E2")
    split = he.split_edges(graph, 0.2, seed=seed)
    test, train = (split.test, split.train) if links else (graph, None)
    ranks, mean_precision, auc = by_definition(
        model, edges_of(test), edges_of(train) if links else ()
    )
    found = he.evaluate(model, test, train=train)
    assert found.protocol == ("links" if links else "reconstruction")
    assert (found.mean_rank, found.map, found.auc) == pytest.approx(
        (ranks.mean(), mean_precision, auc)
    )
    assert (found.hits_at_1, found.hits_at_3) == (np.mean(ranks <= 1), np.mean(ranks <= 3))
    assert (found.pairs, found.map_error) == (len(ranks), 0)


def test_a_query_is_neither_its_own_rival_nor_its_own_neighbor():
    model = on_a_line(a=0, b=1, c=5)
    found = he.evaluate(model, nx.DiGraph([("a", "b")]))
    assert (found.mean_rank, found["map"]) == (1, 1)
    assert model.neighbors("a") == [("b", 1), ("c", 5)]
    assert on_a_line(a=0, b=0).neighbors("b") == [("a", 0)]


@pytest.mark.slow
def test_collapsed_points_score_no_better_than_chance():
    three = he.evaluate(on_a_line(a=0, b=0, c=0), nx.DiGraph([("a", "b")]))
    assert (three.map, three.auc) == (0.5, 0.5)
    names = he.read_graph("mammals").names
    assert he.evaluate(he.Embedding(names, np.zeros((1182, 2)), "E2"), "mammals").map < 0.01


def test_points_that_are_not_finite_are_an_error():
    with pytest.raises(he.InputError, match="NaN"):
        on_a_line(a=np.nan, b=np.nan)
    with pytest.raises(he.InputError, match="NaN or infinite"):
        he.evaluate(on_a_line(a=1e300, b=-1e300), nx.Graph([("a", "b")]))


def test_graphs_that_do_not_fit_the_model_are_refused():
    model, edge = on_a_line(a=0, b=1), nx.Graph([("a", "b")])
    with pytest.raises(he.InputError, match="does not cover the graph: unknown node 'z'"):
        he.evaluate(model, nx.Graph([("a", "z")]))
    with pytest.raises(he.InputError, match="is a training edge too"):
        he.evaluate(model, edge, train=edge)


@pytest.mark.slow
def test_sampled_error_bars_have_the_right_size():
    graph = he.read_graph(nx.barabasi_albert_graph(300, 2, seed=0))
    model = he.fit(graph, "H2", epochs=20, negatives=5)
    whole = he.evaluate(model, graph)
    samples = [he.evaluate(model, graph, queries=150, seed=seed, threads=1) for seed in range(100)]
    for key in ("map", "mean_rank"):
        spread = np.sqrt(np.mean([(sample[key] - whole[key]) ** 2 for sample in samples]))
        stated = np.sqrt(np.mean([sample[f"{key}_error"] ** 2 for sample in samples]))
        assert stated == pytest.approx(spread, rel=0.25)


@pytest.mark.slow
def test_eighty_thousand_nodes_are_sampled_in_blocks_with_a_bar(capsys):
    graph, space = he.read_graph("tree:1,79999"), he.Space("H3")
    model = he.Embedding(graph.names, random_points(space, 80_000), space)
    tracemalloc.start()
    found = he.evaluate(model, graph, queries=300, threads=2, progress=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 300 * 80_000 * 8 / 2
    assert "100%" in capsys.readouterr().err
    assert 0 < found.mean_rank_error < 2000
    assert found.mean_rank == pytest.approx(40_000, abs=4 * found.mean_rank_error)


def test_distortion_matches_its_definition():
    graph = nx.disjoint_union(nx.petersen_graph(), nx.path_graph(3))
    nx.set_edge_attributes(graph, {edge: 1 + sum(edge) / 7 for edge in graph.edges}, "weight")
    model = he.Embedding(graph, random_points(he.Space("H2"), 13), "H2")
    paths = dict(nx.all_pairs_dijkstra_path_length(graph))
    pairs = [pair for pair in itertools.permutations(graph, 2) if pair[1] in paths[pair[0]]]
    ratios = np.array([model.distance(head, tail) / paths[head][tail] for head, tail in pairs])
    weighted = he.read_graph(graph, weights="length")
    found = he.distortion(model, weighted)
    assert found.worst == pytest.approx(ratios.max() / ratios.min())
    assert found.mean == pytest.approx(min(np.abs(ratios / scale - 1).mean() for scale in ratios))
    assert he.distortion(model, weighted, scale=1).mean == pytest.approx(np.abs(ratios - 1).mean())


def test_a_strength_is_no_length():
    model = on_a_line(a=0, b=3, c=6)
    graph = he.Graph.from_rows("abc", [0, 1], [1, 2], [100, 0.5])
    found = he.distortion(model, graph)
    assert (found.mean, found.worst, found.scale, found.sampled) == (0, 1, 3, False)
    assert he.distortion(on_a_line(a=0, b=0, c=1), graph).worst == np.inf
    with pytest.raises(he.InputError, match="no distance"):
        he.distortion(he.Embedding("abc", np.eye(3), "I3"), graph)


@pytest.mark.parametrize("nodes", [5, 3100], ids=["by NumPy", "compiled"])
def test_nearest_neighbors_of_many_nodes(nodes):
    points = np.random.default_rng(0).integers(9, size=(nodes, 3))
    model = he.Embedding(map(str, range(nodes)), points, "E3")
    rows, distances = he.nearest_neighbors(model, count=7, threads=2)
    assert rows.shape == (nodes, min(7, nodes - 1))
    for query in (0, 3, nodes - 1):
        all_distances = np.linalg.norm(points - points[query], axis=1)
        expected = [row for row in np.argsort(all_distances, kind="stable") if row != query][:7]
        assert rows[query].tolist() == expected
        assert distances[query].tolist() == all_distances[expected].tolist()
        assert [int(name) for name, _ in model.neighbors(str(query), 7)] == expected


def test_a_source_is_read_as_the_models_graph_was(tmp_path):
    (tmp_path / "edges.tsv").write_text("a b 1\nb c 3\n")
    graph = he.read_graph(tmp_path / "edges.tsv", directed=True, weights="length")
    model = he.Embedding("abc", [[0], [1], [4]], "E1", he.fit(graph, "E1", epochs=0).settings)
    assert he.evaluate(model, tmp_path / "edges.tsv").pairs == 2
    assert he.distortion(model, tmp_path / "edges.tsv").worst == 1


def test_edges_that_the_model_was_not_trained_on_are_reported():
    split = he.split_edges("karate")
    leaky, honest = (he.fit(graph, "E2", epochs=1) for graph in ("karate", split.train))
    with pytest.raises(he.InputError, match="may have seen the held-out"):
        he.evaluate(leaky, split.test, train=split.train)
    assert he.evaluate(leaky, split.test, train=split.train, allow_seen=True).protocol == "links"
    with pytest.warns(he.HypembedWarning, match="for held-out links pass `train`"):
        he.evaluate(honest, split.test)
    reversed_model = he.fit(he.read_graph("mammals", reverse=True), "E2", epochs=0)
    with pytest.warns(he.HypembedWarning, match="`reverse`"):
        he.evaluate(reversed_model, he.read_graph("mammals"), queries=5)


def test_a_number_finds_the_node_that_its_text_names():
    model = he.Embedding(["0", "1", "2"], [[0.0], [1.0], [2.0]], "E1")
    assert he.evaluate(model, nx.path_graph(3)).map == 1
    with pytest.raises(he.InputError, match="1 names two nodes"):
        he.evaluate(model, nx.Graph([(0, 1), ("1", 2)]))


def test_held_out_links_to_nodes_that_the_model_lacks_are_left_out_and_counted():
    model = he.Embedding("abcd", [[0.0], [1.0], [2.5], [9.0]], "E1")
    train, test = nx.Graph(["ab", "bc", "cd"]), nx.Graph(["ac", "bz", "yz"])
    with pytest.warns(he.HypembedWarning, match="2 of the 3 held-out links were left out"):
        ranking = he.evaluate(model, test, train=train)
    assert ranking.as_dict() == he.evaluate(model, nx.Graph(["ac"]), train=train).as_dict() | {
        "unseen_links": 2,
        "left_out": 2,
    }
