"""Each loss's value on one tuple, and its slope in each pair's dissimilarity."""

import math

from hypembed.arrays import Array
from hypembed.losses import Hinge, Logistic, Loss, MarginRanking, Ramp, SeparableLoss, Softmax
from hypembed.training.compiled.compiling import inlined

SOFTMAX, MARGIN, LOGISTIC, HINGE, RAMP = range(5)
LOSS_CODES: dict[type[Loss], int] = {
    Softmax: SOFTMAX,
    MarginRanking: MARGIN,
    Logistic: LOGISTIC,
    Hinge: HINGE,
    Ramp: RAMP,
}


def loss_parameter(loss: Loss) -> float:
    if isinstance(loss, SeparableLoss):
        return loss.threshold
    return loss.margin if isinstance(loss, MarginRanking) else 0.0


@inlined
def loss_and_slopes(loss: int, parameter: float, values: Array, slopes: Array) -> float:
    """Return the loss of the dissimilarities `values`, the positive first, and fill `slopes`."""
    if loss == SOFTMAX:
        return _softmax(values, slopes)
    if loss == MARGIN:
        return _margin(parameter, values, slopes)
    total = 0.0
    for pair in range(len(values)):
        sign = 1.0 if pair == 0 else -1.0
        term, slope = _term(loss, sign * (values[pair] - parameter))
        total += term
        slopes[pair] = sign * slope
    return total


@inlined
def _softmax(values: Array, slopes: Array) -> float:
    least = values[0]
    for value in values:
        least = min(least, value)
    total = 0.0
    for pair in range(len(values)):
        slopes[pair] = math.exp(least - values[pair])
        total += slopes[pair]
    for pair in range(len(values)):
        slopes[pair] /= -total
    slopes[0] += 1
    return float(values[0] - least + math.log(total))


@inlined
def _margin(margin: float, values: Array, slopes: Array) -> float:
    total = slopes[0] = 0.0
    for pair in range(1, len(values)):
        excess = margin + values[0] - values[pair]
        slopes[pair] = -1.0 if excess > 0 else 0.0
        slopes[0] -= slopes[pair]
        total += max(excess, 0.0)
    return total


@inlined
def _term(loss: int, excess: float) -> tuple[float, float]:
    if loss == LOGISTIC:
        small = math.exp(-abs(excess))
        return max(excess, 0.0) + math.log1p(small), (1.0 if excess > 0 else small) / (1 + small)
    if excess <= -1:
        return 0.0, 0.0
    if loss == RAMP and excess >= 0:
        return 1.0, 0.0
    return excess + 1, 1.0
