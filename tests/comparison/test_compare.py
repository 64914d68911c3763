"""`compare` from end to end. Runs are short, so they go on one thread of this process."""

from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pytest

import hypembed as he
from hypembed.training.learner import EmbeddingLearner

pytestmark = pytest.mark.usefixtures("brief_runs")

BRIEF = {"epochs": 3, "seeds": 2, "threads": 1}


def edge_set(graph):
    return {
        (str(graph.names[a]), str(graph.names[b]))
        for a, b in zip(graph.heads, graph.tails, strict=True)
    }


def timeless(result):
    return [{**row.as_dict(), "seconds": None} for row in result.results]


@pytest.fixture(scope="module")
def on_a_tree():
    return he.compare("tree:4,3", ["E2", "h2"], protocol="reconstruction", epochs=40, threads=1)


@pytest.fixture(scope="module")
def on_a_square():
    graph = nx.random_geometric_graph(150, 0.2, seed=0)
    return he.compare(graph, "H2,E2", epochs=15, curves=1, threads=1)


@pytest.mark.slow
def test_hyperbolic_space_wins_on_a_tree(on_a_tree):
    assert (on_a_tree.protocol, on_a_tree.best, on_a_tree.tied) == ("reconstruction", "H2", ["H2"])
    assert on_a_tree.verdict.startswith("Use H2 (hyperbolic")
    assert [len(row.scores) for row in on_a_tree.results] == [5, 5]
    assert on_a_tree.signs.gromov_max == 0


@pytest.mark.slow
def test_reconstruction_guarantees_nothing_and_says_so(on_a_tree):
    assert on_a_tree.results[1].certificate is None
    assert on_a_tree.guarantee.startswith("There is no guarantee, since every tested edge")


@pytest.mark.slow
def test_flat_space_wins_on_the_held_out_links_of_a_geometric_graph(on_a_square):
    assert (on_a_square.protocol, on_a_square.best) == ("links", "E2")
    assert "E2" in on_a_square.above_baselines
    assert [row.baseline for row in on_a_square.baselines] == [
        *("degree", "common_neighbors", "adamic_adar", "resource_allocation", "pagerank", "hops")
    ]


@pytest.mark.slow
def test_a_learning_curve_rises_to_the_score_and_has_a_bound_at_each_point(on_a_square):
    row = on_a_square.results[1]
    sizes = [point.size for point in row.curve]
    assert sizes == sorted(set(sizes))
    assert row.curve[0].score < row.curve[-1].score == row.score
    assert all(
        point.certificate.measured < point.certificate.risk_bound <= 1 for point in row.curve
    )
    assert not row.certificate.vacuous


@pytest.mark.slow
def test_no_geometry_beats_the_baseline_on_a_random_graph():
    result = he.compare(nx.gnm_random_graph(120, 600, seed=1), "E2,H2", epochs=5, threads=1)
    assert result.above_baselines == []
    assert result.outcome != "geometry"


@pytest.mark.slow
@pytest.mark.usefixtures("full_runs")
def test_a_score_is_that_of_a_plain_fit_on_the_written_split(tmp_path):
    result = he.compare("lesmis", ["E2", "H2xS2"], seed=3, splits=tmp_path, **BRIEF)
    parts = {
        name: he.read_graph(tmp_path / "links-4" / f"{name}.tsv").on_nodes(result.graph.names)
        for name in ("train", "validation", "test")
    }
    edges = [edge_set(part) for part in parts.values()]
    assert set.union(*edges) == edge_set(result.graph)
    assert sum(map(len, edges)) == len(result.graph.tails)
    for row in result.results:
        tuned = row.tuned[1]
        model = he.fit(
            parts["train"],
            he.Space(tuned.space, tuned.radius),
            **{"rate": tuned.rate, "epochs": 3, "negatives": 10, "seed": 4, "threads": 1},
            **{"loss": tuned.loss, "pull": tuned.pull, "init": tuned.init},
        )
        known = nx.Graph(edges[0] | edges[1])
        ranking = he.evaluate(model, parts["test"], train=known, allow_seen=True)
        assert row.scores[1] == pytest.approx(ranking.map, abs=1e-12)


@pytest.mark.slow
@pytest.mark.usefixtures("full_runs")
def test_a_split_of_ones_own_is_used_and_its_test_edges_steer_no_tuning():
    outer = he.split_edges("lesmis", 0.2, seed=0)
    inner = he.split_edges(outer.train, 0.1, seed=0)
    tests = sorted(pair for pair in edge_set(outer.test) if pair[0] < pair[1])
    first, second = (
        he.compare(inner.train, "E2,H2", validation=inner.test, test=nx.Graph(half), **BRIEF)
        for half in (tests[::2], tests[1::2])
    )
    assert "the test edges that you gave" in first.reason
    assert f"trains on {inner.train.edge_count} edges" in first.reason
    for one, other in zip(first.results, second.results, strict=True):
        assert one.tuned == other.tuned
        assert one.scores != other.scores


