"""The error, the sets and the sure nodes, against the truth over many uniform hold-outs."""

from functools import cache

import numpy as np
import pytest
from scipy.stats import hypergeom

from hypembed.bounds.certificates import each_node
from hypembed.bounds.certificates.hypergeometric import holdout_bound
from hypembed.classification import guarantees
from hypembed.classification.guarantees import HoldOut

COUNT, HELD, DELTA, DRAWS = 700, 200, 0.1, 200
# A true rate of DELTA passes this with probability 0.997.
MOST_FAILURES = 32
cached_bound = cache(holdout_bound)


def population(sharpness):
    """Calibrated probabilities, and classes that are drawn from them."""
    generator = np.random.default_rng(0)
    probabilities = generator.dirichlet([1 / sharpness] * 4, COUNT)
    return probabilities, generator.multinomial(1, probabilities).argmax(axis=1)


def hold_outs(probabilities, truth):
    generator = np.random.default_rng(1)
    for _ in range(DRAWS):
        rows, unlabelled = np.split(generator.permutation(COUNT), [HELD])
        yield HoldOut(probabilities, rows, truth[rows], unlabelled, np.full(4, 0.25), DELTA)


def error_failures():
    probabilities, truth = population(5)
    wrong = probabilities.argmax(axis=1) != truth
    draws = hold_outs(probabilities, truth)
    return sum(wrong[one.unlabelled].mean() > one.error_bound() for one in draws)


def set_failures():
    probabilities, truth = population(5)
    chances = probabilities[np.arange(COUNT), truth]
    draws = ((one.unlabelled, one.sets(0.9)) for one in hold_outs(probabilities, truth))
    return sum((chances[rows] >= sets.threshold).mean() < 0.9 for rows, sets in draws)


def sure_failures():
    probabilities, truth = population(7)
    wrong = probabilities.argmax(axis=1) != truth
    found = [one.sure(0.15, seed=0) for one in hold_outs(probabilities, truth)]
    marked = [(sure, rows) for sure, rows in found if len(rows)]
    assert len(marked) > DRAWS / 2
    assert all(sure.certified_error <= 0.15 for sure, _ in marked)
    return sum(wrong[rows].mean() > sure.certified_error for sure, rows in marked)


@pytest.mark.slow
@pytest.mark.parametrize("failures", [error_failures, set_failures, sure_failures])
@pytest.mark.parametrize("scale", [1, 0.6])
def test_a_guarantee_holds_at_its_level_and_a_shrunken_copy_does_not(failures, scale, monkeypatch):
    for module in (each_node, guarantees):
        monkeypatch.setattr(module, "holdout_bound", lambda *given: scale * cached_bound(*given))
    assert (failures() <= MOST_FAILURES) == (scale == 1)


def test_the_threshold_is_the_highest_that_the_hypergeometric_tail_allows():
    # To fail, 51 of the 500 unseen nodes must be missed.
    misses = max(one for one in range(200) if hypergeom.cdf(one, 700, one + 51, 200) <= DELTA)
    found = each_node.set_threshold(np.arange(200)[::-1] / 200, 500, 0.899, DELTA)
    assert found.probability == misses / 200


def test_a_class_that_no_set_can_hold_counts_as_missed():
    chances = np.where(np.arange(200) < 30, -1.0, 0.9)
    assert each_node.set_threshold(chances, 500, 0.9, DELTA) is None


def test_each_length_of_the_sure_list_pays_its_part_of_delta():
    held_out = np.arange(1000) % 5 == 0
    cut = each_node.sure_cut(held_out, np.zeros(1000, bool), 0.05, 0.05)
    assert cut == (1000, holdout_bound(0, 200, 800, 0.05 / 4))


def test_the_least_hold_out_is_the_least():
    least = each_node.least_held_out(0.05, 2000, 0.05 / 4)
    tails = hypergeom.cdf(0, 2000 + np.array([least - 1, least]), 101, [least - 1, least])
    assert tails[0] > 0.05 / 4 >= tails[1]
