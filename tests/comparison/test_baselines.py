import itertools

import networkx as nx
import numpy as np
import pytest

import hypembed as he
from hypembed.comparison.protocols.samples import Calibrated
from hypembed.graphs.statistics import graph_signs
from hypembed.learners.rules.degree import Degree, Transitivity

NETWORK = nx.gnm_random_graph(30, 45, seed=0, directed=True)
GRAPH, ROWS = he.read_graph(NETWORK), np.arange(30)


def test_degree_puts_a_tail_with_more_edges_first_and_leaves_no_tie():
    values = Degree(GRAPH, np.random.default_rng(0)).scores_from(ROWS)
    for line in values:
        degrees = [NETWORK.in_degree[node] for node in np.argsort(line)]
        assert degrees == sorted(degrees, reverse=True)
        assert len(set(line)) == len(line)


def test_transitivity_puts_first_what_a_walk_of_two_or_more_edges_reaches():
    rule = Transitivity(GRAPH, np.random.default_rng(0))
    values = rule.scores_from(ROWS)
    for head in ROWS:
        implied = {tail for step in nx.descendants(NETWORK, head) for tail in NETWORK[step]}
        assert set(np.flatnonzero(values[head] <= 0)) == implied
    heads, tails = np.random.default_rng(0).integers(30, size=(2, 7, 3))
    assert np.array_equal(rule.scores(heads, tails), values[heads, tails])


def test_a_calibrated_degree_baseline_is_nearly_perfect_on_a_star():
    problem = he.Problem(nx.star_graph(12), "E1", loss="ramp", noise=0.001, negatives=1)
    generator = np.random.default_rng(0)
    rule = Degree(problem.graph, generator)
    fitted = Calibrated(rule, problem.draw(2000, generator), problem.loss)
    assert he.bayes_risk(problem) <= he.expected_risk(fitted, problem) < 0.2


@pytest.mark.parametrize("network", [nx.cycle_graph(12), nx.grid_2d_graph(3, 4), nx.path_graph(9)])
def test_gromovs_delta_matches_a_count_over_all_quadruples(network):
    network = nx.convert_node_labels_to_integers(network)
    hops, deltas = nx.floyd_warshall_numpy(network), []
    for a, b, c, d in itertools.combinations(network, 4):
        sums = sorted([hops[a, b] + hops[c, d], hops[a, c] + hops[b, d], hops[a, d] + hops[b, c]])
        deltas.append((sums[2] - sums[1]) / 2)
    signs = graph_signs(he.read_graph(network))
    assert signs.gromov_max == max(deltas)
    assert signs.gromov_mean == pytest.approx(np.mean(deltas), abs=0.02)
    assert signs.mean_path == pytest.approx(nx.average_shortest_path_length(network))


def test_a_calibrated_baseline_cannot_part_a_node_from_itself():
    problem = he.Problem(nx.complete_graph(8), "E1", loss="ramp", law="skipgram")
    generator = np.random.default_rng(0)
    rule = Degree(problem.graph, generator)
    fitted = Calibrated(rule, problem.draw(200, generator), problem.loss)
    assert he.expected_risk(fitted, problem) == pytest.approx(1 + 50 / 8)
    assert not fitted.scores(ROWS[:8], ROWS[:8]).any()
