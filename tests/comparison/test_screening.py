"""Growing the default models, and dropping the losers."""

from dataclasses import replace

import numpy as np
import pytest

import hypembed as he
from hypembed.comparison import comparing
from hypembed.comparison.entries import growing_spaces
from hypembed.comparison.findings import MAP, RISK, Dropped
from hypembed.comparison.protocols.ranking import RankingRound
from hypembed.comparison.screening import larger_models, losers
from hypembed.learners.registry import make_learner

BRIEF = {"epochs": 3, "seeds": 2, "threads": 1, "tuning_runs": 0}


def dropped_of(scores, metric=MAP):
    """All but the first are optional."""
    entered = list(map(make_learner, scores))
    return losers(entered[1:], entered, scores, metric)


def test_a_kind_grows_while_its_last_step_gained():
    scores = {"E4+pop": 0.5, "E15+pop": 0.51, "I5": 0.1, "I16": 0.3, "H15+pop": 0.2}
    offered, entered = (list(map(make_learner, one)) for one in (growing_spaces(64), scores))
    grown = larger_models(offered, entered, scores, MAP)
    assert [learner.label for learner in grown] == ["H63+pop", "I64"]


def test_a_loser_is_far_behind_or_no_better_than_a_smaller_one_of_its_kind():
    scores = {"E4+pop": 0.5, "E15+pop": 0.49, "H15+pop": 0.48, "I16": 0.3, "blend": 0.9}
    assert dropped_of(scores) == [
        Dropped("E15+pop", 16, 0.49, "E4+pop", 0.5),
        Dropped("I16", 16, 0.3, "E4+pop", 0.5),
    ]
    assert dropped_of({"E5": 0.5, "blend": 0.4}) == [Dropped("blend", 33, 0.4, "E5", 0.5)]


def test_a_loser_s_risk_is_shown_as_a_risk():
    assert dropped_of({"E5": -0.1, "I5": -0.3}, RISK) == [Dropped("I5", 5, 0.3, "E5", 0.1)]


@pytest.fixture
def small_field(monkeypatch):
    field = {"sizes": (3,), "larger": (4, 6), "challengers": ("I1",), "curves": 1}
    monkeypatch.setattr(comparing, "_QUICK", replace(comparing._QUICK, **field))
    monkeypatch.setattr("hypembed.training.running._LEAST_STRETCHES", 10)


@pytest.mark.slow
@pytest.mark.usefixtures("small_field")
def test_no_test_score_decides_who_is_dropped_and_the_rivals_stay(monkeypatch, tmp_path):
    found = he.compare("lesmis", **BRIEF)
    assert [row.space for row in found.results][:4] == ["E3", "H3", "E2+pop", "H2+pop"]
    assert found.dropped[0].space == "I1"
    assert [row.space for row in found.results if len(row.curve) > 1] == [found.best]
    he.write_report(found, tmp_path / "report.html")
    assert "Dropped: I1" in (tmp_path / "report.html").read_text()

    def scrambled(round_, model, test=RankingRound.test):
        return test(round_, model) | {"map": generator.random()}

    generator = np.random.default_rng(0)
    monkeypatch.setattr(RankingRound, "test", scrambled)
    again = he.compare("lesmis", **found.settings, threads=1)
    assert again.dropped == found.dropped
    assert again.results[0].scores != found.results[0].scores


@pytest.mark.slow
@pytest.mark.usefixtures("small_field")
def test_listed_models_are_all_scored_with_the_first_seed_s_settings():
    found = he.compare("lesmis", "I1,H3", **BRIEF | {"tuning_runs": 4})
    assert (found.dropped, [len(row.scores) for row in found.results]) == ([], [2, 2])
    assert all(row.tuned[0] == row.tuned[1] for row in found.results)
