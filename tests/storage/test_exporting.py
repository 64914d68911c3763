import copy
import csv
import pickle

import geoopt
import mpmath
import networkx as nx
import numpy as np
import pytest
import torch

import hypembed as he
from tests.helpers import AWKWARD_NAMES, random_points

PRODUCT = "H2:-3xS2:0.3xE2@1.7"
HEADS, TAILS = np.arange(4), np.arange(4, 8)


def placed(space, names=AWKWARD_NAMES):
    space = he.Space(space)
    return he.Embedding(names, random_points(space, len(names), space.factors[0].scale), space)


def rows_of(path):
    return [line.split("\t") for line in path.read_text("utf-8").splitlines()]


def ball_distance(first, second, c=1):
    """The textbook formula, at mpmath's working precision."""
    first, second = (mpmath.matrix(list(point)) for point in (first, second))
    rooms = [1 - c * mpmath.norm(point) ** 2 for point in (first, second)]
    cosh = 1 + 2 * c * mpmath.norm(first - second) ** 2 / (rooms[0] * rooms[1])
    return float(mpmath.acosh(cosh) / mpmath.sqrt(c))


def test_a_tsv_holds_each_name_and_every_digit(tmp_path):
    model = placed(PRODUCT)
    he.export(model, tmp_path / "points.tsv")
    rows = rows_of(tmp_path / "points.tsv")
    assert [row[0] for row in rows] == AWKWARD_NAMES
    assert np.array_equal(np.array([row[1:] for row in rows], dtype=float), model.points)


def test_only_what_a_spreadsheet_would_change_gets_an_apostrophe(tmp_path):
    changed = ["@x", " =A1", "-1", "'x", "1e5", "3-4", "1" * 12, "SEPT2", "1-Mar", "true"]
    kept = ["12", "1st", 'a,"b"\n', "March", "Mars1", "truer", "a=b"]
    he.export(placed("E1", changed + kept), tmp_path / "points.CSV")
    with open(tmp_path / "points.CSV", newline="", encoding="utf-8-sig") as file:
        names = [row["name"] for row in csv.DictReader(file)]
    assert names == [f"'{name}" for name in changed] + kept


def test_numpy_opens_its_files_without_pickle(tmp_path):
    model = placed("H2", [*AWKWARD_NAMES, 12])
    he.export(model, tmp_path / "points.npz")
    he.export(model, tmp_path / "points.data", format="npy", coordinates="poincare")
    with np.load(tmp_path / "points.npz", allow_pickle=False) as archive:
        assert archive["names"].tolist() == [*AWKWARD_NAMES, "12"]
        assert np.array_equal(archive["points"], model.points)
    assert np.array_equal(np.load(tmp_path / "points.data"), model.to_numpy(coordinates="poincare"))


@pytest.mark.parametrize("c", [1, 4, 0.01])
def test_poincare_coordinates_give_the_models_distances(c):
    model = placed(f"H3:{-c}")
    ball = model.to_numpy(coordinates="poincare")
    found = [ball_distance(ball[head], ball[head + 4], c) for head in HEADS]
    assert found == pytest.approx(model.dissimilarities(HEADS, TAILS), rel=1e-12)


def test_poincare_coordinates_leave_other_factors_alone():
    model = placed("S2xH2xE1")
    mixed, points = model.to_numpy(coordinates="Poincare"), model.points
    assert np.array_equal(mixed[:, [0, 1, 2, 5]], points[:, [0, 1, 2, 6]])
    assert mixed[:, 3:5] == pytest.approx(points[:, 4:6] / (1 + points[:, 3:4]))


def test_a_deep_tree_keeps_its_distances_on_the_disk(tmp_path):
    model = he.embed_tree("tree:3,3", scale=30)
    he.export(model, tmp_path / "disk.tsv", coordinates="poincare")
    with mpmath.workprec(model.bits):
        disk = {name: list(map(mpmath.mpf, rest)) for name, *rest in rows_of(tmp_path / "disk.tsv")}
        for name, point in disk.items():
            expected = model.distance("39", name)
            assert ball_distance(disk["39"], point) == pytest.approx(expected, rel=1e-12)


def test_a_shallow_tree_fits_formats_of_floats(tmp_path):
    model = he.embed_tree(nx.path_graph(5), scale=2)
    he.export(model, tmp_path / "tree.npy")
    assert np.array_equal(np.load(tmp_path / "tree.npy"), model.points)


DEEP = he.embed_tree("tree:2,2", scale=30)
FAR = he.Embedding(["far"], he.Space("H2", 40).from_tangent(np.array([[40.0, 0]])), "H2")


