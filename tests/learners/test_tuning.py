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


@pytest.mark.parametrize("space", ["E2", "I2", "H2", "S2", "H2xS2xE1", "H1+pop"])
def test_every_space_gets_as_many_runs_and_keeps_the_best_on_validation(space):
    graph, runs = he.read_graph("karate"), []

    def validate(model):
        runs.append((he.evaluate(model, graph).map, model))
        return runs[-1][0]

    best = tune(make_learner(space), TrainingData(graph, epochs=3), validate, 8)
    full = [run for run in runs if run[1].settings["epochs"] == 3]
    assert (len(runs) - len(full), len(full) in (1, 2)) == (8, True)
    assert best.model is max(full, key=lambda run: run[0])[1]
    tuned = best.learner.tuned
    rates = {"rate": tuned.rate, "popularity_rate": tuned.popularity_rate}
    again = he.fit(graph, he.Space(tuned.space, tuned.radius), epochs=3, threads=1, **rates)
    assert np.array_equal(again.points, best.model.points)


@pytest.mark.parametrize("dimension", [1, 2, 3, 4, 5, 6, 7, 10, 21, 50])
def test_signatures_are_distinct_and_have_the_dimension(dimension):
    found = signatures(dimension)
    assert len(set(found)) == len(found) >= 3
    assert {he.Space(label).dimension for label in found} == {dimension}
