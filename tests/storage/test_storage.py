import io
import json
import os
import struct
import tracemalloc
import zipfile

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
    newer = json.dumps(json.loads(arrays["header"].tobytes()) | {"version": 4})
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


@pytest.fixture
def path(model, tmp_path):
    he.save(model, tmp_path / "model.npz")
    return tmp_path / "model.npz"


def test_a_file_that_is_cut_anywhere_is_refused(path):
    size = path.stat().st_size
    for length in [*range(size - 1, size - 300, -1), *range(size - 300, 0, -41), 0]:
        os.truncate(path, length)
        with pytest.raises(he.InputError, match="not a whole hypembed model"):
            he.load(path)


@pytest.mark.slow
def test_a_flipped_byte_is_refused_or_changes_nothing(tmp_path):
    """Some bytes of a zip, such as its dates, carry nothing that is read."""
    path, sample = tmp_path / "model.npz", np.array([[[0, 1], [1, 0]]])
    he.save(he.Embedding("ab", [[1], [2]], "E1", {"seed": 3}, losses=[4], sample=sample), path)
    whole, refused = path.read_bytes(), 0
    for offset, byte in enumerate(whole):
        path.write_bytes(whole[:offset] + bytes([byte ^ 0xFF]) + whole[offset + 1 :])
        try:
            loaded = he.load(path)
        except he.InputError:
            refused += 1
            continue
        assert (loaded.names, loaded.settings) == (("a", "b"), {"seed": 3})
        assert (loaded.points.tolist(), loaded.losses.tolist()) == ([[1], [2]], [4])
        assert loaded.space == he.Space("E1")
        assert np.array_equal(loaded.sample, sample)
    assert refused > 0.75 * len(whole)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"points": np.ones((8, 6))}, r"shape \(8, 7\), not \(8, 6\)"),
        ({"points": np.ones((7, 7))}, r"not \(7, 7\)"),
        ({"points": np.ones((8, 7))}, "does not lie on H2"),
        ({"points": np.full((8, 7), np.nan)}, "NaN or infinite"),
        ({"points": np.ones((8, 7), complex)}, "not a whole"),
        ({"losses": np.ones((2, 2))}, "not a whole"),
        ({"sample": np.zeros((5, 2), int)}, "not a whole"),
        ({"sample": np.zeros((5, 2, 2))}, "not a whole"),
        ({"sample": np.full((5, 2, 2), 8)}, "not a whole"),
        ({"sample": np.full((5, 2, 2), -1)}, "not a whole"),
        ({"format": "other"}, "not a whole"),
        ({"version": "1"}, "not a whole"),
        ({"names": "abcdefgh"}, "not a whole"),
        ({"names": ["a"] * 8}, "two nodes are named 'a'"),
        ({"settings": []}, "not a whole"),
        ({"space": ["H2"]}, "not a whole"),
        ({"space": [{"geometry": "Q", "dimension": 7, "scale": 1, "radius": 1}]}, "upgrade"),
    ],
)
def test_parts_that_do_not_fit_together_are_refused(path, change, message):
    arrays = dict(np.load(path))
    header = json.loads(arrays["header"].tobytes())
    (arrays if change.keys() <= arrays.keys() else header).update(change)
    np.savez(path, **arrays | {"header": np.bytes_(json.dumps(header))})
    with pytest.raises(he.InputError, match=message):
        he.load(path)


def claim_a_huge_array(path):
    entry = io.BytesIO()
    claim = {"descr": "<f8", "fortran_order": False, "shape": (10**8, 7)}
    np.lib.format.write_array_header_1_0(entry, claim)
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in (entries | {"points.npy": entry.getvalue()}).items():
            archive.writestr(name, data)


def claim_a_huge_entry(path):
    data = bytearray(path.read_bytes())
    struct.pack_into("<II", data, data.rindex(b"PK\1\2") + 20, 10**9, 10**9)
    path.write_bytes(data)


def pack_a_huge_array(path):
    np.savez_compressed(path, **dict(np.load(path)) | {"losses": np.zeros(500_000)})


@pytest.mark.parametrize("enlarge", [claim_a_huge_array, claim_a_huge_entry, pack_a_huge_array])
def test_a_small_file_cannot_ask_for_much_memory(path, enlarge):
    enlarge(path)
    tracemalloc.start()
    try:
        with pytest.raises(he.InputError, match="not a whole hypembed model"):
            he.load(path)
        assert tracemalloc.get_traced_memory()[1] < 10**6
    finally:
        tracemalloc.stop()


def test_an_interrupted_write_leaves_the_old_file(model, path, monkeypatch):
    def interrupt(descriptor):
        raise KeyboardInterrupt

    old = path.read_bytes()
    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        he.save(named("other"), path)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [old]


@pytest.mark.skipif(os.name != "posix", reason="needs modes, links and pipes")
def test_a_write_keeps_modes_and_links_and_spares_a_pipe(path, tmp_path):
    path.chmod(0o600)
    (tmp_path / "link").symlink_to(path)
    he.save(named("other"), tmp_path / "link")
    assert (he.load(path).names, path.stat().st_mode & 0o777) == (("other",), 0o600)
    os.mkfifo(tmp_path / "pipe")
    for name, message in [("pipe", "a device or a pipe"), ("n" * 300, "cannot write")]:
        with pytest.raises(he.InputError, match=message):
            he.save(named("a"), tmp_path / name)
