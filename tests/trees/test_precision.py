"""Coordinates, files and their limits."""

import csv
import json

import gmpy2
import mpmath
import networkx as nx
import numpy as np
import pytest

import hypembed as he
from hypembed.trees import embed_tree
from hypembed.trees.layout import Layout
from tests.helpers import AWKWARD_NAMES
from tests.trees.oracles import all_pairs, caterpillar, distance_matrix, exported, random_tree


@pytest.fixture(scope="module")
def model():
    return embed_tree(nx.relabel_nodes(random_tree(8, seed=3), dict(enumerate(AWKWARD_NAMES))))


def needle():
    """Two leaves so near each other that the scale must be vast."""
    return nx.Graph([("r", "a", {"weight": 1e-9}), ("r", "b", {"weight": 2e-9}), ("r", "c")])


@pytest.mark.parametrize("seed", range(3))
def test_pairs_and_rows_agree(seed):
    model = embed_tree(nx.random_labeled_tree(200, seed=seed), scale=1 + seed)
    rows = np.arange(200)
    np.testing.assert_allclose(model.dissimilarities(rows[:, None], rows), all_pairs(model), 1e-10)


def test_a_path_that_doubles_back_is_measured_in_big_floats(tmp_path):
    graph = nx.empty_graph(12)
    nx.add_path(graph, range(6), weight=1e-20)
    graph.add_edges_from([(0, 1), (5, 6), (1, 7), (2, 8), (3, 9), (4, 10), (5, 11)], weight=60)
    model = embed_tree(graph, scale=1)
    distances = distance_matrix(exported(model, tmp_path), list(graph))
    # Some two of the long edges leave in one direction, to twenty digits.
    assert distances[nx.floyd_warshall_numpy(graph) > 100].min() < 40
    np.testing.assert_allclose(all_pairs(model), distances, rtol=1e-9)


def test_the_caller_s_precision_is_neither_used_nor_changed(model, tmp_path):
    expected = exported(model, tmp_path)
    with gmpy2.context(precision=11):
        assert exported(model, tmp_path) == expected
        point = model.coordinates("NA")
        assert gmpy2.get_context().precision == 11
    written = (tmp_path / "tree.tsv").read_text("utf-8").split("NA\t")[1].split()[:3]
    assert [gmpy2.mpfr(text, model.bits) for text in written] == list(point)


def test_floats_are_given_within_the_accurate_radius():
    model = embed_tree("tree:5,3", epsilon=0.25)
    plain = model.to_embedding()
    np.testing.assert_allclose(all_pairs(plain), all_pairs(model), atol=1e-7)
    assert he.fit("tree:5,3", "H2", init=model, epochs=0).points == pytest.approx(model.points)


def test_floats_that_would_lose_the_tree_are_refused():
    with pytest.raises(he.InputError, match=r"radius 39\.5087 is past 25.*use coordinates"):
        _ = embed_tree("tree:5,3", epsilon=0.25, scale="lemma").points
    with pytest.raises(he.InputError, match="of length 1e-09, is too short for float64"):
        embed_tree(needle(), scale=20).to_embedding()


def test_too_many_bits_are_refused_and_the_relative_form_still_works(tmp_path):
    model = embed_tree(needle())
    message = r"from 'r' to 'a', of length 1e-09.*minimum length.*unit lengths.*relative form"
    for refused in (
        lambda: he.export(model, tmp_path / "tree.tsv"),
        lambda: model.coordinates("a"),
    ):
        with pytest.raises(he.InputError, match=message):
            refused()
    assert not list(tmp_path.iterdir())
    he.save(model, tmp_path / "tree.npz")
    loaded = he.load(tmp_path / "tree.npz")
    assert he.distortion(loaded, he.read_graph(needle(), weights="length")).worst <= 1.1


def test_too_much_text_is_refused(tmp_path):
    model = embed_tree("tree:1,40000", scale=2)
    with pytest.raises(he.InputError, match=r"115,\d+ bits each and 4\.\d+ GB"):
        he.export(model, tmp_path / "tree.tsv")


