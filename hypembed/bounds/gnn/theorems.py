"""Theorems 4.3 and 4.5 of the paper with their constants, as functions of plain numbers.

Both hold with probability 1 - delta over a uniformly random split, at once for all weights in a
ball that was fixed before the split. `bounds` checks those conditions for a run.
"""

import math
from dataclasses import dataclass

from hypembed.support.errors import InputError, check_count, check_fraction

_ENTROPY_INTEGRAL = 12 * (math.sqrt(math.log(3)) + 1.5 * math.sqrt(math.pi))
_EL_YANIV_PECHYONY = math.sqrt(32 * math.log(4 * math.e) / 3)


@dataclass(frozen=True)
class SplitTerms:
    """The factors through which the numbers of training and test nodes enter the bounds."""

    complexity: float
    imbalance: float
    confidence: float

    @classmethod
    def of(cls, train: int, test: int, delta: float) -> "SplitTerms":
        train, test = check_count("train", train), check_count("test", test)
        nodes, inverse = train + test, 1 / train + 1 / test
        correction = nodes / ((nodes - 0.5) * (1 - 1 / (2 * max(train, test))))
        surprise = -math.log(check_fraction("delta", delta))
        return cls(
            complexity=inverse * math.sqrt(nodes),
            imbalance=_EL_YANIV_PECHYONY * inverse * math.sqrt(min(train, test)),
            confidence=math.sqrt(correction * inverse * surprise / 2),
        )


def loss_gap_bound(
    terms: SplitTerms, *, parameters: int, radius: float, lipschitz: float, initial_loss: float
) -> float:
    """Theorem 4.3: a bound on the test loss less the training loss.

    The paper's equation 28 omits the loss's range from the last two terms, and is false without.
    """
    reach = lipschitz * radius
    complexity = initial_loss + _ENTROPY_INTEGRAL * math.sqrt(parameters) * reach
    loss_range = initial_loss + reach
    return terms.complexity * complexity + loss_range * (terms.imbalance + terms.confidence)


def gradient_gap_bound(
    terms: SplitTerms,
    *,
    parameters: int,
    radius: float,
    smoothness: float,
    exponent: float,
    initial_gradient: float,
) -> float:
    """Theorem 4.5: a bound on the distance between the training and test loss's gradients.

    The confidence term has a factor 2 that the paper's lacks.
    """
    if radius < 1:
        raise InputError(f"Theorem 4.5 needs a radius of at least 1, not {radius:g}")
    largest = smoothness * radius + initial_gradient
    entropy = parameters * (math.log(3 * radius) + 1 / exponent + radius * math.log(3 * math.e))
    entropy += radius * math.log(2)
    chaos = initial_gradient * initial_gradient
    chaos += 24 * math.sqrt(2) * math.e * smoothness * largest * entropy
    complexity = math.sqrt(largest * largest + 2 * chaos)
    return terms.complexity * complexity + largest * (terms.imbalance + 2 * terms.confidence)
