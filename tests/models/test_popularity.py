"""Popularity, from its notation to the files and figures."""

import networkx as nx
import numpy as np
import pytest
import torch

import hypembed as he
from hypembed.bounds.certificates.risk import quantised
from hypembed.report.projection import project
from hypembed.report.skeleton import Skeleton
from hypembed.report.styles import dots
from hypembed.support.archives import read_archive
from tests.helpers import (
    ENGINES,
    LAWS,
    LOSSES,
    TUPLE,
    assert_popular_step,
    popular_step,
    random_points,
)

KARATE = he.read_graph("karate")
CLOSURE = he.read_graph(nx.transitive_closure(nx.balanced_tree(3, 3, nx.DiGraph)), reverse=True)
SHORT = {"epochs": 20, "negatives": 5, "threads": 1}
RULES = [(False, False), (True, False), (False, True), (True, True)]


def made_up(space, count=34, directed=False, squared=False):
    points = random_points(he.Space(space), count)
    popularity = np.random.default_rng(1).normal(size=count)
    rule = {"directed": directed, "squared": squared}
    return he.Embedding(range(count), points, space, popularity=popularity, **rule)


def dense_scores(model, directed, squared):
    plain = model.space.dissimilarity(model.points[:, None], model.points, squared=squared)
    return plain - model.popularity - (not directed) * model.popularity[:, None]


def all_scores(model):
    return model.scores_from(np.arange(len(model)))


@pytest.mark.parametrize(
    ("text", "spelt", "dimension", "limit"),
    [
        ("E4+pop", "E4+pop", 5, 1000),
        ("h2xE3@1e+1 + POP", "H2xE3@10+pop", 6, 1000),
        ("I3+pop:2.5", "I3+pop:2.5", 4, 2.5),
    ],
)
def test_the_notation_counts_one_more_dimension(text, spelt, dimension, limit):
    space = he.Space(text)
    assert (str(space), space.dimension, space.popularity_limit) == (spelt, dimension, limit)
    assert he.Space(spelt) == space != space.geometry
    assert he.Space(space, radius=3).popularity_limit == limit


@pytest.mark.parametrize("text", ["+pop", "E2+popxE2", "E2+pop+pop", "E2+pop:0", "E2+pop:1e11"])
def test_bad_notation_is_refused(text):
    with pytest.raises(he.InputError, match=r"unknown space|limit of popularity"):
        he.Space(text)


@pytest.mark.parametrize(
    ("space", "popularity", "message"),
    [
        ("E1", [0, 0], "write E1\\+pop"),
        ("E1+pop", None, "needs each node's popularity"),
        ("E1+pop", [0], "shape \\(2,\\)"),
        ("E1+pop:1", [0, 1.5], "'b' is 1.5"),
        ("E1+pop", [np.nan, 0], "'a' is nan"),
    ],
)
def test_a_model_has_the_popularity_that_its_space_asks_for(space, popularity, message):
    with pytest.raises(he.InputError, match=message):
        he.Embedding("ab", [[0], [1]], space, popularity=popularity)


@pytest.mark.parametrize(("directed", "squared"), RULES)
def test_scores_take_it_off_and_distances_do_not(directed, squared):
    model, rows = made_up("H2xE1+pop", 34, directed, squared), np.arange(34)
    expected, plain = (
        dense_scores(model, directed, squared),
        he.Embedding(rows, model.points, "H2xE1"),
    )
    np.testing.assert_allclose(all_scores(model), expected, atol=1e-12)
    np.testing.assert_allclose(model.scores(rows[:, None], rows), expected, atol=1e-12)
    assert model.score_range[0] <= expected.min() < expected.max() <= model.score_range[1]
    assert (model.symmetric, model.metric, plain.popularity) == (not directed, False, None)
    assert model.neighbors(0) == plain.neighbors(0)
    np.testing.assert_array_equal(he.nearest_neighbors(model), he.nearest_neighbors(plain))
    assert he.distortion(model, KARATE) == he.distortion(plain, KARATE)


def test_a_large_model_scores_alike():
    model, rows = made_up("H2+pop", 3000, directed=True), np.array([2999, 7])
    expected = model.scores(rows[:, None], np.arange(3000))
    np.testing.assert_allclose(model.scores_from(rows), expected, atol=1e-10)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("loss", LOSSES)
