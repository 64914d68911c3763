"""Replacing the ball by a finite net: what that saves in counting, and costs in loss."""

import math
from collections.abc import Callable

import numpy as np

from hypembed.bounds.numerics import minimiser
from hypembed.bounds.setting import Setting
from hypembed.problem.losses import Ramp
from hypembed.support.arrays import Floats

_LEAST_LOG_MESH = -650.0


def best_net(
    setting: Setting, samples: int, delta: float, bound: Callable[[Floats, Floats], Floats]
) -> tuple[float, dict[str, float]]:
    """The least of `bound(η, t / M)` over the mesh of the net, and the terms there.

    Snapping each point to the net moves the loss by at most η, and t = V ln N + ln(1/δ) pays for
    a union over the snapped embeddings. Every mesh is valid, and none depends on the sample.
    """
    space, slope = setting.space, _slope_in_distance(setting)

    def costs(log_meshes: Floats) -> tuple[Floats, Floats]:
        meshes = np.exp(log_meshes)
        # The squared meshes of a product's factors add. Shares by dimension suit a fine net.
        sizes = [
            factor.log_net_size(meshes * math.sqrt(factor.dimension / space.dimension))
            for factor in space.factors
        ]
        counting = setting.statistics.nodes * np.sum(sizes, axis=0) - math.log(delta)
        return 2 * meshes * slope, counting / float(samples)

    coarsest = math.log(setting.diameter)
    finest = max(min(coarsest, 0.0) - math.log(samples) - 30, _LEAST_LOG_MESH)
    chosen = np.array([minimiser(lambda logs: bound(*costs(logs)), finest, coarsest)])
    snapping, share = costs(chosen)
    terms = {
        "mesh": math.exp(chosen[0]),
        "snapping": float(snapping[0]),
        "log_count": float(share[0]) * samples,
    }
    return float(bound(snapping, share)[0]), terms


def _slope_in_distance(setting: Setting) -> float:
    """ΣΛ: how fast the loss can move as all its distances do. A net moves each by two meshes."""
    loss, (pull, push) = setting.loss, setting.slopes
    if not setting.space.has_distance:
        stretch = setting.space.factors[0].radius
    elif not loss.squared:
        stretch = 1.0
    elif type(loss) is Ramp:
        # The ramp is flat once d² passes θ + 1.
        stretch = 2 * min(setting.diameter, math.sqrt(max(loss.threshold + 1, 0.0)))
    else:
        stretch = 2 * setting.diameter
    return stretch * (pull + setting.law.negatives * push)
