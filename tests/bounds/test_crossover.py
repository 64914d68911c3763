import itertools
import math

import networkx as nx
import numpy as np
import pytest

from hypembed import Embedding, HypembedWarning, InputError, Problem, read_graph
from hypembed.bounds import bound, crossover, plane_bias
from hypembed.bounds.floors import count_stars, pack_stars
from hypembed.bounds.labels import NoisyLabels
from hypembed.evaluation.risk import expected_risk
from hypembed.trees import embed_tree
from tests.bounds.oracles import EXAMPLE

COLUMNS = [(1e-4, 0.05), (1e-4, 2**-10), (1e-2, 0.05), (1e-2, 2**-10)]
ROUNDED = {
    "published": [1.94e70, 3.23e70, 5.60e70, 9.45e70],
    "bernstein at the lemma's radius": [2.35e78, 2.35e78, 5.87e78, 5.87e78],
    "bernstein": [5.29e21, 5.29e21, 1.32e22, 1.32e22],
    "covering": [1.08e10, 1.08e10, 3.44e10, 3.45e10],
    "finite_domain": [1.15e9, 1.23e9, 7.18e9, 7.55e9],
    "fast_rate": [7.31e6, 7.32e6, 2.87e7, 2.87e7],
}
WHOLE = {
    "exact_recovery": [177_460, 233_863, 1_275_701, 1_681_163],
    "spanning_tree": [1_657, 2_662, 4_547, 6_885],
}


@pytest.mark.parametrize(
    ("noise", "row"),
    [
        (
            1e-4,
            "0.00320116 4.18935e-5 4.15734e-5 0.00207867 0.00962732 "
            "0.0032258 1.0154 65.5846 0.00764246",
        ),
        (
            1e-2,
            "0.00182249 4.18882e-5 2.36633e-5 0.00118316 0.00682522 "
            "0.0032256 2.54035 95.3866 0.435158",
        ),
    ],
)
def test_the_constants_of_the_worked_example(noise, row):
    labels, result = NoisyLabels(156, 155, noise), bound("tree:5,3", "H2", noise=noise, **EXAMPLE)
    plane = plane_bias("tree:5,3", noise)
    found = [
        *(kind.right / 2 for kind in labels.kinds),
        labels.mistake_cost / 2,
        plane.excess,
        result.nu.positive,
        result.nu.negative,
        result.details["fast_rate"].terms["variance_ratio"],
        result.details["finite_domain"].terms["spread"],
        result.bayes_risk,
    ]
    assert [float(f"{value:.6g}") for value in found] == [float(one) for one in row.split()]
    assert (plane.stars, plane.bayes_risk) == (25, pytest.approx(result.bayes_risk))


@pytest.mark.slow
@pytest.mark.parametrize("column", range(4))
def test_the_crossovers_of_the_worked_example(column):
    options = dict(zip(("noise", "delta"), COLUMNS[column], strict=True))
    result = crossover("tree:5,3", radius=6.9, threshold=6.5, **options)
    far = crossover("tree:5,3", radius=39.508737, **options).samples["bernstein"]
    found = result.samples | {"published": result.published, "bernstein at the lemma's radius": far}
    assert {name: float(f"{found[name]:.3g}") for name in ROUNDED} == {
        name: row[column] for name, row in ROUNDED.items()
    }
    assert {name: found[name] for name in WHOLE} == {
        name: row[column] for name, row in WHOLE.items()
    }
    assert result.best == "spanning_tree"


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:the two sides differ")
@pytest.mark.parametrize("space", ["H2", "H3:-4", "H2:-0.25", "S2:1xH2"])
def test_the_default_ball_just_holds_a_witness(space):
    result = crossover("tree:5,3", space, noise=1e-4)
    assert result.samples["exact_recovery"] == 177_460
    radius, threshold = np.max(result.assumed["radius"]), result.assumed["threshold"]
    tighter = crossover("tree:5,3", space, noise=1e-4, radius=0.998 * radius, threshold=threshold)
    assert tighter.best is None
    assert "raise the radius" in tighter.reasons["covering"]


@pytest.mark.parametrize(
    ("graph", "space", "reason"),
    [
        ("tree:4,3", "H2", "no induced star"),
        (nx.wheel_graph(7), "H2", "no induced star"),
        ("karate", "H2", "no tree"),
        ("tree:5,3", "E2", "needs H2"),
        ("mammals", "H2", "undirected"),
        ("lesmis", "H2", "equal weights"),
    ],
)
def test_a_crossover_that_is_not_proved_says_why(graph, space, reason):
    result = crossover(graph, space)
    assert set(result.samples.values()) == {None}
    assert (result.best, result.published) == (None, None)
    assert all(reason in result.reasons[name] for name in result.samples)


