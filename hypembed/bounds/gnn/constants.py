"""The Lipschitz constant L_F of a node's loss, and the smoothness constant P_F of its gradient."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hypembed.bounds.gnn.architecture import Architecture, as_architecture
from hypembed.bounds.gnn.recursion import Recursion
from hypembed.graphs.filters import Sparse, filter_norm, pagerank_coefficients, power_norms
from hypembed.readers.node_datasets import DataLike, load_data
from hypembed.support.arrays import Floats
from hypembed.support.errors import InputError, check_count, check_finite
from hypembed.support.results import Result


@dataclass(frozen=True)
class Constants(Result):
    """Constants of the cross-entropy loss, for every node and label.

    While no weight block's spectral norm passes `weight_norm`, a move of the weights by t moves
    the loss by at most `lipschitz` t, and its gradient by at most
    `linear_smoothness` t + `hoelder_smoothness` t^`exponent`. Those last three are None for a
    plain ReLU. A value too large for a float is infinite.

    Attributes:
        feature_norm: c_X, the largest norm of a node's features.
        weight_norm: c_W.
        lipschitz: L_F.
        published_lipschitz: L_F as the paper prints it, for comparison only.
    """

    feature_norm: float
    weight_norm: float
    lipschitz: float
    published_lipschitz: float | None
    exponent: float | None
    linear_smoothness: float | None
    hoelder_smoothness: float | None

    _derived = ("smoothness",)

    @property
    def smoothness(self) -> float | None:
        """P_F: the gradient moves by at most P_F max(t, t^exponent)."""
        if self.linear_smoothness is None or self.hoelder_smoothness is None:
            return None
        return self.linear_smoothness + self.hoelder_smoothness


def why_no_constants(architecture: Architecture | None) -> str | None:
    """The reason, if the paper's analysis does not cover an architecture or a user's module."""
    if architecture is None:
        return "the constants and bounds need a known architecture, so your own module has none"
    if (family := architecture.family) not in Recursion.FAMILIES:
        kind = "attention" if family == "gat" else "this family"
        return f"the paper's analysis does not cover {kind}, so {family} has no constants or bound"
    return None


def architecture_constants(
    data: DataLike,
    model: Architecture | str,
    weight_norm: float,
    *,
    coefficients: Sequence[float] | None = None,
) -> Constants:
    """The constants of an architecture, over all weights within `weight_norm`.

    `coefficients` bound the sizes of GPRGNN's, and are its initial ones by default. The cost is
    one sparse product for each hop.
    """
    data = load_data(data)
    architecture = as_architecture(model)
    if reason := why_no_constants(architecture):
        raise InputError(reason)
    weight_norm = checked_size("weight_norm", weight_norm)
    sizes = _filter_sizes(architecture, coefficients)
    with np.errstate(over="ignore", invalid="ignore"):
        recursion = Recursion(architecture, data.adjacency, weight_norm, sizes)
        scores = recursion.scores(data.feature_norms)
        # softmax - label has norm at most sqrt 2, and the softmax's Jacobian at most 1/2.
        lipschitz = _largest(math.sqrt(2) * scores.slope)
        linear = _largest(math.sqrt(2) * scores.linear + scores.slope**2 / 2)
        hoelder = _largest(math.sqrt(2) * scores.hoelder)
    feature_norm = float(data.feature_norms.max())
    smooth = architecture.exponent is not None
    return Constants(
        feature_norm,
        weight_norm,
        lipschitz,
        _published_lipschitz(architecture, data.adjacency, feature_norm, weight_norm, sizes),
        architecture.exponent,
        linear if smooth else None,
        hoelder if smooth else None,
    )


def filter_norms(data: DataLike, hops: int) -> list[float]:
    """The infinity norm of each power of the normalised adjacency, from 0 to `hops`."""
    return power_norms(load_data(data).adjacency, check_count("hops", hops, 0, 10_000))


def _filter_sizes(architecture: Architecture, given: Sequence[float] | None) -> list[float]:
    """The sizes of the coefficients of the polynomial that SGC, APPNP and GPRGNN end with."""
    if given is None:
        teleport = 0.0 if architecture.family == "sgc" else architecture.teleport
        return pagerank_coefficients(teleport, architecture.depth)
    if architecture.family != "gprgnn" or len(given) != architecture.depth + 1:
        raise InputError("`coefficients` belong to gprgnn, which takes one more than its depth")
    return [abs(check_finite("a coefficient", coefficient)) for coefficient in given]


def checked_size(option: str, value: float) -> float:
    if check_finite(option, value) < 0:
        raise InputError(f"`{option}` must be at least 0, not {value:g}")
    return float(value)


def _largest(values: Floats) -> float:
    """The maximum. A NaN here comes from an overflow times zero, so it counts as infinite."""
    largest = float(values.max())
    return math.inf if math.isnan(largest) else largest


def _published_lipschitz(
    architecture: Architecture,
    adjacency: Sparse,
    feature_norm: float,
    weight_norm: float,
    coefficients: Sequence[float],
) -> float | None:
    """L_F as printed in Propositions 4.11 to 4.15, or None if the paper prints none.

    No bound here uses it: GCN's is loose, and GPRGNN's can be smaller than a gradient that occurs.
    """
    family = architecture.family
    two_layers = family in ("gcn", "gcnii", "sgc") and architecture.depth == 2
    if architecture.bias or not (two_layers or family in ("appnp", "gprgnn")):
        return None
    if family in ("gcn", "gcnii"):
        norm = power_norms(adjacency, 1)[1]
        if family == "gcn":
            return 2 * feature_norm * weight_norm * norm**2
        return _published_gcnii(architecture, norm, feature_norm, weight_norm)
    fixed = 2 * feature_norm * weight_norm * filter_norm(adjacency, coefficients)
    if family != "gprgnn":
        return fixed
    norms = power_norms(adjacency, architecture.depth)
    return math.hypot(feature_norm * weight_norm * weight_norm * math.sqrt(2 * sum(norms)), fixed)


def _published_gcnii(
    architecture: Architecture, norm: float, feature_norm: float, weight_norm: float
) -> float:
    """Equations 10 and 11, with each B / C cancelled, since C may be 0."""
    (alpha1, beta1), (alpha2, beta2) = architecture.layer_shares
    gain1, gain2 = (1 - beta + beta * weight_norm for beta in (beta1, beta2))
    initial = feature_norm * weight_norm
    input1 = (1 - alpha1) * initial * norm + alpha1 * initial
    input2 = (1 - alpha2) * input1 * gain1 * norm + alpha2 * initial
    return math.sqrt(2) * math.hypot(
        math.sqrt(2) * input2 * gain2,
        weight_norm * beta2 * input2,
        (1 - alpha2) * beta1 * weight_norm * norm * input1 * gain2,
    )
