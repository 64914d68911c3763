import csv
import json

import networkx as nx
import numpy as np
import pytest

import hypembed as he
from tests.helpers import AWKWARD_NAMES


@pytest.fixture(scope="module")
def model():
    graph = nx.path_graph(AWKWARD_NAMES)
    return he.fit(
        graph, "H2:-3xS2xE1", radius=[4, 2, 9], loss="hinge", samples=50, seed=7, epochs=5
    )


def named(*names):
    return he.Embedding(names, np.arange(len(names))[:, None], "E1")


def test_a_model_comes_back_whole(model, tmp_path):
    he.save(model, tmp_path / "model")
    loaded = he.load(tmp_path / "model")
    assert list(loaded.names) == AWKWARD_NAMES
    assert (loaded.space, loaded.settings) == (model.space, model.settings)
    assert (loaded.settings["seed"], loaded.settings["loss"]) == (7, "hinge")
    for array in ("points", "losses", "sample"):
        assert np.array_equal(getattr(loaded, array), getattr(model, array))
    assert {name for name, _ in loaded.neighbors("007")} == set(AWKWARD_NAMES[1:])


def test_names_keep_their_types(tmp_path):
    names = (7, "7", 2.5, (1, ("a", 2)), "", "a\0b\n", 10**30)
    he.save(named(*names), tmp_path / "model.npz")
    assert list(map(repr, he.load(tmp_path / "model.npz").names)) == list(map(repr, names))
    with pytest.raises(he.InputError, match="cannot save the node name frozenset"):
        he.save(named(frozenset()), tmp_path / "model.npz")


def test_an_unknown_name_gets_a_hint(model):
    with pytest.raises(he.InputError, match="unknown node 'New Yrok': did you mean 'New York'"):
        model.neighbors("New Yrok")


def test_points_cannot_turn_to_nan_before_they_are_saved(model):
    with pytest.raises(ValueError, match="read-only"):
        model.points[0] = np.nan
    with pytest.raises(AttributeError):
        model.points = np.nan * model.points


def test_a_failed_write_leaves_the_old_file(model, tmp_path, monkeypatch):
    def fill_the_disk(file, **arrays):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    (tmp_path / "model.npz").write_text("old")
    monkeypatch.setattr(np, "savez", fill_the_disk)
    with pytest.raises(he.InputError, match="No space left"):
        he.save(model, tmp_path / "model.npz")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_foreign_damaged_and_newer_files_are_refused(model, tmp_path):
    path = tmp_path / "model.npz"
    he.save(model, path)
    whole, arrays = path.read_bytes(), dict(np.load(path, allow_pickle=False))
    newer = json.dumps(json.loads(arrays["header"].tobytes()) | {"version": 2})
    for write, message in [
        (lambda: path.write_bytes(whole[:-100]), "not a whole hypembed model"),
        (lambda: path.write_text("a b\n"), "not a whole hypembed model"),
        (lambda: np.savez(path, points=model.points), "not a whole hypembed model"),
        (lambda: np.savez(path, **arrays | {"points": np.array([{}])}), "not a whole hypembed"),
        (lambda: np.savez(path, **arrays | {"header": np.bytes_(newer)}), "upgrade hypembed"),
        (path.unlink, "check the path"),
    ]:
        write()
        with pytest.raises(he.InputError, match=message):
            he.load(path)


def test_a_tsv_holds_each_name_and_every_digit(model, tmp_path):
    he.export(model, tmp_path / "points.tsv")
    rows = [line.split("\t") for line in (tmp_path / "points.tsv").read_text("utf-8").splitlines()]
    assert [row[0] for row in rows] == AWKWARD_NAMES
    assert np.array_equal(np.array([row[1:] for row in rows], dtype=float), model.points)


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    he.export(named(*AWKWARD_NAMES, "@x", "1e5", "3-4", 'a,"b"\n'), tmp_path / "points.CSV")
    with open(tmp_path / "points.CSV", newline="", encoding="utf-8-sig") as file:
        names = [row["name"] for row in csv.DictReader(file)]
    plain = ["7", "NA", "null", "New York", "é"]
    assert names == ["'007", *plain, "'=1+1", "<b>", "'@x", "'1e5", "'3-4", 'a,"b"\n']


@pytest.mark.parametrize(
    ("names", "file", "message"),
    [
        (["a\tb"], "points.tsv", "cannot hold the tab"),
        ([7, "7"], "points.tsv", "both be written as '7'"),
        (["a"], "points.xyz", "cannot tell a format"),
        (["a"], "absent/points.tsv", "does not exist"),
    ],
)
def test_an_impossible_export_writes_nothing(tmp_path, names, file, message):
    with pytest.raises(he.InputError, match=message):
        he.export(named(*names), tmp_path / file)
    assert not list(tmp_path.iterdir())
