import networkx as nx
import numpy as np
import pytest

import hypembed as he
from tests.helpers import ENGINES

TREE = nx.balanced_tree(3, 3)
SHORT = {"epochs": 30, "threads": 1}


def with_edges(graph, *edges):
    grown = graph.copy()
    grown.add_edges_from(edges)
    return grown


LEAFED = with_edges(TREE, (20, "new"))


@pytest.fixture(scope="module")
def model():
    return he.fit(TREE, "H5", epochs=200, negatives=10, threads=1)


@pytest.mark.parametrize("space", ["H5", "E10", "S10", "H3:-4xE3"])
def test_a_new_leaf_is_nearest_its_parent_and_no_old_bit_changes(space):
    old = he.fit(TREE, space, epochs=200, negatives=10, threads=1)
    grown = he.extend(old, LEAFED, threads=1)
    assert (list(grown), grown.space) == ([*old, "new"], old.space)
    assert grown.points[:-1].tobytes() == old.points.tobytes()
    assert grown.neighbors("new", 1)[0].name == 20


@pytest.mark.parametrize("engine", ENGINES)
def test_new_nodes_are_trained_against_points_that_stay(engine):
    """A hub belongs amid its corners. If they gave way in training, its loss would vanish."""
    corners = he.Embedding("abcd", [[3, 3], [3, -3], [-3, 3], [-3, -3]], "E2")
    hub = nx.star_graph(["hub", *"abcd"])
    options = {"loss": "hinge", "threshold": 1, "negatives": 1, "law": "noisy", "rate": 0.01}
    grown = he.extend(corners, hub, engine=engine, epochs=200, threads=1, **options)
    assert np.abs(grown["hub"]).max() < 0.7
    assert grown.losses[-20:].mean() == pytest.approx(3**2 + 3**2, rel=0.1)


def test_free_points_move_and_take_in_new_edges(model):
    bridged = with_edges(TREE, (13, 39))
    trained = he.extend(model, bridged, free=True, **SHORT)
    assert trained.distance(13, 39) < 0.75 * model.distance(13, 39)
    assert he.evaluate(trained, bridged).map > 0.9


def test_a_node_in_a_closure_starts_at_its_parent_and_a_chain_follows_it():
    closure = nx.transitive_closure(nx.bfs_tree(TREE, 0).reverse())
    old = he.fit(closure, "H5", negatives=10, **SHORT)
    grown = with_edges(closure, *(("new", above) for above in (0, 2, 7, 22)), ("newer", "new"))
    start = he.extend(old, grown, epochs=0)
    assert start.settings["directed"]
    assert 0 < start.distance("new", 22) < 0.05
    assert 0 < start.distance("newer", 22) < 0.05


def test_the_order_of_the_graph_does_not_matter(model):
    shuffled = nx.Graph([(tail, head) for head, tail in reversed(list(LEAFED.edges))])
    first, second = (he.extend(model, graph, **SHORT) for graph in (LEAFED, shuffled))
    assert (first.names, first.points.tobytes()) == (second.names, second.points.tobytes())


def test_imported_vectors_are_extended_and_their_text_matches_numbers(model, tmp_path):
    he.export(model, tmp_path / "vectors.txt", format="word2vec")
    imported = he.import_vectors(tmp_path / "vectors.txt", "H5")
    grown = he.extend(imported, LEAFED, negatives=10, **SHORT)
    assert list(grown) == [*map(str, model), "new"]
    assert grown.points[:-1].tobytes() == imported.points.tobytes()
    assert grown.neighbors("new", 1)[0].name == "20"


def test_a_name_with_the_text_of_another_is_a_node_of_its_own(model):
    assert list(he.extend(model, with_edges(TREE, (7, "7")), epochs=0)) == [*model, "7"]


def test_the_loss_and_the_law_are_the_models_unless_they_are_given():
    old = he.fit(TREE, "H3", loss="hinge", threshold=3, power=0.5, negatives=4, **SHORT)
    kept = {"loss": "hinge", "threshold": 3, "law": "degree", "power": 0.5, "negatives": 4}
    assert he.extend(old, LEAFED, epochs=0).settings.items() >= kept.items()
    changed = he.extend(old, LEAFED, loss="softmax", law="uniform", epochs=0).settings
    assert (changed["loss"], changed["law"], changed["negatives"]) == ("softmax", "uniform", 4)


