"""The search and its retries, on runs whose chance of a miss is known."""

import numpy as np
import pytest
from scipy.stats import binomtest

from hypembed.measuring import procedure
from hypembed.measuring.procedure import Runs, Tally, find_size, misses_too_often, runs_to_confirm
from tests.bounds.oracles import fails_too_often

DELTA, BETA, TRIALS = 0.05, 0.05, 400
SIZES = 100, 10**7


def runs_with(chance_of_miss, seed):
    def make(samples, seeds):
        return [float(seed / 2**62 < chance_of_miss(samples)) for seed in seeds]

    return Runs(make, seed)


def just_too_often(samples):
    """The hardest case: over a wide range of sizes, misses are only a little too common."""
    return 1.0 if samples < 50 else 1.04 * DELTA if samples < 10**6 else 0.0


def wrong_answers(find):
    found = [find(runs_with(just_too_often, seed)) for seed in range(TRIALS)]
    return [size is not None and just_too_often(size) > DELTA for size in found]


def whole_procedure(runs):
    return find_size(runs, 0.5, DELTA, SIZES).samples


def test_the_whole_procedure_holds_at_its_confidence():
    wrong = wrong_answers(whole_procedure)
    assert any(wrong)
    assert not fails_too_often(wrong, BETA)


def test_confirming_on_the_pilot_runs_does_not_hold():
    def first_size_with_no_miss(runs):
        sizes = np.geomspace(*SIZES, 18).astype(int).tolist()
        return next(size for size in sizes if not runs.fresh(size, 59).any())

    assert fails_too_often(wrong_answers(first_size_with_no_miss), BETA)


def test_retries_that_each_spend_all_the_confidence_do_not_hold(monkeypatch):
    monkeypatch.setattr(procedure, "runs_to_confirm", lambda *_: runs_to_confirm(DELTA, BETA))
    assert fails_too_often(wrong_answers(whole_procedure), BETA)


def test_a_size_is_seldom_called_too_few_if_it_is_enough():
    def chance(samples):
        return DELTA if samples < 100 else 0.0

    found = [
        procedure._too_few(runs_with(chance, seed), 100, 0.5, DELTA, BETA) for seed in range(TRIALS)
    ]
    assert not fails_too_often([one is not None for one in found], BETA)


def test_a_smooth_learning_curve_is_bracketed_closely_and_cheaply():
    for seed in range(30):
        noise = np.random.default_rng(seed)
        runs = Runs(
            lambda size, seeds, z=noise: list(5000 / size * z.normal(1, 0.1, len(seeds))), 0
        )
        found = find_size(runs, 1.0, DELTA, SIZES)
        # A twentieth of the runs miss at 5,822 samples.
        assert found.samples / 3 <= found.too_few.samples < 5822 < found.samples < 12_000
        assert sum(map(len, runs.scores.values())) < 260


def test_a_target_that_is_never_or_always_met():
    assert find_size(runs_with(lambda _: 1.0, 0), 0.5, DELTA, SIZES) == (None, (10**7, 8, 8), None)
    assert find_size(runs_with(lambda _: 0.0, 0), 0.5, DELTA, SIZES) == (1, (1, 72, 0), None)


def test_a_score_that_is_not_a_number_is_a_miss():
    runs = Runs(lambda _, seeds: [np.nan] * len(seeds), 0)
    assert find_size(runs, 0.5, DELTA, SIZES).samples is None


def test_the_numbers_of_runs():
    assert [runs_to_confirm(DELTA, BETA / 2**attempt) for attempt in range(4)] == [59, 72, 86, 99]


@pytest.mark.parametrize("runs", [8, 48])
def test_too_often_is_clopper_and_pearsons_lower_limit(runs):
    for misses in range(runs + 1):
        limit = binomtest(misses, runs, alternative="greater").proportion_ci(0.975).low
        assert misses_too_often(Tally(1, runs, misses), DELTA, 0.025) == (limit > DELTA)
