import networkx as nx
import numpy as np
import pytest

import hypembed as he
from hypembed.evaluation.splitting import split_edges
from tests.trees.oracles import random_tree

HIERARCHY = nx.bfs_tree(nx.Graph(random_tree(150, seed=4).edges), 0).reverse()
CLOSURE = nx.transitive_closure(HIERARCHY)


def start(graph, space, **options):
    return he.fit(graph, space, epochs=0, **options)


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("space", ["H2", "H7", "E3", "S2", "I3"])
def test_each_node_of_a_closure_starts_further_out_the_fewer_it_has_below_it(space, reverse):
    model = start(he.read_graph(CLOSURE, reverse=reverse), space, init="tree")
    radii = [np.log(len(model) / (1 + CLOSURE.in_degree(name))) for name in model]
    np.testing.assert_allclose(model.space.radii(model.points)[:, 0], radii, atol=0.002)


def test_subtrees_keep_to_sectors_of_their_own():
    model = start(CLOSURE, "E2", init="tree")
    around = [name for name in sorted(model, key=lambda name: np.arctan2(*model[name])) if name]
    for child in HIERARCHY.predecessors(0):
        inside = np.isin(around, [child, *nx.ancestors(HIERARCHY, child)])
        assert np.count_nonzero(inside != np.roll(inside, 1)) == 2


@pytest.mark.parametrize("space", ["H1", "E1", "S1", "H2:-4xS3xE2", "H768"])
@pytest.mark.parametrize("directed", [False, True])
def test_any_graph_starts_apart_and_within_the_radius(space, directed):
    graph = nx.disjoint_union_all([nx.path_graph(200), nx.complete_graph(5), nx.empty_graph(3)])
    model = start(he.read_graph(graph, directed=directed), space, radius=1.5, init="tree")
    assert 0.5 < model.space.radii(model.points).max() < 1.2
    assert len(np.unique(model.points, axis=0)) == len(model)


@pytest.mark.parametrize(
    ("graph", "space", "chosen"),
    [
        (CLOSURE, "H5", "tree"),
        (CLOSURE.reverse(), "H2xH2", "tree"),
        (split_edges(CLOSURE, 0.2).train, "H5", "tree"),
        (CLOSURE, "E5", "spectral"),
        (HIERARCHY, "H5", "spectral"),
        (nx.gnm_random_graph(150, 900, seed=0, directed=True), "H5", "spectral"),
        ("karate", "H5", "spectral"),
    ],
)
def test_the_default_takes_the_tree_for_closures_in_hyperbolic_space(graph, space, chosen):
    assert start(graph, space).settings["init"] == chosen


@pytest.mark.parametrize("init", ["auto", "tree"])
def test_with_a_fixed_sample_the_start_sees_nothing_else(init):
    sample = [[edge, (0, 1)] for edge in CLOSURE.edges]
    other = nx.path_graph(list(CLOSURE), create_using=nx.DiGraph)
    first, second = (start(graph, "H3", samples=sample, init=init) for graph in (CLOSURE, other))
    assert second.settings["init"] == "tree"
    assert np.array_equal(first.points, second.points)


@pytest.mark.slow
def test_the_tree_start_helps_on_a_closure():
    scores = {
        init: he.evaluate(he.fit("mammals", "H2", init=init, epochs=40), "mammals").map
        for init in ("spectral", "auto")
    }
    assert scores["auto"] > scores["spectral"] + 0.05
