"""Theorems 4.3 and 4.5 of the paper as functions of plain numbers, and their rates under SGD.

Both hold with probability 1 - delta over a uniformly random split, at once for all weights in a
ball that was fixed before the split. `gnn.gap_bounds` checks those conditions for a run.
"""

import math
from dataclasses import dataclass

from hypembed.support.errors import (
    InputError,
    check_count,
    check_finite,
    check_fraction,
    check_positive,
)
from hypembed.support.results import Result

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
        nodes = train + test
        inverse = 1 / train + 1 / test
        correction = nodes / ((nodes - 0.5) * (1 - 1 / (2 * max(train, test))))
        log_confidence = -math.log(check_fraction("delta", delta))
        return cls(
            complexity=inverse * math.sqrt(nodes),
            imbalance=_EL_YANIV_PECHYONY * inverse * math.sqrt(min(train, test)),
            confidence=math.sqrt(correction * inverse * log_confidence / 2),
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


@dataclass(frozen=True)
class Rates(Result):
    """The expressions inside the paper's O(...), whose constant factors are unknown.

    Compare them between step counts or sizes, never with a measured gap.

    Attributes:
        loss_gap: Theorem 4.3.
        gradient_gap: Theorem 4.5.
        optimization: The term that Corollary 4.9 adds, under the Polyak-Lojasiewicz condition.
    """

    loss_gap: float
    gradient_gap: float
    optimization: float

    _derived = ("excess_test_loss",)

    @property
    def excess_test_loss(self) -> float:
        """Corollary 4.9: the test loss above the least training loss."""
        return self.loss_gap + self.optimization


def sgd_rates(
    steps: int,
    *,
    train: int,
    test: int,
    exponent: float,
    lipschitz: float = 1.0,
    delta: float = 0.05,
) -> Rates:
    """The rates after `steps` steps of Algorithm 1, with `train` and `test` nodes."""
    steps = check_count("steps", steps, least=2)
    if exponent is None or not 0 < check_finite("exponent", exponent) <= 1:
        raise InputError(
            f"`exponent` must be above 0 and at most 1, not {exponent}; a plain ReLU has none"
        )
    sizes = SplitTerms.of(train, test, delta).complexity
    log_steps = math.log(steps)
    log_confidence = -math.log(delta)
    growth = math.sqrt(log_steps) * steps ** max(0.5 - exponent, 0)
    gap = sizes * (log_steps if exponent == 0.5 else growth) * log_confidence
    optimization = log_steps * log_confidence**3 / steps if exponent == 1 else steps**-exponent
    return Rates(check_positive("lipschitz", lipschitz) * gap, gap, optimization)
