import gzip

import networkx as nx
import numpy as np
import pytest

import hypembed as he
from tests.helpers import AWKWARD_NAMES, random_points

TEXT = "3 2\ndog 0.5 0.25\ncat -0.125 1e-3\nanimal 0 0\n"


@pytest.fixture
def read(tmp_path):
    def imported(text, space="H2", file="vectors.txt", **options):
        (tmp_path / file).write_bytes(text if isinstance(text, bytes) else text.encode())
        return he.import_vectors(tmp_path / file, space, **options)

    return imported


@pytest.fixture(scope="module")
def poincare():
    return pytest.importorskip("gensim.models.poincare")


def every_distance(model):
    return model.dissimilarities_from(np.arange(len(model)))


def gensims_distances(vectors, names):
    return np.array([vectors.distances(name, list(names)) for name in names])


def test_a_gensim_model_keeps_its_distances(poincare, tmp_path):
    tree = nx.relabel_nodes(nx.balanced_tree(3, 2), "node {}".format)
    trained = poincare.PoincareModel(list(tree.edges), size=3, negative=2, burn_in=0, seed=0)
    trained.train(epochs=30)
    trained.kv.save_word2vec_format(tmp_path / "vectors.txt")
    model = he.import_vectors(tmp_path / "vectors.txt", "H3")
    assert sorted(model.names) == sorted(tree)
    theirs = gensims_distances(trained.kv, model.names)
    assert theirs.max() > 1
    np.testing.assert_allclose(every_distance(model), theirs, rtol=1e-9)


def test_gensim_loads_an_export_and_measures_the_same(poincare, tmp_path):
    names = [name for name in AWKWARD_NAMES if " " not in name]
    model = he.Embedding(names, random_points(he.Space("H4"), len(names), 3), "H4")
    he.export(model, tmp_path / "vectors.txt", format="word2vec")
    load = poincare.PoincareKeyedVectors.load_word2vec_format
    vectors = load(tmp_path / "vectors.txt", datatype=np.float64)
    assert vectors.index_to_key == names
    np.testing.assert_allclose(gensims_distances(vectors, names), every_distance(model), rtol=1e-9)


@pytest.mark.parametrize("file", ["points.tsv", "points.csv"])
@pytest.mark.parametrize(
    ("space", "coordinates"),
    [("H3:-4", None), ("H3:-4", "poincare"), ("S2xH2:-0.5xE1xH1", "poincare"), ("I2", None)],
)
def test_an_export_comes_back(tmp_path, file, space, coordinates):
    names = [*AWKWARD_NAMES, "'quoted", '"a", b', "#tag", "name", " spaced "]
    model = he.Embedding(names, random_points(he.Space(space), len(names)), space)
    he.export(model, tmp_path / file, coordinates=coordinates)
    back = he.import_vectors(tmp_path / file, space)
    assert (back.names, back.space) == (model.names, model.space)
    np.testing.assert_allclose(back.points, model.points, rtol=1e-12)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("\ufeff" + TEXT.replace("\n", " \r\n\r\n"), {}),
        (TEXT.replace(" ", "\t").rstrip(), {}),
        (TEXT[4:], {}),
        (gzip.compress(TEXT.encode(), mtime=0), {}),
        (TEXT[4:].replace(" ", ","), {"file": "v.csv"}),
        ("Vectors\n" + TEXT.replace("3 2", "word a b").replace(" ", ";"), {"file": "v.csv"}),
        (TEXT.replace("3 2", " 0 1").replace(" ", "\t").replace(".", ","), {"file": "v.tsv"}),
        (TEXT, {"file": "odd.csv", "format": "word2vec"}),
        (TEXT.replace("3 2", "Name X0 X1").replace(" ", "\t"), {"format": "tsv"}),
        (TEXT.replace("3 2", "name x0 x1").replace(" ", ", ") + ",,\n", {"file": "v.CSV"}),
    ],
)
def test_files_as_people_save_them(read, text, options):
    model, clean = read(text, **options), read(TEXT)
    assert model.names == clean.names == ("dog", "cat", "animal")
    assert np.array_equal(model.points, clean.points)


