import csv
import itertools
import warnings
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from scipy.special import expit

import hypembed as he
from hypembed.graphs.candidates import CandidateLinks
from hypembed.graphs.splits import divide
from hypembed.learners.blend.walks import Walk, walks_in
from hypembed.prediction import listing
from hypembed.prediction.calibration import fitted, from_log_odds
from tests.helpers import edges_of

pytestmark = [pytest.mark.usefixtures("brief_blends"), pytest.mark.slow]

CLIQUES = he.read_graph(nx.relaxed_caveman_graph(25, 8, 0.1, seed=0))
HIDDEN, KNOWN = divide(CLIQUES, 0.1, np.random.default_rng(0))
PARTS, FAULTS = [f"part{k}" for k in range(12)], [f"fault{k}" for k in range(12)]


@pytest.fixture(scope="module")
def predicted(brief_blends):
    return he.predict_links(KNOWN, top=100, missing=0.1, threads=1)


@pytest.fixture(scope="module")
def embedding():
    return he.fit(KNOWN, "E8+pop", epochs=20, negatives=10)


@pytest.fixture(scope="module")
def ontology(tmp_path_factory):
    """Each fault of each part is a term under both, but the first lacks its second parent."""
    terms = {"root": [], **{word: ["root"] for word in PARTS + FAULTS}}
    terms |= {f"{fault} of {part}": [part, fault] for part in PARTS for fault in FAULTS}
    terms["fault0 of part0"].pop()
    del terms["fault1 of part2"]
    ids = {label: f"T:{number}" for number, label in enumerate(terms)}
    stanzas = [
        f"[Term]\nid: {ids[label]}\nname: {label}\n" + "".join(f"is_a: {ids[p]}\n" for p in parents)
        for label, parents in terms.items()
    ]
    path = tmp_path_factory.mktemp("ontology") / "terms.obo"
    path.write_text("format-version: 1.2\n\n" + "\n".join(stanzas))
    return path


def pairs_of(prediction):
    return [(link.head, link.tail) for link in prediction.links]


def best_of_all_pairs(model, allowed, count):
    scores = model.scores_from(np.arange(len(model)))
    return sorted(allowed, key=lambda pair: scores[tuple(model.names.rows(pair))])[:count]


def test_a_blend_finds_the_missing_links_and_knows_about_how_many(predicted):
    right = len(set(pairs_of(predicted)) & edges_of(HIDDEN))
    assert right > 0.6 * HIDDEN.edge_count
    assert predicted.expected == pytest.approx(right, abs=15)
    chances = [link.probability for link in predicted.links]
    assert chances == sorted(chances, reverse=True)
    assert 0.3 < predicted.check.certified_recall < min(predicted.check.recall, right / 70)


@pytest.mark.parametrize("kind", ["blend", "embedding"])
def test_the_list_is_the_best_of_all_gaps_however_they_are_cut_into_blocks(
    kind, predicted, embedding, monkeypatch
):
    monkeypatch.setattr("hypembed.evaluation.blocks._ENTRIES_PER_BLOCK", 3000)
    model = predicted.model if kind == "blend" else embedding
    gaps = set(itertools.combinations(KNOWN.names, 2)) - edges_of(KNOWN)
    listed = he.predict_links(KNOWN, model, top=40, rehearse=False)
    assert pairs_of(listed) == best_of_all_pairs(model, gaps, 40)
    own = {(7, tail) for tail in KNOWN.names if tail != 7} - edges_of(KNOWN)
    listed = he.predict_links(KNOWN, model, node="7", rehearse=False)
    assert pairs_of(listed) == best_of_all_pairs(model, own, 10)


def test_shortlists_lose_none_of_the_best_links(predicted, monkeypatch):
    monkeypatch.setattr(listing, "MOST_NODES_FOR_ALL_PAIRS", 0)
    listed = he.predict_links(KNOWN, predicted.model, top=50, rehearse=False)
    assert set(pairs_of(listed)) == set(pairs_of(predicted)[:50])


def test_a_blend_scores_a_pair_alike_alone_in_a_row_and_reversed(predicted):
    model, (heads, tails) = predicted.model, np.random.default_rng(0).integers(200, size=(2, 300))
    scores = model.scores(heads, tails)
    np.testing.assert_allclose(scores, model.scores_from(np.arange(200))[heads, tails], atol=1e-3)
    np.testing.assert_array_equal(scores, model.scores(tails, heads))