def test_a_step_follows_the_slope_of_the_loss(engine, loss):
    for space, (directed, squared) in zip(["E3", "H2xS2:1", "I3", "H3"], RULES, strict=True):
        assert_popular_step(engine, space, loss, directed, squared)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_step_is_cut_stops_at_the_limit_and_spares_fixed_nodes(engine):
    problem = he.Problem(nx.path_graph(7), "E2+pop:1.2", samples=[TUPLE], loss="logistic")
    before, after, _ = popular_step(engine, problem, np.full(7, 1e6), fixed=2)
    moves = (after - before)[:, -1]
    assert moves[[0, 1, 6]].tolist() == [0, 0, 0]
    np.testing.assert_allclose(after[2:6, -1], np.maximum(before[2:6, -1] - 1, -1.2))
    assert after[:, -1].min() == -1.2 < after[2:6, -1].max()


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        *({"law": law} for law in LAWS),
        *({"loss": loss} for loss in ("logistic", "hinge", "margin")),
        {"optimizer": "adam", "batch_size": 64, "epochs": 20},
    ],
    ids=str,
)
def test_it_lets_the_plane_hold_a_hierarchy(options):
    options = SHORT | {"epochs": 300} | options
    plain, popular = (he.fit(CLOSURE, space, **options) for space in ("E3", "E2+pop"))
    assert he.evaluate(popular, CLOSURE).map > max(0.85, he.evaluate(plain, CLOSURE).map + 0.1)
    assert (popular.settings["init"], "popularity_rate" in plain.settings) == ("tree", False)


@pytest.mark.parametrize("squared", [False, True])
def test_the_distortion_loss_matches_the_score_to_the_paths(squared):
    """The leaves of a star are all two apart, which no line can show."""
    star, options = nx.star_graph(20), {"loss": "distortion", "squared": squared, "epochs": 300}
    plain, popular = (he.fit(star, space, **options) for space in ("E2", "E1+pop"))
    assert he.distortion(popular, star, scale=1).mean < 0.05 < he.distortion(plain, star).mean
    assert he.fit(CLOSURE, "E1+pop", loss="distortion", epochs=1).symmetric


def test_a_fixed_sample_is_all_that_sets_the_start_and_the_rates():
    sample = [[(0, 1), (0, 2)], [(3, 1), (3, 0)]]
    graphs = nx.path_graph(5), nx.star_graph(4)
    first, second = (he.fit(one, "E2+pop", samples=sample, epochs=5) for one in graphs)
    np.testing.assert_array_equal(first.popularity, second.popularity)
    assert first.popularity.argmax() == 1


def test_a_start_keeps_its_popularity_or_gets_none():
    start = made_up("E2+pop")
    for init, expected in [(start, start.popularity), (start.without_popularity(), 0)]:
        model = he.fit(nx.karate_club_graph(), "E2+pop", init=init, epochs=0)
        np.testing.assert_array_equal(model.popularity, expected)
    with pytest.raises(he.InputError, match="pass its `space`"):
        he.fit(KARATE, "E2", init=start)
    with pytest.raises(he.InputError, match="has no popularity"):
        he.fit(KARATE, "E2", popularity_rate=0.1)


def test_early_stopping_and_a_learnt_curvature_keep_it():
    split = he.split_edges(CLOSURE, 0.1)
    options = {"validation": split.test, "learn_curvature": True, "squared": True}
    model = he.fit(split.train, "H2+pop:9", **SHORT, **options)
    ranking = he.evaluate(model, split.test, train=split.train, allow_seen=True)
    assert ranking.map == model.settings["validation_map"]
    assert model.space.popularity_limit == 9


def test_extend_holds_the_old_popularity_and_learns_the_new():
    whole = nx.transitive_closure(nx.balanced_tree(3, 3, nx.DiGraph)).reverse()
    model = he.fit(whole.subgraph(range(31)), "E2+pop", **SHORT | {"epochs": 300})
    grown = he.extend(model, whole, epochs=300)
    np.testing.assert_array_equal(grown.popularity[:31], model.popularity)
    assert he.evaluate(grown, whole).map > 0.85
    assert (he.extend(model, whole, free=True, epochs=5).popularity[:31] != model.popularity).any()
    with pytest.raises(he.InputError, match="would make it the squared distance minus"):
        he.extend(model, whole, squared=True)


