"""What other tools take from a model: tangent coordinates, and distances in bulk."""

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse
from scipy.spatial.distance import pdist

import hypembed as he
from hypembed.geometry.centres import blended, mean_point, points_from, tangent_from
from hypembed.models import placement
from tests import oracle
from tests.helpers import SPACES, random_points

METRIC_SPACES = [space for space in SPACES if he.Space(space).has_distance]


def model_in(space, count=12):
    space = he.Space(space)
    return he.Embedding([f"n{row}" for row in range(count)], random_points(space, count), space)


@pytest.mark.parametrize("space", METRIC_SPACES)
def test_tangent_coordinates_are_drawn_round_the_nodes_mean(space):
    model = model_in(space)
    vectors, mean = model.to_numpy(coordinates="tangent"), mean_point(model.space, model.points)
    lengths = [float(oracle.dissimilarity(model.space, mean, point)) for point in model.points]
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), lengths, rtol=1e-9)
    np.testing.assert_allclose(vectors.mean(axis=0), 0, atol=1e-7)
    # Laid back into the space they have the same distances, so the angles are right too.
    again = he.Embedding(model.names, model.space.from_tangent(vectors), model.space)
    np.testing.assert_allclose(again.distance_matrix(), model.distance_matrix(), atol=1e-9)


def test_a_small_cluster_far_from_the_origin_keeps_its_shape():
    radii, angles = 18 + np.array([0, 0.05, -0.04, 0.02]), 0.7 + 1e-9 * np.array([0, 1, -2, 3])
    vectors = radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    model = he.Embedding("abcd", he.Space("H2").from_tangent(vectors), "H2")
    distances = model.distance_matrix()[np.triu_indices(4, 1)]
    np.testing.assert_allclose(pdist(model.to_numpy(coordinates="tangent")), distances, rtol=1e-3)
    assert pdist(vectors) != pytest.approx(distances, rel=0.1)


@pytest.mark.parametrize("space", METRIC_SPACES)
def test_tangent_vectors_lead_back_to_points_on_the_far_side_of_the_ball(space):
    model = model_in(space)
    ball, points = model.occupied, model.points
    vectors = tangent_from(ball, points[0], points)
    np.testing.assert_allclose(points_from(ball, points[0], vectors), points, atol=1e-9)


def test_an_average_of_far_points_stays_as_far_out():
    vectors, weights = np.array([[10.0, 0, 10, 0], [0, 10, 0, 10]]), sparse.csr_array([[2.0, 2]])
    expected = [[50**0.5, 50**0.5, 5, 5]]
    np.testing.assert_allclose(blended(he.Space("H2xE2"), vectors, weights), expected)


def test_a_cluster_round_the_spheres_far_pole_stays_together():
    points = np.array([[-1, 0, 0], [-0.8, 0.6, 0], [-0.8, -0.6, 0]])
    vectors = he.Embedding("abc", points, "S2:1").to_numpy(coordinates="tangent")
    np.testing.assert_allclose(pdist(vectors), np.arccos(0.8) * np.array([1, 1, 2]))


def test_tangent_coordinates_are_exported(run, tmp_path):
    for model in (model_in("H2xS2"), he.embed_tree("tree:2,2", scale=1)):
        he.save(model, tmp_path / "model.npz")
        arguments = (tmp_path / "model.npz", tmp_path / "out.csv", "--coordinates", "tangent")
        assert run("export", *arguments).status == 0
        floats = he.Embedding(model.names, model.points, model.space)
        written = pd.read_csv(tmp_path / "out.csv", index_col=0)
        np.testing.assert_allclose(written, floats.to_numpy(coordinates="tangent"), atol=1e-12)
    with pytest.raises(he.InputError, match="use to_torch"):
        floats.to_geoopt(coordinates="tangent")


@pytest.mark.parametrize("space", SPACES)
def test_tangent_maps_have_true_gradients_even_at_the_origin(space):
    space = he.Space(space)
    vectors = np.outer([0, 1e-12, 0.5], np.sin(1 + np.arange(space.dimension)))
    points = space.from_tangent(vectors)
    for function, given in ((space.from_tangent, vectors), (space.to_tangent, points)):
        tensor = torch.tensor(given, requires_grad=True)
        np.testing.assert_allclose(function(tensor).detach(), function(given), atol=1e-14)
        assert torch.autograd.gradcheck(function, tensor, fast_mode=True)
    single = torch.tensor(vectors, dtype=torch.float32, requires_grad=True)
    space.to_tangent(space.from_tangent(single)).sum().backward()
    np.testing.assert_allclose(single.grad, 1, rtol=1e-5)


def test_a_vector_of_the_wrong_width_is_refused():
    with pytest.raises(he.InputError, match="has 2 columns, not 3"):
        he.Space("H2").from_tangent(np.zeros((4, 3)))


@pytest.mark.parametrize("space", ["H2xS2", "I3", "tree"])
def test_distances_in_bulk_are_those_of_single_pairs(space, monkeypatch):
    monkeypatch.setattr(placement, "_NUMBERS_PER_BLOCK", 40)
    model = he.embed_tree("tree:4,2") if space == "tree" else model_in(space, 21)
    names = list(model.names)
    rows = [names[row] for row in (5, 0, 5, 20)]
    expected = np.array([[model.distance(row, column) for column in names] for row in rows])
    close = np.testing.assert_allclose
    close(model.distances(np.repeat(rows, 21), names * 4), expected.ravel(), atol=1e-12)
    close(model.distance_matrix()[[5, 0, 5, 20]], expected, atol=1e-12)
    close(model.distance_matrix(rows), expected[:, [5, 0, 5, 20]], atol=1e-12)
    close(model.distance_matrix(rows, names[:0:-19]), expected[:, :0:-19], atol=1e-12)
    assert model.distance_matrix([], rows).shape == model.distance_matrix(rows, []).shape[::-1]


def test_distances_in_bulk_refuse_what_they_cannot_give():
    model = model_in("E3")
    assert model.distances("n1", "n2") == [model.distance("n1", "n2")]
    with pytest.raises(he.InputError, match="2 nodes cannot be paired with 1"):
        model.distances(["n1", "n2"], ["n3"])
    with pytest.raises(he.InputError, match="name fewer nodes"):
        model.distance_matrix(["n1"] * 400_000)


def test_popularity_stays_out_of_coordinates_and_distances():
    plain = model_in("H2")
    popular = he.Embedding(plain.names, plain.points, "H2+pop", popularity=np.arange(12))
    for give in (he.Embedding.distance_matrix, lambda one: one.to_numpy(coordinates="tangent")):
        np.testing.assert_array_equal(give(popular), give(plain))


def test_recentring_only_turns_the_tangent_coordinates():
    plain = model_in("H2xS2xE1")
    model = he.Embedding(plain.names, plain.points, "H2xS2xE1+pop", popularity=np.arange(12))
    before, after = (
        one.to_numpy(coordinates="tangent") for one in (model, he.recenter(model, "n3"))
    )
    np.testing.assert_allclose(pdist(after), pdist(before), rtol=1e-6)
