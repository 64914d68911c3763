from itertools import pairwise

import networkx as nx
import numba
import numpy as np
import pytest

import hypembed as he
from hypembed.kernels import layout_search
from hypembed.kernels.lanes import load, store
from hypembed.training import jobs
from hypembed.training.starts import annealing
from hypembed.training.starts.annealing import coarsened, finest_level, search_places
from hypembed.training.starts.choice import SharedStart

SURFACES = {"circle": annealing.CIRCLE, "line": annealing.LINE, "plane": annealing.PLANE}
QUICK = {"epochs": 10, "negatives": 5}


def clustered(seed=0):
    """Hubs and triangles, on which gradient steps stall."""
    return he.read_graph(nx.powerlaw_cluster_graph(300, 2, 0.8, seed=seed))


@pytest.fixture
def searches(monkeypatch):
    """The graph and the sweeps of each search that is made."""
    made = []

    def spy(graph, surface, sweeps, *others):
        made.append((graph, sweeps))
        return search_places(graph, surface, sweeps, *others)

    monkeypatch.setattr(annealing, "search_places", spy)
    return made


@numba.njit(_nrt=False)
def compiled_costs(nodes, grids, node, centre, stride, tried):
    layout_search._sort_into_cells(nodes, grids)
    x, y = load(tried[0], 0), load(tried[1], 0)
    cost, refund = layout_search._edge_cost(nodes, node, x, y)
    crowding = layout_search._non_edge_cost(nodes, grids, node, centre, stride, x, y)
    store(tried[2], 0, cost + crowding - refund)


@pytest.mark.parametrize("surface", SURFACES.values(), ids=SURFACES)
@pytest.mark.slow
def test_a_place_costs_what_the_sum_over_all_nodes_gives(surface):
    graph, generator = clustered(), np.random.default_rng(0)
    places = surface.side * generator.random((300, surface.dimension))
    nodes = annealing._nodes(finest_level(graph), places, surface, 4.0)
    grids, linked, reaches = annealing.make_grids(nodes), graph.adjacency(), nodes.places[:, 2]
    # The two outermost nodes have horizons that pass the grid's ends.
    for node in [*range(20), places[:, 0].argmin(), places[:, 0].argmax()]:
        tried, stride = np.zeros((3, 8)), nodes.strides[node] / 4
        steps = stride * generator.uniform(-1, 1, (surface.dimension, 8))
        tried[: surface.dimension] = places[node, :, None] + steps
        compiled_costs(nodes, grids, int(node), tuple(nodes.places[node, :2]), stride, tried)
        gaps = np.abs(tried[: surface.dimension].T[:, None] - places)
        gaps = np.minimum(gaps % 1, 1 - gaps % 1) if surface.circular else gaps
        spans = np.linalg.norm(gaps, axis=2) / (reaches[node] * reaches)
        odds = spans ** (2 * surface.dimension)
        apart = np.maximum(np.log1p(1 / (odds + 1e-6)) - np.log1p(1 / 36), 0)
        costs = np.where(linked[[node]].toarray() > 0, np.log1p(odds), apart)
        np.testing.assert_allclose(tried[2], np.delete(costs, node, axis=1).sum(axis=1), rtol=1e-9)


def test_a_node_jumps_across_the_circle_to_its_neighbours():
    ring = he.read_graph(nx.watts_strogatz_graph(200, 6, 0))
    places = np.arange(200.0)[:, None] / 200
    places[50] = 0.7525
    nodes = annealing._nodes(finest_level(ring), places, annealing.CIRCLE, 6.0)
    work = layout_search.SearchArrays(
        np.ones(1, np.uint64), np.linspace(-1, 1, 64), np.zeros((3, 16))
    )
    nodes.strides[:] /= 10
    layout_search.sweep(nodes, annealing.make_grids(nodes), work, np.full(1, 0.01))
    assert nodes.places[50, 0] == pytest.approx(0.25, abs=0.03)


def test_levels_keep_the_mass_and_the_edges_between_groups():
    levels = coarsened(finest_level(clustered()), np.random.default_rng(0))
    assert len(levels) > 2
    for finer, level in pairwise(levels):
        members = np.eye(len(level.masses))[level.groups]
        between = members.T @ finer.edges.toarray() @ members * (1 - np.eye(len(level.masses)))
        np.testing.assert_allclose(level.edges.toarray(), between)
        np.testing.assert_allclose(level.masses, finer.masses @ members)


@pytest.mark.parametrize("space", ["H2", "E2", "S2"])
@pytest.mark.slow
def test_the_default_beats_the_spectral_start(space):
    graph = clustered()
    searched, plain = (
        he.evaluate(he.fit(graph, space, init=init, epochs=40), graph).map
        for init in ("auto", "spectral")
    )
    assert searched > plain + 0.03


@pytest.mark.parametrize(
    ("space", "options", "expected"),
    [
        *[(space, {}, "search") for space in ("H2", "E2", "S2", "E1", "E1+pop", "H2+pop")],
        *[(space, {}, "spectral") for space in ("H3", "E3", "I2", "H1xE1")],
        ("H2", {"loss": "hinge"}, "spectral"),
        ("H2", {"squared": True}, "spectral"),
        ("H2", {"epochs": 9}, "spectral"),
        ("H4", {"init": "search", "loss": "hinge", "epochs": 0}, "search"),
    ],
)
def test_where_the_search_runs(space, options, expected, searches):
    assert he.fit("lesmis", space, **QUICK | options).settings["init"] == expected
    assert len(searches) == (expected == "search")


