"""The kernel on rows of float32, against itself on rows of float64."""

import networkx as nx
import numpy as np
import pytest

import hypembed as he
from hypembed.training.engines import compiled_engine
from hypembed.training.engines.engine import Stretch
from tests.helpers import TUPLE, make_engine, random_points, stretch_of

KARATE = he.read_graph("karate")


def both_precisions(problem, points, stretch):
    """The charts after the stretch, which draws the same tuples in both: float64's first."""
    charts = []
    for least_bytes, dtype in ((np.inf, np.float64), (0, np.float32)):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(compiled_engine, "_BYTES_WORTH_HALVING", least_bytes)
            engine = make_engine("compiled", problem, points)
        assert engine._rows.dtype == dtype
        engine.run(stretch)
        charts.append(engine.state()["chart"])
    return charts


@pytest.mark.parametrize("text", ["E12", "I20", "E40@2", "H33", "S9:1xE3xH17", "E20+pop"])
@pytest.mark.parametrize("rate", [0.01, 5])
def test_a_given_tuple_makes_the_same_step(text, rate):
    """The tuple has a node paired with itself, where a plain distance divides by zero."""
    problem = he.Problem(nx.path_graph(7), text, radius=3, samples=[TUPLE])
    points = random_points(problem.space, 7, spread=0.2)
    exact, rounded = both_precisions(problem, points, stretch_of(problem, 1, rate))
    np.testing.assert_allclose(rounded, exact, atol=2e-6)


@pytest.mark.parametrize(
    ("text", "options"),
    [("I20", {"loss": "logistic"}), ("E40@2", {"law": "skipgram"}), ("E21+pop", {})],
)
def test_blocks_that_share_make_the_same_steps(text, options):
    problem = he.Problem(KARATE, text, negatives=5, **options)
    points = random_points(problem.space, 34, spread=0.3)
    rates = np.full(34, 0.05) if problem.space.has_popularity else None
    stretch = Stretch(40, 0.05, problem.space, popularity_rates=rates)
    exact, rounded = both_precisions(problem, points, stretch)
    np.testing.assert_allclose(rounded, exact, atol=1e-5)


@pytest.mark.parametrize("text", ["I20", "E20"])
@pytest.mark.parametrize(
    ("rate", "radius", "fixed"), [(50, None, 0), (0.05, 1, 0), (0.05, None, 20)]
)
def test_the_longest_step_the_radius_and_fixed_nodes_hold_alike(text, rate, radius, fixed):
    problem = he.Problem(KARATE, text, radius=radius, negatives=3, loss="logistic")
    points = random_points(problem.space, 34, spread=0.4)
    exact, rounded = both_precisions(problem, points, Stretch(2, rate, problem.space, fixed=fixed))
    assert np.abs(exact - points).max() > 1e-3
    np.testing.assert_allclose(rounded, exact, atol=1e-5)


def test_close_points_take_the_summed_step():
    """Under plain distance, a move that widens a tiny gap would multiply the next pair's pull."""
    problem = he.Problem(KARATE, "E20", negatives=3)
    points = random_points(problem.space, 34, spread=1e-4)
    exact, rounded = both_precisions(problem, points, Stretch(1, 0.1, problem.space))
    np.testing.assert_allclose(rounded, exact, atol=1e-6)
