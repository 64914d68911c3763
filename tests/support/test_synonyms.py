"""Terms are found by their synonyms, and in any letter case."""

import pickle

import numpy as np
import pytest

import hypembed as he
from hypembed.support.names import Names

OBO = r"""
[Term]
id: T:1
name: Seizure
synonym: "Fit" EXACT layperson [ORCID:1]
synonym: "\"Spell\"! {sic}" RELATED []
synonym: "attack" BROAD []

[Term]
id: T:2
name: FIT
synonym: "Attack" EXACT []
is_a: T:1
"""
TURTLE = """
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix obo: <http://www.geneontology.org/formats/oboInOwl#> .
<b> skos:broader <a> ; skos:altLabel "bee"@en ; obo:hasExactSynonym "drone" .
"""


@pytest.fixture
def graph(tmp_path):
    (tmp_path / "terms.obo").write_text(OBO)
    return he.read_graph(tmp_path / "terms.obo")


def test_an_exact_match_wins_and_an_ambiguous_one_lists_the_terms(graph):
    texts = ["t:2", "SEIZURE", "Fit", "FIT", "fit", '"spell"! {sic}', "attack", "Attack", "other"]
    assert list(map(graph.names.find, texts)) == [1, 0, 0, 1, 1, 0, 0, 1, None]
    with pytest.raises(he.InputError, match=r"T:1 \(Seizure\), T:2 \(FIT\)"):
        graph.names.find("ATTACK")


def test_names_without_labels_keep_their_case():
    assert list(map(Names.of(["a", "A", "b"]).find, "aAB")) == [0, 1, None]


def test_rdf_has_synonyms(tmp_path):
    (tmp_path / "terms.ttl").write_text(TURTLE)
    assert he.read_graph(tmp_path / "terms.ttl").names.synonyms == (("bee", "drone"), ())


def test_synonyms_stay_with_their_terms(graph, tmp_path):
    names = graph.names
    assert pickle.loads(pickle.dumps(names)).synonyms == names.synonyms
    assert names.only(np.array([False, True])).synonyms == (("Attack",),)
    he.save(he.Embedding(names, np.eye(2), he.Space("E2")), tmp_path / "model.npz")
    model = he.load(tmp_path / "model.npz")
    assert model.names.synonyms == names.synonyms
    more = '[Term]\nid: T:3\nsynonym: "Jerk" EXACT []\nis_a: T:1\n[Term]\nid: T:4\nis_a: T:2\n'
    (tmp_path / "grown.obo").write_text(OBO + more)
    grown = he.extend(model, tmp_path / "grown.obo", epochs=1, threads=1)
    assert grown.names.synonyms == (*names.synonyms, ("Jerk",), ())


def test_another_graphs_nodes_are_not_taken_for_synonyms():
    names = Names.of("abc").labelled(["ant", "bee", "cat"]).with_synonyms([["emmet"], [], []])
    model = he.Embedding(names, np.eye(3), "E3")
    train = he.read_graph([("a", "b")])
    links = he.read_graph([("bee", "c"), ("emmet", "c"), ("A", "c")])
    with pytest.warns(he.HypembedWarning, match="2 of the 3 held-out links"):
        assert he.evaluate(model, links, train=train).unseen_links == 2
    with pytest.raises(he.InputError, match="unknown node 'emmet'"):
        he.evaluate(model, links)


def test_a_new_root_is_not_the_node_that_has_it_as_a_label(tmp_path):
    (tmp_path / "old.txt").write_text("Kids > Toys\nKids > Books\nKids > Shoes\n")
    (tmp_path / "new.txt").write_text("Kids > Books\nToys > Dolls\n")
    old, new = (he.read_graph(tmp_path / name).names for name in ("old.txt", "new.txt"))
    assert old.find_nodes(new).tolist() == [0, 2, -1, -1]
