"""A bound for weighted graphs that no radius enters: every edge gets nearly its share of draws."""

import math

import numpy as np
from scipy.optimize import brentq

from hypembed.bounds.labels import Positives
from hypembed.bounds.numerics import least_count, rounded_down, rounded_up
from hypembed.bounds.refusals import NotApplicableError
from hypembed.bounds.setting import Setting
from hypembed.bounds.theorems.separation import falls_short, settled_size
from hypembed.bounds.theorems.theorem import ExcessBound, Theorem
from hypembed.problem.laws import DegreeLaw, NoisyLaw, UniformLaw

COUNTED_MINIMISER = "an exact minimiser of the loss on the graph that is weighted by the counts"
# The root finder's error in ln g, which is then added.
_TOLERANCE = 1e-12


class Relative(Theorem):
    """risk <= (loss on the graph weighted by the counts) / (1 - g), for every model at once.

    That holds if every edge has at least 1 - g of its expected count, since both sides are sums
    over the edges of the same terms, none below 0. At g = 1/2, `least_samples` in the terms is the
    size from which no model's risk is above twice that loss.

    An excess takes one more event: that the best model in the ball, of risk R, has a loss of at
    most (1 + g) R on the counts. None of its terms is above R / p, where p is the rarest edge's
    chance, so by Chernoff's bound this fails with a chance of at most exp(-M p g² / (2 + g)).
    A minimiser's excess is then at most 2gR / (1 - g), and R is at most the loss at one point.
    """

    name = "relative"
    learner = COUNTED_MINIMISER
    assumptions = (
        "there is no noise, the loss is never below 0, and the negatives' law reads no weights",
        "the learner weights each pair by its count, and takes the mean over all negatives",
    )

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._settled: dict[tuple[float, float], int | None] = {}
        loss, law = setting.loss, setting.law
        lowest = loss.extremes(*setting.dissimilarity_range, law.negatives)[0]
        unmet = {
            "a law without noise": law.noise > 0,
            "a loss that is known never to be below 0": not (loss.states_constants and lowest >= 0),
            "the uniform, degree or noisy law": type(law) not in (UniformLaw, DegreeLaw, NoisyLaw),
            # Such a head borrows another by the weights, which the counts get wrong.
            "a non-neighbour for every head": law.keeps_head and setting.statistics.has_full_head,
        }
        if needs := [need for need, missing in unmet.items() if missing]:
            raise NotApplicableError(f"the proof needs {', '.join(needs)}")
        self.positives = setting.statistics.positives

    def samples_for_every_model(self, shortfall: float, delta: float) -> int | None:
        """The least M from which on every edge has all but this share g of its expected count."""
        if (shortfall, delta) not in self._settled:
            self._settled[shortfall, delta] = _settled(self.positives, shortfall, delta)
        return self._settled[shortfall, delta]

    def least_samples(self, excess: float, delta: float) -> int | None:
        return least_count(lambda size: rounded_up(self._excess(size, delta)) <= excess)

    def at(self, samples: int, delta: float) -> ExcessBound:
        shortfall = self._least_shortfall(samples, delta)
        terms: dict[str, float] = {"min_count": 1}
        if (enough := self.samples_for_every_model(0.5, delta)) is not None:
            terms["least_samples"] = enough
        if shortfall < 1:
            terms |= {"shortfall": shortfall, "risk_factor": rounded_up(1 / (1 - shortfall))}
        return self._bound(self._excess(samples, delta), terms)

    def _excess(self, samples: int, delta: float) -> float:
        if (shortfall := self._least_shortfall(samples, delta)) >= 1:
            return self.setting.loss_range
        excess = 2 * shortfall / (1 - shortfall) * self.setting.loss_at_one_point
        return min(excess, self.setting.loss_range)

    def _least_shortfall(self, samples: int, delta: float) -> float:
        """The least g at which Chernoff's bounds on both events add up to δ, or 1."""

        def surplus(log_shortfall: float) -> float:
            shortfall = math.exp(log_shortfall)
            too_high = -samples * self.positives.least[0] * shortfall**2 / (2 + shortfall)
            too_low = _log_chernoff(self.positives, samples, shortfall)
            return float(np.logaddexp(too_high, too_low)) - math.log(rounded_down(delta))

        if surplus(0.0) >= 0:
            return 1.0
        root = brentq(surplus, -math.log(samples) - 40, 0.0, xtol=_TOLERANCE)
        return rounded_up(math.exp(root + _TOLERANCE))


def _log_chernoff(positives: Positives, samples: int, shortfall: float) -> float:
    """ln Σ exp(-M p g² / 2) over the edges."""
    exponents = np.log(positives.sizes) - float(samples) * positives.least * shortfall**2 / 2
    return float(np.logaddexp.reduce(exponents))


def _settled(positives: Positives, shortfall: float, delta: float) -> int | None:
    sizes, least, most, _, _ = positives

    def failure(low: int, high: int) -> float:
        cuts = np.ceil((1 - shortfall) * high * most)
        # Chernoff's bound is the better one for a group whose chances differ widely.
        loose = np.exp(-low * least * shortfall**2 / 2)
        return float(sizes @ np.minimum(falls_short(low, cuts, least), loose))

    known = least_count(lambda size: _log_chernoff(positives, size, shortfall) <= math.log(delta))
    return None if known is None else settled_size(failure, known, delta)
