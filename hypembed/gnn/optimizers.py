"""The two ways in which the paper trains: Adam in its experiments, and SGD in its theorems."""

import math
from dataclasses import dataclass

from hypembed.bounds.gnn.architecture import Architecture
from hypembed.support.errors import InputError, check_count, check_finite, check_positive, warn

_MOST_STEPS = 10_000_000
# The weights are float32, and a step of Adam is about as long as its rate.
_HIGHEST_RATE = 1e30
_LEAST_USEFUL_STEP = 1e-6


@dataclass(frozen=True, kw_only=True)
class Adam:
    """Adam at a fixed rate. Each step draws `batch_size` distinct training nodes, or takes all."""

    steps: int = 300
    rate: float = 1e-3
    batch_size: int = 512

    def __post_init__(self) -> None:
        _check_sizes(self)
        if check_positive("rate", self.rate) > _HIGHEST_RATE:
            raise InputError(
                f"a rate of {self.rate:g} would overflow the weights: give one such as 0.001"
            )

    def step_sizes(self, architecture: Architecture | None) -> list[float]:
        return [self.rate] * self.steps


@dataclass(frozen=True, kw_only=True)
class SGD:
    """The paper's Algorithm 1: step t draws one training node and has size 1 / (t + t0).

    Attributes:
        offset: t0. By default it is the least that the theorems allow, max((2P)^(1/alpha), 1),
            with the activation's Hoelder constant P. Without a modified ReLU it is 1.
        pl_constant: The mu of the Polyak-Lojasiewicz condition, for the step sizes of
            Corollary 4.9: both the steps and (2P)^(1/alpha) are multiplied by 2 / mu.
    """

    steps: int = 300
    batch_size: int = 1
    offset: float | None = None
    pl_constant: float | None = None

    def __post_init__(self) -> None:
        _check_sizes(self)
        if self.offset is not None and check_finite("offset", self.offset) < 1:
            raise InputError(f"offset must be at least 1, not {self.offset:g}")
        if self.pl_constant is not None:
            check_positive("pl_constant", self.pl_constant)

    def step_sizes(self, architecture: Architecture | None) -> list[float]:
        scale = 1.0 if self.pl_constant is None else 2 / self.pl_constant
        offset = self.offset or max(scale * _smoothness_offset(architecture), 1)
        if scale / (1 + offset) < _LEAST_USEFUL_STEP:
            warn(
                f"with t0 = {offset:.3g} the steps are too small to move the weights: "
                "use a power nearer 2, or set the offset"
            )
        return [scale / (step + offset) for step in range(1, self.steps + 1)]


def _check_sizes(optimizer: Adam | SGD) -> None:
    object.__setattr__(optimizer, "steps", check_count("steps", optimizer.steps, most=_MOST_STEPS))
    object.__setattr__(optimizer, "batch_size", check_count("batch_size", optimizer.batch_size))


def _smoothness_offset(architecture: Architecture | None) -> float:
    """(2P)^(1/alpha), where P = q width^((2 - q) / 2) as in the paper's Appendix A."""
    if architecture is None or architecture.power is None or architecture.is_linear:
        return 0.0
    power = architecture.power
    try:
        return math.pow(2 * power * architecture.hidden ** (1 - power / 2), 1 / (power - 1))
    except OverflowError:
        return math.inf
