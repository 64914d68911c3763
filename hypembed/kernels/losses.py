"""Each loss and its slopes, for the CPU and CUDA alike.

A kernel sums `negative_term` over a tuple's negatives, and hands the sums to `finish`.
"""

import math

from hypembed.kernels.codes import DISTORTION, LOGISTIC, MARGIN, RAMP, SOFTMAX
from hypembed.kernels.compiling import inlined
from hypembed.kernels.lanes import Numbers
from hypembed.kernels.layout import KernelObjective

# Guards the division for two equal points, with a weight that float32 still holds.
_LEAST_DISTANCE = 1e-20


@inlined
def negative_term(
    loss: int, parameter: float, value: Numbers, positive: Numbers, least: Numbers
) -> tuple[Numbers, Numbers]:
    """A negative's term and its slope, given the positive's dissimilarity and the tuple's least."""
    if loss == SOFTMAX:
        weight = math.exp(least - value)
        return weight, -weight
    excess = positive + parameter - 1 - value if loss == MARGIN else parameter - value
    term, slope = _term(loss, excess)
    return term, -slope


@inlined
def finish(
    loss: int, parameter: float, positive: Numbers, least: Numbers, terms: Numbers, slopes: Numbers
) -> tuple[Numbers, Numbers, Numbers]:
    """The tuple's loss, its slope in the positive, and a multiplier for the negatives' slopes."""
    if loss == SOFTMAX:
        total = terms + math.exp(least - positive)
        return positive - least + math.log1p(total - 1), terms / total, 1 / total
    one = 0.0 * positive + 1
    if loss == MARGIN:
        return terms, -slopes, one
    term, slope = _term(loss, positive - parameter)
    return terms + term, slope, one


@inlined
def thinned(slope: Numbers, faint: float, chance: Numbers) -> Numbers:
    """The slope, unless it is below `faint`: then zero or `faint`, at odds that keep its mean.

    `chance` is uniform in [0, 1). Most negatives are soon so far away that their slope is next to
    nothing, and dropping them saves most writes without biasing the gradient.
    """
    sign = 1.0 * (slope > 0.0) - 1.0 * (slope < 0.0)
    return (abs(slope) > faint * chance) * sign * max(abs(slope), faint)


@inlined
def pair_weight(objective: KernelObjective, slope: Numbers, value: Numbers) -> Numbers:
    """What multiplies the gradient from `measure`, given the slope in the pair's dissimilarity."""
    if objective.root:
        return slope / max(value, _LEAST_DISTANCE)
    return objective.gradient_factor * slope


@inlined
def _term(loss: int, excess: Numbers) -> tuple[Numbers, Numbers]:
    """The cost and the slope of a pair that lies `excess` on the wrong side."""
    above = 1.0 * (excess > 0.0)
    if loss == LOGISTIC:
        small = math.exp(-abs(excess))
        return above * excess + math.log1p(small), max(above, small) / (1 + small)
    if loss == DISTORTION:
        return abs(excess), above - 1.0 * (excess < 0.0)
    hinge, slope = max(excess + 1, 0.0), 1.0 * (excess > -1.0)
    if loss == RAMP:
        return min(hinge, 1.0), slope * (excess < 0.0)
    return hinge, slope