def test_a_split_that_leaks_is_refused_by_name():
    with pytest.raises(he.InputError, match="training and test edges share 1 pairs, such as 0 and"):
        he.compare(nx.karate_club_graph(), test=nx.Graph([(1, 0), (0, 9)]))


@pytest.mark.slow
def test_test_edges_on_unknown_nodes_are_left_out_and_counted():
    test = nx.Graph([(0, 9), (0, 99), (1, 33)])
    result = he.compare(nx.karate_club_graph(), "E2", test=test, **BRIEF)
    assert "tested on 2 hidden" in result.reason
    assert result.unseen_links == 1


@pytest.mark.slow
def test_a_tree_is_scored_by_the_exact_risk_of_the_models_on_one_sample():
    result = he.compare("tree:3,2", "E2,H2", samples=300, noise=0.01, curves=1, **BRIEF)
    assert (result.protocol, result.metric, result.unit) == ("samples", "risk", "tuples")
    assert "you gave a number of samples" in result.reason
    for row in result.results:
        model = result.models[row.space]
        problem = he.Problem("tree:3,2", model.space, loss="ramp", noise=0.01)
        assert row.scores[0] == pytest.approx(he.expected_risk(model, problem))
        assert row.scores[0] < row.certificate.risk_bound
        for point in row.curve:
            assert point.excess_vacuous == (point.excess_bound >= 2)
        assert [point.size for point in row.curve] == [75, 112, 150, 225, 300]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("graph", "held_out", "reason"),
    [
        ("tree:2,3", 0.1, "hiding any edge of a tree"),
        (nx.cycle_graph(40), 0.1, "too few edges (1)"),
        ("lesmis", 0.7, "too few edges (178) can be hidden without cutting"),
        ("karate", 0.1, "would have too few of them (8)"),
    ],
)
def test_too_few_spare_edges_fall_back_to_samples(graph, held_out, reason):
    result = he.compare(graph, ["E2"], held_out=held_out, epochs=1, seeds=1, threads=1)
    assert (result.protocol, result.results[0].deviation) == ("samples", None)
    assert reason in result.reason
    assert (result.above_baselines, result.outcome) == ([], "unclear")
    assert "one seed may be luck" in result.verdict


@pytest.mark.slow
def test_transitivity_finds_the_held_out_edges_of_a_closure():
    tree = nx.balanced_tree(2, 5, create_using=nx.DiGraph).reverse()
    result = he.compare(nx.transitive_closure(tree), "E2", **BRIEF)
    degree, transitivity, *_ = result.baselines
    assert (degree.baseline, transitivity.baseline) == ("degree", "transitivity")
    assert transitivity.score > degree.score + 0.1


@pytest.mark.slow
@pytest.mark.usefixtures("full_runs")
def test_settings_that_are_given_are_not_tuned():
    result = he.compare("lesmis", "H2:-4,H2", rate=0.25, radius=3, **BRIEF)
    fixed, free = ([one.as_dict() for one in row.tuned] for row in result.results)
    assert [one["space"] for one in fixed] == ["H2:-4"] * 2
    assert all((one["radius"], one["rate"]) == ([3], 0.25) for one in fixed + free)


@pytest.mark.slow
def test_signatures_are_searched_beside_the_listed_spaces():
    result = he.compare("lesmis", "E2", dimension=3, epochs=1, seeds=1, threads=1)
    assert [row.space for row in result.results] == ["E2", "E3", "S3", "H3", "H2xE1", "S2xE1"]


@pytest.mark.slow
def test_results_depend_on_neither_the_workers_nor_the_store_and_settings_repeat_them(tmp_path):
    alone = he.compare("lesmis", "E2,H2", store=tmp_path, **BRIEF)
    with ThreadPoolExecutor(2) as pool:
        pooled = he.compare("lesmis", executor=pool, **alone.settings)
    assert timeless(pooled) == timeless(alone)
    stored = he.compare("lesmis", "E2,H2", store=tmp_path, **BRIEF)
    assert stored == alone
    assert np.array_equal(stored.models["H2"].points, alone.models["H2"].points)


