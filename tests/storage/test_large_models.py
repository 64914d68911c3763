import os
import pickle

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import hypembed as he
from hypembed.models import points as points_module
from hypembed.support import archives, arrays, stored_rows
from tests.helpers import traced_peak

NODES, WIDTH = 1500, 400


@pytest.fixture(autouse=True)
def everything_is_large(monkeypatch):
    monkeypatch.setattr(points_module, "_LARGE_FROM_NUMBERS", 1)
    monkeypatch.setattr(archives, "_BYTES_WORTH_LEAVING", 1)
    monkeypatch.setattr(stored_rows, "_BYTES_PER_BLOCK", 2**14)
    monkeypatch.setattr(arrays, "NUMBERS_PER_BLOCK", 2**12)


def flat_model(seed=0, space=f"E{WIDTH}"):
    # Far from the origin, where sums in float32 would lose the distances.
    points = np.random.default_rng(seed).normal(size=(NODES, WIDTH)) / 100 + 3
    return he.Embedding(range(NODES), points.astype(np.float32), space)


@pytest.fixture
def path(tmp_path):
    he.save(flat_model(), tmp_path / "model.npz")
    return tmp_path / "model.npz"


@pytest.mark.parametrize("letter", ["E", "I"])
def test_float32_points_give_distances_as_exact_as_float64(letter):
    model = flat_model(space=f"{letter}{WIDTH}@2")
    exact = model.to_numpy()
    assert (model.points.dtype, exact.dtype) == (np.float32, np.float64)
    wanted = 2 * cdist(exact[:5], exact) if letter == "E" else -4 * exact[:5] @ exact.T
    rows = np.arange(5)
    assert model.neighbors(0)[0].distance == pytest.approx(wanted[0, 1:].min(), rel=1e-12)
    assert np.allclose(model.dissimilarities_from(rows), wanted, rtol=1e-12, atol=0)
    assert np.allclose(model.dissimilarities(rows, rows + 9), wanted[rows, rows + 9], rtol=1e-12)


def test_a_callers_array_is_copied_if_it_could_still_change():
    points = np.zeros((4, 2), np.float32)
    view = points.view()
    view.flags.writeable = False
    model = he.Embedding(range(4), view, "E2")
    points[:] = 1
    assert not model.points.any()


def test_neighbors_are_found_without_holding_the_points(path):
    model, found = flat_model(), []
    wanted = model.neighbors(7)
    peak = traced_peak(lambda: found.extend(he.load(path).neighbors(7)))
    assert found == wanted
    assert peak < 0.3 * model.points.nbytes
    assert traced_peak(lambda: he.load(path).points) < 1.3 * model.points.nbytes


def test_a_curved_model_stays_float64_and_is_read_by_blocks(tmp_path):
    model = he.fit("karate", "H3xS2+pop", epochs=2)
    he.save(model, tmp_path / "model.npz")
    loaded, first = he.load(tmp_path / "model.npz"), model.names[0]
    assert loaded.neighbors(first) == model.neighbors(first)
    assert np.array_equal(loaded[first], model[first])
    assert loaded.points.dtype == np.float64
    assert np.array_equal(pickle.loads(pickle.dumps(loaded)).points, model.points)


def test_numpy_still_reads_the_file_and_an_open_model_pickles(path):
    with np.load(path) as archive:
        assert np.array_equal(archive["points"], flat_model().points)
    assert np.array_equal(pickle.loads(pickle.dumps(he.load(path))).points, flat_model().points)


def test_a_damaged_block_is_refused_whenever_it_is_needed(path):
    model, data = flat_model(), bytearray(path.read_bytes())
    data[data.index(model[900].tobytes())] ^= 1
    path.write_bytes(data)
    loaded = he.load(path)
    assert loaded.distance(0, 1) == model.distance(0, 1)
    for use in (lambda: loaded[900], lambda: loaded.neighbors(0), lambda: loaded.points):
        with pytest.raises(he.InputError, match="is damaged"):
            use()


@pytest.mark.parametrize("kept", [None, 1000])
def test_overwriting_an_open_file_is_an_error_and_not_other_points(path, tmp_path, kept):
    loaded = he.load(path)
    he.save(flat_model(seed=1), tmp_path / "other.npz")
    path.write_bytes((tmp_path / "other.npz").read_bytes()[:kept])
    with pytest.raises(he.InputError, match="overwritten while it was open"):
        loaded.neighbors(0)


def test_saving_over_an_open_file_or_deleting_it_leaves_the_model_whole(path):
    first, second, third = (he.load(path) for _ in range(3))
    he.save(first, path)
    assert np.array_equal(he.load(path).points, flat_model().points)
    he.save(flat_model(seed=1), path)
    assert np.array_equal(second.points, flat_model().points)
    os.remove(path)
    assert np.array_equal(third.points, flat_model().points)


def test_points_are_saved_without_a_copy(tmp_path):
    # NumPy writes through a buffer of 16 MB.
    model = he.Embedding(range(2000), np.zeros((2000, 10_000), np.float32), "E10000")
    assert traced_peak(lambda: he.save(model, tmp_path / "m.npz")) < 0.3 * model.points.nbytes
