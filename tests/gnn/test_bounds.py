import math
from dataclasses import replace

import mpmath
import pytest
import torch
from scipy import stats

from hypembed import gnn
from hypembed.bounds.gnn.theorems import SplitTerms, gradient_gap_bound, loss_gap_bound
from hypembed.gnn.bounds import covering_ball
from hypembed.support.errors import InputError

EVEN = SplitTerms.of(100, 100, 0.05)


def test_split_terms_at_the_size_of_cora():
    terms = SplitTerms.of(812, 1896, 0.05)
    found = terms.complexity, terms.imbalance, terms.confidence
    assert found == pytest.approx((0.0915332, 0.2528766, 0.0513406), abs=1e-7)


def test_reference_values():
    sizes = {"parameters": 10, "radius": 1}
    loss = loss_gap_bound(EVEN, **sizes, lipschitz=1, initial_loss=1)
    gradient = gradient_gap_bound(EVEN, **sizes, smoothness=1, exponent=1, initial_gradient=1)
    assert (loss, gradient) == pytest.approx((42.434232, 38.211174), abs=1e-6)


def test_the_gradient_bound_where_no_factor_is_one():
    radius, smoothness, initial = 3, 5, 2
    largest = smoothness * radius + initial
    entropy = 7 * (math.log(9) + 4) + 21 * (math.log(3) + 1) + 3 * math.log(2)
    chaos = initial**2 + 24 * 2**0.5 * math.e * smoothness * largest * entropy
    found = gradient_gap_bound(
        SplitTerms(complexity=0.5, imbalance=0.3, confidence=0.1),
        parameters=7,
        radius=radius,
        smoothness=smoothness,
        exponent=0.25,
        initial_gradient=initial,
    )
    assert found == pytest.approx(0.5 * math.sqrt(largest**2 + 2 * chaos) + 0.5 * largest)


def test_the_loss_bound_covers_the_entropy_integral_that_it_estimates():
    reach = 3 * 5
    integral = mpmath.quad(lambda r: mpmath.sqrt(7 * mpmath.log(3 * reach / r)), [0, reach])
    complexity_alone = SplitTerms(complexity=1, imbalance=0, confidence=0)
    bound = loss_gap_bound(complexity_alone, parameters=7, radius=5, lipschitz=3, initial_loss=0)
    assert 12 * integral <= bound <= 3 * 12 * integral


def test_the_printed_bound_fails_without_the_range_of_the_loss():
    """One function, whose loss is 100 on half of 100 nodes and 0 on the rest."""

    def failure_probability(bound):
        lossy_in_test = stats.hypergeom(100, 50, 50)
        gaps = {count: 100 * (count - (50 - count)) / 50 for count in range(51)}
        return sum(lossy_in_test.pmf(count) for count, gap in gaps.items() if gap > bound)

    halved = SplitTerms.of(50, 50, 0.05 / 2)
    printed = halved.imbalance + halved.confidence
    assert printed == pytest.approx(1.70067, abs=1e-5)
    assert failure_probability(printed) == pytest.approx(0.42, abs=0.005)
    terms = SplitTerms.of(50, 50, 0.05)
    corrected = loss_gap_bound(terms, parameters=1, radius=1, lipschitz=0, initial_loss=100)
    assert failure_probability(corrected) <= 0.05


def test_the_gradient_bound_refuses_a_small_ball():
    with pytest.raises(InputError, match="radius of at least 1"):
        gradient_gap_bound(
            EVEN, parameters=1, radius=0.5, smoothness=1, exponent=1, initial_gradient=1
        )


def test_the_balls_cover_every_distance_and_share_delta():
    radii = [covering_ball(distance)[0] for distance in (0, 1, 1.01, 2, 2.5, 100)]
    assert radii == [1, 1, 2, 2, 4, 128]
    assert 0.99 < sum(covering_ball(2.0**level)[1] for level in range(200)) < 1


