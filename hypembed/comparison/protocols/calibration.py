"""Putting scores that only give an order into a loss's units."""

import numpy as np
from scipy.optimize import isotonic_regression

from hypembed.models.scorer import Scorer
from hypembed.problem.losses import SeparableLoss
from hypembed.support.arrays import Floats, Integers

# The values that a level may take, as offsets from the loss's threshold.
_OFFSETS = np.linspace(-8, 8, 65)


class Calibrated(Scorer):
    """A scorer in a loss's own units, by the order-keeping map that fits a sample best.

    A node is at 0 from itself, as in a space with a distance, since some laws draw such pairs.
    """

    def __init__(self, rule: Scorer, sample: Integers, loss: SeparableLoss) -> None:
        self.names, self.symmetric, self._rule = rule.names, rule.symmetric, rule
        apart = sample[..., 0] != sample[..., 1]
        positive = np.broadcast_to(np.arange(sample.shape[1]) == 0, apart.shape)[apart]
        values, places = np.unique(rule.scores(*sample[apart].T), return_inverse=True)
        draws, pulled = np.bincount(places), np.bincount(places, positive)
        # Scores are pooled into levels until a higher level never has more of the positives.
        starts = isotonic_regression(pulled / draws, weights=draws, increasing=False).blocks[:-1]
        pulled, pushed = np.add.reduceat(pulled, starts), np.add.reduceat(draws - pulled, starts)
        costs = np.outer(pulled, loss.term(_OFFSETS)) + np.outer(pushed, loss.term(-_OFFSETS))
        self._cuts = (values[starts[1:] - 1] + values[starts[1:]]) / 2
        self._values: Floats = loss.threshold + _OFFSETS[costs.argmin(axis=1)]

    @property
    def score_range(self) -> tuple[float, float]:
        return float(self._values.min(initial=0)), float(self._values.max(initial=0))

    def scores_from(self, rows: Integers) -> Floats:
        values = self._calibrated(self._rule.scores_from(rows))
        values[np.arange(len(rows)), rows] = 0.0
        return values

    def scores(self, heads: Integers, tails: Integers) -> Floats:
        values = self._calibrated(self._rule.scores(heads, tails))
        return np.where(heads == tails, 0.0, values)

    def _calibrated(self, values: Floats) -> Floats:
        return self._values[np.searchsorted(self._cuts, values)]
