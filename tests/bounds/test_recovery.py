"""Graph recovery and the relative bound, against plain sums and against simulation."""

import numpy as np
import pytest
from scipy.stats import binom

from hypembed import Graph, Law, PairLaw, Problem, read_graph
from hypembed.bounds import GraphCounts
from hypembed.bounds.refusals import NotApplicableError
from hypembed.bounds.setting import make_setting
from hypembed.bounds.theorems.graph_recovery import GraphRecovery
from hypembed.bounds.theorems.relative import Relative
from hypembed.support.names import Names

DELTA, RUNS = 0.05, 4000
KINDS = ["plain", "weighted", "directed", "bipartite"]


def graph_of(kind):
    generator = np.random.default_rng(0)
    names = Names.of(range(14)).sided(np.arange(14) >= 6 if kind == "bipartite" else None)
    heads, tails = generator.integers(6, size=20), generator.integers(6, 14, size=20)
    if kind == "directed":
        heads, tails = np.append(heads, tails[:5]), np.append(tails, heads[:5])
    weights = generator.uniform(1, 4, len(heads)) if kind == "weighted" else None
    return Graph.from_rows(names, heads, tails, weights, directed=kind == "directed")


def theorem_of(kind, graph, space="H2", **options):
    return kind(make_setting(graph, space, None, options))


def chances_of(graph, **options):
    """Each pair's chance of being the positive, and whether it is an edge."""
    rows = np.arange(graph.node_count)
    chances = Problem(graph, "H2", **options).positive.probabilities(rows[:, None], rows)
    if not graph.directed:
        chances = np.triu(chances + chances.T)
    return chances[chances > 0], graph.adjacency().toarray()[chances > 0] > 0


def counts_of(samples, chances):
    return np.random.default_rng(1).multinomial(samples, chances, RUNS)