def test_calibration_recovers_the_truth_although_missing_links_count_as_false():
    generator = np.random.default_rng(0)
    scores = generator.normal(4, 3, size=60_000)
    fates = generator.random(len(scores))
    # A gap is a link with the chance expit(-score). Of those, 0.3 were hidden and 0.7 missing.
    hidden = fates < 0.3 * expit(-scores)
    calibration = fitted(scores[hidden], scores[~hidden], np.ones((~hidden).sum()), 0.3)
    grid = np.linspace(-2, 3, 6)
    truth = 0.7 * expit(-grid) / (0.7 * expit(-grid) + expit(grid))
    np.testing.assert_allclose(calibration(grid), truth, atol=0.1)
    np.testing.assert_allclose(from_log_odds(0.3)(np.log(1 / (0.3 * expit(-grid)) - 1)), truth)


def test_pairs_keep_their_order_and_repeats_and_new_names_are_counted(tmp_path, run):
    (tmp_path / "pairs.txt").write_text("33 1\n0 1\nnew 0\n5 5\n33 1\nnew other\n")
    result = run(
        "predict", "karate", "--pairs", tmp_path / "pairs.txt", "--missing", 0.1, "--json"
    ).json
    links = result["links"]
    assert [str(link["head"]) for link in links] == ["33", "0", "new", "5", "33", "new"]
    assert [link["known"] for link in links] == [False, True, False, False, False, False]
    assert (links[1]["probability"], links[3]["probability"], result["unknown_names"]) == (1, 0, 2)
    assert links[0] == links[4]
    assert result["rough"]
    assert [(link["score"], link["probability"]) for link in (links[2], links[5])] == [
        (None, None)
    ] * 2


@pytest.mark.parametrize("flag", [None, "--directed", "--undirected"])
def test_a_list_of_parents_that_is_read_without_directions_gets_a_hint(flag, tmp_path, run):
    (tmp_path / "terms.csv").write_text("child,parent\ndog,mammal\n")
    outcome = run("predict", tmp_path / "terms.csv", *filter(None, [flag]))
    assert ("add --directed" in outcome.err) == (flag is None)


def test_a_bipartite_graph_gets_links_across_its_sides_only():
    plain = he.read_graph(nx.bipartite.random_graph(10, 12, 0.4, seed=0))
    graph = plain.on_nodes(plain.names.sided(np.arange(22) >= 10))
    result = he.predict_links(graph, top=1000, rehearse=False)
    assert len(result.links) == 120 - graph.edge_count
    assert all(head < 10 <= tail for head, tail in pairs_of(result))


def test_pairs_are_read_with_the_prefixes_of_a_bipartite_graphs_sides(tmp_path):
    (tmp_path / "bought.txt").write_text("1 1\n1 2\n2 1\n3 3\n")
    (tmp_path / "pairs.txt").write_text("2 2\n1 2\n")
    graph = he.read_graph(tmp_path / "bought.txt", sides="user,item")
    model = he.fit(graph, "E2", epochs=1)
    result = he.predict_links(graph, model, pairs=tmp_path / "pairs.txt", rehearse=False)
    assert pairs_of(result) == [("user:2", "item:2"), ("user:1", "item:2")]


def test_in_a_hierarchy_no_ancestor_or_descendant_is_suggested():
    acyclic = nx.DiGraph(map(sorted, nx.gnm_random_graph(60, 130, seed=0).edges))
    model = he.fit(acyclic, "E3+pop", epochs=2)
    related = set(nx.transitive_closure(acyclic).edges)
    gaps = set(itertools.permutations(acyclic, 2)) - related - {pair[::-1] for pair in related}
    assert set(pairs_of(he.predict_links(acyclic, model, top=9999, hierarchy=True))) == gaps
    as_network = he.predict_links(acyclic, model, top=9999)
    assert "add --hierarchy" in as_network.remarks[-1]
    assert len(as_network.links) == len(acyclic) * (len(acyclic) - 1) - 130


