from types import SimpleNamespace

import numpy as np
import pytest

import hypembed as he
from hypembed.comparison.findings import ACCURACY
from hypembed.comparison.gains import Entry, find_gains
from hypembed.comparison.significance import lead_of_best
from hypembed.learners.registry import make_learner

STEADY = np.array([0, 1, -1, 2, -2]) / 2000
RULES = {"majority": 0.3, "label_propagation": 0.6, "features": 0.7}


def gains_of(scores):
    """A single number stands for five steady seeds."""
    entries = []
    for at, (given, own) in enumerate(scores.items()):
        own = own + np.roll(STEADY, at) if np.isscalar(own) else own
        row = SimpleNamespace(score=np.mean(own), scores=list(own))
        entries.append(Entry(make_learner(given), row))
    return find_gains(entries, "majority", ACCURACY)


@pytest.mark.parametrize(
    ("scores", "graph", "features"),
    [
        ({"gcn/E2": 0.8}, "yes", "yes"),
        ({"gcn/E2": 0.7}, "no", "yes"),
        ({"gcn/E2": 0.8, "mlp/E2": 0.8}, "no", "yes"),
        ({"gcn/E2": 0.8, "E2": 0.85}, "yes", "no"),
        ({"gcn/E2": 0.7 + 200 * STEADY}, "unclear", "yes"),
    ],
)
def test_each_side_is_judged_by_its_best(scores, graph, features):
    gains = gains_of(RULES | scores)
    assert (gains.graph.answer, gains.features.answer) == (graph, features)


@pytest.mark.parametrize(
    ("scores", "answer"),
    [
        ({"mlp/E2": 0.5, "gcn/H2": 0.9}, None),
        ({"E2": 0.5, "gcn/H2": 0.9}, None),
        ({"gcn/E2": 0.5, "gcn/H3": 0.9}, None),
        ({"gcn/E2": 0.5, "hgcn/H2": 0.9}, "yes"),
        ({"gcn/E2": 0.5, "gcn/E1+pop": 0.9, "hgcn/H2": 0.9}, "no"),
        ({"mlp/E2": 0.5, "mlp/H2": 0.6, "gcn/E2": 0.9, "gcn/H2": 0.9}, "yes"),
        ({"mlp/E2": 0.5, "mlp/H2": 0.5 + 200 * STEADY, "gcn/E2": 0.9, "gcn/H2": 0.9}, "unclear"),
        ({"mlp/E2": 0.1, "mlp/H2": 0.2}, "no"),
    ],
)
def test_curvature_must_beat_its_like_at_its_size_and_guessing(scores, answer):
    assert gains_of(RULES | scores).curvature_adds == answer


def test_without_features_the_two_sides_do_not_meet():
    gains = gains_of({"majority": 0.3, "label_propagation": 0.6, "E2": 0.7})
    assert (gains.graph, gains.features, gains.beats_guessing) == (None, None, True)


def test_curvature_adds_nothing_sure_where_nothing_is_shown_to_beat_guessing():
    flat = np.full(5, 0.3)
    rules = dict.fromkeys([*RULES, "mlp/E2"], flat)
    gains = gains_of(rules | {"mlp/H2": flat + 0.03 + 30 * STEADY})
    assert gains.curvature["mlp"].lead[0] > 0
    assert (gains.beats_guessing, gains.curvature_adds) == (False, "unclear")


def test_a_function_takes_no_side():
    own = he.Learner.from_function("own", print)
    assert gains_of(RULES | {own: 0.99}).graph.answer == "no"


def test_one_seed_shows_nothing():
    gains = gains_of({label: [score] for label, score in RULES.items()})
    assert (gains.graph.answer, gains.graph.lead, gains.beats_guessing) == ("unclear", None, None)


@pytest.mark.parametrize(("members", "rivals"), [(6, 1), (1, 6)])
def test_the_limits_hold_where_uncorrected_ones_would_not(members, rivals):
    draws = np.random.default_rng(0).normal(size=(400, members + rivals, 5))
    limits = np.array([lead_of_best(one[:members], one[members:]) for one in draws])
    misses = (limits[:, 0] > 0).mean(), (limits[:, 1] < 0).mean()
    assert 0 < max(misses) <= 0.06
    if members > 1:
        assert np.mean([lead_of_best(one[:-1], one[-1:], tried=1)[0] > 0 for one in draws]) > 0.1
