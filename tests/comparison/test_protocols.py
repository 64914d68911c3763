"""What each protocol hides and shows, and what the hints say of a graph."""

import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import hypembed as he
from hypembed.comparison.protocols import distortion, ranking
from hypembed.comparison.protocols.links import LinkRound
from hypembed.comparison.protocols.parents import LeavesLast, ParentRound
from hypembed.comparison.protocols.round import GivenEdges, Plan
from hypembed.learners.registry import make_learner
from tests.helpers import random_points

pytestmark = pytest.mark.usefixtures("brief_runs")

BRIEF = {"epochs": 3, "seeds": 2, "threads": 1}


def ontology():
    """A tree of 121 terms, child first, in which 39 have a second parent."""
    network = nx.balanced_tree(3, 4, create_using=nx.DiGraph).reverse()
    network.add_edges_from((term, (term - 1) // 3 + 1) for term in range(40, 118, 2))
    return network


def round_of(kind, graph, seed=0):
    plan = Plan(kind, 0.1, 3, 1, 1000, kind.options(graph, {}))
    return kind(GivenEdges(graph=graph, validation=None, test=None), plan, seed)


def pairs(graph):
    return set(zip(graph.heads.tolist(), graph.tails.tolist(), strict=True))


@pytest.mark.parametrize("closed", [False, True])
def test_hidden_parents_are_direct_and_nothing_that_is_trained_on_implies_them(closed):
    network = ontology()
    given = he.read_graph(nx.transitive_closure(network) if closed else network)
    drawn = round_of(ParentRound, given)
    hidden, data = pairs(drawn.validation) | pairs(drawn.testing), drawn.data()
    assert hidden | pairs(data.direct) == set(network.edges)
    assert len(hidden) == len({head for head, _ in hidden}) == 24
    assert pairs(data.graph) == set(nx.transitive_closure(nx.DiGraph(pairs(data.direct))).edges)
    assert not hidden & pairs(data.graph)
    assert not pairs(drawn.testing) & (pairs(drawn.known[0]) | pairs(drawn.known[1]))
    for head, tail in pairs(drawn.testing):
        assert nx.descendants(network, head) - {tail} <= set(drawn.known[1].tails_of(head))


def test_leaves_come_last_and_every_other_order_is_kept():
    graph, space = he.read_graph(ontology()), he.Space("I3")
    model, rows = he.Embedding(graph.names, random_points(space, 121), space), np.arange(121)
    plain, sent = model.scores_from(rows), LeavesLast(model, graph).scores_from(rows)
    for before, after in zip(plain, sent, strict=True):
        assert np.array_equal(np.argsort(after), np.lexsort((before, rows >= 40)))


@pytest.mark.slow
def test_parents_are_compared_with_rules_that_see_the_direct_edges(tmp_path):
    found = he.compare(ontology(), "E2+pop,tree", protocol="parents", splits=tmp_path, **BRIEF)
    rules = {row.baseline: row.score for row in found.baselines}
    assert "transitivity" not in rules
    assert min(rules["hops"], rules["pagerank"]) > rules["degree"]
    assert found.results[0].certificate.risk_bound <= 1
    assert he.read_graph(tmp_path / "parents-0" / "test.tsv").edge_count == 16


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        ("karate", {"protocol": "parents"}, "is undirected"),
        (nx.cycle_graph(9, nx.DiGraph), {"protocol": "parents"}, "has a cycle"),
        (nx.path_graph(9, nx.DiGraph), {"protocol": "parents"}, "only 0 terms have several"),
        (nx.complete_graph(30), {}, "every pair of nodes is joined"),
        (nx.complete_graph(9), {"protocol": "reconstruction"}, '`weights="length"`'),
        (nx.path_graph(4), {"protocol": "distortion"}, "only 6 pairs"),
        ("lesmis", {"protocol": "distortion"}, "read as strengths"),
        ("tree:2,3", {"protocol": "distortion", "loss": "hinge"}, "a loss of its own"),
        ("tree:2,3", {"protocol": "distortion", "spaces": "I2"}, "no distance"),
    ],
)
def test_a_question_that_the_graph_cannot_answer_is_refused(graph, options, message):
    with pytest.raises(he.InputError, match=message):
        he.compare(graph, **BRIEF | options)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("closed", "words"), [(False, "looks like a list of parents"), (True, "is a closure")]
)
def test_a_hierarchy_is_pointed_to_the_parents_protocol(closed, words):
    graph = nx.transitive_closure(ontology()) if closed else ontology()
    hint = he.compare(graph, "E1+pop", protocol="links", **BRIEF | {"seeds": 1}).hints[0]
    assert words in hint
    assert "--protocol parents asks" in hint


