from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from hypembed.comparison.findings import MAP, RISK, CurvePoint
from hypembed.comparison.sentences import data_needed, verdict_in_words
from hypembed.comparison.significance import (
    above_baselines,
    behind_top,
    seeds_needed,
    tied_with_top,
)
from hypembed.comparison.verdict import complexity, judge
from hypembed.learners.registry import make_learner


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


@pytest.mark.slow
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


@pytest.mark.slow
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


STEADY, UNSTEADY = np.array([0, 1, -1, 2, -2]) / 1000, np.array([0, 1, -1, 2, -2]) / 10


def judged(models, rule, metric=MAP):
    """The verdict on these scores. A single number stands for five steady seeds."""

    def row(at, scores, **fields):
        scores = scores + np.roll(STEADY, at) if np.isscalar(scores) else scores
        return SimpleNamespace(score=np.mean(scores), scores=list(scores), **fields)

    learners = list(map(make_learner, models))
    results = [
        row(at, models[one.label], space=one.label, title=one.title, dimension=one.dimension)
        for at, one in enumerate(learners)
    ]
    return judge(learners, results, [row(4, rule, title="degree")], metric)


def test_the_best_is_the_simplest_only_of_those_near_the_top():
    far, near = (judged({"E2": low, "E5": 0.3 + UNSTEADY}, 0.1) for low in (0.239, 0.29))
    assert far.tied == near.tied == ["E5", "E2"]
    assert (far.best.space, near.best.space) == ("E5", "E2")
    assert "simpler than the top scorer, E5 (MAP 0.300)" in verdict_in_words(near, None, MAP)


def test_an_unsteady_model_is_not_best_if_its_simpler_twin_is_level_and_trails():
    scores = {"H16": 0.907 + UNSTEADY, "E32": 0.928}
    assert judged(scores, 0.1).best.space == "H16"
    assert judged(scores | {"E16": 0.905}, 0.1).best.space == "E32"


def test_an_unsteady_model_is_not_best_if_a_smaller_one_scores_more():
    verdict = judged({"E5": 0.91, "E16": 0.9 + UNSTEADY, "E32": 0.93}, 0.1)
    assert (verdict.tied, verdict.best.space) == (["E32", "E16"], "E32")


def test_of_equally_simple_models_the_better_scorer_is_best():
    assert judged({"H2:-1": 0.79, "H2:-4": 0.8 + UNSTEADY}, 0.1).best.space == "H2:-4"


def test_a_larger_model_that_is_chosen_for_beating_the_rule_is_not_called_simpler():
    verdict = judged({"E2": 0.6 + UNSTEADY, "E5": 0.59}, 0.5)
    assert verdict.best.space == "E5"
    assert "E2 (MAP 0.600), is not shown to beat every rule" in verdict_in_words(verdict, None, MAP)


def test_a_model_that_beats_the_rule_is_named_though_it_is_not_the_best():
    verdict = judged({"E2": 0.52, "E5": 0.6 + UNSTEADY}, 0.5)
    assert (verdict.outcome, verdict.best.space) == ("unclear", "E5")
    assert "as they do for E2" in verdict_in_words(verdict, None, MAP)


@pytest.mark.parametrize(
    ("scores", "metric", "outcome", "opening"),
    [
        (0.7, MAP, "geometry", "Use H5 (hyperbolic, 5 numbers a node)."),
        (0.3, MAP, "baseline", "No embedding beats a simple rule, degree (MAP 0.500)."),
        (0.3, RISK, "geometry", "Use H5"),
        (0.7, RISK, "baseline", "No embedding beats"),
        (0.6 + UNSTEADY, MAP, "unclear", "5 seeds do not show"),
    ],
)
def test_the_outcome_says_whether_an_embedding_beats_the_rule(scores, metric, outcome, opening):
    verdict = judged({"H5": scores}, 0.5, metric)
    assert verdict.outcome == outcome
    assert verdict_in_words(verdict, None, metric).startswith(opening)


@pytest.mark.parametrize(
    ("curve", "words"),
    [([0.2, 0.3, 0.5, 0.5], "More data should help"), ([0.2, 0.7, 0.3, 0.69], "with 4 of the 5")],
)
def test_a_learning_curve_is_read_against_the_seeds_that_drew_it(curve, words):
    points = [
        CurvePoint(size, score, None, None, None, excess_vacuous=False)
        for size, score in enumerate([*curve, 0.5], 1)
    ]
    best = SimpleNamespace(space="E2", scores=[0.7, 0.7, 0.3, 0.3], curve=points)
    assert words in data_needed(best, MAP, "edges", curves=2)
