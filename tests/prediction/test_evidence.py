"""Probabilities rest on dates, an earlier release or a stated share, and on nothing else."""

import networkx as nx
import numpy as np
import pytest
from scipy import stats

import hypembed as he
from hypembed.bounds.certificates.hypergeometric import least_share
from hypembed.graphs.splits import divide, on_linked_nodes
from hypembed.graphs.times import cut_at, parse_duration
from hypembed.learners import registry
from hypembed.prediction.question import Question
from tests.bounds.oracles import fails_too_often

pytestmark = pytest.mark.usefixtures("brief_blends")

CLIQUES = he.read_graph(nx.relaxed_caveman_graph(25, 8, 0.1, seed=0))
HIDDEN, KNOWN = divide(CLIQUES, 0.1, np.random.default_rng(0))
DAY = 86_400


def count_right(prediction, true):
    rows = np.array([true.names.rows([link.head, link.tail]) for link in prediction.links])
    return np.count_nonzero(true.find_edges(*rows.T) >= 0)


def dated_network(seed, days=100, daily=15):
    """Two nodes join each day, and each is active for about a fortnight."""
    generator = np.random.default_rng(seed)
    times = np.repeat(np.arange(days), daily)
    ends = 2 * times + generator.integers(30, size=(2, len(times)))
    graph = he.Graph.from_rows(range(2 * days + 30), *ends, times=times * DAY, time_unit="unix")
    return on_linked_nodes(graph)[0]


def test_with_no_evidence_there_is_a_list_and_no_claim(run):
    found = run("predict", "karate", "--model", "degree", "--json").json
    assert [found[key] for key in ("basis", "expected", "expected_range", "check")] == [None] * 4
    assert {link["probability"] for link in found["links"]} == {None}
    printed = run("predict", "karate", "--model", "degree").out
    assert "--missing" in printed
    assert "probability" not in printed


def test_a_stated_share_gives_about_the_true_count_and_more_if_it_is_larger():
    result = he.predict_links(KNOWN, "resource_allocation", top=100, missing=0.1)
    low, high = result.expected_range
    assert result.basis == "stated"
    assert low <= count_right(result, HIDDEN) <= high < low + 40
    assert he.predict_links(KNOWN, result.model, top=100, missing=0.15).expected > result.expected


def test_a_share_that_the_rehearsal_refutes_gives_no_claim():
    result = he.predict_links(CLIQUES, "resource_allocation", top=50, missing=0.4)
    assert (result.basis, result.expected, result.check.certified_recall) == (None, None, None)
    assert "refutes that 40%" in result.remarks[0]


def test_a_model_that_cannot_be_trained_again_has_no_probabilities():
    result = he.predict_links(KNOWN, np.ones((200, 200)), missing=0.1)
    assert result.expected is None
    assert "how to train it again" in result.remarks[0]


@pytest.mark.parametrize("drawn", [1, 2, 5, 20])
def test_the_least_share_holds_for_a_population_of_any_size_and_a_larger_bound_fails(drawn):
    found = np.arange(drawn + 1)
    bounds = np.array([least_share(count, drawn, 0.05) for count in found])

    def failure(claims, size):
        marked = np.arange(size + 1)[:, None]
        chances = stats.hypergeom.pmf(found, size, marked, drawn)
        return (chances * (claims > marked / size)).sum(axis=1).max()

    def worst(claims):
        return max(failure(claims, size) for size in (drawn, drawn + 1, 2 * drawn, 120))

    assert worst(bounds) <= 0.05 < worst(bounds + 0.1)


@pytest.mark.slow
@pytest.mark.parametrize("node", [None, 0])
def test_the_certified_recall_holds_among_leaves_that_the_file_lacks(node):
    """The learner loves nodes with no edge, as a blend would learn to if it saw them."""
    network = nx.relaxed_caveman_graph(12, 8, 0.1, seed=0)
    network.add_edges_from((8 * (leaf % 3), leaf) for leaf in range(96, 400))
    true, lists = he.read_graph(network), []

    def train(graph):
        edges, degrees = graph.adjacency(), graph.degrees
        shared = (edges @ edges).toarray() + 100 * np.outer(degrees, degrees == 0)
        lists.append((graph, shared + shared.T))
        return lists[-1][1]

    certified, bare, trials = [], [], 60
    for seed in range(trials):
        known = on_linked_nodes(divide(true, 0.1, np.random.default_rng(seed))[1])[0]
        learner = he.Learner.from_function("own", train)
        top = 80 if node is None else 3
        check = he.predict_links(known, learner, node=node, top=top, missing=0.1, seed=seed).check
        kept, scores = lists[-1]
        assert kept.degrees.min() > 0
        rows = true.names.rows(kept.names)
        is_link = true.adjacency().toarray()[np.ix_(rows, rows)] > 0
        scores = np.where(kept.adjacency().toarray() + np.eye(len(rows)), -1, scores)
        if node is None:
            upper = np.triu_indices(len(rows), 1)
            found = is_link[upper][np.argsort(-scores[upper], kind="stable")[:top]].sum()
        else:
            listed = scores > np.sort(scores)[:, [-top - 1]]
            found = (listed & listed.T & is_link).sum() / 2
        recall = found / (true.edge_count - kept.edge_count)
        certified.append((check.certified_recall or 0) - recall)
        bare.append(check.recall - recall)
    assert np.median(certified) > -0.2
    assert not fails_too_often(np.array(certified) > 0, 0.05)
    assert fails_too_often(np.array(bare) > 0, 0.05)


