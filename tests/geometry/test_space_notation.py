import numpy as np
import pytest

import hypembed as he
from tests.helpers import random_points


def test_a_product_is_read_factor_by_factor():
    space = he.Space("h2:-4 X s3:0.25xE1@3")
    assert space.factors == (he.Lorentz(2, -4), he.Sphere(3, scale=2), he.Euclidean(1, scale=3))
    assert (space.dimension, space.width) == (6, 8)
    assert he.Space(str(space)) == space


def test_a_bare_sphere_is_sized_for_training_unless_a_radius_gives_the_unit():
    assert he.Space("S2").factors[0].scale == 20
    assert he.Space("S2", radius=0.7).factors == (he.Sphere(2, 1, radius=0.7),)
    assert he.Space(str(he.Space(he.Sphere(2)))).factors[0].scale == 1


def test_a_radius_serves_every_factor_or_each():
    assert [factor.radius for factor in he.Space("H2xS2", 5).factors] == [5, np.pi]
    assert [factor.radius for factor in he.Space("H2xE2", [5, 7]).factors] == [5, 7]


def test_curvature_minus_four_halves_the_distances():
    unit, curved = he.Space("H3"), he.Space("H3:-4")
    points = random_points(unit, 4)
    halved = curved.distance(points[:2] / 2, points[2:] / 2)
    np.testing.assert_allclose(halved, unit.distance(points[:2], points[2:]) / 2)


@pytest.mark.parametrize(
    ("text", "radius", "message"),
    [
        ("Q3", None, "unknown space 'Q3'.*H5"),
        ("H", None, "unknown space"),
        ("H2x", None, "unknown space"),
        ("H0", None, "dimension must be at least 1"),
        ("H99999999", None, "dimension must be at most"),
        ("H2:4", None, "curvature of H must be below 0"),
        ("S2:-1", None, "curvature of S must be above 0"),
        ("E2:1", None, "curvature of E must be 0"),
        ("H2:-1e300", None, "out of range"),
        ("I2xE2", None, "products of E, H and S only"),
        ("H2", -1, "radius must be above 0"),
        ("H2", float("nan"), "radius must be a finite number"),
        ("H2xH2", [1, 2, 3], "one for each"),
        (5, None, "unknown space"),
    ],
)
def test_bad_spaces_are_refused(text, radius, message):
    with pytest.raises(he.InputError, match=message):
        he.Space(text, radius)
