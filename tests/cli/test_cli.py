import warnings

import numpy as np
import pytest

import hypembed as he
from tests.helpers import python


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pets.tsv").write_text("dog animal\ncat animal\ndog dog\nrose plant\n")


def test_help_and_import_load_nothing_heavy():
    code = """
import sys, hypembed, hypembed.cli
try:
    hypembed.cli.main(["--help"])
except SystemExit:
    print(sorted({"torch", "numba", "scipy"} & set(sys.modules)))
"""
    assert python(code).splitlines()[-1] == "[]"


def test_every_public_name_exists():
    assert all(getattr(he, name) is not None for name in he.__all__)


def test_info_counts_and_reports_what_it_dropped(run):
    outcome = run("info", "pets.tsv", "--json")
    assert (outcome.json["nodes"], outcome.json["edges"]) == (5, 3)
    assert "loops dropped: 1" in outcome.err
    assert "6,542" in run("info", "mammals").out


def test_the_help_says_which_column_is_the_query(run):
    assert "query (the first column" in " ".join(run("embed", "--help").out.split())


@pytest.mark.usefixtures("terminal")
def test_embed_evaluate_look_up_and_export(run, tmp_path):
    trained = run("embed", "pets.tsv", "--directed", "--epochs", 200, "--out", "m.npz", "--json")
    assert trained.json["positives"] == 600
    assert trained.json["seconds"] > 0
    assert "loss" in trained.err
    scores = run("evaluate", "m.npz", "pets.tsv", "--distortion", "--json").json
    assert (scores["pairs"], scores["map"], scores["mean_rank"]) == (3, 1, 1)
    assert scores["distortion_worst"] >= 1
    assert (
        run("neighbors", "m.npz", "dog", "-k", 1, "--json").json["neighbors"][0]["name"] == "animal"
    )
    assert run("export", "m.npz", "m.tsv").status == 0
    assert np.array_equal(np.loadtxt("m.tsv", usecols=range(1, 7)), he.load("m.npz").points)


def test_every_option_reaches_the_model(run):
    options = {
        "loss": "hinge", "threshold": 3.0, "law": "degree", "power": 0.5, "noise": 0.01,
        "negatives": 3, "samples": 100, "epochs": 2, "rate": 0.02, "init": "random", "seed": 5,
        "threads": 1, "engine": "torch", "optimizer": "adam", "batch_size": 7,
    }  # fmt: skip
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
    run("embed", "karate", "--space", "H2xE2", "--radius", "3,4", "--plain", "--out", "m", *flags)
    model = he.load("m")
    assert model.settings.items() >= (options | {"squared": False}).items()
    assert model.space == he.Space("H2xE2", [3, 4])


def test_held_out_links_from_files(run):
    assert run("split", "lesmis", "train.tsv", "test.tsv", "--json").json["taken"] == 25
    run("embed", "train.tsv", "--epochs", 50, "--out", "m.npz")
    scores = run("evaluate", "m.npz", "test.tsv", "--train", "train.tsv", "--json").json
    assert (scores["protocol"], scores["pairs"]) == ("links", 50)
    assert scores["auc"] > 0.8


def test_names_stay_text_in_a_terminal(run):
    he.save(he.Embedding([5, "[red]x", "\x1b[2Jy"], np.eye(3), "E3"), "m.npz")
    text = run("neighbors", "m.npz", "5").out
    assert "[red]x" in text
    assert "\\x1b[2Jy" in text


def test_lengths_of_too_wide_a_range_are_named_as_the_cause(run, tmp_path):
    (tmp_path / "wide.tsv").write_text("a b 1e-300\nb c 1e30\nc d 1\n")
    outcome = run("embed", "wide.tsv", "--weights", "length", "--loss", "distortion")
    assert "the lengths run from 1e-300 to 1e+30" in outcome.err


def test_a_missing_auc_is_explained_and_a_huge_name_is_cut_short(run, tmp_path):
    he.save(he.Embedding("abc", np.eye(3), "E3"), "m.npz")
    (tmp_path / "complete.tsv").write_text("a b\nb c\na c\n")
    assert "there is no AUC" in run("evaluate", "m.npz", "complete.tsv").err
    refusal = run("neighbors", "m.npz", "x" * 200_000).err
    assert len(refusal) < 1000
    assert refusal.endswith("names look like 'a', 'b', 'c'\n")


def test_a_warning_is_one_line(run):
    with warnings.catch_warnings():
        warnings.simplefilter("always")
        outcome = run(
            "embed", "karate", "--loss", "ramp", "--init", "random", "--quiet", "--epochs", 1
        )
    assert outcome.err.startswith("warning: nothing moved")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("info absent.tsv", "there is no file absent.tsv"),
        ("embed karate --space Q2", "unknown space"),
        ("embed karate --radius 99", "accurate"),
        ("embed karate --radius 1e-200", "a radius of 1e-200 is too small"),
        ("embed karate --loss hinge --threshold 1e308", "a threshold of 1e+308 would overflow"),
        ("embed karate --loss margin --margin 1e308", "a margin of 1e+308 would overflow"),
        ("embed karate --radius far", "cannot read the radius"),
        ("embed karate --out absent/m.npz", "does not exist"),
        ("embed karate --out m.tsv", "a model, not a table"),
        ("certify absent.npz karate --out m.tsv", "a model, not a table"),
        ("embed pets.tsv --out pets.tsv", "would be overwritten"),
        ("embed karate --samples 5 --sample-file pets.tsv", "drop either"),
        ("embed karate --sample-file pets.tsv", "pets.tsv, line 1: a tuple is"),
        ("evaluate pets.tsv karate", "not a whole hypembed model"),
        ("split tree:2,3 a.tsv b.tsv", "tree or a forest"),
    ],
)
def test_a_mistake_gives_one_message(run, arguments, message):
    outcome = run(*arguments.split())
    assert (outcome.status, outcome.out) == (1, "")
    assert outcome.err.startswith("error: ")
    assert outcome.err.count("\n") == 1
    assert message in outcome.err
