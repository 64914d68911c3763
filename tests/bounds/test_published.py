"""The printed formulas, and the counterexamples of docs/notes/differences.md."""

import math
from dataclasses import replace
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest

from hypembed import Embedding, Problem, Sphere
from hypembed.bounds import GraphCounts, bound, crossover, nu, plane_bias
from hypembed.bounds.setting import make_setting
from hypembed.bounds.statistics import Nu
from hypembed.bounds.theorems.bernstein import Bernstein
from hypembed.bounds.theorems.published import log_omega, theorem_1
from hypembed.evaluation.risk import expected_risk

CLIQUES = {"radius": 1, "loss": "ramp", "threshold": 2, "noise": 0}


def two_cliques(size, moved):
    """Their Euclidean nu, and the risk once so many nodes of each have changed sides."""
    positive = 2 * moved * (size - moved) / (size * (size - 1))
    negative = 2 * moved * (size - moved) / size**2
    return 2 / (size - 1), 4 / size, positive + negative


def test_the_summary_numbers_hold_on_small_cliques():
    graph = nx.disjoint_union(nx.complete_graph(20), nx.complete_graph(20))
    problem = Problem(graph, "E1", **CLIQUES)
    points = np.repeat([-1, 1, 1, -1], [7, 13, 7, 13])[:, None]
    risk, variance = expected_risk(Embedding(range(40), points, "E1"), problem), nu(problem)
    assert (variance.positive, variance.negative, risk) == pytest.approx(two_cliques(20, 7))


def test_the_printed_theorem_fails_on_two_large_cliques():
    size, samples, moved = 10_000, 1000, 3500
    positive, negative, excess = two_cliques(size, moved)
    # However the sample falls, each clique keeps that many nodes that no pair touches.
    assert size - 3 * samples >= moved
    known = SimpleNamespace(
        nodes=2 * size, directed=False, nu=lambda _: Nu(positive, negative, None, None, True)
    )
    counts = GraphCounts(2 * size, size * (size - 1), size - 1)
    setting = replace(make_setting(counts, "E1", None, CLIQUES), statistics=known)
    printed, corrected = theorem_1(setting, samples, 0.05), Bernstein(setting).at(samples, 0.05)
    assert (round(printed, 3), round(excess, 3), round(corrected.excess, 1)) == (0.266, 0.91, 720.5)
    assert bound(counts, "E1", samples=samples, **CLIQUES).published < excess


def test_the_printed_slope_on_the_sphere_is_too_small_or_no_number():
    near, far = Sphere(2, radius=0.7), Sphere(2, radius=1)
    assert math.exp(log_omega(near)) == pytest.approx(2.12162, abs=5e-6)
    assert math.isnan(log_omega(far))
    for sphere, slope in ((near, 2.84134), (far, 4.39900)):
        entries = np.linspace(math.cos(2 * sphere.radius), 1, 1_000_000)
        steepest = np.abs(np.diff(np.arccos(entries) ** 2) / np.diff(entries)).max()
        assert math.exp(sphere.log_gram_width) == pytest.approx(slope, abs=5e-6)
        assert steepest == pytest.approx(slope, abs=1e-5)


def test_the_printed_variances_are_too_small_on_a_path():
    nodes, edges, most, least = 3, 4, 2, 1
    equation_82 = 4 * most / edges
    equation_83 = 4 / nodes * (nodes - 1 - least) / (nodes - 1 - edges / nodes)
    equation_84 = most / edges / 2
    flat, inner = nu(nx.path_graph(3), "E2", noise=0), nu(nx.path_graph(3), "I2", law="skipgram")
    shares = equation_82 / flat.positive, equation_83 / flat.negative, equation_84 / inner.negative
    assert shares == pytest.approx((2 / 3, 1 / 2, 2 / 3))


@pytest.mark.slow
def test_the_printed_crossover_misses_its_own_inequality():
    misses = []
    for noise, delta in [(1e-4, 0.05), (1e-4, 2**-10), (1e-2, 0.05), (1e-2, 2**-10)]:
        result = crossover("tree:5,3", noise=noise, delta=delta)
        options = {"radius": 39.508737, "loss": "ramp", "samples": result.published}
        printed = bound("tree:5,3", "H2", noise=noise, delta=delta, **options).published
        misses.append(printed / (result.plane.excess / 2))
    assert (math.floor(min(misses)), math.ceil(max(misses))) == (50, 71)


def test_a_star_that_is_not_induced_forces_no_error():
    graph = nx.complete_graph(7)
    graph.add_node(7)
    model = Embedding(range(8), [[0, 0]] * 7 + [[9, 0]], "E2")
    assert expected_risk(model, Problem(graph, "E2", loss="ramp", noise=0)) == 0
    assert plane_bias(graph).stars == 0


def test_the_inner_product_plane_fits_a_star():
    model = Embedding(range(7), [[6, 0]] + [[1, 0]] * 6, "I2")
    assert expected_risk(model, Problem(nx.star_graph(6), "I2", loss="ramp", noise=0)) == 0


@pytest.mark.parametrize(
    ("space", "options"),
    [("H2xE2", {}), ("H2:-4", {}), ("H2", {"squared": False}), ("S2", {"radius": 1})],
)
def test_the_printed_theorem_has_no_value_outside_the_paper(space, options):
    assert bound("karate", space, loss="ramp", **options).published is None
