"""Comparisons of graphs whose nodes have features or classes."""

import json
import shlex
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

import hypembed as he
from hypembed.comparison.protocols.classes import ClassRound
from hypembed.comparison.protocols.round import GivenEdges, Plan
from hypembed.models.classifier import Classifier
from hypembed.readers import with_attributes

BRIEF = {"threads": 1, "steps": 3, "epochs": 3, "seeds": 2, "tuning_runs": 0, "curves": 0}
COUNT = 120
CLASSES = np.arange(COUNT) % 3


def random_graph(*, alike=False):
    generator = np.random.default_rng(0)
    heads, tails = generator.integers(COUNT, size=(2, 500))
    if alike:
        tails = (heads + 3 * tails) % COUNT
    return he.Graph.from_rows(range(COUNT), heads, tails)


def features_of(strength):
    """Wide and sparse, so that the model of the features alone is a quick regression."""
    generator = np.random.default_rng(1)
    noise = generator.random((COUNT, 67)) < 0.05
    return sparse.csr_array(np.hstack([strength * np.eye(3)[CLASSES], noise]))


def class_round(graph, held_out=0.2, seed=0):
    return Plan(ClassRound, held_out, 1, 0, 1, {}).draw(GivenEdges(graph), seed)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("alike", "strength", "answers", "opening"),
    [
        (False, 1, ("no", "yes", True), "The features alone suffice"),
        (True, 0, ("yes", "no", True), "The graph adds to the features"),
        (False, 0, ("unclear", "unclear", False), "5 seeds do not show that anything beats"),
    ],
)
def test_the_verdict_says_where_the_classes_lie(alike, strength, answers, opening):
    given = {"features": features_of(strength), "labels": CLASSES}
    found = he.compare(random_graph(alike=alike), "E2", **given, **BRIEF | {"seeds": 5})
    assert (found.protocol, found.metric) == ("classes", "accuracy")
    assert (found.graph_adds, found.features_add, found.beats_guessing) == answers
    assert found.curvature_adds is None
    assert found.verdict.startswith(opening)
    assert ("E2" in found.verdict) == found.beats_guessing


def test_a_learner_sees_the_training_classes_only(tmp_path):
    class Spy(he.Learner):
        label = "spy"

        def learn(self, data):
            classes = data.graph.attributes.classes
            shown = np.flatnonzero(classes >= 0)
            np.save(tmp_path / f"{len(shown)}.npy", shown)
            return Classifier(data.graph.names, np.eye(3)[classes], range(3))

    options = BRIEF | {"seeds": 1, "curves": 1, "held_out": 0.7, "splits": tmp_path}
    graph = with_attributes(random_graph(), labels=CLASSES)
    round_ = class_round(graph, 0.7)
    assert round_.split.sizes == {"train": 27, "holdout": 9, "test": 84}
    found = he.compare(graph, Spy(), **options)
    seen = [set(np.load(path)) for path in tmp_path.glob("*.npy")]
    train = set(np.loadtxt(tmp_path / "classes-0/train.tsv", dtype=int, quotechar='"'))
    assert train == set(round_.split.train) == set.union(*seen)
    assert sorted(map(len, seen)) == [point.size for point in found.results[0].curve]
    assert found.results[0].accuracy == np.mean(CLASSES[round_.split.test] == 2)


def test_a_function_gives_class_probabilities():
    def train(graph):
        return graph.attributes.features[:, :3].toarray()

    given = {"features": features_of(1), "labels": CLASSES}
    found = he.compare(random_graph(), he.Learner.from_function("own", train), **given, **BRIEF)
    assert found.results[0].scores == [1, 1]
    for wrong, message in ((np.ones((COUNT, 2)), "3 classes"), (np.ones((COUNT, 3)), "softmax")):
        own = he.Learner.from_function("own", lambda _, matrix=wrong: matrix)
        with pytest.raises(he.InputError, match=message):
            he.compare(random_graph(), own, labels=CLASSES, **BRIEF)


def test_the_certificate_holds_and_is_vacuous_for_a_guess():
    graph = with_attributes(random_graph(), labels=CLASSES)
    names = graph.attributes.class_names
    told = np.where(np.arange(COUNT) < 24, (CLASSES + 1) % 3, CLASSES)
    model, broken, shrunken = Classifier(graph.names, np.eye(3)[told], names), 0, 0
    for seed in range(200):
        round_ = class_round(graph, 0.5, seed)
        proof = round_.certify(model, 1, 1)
        error = 2 * (1 - round_.test(model)["accuracy"]) - proof.measured
        broken += error > proof.risk_bound + 1e-9
        shrunken += error > (proof.risk_bound + proof.measured) / 2 + 1e-9
    assert broken <= 10 < shrunken
    right, guess = (Classifier(graph.names, np.eye(3)[one], names) for one in (CLASSES, 0 * told))
    assert [round_.certify(one, 1, 1).vacuous for one in (right, guess)] == [False, True]