def test_equal_times_stay_on_one_side_and_a_repeat_keeps_the_first_time():
    graph = he.Graph.from_rows(
        "abcd", [0, 1, 2, 0, 1, 0], [1, 2, 3, 2, 0, 3], times=[1, 2, 2, 2, 9, 0]
    )
    kept, hidden = he.LatestEdges(0.1).split(graph, None)
    assert (sorted(kept.edge_times()), list(hidden.edge_times())) == ([0, 1], [2, 2, 2])


def test_a_weight_that_later_repeats_added_to_is_kept_from_the_past():
    graph = he.Graph.from_rows("abc", [0, 1, 0], [1, 2, 1], [1, 1, 5], times=[1, 2, 3])
    assert cut_at(graph, 1)[0].weights is None


@pytest.mark.parametrize(
    ("text", "unit", "duration"),
    [("30d", "unix", 30 * DAY), ("2 Weeks", "unix", 14 * DAY), ("6 months", "year", 0.5)],
)
def test_a_horizon_is_read_in_the_graphs_unit(text, unit, duration):
    assert parse_duration(text, unit) == pytest.approx(duration)
    for unclear in ("30", "3m", "soon", "0 days"):
        with pytest.raises(he.InputError):
            parse_duration(unclear, "unix")


@pytest.mark.slow
def test_the_range_holds_the_number_that_arrive_within_the_horizon():
    inside, errors = 0, []
    for seed in range(10):
        past, later = on_linked_nodes(*cut_at(dated_network(seed), 89 * DAY))
        result = he.predict_links(past, "recent", top=100, horizon="10 days")
        right, (low, high) = count_right(result, later), result.expected_range
        inside += low <= right <= high
        errors.append(result.expected - right)
    assert (result.basis, result.horizon) == ("dates", "within 10 days")
    assert [row.cut_off for row in result.backtest[:2]] == ["1970-03-21", "1970-03-11"]
    assert inside >= 8
    assert abs(np.mean(errors)) < 3 < right


def test_a_backtest_sees_no_later_edge_and_no_later_node():
    graph, seen = dated_network(0), []

    def train(past):
        seen.append(past)
        return past.adjacency()

    result = he.predict_links(graph, he.Learner.from_function("own", train), horizon="10d")
    assert [past.times.max() / DAY for past in seen] == [99, 89, 79, 69, 59, 49]
    assert all(past.degrees.min() > 0 for past in seen)
    latest = result.backtest[0]
    assert latest.arrived + latest.unseen_links == graph.edge_count - seen[1].edge_count
    assert latest.unseen_links > 0


@pytest.mark.slow
def test_the_default_learns_from_recency_and_a_saved_one_gives_the_same_list(tmp_path):
    past, later = on_linked_nodes(*cut_at(dated_network(0, days=40), 35 * DAY))
    result = he.predict_links(past, "blend", top=100, rehearse=False, threads=1)
    by_degree = he.predict_links(past, "degree", top=100, rehearse=False)
    assert count_right(result, later) > 5 + 2 * count_right(by_degree, later)
    he.save(result.model, tmp_path / "blend.npz")
    again = he.predict_links(past, he.load(tmp_path / "blend.npz"), top=100, rehearse=False)
    assert again.links == result.links


def test_the_rule_answers_where_its_backtests_are_better(monkeypatch):
    blind = he.Learner.from_function("blend", lambda graph: graph.adjacency())
    monkeypatch.setattr(registry, "NAMED_LEARNERS", [blind, *registry.NAMED_LEARNERS])
    assert he.predict_links(dated_network(0)).model.learner.label == "recent"


def test_a_short_history_gives_a_list_and_says_why_there_is_no_more():
    result = he.predict_links(dated_network(0, days=2), "recent")
    assert (len(result.links), result.basis) == (10, None)
    assert "too short" in result.remarks[0]


def test_an_earlier_release_promises_what_was_really_added():
    lucky = he.predict_links(CLIQUES, "resource_allocation", top=50, earlier=KNOWN)
    assert (lucky.basis, lucky.backtest[0].arrived) == ("earlier", HIDDEN.edge_count)
    assert lucky.expected == pytest.approx(lucky.backtest[0].found, abs=3)
    assert lucky.expected > 20
    grown = nx.relaxed_caveman_graph(25, 8, 0.1, seed=0)
    grown.add_edges_from([(0, 100), (1, 150), (2, "new")])
    unlucky = he.predict_links(grown, "resource_allocation", top=50, earlier=CLIQUES)
    assert (unlucky.backtest[0].arrived, unlucky.backtest[0].unseen_links) == (2, 1)
    assert unlucky.expected < 0.1


def test_a_rehearsal_keeps_the_defaults_that_the_whole_graph_got(monkeypatch):
    graph = nx.cycle_graph(50)
    graph.add_edges_from((node, node + 2) for node in range(0, 42, 6))
    train_like, rehearsed = Question.train_like, []

    def recorded(*arguments):
        rehearsed.append(train_like(*arguments))
        return rehearsed[-1]

    monkeypatch.setattr(Question, "train_like", recorded)
    model = he.predict_links(graph, "E8", missing=0.1, threads=1).model
    # With a tenth of its edges hidden, this graph is so near a tree that `fit` chooses otherwise.
    assert model.settings["negatives"] == 10
    for key in ("loss", "negatives", "epochs", "pull", "rate"):
        assert rehearsed[0].settings[key] == model.settings[key]
