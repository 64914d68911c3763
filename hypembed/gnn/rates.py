"""How the paper's bounds grow with the number of SGD steps. These are rates, and bound nothing."""

import math
from dataclasses import dataclass

from hypembed.bounds.gnn.theorems import SplitTerms
from hypembed.support.errors import InputError, check_count, check_finite, check_positive
from hypembed.support.results import Result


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
            f"exponent must be above 0 and at most 1, not {exponent}; a plain ReLU has none"
        )
    sizes = SplitTerms.of(train, test, delta).complexity
    log_steps, surprise = math.log(steps), -math.log(delta)
    growth = math.sqrt(log_steps) * steps ** max(0.5 - exponent, 0)
    gap = sizes * (log_steps if exponent == 0.5 else growth) * surprise
    optimization = log_steps * surprise**3 / steps if exponent == 1 else steps**-exponent
    return Rates(check_positive("lipschitz", lipschitz) * gap, gap, optimization)
