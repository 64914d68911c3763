"""L_F as printed in Propositions 4.11 to 4.15 of the paper. No bound here uses it.

GCN's printed value is loose, and GPRGNN's can be smaller than a gradient that occurs.
"""

import math
from collections.abc import Sequence

from hypembed.bounds.gnn.architecture import Architecture
from hypembed.graphs.filters import Sparse, filter_norm, power_norms


def published_lipschitz(
    architecture: Architecture,
    adjacency: Sparse,
    feature_norm: float,
    weight_norm: float,
    coefficients: Sequence[float],
) -> float | None:
    """The printed value, or None for a depth or a bias that the paper gives none for."""
    family = architecture.family
    if architecture.bias or (family in ("gcn", "gcnii", "sgc") and architecture.depth != 2):
        return None
    if family in ("gcn", "gcnii"):
        norm = power_norms(adjacency, 1)[1]
        if family == "gcn":
            return 2 * feature_norm * weight_norm * norm**2
        return _gcnii(architecture, norm, feature_norm, weight_norm)
    fixed = 2 * feature_norm * weight_norm * filter_norm(adjacency, coefficients)
    if family != "gprgnn":
        return fixed
    norms = power_norms(adjacency, architecture.depth)
    return math.hypot(feature_norm * weight_norm * weight_norm * math.sqrt(2 * sum(norms)), fixed)


def _gcnii(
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
