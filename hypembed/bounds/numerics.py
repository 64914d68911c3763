"""Safe rounding, searches, and the largest eigenvalue of a matrix."""

import math
from collections.abc import Callable

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

from hypembed.support.arrays import Floats

MOST_SAMPLES = 10**300

# Well above the rounding of any formula here, and well below any digit that is printed.
_SLACK = 1e-10
_LARGEST_LOG = math.log(np.finfo(float).max)
_POWER_STEPS = 40
_CLOSE_ENOUGH = 1e-4
# The top eigenvalues of a noisy law crowd together, and a tighter tolerance than this takes
# thirty times as long there. Elsewhere the first pass of Lanczos steps already gives many digits.
_TOLERANCE = 1e-3
_LANCZOS_STEPS = 40
# Any positive vector gives a valid bound, so entries can be kept clear of underflow.
_LEAST_ENTRY = 1e-100


def rounded_up(value: float) -> float:
    """A computed value, raised past any rounding error in it."""
    return float(value + abs(value) * _SLACK)


def rounded_down(value: float) -> float:
    return -rounded_up(-value)


def from_log(log_value: float) -> float:
    """The exponential, which is infinite where `math.exp` would raise."""
    return math.exp(log_value) if log_value < _LARGEST_LOG else math.inf


def least_count(suffices: Callable[[int], bool], most: int = MOST_SAMPLES) -> int | None:
    """The least count from 1 to `most` that suffices, given that every greater one does too."""
    low, high = 0, 1
    while not suffices(high):
        if high == most:
            return None
        low, high = high, min(most, max(2, high * high))
    while high - low > 1:
        middle = math.isqrt(low * high) if high > 4 * low else (low + high) // 2
        low, high = (low, middle) if suffices(middle) else (middle, high)
    return high


def kl_inverse(mean: float, budget: float) -> float:
    """The largest p with kl(mean || p) <= budget, rounded up."""
    low, high = mean, 1.0
    while low < (middle := (low + high) / 2) < high:
        low, high = (middle, high) if _kl(mean, middle) <= budget else (low, middle)
    return min(rounded_up(high), 1.0)


def _kl(first: float, second: float) -> float:
    """kl(first || second), for `second` strictly between 0 and 1."""
    heads = first * math.log(first / second) if first > 0 else 0.0
    tails = (1 - first) * (math.log1p(-first) - math.log1p(-second)) if first < 1 else 0.0
    return heads + tails


def estimate_top(product: Callable[[Floats], Floats], size: int) -> float:
    """Lanczos's estimate of the top eigenvalue. It comes from below, so it proves nothing."""
    start = np.random.default_rng(0).standard_normal(size)
    matrix = LinearOperator((size, size), product, dtype=np.float64)
    steps = min(size, _LANCZOS_STEPS)
    return float(eigsh(matrix, 1, which="LA", v0=start, ncv=steps, tol=_TOLERANCE)[0][0])


def bound_top(product: Callable[[Floats], Floats], size: int, goal: float) -> float:
    """An upper bound on the top eigenvalue of a matrix A with no negative entry.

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
