"""`classify`, from Python and from files."""

import csv
import json
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import hypembed as he
from hypembed.graphs.attributes import Attributes
from hypembed.learners.classes import Majority

COUNT = 900
DRAWS = np.random.default_rng(0)
TRUTH = np.arange(COUNT) // 300
GRAPH = he.read_graph(nx.planted_partition_graph(3, 300, 0.025, 0.002, seed=0))
ORDER = DRAWS.permutation(COUNT)
QUICK = {"model": "label_propagation", "threads": 1}


def labelled(rows=ORDER[:500], truth=TRUTH, features=None):
    attributes = Attributes(features, truth, tuple("abcd")).with_classes_of(rows)
    return replace(GRAPH, attributes=attributes)


def true_class(node):
    return "abc"[TRUTH[GRAPH.names.row(node.name)]]


def test_the_unlabelled_nodes_get_the_certified_models_classes_sets_and_marks():
    found = he.classify(labelled(), coverage=0.9, error=0.1, **QUICK)
    rows = GRAPH.names.rows([node.name for node in found.nodes])
    assert list(rows) == sorted(ORDER[500:])
    guesses = found.model.class_probabilities[rows].argmax(axis=1)
    assert [node.class_name for node in found.nodes] == [
        found.model.class_names[g] for g in guesses
    ]
    wrong = np.array([node.class_name != true_class(node) for node in found.nodes])
    assert wrong.mean() <= found.certified_error < 0.15
    assert np.mean([true_class(node) in node.set for node in found.nodes]) >= 0.9
    sure = [node.sure for node in found.nodes]
    assert sum(sure) == found.sure.count > 0
    assert wrong[sure].mean() <= found.sure.certified_error <= 0.1
    assert not found.vacuous
    assert "hold together with 85%" in found.summary
    assert "random sample" in found.summary


def test_no_learner_sees_anything_of_the_hold_out():
    seen = []

    class Spy(Majority):
        def learn(self, data):
            seen.append(data.graph.attributes)
            return super().learn(data)

    first = he.classify(labelled(), model=Spy(), threads=1)
    hidden = seen[0].classes < 0
    assert first.label_counts["held_out"] == 500 - (~hidden).sum() == 125
    # A fourth class now exists, and has all of the hold-out.
    second = he.classify(labelled(truth=np.where(hidden, 3, TRUTH)), model=Spy(), coverage=0.5)
    assert seen[1].class_names == seen[0].class_names
    assert np.array_equal(seen[1].classes, seen[0].classes)
    assert (second.certified_error, first.vacuous) == (1, True)
    assert "classes unseen in training" in second.summary


@pytest.mark.slow
@pytest.mark.usefixtures("brief_fits", "brief_runs")
def test_by_default_the_best_on_validation_labels_wins():
    found = he.classify(labelled(), threads=1)
    scores = found.validation_accuracy
    assert list(scores) == ["label_propagation", "majority", "E16", "H16"]
    assert scores[found.learner] == max(scores.values()) > 0.9
    assert found.label_counts == {"trained": 375, "validation": 93, "held_out": 125}


def test_a_sample_that_is_not_random_gets_classes_and_no_guarantee():
    hubs = np.argsort(-GRAPH.degrees)[:200]
    found = he.classify(labelled(hubs), coverage=0.9, error=0.1, **QUICK)
    assert (found.certified_error, found.sets, found.sure, found.vacuous) == (None,) * 4
    assert {(node.set, node.sure) for node in found.nodes} == {(None, None)}
    assert np.mean([node.class_name == true_class(node) for node in found.nodes]) > 0.9
    assert found.label_counts["trained"] == 200
    assert "Nothing is guaranteed" in found.summary


@pytest.mark.parametrize("count", [3, 40])
def test_too_few_labels_are_told_how_many_it_takes(count):
    found = he.classify(labelled(ORDER[:count]), coverage=0.9, error=0.05, **QUICK)
    assert 100 < found.sets.labels_needed < found.sure.labels_needed < 400
    assert f"about {found.sure.labels_needed} labels" in found.summary
    assert {(node.set, node.sure) for node in found.nodes} == {(None, False)}


def test_sets_that_the_commonest_classes_match_are_vacuous():
    assert he.classify(labelled(), model="majority", coverage=0.9).sets.vacuous


@pytest.mark.parametrize(
    ("graph", "options", "cause"),
    [
        (GRAPH, {}, "give `labels`"),
        (labelled(ORDER), {}, "every node has a class"),
        (labelled(np.arange(9)), {}, "one class"),
        (labelled(), {"coverage": 90}, "below 1"),
        (labelled(), {"error": 0}, "above 0"),
        (labelled(), {"model": "smoothed"}, "needs the nodes' `features`"),
        (labelled(), {"model": "degree"}, "gives no classes"),
    ],
)
def test_mistakes_are_refused(graph, options, cause):
    with pytest.raises(he.InputError, match=cause):
        he.classify(graph, **options)


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    edges = "".join(
        f"=n{head},=n{tail}\n" for head, tail in zip(*GRAPH.edge_rows()[:2], strict=True)
    )
    (tmp_path / "edges.csv").write_text("source,target\n" + edges)
    labels = "".join(f"=n{row},@c{TRUTH[row]}\n" for row in ORDER[:500])
    (tmp_path / "labels.csv").write_text("name,class\n" + labels)
    options = (
        "--labels labels.csv --model label_propagation --coverage 0.9 --error 0.1 --out out.csv"
    )
    return ["classify", "edges.csv", *options.split()]


def test_the_command_prints_json_and_writes_names_as_text(command, run):
    printed = json.loads(run(*command, "--json").out)
    assert 0 < printed["certified_error"] < 0.15
    with open("out.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    for node, row in zip(printed["nodes"], rows, strict=True):
        assert list(node) == list(row) == ["name", "class", "probability", "set", "sure"]
        assert (row["name"], row["class"]) == ("'" + node["name"], "'" + node["class"])
        assert json.loads(row["set"]) == node["set"]


def test_the_classes_are_printed_though_the_file_is_not_written(command, run, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    outcome = run(*command)
    assert outcome.status == 1
    assert outcome.out.count("=n") == 400
    assert "of them are wrong" in outcome.out
