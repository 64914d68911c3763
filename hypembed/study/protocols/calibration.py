"""Putting scores that only give an order into a loss's units."""

import numpy as np

from hypembed.models.scorer import Scorer
from hypembed.problem.losses import SeparableLoss
from hypembed.support.arrays import Floats, Integers

_LEVELS = 16
# The values that a level may take, as offsets from the loss's threshold.
_OFFSETS = np.linspace(-8, 8, 65)


class Calibrated(Scorer):
    """A baseline in a loss's own units: each of a few levels gets the value that fits a sample.

    A node is at 0 from itself, as in a space with a distance, since some laws draw such pairs.
    """

    def __init__(self, rule: Scorer, sample: Integers, loss: SeparableLoss) -> None:
        self.names, self.symmetric = rule.names, rule.symmetric
        self._rule, values = rule, rule.scores(sample[..., 0], sample[..., 1])
        # Zero parts the pairs that transitivity implies from the others.
        self._cuts = np.union1d(np.quantile(values, np.arange(1, _LEVELS) / _LEVELS), 0.0)
        levels, apart = np.searchsorted(self._cuts, values), sample[..., 0] != sample[..., 1]
        pulled = np.bincount(levels[:, 0][apart[:, 0]], minlength=len(self._cuts) + 1)
        pushed = np.bincount(levels[:, 1:][apart[:, 1:]], minlength=len(self._cuts) + 1)
        costs = np.outer(pulled, loss.term(_OFFSETS)) + np.outer(pushed, loss.term(-_OFFSETS))
        self._values: Floats = loss.threshold + _OFFSETS[costs.argmin(axis=1)]

    @property
    def score_range(self) -> tuple[float, float]:
        return min(0.0, self._values.min()), max(0.0, self._values.max())

    def scores_from(self, rows: Integers) -> Floats:
        values = self._calibrated(self._rule.scores_from(rows))
        values[np.arange(len(rows)), rows] = 0.0
        return values

    def scores(self, heads: Integers, tails: Integers) -> Floats:
        values = self._calibrated(self._rule.scores(heads, tails))
        return np.where(heads == tails, 0.0, values)

    def _calibrated(self, values: Floats) -> Floats:
        return self._values[np.searchsorted(self._cuts, values)]