def test_a_partial_graph_is_refused_and_a_stray_node_gets_a_warning(model):
    with pytest.raises(he.InputError, match="lacks 39 of the model's 40 nodes"):
        he.extend(model, nx.Graph([(20, "new")]))
    grown = he.extend(model, nx.Graph([(20, "new")]), allow_missing=True)
    assert grown.neighbors("new", 1)[0].name == 20
    with pytest.warns(he.HypembedWarning, match="no path .* 2 of the new ones, such as 'x'"):
        assert len(he.extend(model, with_edges(LEAFED, ("x", "y")), **SHORT)) == 43


def test_an_extension_is_certified_only_on_what_it_was_trained_on():
    grown = he.extend(he.fit(TREE, "H3", samples=500, negatives=2, **SHORT), LEAFED, **SHORT)
    assert (grown.sample, grown.settings["samples"]) == (None, None)
    assert he.certify(grown, LEAFED, tuples=1000).count == 1000
    with pytest.raises(he.InputError, match="not trained on a fixed sample"):
        he.certify(grown, LEAFED, kind="training")
    with pytest.raises(he.InputError, match="not the graph that the model was trained on"):
        he.certify(grown, TREE)


def test_links_that_an_earlier_model_may_have_seen_certify_nothing(model):
    links, twice = nx.Graph([(13, 14), (16, 17)]), with_edges(LEAFED, (21, "newer"))
    honest = he.extend(he.extend(model, LEAFED, **SHORT), twice, **SHORT)
    assert he.certify_links(honest, twice, links).count == 1
    told = he.fit(with_edges(TREE, *links.edges), "H5", **SHORT)
    leaky = he.extend(he.extend(told, LEAFED, **SHORT), twice, **SHORT)
    with pytest.raises(he.InputError, match="may have seen the held-out links"):
        he.certify_links(leaky, twice, links)
    assert he.certify_links(leaky, twice, nx.Graph([("new", 19), ("newer", 19)])).count == 1


def test_links_that_stopped_an_earlier_model_certify_nothing():
    split = he.split_edges("karate", 0.2)
    old = he.fit(split.train, "H5", validation=split.test, init="random", **SHORT)
    again = he.extend(old, split.train, free=True, **SHORT)
    with pytest.raises(he.InputError, match="early stopping chose"):
        he.certify_links(again, split.train, split.test)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"graph": TREE}, "no node that the model lacks"),
        ({"graph": nx.path_graph("abc")}, "shares no node"),
        ({"radius": 3}, "drop `radius`"),
        ({"samples": 100}, "drop `samples`"),
        ({"learn_curvature": True}, "would move the old points"),
        ({"seed": -1}, "seed must be at least 0"),
        ({"model": "m.npz"}, "expected a model"),
        ({"model": he.embed_tree(TREE)}, "a constructed tree"),
        ({"model": he.Embedding(TREE, np.eye(40), "E40", {"loss": "custom"})}, "of your own"),
    ],
)
def test_impossible_extensions_are_refused(model, changes, message):
    with pytest.raises(he.InputError, match=message):
        he.extend(**{"model": model, "graph": LEAFED} | changes)


def test_the_command_reads_the_graph_as_the_model_was(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    parents = "dog mammal\ncat mammal\nmammal animal\nfrog amphibian\namphibian animal\n"
    (tmp_path / "old.txt").write_text(parents)
    (tmp_path / "grown.txt").write_text("pug dog\n" + parents)
    run("embed", "old.txt", "--closure", "--space", "H2", "--epochs", 50, "--out", "old.npz")
    facts = run("extend", "old.npz", "grown.txt", "--out", "new.npz", "--json").json
    assert (facts["nodes"], facts["new_nodes"], facts["positives"]) == (7, 1, 200 * 11)
    assert np.array_equal(he.load("new.npz").points[:6], he.load("old.npz").points)
    assert "named twice" in run("extend", "old.npz", "grown.txt", "--out", "old.npz").err
