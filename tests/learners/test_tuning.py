from dataclasses import replace

import numpy as np
import pytest

import hypembed as he
from hypembed.comparison.entries import signatures
from hypembed.learners.registry import make_learner
from hypembed.learners.tuning import compass_search, tune
from hypembed.models.data import TrainingData


def test_the_search_climbs_to_a_peak_without_scoring_a_position_twice():
    scored = []

    def score(position):
        scored.append(position)
        return -((position[0] - 2.5) ** 2) - (position[1] + 1) ** 2

    compass_search(score, 2, 20)
    assert len(set(scored)) == len(scored) == 20
    assert (2.5, -1) in scored


def test_the_search_ends_when_every_move_is_out_of_range():
    tried = []
    compass_search(tried.append, 2, 8)
    assert 4 <= len(tried) < 100


@pytest.mark.slow
@pytest.mark.parametrize("space", ["E2", "I2", "H2", "S2", "H2xS2xE1", "H1+pop"])
def test_every_space_gets_as_many_runs_and_keeps_the_best_on_validation(space):
    graph, runs = he.read_graph("karate"), []

    def validate(model):
        runs.append((he.evaluate(model, graph).map, model))
        return runs[-1][0]

    best = tune(make_learner(space), TrainingData(graph, epochs=3), validate, 8)
    full = [run for run in runs if run[1].settings["epochs"] == 3]
    assert (len(runs) - len(full), len(full) in (2, 3)) == (8, True)
    assert best.model is max(full, key=lambda run: run[0])[1]
    tuned = best.learner.tuned
    rates = {key: getattr(tuned, key) for key in ("rate", "popularity_rate", "loss", "pull")}
    again = he.fit(graph, he.Space(tuned.space, tuned.radius), epochs=3, threads=1, **rates)
    assert np.array_equal(again.points, best.model.points)
    carried = make_learner(space).with_tuned(tuned).train(TrainingData(graph, epochs=3))
    assert np.array_equal(carried.points, best.model.points)


@pytest.mark.parametrize("wanted", ["softmax", "logistic"])
def test_the_loss_and_the_pull_are_tuned_unless_the_loss_is_given(wanted):
    def validate(model):
        return (model.settings["loss"] == wanted) + (model.settings["pull"] > default)

    data, learner = TrainingData(he.read_graph("karate"), epochs=1), make_learner("E2", rate=0.1)
    default = replace(learner, loss=wanted).train(data).settings["pull"]
    best = tune(learner, data, validate, 2)
    assert (best.score, best.learner.tuned.loss) == (2, wanted)
    given = tune(learner, replace(data, options={"loss": "softmax"}), validate, 2)
    assert given.model.settings["loss"] == "softmax"


@pytest.mark.parametrize("dimension", [1, 2, 3, 4, 5, 6, 7, 10, 21, 50])
def test_signatures_are_distinct_and_have_the_dimension(dimension):
    found = signatures(dimension)
    assert len(set(found)) == len(found) >= 3
    assert {he.Space(label).dimension for label in found} == {dimension}