def test_a_run_is_bounded_on_the_ball_round_its_start(smooth_run):
    run, bounds = smooth_run, gnn.gap_bounds(smooth_run, 0.1)
    start = [block.detach().double() for block in run.initial_model.parameters()]
    moves = (end - first for end, first in zip(run.model.parameters(), start, strict=True))
    distance = math.hypot(*(move.norm().item() for move in moves))
    level = math.ceil(math.log2(distance)) + 1
    assert bounds.radius == 2 ** (level - 1) > 1

    weight_norm = max(torch.linalg.svdvals(block)[0].item() for block in start) + bounds.radius
    ball = gnn.architecture_constants(run.data, run.model.architecture, weight_norm)
    losses = -run.initial_model(*run.data.tensors()).log_softmax(dim=1)
    expected = loss_gap_bound(
        SplitTerms.of(68, 210, 0.1 / (level * (level + 1))),
        parameters=150 * 8 + 8 * 3,
        radius=bounds.radius,
        lipschitz=ball.lipschitz,
        initial_loss=losses.max().item(),
    )
    assert bounds.loss_gap.value == pytest.approx(expected)
    assert bounds.test_loss.value - bounds.loss_gap.value == pytest.approx(
        run.history.train_loss[-1]
    )
    assert bounds.gradient_gap.value == pytest.approx(2 * ball.lipschitz)
    assert run.history.loss_gap.max() <= bounds.loss_gap.trivial
    assert run.history.gradient_gap.max() <= bounds.gradient_gap.value
    assert bounds.loss_gap.vacuous
    assert bounds.test_loss.vacuous
    assert bounds.gradient_gap.vacuous


def test_a_run_gets_theorem_4_5_where_that_is_below_the_cap(smooth_run, monkeypatch):
    # No graph that a test can hold has factors this small.
    terms = SplitTerms(1e-9, 1e-9, 1e-9)
    monkeypatch.setattr(SplitTerms, "of", lambda *_: terms)
    bounds = gnn.gap_bounds(smooth_run)
    expected = gradient_gap_bound(
        terms,
        parameters=150 * 8 + 8 * 3,
        radius=bounds.radius,
        smoothness=bounds.constants.smoothness,
        exponent=0.5,
        initial_gradient=gnn.model_constants(smooth_run.data, smooth_run.initial_model).lipschitz,
    )
    assert bounds.gradient_gap.value == pytest.approx(expected)
    assert not bounds.gradient_gap.vacuous


def test_a_value_below_the_trivial_one_is_not_vacuous():
    assert [gnn.GapBound(value, 2).vacuous for value in (1, 2, None)] == [False, True, None]


def test_no_bound_on_a_split_that_is_not_uniform(smooth_run):
    bounds = gnn.gap_bounds(replace(smooth_run, split=replace(smooth_run.split, uniform=False)))
    for bound in (bounds.loss_gap, bounds.test_loss, bounds.gradient_gap):
        assert bound.value is None
        assert "uniformly random" in bound.reason


@pytest.mark.parametrize(
    ("model", "has_loss_bound", "reason"),
    [("gcn", True, "plain ReLU"), ("gat", False, "attention"), ("sgc", True, None)],
)
def test_each_theorem_refuses_outside_its_models(blocks, split, model, has_loss_bound, reason):
    bounds = gnn.gap_bounds(gnn.train(blocks, model, split, gnn.Adam(steps=1)))
    assert (bounds.loss_gap.value is not None) == has_loss_bound
    assert (bounds.gradient_gap.value is None) == bool(reason)
    assert (reason or "") in (bounds.gradient_gap.reason or "")


@pytest.mark.parametrize(
    ("exponent", "growth", "optimization"),
    [
        (0.25, 4 * math.log(256) ** 0.5, 1 / 4),
        (0.5, math.log(256), 1 / 16),
        (0.75, math.log(256) ** 0.5, 1 / 64),
        (1, math.log(256) ** 0.5, math.log(256) * 8 / 256),
    ],
)
def test_rates_follow_the_papers_cases(exponent, growth, optimization):
    rates = gnn.sgd_rates(256, train=20, test=80, exponent=exponent, lipschitz=3, delta=math.e**-2)
    gap = 100**1.5 / (20 * 80) * growth * 2
    assert (rates.gradient_gap, rates.loss_gap) == pytest.approx((gap, 3 * gap))
    assert rates.excess_test_loss == pytest.approx(3 * gap + optimization)


def test_a_plain_relu_has_no_rate():
    with pytest.raises(InputError, match="plain ReLU"):
        gnn.sgd_rates(10, train=5, test=5, exponent=gnn.Architecture("gcn", 2).exponent)
