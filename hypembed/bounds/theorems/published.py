"""Two formulas as the supplement of Suzuki et al. prints them. Neither is a guarantee.

They are here for readers of the paper. docs/notes/differences.md shows where each fails.
"""

import math
from collections.abc import Callable

import numpy as np

from hypembed.bounds.numerics import from_log
from hypembed.bounds.refusals import gram_of
from hypembed.bounds.setting import Setting
from hypembed.bounds.statistics import Nu
from hypembed.geometry import Euclidean, Factor, InnerProduct, Lorentz, Sphere

NO_GUARANTEE = "as printed by Suzuki et al. (2021), for comparison only: it is no guarantee"


def theorem_1(setting: Setting, samples: int, delta: float) -> float | None:
    """Equation (26), or None outside the paper's spaces and where it is not a real number."""
    factor, *others = setting.space.factors
    plain = setting.space.has_distance and not setting.loss.squared
    unknown = others or setting.space.has_popularity or type(factor) not in _LOG_OMEGAS
    if unknown or plain or setting.bipartite or (factor.curvature_sign and factor.scale != 1):
        return None
    nu, (pull, push) = setting.nu, setting.slopes
    log_nodes = math.log(setting.statistics.nodes)

    def term(variance: float) -> float:
        share = log_nodes / samples
        return math.sqrt(2 * variance * share) + gram_of(factor).norm * share / 3

    pairs = pull * term(nu.positive) + setting.law.negatives * push * term(nu.negative)
    spread = setting.loss_range * math.sqrt((math.log(2) - math.log(delta)) / samples)
    value = from_log(log_omega(factor) + math.log(2 * pairs)) + spread
    return value if math.isfinite(value) else None


def proposition_2(nodes: int, nu: Nu, radius: float, advantage: float, delta: float) -> float:
    """The sample size past which H is said to win. `advantage` is μ times the number of stars."""
    both = (math.sqrt(nu.positive) + math.sqrt(nu.negative)) ** 2
    width = math.sqrt(8 * both * math.log(nodes)) + math.sqrt(math.log(2) - math.log(delta))
    log_first = log_omega(Lorentz(2, radius=radius)) + math.log(3 * width / (4 * nodes * advantage))
    return from_log(2 * float(np.logaddexp(log_first, -math.log(2 * width))))


def log_omega(factor: Factor) -> float:
    """ln ω(R), the paper's constant for the ball."""
    return _LOG_OMEGAS[type(factor)](factor)


def _log_omega_on_sphere(sphere: Factor) -> float:
    """It is NaN from R = π/4 to 3π/4."""
    cosine = math.cos(2 * sphere.radius)
    if cosine <= 0:
        return math.nan
    return math.log(2 * math.acos(1 - cosine) / math.sqrt(cosine * (2 - cosine)))


# The paper prints one formula for each of its four spaces.
_LOG_OMEGAS: dict[type[Factor], Callable[[Factor], float]] = {
    Euclidean: lambda factor: 2 * math.log(2 * factor.radius),
    InnerProduct: lambda factor: 2 * math.log(2 * factor.radius),
    Lorentz: lambda factor: factor.log_gram_width - math.log(2),
    Sphere: _log_omega_on_sphere,
}