def test_a_model_is_a_witness_for_a_graph_with_cycles():
    graph = nx.star_graph(6)
    graph.add_edges_from([(0, 7), (1, 7)])
    points = 2 * np.vstack([np.zeros(3), np.eye(3), -np.eye(3), [1, 0, 0]])
    with pytest.warns(HypembedWarning, match="differ in dimension"):
        result = crossover(graph, witness=Embedding(range(8), points, "E3"), noise=0.01)
    assert result.assumed == {"radius": 2, "threshold": pytest.approx(6)}
    assert (result.plane.stars, result.best, result.published) == (1, "exact_recovery", None)


@pytest.mark.slow
def test_a_saved_construction_is_a_witness_too():
    result = crossover("tree:5,3", witness=embed_tree("tree:5,3", scale="margin"), noise=1e-4)
    assert result.samples["exact_recovery"] == 177_460


@pytest.mark.slow
def test_noise_just_below_one_only_makes_the_crossover_late():
    sizes = crossover("tree:5,3", noise=1 - 1e-15).samples
    assert min(sizes[name] for name in ("covering", "fast_rate", "exact_recovery")) > 1e30
    assert min(filter(None, sizes.values())) > 1e30


def largest_packing(tree):
    """Give each edge to one of its ends, in every way that could matter."""
    inner = [edge for edge in tree.edges if min(tree.degree(end) for end in edge) > 1]
    leaves = {node: sum(tree.degree(other) == 1 for other in tree[node]) for node in tree}
    return max(
        sum((count + owners.count(node)) // 6 for node, count in leaves.items())
        for owners in itertools.product(*inner)
    )


@pytest.mark.parametrize("seed", range(25))
def test_the_packing_of_a_tree_is_a_largest_one(seed):
    tree, generator = nx.random_labeled_tree(8, seed=seed), np.random.default_rng(seed)
    for node in range(8):
        tree.add_edges_from((node, (node, leaf)) for leaf in range(generator.choice([3, 4, 5, 10])))
    assert count_stars(read_graph(tree)) == largest_packing(tree)
    assert count_stars(read_graph(nx.disjoint_union(tree, tree))) == 2 * largest_packing(tree)


@pytest.mark.parametrize(
    "graph", ["karate", nx.complete_bipartite_graph(12, 12), nx.gnp_random_graph(60, 0.25, seed=0)]
)
def test_packed_stars_are_induced_and_share_no_pair(graph):
    graph = read_graph(graph)
    joined, stars = graph.adjacency().toarray(), list(pack_stars(graph))
    assert len(stars) == count_stars(graph) > 1
    for centre, *leaves in stars:
        assert joined[centre, leaves].sum() == 6
        assert not joined[np.ix_(leaves, leaves)].any()
    pairs = [frozenset(pair) for star in stars for pair in itertools.combinations(star, 2)]
    assert len(set(pairs)) == 21 * len(stars)


def test_a_star_is_found_where_the_first_choice_leads_nowhere():
    graph = nx.star_graph(8)
    graph.add_edges_from([(1, 2), (1, 3), (1, 4), (8, 5), (8, 6), (8, 7)])
    graph.add_edges_from((leaf, (leaf, extra)) for leaf in range(2, 8) for extra in range(3))
    assert count_stars(read_graph(graph)) == 1


def test_the_planes_bias_is_attained_by_a_star_and_never_beaten():
    problem = Problem(nx.star_graph(6), "E2", loss="ramp", threshold=110, noise=0.05)
    plane, generator = plane_bias(problem.graph, noise=0.05), np.random.default_rng(0)
    angles = 2 * math.pi * np.array([0, 0, 1, 2, 3, 4]) / 5
    best = np.vstack([[0, 0], 10 * np.column_stack([np.cos(angles), np.sin(angles)])])
    excesses = [
        expected_risk(
            Embedding(range(7), best + jolt * generator.normal(size=(7, 2)), "E2"),
            problem,
            threads=1,
        )
        - plane.bayes_risk
        for jolt in np.linspace(0, 6, 100)
    ]
    assert plane.excess <= min(excesses) == pytest.approx(plane.excess)


def test_the_planes_bias_needs_an_undirected_graph():
    with pytest.raises(InputError, match="undirected"):
        plane_bias("mammals")
