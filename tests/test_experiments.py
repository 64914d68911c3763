"""The experiments in their quick modes, and the measurements that they rest on."""

import importlib
import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hypembed as he

pytestmark = pytest.mark.usefixtures("brief_runs")

EXPERIMENTS = Path(__file__).parents[1] / "experiments"


@pytest.fixture
def experiment(monkeypatch, tmp_path, capsys):
    """Run a script in this process, and return a reader of its tables."""
    monkeypatch.syspath_prepend(EXPERIMENTS)

    def run(name, *arguments, column="finite_domain"):
        flags = ["--quick", "--threads=1", f"--out={tmp_path}/new"]
        monkeypatch.setattr(sys, "argv", [name, *flags, *arguments])
        runpy.run_path(str(EXPERIMENTS / f"{name}.py"), run_name="__main__")
        stem = tmp_path / "new" / name.replace("_", "-")
        assert stem.with_suffix(".png").read_bytes().startswith(b"\x89PNG")
        assert column in capsys.readouterr().out
        return lambda suffix="": pd.read_csv(f"{stem}{suffix}.csv")

    return run


@pytest.fixture
def gaps(monkeypatch):
    monkeypatch.syspath_prepend(EXPERIMENTS)
    return importlib.import_module("gaps")


def assert_gaps_in_order(table):
    assert (table.trained < table.widest).all()
    assert (table.widest < table.ceiling).all()
    assert (table.ceiling < table[["bernstein", "covering", "finite_domain"]].min(axis=1)).all()
    assert not table.breaches.any()


@pytest.mark.slow
def test_only_the_spanning_tree_learner_beats_the_planes_bias(experiment):
    read = experiment("tree_crossover")
    table, sizes = read(), read("-sizes").set_index(["kind", "by", "beats"])
    trained, tree = table[table.learner != "spanning tree"], table[table.learner == "spanning tree"]
    assert (trained.hindsight > sizes.bias.max()).all()
    assert (trained.hindsight <= trained.excess).all()
    assert (trained.most_gap < trained.gap_bound).all()
    assert (tree.most == 0).tolist() == [False, True]
    assert sizes.samples["measured", "spanning tree", "bias"] <= 1657
    assert sizes.samples["proved", "spanning_tree", "bias"] == 1657
    assert np.isnan(sizes.samples["measured", "H2 random start", "bias"])
    assert read("-misses").missed.tolist() == [1, 0]
    assert sizes.samples["measured", "H2", "trained"] <= 3000
    searched = read("-searched").set_index("space").excess
    assert sizes.bias.max() < searched.E2
    assert searched.E2 > 2 * searched.H2


@pytest.mark.slow
def test_the_gap_grows_no_faster_in_hyperbolic_space(experiment):
    table = experiment("radius_gap")()
    assert_gaps_in_order(table)
    hinge = table[table.loss == "hinge"].set_index(["radius", "space"])
    growth = hinge.loc[16, ["widest", "bernstein"]] / hinge.loc[2, ["widest", "bernstein"]]
    assert growth.widest.between(30, 100).all()
    assert growth.bernstein.H2 > 1e10 * growth.bernstein.E2


@pytest.mark.slow
def test_a_hub_raises_nu_far_more_than_the_widest_gap(experiment):
    table = experiment("imbalance")()
    assert_gaps_in_order(table)
    ring, star = (rows.set_index(["law", "space"]) for _, rows in table.groupby("degree"))
    assert ring.nu_positive["noisy", "H2"] == pytest.approx(1 / 256)
    assert star.nu_positive["noisy", "H2"] == pytest.approx(1 / 4, rel=0.01)
    growth = star / ring
    assert (growth.nu_negative["noisy"] < 1.1).all()
    assert (growth.nu_negative["skipgram"] > 30).all()
    assert (growth.bernstein > 3).all()
    assert (growth.widest < 1.5).all()


@pytest.mark.slow
def test_a_graph_scores_best_in_the_geometry_that_it_was_drawn_from(experiment):
    table = experiment("true_geometry", column="answer")().set_index("source")
    leaders = table[["E2", "H2", "S2"]].idxmax(axis=1)
    assert (leaders["hyperbolic disc"], leaders["sphere"]) == ("H2", "S2")
    assert table.E2["plane"] > 5 * table.degree["plane"]
    assert table.answer.iloc[3] == "none"
    assert table["E2+pop"]["uneven discs"] > table.H2["uneven discs"]


@pytest.mark.slow
def test_real_graphs_come_by_name_or_by_path(experiment, tmp_path):
    (tmp_path / "tree.txt").write_text("".join(f"{node} {node // 3}\n" for node in range(1, 30)))
    table = experiment("real_graphs", "lesmis", str(tmp_path / "tree.txt"), column="tied")()
    assert table.groupby("graph", sort=False).protocol.first().tolist() == ["links", "samples"]
    assert table.groupby("graph").best.sum().tolist() == [1, 1]
    assert set(table.space) >= {"E2", "H2", "E1+pop", "E5", "H5", "E4+pop", "pagerank"}


