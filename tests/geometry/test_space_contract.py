"""One contract for every space, in NumPy, in torch and in both engines."""

import numpy as np
import pytest
import torch

import hypembed as he
from hypembed.geometry.contract import check_factor
from hypembed.geometry.notation import GEOMETRIES
from tests import oracle
from tests.helpers import ENGINES, one_step, random_points

SPACES = ["E1", "E3@2", "H1", "H2", "H5:-4", "H3@3", "S1:1", "S2:1", "S3", "I3", "I2@2"]
SPACES += ["H2:-4xS3:0.25", "E2xH2xH3"]
# A new geometry enters by itself, and fails here until the oracle has its formula.
SPACES += [f"{letter}3" for letter in GEOMETRIES if not any(letter in text for text in SPACES)]
STATED_ERROR = 1e-4


@pytest.fixture(params=SPACES)
def space(request):
    """The space at the largest radius that it calls accurate."""
    factors = he.Space(request.param).factors
    return he.Space([factor.with_radius(factor.accurate_radius) for factor in factors])


def near_neighbors(space, share, seed):
    """Two points about half a unit apart, at `share` of the accurate radius."""
    generator, first, second = np.random.default_rng(seed), [], []
    for factor in space.factors:
        direction, aside = generator.normal(size=(2, factor.dimension))
        direction /= np.linalg.norm(direction)
        aside -= (aside @ direction) * direction
        radius = share * factor.unit_accurate_radius - 0.3
        circle = {"H": np.sinh, "S": np.sin}.get(factor.letter, float)(radius)
        turned = direction + 0.3 * aside / max(circle, 1)
        first.append(factor.scale * radius * direction)
        second.append(factor.scale * (radius - 0.3) * turned / np.linalg.norm(turned))
    return space.from_tangent(np.array([np.concatenate(first), np.concatenate(second)]))


def tolerance(space, share):
    return max(factor.scale for factor in space.factors) * (STATED_ERROR if share == 1 else 1e-5)


@pytest.mark.parametrize("share", [0.4, 1])
def test_distances_of_near_neighbors_far_out(space, share):
    for seed in range(10):
        points = near_neighbors(space, share, seed)
        expected = pytest.approx(
            float(oracle.dissimilarity(space, *points)), abs=tolerance(space, share), rel=0
        )
        assert space.dissimilarity(*points) == expected
        assert space.dissimilarity(*torch.tensor(points)).item() == expected
        assert he.Embedding("ab", points, space).neighbors("a")[0].distance == expected


def test_each_factor_passes_the_check_that_users_run(space):
    for factor in space.factors:
        assert check_factor(factor) is None
        assert check_factor(factor.with_radius(0.01)) is None


def test_the_plain_lorentz_formula_fails_that_test():
    space = he.Space("H2", radius=25)
    x, y = near_neighbors(space, 1, seed=0)
    plain = np.arccosh(max(x[0] * y[0] - x[1:] @ y[1:], 1))
    assert abs(plain - oracle.dissimilarity(space, x, y)) > 0.1


def test_distances_of_random_points(space):
    first, second = random_points(space, 5), random_points(space, 5, seed=1)
    expected = [[float(oracle.dissimilarity(space, x, y)) for y in second] for x in first]
    every_pair = space.measure_every_pair(space.to_chart(first), space.to_chart(second))
    np.testing.assert_allclose(every_pair, expected, rtol=1e-12)
    np.testing.assert_allclose(space.dissimilarity(first[:, None], second), expected, rtol=1e-12)


@pytest.mark.parametrize("share", [0.4, 1])
def test_gradients_of_near_neighbors_far_out(space, share):
    first, second = near_neighbors(space, share, seed=1)
    leaf = torch.tensor(first, requires_grad=True)
    space.dissimilarity(leaf, torch.tensor(second)).backward()
    found, expected = leaf.grad.numpy(), oracle.partials(space, first, second)
    for factor, at in space.columns():
        if factor.letter == "S":
            found[at] -= (found[at] @ first[at]) * first[at]
    error = oracle.riemannian_norm(space, first, found - expected)
    assert error < 1e-3 * oracle.riemannian_norm(space, first, expected)


