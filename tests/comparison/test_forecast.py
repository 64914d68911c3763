from types import SimpleNamespace

import numpy as np
import pytest

import hypembed as he
from hypembed.comparison.findings import METRICS
from hypembed.comparison.forecast import CURVE_SHARES, forecast


def forecast_of(curve, metric="map", later_seed=0.0):
    points = [SimpleNamespace(size=int(8000 * share), score=curve(share)) for share in CURVE_SHARES]
    scores = [curve(1), curve(1) + later_seed]
    best = SimpleNamespace(curve=points, scores=scores, score=np.mean(scores), deviation=0.0)
    return forecast(best, METRICS[metric], curves=1)


@pytest.mark.parametrize(
    ("curve", "metric"),
    [
        (lambda share: 0.4 + 0.1 * np.log(share), "map"),
        (lambda share: share / (share + 0.3), "map"),
        (lambda share: 0.1 + 0.2 / np.sqrt(share), "risk"),
    ],
)
def test_a_smooth_curve_is_carried_on_to_twice_the_data(curve, metric):
    found = forecast_of(curve, metric)
    assert found.size == 16_000
    assert found.score == pytest.approx(curve(2), abs=0.025)
    assert found.low <= curve(2) <= found.high < found.low + 0.15


def test_the_backtest_sees_a_curve_that_stops_and_the_range_widens():
    found = forecast_of(lambda share: 0.5 + 0.2 * np.log(min(share, 0.5)))
    assert found.backtest_error == pytest.approx(0.2 * np.log(2), abs=0.02)
    assert found.high - found.low >= 2 * found.backtest_error


def test_an_easier_seed_that_drew_no_curve_is_no_gain_and_a_score_stays_in_its_range():
    assert forecast_of(lambda share: 0.3, later_seed=0.2).score == pytest.approx(0.4)
    assert forecast_of(lambda share: 0.99 * share).high == 1


@pytest.mark.usefixtures("brief_runs")
def test_a_comparison_gives_the_forecast_as_an_estimate():
    found = he.compare("lesmis", "adamic_adar", seeds=1, threads=1)
    assert found.as_dict()["forecast"].keys() == {"size", "score", "low", "high", "backtest_error"}
    assert found.forecast.score > found.results[0].score
    assert "That is an estimate" in found.data_needed