def test_the_relative_export_rebuilds_the_coordinates(model, tmp_path):
    he.export(model, tmp_path / "relative.tsv", relative=True)
    frames = {"": mpmath.eye(3)}
    with mpmath.workprec(model.bits):
        for line in (tmp_path / "relative.tsv").read_text("utf-8").splitlines():
            name, parent, length, angle = line.split("\t")
            cos, sin = mpmath.cos(angle), mpmath.sin(angle)
            cosh, sinh = mpmath.cosh(length), mpmath.sinh(length)
            turn = mpmath.matrix([[1, 0, 0], [0, cos, -sin], [0, sin, cos]])
            step = mpmath.matrix([[cosh, sinh, 0], [sinh, cosh, 0], [0, 0, 1]])
            frames[name] = frames[parent] * turn * step
    for name in model:
        point = [float(value) for value in model.coordinates(name)]
        rebuilt = [float(value) for value in frames[name][:, 0]]
        assert rebuilt == pytest.approx(point, abs=1e-12 * point[0])


def test_parents_stay_text_in_a_spreadsheet(tmp_path):
    model = embed_tree(nx.Graph([("=1+1", "007"), ("=1+1", "é")]))
    he.export(model, tmp_path / "tree.csv", relative=True)
    with open(tmp_path / "tree.csv", newline="", encoding="utf-8-sig") as file:
        rows = [(row["name"], row["parent"]) for row in csv.DictReader(file)]
    assert rows == [("'=1+1", ""), ("'007", "'=1+1"), ("é", "'=1+1")]
    with pytest.raises(he.InputError, match="only a tree embedding"):
        he.export(model.to_embedding(), tmp_path / "tree.csv", relative=True)


def test_a_tree_comes_back_whole(model, tmp_path):
    he.save(model, tmp_path / "tree.npz")
    loaded = he.load(tmp_path / "tree.npz")
    assert list(loaded) == AWKWARD_NAMES
    for key in ("scale", "radius", "threshold", "bits", "space", "root", "settings"):
        assert getattr(loaded, key) == getattr(model, key)
    assert loaded.coordinates("é") == model.coordinates("é")
    assert loaded.neighbors("007") == model.neighbors("007")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"parents": [-1, 2, 1, 0]}, "do not form a tree"),
        ({"parents": [-1, 0, 0, 4]}, "do not form a tree"),
        ({"parents": [-1, -1, 0, 0]}, "do not form a tree"),
        ({"parents": [-1.0, 0.5, 0.0, 0.0]}, "not a whole hypembed model"),
        ({"slots": [0, 0, 1, 1]}, "do not form a tree"),
        ({"slots": [0, 0, 1]}, "do not form a tree"),
        ({"lengths": [0, 1, np.nan, 1]}, "out of range"),
        ({"header": {"scale": -1}}, "scale must be above 0"),
        ({"header": {"kind": "forest"}}, "unknown kind of model, 'forest'"),
    ],
)
def test_a_damaged_tree_is_refused(change, message, tmp_path):
    he.save(embed_tree("tree:3,1"), tmp_path / "tree.npz")
    arrays = dict(np.load(tmp_path / "tree.npz"))
    header = json.loads(arrays["header"].tobytes()) | change.get("header", {})
    np.savez(tmp_path / "tree.npz", **arrays | change | {"header": np.bytes_(json.dumps(header))})
    with pytest.raises(he.InputError, match=message):
        he.load(tmp_path / "tree.npz")


@pytest.mark.parametrize("levels", [1, 2, 5])
@pytest.mark.parametrize("graph", [caterpillar(60), random_tree(60, 1, 1)], ids=["deep", "random"])
def test_a_tree_cut_into_bands_of_levels_keeps_its_distances(graph, levels, monkeypatch, tmp_path):
    monkeypatch.setattr("hypembed.trees.layout._LEVELS_PER_BAND", levels)
    model = embed_tree(graph)
    expected = distance_matrix(exported(model, tmp_path), model.names)
    # A wrong NaN would be mended pair by pair, and so pass unseen.
    swept = Layout(model.tree, model.scale)._sweep(np.arange(len(model))).radii()
    np.testing.assert_allclose(swept, expected, rtol=1e-9, atol=1e-9)
