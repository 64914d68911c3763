import math

import networkx as nx
import numpy as np
import pytest

import hypembed as he
from hypembed.measuring import campaign
from hypembed.models.data import TrainingData
from hypembed.models.learner import Learner
from hypembed.models.scorer import Scorer
from hypembed.problem.losses import Hinge, Ramp

EDGES = 6
QUICK = "--measure --delta 0.5 --threads 1 --epochs 100"

pytestmark = pytest.mark.usefixtures("brief_measurements", "brief_runs")


class Seen(Scorer):
    def __init__(self, graph):
        self.names, self._table = graph.names, 1.0 - (graph.adjacency().toarray() > 0)

    def scores(self, heads, tails):
        return self._table[heads, tails]

    def scores_from(self, heads):
        return self._table[heads]


class Collector(Learner):
    """Its MAP is 1 just if the sample holds every edge."""

    label = title = "collector"

    def learn(self, data):
        return Seen(data.task.observed(data.sample))


def chance_of_an_unseen_edge(samples):
    return sum(
        (-1) ** (count + 1) * math.comb(EDGES, count) * (1 - count / EDGES) ** samples
        for count in range(1, EDGES + 1)
    )


def collect(**options):
    graph = nx.path_graph(EDGES + 1)
    return he.measure_samples(graph, Collector(), map=1, negatives=1, threads=1, **options)


@pytest.mark.slow
def test_a_learner_whose_chance_of_a_miss_is_known():
    found = collect()
    assert chance_of_an_unseen_edge(found.samples) <= 0.05 < chance_of_an_unseen_edge(found.too_few)
    assert (found.misses, found.target, found.level, found.score) == (0, 1, 1, "map")
    assert found.runs >= 72
    assert found.total_runs == 8 + sum(point.runs for point in found.curve)
    assert found.guarantee.startswith(f"With 95% confidence, {found.samples} samples are enough")


@pytest.mark.slow
def test_a_stored_measurement_is_not_run_again(tmp_path, monkeypatch):
    first = collect(delta=0.5, store=tmp_path)
    assert len(list(tmp_path.iterdir())) == first.total_runs
    monkeypatch.setattr(he.Learner, "train", None)
    assert collect(delta=0.5, store=tmp_path).curve == first.curve


def test_a_target_out_of_reach_ends_after_the_runs_on_unlimited_data(capsys):
    found = he.measure_samples("karate", "E1", map=0.99, epochs=5, threads=1, progress=True)
    assert (found.samples, found.runs, found.misses, found.total_runs) == (None, 8, 8, 8)
    assert found.guarantee.startswith("This is out of reach")
    assert "runs of" in capsys.readouterr().err.splitlines()[0]


@pytest.mark.slow
def test_samples_sets_the_measured_sizes_beside_the_proved_ones(run, tmp_path):
    line = f"samples tree:2,2 --spaces H2,E2+pop --loss ramp --noise 0.01 {QUICK} --json"
    spaces = run(*line.split(), "--plot", tmp_path / "sizes.svg").json["spaces"]
    for name, answer in spaces.items():
        measured = answer["measured"]
        assert measured["too_few"] < measured["samples"] < answer["samples"]["finite_domain"]
        assert measured["target"] == pytest.approx(measured["level"] + 0.1)
        assert measured["bayes_risk"] <= measured["level"] + 1e-12
        assert f"{name}: least proved bound" in (tmp_path / "sizes.svg").read_text()
    assert list(spaces) == ["H2", "E2+pop"]


@pytest.mark.slow
def test_a_loss_with_no_exact_risk_is_scored_on_a_test_sample(run):
    text = run(*f"samples tree:2,2 --space H2 --negatives 2 --excess 0.3 {QUICK}".split()).out
    assert "loss on a fixed test sample" in text.splitlines()[0]
    assert "samples or more are enough, in any space" in text


@pytest.mark.slow
@pytest.mark.usefixtures("full_runs")
def test_a_measured_crossover_says_when_a_model_beats_every_flat_one(run, tmp_path):
    line = f"crossover tree:12,1 --threshold 9 {QUICK} --epochs 300 --json"
    answer = run(*line.split(), "--plot", tmp_path / "crossover.svg").json
    measured = answer["measured"]
    assert (measured["space"], measured["against"], measured["misses"]) == ("H2", "E2", 0)
    assert measured["levels"][0] < measured["floor"] == answer["plane"]["excess"]
    assert measured["levels"][1] >= measured["floor"]
    assert measured["below_floor"]
    assert "beats them all" in measured["guarantee"]


def test_a_side_that_never_wins_is_said_not_to():
    with pytest.warns(he.HypembedWarning, match="differ in dimension"):
        found = he.measure_crossover("tree:12,1", "H1", against="E4+pop", epochs=100, threads=1)
    assert (found.samples, found.floor, found.below_floor) == (None, None, False)
    assert "may never beat E4+pop" in found.guarantee


def test_the_search_gives_up_at_its_largest_size(monkeypatch):
    monkeypatch.setattr(campaign, "_sizes", lambda *_: (2, 5))
    assert "At 5 samples, the most that were tried, 8 of 8" in collect().guarantee


def test_a_ramp_given_as_an_object_is_trained_at_its_own_threshold():
    options = {"loss": Ramp(threshold=9, squared=False), "threshold": None}
    data = TrainingData(he.read_graph("karate"), options)
    assert data.problem(he.Space("H2")).loss == Hinge(threshold=9, squared=False)


@pytest.mark.slow
def test_a_loss_function_can_be_scored():
    problem = he.Problem("karate", "E1", loss=lambda near, far: near.exp() - far.sum(dim=1))
    assert problem.loss.value(np.zeros(2), np.ones((2, 3))).tolist() == [-2, -2]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("samples karate --map 0.5", "--map needs --measure"),
        ("crossover karate --loss softmax", "--loss needs --measure"),
        ("samples karate --measure --map 0.5 --excess 0.1", "give only one"),
        ("samples karate --measure --map 2", "at most 1"),
        ("samples karate --measure --excess 0", "above 0"),
        ("samples karate --measure --delta 1e-9", "at least 0.001"),
        ("samples karate --measure --samples 100", "drop --samples"),
        ("samples karate --measure --map 0.5 --loss distortion", "distortion loss"),
        ("samples karate --measure --spaces H2,tree", "give a target MAP"),
        ("samples karate --measure --spaces H2,Q2", "unknown space"),
        ("samples karate --spaces H2,E2 --plot two.png", "one space"),
        ("samples --nodes 5 --edges 4 --max-degree 2 --measure", "give the graph"),
    ],
)
def test_a_mistake_is_refused_before_any_run(run, line, message):
    outcome = run(*line.split())
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (1, "", 1)
    assert message in outcome.err
