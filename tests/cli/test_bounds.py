import subprocess
import sys

import numpy as np
import pytest

from hypembed import Embedding, Problem, load, save, split_edges
from hypembed.bounds.calculator import NAMES
from hypembed.models.record import Record
from hypembed.readers.writing import write_edge_list
from hypembed.report.bounds import plot_bounds
from hypembed.trees import embed_tree
from tests.bounds.oracles import EXAMPLE

POSED = "--space H2 --radius 6.9 --loss ramp --threshold 6.5 --noise 1e-4"


def saved(problem, path):
    vectors = np.random.default_rng(0).normal(size=(problem.graph.node_count, 2))
    sample = problem.draw(problem.samples) if problem.samples else None
    points = problem.space.from_tangent(vectors)
    save(
        Embedding(
            problem.graph.names,
            points,
            problem.space,
            Record(problem.objective, problem.graph.record),
            sample=sample,
        ),
        path,
    )
    return path


@pytest.mark.slow
def test_bound_prints_every_bound_and_sets_the_published_one_apart(run):
    result = run(*f"bound tree:5,3 {POSED} --samples 1e8 --excess 0.01 --json".split()).json
    assert tuple(result["bounds"]) == NAMES
    assert result["bounds"]["covering"] == pytest.approx(0.02017, abs=5e-6)
    assert result["nu"]["positive"] == pytest.approx(0.00962732)
    assert (list(result["reasons"]), result["best"]) == (["relative"], "spanning_tree")
    assert result["published"] < result["bounds"]["bernstein"]
    assert "no guarantee" in result["published_note"]
    assert result["largest_radius"]["radius"]["fast_rate"] > 6.9


def test_bound_alone_says_what_it_assumed(run):
    text = run("bound", "tree:5,3").out
    assumed = next(line for line in text.splitlines() if line.startswith("Assumed"))
    assert all(part in assumed for part in ("noise 0", "loss softmax", "samples 1,000,000"))
    assert text.startswith("With 95% confidence, 1,000,000 samples are enough")
    assert "no, but weak" in text
    assert "No figure from fast_rate, exact_recovery, spanning_tree: " in text
    assert "(--loss ramp)" in text


def test_a_product_s_radii_are_printed_as_the_option_takes_them(run):
    assert "radius 20,62.8319," in run("bound", "karate", "--space", "H2xS2").out


def test_bound_shows_the_estimates_beside_the_proved_values(run):
    text = run(*f"bound tree:4,6 {POSED} --space E2 --samples 500 --trials 2".split()).out
    assert text.count("estimated at") == 4


def test_a_huge_radius_leaves_the_json_finite(run):
    result = run(*f"bound tree:5,3 {POSED} --radius 1000 --json".split()).json
    assert result["details"]["bernstein"]["log10"] > 800
    assert result["bounds"]["fast_rate"] < 2


@pytest.mark.slow
def test_counts_stand_in_for_a_graph(run):
    counts = "--nodes 156 --edges 155 --max-degree 6 --min-degree 1"
    counted, true = (
        run(*f"samples {one} {POSED} --json".split()).json for one in (counts, "tree:5,3")
    )
    for name in NAMES[:3]:
        assert counted["samples"][name] == pytest.approx(true["samples"][name])
    assert counted["samples"]["fast_rate"] is None


@pytest.mark.slow
def test_samples_gives_the_radius_too_if_the_sample_size_is_known(run):
    text = run(*f"samples tree:5,3 {POSED} --excess 0.002 --samples 1e4".split()).out
    row = "spanning_tree learn_tree Bayes risk 1,657 no limit"
    assert row.split() in [line.split() for line in text.splitlines()]


@pytest.mark.slow
def test_crossover_finds_its_own_witness_or_takes_one(run, tmp_path):
    save(embed_tree("tree:5,3", scale=2.4), tmp_path / "tree.npz")
    for extra in ([], ["--witness", tmp_path / "tree.npz"]):
        result = run("crossover", "tree:5,3", "--noise", 1e-4, "--json", *extra).json
        assert result["samples"]["exact_recovery"] == 177_460
    assert "noise 0" in run("crossover", "tree:5,3").out.partition("Assumed")[2]
    sharper = run("crossover", "tree:5,3", "--noise", 1e-4, "--against", "E2", "--json").json
    assert sharper["plane"]["excess"] == pytest.approx(0.00249441, rel=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("bound tree:5,3 --noise 1.5", "noise must be"),
        ("samples tree:5,3 --delta 0", "delta must be"),
        ("crossover tree:2,2 --delta 2", "delta must be"),
        ("samples karate --seeds 3", "--seeds is for"),
        ("bound tree:1,1", "no non-edge"),
        ("bound --nodes 5 --edges 0 --max-degree 1", "no edge"),
        ("bound --nodes 30 --edges 60 --max-degree 5 --loss distortion", "distortion loss"),
        ("samples --nodes 30 --edges 60 --max-degree 5 --loss distortion", "distortion loss"),
        ("bound karate --loss distortion", "distortion loss"),
        ("bound", "give either a graph"),
        ("bound karate --nodes 5", "give either a graph"),
        ("bound --nodes 5 --edges 4 --max-degree 2 --directed", "undirected"),
        ("bound karate --plot bounds.txt", "cannot draw"),
        ("certify model.npz", "give either the graph"),
        ("certify model.npz karate --independent", "--independent needs --sample"),
        ("certify model.npz --sample seen.tsv --noise 0", "--noise does not go with --sample"),
        ("certify model.npz karate --top 3", "--top needs --test"),
        ("certify model.npz karate --test karate --bits 3", "--bits does not go with --test"),
    ],
)
def test_a_mistake_gets_one_message(run, line, message):
    outcome = run(*line.split())
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (1, "", 1)
    assert message in outcome.err