@pytest.mark.parametrize(
    ("graph", "sizes", "first_tooth"),
    [("karate", [570, 756, 1138], 2708), ("tree:5,3", [1243, 1657, 4547], 6017)],
)
def test_known_sizes(graph, sizes, first_tooth):
    graph = read_graph(graph, weights="ignore")
    found = [theorem_of(GraphRecovery, graph, noise=noise) for noise in (0, 1e-4, 1e-2)]
    assert [one.least_samples(0, DELTA) for one in found] == sizes
    # The relative sum dips below δ at `first_tooth`, and then passes it again.
    edges, scanned = graph.edge_count, np.arange(1, 4 * first_tooth)
    failures = edges * binom.cdf(-(-scanned // (2 * edges)) - 1, scanned, 1 / edges)
    assert failures[first_tooth - 1] <= DELTA < failures[first_tooth - 2]
    settled = theorem_of(Relative, graph).at(1, DELTA).terms["least_samples"]
    assert settled == scanned[failures > DELTA].max() + 1


@pytest.mark.parametrize("noise", [0, 0.01, 0.2])
@pytest.mark.parametrize("kind", KINDS)
def test_the_size_holds_for_all_larger_ones_and_no_smaller_one_does(kind, noise):
    theorem = theorem_of(GraphRecovery, graph_of(kind), noise=noise)
    chances, is_edge = chances_of(graph_of(kind), noise=noise)
    size = theorem.samples_for_edges(DELTA)
    scanned = np.arange(size - 1, min(2 * size, size + 400))
    cuts = np.array([theorem.separation.cut(int(one)) for one in scanned])

    def failures(cuts):
        below = binom.cdf(cuts[:, None] - 1, scanned[:, None], chances)
        return np.where(is_edge, below, 1 - below).sum(axis=1)

    assert failures(cuts)[1:].max() <= DELTA < 1.03 * failures(cuts)[0]
    assert (
        failures(cuts) <= 1.01 * np.minimum(failures(np.maximum(cuts - 1, 1)), failures(cuts + 1))
    ).all()


@pytest.mark.parametrize("noise", [0, 0.05])
@pytest.mark.parametrize("kind", KINDS)
def test_recovery_holds_in_simulation_and_a_shrunken_size_fails(kind, noise):
    theorem = theorem_of(GraphRecovery, graph_of(kind), noise=noise)
    chances, is_edge = chances_of(graph_of(kind), noise=noise)

    def share_failed(samples):
        kept = counts_of(samples, chances) >= theorem.at(samples, DELTA).terms["min_count"]
        return (kept != is_edge).any(axis=1).mean()

    size = theorem.samples_for_edges(DELTA)
    # The bound is nearly exact, so three standard errors of the simulation are allowed.
    assert share_failed(size) <= DELTA + 3 * (DELTA / RUNS) ** 0.5
    assert share_failed(2 * size // 3) > 2 * DELTA


@pytest.mark.parametrize("kind", KINDS)
def test_the_relative_bound_holds_in_simulation_and_a_shrunken_one_fails(kind):
    theorem, (chances, _) = theorem_of(Relative, graph_of(kind)), chances_of(graph_of(kind))

    def worst_ratios(samples):
        """Risk over counted loss is greatest for a model whose whole loss is on one edge."""
        return (samples * chances / np.maximum(counts_of(samples, chances), 1e-9)).max(axis=1)

    size = theorem.samples_for_every_model(0.5, DELTA)
    assert (worst_ratios(size) > 2).mean() <= DELTA + 3 * (DELTA / RUNS) ** 0.5
    assert (worst_ratios(size // 2) > 2).mean() > 2 * DELTA
    factor = theorem.at(20_000, DELTA).terms["risk_factor"]
    assert (worst_ratios(20_000) > factor).mean() <= DELTA
    assert (worst_ratios(20_000) > factor**0.5).mean() > 2 * DELTA


def test_the_relative_excess_covers_the_minimiser_among_models_that_err_on_one_edge():
    graph = graph_of("weighted")
    theorem, (chances, _) = theorem_of(Relative, graph), chances_of(graph)
    size, at_one_point = theorem.least_samples(0.2, DELTA), theorem.setting.loss_at_one_point
    assert theorem.at(size, DELTA).excess <= 0.2 < theorem.at(size - 1, DELTA).excess
    # Each model's risk is `at_one_point` on the first edge, and `worse` times that on any other.
    shares = counts_of(size, chances) / (size * chances)

    def share_misled(excess):
        worse = 1 + excess / at_one_point
        return (worse * shares[:, 1:].min(axis=1) < shares[:, 0]).mean()

    assert share_misled(0.2) <= DELTA < share_misled(0.05)


def test_recovery_bounds_no_excess_on_a_weighted_graph():
    theorem = theorem_of(GraphRecovery, graph_of("weighted"))
    assert theorem.at(10**9, DELTA).vacuous
    assert theorem.least_samples(0.1, DELTA) is None
    assert f"{theorem.samples_for_edges(DELTA):,} samples" in theorem.why_out_of_reach


def test_counts_any_space_and_any_loss_give_the_same_size():
    own_loss = {"loss": lambda positive, negatives: positive - negatives.mean(1)}
    theorems = [
        theorem_of(GraphRecovery, GraphCounts(156, 155, 6), noise=0.01),
        theorem_of(GraphRecovery, "tree:5,3", "E9+pop", noise=0.01, law="skipgram", **own_loss),
    ]
    assert [one.least_samples(0, DELTA) for one in theorems] == [4547, 4547]
    assert [one.at(size, DELTA).excess for one in theorems for size in (4547, 10**200)] == [0] * 4
    assert theorems[0].at(4546, DELTA).vacuous


class NoEdges(Law):
    def negative(self, graph):
        return PairLaw.on_non_edges(graph, graph.degrees, graph.degrees)

    positive = negative


@pytest.mark.parametrize(
    ("kind", "graph", "options", "reason"),
    [
        (GraphRecovery, graph_of("weighted"), {"noise": 0.9}, "rarest edge"),
        (GraphRecovery, "karate", {"law": NoEdges(1)}, "rarest edge"),
        (Relative, "karate", {"law": NoEdges(1)}, "uniform, degree or noisy"),
        (Relative, "karate", {"law": "skipgram"}, "uniform, degree or noisy"),
        (Relative, "karate", {"noise": 0.01}, "needs a law without noise"),
        (Relative, "karate", {"loss": lambda positive, _: positive}, "below 0"),
        (Relative, "tree:4,1", {}, "every head"),
    ],
)
def test_refusals(kind, graph, options, reason):
    with pytest.raises(NotApplicableError, match=reason):
        theorem_of(kind, graph, **options)