@pytest.mark.slow
def test_the_command_starts_with_the_verdict_and_names_the_protocol(run):
    flags = ("--spaces", "E2,H2", "--epochs", 2, "--seeds", 2, "--threads", 1)
    printed, found = run("compare", "lesmis", *flags), run("compare", "lesmis", *flags, "--json")
    assert "The test: The links test asks" in printed.out
    assert printed.out.splitlines()[0] == f"Verdict: {found.json['verdict']}"
    assert found.json["best"] in found.json["tied"]
    assert printed.out.count("best rule: ") == 1 < len(found.json["baselines"])
    assert "Hint: Add E1+pop" in printed.out
    assert [row["space"] for row in found.json["results"]] == ["E2", "H2"]


@pytest.mark.slow
def test_the_command_reads_back_the_split_that_it_wrote(run, tmp_path):
    flags = ("--spaces", "E2", "--epochs", 2, "--seeds", 1, "--threads", 1, "--json")
    drawn = run("compare", "mammals", "--splits", tmp_path, *flags).json
    train, validation, test = (
        tmp_path / "links-0" / f"{name}.tsv" for name in ("train", "validation", "test")
    )
    own = run("compare", train, "--directed", "--validation", validation, "--test", test, *flags)
    assert (
        own.json["reason"].partition("Each model")[2] == drawn["reason"].partition("Each model")[2]
    )
    assert own.json["baselines"][1]["map"] == pytest.approx(drawn["baselines"][1]["map"], abs=0.02)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"spaces": "E2,e2"}, "listed twice"),
        ({"spaces": []}, "no space"),
        ({"spaces": "E2,Z2"}, "unknown space"),
        ({"protocol": "vibes"}, "unknown protocol"),
        ({"protocol": "links"}, "tree or a forest"),
        ({"held_out": 1.5}, "held_out"),
        ({"seeds": 0}, "seeds must be at least 1"),
        ({"radius": 40}, "accurate"),
        ({"dimension": 0}, "dimension"),
        ({"loss": "softmax"}, "logistic, hinge or ramp"),
        ({"validation": "karate"}, "need test edges"),
        ({"test": nx.Graph([(7, 8)]), "protocol": "samples"}, "has no test edges"),
        ({"threads": 2, "cluster": "tcp://127.0.0.1:1"}, "give only one"),
    ],
)
def test_bad_comparisons_are_refused(options, message):
    with pytest.raises(he.InputError, match=message):
        he.compare("tree:2,3", **options)


@pytest.mark.slow
def test_test_edges_are_read_like_the_training_edges_but_not_closed(run, tmp_path):
    train, test = tmp_path / "train.txt", tmp_path / "test.txt"
    train.write_text("".join(f"n{(child - 1) // 2} n{child}\n" for child in range(1, 31)))
    test.write_text("n2 n3\nn3 n4\n")
    graph = he.read_graph(train, reverse=True, closure=True)
    he.compare(graph, "E2", test=test, splits=tmp_path / "library", **BRIEF)
    flags = ("--spaces", "E2", "--epochs", 1, "--seeds", 1, "--threads", 1, "--test", test)
    run("compare", train, "--reverse", "--closure", "--splits", tmp_path / "command", *flags)
    for folder in ("library", "command"):
        written = he.read_graph(tmp_path / folder / "links-0" / "test.tsv", directed=True)
        assert edge_set(written) == {("n3", "n2"), ("n4", "n3")}


@pytest.mark.slow
@pytest.mark.usefixtures("full_runs")
def test_every_point_of_a_learning_curve_gets_as_many_steps_from_the_same_start(monkeypatch):
    runs = []

    def recording(learner, data, learn=EmbeddingLearner.learn):
        runs.append(learn(learner, data))
        return runs[-1]

    monkeypatch.setattr(EmbeddingLearner, "learn", recording)
    he.compare("mammals", "H2", **BRIEF | {"seeds": 1, "epochs": 6})
    assert {model.settings["init"] for model in runs} == {"tree"}
    positives = [model.settings["positives"] for model in runs]
    assert len(positives) >= 14
    positives = positives[:2] + positives[10:]
    assert max(positives) < 1.01 * min(positives)


def test_written_splits_do_not_replace_the_graph_that_was_read(tmp_path):
    (tmp_path / "links-0").mkdir()
    source, text = (
        tmp_path / "links-0" / "train.tsv",
        "\n".join(nx.generate_edgelist(nx.karate_club_graph(), data=False)),
    )
    source.write_text(text)
    with pytest.raises(he.InputError, match=r"train\.tsv"):
        he.compare(source, "E2", protocol="links", splits=tmp_path, **BRIEF)
    assert source.read_text() == text