def test_a_saved_blend_suggests_a_missing_parent_by_id_and_label(ontology, tmp_path, run):
    asked = "predict", ontology, "--node", "fault0 of part0", "--no-rehearse"
    first = run(*asked, "--save", tmp_path / "blend.npz", "--json").json
    assert (first["links"][0]["tail"], first["links"][0]["tail_label"]) == ("T:13", "fault0")
    assert run(*asked, "--model", tmp_path / "blend.npz", "--json").json == first
    assert "all of the parent's words" in first["links"][0]["reason"]
    assert "T:13 (fault0)" in run(*asked, "--model", tmp_path / "blend.npz").out
    assert run("neighbors", tmp_path / "blend.npz", "root").status == 0


def test_a_new_term_gets_its_parents_from_its_label(ontology):
    result = he.predict_links(ontology, node="fault1 of part2", new=True, top=2, rehearse=False)
    assert {link.tail_label for link in result.links} == {"fault1", "part2"}


def test_a_blend_with_a_part_of_the_wrong_shape_is_refused(predicted, tmp_path):
    he.save(predicted.model, tmp_path / "blend.npz")
    arrays = dict(np.load(tmp_path / "blend.npz", allow_pickle=False))
    np.savez(tmp_path / "cut.npz", **arrays | {"inner": arrays["inner"][:, 1:]})
    with pytest.raises(he.InputError, match="not a whole hypembed model"):
        he.load(tmp_path / "cut.npz")


@pytest.mark.parametrize("kind", ["network", "ontology"])
def test_a_blend_that_an_earlier_release_saved_gives_the_same_scores(kind):
    path = Path(__file__).parents[1] / "fixtures" / "format-2" / f"blend-{kind}.npz"
    model = he.load(path)
    expected = np.loadtxt(path.with_suffix(".txt"))
    np.testing.assert_allclose(model.scores_from(np.array([5]))[0], expected, atol=1e-3)


def test_the_table_keeps_names_as_text_in_a_spreadsheet(tmp_path):
    graph = nx.relabel_nodes(nx.cycle_graph(4), {0: "=1+1", 2: "a\tb"})
    result = he.predict_links(graph, he.fit(graph, "E2", epochs=1), rehearse=False)
    for suffix, separator, name in (("csv", ",", "'=1+1"), ("tsv", "\t", "=1+1")):
        result.write(path := tmp_path / f"links.{suffix}")
        with path.open(encoding="utf-8-sig") as file:
            rows = list(csv.DictReader(file, delimiter=separator))
        assert (name, "a\tb") in [(row["head"], row["tail"]) for row in rows]
        assert [float(row["score"]) for row in rows] == list(result.to_pandas().score)


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (KNOWN, {"node": 1, "pairs": [(0, 1)]}, "give only one"),
        (KNOWN, {"node": "nobody"}, "unknown node"),
        (KNOWN, {"node": "term", "new": True}, "is undirected"),
        (KNOWN, {"hierarchy": True}, "no hierarchy"),
        (KNOWN, {"pairs": ["ab"]}, "not a pair"),
        (KNOWN, {"pairs": [("a", "b")]}, "name no node"),
        (KNOWN, {"missing": 0.1, "earlier": KNOWN}, "different kinds of evidence"),
        (KNOWN, {"horizon": "3 days"}, "have no times"),
        (KNOWN, {"earlier": KNOWN}, "no link that the earlier release lacks"),
        (nx.star_graph(9), {}, "cuts a node off"),
        (KNOWN, {"missing": 1}, "missing"),
        (nx.path_graph(4), {}, "at least 5 edges"),
        (nx.complete_graph(6), {}, "no link can be missing"),
    ],
)
def test_a_question_that_has_no_answer_is_refused_before_training(graph, options, message):
    with pytest.raises(he.InputError, match=message):
        he.predict_links(graph, **options)


def test_a_blend_is_refused_for_another_graph(predicted):
    with pytest.raises(he.InputError, match="made for another graph"):
        he.predict_links(CLIQUES, predicted.model)


def test_compare_shows_a_blend_where_links_are_held_out():
    brief = {"seeds": 1, "epochs": 2, "threads": 1}
    result = he.compare("karate", "blend", protocol="links", **brief)
    assert (result.best, result.results[0].space) == ("blend", "blend")
    with pytest.raises(he.InputError, match="predicts missing links"):
        he.compare("karate", "blend", protocol="reconstruction", **brief)


