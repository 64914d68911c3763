import numpy as np
import pytest
from scipy import stats

import hypembed as he
from hypembed.study.verdict import above_baselines, behind_top, complexity, tied_with_top


def test_pairing_finds_a_small_steady_lead_but_not_a_large_unsteady_one():
    top = np.array([0.5, 0.9, 0.7, 0.6, 0.8])
    steady = top - [0.010, 0.011, 0.009, 0.010, 0.012]
    unsteady = top - [0.3, -0.1, 0.2, -0.1, 0.2]
    scores = {"steady": steady, "top": top, "unsteady": unsteady}
    assert tied_with_top(scores) == ["top", "unsteady"]


def test_an_interval_is_the_paired_t_interval_at_the_corrected_level():
    top, *others = np.random.default_rng(0).normal([[3], [0], [0]], size=(3, 5))
    expected = stats.ttest_rel(top, others[0]).confidence_interval(1 - 0.05 / 3)
    assert behind_top({"a": top, "b": others[0], "c": others[1]})["b"] == pytest.approx(expected)


def test_equal_spaces_are_rarely_told_apart_from_each_other_or_from_a_baseline():
    draws = np.random.default_rng(0).normal(size=(1000, 5, 5))
    told_apart = sum(len(tied_with_top(dict(enumerate(one[1:])))) < 4 for one in draws)
    above = sum(bool(above_baselines(dict(enumerate(one[1:])), one[:1])) for one in draws)
    assert 0 < told_apart <= 60
    assert 0 < above <= 60


def test_a_space_must_beat_every_baseline():
    low, high = np.array([0.1, 0.2, 0.15]), np.array([0.8, 0.9, 0.85])
    assert above_baselines({"between": low + 0.3, "above": high + 0.1}, [low, high]) == ["above"]


def test_the_order_of_simplicity():
    shuffled = ["E1xH1", "H2", "E3", "S2", "I2", "E2"]
    order = sorted(shuffled, key=lambda text: complexity(he.Space(text)))
    assert order == ["E2", "I2", "S2", "H2", "E1xH1", "E3"]
