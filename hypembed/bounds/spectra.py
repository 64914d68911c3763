"""The largest eigenvalue of a symmetric matrix that is known by its product with a vector."""

import math
from collections.abc import Callable

import numpy as np

from hypembed.support.arrays import Floats

_LANCZOS_STEPS, _POWER_STEPS = 60, 40
_SETTLED, _CLOSE_ENOUGH = 1e-12, 1e-4
# Any positive vector gives a valid bound, so entries can be kept clear of underflow.
_LEAST_ENTRY = 1e-100


def estimate_top(product: Callable[[Floats], Floats], size: int) -> float:
    """Lanczos's estimate, which approaches from below. No guarantee may rest on it."""
    vector = np.random.default_rng(0).standard_normal(size)
    vector /= np.linalg.norm(vector)
    previous, diagonal, beside, top = np.zeros(size), [], [0.0], -math.inf
    for _ in range(min(size, _LANCZOS_STEPS)):
        image = product(vector) - beside[-1] * previous
        diagonal.append(float(vector @ image))
        last, top = top, float(np.linalg.eigvalsh(np.diag(diagonal) + np.diag(beside[1:], -1))[-1])
        image -= diagonal[-1] * vector
        beside.append(float(np.linalg.norm(image)))
        if min(top - last, beside[-1]) <= _SETTLED * abs(top):
            break
        previous, vector = vector, image / beside[-1]
    return top


def bound_top(product: Callable[[Floats], Floats], size: int, goal: float) -> float:
    """A proved upper value for a matrix A with no negative entry.

    Every positive x gives one, max (Ax)ᵢ / xᵢ (Collatz and Wielandt), and power iteration
    improves x. It stops early on coming close to `goal`, below which nothing is to be had.
    """
    vector, bound = np.ones(size), math.inf
    for _ in range(_POWER_STEPS):
        image = product(vector)
        bound = min(bound, float((image / vector).max()))
        if bound <= goal * (1 + _CLOSE_ENOUGH) or not image.any():
            break
        vector = np.maximum(image / image.max(), _LEAST_ENTRY)
    return bound