def test_the_walks_are_the_rules_and_pass_over_a_hub_that_would_join_all_pairs():
    network = nx.gnm_random_graph(30, 80, seed=0)
    lines = walks_in(he.read_graph(network))[1].values_from(np.arange(30))
    for head, tail, value in nx.resource_allocation_index(network):
        assert np.expm1(lines[head, tail]) / 1e4 == pytest.approx(value, abs=1e-5)
    star = he.Graph.from_rows(range(50_000), np.zeros(49_999, int), np.arange(1, 50_000))
    walk = Walk([star.adjacency()] * 2)
    assert walk.limited(walk.affordable_limit()).values_from(np.array([1])).nnz == 0
    assert CandidateLinks(star).contains_unordered(
        np.array([1, 2, 0]), np.array([2, 1, 1])
    ).tolist() == [1, 0, 0]


@pytest.mark.parametrize("name", ["adamic_adar", "Resource-Allocation", "E4+pop", "tree"])
def test_a_learner_is_trained_by_name_and_saved_for_later(name, run, tmp_path):
    asked = "predict", "karate", "--model", name, "--missing", 0.1, "--json"
    first = run(*asked, "--save", tmp_path / "m.npz").json
    assert first["check"]["hidden"] == 8
    again = run("predict", "karate", "--model", tmp_path / "m.npz", "--no-rehearse", "--json")
    assert [link["score"] for link in again.json["links"]] == [
        link["score"] for link in first["links"]
    ]


def test_a_misspelt_model_is_a_missing_file_or_an_unknown_name(run):
    assert "cannot load modle.npz" in run("predict", "karate", "--model", "modle.npz").err
    assert "adamic_adar" in run("predict", "karate", "--model", "adamic").err


def test_a_learner_of_ones_own_gets_a_list_and_a_certificate_like_the_rule_that_it_copies():
    learner = he.Learner.from_function(
        "shared", lambda graph: graph.adjacency() @ graph.adjacency()
    )
    own = he.predict_links(KNOWN, learner, top=100, missing=0.1)
    rule = he.predict_links(KNOWN, "common_neighbors", top=100)
    assert own.model.learner is learner
    assert [link.score for link in own.links] == pytest.approx([link.score for link in rule.links])
    assert own.check.certified_recall > 0.3


def test_a_model_that_learnt_from_a_closure_says_so_and_is_rehearsed_on_one(ontology):
    seen = []

    def train(graph):
        seen.append(graph)
        return graph.adjacency().T @ graph.adjacency()

    model = he.predict_links(ontology, he.Learner.from_function("own", train), missing=0.1).model
    assert he.predict_links(ontology, model, missing=0.1).check.certified_recall is None
    assert len(seen) == 3
    assert all(len(graph.tails_of(graph.names.row("T:40"))) in (2, 3) for graph in seen)
    assert all(graph.find_edges(*graph.names.rows(["T:40", "T:0"])[:, None]) >= 0 for graph in seen)


def test_a_branch_narrows_the_list_to_the_terms_under_it(ontology):
    graph = he.read_graph(ontology)
    everything = he.predict_links(graph, "degree", top=100_000)
    under = {"part3", *(f"{fault} of part3" for fault in FAULTS)}
    inside = [link for link in everything.links if {link.head_label, link.tail_label} <= under]
    assert he.predict_links(graph, "degree", branch="part3", top=100_000).links == inside != []


@pytest.mark.parametrize(
    ("text", "hierarchy"),
    [
        ("citing,cited\nb,a\nc,b\nd,c\nd,a\ne,d\n", False),
        ("child,parent\nb,a\nc,b\nd,c\ne,a\nf,a\n", True),
        ("source,target\nb,a\nc,b\nc,a\nd,b\nd,a\n", True),
    ],
)
def test_a_graph_with_no_cycle_is_a_hierarchy_only_if_it_says_so(text, hierarchy, tmp_path):
    (tmp_path / "edges.csv").write_text(text)
    graph = he.read_graph(tmp_path / "edges.csv", directed=True, header=True)
    with warnings.catch_warnings(action="ignore"):
        result = he.predict_links(graph, "degree", pairs=[("c", "a")])
    assert result.hierarchy == result.links[0].known == hierarchy


def test_an_embedding_of_other_edges_is_refused():
    model = he.fit(he.split_edges("karate").train, "E2", epochs=0, init="random")
    with pytest.raises(he.InputError, match="trained on other edges"):
        he.predict_links("karate", model)
