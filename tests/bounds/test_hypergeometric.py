import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from hypembed.bounds.certificates.hypergeometric import holdout_bound
from hypembed.support.errors import InputError


def exact_mass(seen, held_out, unseen, marked):
    ways = math.comb(marked, seen) * math.comb(held_out + unseen - marked, held_out - seen)
    return Fraction(ways, math.comb(held_out + unseen, held_out))


def exact_bound(errors, held_out, unseen, delta):
    def tail(marked):
        return sum(exact_mass(seen, held_out, unseen, marked) for seen in range(errors + 1))

    return max(count for count in range(unseen + 1) if tail(errors + count) > delta) / unseen


@pytest.mark.parametrize(
    ("counts", "expected"), [((0, 5, 5), 0.6), ((2, 20, 80), 0.3), ((30, 200, 1896), 0.200422)]
)
def test_known_values(counts, expected):
    assert holdout_bound(*counts, 0.05) == pytest.approx(expected, abs=5e-7)


@pytest.mark.slow
@given(st.integers(1, 30), st.integers(1, 60), st.floats(0, 1), st.floats(1e-9, 0.99))
def test_lies_between_exact_bounds_at_delta_and_just_below(held_out, unseen, share, delta):
    counts = round(share * held_out), held_out, unseen
    bound = holdout_bound(*counts, delta)
    assert exact_bound(*counts, delta) <= bound <= exact_bound(*counts, delta * (1 - 1e-5))


@pytest.mark.slow
def test_worst_failure_probability_is_just_under_delta():
    held_out, unseen, delta = 25, 60, 0.1
    bounds = [holdout_bound(seen, held_out, unseen, delta) for seen in range(held_out + 1)]
    worst = max(
        sum(
            exact_mass(seen, held_out, unseen, marked)
            for seen, bound in enumerate(bounds)
            if (marked - seen) / unseen > bound
        )
        for marked in range(held_out + unseen + 1)
    )
    assert 0.9 * delta < worst <= delta


@pytest.mark.slow
def test_a_prior_too_small_for_a_float_is_exact():
    expected = exact_bound(1, 1500, 1500, Fraction(1, 20 * 2**1100))
    assert holdout_bound(1, 1500, 1500, 0.05, log_prior=-1100 * math.log(2)) == expected < 1


def test_a_huge_population_gives_the_clopper_pearson_limit():
    limit = stats.beta.ppf(0.95, 31, 970)
    assert holdout_bound(30, 1000, 10**15, 0.05) == pytest.approx(limit, rel=1e-6)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((6, 5, 5, 0.05), "errors must be at most 5"),
        ((0, 0, 5, 0.05), "held-out items must be at least 1"),
        ((0, 5, 0, 0.05), "unseen items must be at least 1"),
        ((0.5, 5, 5, 0.05), "whole number"),
        ((0, 5, 5, 1.0), "delta"),
    ],
)
def test_refuses_impossible_counts(arguments, cause):
    with pytest.raises(InputError, match=cause):
        holdout_bound(*arguments)


def test_refuses_a_prior_above_one():
    with pytest.raises(InputError, match="at most 0"):
        holdout_bound(0, 5, 5, 0.05, log_prior=0.1)
