import pytest


@pytest.fixture
def edges(tmp_path):
    def write(text):
        (tmp_path / "tree.edges").write_text(text.replace(" / ", "\n"))
        return tmp_path / "tree.edges"

    return write


def test_a_weighted_tree_goes_through_every_command(run, edges, tmp_path):
    graph, model = edges("r a 1 / r b 2 / r c 4 / c d 0.5 / c e 3"), tmp_path / "tree.npz"
    facts = run("tree", graph, "--epsilon", 0.05, "--out", model, "--json").json
    assert 1.049 < facts["distortion"] <= 1.05
    assert (facts["check"], facts["dropped"]) == ("all pairs", [])
    nearest = run("neighbors", model, "c", "--json").json["neighbors"][0]
    assert nearest == {"name": "d", "distance": pytest.approx(0.5 * facts["scale"])}
    scores = run("evaluate", model, graph, "--distortion", "--json").json
    assert (scores["distortion_worst"], scores["map"]) == (facts["distortion"], facts["map"])
    for options, columns in (([], "name,x0,x1,x2"), (["--relative"], "name,parent,length,angle")):
        assert run("export", model, tmp_path / "tree.csv", *options).status == 0
        assert (tmp_path / "tree.csv").read_text("utf-8-sig").splitlines()[0] == columns


def test_each_way_to_set_the_scale(run):
    def facts(*options):
        return run("tree", "tree:5,3", "--json", *options).json

    assert facts("--scale", "lemma", "--epsilon", 0.25)["radius"] == pytest.approx(
        39.5087, abs=1e-4
    )
    assert facts("--scale", "margin")["threshold"] == pytest.approx(6.2602, abs=1e-4)
    given = facts("--scale", 2.5, "--root", 1)
    assert (given["scale"], given["root"], given["epsilon"]) == (2.5, "1", None)


@pytest.mark.filterwarnings("default::hypembed.support.errors.HypembedWarning")
def test_dropped_edges_are_named(run, edges):
    outcome = run("tree", edges("a b 1 / b c 1 / c d 9 / d a 1 / a e 1"), "--json")
    assert outcome.json["dropped"] == [["c", "d"]]
    assert "Edges dropped: 1 ('c' to 'd')" in outcome.err


def test_an_export_that_would_be_refused_is_foretold(run, edges):
    graph = edges("r a 1e-9 / r b 1e-9 / r c 5")
    assert "--min-length" in run("tree", graph).err
    for remedy in (["--min-length", 0.1], ["--weights", "ignore"]):
        outcome = run("tree", graph, *remedy, "--json")
        assert "warning" not in outcome.err
        assert outcome.json["bits"] < 1000


def test_a_unit_length_tree_is_offered_a_remedy_that_helps(run):
    warning = run("tree", "tree:7,1", "--epsilon", 1e-6).err
    assert "a larger epsilon" in warning
    assert "--min-length" not in warning


@pytest.mark.filterwarnings("default::hypembed.support.errors.HypembedWarning")
@pytest.mark.slow
def test_weights_are_lengths_unless_they_are_called_strengths(run, edges):
    assert "[default: length]" in " ".join(run("tree", "--help").out.split())
    graph = edges("a b 1 / b c 2 / c a 9")
    assert run("tree", graph, "--json").json["dropped"] == [["a", "c"]]
    assert run("tree", graph, "--weights", "strength", "--json").json["dropped"] == [["a", "b"]]


def test_printed_limits_are_on_the_safe_side(run, monkeypatch):
    monkeypatch.setattr("hypembed.trees.scores.MOST_NODES_VERIFIED", 10)
    options = ("tree", "tree:5,3", "--epsilon", 0.10004)
    exact = run(*options, "--json").json
    printed = dict(line.strip().rsplit(maxsplit=1) for line in run(*options).out.splitlines())
    assert printed["check"] == "proven"
    for key in ("distortion", "radius"):
        assert exact[key] <= float(printed[key]) < exact[key] * (1 + 1e-6)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("r b 1e-9 / r a 0 / r c 5", [], "line 2"),
        ("a b / c d", [], "disconnected"),
        ("a b", ["--min-length", 5], "every edge has length 1"),
        ("a b", ["--scale", "big"], "unknown scale 'big'"),
        ("a b", ["--out", "points.tsv"], "export it to points.tsv"),
    ],
)
def test_a_mistake_gets_one_message(run, edges, text, options, message):
    outcome = run("tree", edges(text), *options)
    assert (outcome.status, outcome.out) == (1, "")
    assert message in outcome.err


def test_each_command_says_which_lengths_it_scored(run, edges, tmp_path):
    graph, model = edges("a b 1\nb c 0.01\nb d 2\n"), tmp_path / "tree.npz"
    built = run("tree", graph, "--min-length", 0.5, "--out", model, "--json")
    assert built.json["distortion"] <= 1.1
    assert "edges raised to length 0.5: 1;" in built.err
    scored = run("evaluate", model, graph, "--distortion", "--json")
    assert scored.json["distortion_worst"] >= 50
    assert "against the graph's own lengths" in scored.err
    assert "raised" not in run("tree", graph, "--min-length", 0.01, "--out", model).err
    assert "raised" not in run("evaluate", model, graph, "--distortion").err