def test_a_token_may_be_white_space(read):
    assert read("2 2\n\xa0 0 0.5\nred\xa0 oak  0.5 0\n").names == ("\xa0", "red\xa0 oak")


def test_the_radius_grows_to_hold_every_point(read):
    assert read(TEXT).space.factors[0].radius == 20
    far = read(f"1 2\nfar {np.tanh(11)} 0\n")
    assert far.space.factors[0].radius == pytest.approx(22, abs=1e-5)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "holds no vector"),
        ("0 2\n", {}, "holds no vector"),
        (TEXT[:-11], {}, "says 3 vectors, and it has 2"),
        (TEXT + "ox 0 0\n", {}, "says 3 vectors, and it has 4"),
        ("99999999999 2\na 0 0\n", {}, "says 99,999,999,999 vectors"),
        (TEXT[:-3], {}, "line 4: expected a name and 2 coordinates"),
        (TEXT.replace("dog", "dog 0.1"), {}, "line 2: expected a name and 2 coordinates"),
        (TEXT.replace("0.5", "half"), {}, "line 2: 'half' is not a number"),
        (TEXT.replace("0.5", "nan"), {}, "line 2: 'nan' is not a number"),
        (TEXT.replace("0.5", "1e200"), {}, "'dog' has norm inf"),
        (TEXT.replace("cat", "dog"), {}, "two nodes are named 'dog'"),
        (TEXT, {"space": "H2:-4"}, "'dog' has norm 0.559.* ends at 0.5"),
        (TEXT, {"space": "H1"}, "do not fit H1: .* H2 for the Poincaré ball"),
        (TEXT, {"space": "E5"}, "do not fit E5"),
        (TEXT, {"space": "S1"}, "does not lie on S1"),
        ("1 2\nfar 0.99999999999999 0\n", {}, "'far' is at radius 32.9"),
        (b"1 2\ndog \x00\x00\x80\xbf\x00\x00\x80\x3e", {}, "not UTF-8 text"),
        ("a\t0\t0\nb\t0\n", {"format": "tsv"}, "line 2: expected a name and 2"),
        ("1.25,0.75,0\n", {"format": "csv"}, "holds numbers alone"),
        ('name,x0,x1\n"a,0,0\n', {"format": "csv"}, "line 2: .* pair the quotes"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(read, text, options, message):
    with pytest.raises(he.InputError, match=message):
        read(text, **options)


@pytest.mark.slow
def test_an_imported_model_goes_through_every_command(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "vectors.txt").write_text(TEXT)
    (tmp_path / "pets.tsv").write_text("dog animal\ncat animal\n")
    made = run("import", "vectors.txt", "--space", "H2", "--out", "m.npz", "--json").json
    assert made == {"nodes": 3, "space": "H2", "out": "m.npz"}
    scores = run("evaluate", "m.npz", "pets.tsv", "--directed", "--distortion", "--json").json
    assert (scores["pairs"], scores["map"]) == (2, 1)
    assert run("neighbors", "m.npz", "animal", "--json").json["neighbors"][0] == {
        "name": "cat",
        "distance": pytest.approx(2 * np.arctanh(np.hypot(0.125, 1e-3))),
    }
    assert run("export", "m.npz", "back", "--format", "word2vec").status == 0
    assert np.loadtxt("back", skiprows=1, usecols=(1, 2))[0] == pytest.approx([0.5, 0.25])
    assert "name the loss" in run("certify", "m.npz", "pets.tsv").err
    options = "--loss", "ramp", "--tuples", 500, "--exact", "--json"
    certified = run("certify", "m.npz", "pets.tsv", *options).json
    assert certified["exact_risk"] <= certified["risk_bound"]
    assert "overwritten" in run("import", "back", "--space", "H2", "--out", "back").err
    assert "check the path" in run("import", "absent", "--space", "H2", "--out", "m.npz").err
