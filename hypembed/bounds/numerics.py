"""Safe rounding, and the search for a least sample size."""

import math
from collections.abc import Callable

import numpy as np

MOST_SAMPLES = 10**300

# Well above the rounding of any formula here, and well below any digit that is printed.
_SLACK = 1e-10
_LARGEST_LOG = math.log(np.finfo(float).max)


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