def pulled_together(engine, space, points, rate, squared=False):
    """One step on the dissimilarity of two points: a hinge that only the positive pair feels."""
    options = {"loss": "hinge", "threshold": -1e12, "squared": squared}
    return one_step(engine, space, points, [(0, 1), (0, 1)], rate, **options)[0]


@pytest.mark.slow
@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("share", [0.4, 1])
def test_steps_follow_the_geodesic_far_out(space, engine, share):
    if not space.has_distance:
        share = 1e-5  # The gradient is as long as the point, and a long step would be cut.
    points = near_neighbors(space, share, seed=2)
    moved = pulled_together(engine, space, points, rate=0.1)
    for own, other in ((0, 1), (1, 0)):
        expected = oracle.descend(space, points[own], points[other], 0.1)
        if space.has_distance:
            assert oracle.dissimilarity(space, moved[own], expected) < 3 * tolerance(space, share)
        else:
            np.testing.assert_allclose(moved[own], expected, rtol=1e-12)


@pytest.mark.parametrize("share", [0, 1])
@pytest.mark.parametrize("squared", [False, True])
def test_equal_points_have_no_distance_and_no_gradient(space, share, squared):
    point = near_neighbors(space, 1, 0)[0] if share else random_points(space, 1, spread=0)[0]
    leaf = torch.tensor(point, requires_grad=True)
    value = space.dissimilarity(leaf, torch.tensor(point), squared=squared)
    value.backward()
    assert torch.isfinite(leaf.grad).all()
    if space.has_distance:
        assert value == 0
        assert not leaf.grad.any()
        for engine in ENGINES:
            moved = pulled_together(engine, space, np.array([point, point]), 0.1, squared)
            assert space.distance(moved, point).max() < tolerance(space, 1)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("length", [0, 1e-12, 50, 800])
def test_steps_of_any_length_stay_finite_and_inside(space, engine, length):
    for points in (near_neighbors(space, 1, seed=3), random_points(space, 2)):
        options = {"loss": "margin", "margin": 1e30, "squared": False}
        moved, _ = one_step(engine, space, points, [(0, 0), (0, 1)], length, **options)
        assert np.isfinite(space.dissimilarity(*moved))
        radii = np.array([factor.radius for factor in space.factors])
        assert np.all(space.radii(moved) <= radii * (1 + 1e-5))


@pytest.mark.parametrize("engine", ENGINES)
def test_antipodes(engine):
    space, points = he.Space("S2:1"), np.array([[0.6, 0.8, 0.0], [-0.6, -0.8, 0.0]])
    leaf = torch.tensor(points, requires_grad=True)
    distance = space.distance(leaf[0], leaf[1])
    distance.backward()
    assert distance.item() == np.pi
    assert torch.isfinite(leaf.grad).all()
    assert np.isfinite(pulled_together(engine, space, points, 0.1)).all()


def test_tangent_vectors_measure_the_radius_and_invert(space):
    vectors = 0.3 * np.random.default_rng(0).normal(size=(6, space.dimension))
    points, origin = space.from_tangent(vectors), space.from_tangent(0 * vectors)
    np.testing.assert_allclose(space.to_tangent(points), vectors, atol=1e-12)
    np.testing.assert_allclose(space.from_chart(space.to_chart(points)), points, atol=1e-12)
    if space.has_distance:
        np.testing.assert_allclose(space.distance(points, origin), np.linalg.norm(vectors, axis=1))


def test_confining_moves_only_the_points_outside(space):
    small = he.Space(space, radius=0.5)
    points = random_points(space, 50, spread=0.4)
    confined = small.from_chart(small.confine(small.to_chart(points)))
    np.testing.assert_allclose(small.radii(confined), np.minimum(space.radii(points), 0.5))


def test_training_refuses_a_radius_past_the_accurate_one(space):
    if all(factor.letter == "S" for factor in space.factors):
        assert he.Space(space, radius=1e6) == space
        return
    radii = [1.01 * factor.accurate_radius for factor in space.factors]
    problem = he.Problem("karate", space, radius=radii)
    with pytest.raises(he.InputError, match="accurate in float64"):
        he.fit(problem)
