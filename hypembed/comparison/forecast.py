"""What twice the data would buy, estimated from the best model's learning curve."""

import math
from collections.abc import Sequence
from statistics import fmean

import numpy as np
from scipy.special import expit, logit

from hypembed.comparison.findings import Forecast, Metric, SpaceScores

# The shares of the data at which each curve is measured. The last three give the forecast, and the
# first three, which are their halves, give its backtest.
CURVE_SHARES = (0.25, 0.375, 0.5, 0.75, 1.0)
_FITTED = 3
# A curve that has been straight so far may still bend, by about this share of its gain.
_BEND = 1 / 3
_TINY = 1e-6


def forecast(best: SpaceScores, metric: Metric, curves: int) -> Forecast | None:
    """`curves` is how many of the first seeds drew a learning curve. None if it is too short."""
    sizes = [point.size for point in best.curve]
    if len(set(sizes)) < len(CURVE_SHARES):
        return None
    # The other seeds' splits may be easier or harder, which would pass for an effect of the data.
    scores = [*(point.score for point in best.curve[:-1]), fmean(best.scores[:curves])]
    return from_curve(sizes, scores, metric, best.score, best.deviation or 0.0)


def from_curve(
    sizes: Sequence[int], scores: Sequence[float], metric: Metric, mean: float, deviation: float
) -> Forecast:
    """The curve gives the gain, which is added to the `mean` score of all seeds at its end."""
    from_half = _carried_on(sizes[:_FITTED], scores[:_FITTED], sizes[-1], metric)
    backtest_error = abs(fmean(from_half) - scores[-1])
    fits = _carried_on(sizes[-_FITTED:], scores[-_FITTED:], 2 * sizes[-1], metric)
    gain = fmean(fits) - scores[-1]
    spread = math.hypot(backtest_error, fits[0] - fits[1], _BEND * gain, deviation)
    most = 1.0 if metric.higher_is_better else math.inf
    score, low, high = np.clip(mean + gain + np.array([0, -spread, spread]), 0, most).tolist()
    return Forecast(2 * sizes[-1], score, low, high, backtest_error)


def _carried_on(
    sizes: Sequence[int], scores: Sequence[float], size: int, metric: Metric
) -> tuple[float, float]:
    """Two straight lines against the log of the size: of the score, and of its logit or its log.

    The first ignores that a score has limits. The second speeds up when it is far from them.
    """

    def line(values: np.ndarray) -> float:
        return float(np.polyval(np.polyfit(np.log(sizes), values, 1), math.log(size)))

    plain = np.array(scores)
    if metric.higher_is_better:
        bounded = float(expit(line(logit(plain.clip(_TINY, 1 - _TINY)))))
        return min(max(line(plain), 0.0), 1.0), bounded
    return max(line(plain), 0.0), math.exp(line(np.log(plain.clip(min=_TINY))))


def forecast_in_words(found: Forecast, best: SpaceScores, metric: Metric, unit: str) -> str:
    return (
        f"With twice as many {unit}, the {metric.title} of {best.space} would be about "
        f"{found.score:.3f} ({found.low:.3f} to {found.high:.3f}). That is an estimate: made in "
        f"the same way from half of the data, it was off by {found.backtest_error:.3f}."
    )