@pytest.mark.parametrize("loss", ["ramp", "hinge"])
def test_the_search_reaches_the_ceiling_where_pairs_are_free(gaps, loss):
    """Two nodes can take any distance, so geometry holds nothing back."""
    options = {"radius": 2, "loss": loss, "law": "skipgram", "negatives": 1}
    problem = he.Problem(he.Graph.from_rows("ab", [0], [1]), "H2", **options)
    # As negatives, each self pair is seen as often as it is due, and so is the edge. As a
    # positive, the edge is seen a quarter less often.
    sample = np.array([[[0, 1], [0, 0]], [[0, 1], [1, 1]], [[1, 0], [0, 1]], [[0, 0], [1, 0]]])
    start = he.fit(problem, init="random", epochs=0)
    widest = gaps.widen_gap(start, sample, problem, passes=40, seed=0)
    expected = {"ramp": 1, "hinge": 4**2 - 4 + 1}[loss] / 4
    assert gaps.gap(start, sample, problem) == pytest.approx(0)
    assert gaps.gap(widest, sample, problem) == pytest.approx(expected, rel=1e-3)
    assert gaps.ceiling(sample, problem) == pytest.approx(expected)
    assert problem.space.radii(widest.points).max() <= 2 + 1e-9


def test_training_chooses_by_the_loss_on_one_sample(gaps):
    problem = he.Problem("karate", "E2", loss="ramp", noise=0.01, samples=300)
    models = gaps.train(problem, ["random"], seed=3, epochs=5)
    sample = models[0].sample
    assert all(np.array_equal(model.sample, sample) for model in models)
    squares = [model.dissimilarities(sample[..., 0], sample[..., 1]) ** 2 for model in models]
    losses = [problem.loss.value(one[:, 0], one[:, 1:]).mean() for one in squares]
    assert losses == sorted(losses)
    assert losses[0] == pytest.approx(gaps.training_loss(models[0], sample, problem))
    assert losses[0] < losses[-1]


def test_every_space_is_trained_on_the_same_sample(gaps):
    problems = (
        he.Problem("karate", space, loss="ramp", noise=0.01, samples=50) for space in ("E2", "H2")
    )
    flat, hyperbolic = (gaps.train(one, ["tree"], seed=1, epochs=1)[0] for one in problems)
    assert np.array_equal(flat.sample, hyperbolic.sample)


@pytest.mark.parametrize(("leaves", "fits"), [(3, True), (6, False)])
def test_the_search_with_the_law_fits_a_star_unless_the_plane_cannot(gaps, leaves, fits):
    star = he.Graph.from_rows(range(leaves + 1), [0] * leaves, range(1, leaves + 1))
    problem = he.Problem(star, "E2", radius=5, loss="ramp", threshold=6.5, noise=0.01)
    start, search = he.fit(problem, init="tree", epochs=0), gaps.node_search
    found = search.maximise(-search.probabilities(problem), start, problem, passes=40, seed=0)
    excess = he.expected_risk(found, problem) - he.bayes_risk(problem)
    assert excess < he.expected_risk(start, problem) - he.bayes_risk(problem)
    assert (excess < 1e-12) == fits


@pytest.mark.slow
@pytest.mark.usefixtures("brief_measurements")
def test_measured_sample_sizes_lie_near_the_proved_ones(experiment):
    table = experiment("sample_sizes", "tree:3,2", "--spaces=H5", column="too_few")()
    assert (table.too_few < table.measured).all()
    assert (table.proved < 10 * table.measured).all()
    assert (1000 * table.proved < table.proved_for_minimiser).all()


def test_link_prediction_counts_the_right_links_beside_the_expected(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(EXPERIMENTS)
    monkeypatch.setattr("hypembed.training.options.default_epochs", lambda *_: 30)
    flags = ["--quick", "--model=E4+pop", f"--out={tmp_path}"]
    monkeypatch.setattr(sys, "argv", ["link_prediction", "calibration", "lesmis", *flags])
    runpy.run_path(str(EXPERIMENTS / "link_prediction.py"), run_name="__main__")
    row = pd.read_csv(tmp_path / "link-prediction-calibration.csv").iloc[0]
    assert 15 <= row["right"] <= 25
    assert row["error"] == pytest.approx(abs(row["expected"] - row["right"]))


@pytest.mark.slow
def test_flat_and_hyperbolic_networks_meet_in_each_family(experiment):
    read = experiment("gnn_curvature", "--protocols=classes", column="curvature_adds")
    [run], scores = read().to_dict("records"), read("-scores").set_index("model").accuracy
    curved = scores[["gcn/H16", "hgcn/H16"]].max()
    assert run["gcn lead"] == pytest.approx(curved - scores[["gcn/E16", "majority"]].max())
    assert run["gcn least"] <= run["gcn lead"] <= run["gcn most"]


@pytest.mark.slow
def test_features_that_are_noise_get_no_geometry(experiment):
    runs = experiment("gnn_true_geometry", column="curvature_adds")().set_index("truth")
    assert runs.answer["none"] == "none"
    assert runs["best rule"]["none"] < 0.3 < runs["best rule"][["E2", "H2"]].min()


@pytest.mark.slow
@pytest.mark.parametrize(
    "folder", [EXPERIMENTS, EXPERIMENTS / "benchmark"], ids=["top", "benchmark"]
)
def test_every_script_can_be_imported(folder, monkeypatch):
    monkeypatch.syspath_prepend(folder)
    for script in folder.glob("*.py"):
        assert importlib.import_module(script.stem).__file__ == str(script)
