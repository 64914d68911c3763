"""Hoeffding's inequality and a union bound over a net of the ball."""

import math
from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize_scalar

from hypembed.bounds.setting import Setting
from hypembed.bounds.theorems.theorem import ExcessBound, Theorem

_LEAST_LOG_MESH = -650.0


class Covering(Theorem):
    """excess <= 2η + I sqrt(2t / M), and gap <= 2η + I sqrt(t / 2M), each at its best mesh.

    It is polynomial in the radius and the dimension, and takes plain distance too.
    """

    name = "covering"
    assumptions = ("the loss is Lipschitz in each dissimilarity",)

    def at(self, samples: int, delta: float) -> ExcessBound:
        def least(width: float) -> tuple[float, dict[str, float]]:
            return best_net(
                self.setting,
                samples,
                delta,
                lambda snapping, share: 2 * snapping + width * math.sqrt(2 * share),
            )

        excess, terms = least(self.setting.loss_range)
        return self._bound(excess, terms, gap=least(self.setting.loss_range / 2)[0])


def best_net(
    setting: Setting, samples: int, delta: float, bound: Callable[[float, float], float]
) -> tuple[float, dict[str, float]]:
    """The least of `bound(η, t / M)` over the mesh of the net, and the terms there.

    Snapping each point to the net moves the loss by at most η, and t = V ln N + ln(1/δ) pays for
    a union over the snapped embeddings. Every mesh is valid, and none depends on the sample.
    """
    space, dimension = setting.space, setting.space.geometry.dimension
    pull, push = setting.slopes
    slope = pull + setting.law.negatives * push
    ends = 1 if setting.statistics.directed else 2
    stretch = _stretch(setting, ends * (space.popularity_limit or 0.0))

    def costs(log_mesh: float) -> tuple[float, float]:
        mesh = math.exp(log_mesh)
        # The squared meshes of a product's factors add. Shares by dimension suit a fine net.
        log_size = sum(
            float(one.log_net_size(np.array(mesh * math.sqrt(one.dimension / dimension))))
            for one in space.factors
        )
        move = 2 * mesh * stretch
        if space.popularity_limit is not None:
            # Popularity snaps to a grid, which moves a score about as much as one dimension does.
            log_step = log_mesh + math.log(2 * max(stretch, 1.0) / (ends * dimension))
            log_size += float(np.logaddexp(0, math.log(space.popularity_limit) - log_step))
            move += ends * math.exp(log_step)
        return move * slope, (setting.statistics.nodes * log_size - math.log(delta)) / samples

    coarsest = math.log(space.diameter)
    finest = max(min(coarsest, 0.0) - math.log(samples) - 30, _LEAST_LOG_MESH)
    # The logarithm stays of a size that the search's parabolas can square.
    log_mesh = minimize_scalar(
        lambda log_mesh: math.log(bound(*costs(log_mesh)) + math.ulp(0.0)),
        bounds=(finest, coarsest),
        options={"xatol": 1e-7},
    ).x
    snapping, share = costs(log_mesh)
    terms = {"mesh": math.exp(log_mesh), "snapping": snapping, "log_count": share * samples}
    return bound(snapping, share), terms


def _stretch(setting: Setting, most_popularity: float) -> float:
    """How fast a pair's score can move with its points, where that still changes the loss."""
    space, loss = setting.space, setting.loss
    stretch = max(factor.score_slope for factor in space.factors)
    if loss.squared and space.has_distance:
        # A square grows at twice the distance.
        farthest = math.sqrt(max(loss.flat_beyond + most_popularity, 0.0))
        stretch *= 2 * min(space.diameter, farthest)
    return stretch
