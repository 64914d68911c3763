"""From the verdict to a saved model, and on to a list of links."""

import shlex
from dataclasses import replace

import networkx as nx
import pytest

import hypembed as he
from hypembed.comparison import comparing
from hypembed.learners.registry import make_learner
from tests.comparison.test_protocols import ontology

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("brief_blends", "brief_runs", "brief_fits")]

BRIEF = ("--epochs", 3, "--threads", 1)


@pytest.fixture
def few_epochs(monkeypatch):
    """A printed command does not repeat --epochs."""
    monkeypatch.setattr(comparing, "_QUICK", replace(comparing._QUICK, positives=1, epochs=(3, 3)))


def next_command(printed):
    assert printed.status == 0, printed.err
    program, *words = shlex.split(printed.out.splitlines()[-1])
    assert program == "hypembed"
    return words


@pytest.mark.parametrize("protocol", ["links", "parents"])
@pytest.mark.parametrize(
    ("space", "seeds", "kind"),
    [("H2", 1, he.Embedding), ("blend", 1, he.Blend), ("E1", 2, he.Rule)],
)
def test_the_saved_winner_predicts_by_the_printed_command(
    run, tmp_path, protocol, space, seeds, kind
):
    graph, out = tmp_path / "my terms.txt", tmp_path / "the winner.npz"
    graph.write_text("".join(f"t{parent} t{child}\n" for child, parent in ontology().edges))
    reading = ["--directed", "--reverse", *(["--closure"] if protocol == "links" else [])]
    flags = ("--protocol", protocol, "--spaces", space, "--seeds", seeds, "--out", out)
    words = next_command(run("compare", graph, *reading, *flags, *BRIEF))
    assert words[: 4 + len(reading)] == ["predict", str(graph), *reading, "--model", str(out)]
    assert isinstance(he.load(out), kind)
    printed = run(*words, "--no-rehearse", "--threads", 1, "--json")
    assert (len(printed.json["links"]), printed.json["hierarchy"]) == (10, protocol == "parents")
    assert "other edges" not in printed.err
    # The model remembers how its graph was read.
    assert run("predict", graph, "--model", out, "--no-rehearse", "--threads", 1).status == 0


@pytest.mark.usefixtures("few_epochs")
@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize("protocol", ["links", "samples", "distortion", "reconstruction"])
def test_the_next_command_runs_after_any_protocol(run, tmp_path, monkeypatch, protocol, saved):
    monkeypatch.chdir(tmp_path)
    flags = ["--protocol", protocol, "--spaces", "E2", "--seeds", 2, "--weights", "ignore"]
    flags += ["--out", "winner.npz"] if saved else []
    printed = run(*next_command(run("compare", "karate", *flags, *BRIEF)))
    assert printed.status == 0, printed.err


def test_a_table_of_counts_that_wins_leaves_the_best_model_to_be_saved(run, tmp_path):
    flags = ("--spaces", "E2", "--seeds", 2, "--out", tmp_path / "model.npz", "--json")
    found = run("compare", "karate", *flags, *BRIEF).json
    assert (found["outcome"], found["strongest_baseline"]) == ("baseline", "counts")
    assert found["winner"] == str(he.load(tmp_path / "model.npz").space) == "E2"
    data = he.TrainingData(he.read_graph("karate"), {"samples": 500}, goal="samples")
    with pytest.raises(he.InputError, match="suggests no new link"):
        he.predict_links("karate", make_learner("counts").train(data))


@pytest.mark.parametrize("space", ["H2", "E2+pop", "S2xH2"])
@pytest.mark.usefixtures("full_runs")
def test_a_refit_has_all_the_edges_and_the_tuned_settings(space):
    found = he.compare("lesmis", space, epochs=6, seeds=1, threads=1)
    model, first = found.refit(), found.models[space]
    assert model.space == first.space
    for key in ("loss", "negatives", "epochs", "rate", "popularity_rate", "pull", "init"):
        assert model.settings.get(key) == first.settings.get(key)
    assert model.record.graph == he.read_graph("lesmis").record != first.record.graph


def test_a_refit_after_a_split_of_ones_own_has_its_edges_and_weights():
    whole = he.read_graph(nx.les_miserables_graph())
    split = he.split_edges(whole, 0.2, seed=0)
    found = he.compare(split.train, "E2", test=split.test, epochs=1, seeds=1, threads=1)
    assert found.refit().record.graph.graph_fingerprint == whole.fingerprint


def test_a_failure_to_save_keeps_the_printed_result(run, tmp_path, monkeypatch):
    def refuse(*_):
        raise he.InputError("no room")

    monkeypatch.setattr("hypembed.storage.saving.save", refuse)
    printed = run(
        "compare", "lesmis", "--spaces", "E2", "--seeds", 1, "--out", tmp_path / "m.npz", *BRIEF
    )
    assert (printed.status, printed.out[:8]) == (1, "Verdict:")
    assert "no room" in printed.err


def test_a_table_of_an_unknown_format_is_refused_before_any_run(run, tmp_path, monkeypatch):
    monkeypatch.setattr(comparing, "compare", pytest.fail)
    assert ".csv, .md or .tex" in run("compare", "lesmis", "--table", tmp_path / "a.xlsx").err
