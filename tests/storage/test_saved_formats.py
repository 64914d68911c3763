"""Files that a release wrote. The values here were recorded when it wrote them."""

import json
import lzma
import shutil
from pathlib import Path

import numpy as np
import pytest

import hypembed as he
from hypembed.support.archives import read_archive

FOLDER = Path(__file__).parents[1] / "fixtures" / "format-1"
TEXTS = ["007", "7", "NA", "null", "New York", "é", "=1+1", "<b>"]
POINTS = {
    "plain": (
        ["dog", "animal", "cat", "life", "plant", "rose"],
        he.Space("H2", 20),
        [695.2896538061774, 679.0442253817384, -149.41767855788976],
        12.167673920333543,
        2.0946498909615006,
    ),
    "product": (
        list("abcde"),
        he.Space("H2:-4xS2:0.25xE1@2", [4, 3, 9]),
        [
            *(1.6173793085536656, 0.8945886059237871, 1.2512501963591731),
            *(0.27908760536529775, 0.9602655268843204, 0.00047582459217237143),
            0.44832794225179273,
        ],
        3.388269419284251,
        0.0,
    ),
    "integer-names": (
        [104, 100, 139, 0, -3],
        he.Space("E2", 10_000),
        [9.349529140759122, 4.283478993237445],
        17.94561856327858,
        0.04791910865011479,
    ),
    "awkward-names": (
        [*TEXTS, 7, 2.5, (1, ("a", 2)), "", "a\tb\n"],
        he.Space("I2", 100),
        [-1.7563427057780439, 2.8500160429111547],
        -7.904444766972299,
        0.012673170199837654,
    ),
}


@pytest.mark.parametrize("file", POINTS)
def test_saved_points_open(file):
    names, space, last_point, first_to_last, last_loss = POINTS[file]
    model = he.load(FOLDER / f"{file}.npz")
    assert (list(map(repr, model.names)), model.space) == (list(map(repr, names)), space)
    assert model[names[-1]].tolist() == last_point
    assert model.distance(names[0], names[-1]) == pytest.approx(first_to_last, rel=1e-12)
    assert (len(model.losses), model.losses[-1]) == (100, last_loss)
    assert model.settings.items() >= {"seed": 1, "epochs": 20, "law": "uniform"}.items()
    assert model.settings["versions"]["hypembed"] == "0.1.0"
    with np.load(FOLDER / f"{file}.npz") as stored:
        for array in ("points", "losses", "sample"):
            assert np.array_equal(getattr(model, array), stored.get(array))


def test_a_saved_sample_is_still_certified_on_its_graph(tmp_path):
    """This holds the recorded settings and the graph's fingerprint to their meaning."""
    model = he.load(FOLDER / "product.npz")
    assert (model.sample.shape, model.sample[0].tolist()) == ((6, 3, 2), [[3, 2], [3, 1], [3, 0]])
    (tmp_path / "path.tsv").write_text("a b\nb c\nc d\nd e\n")
    assert he.certify(model, tmp_path / "path.tsv", kind="training").count == 6


def test_a_saved_tree_opens():
    model = he.load(FOLDER / "tree.npz")
    assert list(model) == ["root", "left", "right", "a", "b", "c"]
    assert (model.root, model.scale, model.threshold) == ("root", 1.5456637423493778, None)
    assert model.tree.parents.tolist() == [-1, 0, 0, 1, 1, 2]
    assert model.tree.lengths.tolist() == [0, 1, 2.5, 0.5, 3, 1]
    assert model.tree.slots.tolist() == [0, 0, 1, 1, 2, 1]
    assert model.radius == pytest.approx(5.910034176340997, rel=1e-11)
    assert model["c"] == pytest.approx([111.79825139277924, 111.79377896145681, 0], rel=1e-14)
    assert model.settings.items() >= {"epsilon": 0.1, "weights": "length"}.items()
    assert he.score_tree(model).distortion <= 1.1


def test_an_early_stopped_model_still_knows_its_links():
    model = he.load(FOLDER / "early-stopped.npz")
    assert model.validation.tolist() == [[0, 4], [1, 3]]
    assert model.settings.items() >= {"best_epoch": 0.8, "validation_map": 0.75}.items()


RING = he.Graph.from_rows("abcdefgh", [*range(8), 0, 2], [*range(1, 8), 0, 2, 4])
CHORDS = he.Graph.from_rows("abcdefgh", [1, 0], [3, 4])
CHECKPOINTS = {
    "checkpoint": (
        {"init": "random", "learn_curvature": True, "validation": CHORDS, "patience": 50},
        # The last loss is that of today's engine, which draws other negatives than the writer did.
        (400, 0.001227943104274534, 0.07042037433714637),
    ),
    "checkpoint-adam": (
        {"loss": "distortion", "optimizer": "adam", "batch_size": 16},
        (25, 0.5847363248861714, 1.4509778715397574),
    ),
}


