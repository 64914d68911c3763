import itertools

import networkx as nx
import numpy as np
import pytest

from hypembed import Embedding, HypembedWarning, InputError, Problem, read_graph
from hypembed.bounds import bound, crossover, plane_bias
from hypembed.bounds.floors import leaf_sets
from hypembed.evaluation.risk import expected_risk
from hypembed.trees import embed_tree
from tests.bounds.oracles import dense_laws


@pytest.mark.parametrize(
    ("graph", "noise", "floors"),
    [
        (nx.star_graph(20), 0, [0.157895, 0.0421053, 0, 0]),
        ("tree:5,3", 1e-4, [0.00249441, 0, 0, 0]),
        ("tree:30,2", 1e-4, [0.00554141, 0.00177856, 0.000477822, 0]),
    ],
)
def test_the_floors_of_three_trees(graph, noise, floors):
    found = [plane_bias(graph, noise, against=f"E{size}").excess for size in (2, 3, 4, 5)]
    assert [float(f"{value:.6g}") for value in found] == floors


def test_a_star_attains_its_floor_in_the_plane():
    angles = 2 * np.pi * (np.arange(20) % 5) / 5
    points = np.vstack([[0, 0], 10 * np.column_stack([np.cos(angles), np.sin(angles)])])
    problem = Problem(nx.star_graph(20), "E2", loss="ramp", threshold=110, noise=0)
    risk = expected_risk(Embedding(range(21), points, "E2"), problem)
    assert plane_bias(problem.graph, against="E2").excess == pytest.approx(risk)


def searched_excess(graph, dimension, noise):
    """The least excess that many annealed chains find. Stretched, a ramp costs all or nothing."""
    positive, negative = dense_laws(graph, "noisy", noise)
    generator, chains = np.random.default_rng(0), np.arange(60)
    points = generator.normal(size=(len(chains), graph.node_count, dimension))

    def risks(points):
        near = ((points[:, :, None] - points[:, None]) ** 2).sum(axis=-1) <= 1
        return np.where(near, negative, positive).sum(axis=(1, 2))

    now = best = risks(points)
    for heat in np.geomspace(0.01, 0.001, 1000):
        moved = points.copy()
        nodes = generator.integers(graph.node_count, size=len(chains))
        moved[chains, nodes] += 0.6 * generator.normal(size=(len(chains), dimension))
        after = risks(moved)
        taken = after <= now + heat * generator.exponential(size=len(chains))
        points[taken], now = moved[taken], np.where(taken, after, now)
        best = np.minimum(best, now)
    return best.min() - np.minimum(positive, negative).sum()


@pytest.mark.slow
@pytest.mark.parametrize("dimension", [1, 2])
def test_no_search_goes_below_a_floor(dimension):
    shares = []
    for seed in range(5):
        graph = nx.gnp_random_graph(10, 0.02 * seed, seed=seed)
        graph.add_edges_from((0, node) for node in range(1, 10))
        graph.add_edges_from((1, node) for node in range(10 - seed, 10))
        graph, noise = read_graph(graph), 0.02 * (seed % 2)
        floor = plane_bias(graph, noise, against=f"E{dimension}").excess
        shares.append(floor / searched_excess(graph, dimension, noise))
    # The search comes close enough that a floor twice as high would be caught.
    assert 1 / 2 < max(shares) <= 1


@pytest.mark.parametrize(
    "graph", ["karate", nx.complete_bipartite_graph(9, 12), nx.gnp_random_graph(60, 0.2, seed=0)]
)
def test_leaf_sets_have_a_centre_no_edge_and_no_pair_in_common(graph):
    graph = read_graph(graph)
    joined, sets = graph.adjacency().toarray(), list(leaf_sets(graph, 2))
    assert len(sets) > 1
    for leaves in sets:
        assert joined[:, leaves].all(axis=1).any()
        assert not joined[np.ix_(leaves, leaves)].any()
    pairs = [frozenset(pair) for leaves in sets for pair in itertools.combinations(leaves, 2)]
    assert len(set(pairs)) == len(pairs)


def test_in_the_plane_the_floor_is_never_below_the_stars():
    for graph in ("karate", nx.complete_bipartite_graph(12, 12)):
        assert plane_bias(graph, against="E2").excess >= plane_bias(graph).excess > 0


@pytest.mark.parametrize("against", ["E2+pop", "H2", "I2", "E2xS2"])
def test_no_floor_is_claimed_outside_plain_euclidean_space(against):
    with pytest.raises(InputError, match="Euclidean space with no popularity"):
        plane_bias("tree:30,2", against=against)


@pytest.mark.slow
def test_a_crossover_against_more_dimensions():
    result = crossover("tree:30,2", against="E4", noise=1e-4)
    assert (result.problem["space"], result.plane.space) == ("H4", "E4")
    assert (result.best, result.published) == ("spanning_tree", None)
    assert "every embedding in E4" in result.guarantee
    assert "over 44 neighbours" in crossover("tree:30,2", against="E5").reasons["covering"]
    assert "a billion" in crossover("tree:3,2", against="E9000").reasons["covering"]


@pytest.mark.slow
def test_sides_of_unequal_size_are_pointed_out():
    with pytest.warns(HypembedWarning, match="That favours H10"):
        crossover("tree:6,1", "H10")
    with pytest.warns(HypembedWarning, match="That favours E3"):
        crossover("tree:13,1", "H2", against="E3")


@pytest.mark.slow
def test_a_model_that_misses_the_margin_but_not_the_floor_gives_a_crossover():
    model, graph = embed_tree(nx.star_graph(20), scale=5).to_embedding(), nx.star_graph(20)
    graph.add_edge(1, 11)
    result = crossover(graph, witness=model, against="E2", noise=0)
    assert result.witness_excess == pytest.approx(1 / 21)
    assert "already beats every flat embedding in E2" in result.guarantee
    assert (result.best, result.samples["exact_recovery"]) == ("finite_domain", None)
    options = {key: result.problem[key] for key in ("radius", "threshold", "loss", "noise")}
    # A bound against the best in the ball has only the room that the witness leaves.
    for name, start in (("fast_rate", 0), ("finite_domain", 1 / 21), ("covering", 1 / 21)):
        at = bound(graph, "H2", witness=model, samples=result.samples[name], **options)
        assert start + at.bounds[name] == pytest.approx(result.plane.excess, rel=1e-3)


@pytest.mark.slow
def test_a_model_above_the_floor_proves_nothing():
    model = Embedding(range(21), np.random.default_rng(0).normal(size=(21, 2)), "E2")
    result = crossover(nx.star_graph(20), witness=model, against="E2")
    assert (result.best, "already" in result.guarantee) == (None, False)
    assert "train a better model" in result.reasons["fast_rate"]