@pytest.mark.slow
def test_the_plot_has_a_curve_for_each_bound_against_samples_and_radius(run, tmp_path):
    figure = plot_bounds("tree:5,3", "H2", noise=1e-4, samples=1e8, **EXAMPLE)
    for axes, place in zip(figure.axes, (8, 6.9), strict=True):
        lines = {line.get_label().split(":")[0]: line.get_data() for line in axes.get_lines()}
        # The relative bound takes no noise, and one more line marks what is vacuous.
        assert lines.keys() - {"vacuous above"} == {
            name.replace("_", " ") for name in NAMES if name != "relative"
        }
        assert 10 ** np.interp(place, *lines["covering"]) == pytest.approx(0.02017, rel=1e-3)
    assert run("samples", "karate", "--plot", tmp_path / "bounds.svg").status == 0
    assert "covering" in (tmp_path / "bounds.svg").read_text()


@pytest.mark.slow
def test_a_crossover_is_drawn_with_its_flat_side(run, tmp_path):
    path = tmp_path / "crossover.svg"
    for graph, flat in (("tree:6,1", "E2: every embedding"), ("karate", "E2: measured")):
        run("crossover", graph, "--plot", path, "--epochs", 5, "--seeds", 2, "--threads", 1)
        assert flat in path.read_text()


@pytest.mark.slow
def test_the_plot_names_the_radius_of_each_factor():
    figure = plot_bounds("karate", "H2xE2", radius=[2, 3])
    assert figure.axes[0].get_title() == "H2xE2, radius 2, 3"


def test_an_exact_risk_is_refused_before_any_tuple_is_drawn(run, tmp_path, monkeypatch):
    model = saved(Problem("karate", "H2"), tmp_path / "model.npz")
    monkeypatch.setattr(Problem, "draw", None)
    assert "no exact value" in run("certify", model, "karate", "--exact").err


@pytest.mark.slow
def test_certify_reads_the_problem_from_the_model(run, tmp_path):
    problem = Problem("mammals", "H2", loss="hinge", negatives=1, radius=3, samples=500)
    model = saved(problem, tmp_path / "model.npz")
    held = run("certify", model, "mammals", "--loss", "ramp", "--exact", "--json").json
    assert (held["kind"], held["delta"], held["count"]) == ("holdout", 0.05, 100_000)
    assert held["exact_risk"] < held["risk_bound"] < held["exact_risk"] + 0.02
    out = tmp_path / "rounded.npz"
    text = run("certify", model, "mammals", "--kind", "training", "--bits", 2, "--out", out).out
    assert "the rounded model" in text
    assert len(np.unique(load(out).points, axis=0)) <= 16
    assert "not the graph" in run("certify", model, "mammals", "--reverse").err


@pytest.mark.slow
def test_certify_takes_observed_tuples_that_are_declared_independent(run, tmp_path):
    problem, seen = Problem("karate", "H2", loss="hinge", negatives=2), tmp_path / "seen.tsv"
    model = saved(problem, tmp_path / "model.npz")
    np.savetxt(seen, np.array(problem.graph.names)[problem.draw(200)].reshape(200, 6), fmt="%s")
    assert "--independent" in run("certify", model, "--sample", seen).err
    line = ["certify", model, "--sample", seen, "--independent", "--loss", "ramp", "--json"]
    result = run(*line).json
    assert (result["kind"], result["count"], result["terms"]["greatest_loss"]) == ("sample", 200, 3)


def test_certify_takes_a_split_edge_list(run, tmp_path):
    split, train, test = split_edges("lesmis", 0.3), tmp_path / "train.tsv", tmp_path / "test.tsv"
    write_edge_list(split.train, train)
    write_edge_list(split.test, test)
    model = saved(Problem(train, "E2"), tmp_path / "model.npz")
    result = run("certify", model, train, "--test", test, "--top", 60, "--json").json
    assert (result["kind"], result["count"]) == ("hypergeometric", split.taken // 2)
    assert result["measured"] < result["risk_bound"] < 1


@pytest.mark.slow
@pytest.mark.parametrize("line", [["crossover", "tree:5,3"], ["samples", "karate"]])
def test_the_calculator_loads_no_trainer(line):
    script = (
        f"import sys\nfrom hypembed.cli import main\ntry:\n    main({line})\n"
        "finally:\n    slow = {'torch', 'numba', 'matplotlib', 'hypembed.training'}\n"
        "    print('loaded', sorted(slow & sys.modules.keys()))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert done.stdout.endswith("loaded []\n")
