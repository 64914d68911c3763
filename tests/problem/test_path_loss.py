"""The distortion loss, and learnt curvature."""

import networkx as nx
import numpy as np
import pytest
from scipy import stats

import hypembed as he
from hypembed.problem import paths
from tests.helpers import ENGINES, make_engine, random_points, stretch_of


@pytest.mark.slow
@pytest.mark.parametrize("lengths_kept", [2**25, 1], ids=["all sources", "a renewed pool"])
def test_sampled_paths_are_uniform_and_have_their_lengths(monkeypatch, lengths_kept):
    monkeypatch.setattr(paths, "_LENGTHS_KEPT", lengths_kept)
    graph = nx.disjoint_union_all([nx.empty_graph(1), nx.cycle_graph(17), nx.path_graph(3)])
    nx.set_edge_attributes(graph, {edge: 1 + edge[0] % 3 for edge in graph.edges}, "weight")
    read = he.read_graph(graph, weights="length")
    sampler = paths.PathSampler(read, 2000, 1, np.random.default_rng(0))
    pairs, multipliers = map(
        np.concatenate, zip(*(sampler.draw(2) for _ in range(400)), strict=True)
    )
    expected = nx.floyd_warshall_numpy(graph)[pairs[..., 0], pairs[..., 1]]
    np.testing.assert_allclose(read.lengths.mean() / multipliers, expected, rtol=1e-6)
    assert expected.min() > 0
    assert stats.chisquare(np.bincount(pairs[:, 0, 0])[1:]).pvalue > 1e-3
    tails = pairs[pairs[:, 0, 0] == 1, :, 1].ravel()
    assert stats.chisquare(np.bincount(tails)[2:]).pvalue > 1e-3


@pytest.mark.slow
@pytest.mark.parametrize("squared", [False, True])
@pytest.mark.parametrize("engine", ENGINES)
def test_a_weighted_path_is_matched_in_units_of_its_mean_edge(engine, squared):
    graph = he.Graph.from_rows(
        range(6), range(5), range(1, 6), [1e3, 3e3, 2e3, 1e3, 3e3], weights="length"
    )
    model = he.fit(graph, "E1", loss="distortion", squared=squared, engine=engine, epochs=1000)
    assert he.distortion(model, graph, scale=1 / 2e3).mean < 0.02


@pytest.mark.slow
def test_each_geometry_matches_the_graph_that_is_shaped_like_it():
    def distortions(graph, *spaces):
        models = (he.fit(graph, space, loss="distortion", epochs=500) for space in spaces)
        return [he.distortion(model, graph, scale=1).mean for model in models]

    flat, hyperbolic = distortions("tree:3,3", "E2", "H2")
    assert hyperbolic < 0.7 * flat
    flat, round_ = distortions(nx.cycle_graph(30), "E2", f"S1@{30 / (2 * np.pi)}")
    assert round_ < 0.01 < flat


@pytest.mark.slow
@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("guess", [3, 7])
def test_a_cycles_curvature_is_learnt(engine, guess):
    options = {"loss": "distortion", "engine": engine, "epochs": 150, "learn_curvature": True}
    model = he.fit(nx.cycle_graph(30), f"S1@{guess}", **options)
    assert model.space.factors[0].scale == pytest.approx(30 / (2 * np.pi), rel=0.03)


@pytest.mark.slow
def test_a_tree_learns_a_sharper_curvature_and_gains_by_it():
    fixed, learnt = (
        he.fit("tree:3,4", "H3@5xE1", loss="distortion", learn_curvature=learn)
        for learn in (False, True)
    )
    hyperbolic, flat = learnt.space.factors
    assert (hyperbolic.scale < 2, flat.scale) == (True, 1)
    assert hyperbolic.radius == pytest.approx(20 * hyperbolic.scale)
    assert he.distortion(learnt, "tree:3,4").mean < 0.7 * he.distortion(fixed, "tree:3,4").mean


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("squared", [False, True])
def test_scale_slopes_are_derivatives_of_the_loss(engine, squared):
    pairs = np.array([(0, 1), (0, 2), (3, 1)])
    problem = he.Problem("tree:3,1", "H2@2xS2@3", squared=squared, samples=[pairs.tolist()])
    points = random_points(problem.space, 4)
    ends = problem.space.to_chart(points)[pairs.T]

    def loss(log_ratios):
        factors = zip(problem.space.factors, np.exp(log_ratios), strict=True)
        values = he.Space([one.stretched(by) for one, by in factors]).measure(
            *ends, squared=squared
        )
        return problem.loss.value(values[0], values[1:])

    expected = [(loss(1e-6 * axis) - loss(-1e-6 * axis)) / 2e-6 for axis in np.eye(2)]
    trainer = make_engine(engine, problem, points, learn_curvature=True)
    assert trainer.run(stretch_of(problem, 1, 1e-9)).scale_slopes == pytest.approx(
        expected, abs=1e-6
    )


@pytest.mark.parametrize(
    ("space", "options", "message"),
    [
        ("I2", {"loss": "distortion"}, "no distance to match"),
        ("H2", {"loss": "distortion", "noise": 0.1}, "drop noise"),
        ("H2", {"loss": "distortion", "samples": 100}, "drop samples"),
        ("E2", {"learn_curvature": True}, "no curvature to learn"),
    ],
)
def test_options_that_do_not_go_together_are_refused(space, options, message):
    with pytest.raises(he.InputError, match=message):
        he.fit("karate", space, **options)


@pytest.mark.parametrize("graph", [["karate"], ["--nodes", 30, "--edges", 60, "--max-degree", 5]])
def test_no_bound_is_given_for_the_distortion_loss(run, graph):
    outcome = run("bound", *graph, "--loss", "distortion", "--samples", 1e9)
    assert outcome.status == 1
    assert "distortion loss" in outcome.err


def test_strengths_are_not_silently_taken_for_lengths():
    with pytest.warns(he.HypembedWarning, match='`weights="length"`'):
        he.Problem("lesmis", "H2", loss="distortion")


def test_a_ball_that_is_too_small_for_the_paths_is_reported():
    with pytest.warns(he.HypembedWarning, match="length 199, but .* only 160 across"):
        he.fit(nx.path_graph(200), "H2@4", loss="distortion", epochs=1)
