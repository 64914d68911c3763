"""One contract for every learner. It finds them in the registry, and in the table of geometries."""

import importlib
import inspect
import pkgutil

import networkx as nx
import numpy as np
import pytest

import hypembed as he
from hypembed import learners
from hypembed.geometry.notation import GEOMETRIES
from hypembed.learners import registry
from hypembed.learners.rules.rule import Rule, RuleLearner
from hypembed.models.data import TrainingData

NETWORK = nx.connected_watts_strogatz_graph(40, 6, 0.2, seed=0)
nx.set_edge_attributes(NETWORK, {edge: 1 + sum(edge) % 3 for edge in NETWORK.edges}, "weight")
PLAIN = he.read_graph(NETWORK, weights="ignore")
SITUATIONS = [
    {"graph": PLAIN},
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
    *map(RuleLearner, registry.RULES),
]
ROWS = np.arange(40)


@pytest.mark.filterwarnings("ignore::hypembed.HypembedWarning")
@pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: learner.label)
def test_a_learner_repeats_itself_and_its_scorer_is_what_it_declares(learner):
    situations = [one for one in SITUATIONS if learner.refusal(TrainingData(**one)) is None]
    assert situations
    for situation in situations:
        model = learner.learn(TrainingData(**situation, epochs=2))
        matrix = model.scores_from(ROWS)
        assert model.names == situation["graph"].names
        assert np.isfinite(matrix).all()
        np.testing.assert_allclose(model.scores(ROWS[:, None], ROWS), matrix, rtol=1e-6, atol=1e-7)
        assert model.score_range[0] <= matrix.min() <= matrix.max() <= model.score_range[1]
        if model.symmetric:
            np.testing.assert_allclose(matrix, matrix.T, rtol=1e-6)
        if model.metric:
            assert (matrix[:, None] <= matrix[:, :, None] + matrix + 1e-6).all()
        again = learner.learn(TrainingData(**situation, epochs=2))
        carried = learner.unpacked(learner.packed(model), TrainingData(**situation, epochs=2))
        for other in (again, carried):
            assert np.array_equal(other.scores_from(ROWS), matrix)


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

        def scores_from(self, heads):
            return self.scores(heads[:, None], np.arange(len(self)))

    monkeypatch.setattr(registry, "RULES", [*registry.RULES, NearInNumber])
    band = nx.power(nx.path_graph(80), 3)
    found = he.compare(band, "E1,tree", epochs=1, seeds=2, threads=1)
    assert (found.strongest_baseline, found.outcome) == ("near", "baseline")
    assert isinstance(found.models["tree"], he.TreeEmbedding)
