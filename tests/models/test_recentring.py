import numpy as np
import pytest

import hypembed as he
from tests.helpers import random_points


@pytest.mark.parametrize("text", ["H2", "H3:-4", "E2@3", "S2:1", "S1", "H2xS2:1xE1", "H2+pop"])
def test_recentring_keeps_every_score(text, tmp_path):
    space, rows = he.Space(text, 2.5), np.arange(30)
    popularity = np.linspace(-1, 1, 30) if space.has_popularity else None
    points = random_points(space, 30, 2.0)
    model = he.Embedding(rows.tolist(), points, space, {"seed": 3}, popularity=popularity)
    he.save(he.recenter(model, 7), tmp_path / "model.npz")
    centred = he.load(tmp_path / "model.npz")
    np.testing.assert_allclose(centred.scores_from(rows), model.scores_from(rows), atol=1e-10)
    radii = centred.space.radii(centred.points)
    assert radii[7].max() < 1e-12
    assert (radii <= [factor.radius * (1 + 1e-12) for factor in centred.space.factors]).all()
    assert centred.settings["seed"] == 3


def on_rays(radii, angles):
    vectors = np.column_stack([np.cos(angles), np.sin(angles)]) * np.array(radii)[:, None]
    return he.Embedding(range(len(radii)), he.Space("H2").from_tangent(vectors), "H2")


def test_near_neighbours_far_from_the_origin_keep_their_distances():
    model = on_rays([19, 19, 18.5, 0], [1, 1 + 1e-8, 1 - 2e-8, 0])
    expected = model.distance_matrix()
    np.testing.assert_allclose(he.recenter(model, 0).distance_matrix(), expected, atol=1e-6)


def test_what_cannot_keep_its_distances_is_refused():
    with pytest.raises(he.InputError, match="choose a more central node"):
        he.recenter(on_rays([15, 15], [0, 3]), 0)
    with pytest.raises(he.InputError, match="would change the scores"):
        he.recenter(he.Embedding("ab", np.eye(2), "I2"), "a")
    with pytest.raises(he.InputError, match="as its root"):
        he.recenter(he.embed_tree("tree:2,2", 0.1), 0)


def test_export_centres_on_a_node(run, tmp_path):
    model, table = tmp_path / "model.npz", tmp_path / "points.npy"
    he.save(on_rays([1, 2, 3], [0, 1, 2]), model)
    assert run("export", model, table, "--center", 2, "--coordinates", "poincare").status == 0
    np.testing.assert_allclose(np.load(table)[2], 0, atol=1e-12)
    refusal = run("export", model, table, "--center", 2, "--coordinates", "tangent")
    assert "drop --center" in refusal.err