def test_features_let_a_tree_lose_edges():
    tree = he.Graph.from_rows(range(COUNT), np.arange(1, COUNT), np.arange(COUNT - 1) // 3)
    found = he.compare(tree, "mlp/E2,hgcn/H2,E2", features=features_of(1), **BRIEF)
    assert found.protocol == "links"
    assert "101 edges, is tuned on 6 others, and is tested on 12" in found.reason
    assert "cosine" in [row.baseline for row in found.baselines]
    assert set(found.gains) == {"graph", "features"}
    assert found.refit().names == tree.names


def test_networks_meet_on_a_dated_graph():
    graph = random_graph()
    heads, tails, _ = graph.edge_rows()
    times = np.random.default_rng(0).permutation(len(heads))
    dated = he.Graph.from_rows(graph.names, heads, tails, times=times)
    found = he.compare(dated, "gcn/E2,gcn/H2", features=features_of(1), **BRIEF)
    assert (found.protocol, found.gains["curvature in gcn"].best) == ("future", "gcn/H2")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"protocol": "classes"}, "give `labels`"),
        ({"labels": CLASSES, "held_out": 0.999}, "too few"),
        ({"labels": CLASSES, "spaces": "gcn/E2"}, "give `features`"),
        ({"labels": CLASSES, "spaces": "degree"}, "gives no classes"),
        ({"labels": CLASSES, "device": "abacus"}, "unknown device"),
        ({"tuning_runs": -1}, "tuning_runs"),
    ],
)
def test_what_cannot_be_compared_is_refused(options, message):
    with pytest.raises(he.InputError, match=message):
        he.compare(random_graph(), **BRIEF | options)


def test_one_class_is_refused():
    graph = with_attributes(random_graph(), labels=CLASSES)
    same = replace(graph, attributes=replace(graph.attributes, classes=0 * CLASSES))
    with pytest.raises(he.InputError, match="two classes"):
        he.compare(same, **BRIEF)


@pytest.fixture
def files(tmp_path, monkeypatch):
    """The first node has a class of its own, and the last has none."""
    monkeypatch.chdir(tmp_path)
    np.savetxt("graph.edges", np.column_stack(random_graph().edge_rows()[:2]), fmt="%d")
    sparse.save_npz("features.npz", features_of(1))
    np.save("labels.npy", [3, *CLASSES[1:-1], -1])
    return ["graph.edges", "--features", "features.npz", "--labels", "labels.npy"]


@pytest.mark.slow
def test_the_command_gives_the_files_and_the_next_step(run, files, tmp_path):
    brief = shlex.split("--threads 1 --steps 3 --epochs 3 --seeds 3 --tuning-runs 2")
    outputs = shlex.split("--out best.npz --table scores.csv --report page.html")
    printed = run("compare", *files, "--spaces", "mlp/E2,mlp/H2,E2", *brief, *outputs).out
    assert f"hypembed classify {' '.join(files)}\n" in printed
    assert he.load("best.npz").class_probabilities.shape == (COUNT, 4)
    assert "accuracy" in (tmp_path / "scores.csv").read_text()
    assert "curvature in mlp" in (tmp_path / "page.html").read_text()


@pytest.mark.slow
def test_classify_is_not_advised_if_every_node_has_a_class(run, files):
    np.save("labels.npy", CLASSES)
    brief = shlex.split("--threads 1 --steps 2 --seeds 3 --tuning-runs 0 --curves 0")
    arguments = ["compare", *files, "--spaces", "mlp/E2", *brief]
    assert json.loads(run(*arguments, "--json").out)["beats_guessing"]
    assert "hypembed classify" not in run(*arguments).out


def test_the_default_entries_answer_all_three_questions(run, files):
    brief = shlex.split("--threads 1 --steps 2 --epochs 2 --seeds 1 --tuning-runs 0 --curves 0")
    found = json.loads(run("compare", *files, *brief, "--json").out)
    assert [found[key] for key in ("graph_adds", "features_add", "curvature_adds")] == [
        "unclear"
    ] * 3
    assert list(found["gains"]) == ["graph", "features", "curvature in mlp", "curvature in gcn"]
    assert {row["dimension"] for row in found["results"]} == {16, 0}
