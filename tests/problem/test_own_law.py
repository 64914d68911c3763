"""A law that the package does not know: it trains, has an exact risk, and keeps its name."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

import hypembed as he
from hypembed.bounds import GraphCounts
from hypembed.evaluation.risk import exact_or_sampled_risk
from hypembed.problem.contract import check_law
from hypembed.problem.laws import LAWS, NoisyLaw, SkipGramLaw, UniformLaw
from tests.helpers import ENGINES, random_points


@dataclass(frozen=True)
class ByDegree(he.Law):
    exponent: float = 1.0

    def negative(self, graph):
        return he.PairLaw.on_non_edges(graph, graph.degrees**self.exponent, graph.degrees)


class Lopsided(UniformLaw):
    """Positives are not all edges, and an edge's two orders differ."""

    def positive(self, graph):
        rest = he.PairLaw.on_non_edges(graph, graph.degrees, np.ones(graph.node_count))
        on_edges = (1.0 + graph.heads) / (1.0 + graph.heads).sum()
        return replace(rest, on_edges=on_edges / 2, head_factors=rest.head_factors / 2)


class Doubled(ByDegree):
    def negative(self, graph):
        law = super().negative(graph)
        return replace(law, head_factors=2 * law.head_factors)


class ClaimsToKeepHeads(ByDegree):
    keeps_head = True


class ClaimsToAvoidEdges(SkipGramLaw):
    avoids_edges = True


@pytest.mark.parametrize("noise", [0, 0.2])
@pytest.mark.parametrize("kind", [*LAWS.values(), ByDegree, Lopsided])
def test_sound_laws_pass_the_check(kind, noise):
    assert check_law(kind(3, noise)) is None


@pytest.mark.parametrize(
    ("kind", "promise"),
    [
        (Doubled, "sum to 1"),
        (ClaimsToKeepHeads, "keeps_head"),
        (ClaimsToAvoidEdges, "avoids_edges"),
    ],
)
def test_wrong_laws_fail_the_check(kind, promise):
    with pytest.raises(he.InputError, match=promise):
        check_law(kind(3))


def test_no_bound_rests_on_a_law_that_is_no_distribution_or_on_counts():
    with pytest.raises(he.InputError, match="sum to 1"):
        he.bound("karate", "E2", law=Doubled(1))
    with pytest.raises(he.InputError, match="too little about ByDegree"):
        he.bound(GraphCounts(34, 78, 17), "E2", law=ByDegree(1))


def test_it_keeps_its_fields_and_cannot_take_a_built_in_name():
    problem = he.Problem("karate", "E2", law=ByDegree(3, exponent=2), negatives=5)
    assert problem.law == ByDegree(5, exponent=2)
    assert he.bound(problem).problem["law"] == "ByDegree"
    with pytest.raises(he.InputError, match="names a built-in law"):
        type("Mine", (NoisyLaw,), {"name": "noisy"})


@pytest.mark.parametrize("law", [ByDegree(2), Lopsided(2)])
def test_its_exact_risks_agree_with_its_draws_and_with_brute_force(law):
    problem = he.Problem("karate", "E2", law=law, loss="ramp", threshold=1)
    model = he.Embedding(problem.graph.names, random_points(problem.space, 34), "E2")
    sampled = exact_or_sampled_risk(model, problem, problem.draw(100_000))
    assert exact_or_sampled_risk(model, problem, None) == pytest.approx(sampled, abs=0.01)
    rows = np.arange(34)
    pull, push = (
        one.probabilities(rows[:, None], rows) for one in (problem.positive, problem.negative)
    )
    least = np.minimum(pull + pull.T, 2 * (push + push.T)).sum() / 2
    assert he.bayes_risk(problem) == pytest.approx(least)


@pytest.mark.slow
@pytest.mark.parametrize("engine", ENGINES)
def test_a_model_remembers_it_and_a_file_only_its_name(engine, tmp_path):
    law = ByDegree(2, exponent=2)
    model = he.fit("karate", "E2", law=law, loss="hinge", epochs=20, engine=engine)
    assert model.losses[-1] < model.losses[0]
    certificate = he.certify(model, "karate", tuples=500)
    assert "ByDegree law" in certificate.guarantee
    he.save(model, tmp_path / "model.npz")
    loaded = he.load(tmp_path / "model.npz")
    assert loaded.record.objective.settings() == model.record.objective.settings()
    assert he.evaluate(loaded, "karate") == he.evaluate(model, "karate")
    with pytest.raises(he.InputError, match="law of your own"):
        he.certify(loaded, "karate")
    problem = he.Problem("karate", "E2", law=law, loss="hinge")
    assert he.certify(loaded, problem, tuples=500).risk_bound == certificate.risk_bound
