"""What a gain is put down to, and how often that is wrong."""

from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from hypembed.comparison.findings import MAP
from hypembed.comparison.gains import Entry, find_gains
from hypembed.comparison.sentences import verdict_in_words
from hypembed.learners.registry import make_learner
from tests.comparison.test_verdict import STEADY, UNSTEADY, judged


def attribution_of(learners, scores, untested=()):
    """It is judged at the top scorer's size, which the scores choose as they do the best's."""
    entries = [
        Entry(learner, SimpleNamespace(score=np.mean(own), scores=own))
        for learner, own in zip(learners, scores, strict=True)
    ]
    size = max(entries, key=lambda entry: entry.row.score).learner.dimension
    return find_gains(entries, "degree", MAP, size, untested).attributions.get("embeddings")


@pytest.mark.parametrize(
    ("models", "cause", "words"),
    [
        ({"E5": 0.1, "H5": 0.8, "E4+pop": 0.5}, "curvature", "partly due to curvature"),
        ({"H2": 0.8, "E2+pop": 0.7}, "curvature", "H2 scores 0.800 and E2+pop scores 0.700"),
        ({"E5": 0.1, "H5": 0.8, "E4+pop": 0.9}, "popularity", "Curvature is not needed"),
        ({"E5": 0.7, "H5": 0.6, "E4+pop": 0.9}, "popularity", "popularity gains over flat"),
        ({"E5": 0.78, "H5": 0.8, "E4+pop": 0.8}, "popularity", "Curvature is not needed"),
        ({"E5": 0.78 + UNSTEADY, "H5": 0.8}, "unclear", "5 seeds cannot tell whether"),
        ({"E5": 0.1, "H5": 0.8, "E4+pop": 0.1}, "curvature", "is due to curvature"),
        ({"E2": 0.1, "H5": 0.8, "E4+pop": 0.7}, "curvature", "is due to curvature"),
        ({"E5": 0.7, "H5": 0.6, "E4+pop": 0.6}, "none", "little or nothing over E5"),
        ({"H5": 0.7, "E4+pop": 0.9}, "none", "little or nothing over E4+pop"),
        ({"H2": 0.8, "E1+pop": 0.2, "H5": 0.7, "E4+pop": 0.9}, "none", "H5 scores"),
        ({"E5": 0.1, "H5": 0.8}, "unclear", "cannot say"),
        ({"E5": 0.1, "H5": 0.8, "E1+pop": 0.5}, "unclear", "cannot say"),
        ({"E5": 0.1, "H5": 0.6 + UNSTEADY, "E4+pop": 0.5}, "unclear", "Popularity gains over"),
        ({"E2": 0.9, "E5": 0.1, "H5": 0.8, "E4+pop": 0.5}, "none", "and E2 scores 0.900"),
        ({"E5": 0.1, "H4+pop": 0.9, "H5": 0.7, "E4+pop": 0.8}, "curvature", "H4+pop scores"),
        (
            {"E5": 0.1, "H5": 0.8, "E4+pop": 0.5, "E15+pop": 0.9, "H15+pop": 0.85},
            "curvature",
            "with 5 numbers a node each",
        ),
    ],
)
def test_curvature_gets_credit_only_for_what_popularity_cannot_do_at_its_size(models, cause, words):
    scores = [
        own + np.roll(STEADY, at) if np.isscalar(own) else own
        for at, own in enumerate(models.values())
    ]
    found = attribution_of(map(make_learner, models), scores)
    assert found.cause == cause
    assert words in verdict_in_words(judged(models, 0.0), found, MAP)


def test_two_seeds_that_cannot_tell_do_not_say_that_curvature_is_not_needed():
    models = {"H16": np.array([0.60, 0.64]), "E15+pop": np.array([0.63, 0.62])}
    found = attribution_of(map(make_learner, models), models.values())
    words = verdict_in_words(judged(models, np.array([0.1, 0.1])), found, MAP)
    assert found.cause == "unclear"
    assert "not needed" not in words
    assert "2 seeds cannot tell whether curvature adds anything" in words


def causes(means, trials, kept=None, flat_deviation=0.01):
    """The share of each cause. With `kept`, only so many curved models pass the first seed."""
    learners = list(map(make_learner, means))
    deviations = [[flat_deviation if label[0] == "E" else 0.01] for label in means]
    centres = [[mean] for mean in means.values()]
    draws = np.random.default_rng(0).normal(centres, deviations, (trials, len(means), 6))
    found = Counter()
    for scores in draws:
        order = [0, 1, *(2 + np.argsort(-scores[2:, 0]))]
        stay, out = np.split(order, [len(order) if kept is None else 2 + kept])
        untested = [learners[at] for at in out]
        found[attribution_of([learners[at] for at in stay], scores[stay], untested).cause] += 1
    return {cause: found[cause] / trials for cause in ("curvature", "popularity", "none")}


@pytest.mark.slow
@pytest.mark.parametrize(("curved", "kept"), [(1, None), (12, None), (12, 1)])
def test_equal_models_seldom_get_a_cause(curved, kept):
    """Steady flat models are the hard case, since a lucky curved one then beats both at once."""
    labels = ["E5", "E4+pop", *(f"H5@{scale}" for scale in range(1, curved + 1))]
    shares = causes(
        dict.fromkeys(labels, 0.5), 2000 if curved == 1 else 500, kept, flat_deviation=0.001
    )
    assert 0 < shares["curvature"] + shares["popularity"] <= 0.05


@pytest.mark.parametrize(
    ("means", "cause"),
    [
        ({"E5": 0.5, "E4+pop": 0.5, "H5": 0.53}, "curvature"),
        ({"E5": 0.5, "E4+pop": 0.53, "H5": 0.52}, "popularity"),
        ({"E5": 0.5, "E4+pop": 0.5, "H5": 0.5}, "none"),
    ],
)
def test_a_lead_of_three_deviations_is_found_and_so_is_no_lead(means, cause):
    assert causes(means, 100)[cause] >= 0.85
