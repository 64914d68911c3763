import importlib
import statistics
import sys

import numpy as np
import pytest

from hypembed import gnn
from hypembed.report.measured import plot_gaps
from hypembed.support.errors import InputError

QUICK = ("--steps", 20, "--rate", 0.05, "--hidden", 8)


@pytest.mark.slow
def test_json_holds_each_models_means_and_trials(run):
    models = ("--model", "GCN,sgc:3", "--model", "gat")
    report = run("gnn", "blocks:300,3", *models, "--seeds", 2, "--seed", 7, *QUICK, "--json").json
    gcn, _, gat = report["results"]
    assert [result["model"] for result in report["results"]] == ["gcn", "sgc:3", "gat"]
    assert report["split"] == {"train": 68, "holdout": 22, "test": 210}
    for result in report["results"]:
        assert 1 - result["test_accuracy"] < result["certified_error"] < 2 / 3
        gaps = [trial["loss_gap"] for trial in result["trials"]]
        assert result["loss_gap"] == pytest.approx(statistics.mean(gaps))
        assert result["deviations"]["loss_gap"] == pytest.approx(statistics.stdev(gaps))
    assert [trial["seed"] for trial in gcn["trials"]] == [7, 8]
    assert gcn["lipschitz"] < gcn["published_lipschitz"]
    assert gcn["vacuous"] == ["loss_gap_bound", "test_loss_bound"]
    assert gat["lipschitz"] is gat["loss_gap_bound"] is None
    assert "attention" in gat["reasons"]["loss_gap_bound"]


@pytest.mark.slow
def test_the_table_says_what_is_vacuous_and_the_plot_is_saved(run, tmp_path):
    options = ("--optimizer", "sgd", "--steps", 3, "--power", 2, "--holdout", 0, "--seeds", 1)
    outcome = run("gnn", "blocks:100", "--model", "gcn", *options, "--plot", tmp_path / "gaps.svg")
    assert outcome.status == 0
    for text in ("loss gap", "L_F", "P_F", "(vacuous)", "certified error (transfer)"):
        assert text in outcome.out
    assert "gradient gap" in (tmp_path / "gaps.svg").read_text()


@pytest.mark.parametrize(("holdout", "events"), [(0.25, 6), (0, 3)])
def test_the_remarks_count_every_run_that_could_be_chosen(run, holdout, events):
    options = ("--steps", 1, "--holdout", holdout, "--delta", 1e-12)
    out = run("gnn", "blocks:100", "--model", "gcn,sgc", *options).out
    assert f"divide --delta by {events}." in out
    assert "Except with probability 1e-12" in out
    assert ", at test accuracy 0." in out


@pytest.mark.parametrize("holdout", [0.25, 0])
def test_each_trial_has_its_own_split_and_the_delta_that_was_asked_for(blocks, holdout):
    options = {"seeds": 2, "seed": 4, "holdout": holdout, "delta": 0.01}
    (result,) = gnn.compare(blocks, "sgc", optimizer=gnn.Adam(steps=1), **options)
    for seed, trial in zip((4, 5), result.trials, strict=True):
        drawn = gnn.NodeSplit.draw(blocks.labels, holdout=holdout, seed=seed)
        assert np.array_equal(trial.split.train, drawn.train)
        assert trial.bounds.delta == trial.certificate.delta == 0.01


@pytest.mark.parametrize("share", [{"fraction": 0.5}, {"holdout": 0}])
def test_a_given_split_takes_no_shares(blocks, share):
    with pytest.raises(InputError, match="size a drawn split"):
        gnn.compare(blocks, "sgc", split=gnn.NodeSplit.draw(blocks.labels), **share)


def test_the_plot_shows_the_mean_gap_over_the_iterations(blocks):
    results = gnn.compare(blocks, "sgc", seeds=2, optimizer=gnn.Adam(steps=4), record_every=2)
    (line,) = plot_gaps(results).axes[0].get_lines()
    assert line.get_xdata().tolist() == [0, 2, 4]
    gaps = [trial.history.loss_gap for trial in results[0].trials]
    np.testing.assert_allclose(line.get_ydata(), (gaps[0] + gaps[1]) / 2)


def test_a_users_files_with_unlabelled_nodes(run, tmp_path):
    edges, features, labels = (tmp_path / name for name in ("edges", "features", "labels"))
    edges.write_text("".join(f"n{node} n{(node + 2) % 60}\n" for node in range(60)))
    features.write_text("".join(f"n{node} {node % 2 - 0.5}\n" for node in range(60)))
    labels.write_text("".join(f"n{node} {('even', 'odd')[node % 2]}\n" for node in range(50)))
    files = (edges, "--features", features, "--labels", labels)
    report = run("gnn", *files, "--model", "sgc", "--seeds", 1, *QUICK, "--json").json
    assert (report["nodes"], sum(report["split"].values())) == (60, 50)
    assert report["results"][0]["test_accuracy"] == 1


@pytest.mark.slow
def test_a_public_split_is_certified_only_when_declared_uniform(run, monkeypatch, pyg_data):
    pyg_data.train_mask, pyg_data.val_mask, pyg_data.test_mask = (
        np.arange(12) // 4 == part for part in range(3)
    )
    monkeypatch.setattr("hypembed.readers.node_pyg.Planetoid", lambda *_: [pyg_data])
    command = ("gnn", "cora", "--root", "unused", "--split", "public", "--model", "sgc", *QUICK)
    assert "Left blank: the split is not known to be uniformly random" in run(*command).out
    (result,) = run(*command, "--json").json["results"]
    assert result["certified_error"] is result["loss_gap_bound"] is None
    (declared,) = run(*command, "--assume-uniform", "--json").json["results"]
    assert declared["certificate"] == "holdout"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--model", "mlp"), "unknown model"),
        (("--seeds", 0), "seeds must be at least 1"),
        (("--delta", 5), "delta"),
        (("--fraction", 0.0001), "leave no training node"),
        (("--split", "public"), "no train_mask"),
        (("--split", "public", "--holdout", 0), "size a random split"),
        (("--features", "x.csv"), "both --features and --labels"),
        (("--optimizer", "sgd", "--rate", 1), "--rate is Adam's"),
        (("--plot", "gaps.doc"), ".png"),
    ],
)
def test_a_mistake_gives_one_message(run, options, cause):
    outcome = run("gnn", "blocks", *options)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (1, "", 1)
    assert cause in outcome.err


def test_a_missing_extra_is_reported_with_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch_geometric", None)
    monkeypatch.delitem(sys.modules, "hypembed.gnn")
    with pytest.raises(InputError, match=r'pip install "\.\[gnn\]"'):
        importlib.import_module("hypembed.gnn")