@pytest.mark.slow
@pytest.mark.usefixtures("full_runs")
def test_a_table_of_flat_distances_is_found_to_be_flat():
    matrix = 1000 * squareform(pdist(np.random.default_rng(0).random((40, 2))))
    graph = he.read_graph(nx.from_numpy_array(matrix), weights="length")
    found = he.compare(graph, "E1,E2", epochs=60, seeds=3, threads=1)
    assert (found.protocol, found.metric, found.best) == ("distortion", "distortion", "E2")
    assert found.results[1].distortion < 0.01 < found.baselines[0].distortion
    assert found.results[0].map is None


@pytest.mark.parametrize("most", [10**6, 1], ids=["every pair", "from some nodes"])
def test_hidden_distances_are_true_paths_and_are_not_trained_on(monkeypatch, most):
    monkeypatch.setattr(distortion, "_PAIRS_PER_TABLE", most)
    network = nx.connected_watts_strogatz_graph(50, 4, 0.2, seed=0)
    paths, drawn = (
        nx.floyd_warshall_numpy(network),
        round_of(distortion.DistortionRound, he.read_graph(network)),
    )
    parts = drawn.training, drawn.validation, drawn.testing
    for part in parts:
        assert np.array_equal(part.lengths, paths[part.heads, part.tails])
    apart = [set(map(frozenset, pairs(part))) for part in parts]
    assert len(set.union(*apart)) == sum(map(len, apart)) == (1225 if most > 1 else 1072)

    model = make_learner("H3").train(drawn.data())
    test, tuning = (model.scores(one.heads, one.tails) / one.lengths for one in parts[:0:-1])
    unit = min(tuning, key=lambda unit: np.abs(tuning / unit - 1).sum())
    assert drawn.test(model)["distortion"] == pytest.approx(np.abs(test / unit - 1).mean())


@pytest.mark.usefixtures("full_runs")
def test_the_edges_law_matches_the_given_lengths():
    network = nx.Graph([(0, 1, {"weight": 1}), (1, 2, {"weight": 3}), (0, 2, {"weight": 3.5})])
    network.add_edge(2, 3, weight=2)
    graph = he.read_graph(network, weights="length")
    model = he.fit(graph, "E2", loss="distortion", law="edges", epochs=1000, threads=1)
    ratios = model.scores(graph.heads, graph.tails) / graph.lengths
    assert ratios.max() < 1.02 * ratios.min()
    assert model.settings["law"] == "edges"


@pytest.mark.slow
def test_a_table_of_counts_reaches_the_bayes_risk():
    found = he.compare("tree:3,3", "E2", **BRIEF)
    options = {key: found.settings[key] for key in ("loss", "noise")}
    least = he.bayes_risk(he.Problem("tree:3,3", "E2", **options))
    counts = next(row for row in found.baselines if row.baseline == "counts")
    assert least * (1 - 1e-9) <= counts.risk < 1.1 * least
    assert found.outcome == "baseline"


def test_a_large_graph_s_queries_are_sampled_and_it_says_so(monkeypatch):
    monkeypatch.setattr(ranking, "_NODES_FOR_ALL_QUERIES", 1)
    graph = he.read_graph(nx.gnm_random_graph(300, 3000, seed=0))
    drawn = round_of(LinkRound, graph)
    assert "tests the links of 200 of the" in drawn.sampling_remark()


@pytest.mark.slow
def test_the_default_spaces_meet_at_equal_sizes():
    found = he.compare("lesmis", epochs=1, seeds=1, threads=1)
    sizes = {row.space: row.dimension for row in found.results}
    assert sizes == {"E2": 2, "H2": 2, "E1+pop": 2, "E5": 5, "H5": 5, "E4+pop": 5, "H4+pop": 5}
    assert found.models["E4+pop"].popularity.shape == (77,)
    assert not any("Add" in hint for hint in found.hints)


@pytest.mark.slow
@pytest.mark.usefixtures("full_runs")
def test_a_table_from_a_globe_gives_back_the_globe():
    points = np.random.default_rng(0).normal(size=(40, 3))
    matrix = squareform(np.arccos(1 - pdist(points, "cosine")))
    # About one run in six lets the sphere grow flat, and stays in that local optimum.
    found = he.compare(matrix, "S2", epochs=200, seeds=1, seed=1, threads=1)
    assert found.results[0].distortion < 0.01
    assert found.models["S2"].space.factors[0].scale == pytest.approx(4 / (np.pi / 2), rel=0.05)


def test_a_split_of_ones_own_that_leaves_no_non_link_is_refused():
    with pytest.raises(he.InputError, match="every pair of nodes is joined"):
        he.compare(nx.cycle_graph(4), "E2", test=nx.Graph([(0, 2), (1, 3)]), **BRIEF)


def test_a_squared_score_with_popularity_is_judged_as_a_length():
    drawn = round_of(distortion.DistortionRound, he.read_graph(nx.path_graph(12)))
    learner, line = make_learner("E1+pop"), np.arange(12.0)[:, None]
    settings = {"loss": "distortion", "squared": True}
    exact = he.Embedding(range(12), line, "E1+pop", settings, popularity=np.zeros(12))
    assert drawn.test(drawn.prepared(learner, exact))["distortion"] == pytest.approx(0)