@pytest.mark.parametrize(("directed", "squared"), RULES)
def test_a_saved_model_scores_alike(directed, squared, tmp_path):
    model, path = made_up("H2+pop:7", 34, directed, squared), tmp_path / "model.npz"
    he.save(model, path)
    np.testing.assert_array_equal(all_scores(he.load(path)), all_scores(model))
    assert (he.load(path).space, read_archive(path)[0]["version"]) == (model.space, 3)
    he.save(model.without_popularity(), path)
    assert read_archive(path)[0]["version"] == 3


@pytest.mark.parametrize(("suffix", "coordinates"), [("tsv", "poincare"), ("csv", "lorentz")])
def test_an_exported_table_comes_back(suffix, coordinates, run, tmp_path):
    model, path = made_up("H2+pop", directed=True, squared=True), tmp_path / f"points.{suffix}"
    he.export(model, path, coordinates=coordinates)
    out, rule = tmp_path / "model.npz", ("--directed", "--squared")
    facts = run("import", path, "--space", "H2+pop", *rule, "--out", out, "--json").json
    assert facts["score"] == "squared distance minus the popularity of the tail"
    np.testing.assert_allclose(all_scores(he.load(out)), all_scores(model), atol=1e-9)


def test_no_export_or_import_loses_it_unseen(tmp_path):
    model, table = made_up("E2+pop"), tmp_path / "points.csv"
    he.export(model, tmp_path / "points.npz")
    with np.load(tmp_path / "points.npz") as arrays:
        np.testing.assert_array_equal(arrays["popularity"], model.popularity)
    for format in ("npy", "word2vec"):
        with pytest.raises(he.InputError, match="points alone"):
            he.export(model, tmp_path / "points", format=format)
    for written, read, remedy in [
        (model, "E3", "add"),
        (model.without_popularity(), "E1+pop", "drop"),
    ]:
        he.export(written, table)
        with pytest.raises(he.InputError, match=f"{remedy} \\+pop"):
            he.import_vectors(table, read)
    with pytest.raises(he.InputError, match="describe popularity"):
        he.import_vectors(table, "E2", directed=True)


@pytest.mark.parametrize(("directed", "squared"), RULES)
def test_the_torch_module_scores_alike(directed, squared):
    model, rows = made_up("H2+pop:4", 34, directed, squared), torch.arange(34)
    module = he.nn.SpaceEmbedding.from_embedding(model)
    scores = module.score(rows[:, None], rows)
    np.testing.assert_allclose(scores.detach(), all_scores(model), atol=1e-12)
    np.testing.assert_array_equal(all_scores(module.to_embedding(range(34))), all_scores(model))
    scores.sum().backward()
    torch.optim.SGD([dict(module.named_parameters())["popularity"]], lr=1).step()
    assert module.confine_().popularity.flatten().tolist() == [4] * 34


@pytest.mark.parametrize("squared", [False, True])
@pytest.mark.parametrize("graph", [KARATE, CLOSURE], ids=["undirected", "directed"])
def test_risks_and_certificates_are_of_the_score(graph, squared):
    options = {"loss": "logistic", "squared": squared, "negatives": 1, "radius": 2, "noise": 0.01}
    problem, rows = (
        he.Problem(graph, "E2+pop:2", **options, samples=20_000),
        np.arange(graph.node_count),
    )
    model = he.fit(problem, epochs=50)
    beyond = dense_scores(model, graph.directed, squared) - 4
    pulls, pushes = (
        law.probabilities(rows[:, None], rows) for law in (problem.positive, problem.negative)
    )
    risk = np.sum(pulls * np.logaddexp(0, beyond) + pushes * np.logaddexp(0, -beyond))
    assert he.expected_risk(model, problem) == pytest.approx(risk, rel=1e-9)
    holdout, training = (
        he.certify(model, graph, tuples=20_000),
        he.certify(model, graph, kind="training"),
    )
    assert holdout.measured == pytest.approx(risk, abs=0.03)
    assert risk < holdout.risk_bound < risk + 0.15
    assert he.expected_risk(training.model, problem) < training.risk_bound
    assert set(quantised(model, 2).popularity) <= {-1.5, -0.5, 0.5, 1.5}


def test_a_plot_draws_it_as_size():
    model = made_up("E2+pop")
    (panel,) = project(model)
    (drawn,) = dots(panel, Skeleton.bare(34))
    assert (drawn.rows[np.argsort(drawn.radii)] == np.argsort(model.popularity)).all()
    assert "Larger dots have more popularity" in panel.describe(edges=False)