@pytest.mark.parametrize(
    ("space", "expected"), [("H2", "search"), ("E1+pop", "search"), ("E2+pop", "tree")]
)
def test_where_the_search_runs_on_a_closure(space, expected):
    closure = nx.transitive_closure(nx.balanced_tree(3, 4, nx.DiGraph).reverse())
    assert he.fit(closure, space, **QUICK).settings["init"] == expected


def test_a_gently_curved_plane_takes_the_layout_that_suits_the_graph():
    def median_radius(graph):
        model = he.fit(graph, "H2@3", init="search", epochs=0)
        return np.median(model.space.radii(model.points)) / 3

    assert median_radius(nx.grid_2d_graph(12, 12)) < 4 < median_radius(nx.balanced_tree(5, 3))


def test_a_graph_that_goes_round_the_sphere_is_not_torn():
    assert he.fit(nx.dodecahedral_graph(), "S2", **QUICK).settings["init"] == "spectral"


@pytest.mark.parametrize("space", ["I2", "H2xH2"])
def test_a_space_that_cannot_be_searched_is_refused(space):
    with pytest.raises(he.InputError, match="single E, H or S factor"):
        he.fit("karate", space, init="search")


def test_the_seed_fixes_the_layout():
    first, again, other = (he.fit(clustered(), "H2", seed=seed, **QUICK) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first.points, again.points)
    assert not np.allclose(first.points, other.points)


@pytest.mark.slow
def test_runs_that_share_a_search_end_as_they_would_alone(searches):
    graph, shared = clustered(), SharedStart("auto")
    settings = [("H2", {}), ("H2:-2", {"rate": 0.1}), ("H2", {"radius": 4}), ("H2@2", {})]
    models = [he.fit(graph, space, init=shared, **more, **QUICK) for space, more in settings]
    # The last space is flat enough to try a plane too.
    assert len(searches) == 2
    for model, (space, more) in zip(models, settings, strict=True):
        np.testing.assert_array_equal(model.points, he.fit(graph, space, **more, **QUICK).points)


def test_the_sweeps_follow_the_epochs(searches):
    for epochs in (0, 35, 1000):
        he.fit("karate", "H2", init="search", epochs=epochs, negatives=1)
    assert [sweeps for _, sweeps in searches] == [10, 35, 200]


@pytest.mark.parametrize("space", ["H2", "E2", "S2", "H1"])
def test_the_start_lies_within_a_small_radius_and_keeps_its_order(space):
    graph = clustered()
    model = he.fit(graph, space, radius=0.5, init="search", epochs=0)
    radii = model.space.radii(model.points)
    assert 0.4 < radii.max() < 0.5
    assert he.evaluate(model, graph).auc > 0.75


def test_the_search_sees_a_fixed_sample_and_nothing_else():
    sample = he.Problem(clustered(), "H2", negatives=2).draw(500).tolist()
    first, second = (
        he.fit(clustered(seed), "H2", samples=sample, init="search", epochs=0) for seed in (0, 1)
    )
    np.testing.assert_array_equal(first.points, second.points)


def test_the_search_does_not_see_the_links_that_stop_the_run(searches):
    model = he.fit(clustered(), "H2", held_out=0.1, **QUICK)
    assert (searches[0][0].find_edges(*model.validation.T) < 0).all()


def test_a_resumed_run_does_not_search_again(tmp_path, searches, monkeypatch):
    whole, steps = he.fit(clustered(), "H2", **QUICK), iter(range(50))
    options = {"checkpoint": tmp_path / "run.npz", "checkpoint_seconds": 0.01, **QUICK}
    with monkeypatch.context() as patch:
        patch.setattr(jobs, "stop_if_cancelled", steps.__next__)
        with pytest.raises(StopIteration):
            he.fit(clustered(), "H2", **options)
    resumed = he.fit(clustered(), "H2", **options)
    assert (len(searches), resumed.settings["init"]) == (2, "search")
    np.testing.assert_array_equal(resumed.points, whole.points)


@pytest.mark.usefixtures("terminal")
def test_the_search_has_a_bar(run):
    assert "searching for a layout" in run("embed", "karate", "--space", "H2", "--epochs", 10).err


def weighted_path(weights):
    rows = np.arange(len(weights))
    return he.Graph.from_rows(range(len(weights) + 1), rows, rows + 1, weights)


ODD_GRAPHS = {
    "one edge": nx.disjoint_union(nx.path_graph(2), nx.empty_graph(1)),
    "star": nx.star_graph(400),
    "pairs": nx.disjoint_union_all([nx.path_graph(2)] * 40),
    "lone nodes": nx.disjoint_union(nx.complete_graph(5), nx.empty_graph(60)),
    "nearly complete": nx.complete_multipartite_graph(*[2] * 20),
    "wild weights": weighted_path(np.geomspace(1e-200, 1e200, 50)),
}


@pytest.mark.parametrize("space", ["H2", "E2", "E1"])
@pytest.mark.parametrize("graph", ODD_GRAPHS.values(), ids=ODD_GRAPHS)
def test_odd_graphs_get_distinct_points(graph, space):
    points = he.fit(graph, space, init="search", epochs=0).points
    assert len(np.unique(points, axis=0)) == len(points)
