"""The largest eigenvalue of a symmetric matrix that is known by its product with a vector."""

import math
from collections.abc import Callable

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

from hypembed.support.arrays import Floats

_POWER_STEPS, _CLOSE_ENOUGH = 40, 1e-4
# The top eigenvalues of a noisy law crowd together, and a tighter tolerance than this takes
# thirty times as long there. Elsewhere the first pass of so many steps already gives many digits.
_TOLERANCE, _LANCZOS_STEPS = 1e-3, 40
# Any positive vector gives a valid bound, so entries can be kept clear of underflow.
_LEAST_ENTRY = 1e-100


def estimate_top(product: Callable[[Floats], Floats], size: int) -> float:
    """Lanczos's estimate, which approaches from below. No guarantee may rest on it."""
    start = np.random.default_rng(0).standard_normal(size)
    matrix = LinearOperator((size, size), product, dtype=np.float64)
    steps = min(size, _LANCZOS_STEPS)
    return float(eigsh(matrix, 1, which="LA", v0=start, ncv=steps, tol=_TOLERANCE)[0][0])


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
