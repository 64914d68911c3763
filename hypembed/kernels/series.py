"""`math.exp`, `math.log1p` and `math.atan2` on lanes, by series that are exact to rounding."""

import math

from hypembed.kernels.compiling import inlined
from hypembed.kernels.lanes import (
    Numbers,
    binary_exponent,
    extend_binary,
    extend_unary,
    nearest_whole,
    power_of_two,
)

_EXP = tuple(1 / math.factorial(power) for power in range(14))
_ARTANH_RATIO = tuple(1 / (2 * power + 1) for power in range(10))
_ARCTAN_RATIO = tuple((-1) ** power / (2 * power + 1) for power in range(12))
_LN2 = math.log(2)
# Below this the result is taken as zero, since products of it would be subnormal, and slow.
_LEAST_EXPONENT = -300.0


@inlined
def polynomial(coefficients: tuple[float, ...], value: Numbers) -> Numbers:
    """An even number of terms, lowest first. Two chains, in the square, halve the latency."""
    square, last = value * value, len(coefficients) - 1
    total = coefficients[last] * value + coefficients[last - 1]
    for power in range(last - 2, 0, -2):
        total = total * square + (coefficients[power] * value + coefficients[power - 1])
    return total


@inlined
def _exp(value: Numbers) -> Numbers:
    """For values up to 700."""
    bounded = max(value, _LEAST_EXPONENT)
    twos = nearest_whole(bounded * (1 / _LN2))
    return polynomial(_EXP, bounded - twos * _LN2) * power_of_two(twos) * (value > _LEAST_EXPONENT)


@inlined
def _log1p(value: Numbers) -> Numbers:
    """For values from 0. 1 + value = 2^twos (1 + rest), and `rest` is never rounded against 1."""
    twos = binary_exponent((1 + value) * math.sqrt(2))
    shrink = power_of_two(-twos)
    rest = value * shrink + (shrink - 1)
    ratio = rest / (2 + rest)
    return twos * _LN2 + 2 * ratio * polynomial(_ARTANH_RATIO, ratio * ratio)


@inlined
def _atan2(rise: Numbers, run: Numbers) -> Numbers:
    """In the first quadrant. The angle is halved three times, to where the series is quick."""
    for _ in range(3):
        run = run + math.sqrt(rise * rise + run * run)
    tangent = rise / run
    return 8 * tangent * polynomial(_ARCTAN_RATIO, tangent * tangent)


extend_unary(math.exp, _exp)
extend_unary(math.log1p, _log1p)
extend_binary(math.atan2, _atan2)
