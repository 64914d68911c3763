import networkx as nx
import numpy as np
import pytest

import hypembed as he
from hypembed.deciding import levels, trained
from hypembed.deciding.choosing import _advice
from hypembed.deciding.results import Level

BRIEF = {"seeds": 2, "epochs": 5, "threads": 1}


def level(space, risks, maps=(0.5, 0.5, 0.5, 0.5)):
    means = float(np.mean(risks)), float(np.mean(maps))
    return Level(space, "flat", *means, list(risks), list(maps), "exact", max(risks), False)


@pytest.mark.parametrize(
    ("rival", "tied"),
    [
        ([0.30, 0.31, 0.29, 0.30], False),
        ([0.05, 0.60, 0.15, 0.40], True),  # far behind on average, but too unsteady to tell
        ([0.204, 0.214, 0.194, 0.204], True),  # behind in every run, by 2%
    ],
)
def test_a_lead_must_be_steady_and_large_enough_to_matter(rival, tied):
    found = levels.front_runners([level("E2", rival), level("H2", [0.20, 0.21, 0.19, 0.20])])
    assert [one.space for one in found] == ["H2", "E2"][: 1 + tied]
    assert ("within 5%" in levels.why_tied(found)) == (found[-1].risk < 0.21)


def test_the_advice_says_when_the_map_points_elsewhere():
    flat, curved = level("E5", [0.1] * 4, [0.9] * 4), level("H5", [0.2] * 4, [0.99] * 4)
    assert "to rank a node's neighbours, use H5" in _advice(flat, [], [flat, curved])
    assert "But" not in _advice(curved, [], [flat, curved])


@pytest.mark.slow
def test_a_choice_keeps_what_is_proved_apart_from_what_is_measured(run):
    line = "samples tree:20,1 --spaces E1,E1+pop --loss hinge --seeds 3 --epochs 100 --threads 1"
    proved, measured, advice = run(*line.split()).out.splitlines()[:3]
    result = run(*line.split(), "--json").json
    assert result["answer"] == [proved, measured, advice]
    # With no noise, the size is the coupon collector's.
    size = next(size for size in range(1, 999) if 20 * (19 / 20) ** size <= 0.05)
    assert (result["proved"]["samples"], result["proved"]["min_count"]) == (size, 1)
    assert proved.startswith(f"Proved: with 95% confidence, {size} samples or more")
    assert measured.startswith("Measured")
    assert advice.startswith("So use E1+pop")
    assert "favours the larger" in advice
    assert {len(one["risks"]) for one in result["measured_levels"].values()} == {3}


@pytest.mark.slow
def test_spaces_side_by_side_get_one_radius_and_a_certified_risk(monkeypatch):
    monkeypatch.setattr(levels, "_HELD_OUT_PAIRS", 20_000)
    result = he.choose_space("karate", ["E3", "H3"], **BRIEF)
    assert {one.problem["radius"] for one in result.spaces.values()} == {20}
    for one in result.measured_levels.values():
        assert (one.risk_kind, one.risk_bound > max(one.risks)) == ("holdout", True)
    assert str(result).count("\n") == 2


@pytest.mark.parametrize(
    ("spaces", "options", "message"),
    [
        ("H5", {}, "two or more"),
        ("H5,E5,H5", {}, "each named once"),
        ("H5,E5", {"samples": 100}, "drop `samples`"),
        ("H5,E5", {"seeds": 1}, "seeds"),
    ],
)
def test_a_choice_that_cannot_be_made_is_refused(spaces, options, message):
    with pytest.raises(he.InputError, match=message):
        he.choose_space("karate", spaces, **options)


def contest(monkeypatch, graph, curved, flat, **options):
    """The crossover if training were to reach these risks."""
    found = [level("H2", [curved] * 4), level("E2", [flat] * 4)]
    monkeypatch.setattr(trained, "measure_levels", lambda *_: found)
    return he.crossover(graph, **options)


@pytest.mark.parametrize(
    ("curved", "flat", "winner", "beats", "opening"),
    [
        (0.008, 0.2, "H2", "every flat embedding", "From 570 samples on"),
        (0.009, 0.2, "H2", "the trained flat model", "From 570 samples on"),
        (0.2, 0.1, "E2", None, "Flat space wins"),
        (0.2, 0.204, None, None, "H2 and E2 tie"),
    ],
)
def test_every_flat_embedding_is_beaten_only_below_the_floor(
    monkeypatch, curved, flat, winner, beats, opening
):
    result = contest(monkeypatch, "karate", curved, flat)
    assert 0.008 < result.plane.excess < 0.009
    assert (result.winner, result.beats) == (winner, beats)
    assert result.answer[0].startswith(opening)
    assert ("beats every flat" in result.guarantee) == (beats == "every flat embedding")
    assert result.samples["graph_recovery"] == (570 if beats else None)


def test_a_narrower_lead_on_a_weighted_graph_takes_more_samples(monkeypatch):
    wide, narrow = (contest(monkeypatch, "lesmis", 0.1, flat) for flat in (0.5, 0.125))
    assert (wide.proved.risk_factor, narrow.proved.risk_factor) == (2, 1.25)
    assert narrow.proved.samples > 4 * wide.proved.samples
    assert (narrow.best, "if it fits the samples' counts" in narrow.answer[0]) == (None, True)
    noisy = contest(monkeypatch, "lesmis", 0.1, 0.5, noise=0.01)
    assert "No size is proved" in noisy.answer[0]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["directed", "bipartite"])
def test_any_graph_gets_an_answer(kind, tmp_path):
    path = tmp_path / "events.tsv"
    nx.write_edgelist(nx.davis_southern_women_graph(), path, delimiter="\t", data=False)
    graph = he.read_graph(path, header=False, **{kind: True})
    result = he.crossover(graph, **BRIEF)
    assert (result.plane, result.proved.exact) == (None, True)
    assert list(result.measured_levels) == ["H2", "E2"]
    assert he.sample_complexity(graph, "H2").proved.samples == result.proved.samples


def test_a_proof_by_the_floor_trains_nothing():
    result = he.crossover("tree:6,1")
    assert (result.beats, result.measured_levels) == ("every flat embedding", {})
