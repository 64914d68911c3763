"""The Lipschitz constant L_F of a node's loss, and the smoothness constant P_F of its gradient."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from hypembed.bounds.gnn.architecture import Architecture, as_architecture
from hypembed.bounds.gnn.recursion import Recursion
from hypembed.gnn.models import GPRGNN, Network, check_features
from hypembed.gnn.published import published_lipschitz
from hypembed.graphs.filters import pagerank_coefficients, power_norms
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
    if architecture.family == "gat":
        return "the paper's analysis does not cover attention, so gat has no constants or bound"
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
    data, architecture = load_data(data), as_architecture(model)
    if reason := why_no_constants(architecture):
        raise InputError(reason)
    weight_norm = _checked_size("weight_norm", weight_norm)
    sizes = _filter_sizes(architecture, coefficients)
    with np.errstate(over="ignore", invalid="ignore"):
        recursion = Recursion(architecture, data.adjacency, weight_norm, sizes)
        scores = recursion.scores(data.feature_norms)
        # softmax - label has norm at most sqrt 2, and the softmax's Jacobian at most 1/2.
        lipschitz = _largest(math.sqrt(2) * scores.slope)
        linear = _largest(math.sqrt(2) * scores.linear + scores.slope**2 / 2)
        hoelder = _largest(math.sqrt(2) * scores.hoelder)
    feature_norm, smooth = float(data.feature_norms.max()), architecture.exponent is not None
    return Constants(
        feature_norm,
        weight_norm,
        lipschitz,
        published_lipschitz(architecture, data.adjacency, feature_norm, weight_norm, sizes),
        architecture.exponent,
        linear if smooth else None,
        hoelder if smooth else None,
    )


def model_constants(data: DataLike, model: torch.nn.Module, *, radius: float = 0.0) -> Constants:
    """The constants at a network's weights, or over the ball of `radius` round them."""
    if not isinstance(model, Network):
        raise InputError(
            "constants need a known architecture, as build_model gives, not a "
            f"{type(model).__name__}; certify_holdout and certify_transfer serve any model"
        )
    data, radius = load_data(data), _checked_size("radius", radius)
    check_features(model, data.feature_count)
    blocks = {name: block.detach().cpu().double() for name, block in model.named_parameters()}
    if not all(block.isfinite().all() for block in blocks.values()):
        raise InputError("the network's weights hold NaN or infinity: it has diverged")
    sizes = None
    if isinstance(model, GPRGNN):
        sizes = (blocks.pop("coefficients").abs() + radius).tolist()
    # Order 2 is a matrix's spectral norm and a bias's length.
    largest = max(float(torch.linalg.norm(block, ord=2)) for block in blocks.values())
    return architecture_constants(data, model.architecture, largest + radius, coefficients=sizes)


def filter_norms(data: DataLike, hops: int) -> list[float]:
    """The infinity norm of each power of the normalised adjacency, from 0 to `hops`."""
    return power_norms(load_data(data).adjacency, check_count("hops", hops, 0, 10_000))


def _filter_sizes(architecture: Architecture, given: Sequence[float] | None) -> list[float]:
    """The sizes of the coefficients of the polynomial that SGC, APPNP and GPRGNN end with."""
    if given is None:
        teleport = 0.0 if architecture.family == "sgc" else architecture.teleport
        return pagerank_coefficients(teleport, architecture.depth)
    if architecture.family != "gprgnn" or len(given) != architecture.depth + 1:
        raise InputError("coefficients belong to gprgnn, which takes one more than its depth")
    return [abs(check_finite("a coefficient", coefficient)) for coefficient in given]


def _checked_size(option: str, value: float) -> float:
    if check_finite(option, value) < 0:
        raise InputError(f"{option} must be at least 0, not {value:g}")
    return float(value)


def _largest(values: Floats) -> float:
    """The maximum. A NaN here comes from an overflow times zero, so it counts as infinite."""
    largest = float(values.max())
    return math.inf if math.isnan(largest) else largest
