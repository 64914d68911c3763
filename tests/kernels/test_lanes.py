"""The vectorised arithmetic against NumPy, and so too the compiled distances."""

import math

import numba
import numpy as np
import pytest

import hypembed as he
from hypembed.kernels.distances import DistanceTable
from hypembed.kernels.lanes import LANES, load, store
from tests import oracle
from tests.helpers import random_points


@numba.njit
def _apply(first, second, results):
    for at in range(0, len(first), LANES):
        x, y = load(first, at), load(second, at)
        store(results[0], at, math.exp(-x))
        store(results[1], at, math.log1p(x))
        store(results[2], at, math.atan2(x, y))
        store(results[3], at, (x > y) * max(x, 2) - abs(min(-y, -1.0)) / 3)


@pytest.mark.slow
def test_series_are_exact_to_rounding():
    generator = np.random.default_rng(0)
    x, y = 10 ** generator.uniform(-20, 25, size=(2, 8000))
    x[:4000], y[:4000] = generator.uniform(0, 4, size=(2, 4000))
    x[0] = y[1] = 0
    results = np.zeros((4, 8000))
    _apply(x, y, results)
    # The exponent's own rounding is amplified by its size.
    np.testing.assert_allclose(results[0], np.exp(-x), rtol=5e-14, atol=1e-130)
    np.testing.assert_allclose(results[1], np.log1p(x), rtol=1e-15)
    np.testing.assert_allclose(results[2], np.arctan2(x, y), rtol=2e-15)
    np.testing.assert_allclose(results[3], (x > y) * np.maximum(x, 2) - np.maximum(y, 1) / 3, 1e-12)


@pytest.mark.parametrize("text", ["E1", "E20@2", "H2", "H10:-4", "S3", "I9", "H2xS2:1xE3"])
def test_compiled_distances_are_numpys(text):
    space, rows = he.Space(text), np.array([1030, 0, 7, 7])
    chart = space.to_chart(random_points(space, 1031, spread=2))
    expected = space.measure_every_pair(chart[rows], chart)
    np.testing.assert_allclose(DistanceTable(space, chart).rows(rows), expected, 1e-11, 1e-13)


def test_compiled_distances_hold_for_near_neighbors_far_out():
    space, angles = he.Space("H2", radius=25), 1 + np.array([0, 1e-11])
    points = space.from_tangent(25 * np.stack([np.cos(angles), np.sin(angles)], axis=1))
    found = DistanceTable(space, space.to_chart(points)).rows(np.array([0]))[0]
    assert found == pytest.approx([0, float(oracle.dissimilarity(space, *points))], abs=1e-4)
