"""What a list's probabilities rest on."""

from collections.abc import Callable
from dataclasses import dataclass, field

from hypembed.prediction.results import Backtest, Basis, Check
from hypembed.support.arrays import Floats

# `expected_range` is to hold the true number this often.
RANGE_COVERAGE = 0.9
# With fewer links to go by, probabilities are called rough.
LINKS_TO_CALIBRATE = 50


@dataclass(frozen=True)
class Evidence:
    """With no `basis` there are no probabilities, and the remarks say why.

    Attributes:
        probabilities: Of the model's scores. A higher score never gets a higher one.
        count_range: For how many of the candidates with these scores are real.
    """

    basis: Basis | None = None
    probabilities: Callable[[Floats], Floats] | None = None
    count_range: Callable[[Floats], tuple[float, float]] | None = None
    assumption: str | None = None
    horizon: str | None = None
    rough: bool = False
    check: Check | None = None
    backtest: list[Backtest] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def no_evidence(reason: str) -> Evidence:
    return Evidence(remarks=[f"There are no probabilities, since {reason}."])