@pytest.mark.parametrize(
    ("model", "file", "options", "message"),
    [
        (placed("E1", ["a\tb"]), "out.tsv", {}, r"cannot hold the tab or line break in 'a\\tb'"),
        (placed("E1"), "out", {"format": "word2vec"}, "white space, such as 'New York'"),
        (placed("E1", [""]), "out", {"format": "word2vec"}, "an empty name"),
        (placed("E1", ["a\0"]), "out.npz", {}, r"null character that ends 'a\\x00'"),
        (placed("E1", ["a\udcff"]), "out.csv", {}, r"'a\\udcff' is not valid Unicode"),
        (placed("E1", [7, "7"]), "out.tsv", {}, "both be written as '7'"),
        (placed("E1"), "out.txt", {}, "cannot tell a format"),
        (placed("E1"), "out.tsv", {"format": "xls"}, "unknown format 'xls'"),
        (placed("E1"), "absent/out.tsv", {}, "does not exist"),
        (placed("S2"), "out.tsv", {"coordinates": "poincare"}, "no hyperbolic factor"),
        (placed("H2"), "out.tsv", {"coordinates": "klein"}, "unknown coordinates"),
        (FAR, "out.tsv", {"coordinates": "poincare"}, "'far' is at radius 40"),
        (DEEP, "out.npz", {}, "export a .tsv or .csv"),
        (DEEP, "out", {"format": "word2vec"}, "export a .tsv or .csv"),
        (DEEP, "out.npy", {"relative": True}, "no place for parents"),
        (DEEP, "out.tsv", {"relative": True, "coordinates": "poincare"}, "one or the other"),
        ("model.npz", "out.tsv", {}, "takes a model and then a path"),
    ],
)
def test_an_impossible_export_writes_nothing(tmp_path, model, file, options, message):
    with pytest.raises(he.InputError, match=message):
        he.export(model, tmp_path / file, **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("space", ["H2:-4", "H2xH2"])
def test_a_ball_that_gensim_would_mistake_is_refused_unless_it_is_asked_for(tmp_path, space):
    model, path = placed(space, "ab"), tmp_path / "out"
    with pytest.raises(he.InputError, match='`coordinates="poincare"`'):
        he.export(model, path, format="word2vec")
    he.export(model, path, format="word2vec", coordinates="poincare")
    assert he.import_vectors(path, space).distance(*"ab") == pytest.approx(model.distance(*"ab"))


def test_a_frame_is_indexed_by_name():
    frame = placed("H2", [139, 100]).to_pandas(coordinates="poincare")
    assert (list(frame.index), list(frame.columns)) == ([139, 100], ["x0", "x1"])
    grid = placed("H2", [(0, 1), (1, 0)])
    assert list(grid.to_pandas().index) == [(0, 1), (1, 0)]
    assert np.array_equal(grid.to_pandas(), grid.points)


def test_a_tensor_is_a_float64_copy():
    model = placed("H2")
    tensor = model.to_torch()
    assert tensor.dtype == torch.float64
    assert np.array_equal(tensor, model.points)
    assert not np.array_equal(tensor.zero_(), model.points)


@pytest.mark.parametrize(
    ("space", "coordinates"),
    [(space, "lorentz") for space in ("H3", "H2:-0.3", "S2", "S2:1", "E3@0.3", PRODUCT)]
    + [(space, "poincare") for space in ("H3", "H2:-0.3", "H2:-1000", PRODUCT)],
)
def test_geoopt_measures_the_models_distances_even_after_a_copy(space, coordinates):
    model = placed(space)
    tensor = model.to_geoopt(coordinates=coordinates)
    for points in (tensor, copy.deepcopy(tensor), pickle.loads(pickle.dumps(tensor))):
        assert points.manifold.check_point_on_manifold(points)
        found = points.manifold.dist(points[:4], points[4:]).numpy()
        assert found == pytest.approx(model.dissimilarities(HEADS, TAILS), rel=1e-11)


def test_geoopt_trains_the_points_and_not_the_curvature():
    points = geoopt.ManifoldParameter(placed(PRODUCT).to_geoopt())
    optimizer, lengths = geoopt.optim.RiemannianSGD([points], lr=0.01), []
    for _ in range(2):
        optimizer.zero_grad()
        lengths.append(points.manifold.dist(points[0], points[1]))
        lengths[-1].backward()
        optimizer.step()
    # Each end moves at unit speed, in the units of the model's own distance.
    assert (lengths[0] - lengths[1]).item() == pytest.approx(0.02, rel=1e-3)
    assert not list(points.manifold.parameters())


@pytest.mark.parametrize(("coordinates", "radius"), [("lorentz", 16), ("poincare", 9)])
def test_points_that_geoopt_cannot_measure_are_reported(coordinates, radius):
    vectors = np.array([[0.6, 0.8], [-0.6, -0.8], [0.6, 0.8 + 1e-10]]) * radius
    model = he.Embedding("abc", he.Space("H2").from_tangent(vectors), "H2")
    with pytest.warns(he.HypembedWarning, match=f"reach radius {radius}"):
        points = model.to_geoopt(coordinates=coordinates)
    theirs = points.manifold.dist(points[0], points).numpy()
    assert not np.allclose(theirs, model.dissimilarities_from(np.array([0]))[0], atol=1e-3)


def test_word2vec_says_that_it_drops_a_scale_and_the_advice_keeps_the_distances(tmp_path):
    model, path = he.Embedding("ab", [[0.0], [1.5]], "E1@2"), tmp_path / "vectors"
    with pytest.raises(he.InputError, match='`coordinates="tangent"`'):
        he.export(model, path, format="word2vec")
    he.export(model, path, format="word2vec", coordinates="tangent")
    assert he.import_vectors(path, "E1").distance("a", "b") == model.distance("a", "b") == 3


@pytest.mark.parametrize("squared", [False, True])
@pytest.mark.parametrize("directed", [False, True])
def test_a_popularity_is_exported_with_its_rule(tmp_path, directed, squared):
    rule, rows = {"directed": directed, "squared": squared}, np.arange(3)
    model = he.Embedding("abc", [[0.0], [2], [5]], "E1+pop", popularity=[1.0, -2, 4], **rule)
    for suffix in ("csv", "npz", "tsv"):
        he.export(model, tmp_path / f"points.{suffix}")
    again = he.import_vectors(tmp_path / "points.csv", "E1+pop")
    assert np.array_equal(again.scores_from(rows), model.scores_from(rows))
    with np.load(tmp_path / "points.npz") as arrays:
        assert {key: arrays[key] for key in rule} == rule
    with pytest.raises(he.InputError, match=r"add \+pop if the last is a popularity"):
        he.import_vectors(tmp_path / "points.tsv", "E1")
