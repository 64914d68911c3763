import math

import numba
import numpy as np
import pytest
import torch

import hypembed as he
from hypembed.kernels import losses as compiled
from hypembed.kernels.layout import kernel_objective
from tests.helpers import LOSSES

# Only compiled code can call the kernel's parts.
finish = numba.njit(lambda *arguments: compiled.finish(*arguments))
negative_term = numba.njit(lambda *arguments: compiled.negative_term(*arguments))
thinned = numba.njit(lambda *arguments: compiled.thinned(*arguments))


def make(name, **options):
    return he.Problem("tree:2,1", "E2", loss=name, **options).loss


def softplus(value):
    return math.log(1 + math.exp(value))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("softmax", math.log(1 + math.exp(3.5 - 1) + math.exp(3.5 - 4.25))),
        ("logistic", softplus(-0.5) + softplus(3) + softplus(-0.25)),
        ("hinge", 0.5 + 4 + 0.75),
        ("ramp", 0.5 + 1 + 0.75),
        ("margin", 3.5 + 0.25),
    ],
)
def test_values_worked_by_hand(name, expected):
    for convert in (np.array, lambda values: torch.tensor(values, dtype=torch.float64)):
        value = make(name).value(convert([3.5]), convert([[1.0, 4.25]]))
        assert value.item() == pytest.approx(expected)


@pytest.mark.slow
@pytest.mark.parametrize("name", [*LOSSES, "distortion"])
@pytest.mark.parametrize("spread", [2, 2000])
def test_compiled_slopes_are_the_derivatives_of_the_value(name, spread):
    loss = make(name)
    target = kernel_objective(he.Space("E2"), loss, 1, float, directed=False, exact=True, fixed=0)
    for values in 3 + spread * np.random.default_rng(0).normal(size=(50, 4)):
        leaf = torch.tensor(values, requires_grad=True)
        expected = loss.value(leaf[0], leaf[1:])
        expected.backward()
        codes, known = (target.loss, target.parameter), (values[0], values.min())
        terms, slopes = np.array([negative_term(*codes, one, *known) for one in values[1:]]).T
        value, positive_slope, multiplier = finish(*codes, *known, terms.sum(), slopes.sum())
        assert value == pytest.approx(expected.item())
        np.testing.assert_allclose([positive_slope, *multiplier * slopes], leaf.grad, atol=1e-12)


@pytest.mark.parametrize("slope", [-0.5, -0.02, 0, 0.001, 0.03])
def test_thinning_keeps_the_mean_slope(slope):
    outcomes = [thinned(slope, 0.03, chance) for chance in (np.arange(3000) + 0.5) / 3000]
    assert np.mean(outcomes) == pytest.approx(slope)
    assert all(outcome == 0 or abs(outcome) >= 0.03 for outcome in outcomes)


@pytest.mark.parametrize("name", LOSSES)
def test_lipschitz_constants_and_range_hold_and_are_nearly_reached(name):
    loss = make(name)
    leaf = torch.tensor(np.random.default_rng(0).beta(0.3, 0.3, (5000, 4)) * 12, requires_grad=True)
    values = loss.value(leaf[:, 0], leaf[:, 1:])
    values.sum().backward()
    steepest = leaf.grad[:, 0].abs().max().item(), leaf.grad[:, 1:].abs().max().item()
    for found, stated in zip(steepest, loss.lipschitz(3), strict=True):
        assert 0.95 * stated < found <= stated
    least, most = loss.extremes(0, 12, negatives=3)
    assert least <= values.min() < least + 0.1
    assert most - 0.5 < values.max() <= most


def test_the_range_of_softmax_does_not_overflow():
    assert make("softmax").extremes(0, 4e6, 50) == pytest.approx((0, 4e6 + math.log(50)))


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("huber", {}, "unknown loss 'huber'"),
        ("softmax", {"threshold": 2}, "softmax loss has no threshold"),
        ("hinge", {"margin": 2}, "hinge loss has no margin"),
        ("margin", {"margin": 0}, "margin must be above 0"),
        ("ramp", {"threshold": math.inf}, "threshold must be a finite number"),
    ],
)
def test_bad_settings_are_refused(name, options, message):
    with pytest.raises(he.InputError, match=message):
        make(name, **options)
