"""What `fit` chooses for the options that are left open."""

import networkx as nx
import numpy as np
import pytest

import hypembed as he
from hypembed.graphs.statistics import assortativity
from hypembed.models.data import TrainingData
from hypembed.training import fitting
from hypembed.training.defaults import suited_options
from hypembed.training.learner import EmbeddingLearner

KARATE = he.read_graph("karate")
GROUPS = he.read_graph(nx.disjoint_union_all(nx.complete_graph(size) for size in range(3, 10)))
CHOSEN = ("loss", "negatives", "epochs", "rate", "pull", "init")


def chosen(model):
    return tuple(model.settings[option] for option in CHOSEN)


def test_assortativity_is_networkxs_and_zero_where_degrees_are_alike():
    expected = nx.degree_assortativity_coefficient(nx.karate_club_graph())
    assert assortativity(KARATE) == pytest.approx(expected)
    assert assortativity(he.read_graph(nx.cycle_graph(6))) == 0


@pytest.mark.parametrize(
    ("graph", "space", "expected"),
    [
        (KARATE, "E7+pop", ("softmax", 10, 100, 0.5, 0.01, "spectral")),
        (KARATE, "I32", ("softmax", 10, 100, 0.1, 0.1, "random")),
        (GROUPS, "I32", ("logistic", 10, 100, 0.15, 0.005, "random")),
        (GROUPS, "E31+pop", ("logistic", 10, 100, 0.05, 0.0, "random")),
        (GROUPS, "E32", ("softmax", 10, 100, 0.5, 0.01, "random")),
    ],
)
def test_fit_and_its_learner_choose_alike_by_the_space_and_the_graph(graph, space, expected):
    model = he.fit(graph, space)
    assert chosen(model) == expected
    learnt = EmbeddingLearner.of(space).learn(TrainingData(graph))
    assert np.array_equal(learnt.points, model.points)


@pytest.mark.parametrize(
    ("graph", "space", "options"),
    [
        ("karate", "E2", {}),
        ("karate", "H16", {}),
        ("karate", "E8xE8", {}),
        ("tree:3,3", "E16", {}),
        ("mammals", "E9+pop", {}),
        ("karate", "E16", {"samples": 100}),
        ("karate", "E16", {"law": "skipgram"}),
        ("karate", "E16", {"loss": "hinge"}),
        ("karate", "E16", {"squared": True}),
    ],
)
def test_other_problems_keep_the_general_defaults(graph, space, options):
    assert suited_options(he.read_graph(graph), he.Space(space), options) == {}


def test_a_ball_too_small_for_the_threshold_keeps_the_softmax():
    assert suited_options(GROUPS, he.Space("E31+pop", 1), {})["loss"] == "softmax"


def test_what_is_given_is_kept_and_the_rest_suits_it():
    model = he.fit(GROUPS, "I32", loss="softmax", negatives=3, epochs=2, pull=0, init="spectral")
    assert chosen(model) == ("softmax", 3, 2, 0.1, 0.0, "spectral")
    assert not {"rate", "pull"} & set(
        suited_options(KARATE, he.Space("I32"), {"optimizer": "adam"})
    )


def test_a_problem_and_a_learner_judged_by_its_loss_train_as_the_problem_stands():
    general = ("softmax", 50, 2, 0.3, 0.0, "spectral")
    assert chosen(he.fit(he.Problem(GROUPS, "I32"), epochs=2)) == general
    data = TrainingData(GROUPS, epochs=2, goal="samples")
    assert chosen(EmbeddingLearner.of("I32").learn(data)) == general


def test_a_checkpoint_resumes_with_its_own_choices_when_the_rules_have_changed(
    tmp_path, monkeypatch
):
    options = {"epochs": 2, "checkpoint": tmp_path / "run.npz"}
    with monkeypatch.context() as patch:
        patch.setattr(fitting, "suited_options", lambda *_: {})
        first = he.fit(GROUPS, "I32", **options)
    assert chosen(he.fit(GROUPS, "I32", **options)) == chosen(first)
    with pytest.raises(he.InputError, match="negatives 50, not 7"):
        he.fit(GROUPS, "I32", negatives=7, **options)


def test_a_checkpoint_keeps_what_was_chosen_and_refuses_another_loss(tmp_path):
    options = {"epochs": 2, "checkpoint": tmp_path / "run.npz"}
    first = he.fit(GROUPS, "E31+pop", **options)
    assert np.array_equal(he.fit(GROUPS, "E31+pop", **options).points, first.points)
    with pytest.raises(he.InputError, match="loss logistic, not softmax"):
        he.fit(GROUPS, "E31+pop", loss="softmax", **options)


def test_extend_keeps_the_chosen_loss_and_pull():
    model = he.fit(GROUPS, "I32", epochs=2)
    settings = he.extend(model, GROUPS, free=True, epochs=1).settings
    assert (settings["loss"], settings["negatives"], settings["pull"]) == ("logistic", 10, 0.005)