@pytest.mark.parametrize("file", CHECKPOINTS)
def test_a_checkpoint_resumes(file, tmp_path):
    """Three stretches are left, too few for another machine's rounding to grow."""
    options, ending = CHECKPOINTS[file]
    shared = {"epochs": 20, "rate": 0.2, "negatives": 3, "seed": 1, "threads": 1}
    copy = shutil.copyfile(FOLDER / f"{file}.npz", tmp_path / "c.npz")
    model = he.fit(RING, "H2xE1", checkpoint=copy, **shared, **options)
    with np.load(FOLDER / f"{file}.npz") as stored:
        assert np.array_equal(model.losses[:-3], stored["losses"])
    found = len(model.losses), model.losses[-1], model.distance("a", "h")
    assert found == pytest.approx(ending, rel=1e-6)


def test_popularity_opens_and_resumes(tmp_path):
    folder = FOLDER.with_name("format-2")
    model = he.load(folder / "popularity.npz")
    assert (model.space, model.popularity[0]) == (he.Space("H2+pop:6"), 1.0240412754548671)
    scores = model.scores(np.array([3, 0]), np.array([0, 3]))
    assert scores == pytest.approx([0.25007239412053384, 7.274113669575401], rel=1e-12)

    graph = he.Graph.from_rows(
        "abcdef", [1, 2, 3, 3, 4, 4, 5, 5], [0, 0, 1, 0, 1, 0, 2, 0], directed=True
    )
    keys = "loss", "epochs", "rate", "popularity_rate", "negatives", "seed", "threads", "init"
    copy = shutil.copyfile(folder / "checkpoint.npz", tmp_path / "c.npz")
    resumed = he.fit(
        graph, model.space, checkpoint=copy, **{key: model.settings[key] for key in keys}
    )
    assert np.array_equal(resumed.losses[:-3], model.losses[:-3])
    # Today's engine draws other negatives than the writer did, so it ends beside the saved model.
    assert resumed.popularity == pytest.approx(model.popularity, abs=0.005)
    ending = [1.0244621874769957, -2.0936654699921027, -3.266461942523991, -6, -6, -6]
    assert resumed.popularity == pytest.approx(ending, rel=1e-6)


def test_sides_and_labels_open_and_are_kept_from_a_release_that_would_drop_the_sides(tmp_path):
    model = he.load(FOLDER.with_name("format-2") / "two-sided.npz")
    assert (list(model), model.points.tolist()) == (["u1", "u2", "i1"], [[0], [1], [3]])
    assert model.names.sides.tolist() == [False, False, True]
    assert model.names.labels == ("Ann", "", "Tea")
    he.save(model, tmp_path / "again.npz")
    assert read_archive(tmp_path / "again.npz")[0]["version"] == 3


FORMAT_3 = FOLDER.with_name("format-3")
RECORDED = json.loads((FORMAT_3 / "scores.json").read_text("utf-8"))


@pytest.mark.parametrize("kind", RECORDED)
def test_each_model_of_format_3_gives_its_recorded_scores(kind, tmp_path):
    path = FORMAT_3 / f"{kind}.npz"
    if kind == "points-float32":
        packed, path = path.with_suffix(".npz.xz"), tmp_path / path.name
        path.write_bytes(lzma.decompress(packed.read_bytes()))
    model, recorded = he.load(path), RECORDED[kind]
    assert (type(model).__name__, len(model.names)) == (recorded["type"], recorded["nodes"])
    if kind.startswith("points"):
        assert model.points.dtype == (np.float64 if kind == "points" else np.float32)
    if kind == "classifier":
        scores = model.class_probabilities[:8, 0]
    else:
        scores = model.scores_from(np.array([5]))[0, [0, 1, 2, 3, 4, 6, 7, -1]]
    # These run a small network in float32, whose rounding varies with the machine.
    tolerance = 1e-3 if recorded["type"] in ("Blend", "Placer") else 1e-9
    assert scores == pytest.approx(recorded["scores"], abs=tolerance)


def test_a_network_of_format_3_still_places_new_nodes():
    graph = he.read_graph([("a", "b"), ("b", "c")], dict(zip("abc", np.eye(3), strict=True)))
    placed = he.load(FORMAT_3 / "network.npz").applied_to(graph)
    assert placed.distance("a", "c") == pytest.approx(0.8622470369503319, rel=1e-4)


def test_a_checkpoint_of_format_3_resumes_with_the_options_that_fit_chose(tmp_path):
    copy = shutil.copyfile(FORMAT_3 / "checkpoint.npz", tmp_path / "c.npz")
    saved_losses = read_archive(copy)[1]["losses"].copy()
    model = he.fit(RING, "E8+pop", epochs=20, seed=1, threads=1, checkpoint=copy)
    assert np.array_equal(model.losses[:-3], saved_losses)
    assert model.settings.items() >= {"negatives": 10, "rate": 0.5, "pull": 0.01}.items()
    found = model.losses[-1], model.distance("a", "h"), model.popularity[0]
    assert found == pytest.approx((0.1939533865678882, 4.25511032868909, 0.302765119148), rel=1e-6)
