"""The frozen description of a network, which the model and its constants both read."""

import math
import re
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

from hypembed.support.errors import (
    InputError,
    check_choice,
    check_count,
    check_finite,
    check_fraction,
)

_DEFAULT_DEPTHS = {"gcn": 2, "gcnii": 2, "sgc": 2, "appnp": 10, "gprgnn": 10, "gat": 2}
_MOST_DEPTH = 128
_MOST_HIDDEN = 2048


@dataclass(frozen=True)
class Architecture:
    """A graph neural network without its weights.

    Attributes:
        family: "gcn", "gcnii", "sgc", "appnp", "gprgnn" or "gat".
        depth: How many times the network propagates over the graph: the layers of GCN, GCNII
            and GAT, and K for the others, which always have two weight matrices.
        hidden: The width of the hidden layers.
        power: The q in (1, 2] of the modified ReLU, or None for the plain ReLU.
        bias: Whether the layers add a bias. The paper's equations have none.
        teleport: APPNP's gamma, which also sets GPRGNN's first coefficients.
        alphas: GCNII's share of the first representation in each layer; 0.1 by default.
        betas: GCNII's share of the weights in each layer; ln(1 + 0.5 / layer) by default.
    """

    family: str
    depth: int
    _: KW_ONLY
    hidden: int = 64
    power: float | None = None
    bias: bool = False
    teleport: float = 0.1
    alphas: tuple[float, ...] | None = None
    betas: tuple[float, ...] | None = None

    def __post_init__(self) -> None:
        checked = {
            "family": check_choice("model", self.family, _DEFAULT_DEPTHS),
            "depth": check_count("depth", self.depth, most=_MOST_DEPTH),
            "hidden": check_count("hidden", self.hidden, most=_MOST_HIDDEN),
            "teleport": check_fraction("teleport", self.teleport, allow_zero=True),
        }
        for field, value in checked.items():
            object.__setattr__(self, field, value)
        if self.power is not None and not 1 < check_finite("power", self.power) <= 2:
            raise InputError(f"`power` must be above 1 and at most 2, not {self.power:g}")
        self._check_shares("alphas", self.alphas)
        self._check_shares("betas", self.betas)

    def _check_shares(self, option: str, shares: tuple[float, ...] | None) -> None:
        if shares is None:
            return
        if self.family != "gcnii":
            raise InputError(f"{option} belong to gcnii, not to {self.family}")
        if not isinstance(shares, tuple | list) or len(shares) != self.depth:
            raise InputError(f"{option} must be a tuple of {self.depth} numbers, one per layer")
        if not all(0 <= check_finite(option, share) <= 1 for share in shares):
            raise InputError(f"{option} must lie between 0 and 1, not {shares}")
        object.__setattr__(self, option, tuple(shares))

    @classmethod
    def parse(cls, text: str, **options: Any) -> Self:
        """Read a family with an optional depth, such as "sgc" or "gcnii:6"."""
        match = re.fullmatch(r"\s*(\w+)\s*(?::\s*(\d{1,9})\s*)?", str(text))
        if match is None:
            raise InputError(f"cannot read the model {text!r}: write a name such as gcn or gcn:6")
        family = check_choice("model", match[1], _DEFAULT_DEPTHS)
        return cls(family, int(match[2] or _DEFAULT_DEPTHS[family]), **options)

    @property
    def name(self) -> str:
        usual = self.depth == _DEFAULT_DEPTHS[self.family]
        return self.family if usual else f"{self.family}:{self.depth}"

    @property
    def is_linear(self) -> bool:
        """Whether the network has no activation."""
        return self.family == "sgc" or (self.family == "gcn" and self.depth == 1)

    @property
    def exponent(self) -> float | None:
        """The Hoelder exponent of the loss's gradient, or None if a plain ReLU makes it jump."""
        if self.is_linear:
            return 1.0
        return None if self.power is None else self.power - 1

    @property
    def layer_shares(self) -> list[tuple[float, float]]:
        """GCNII's (alpha, beta) for each layer."""
        alphas = self.alphas or [0.1] * self.depth
        betas = self.betas or [math.log1p(0.5 / layer) for layer in range(1, self.depth + 1)]
        return list(zip(alphas, betas, strict=True))


def as_architecture(model: Architecture | str) -> Architecture:
    if isinstance(model, str):
        return Architecture.parse(model)
    if not isinstance(model, Architecture):
        raise InputError(
            f"a model is a name such as gcn:6 or an Architecture, not a {type(model).__name__}; "
            "train and compare also take a torch module of your own"
        )
    return model
