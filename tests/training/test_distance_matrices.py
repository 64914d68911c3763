"""Training on a distance matrix."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import hypembed as he
from tests.helpers import random_points

PLANE = np.random.default_rng(0).normal(size=(30, 2)) * [3, 1]
FLAT = cdist(PLANE, PLANE)


def error(model, matrix):
    pairs = np.triu_indices(len(matrix), 1)
    return np.abs(model.distance_matrix()[pairs] / matrix[pairs] - 1).mean()


@pytest.mark.parametrize("unit", [1e-3, 4e3])
@pytest.mark.parametrize("truth", ["E2", "H2:-4", "S2:1"])
@pytest.mark.slow
def test_a_bare_space_finds_the_distances_and_the_curvature_in_any_unit(truth, unit):
    space = he.Space(truth)
    matrix = unit * he.Embedding(range(30), random_points(space, 30), space).distance_matrix()
    model = he.fit(matrix, truth[:2], epochs=100)
    assert error(model, matrix) < 0.01
    curvature = model.space.factors[0].curvature * unit**2
    assert curvature == pytest.approx(space.factors[0].curvature, rel=0.05)


@pytest.mark.parametrize("truth", ["H2:-4", "S2:1"])
@pytest.mark.slow
def test_the_command_finds_the_unit_and_the_curvature_too(truth, run, tmp_path):
    space = he.Space(truth)
    matrix = 4e3 * he.Embedding(range(30), random_points(space, 30), space).distance_matrix()
    source, out = tmp_path / "matrix.npy", tmp_path / "model.npz"
    np.save(source, matrix)
    outcome = run("embed", source, "--space", truth[:2], "--epochs", "100", "--out", out)
    assert "warning" not in outcome.err
    assert error(he.load(out), matrix) < 0.01
    assert "--distortion scores" in run("evaluate", out, source).err


def test_a_written_curvature_is_kept_and_is_in_the_matrix_unit():
    space = he.Space("H2@50")
    points = space.from_tangent(50 * PLANE / 2)
    matrix = he.Embedding(range(30), points, space).distance_matrix()
    model = he.fit(matrix, "H2@50", epochs=100)
    assert model.space == space
    assert error(model, matrix) < 0.01


def test_flat_points_are_in_the_matrix_unit_and_start_from_classical_scaling():
    model = he.fit(1e6 * FLAT, "E2", epochs=30)
    assert str(model.space) == "E2"
    assert np.linalg.norm(model[0] - model[1]) == pytest.approx(1e6 * FLAT[0, 1], rel=0.02)
    assert he.distortion(he.fit(FLAT, "E2", epochs=0), FLAT).mean < 0.01


def test_entries_count_as_given_where_a_detour_is_shorter():
    matrix = he.read_graph(np.array([[0, 1, 4], [1, 0, 1], [4, 1, 0]]), weights="length")
    line = he.Embedding(range(3), [[0], [1], [2]], "E1")
    assert he.distortion(line, matrix, scale=1).mean == pytest.approx(0.5 / 3)
    assert np.mean(he.fit(matrix, "E1").losses[-10:]) == pytest.approx(8 / 6, rel=0.1)


@pytest.mark.parametrize("options", [{}, {"squared": True}, {"space": "H2"}])
def test_short_distances_are_matched_beside_long_ones(options):
    points = PLANE + 2000 * (np.arange(30) % 2)[:, None]
    matrix = cdist(points, points)
    assert error(he.fit(matrix, **{"space": "E2", "epochs": 100} | options), matrix) < 0.02


def test_short_distances_are_matched_in_a_table_with_gaps():
    points = PLANE + 2000 * (np.arange(30) % 2)[:, None]
    matrix = cdist(points, points)
    heads, tails = (ends[5:] for ends in np.triu_indices(30, 1))
    table = he.Graph.from_rows(range(30), heads, tails, matrix[heads, tails], weights="length")
    model = he.fit(table, "E2", loss="distortion", law="edges", epochs=100)
    assert he.distortion(model, matrix).mean < 0.02


def test_near_twins_do_not_spoil_the_other_distances():
    points = np.vstack([PLANE, PLANE[:5] + 1e-7])
    model = he.fit(cdist(points, points), "E2", epochs=50)
    assert error(model, FLAT) < 0.02


@pytest.mark.parametrize("space", ["E2", "H2xE1", "E2+pop"])
@pytest.mark.slow
def test_a_model_of_a_matrix_is_saved_resumed_and_extended_in_its_unit(space, tmp_path):
    matrix = 500 * FLAT
    he.save(he.fit(matrix[:25, :25], space, epochs=50), tmp_path / "model.npz")
    model = he.load(tmp_path / "model.npz")
    again = he.fit(matrix[:25, :25], model.space, init=model, epochs=0)
    np.testing.assert_allclose(again.scores_from(np.arange(25)), model.scores_from(np.arange(25)))
    grown = he.extend(model, matrix, epochs=50)
    np.testing.assert_array_equal(grown.points[:25], model.points)
    np.testing.assert_allclose(grown.scores_from(np.arange(25, 30))[:, :25], matrix[25:, :25], 0.2)


def test_the_law_of_edges_keeps_the_unit_too():
    assert error(he.fit(FLAT, "E2", loss="distortion", law="edges", epochs=30), FLAT) < 0.01


@pytest.mark.parametrize("measured_rows", [60, 20])
@pytest.mark.slow
def test_a_table_with_gaps_starts_well_enough_to_find_a_hyperbolic_disc(measured_rows):
    generator, space = np.random.default_rng(0), he.Space("H2")
    angles, radii = generator.uniform(0, 2 * np.pi, 60), generator.uniform(3, 5, 60)
    points = space.from_tangent(radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)]))
    matrix = he.Embedding(range(60), points, space).distance_matrix()
    heads, tails = np.nonzero(np.triu(generator.random((60, 60)) < 0.85, 1)[:measured_rows])
    lengths = matrix[heads, tails]
    table = he.Graph.from_rows(range(60), heads, tails, lengths, weights="length")
    scaled = he.Lorentz(2, scale=4 / lengths.mean())
    errors = {
        init: he.distortion(
            he.fit(table, scaled, loss="distortion", law="edges", epochs=40, init=init), matrix
        ).mean
        for init in ("auto", "random")
    }
    assert errors["auto"] < 0.05 < errors["random"]


@pytest.mark.slow
def test_compare_takes_a_matrix_as_it_is():
    comparison = he.compare(FLAT, ["E2", "E1"], seeds=2, epochs=3, threads=1, progress=False)
    assert (comparison.settings["protocol"], comparison.best) == ("distortion", "E2")


def test_a_unit_that_no_curvature_suits_is_refused():
    with pytest.raises(he.InputError, match="another unit"):
        he.fit(1e7 * FLAT, "H2")
