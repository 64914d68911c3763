import numpy as np
import pytest
from scipy import stats

from hypembed.learners.registry import make_learner
from hypembed.study.significance import (
    above_baselines,
    behind_top,
    seeds_needed,
    tied_with_top,
)
from hypembed.study.verdict import complexity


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


def test_an_unsteady_top_scorer_does_not_shelter_a_poor_space():
    poor = np.array([0.30, 0.35, 0.32, 0.31, 0.33])
    steady = poor + np.array([0.20, 0.21, 0.19, 0.20, 0.22])
    unsteady = poor + np.array([0.60, -0.10, 0.50, 0.00, 0.30])
    assert tied_with_top({"poor": poor, "unsteady": unsteady}) == ["unsteady", "poor"]
    assert tied_with_top({"poor": poor, "steady": steady, "top": unsteady}) == ["top", "steady"]


def test_the_intervals_hold_the_true_distances_from_the_top_all_at_once():
    means, deviations = np.array([1.0, 1.0, 0.9, 0.0]), np.array([1.0, 0.1, 0.3, 0.5])
    draws = np.random.default_rng(0).normal(means[:, None], deviations[:, None], (1000, 4, 5))
    intervals = (behind_top(dict(enumerate(one))).items() for one in draws)
    misses = sum(
        any(not least <= 1 - means[space] <= most for space, (least, most) in one)
        for one in intervals
    )
    assert 0 < misses <= 50


@pytest.mark.parametrize("spaces", [5, 15, 200])
def test_many_spaces_get_just_the_seeds_that_keep_their_intervals_narrow(spaces):
    def width(spaces, seeds):
        return stats.t.isf(0.05 / (spaces * (spaces - 1)), seeds - 1) / seeds**0.5

    seeds = seeds_needed(spaces, 5)
    assert width(spaces, seeds) <= width(4, 5) < width(spaces, seeds - 1)


def test_a_few_spaces_get_the_seeds_asked_for():
    assert [seeds_needed(spaces, 5) for spaces in (1, 2, 3, 4)] == [5] * 4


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
    order = sorted(shuffled, key=lambda text: complexity(make_learner(text)))
    assert order == ["E2", "I2", "S2", "H2", "E1xH1", "E3"]
