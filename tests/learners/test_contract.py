"""One contract for every learner. It finds them in the registry, and in the table of geometries."""

import importlib
import inspect
import pkgutil
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import hypembed as he
from hypembed import learners
from hypembed.geometry.notation import GEOMETRIES
from hypembed.graphs.attributes import Attributes
from hypembed.learners import registry
from hypembed.learners.contract import check_learner
from hypembed.learners.rules.rule import Rule
from hypembed.models.data import TrainingData
from hypembed.storage.saving import can_save

NETWORK = nx.connected_watts_strogatz_graph(40, 6, 0.2, seed=0)
nx.set_edge_attributes(NETWORK, {edge: 1 + sum(edge) % 3 for edge in NETWORK.edges}, "weight")
PLAIN = he.read_graph(NETWORK, weights="ignore")
TIMES = np.arange(PLAIN.edge_count) * 7 % 100
DATED = he.Graph.from_rows(PLAIN.names, *PLAIN.edge_rows(), times=TIMES)
ATTRIBUTES = Attributes(np.eye(40, 70, dtype=np.float32), np.arange(40) % 3 - 1, ("a", "b"))
SITUATIONS = [
    {"graph": DATED, "goal": "future", "splitter": he.LatestEdges()},
    {"graph": PLAIN},
    {"graph": replace(PLAIN, attributes=ATTRIBUTES), "goal": "classes"},
    {"graph": replace(PLAIN, attributes=ATTRIBUTES)},
    {"graph": he.read_graph(nx.gnm_random_graph(40, 150, seed=0, directed=True))},
    {"graph": PLAIN, "goal": "samples", "options": {"loss": "ramp", "noise": 0.01, "samples": 900}},
    {
        "graph": he.read_graph(NETWORK, weights="length"),
        "goal": "lengths",
        "options": {"loss": "distortion", "law": "edges"},
    },
]
LEARNERS = [
    *(registry.make_learner(f"{letter}3{more}") for letter in GEOMETRIES for more in ("", "+pop")),
    *registry.NAMED_LEARNERS,
]
ROWS = np.arange(40)


@pytest.mark.slow
@pytest.mark.usefixtures("brief_blends")
@pytest.mark.filterwarnings("ignore::hypembed.HypembedWarning")
@pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: learner.label)
def test_a_learner_keeps_its_promises_and_its_model_comes_back_from_a_file(learner, tmp_path):
    situations = [one for one in SITUATIONS if learner.refusal(TrainingData(**one)) is None]
    assert situations
    for situation in situations:
        check_learner(learner, TrainingData(**situation, epochs=2))
        model = learner.train(TrainingData(**situation, epochs=2))
        assert model.learner is learner
        he.save(model, tmp_path / "model.npz")
        loaded = he.load(tmp_path / "model.npz")
        assert (type(loaded), loaded.symmetric) == (type(model), model.symmetric)
        assert np.array_equal(loaded.scores_from(ROWS), model.scores_from(ROWS))


def test_a_saved_embedding_remembers_a_learner_that_trains_it_again(tmp_path):
    options = {"loss": "hinge", "threshold": 3, "negatives": 3, "epochs": 4, "rate": 0.07}
    model = he.fit(PLAIN, "H3:-2+pop", seed=5, **options)
    he.save(model, tmp_path / "model.npz")
    again = he.load(tmp_path / "model.npz").learner.train(TrainingData(PLAIN, seed=5))
    assert np.array_equal(again.points, model.points)


class Lopsided(he.Scorer):
    names = PLAIN.names

    def scores(self, heads, tails):
        return (heads - tails) ** 2 + 0.5 * tails


def variant(**members):
    return type("Variant", (Lopsided,), members)()


class Forgetful(he.EdgeSplitter):
    def split(self, graph, generator):
        return graph, he.RandomEdges().split(graph, generator)[1]


def unseeded(graph):
    return np.random.default_rng().random((graph.node_count, graph.node_count))


@pytest.mark.parametrize(
    ("subject", "message"),
    [
        (variant(symmetric=True), "declared `symmetric`"),
        (variant(metric=True), "triangle inequality"),
        (variant(score_range=(0, 1)), "outside `score_range`"),
        (variant(scores_from=lambda self, heads: np.ones((len(heads), 40))), "agree with"),
        (variant(scores=lambda self, heads, tails: tails / tails.max() + 0 * heads), "other pairs"),
        (Forgetful(), "exactly one of the two parts"),
        (he.Learner.from_function("unseeded", unseeded), "other scores for the same data"),
        (he.Learner.from_function("small", lambda graph: np.eye(3)), "a row and a column"),
        (he.Learner.from_function("one", lambda graph: lambda *rows: 1), "a number for each"),
        (he.Learner.from_function("nan", lambda graph: np.full((34, 34), np.nan)), "NaN"),
        (he.Learner.from_function("none", lambda graph: None), "expected a model"),
    ],
)
def test_the_check_names_the_promise_that_is_broken(subject, message):
    with pytest.raises(he.InputError, match=message):
        he.check(subject)


def test_the_check_passes_what_is_sound_and_a_file_refuses_a_scorer_of_ones_own(tmp_path):
    for subject in (Lopsided(), he.SpareEdges(), he.RandomEdges(), he.Lorentz(2), "degree"):
        he.check(subject)
    assert not can_save(Lopsided())
    with pytest.raises(he.InputError, match="holds no code"):
        he.save(Lopsided(), tmp_path / "model.npz")


def test_every_rule_in_the_package_is_registered():
    modules = pkgutil.walk_packages(learners.__path__, "hypembed.learners.")
    members = (vars(importlib.import_module(module.name)).values() for module in modules)
    rules = {
        one for each in members for one in each if inspect.isclass(one) and issubclass(one, Rule)
    }
    assert {rule for rule in rules if hasattr(rule, "name")} == set(registry.RULES)


def test_a_new_rule_enters_a_comparison_by_one_class_and_one_registration(monkeypatch):
    class NearInNumber(Rule):
        name, title = "near", "nearness in number"

        def scores(self, heads, tails):
            return np.abs(heads - tails + 0.1)

    monkeypatch.setattr(registry, "RULES", [*registry.RULES, NearInNumber])
    band = nx.power(nx.path_graph(80), 3)
    found = he.compare(band, "E1,tree", epochs=1, seeds=2, threads=1)
    assert (found.strongest_baseline, found.outcome) == ("near", "baseline")
    assert isinstance(found.models["tree"], he.TreeEmbedding)


@pytest.mark.parametrize(
    ("given", "advice"),
    [(he.Euclidean, "an instance of Euclidean"), (np.eye(3), "the function that makes it")],
)
def test_a_class_or_a_matrix_in_place_of_a_learner_is_told_what_to_give(given, advice):
    with pytest.raises(he.InputError, match=advice):
        he.check(given)
