"""From a score to the probability that a candidate is a missing link.

A model learns this from a graph with edges hidden. That graph also lacks the links that were
missing all along, which look just like the hidden ones but count as false. So even of the pairs
that are sure to be links, only a share is hidden: hidden / (hidden + missing), the *ceiling*.
Its chance of being hidden, divided by the ceiling, is a pair's chance of being a link. The graph
with nothing hidden lacks only 1 - ceiling times as many links, so its odds are that much lower.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit

from hypembed.support.arrays import Floats

Calibration: TypeAlias = Callable[[Floats], Floats]
"""Gives scores their probabilities. A higher score never gets a higher one."""

# No number of hidden edges makes a link certain.
MOST_PROBABILITY = 0.995
# A fitted curve bends at the scores that these shares of the hidden links beat.
_KNOT_SHARES = np.arange(1, 10) / 10
# A weak pull on each rise of the log-odds, which keeps them finite when hidden links lead.
_PENALTY = 0.2


def from_log_odds(ceiling: float) -> Calibration:
    """For scores that are minus the log-odds of being hidden, as a blend's are."""
    return lambda scores: _with_nothing_hidden(expit(-scores) / ceiling, ceiling)


def fitted(hidden: Floats, others: Floats, weights: Floats, ceiling: float) -> Calibration:
    """By maximum likelihood, from the hidden links' scores and a weighted sample of other pairs'.

    The log-odds fall in straight pieces, and are level outside the scores that were seen.
    """
    ends = others.min(initial=hidden.min()), others.max(initial=hidden.max())
    knots = np.unique([*np.quantile(hidden, _KNOT_SHARES), *ends])
    positive, negative = _basis(hidden, knots), _basis(others, knots)

    def cost(rises: Floats) -> tuple[float, Floats]:
        found, passed = positive @ rises, expit(negative @ rises)
        not_hidden = 1 - ceiling * passed + 1e-12
        value = -log_expit(found).sum() - weights @ np.log(not_hidden)
        slopes = (weights * ceiling * passed * (1 - passed) / not_hidden) @ negative
        pull = _PENALTY * np.append(0, rises[1:])
        return value + pull @ rises / 2, slopes - expit(-found) @ positive + pull

    start = np.append(np.log(len(hidden) / (1 + weights.sum())) - 1, np.ones(len(knots) - 1))
    bounds = [(None, None), *[(0, None)] * (len(knots) - 1)]
    log_odds = _basis(knots, knots) @ minimize(cost, start, jac=True, bounds=bounds).x
    return lambda scores: _with_nothing_hidden(expit(np.interp(scores, knots, log_odds)), ceiling)


def _with_nothing_hidden(chances: Floats, ceiling: float) -> Floats:
    shift = np.log1p(-ceiling)
    probabilities: Floats = expit(logit(chances.clip(max=MOST_PROBABILITY)) + shift)
    return probabilities


def _basis(scores: Floats, knots: Floats) -> Floats:
    """A column of ones, and one for each piece that rises from 0 to 1 as the score falls."""
    pieces = (knots[1:] - scores[:, None]) / np.diff(knots)
    return np.column_stack([np.ones(len(scores)), pieces.clip(0, 1)])
