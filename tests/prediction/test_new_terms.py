"""New terms are placed by their labels, with true reasons, and probabilities only from history."""

import itertools
import re

import numpy as np
import pytest

import hypembed as he
from hypembed.graphs.hierarchy import descendants_of
from hypembed.learners.terms.learner import hidden_terms
from hypembed.prediction.new_terms import place_terms
from hypembed.support.names import Names

ORGANS = ["kidney", "liver", "heart", "retina", "femur", "thyroid", "spleen", "cornea"]
FAULTS = ["cyst", "atrophy", "tumour", "fibrosis", "swelling"]
KINDS = ["focal", "diffuse", "chronic", "congenital"]


def ontology(parents):
    rows = {label: row for row, label in enumerate(["root", *parents])}
    names = Names.of(f"T:{label.replace(' ', '_')}" for label in rows).labelled(rows)
    names = names.with_synonyms(["renal bleb"] if label == "kidney cyst" else [] for label in rows)
    ends = [rows[label] for label in parents], [rows[label] for label in parents.values()]
    return he.Graph.from_rows(names, *ends, directed=True)


PARENTS = {f"{organ} disease": "root" for organ in ORGANS}
PARENTS |= {f"{one} {fault}": f"{one} disease" for one in ORGANS for fault in FAULTS}
PARENTS |= {
    " ".join(words): " ".join(words[1:]) for words in itertools.product(KINDS, ORGANS, FAULTS)
}
GRAPH = ontology(PARENTS)


@pytest.fixture(scope="module")
def placer():
    return place_terms(GRAPH, ["any"], threads=1).model


@pytest.mark.slow
def test_a_label_is_placed_by_words_synonyms_and_parts_of_words(placer):
    labels = ["Acute liver fibrosis", "acute renal bleb", "retinal scarring"]
    result = place_terms(GRAPH, labels, placer, top=3)
    assert result.model is placer
    assert [link.head for link in result.links] == [label for label in labels for _ in range(3)]
    best = result.links[::3]
    assert [link.tail_label for link in best] == ["liver fibrosis", "kidney cyst", "retina disease"]
    assert best[0].reason == "its label is part of the new one"
    assert best[1].reason == 'its synonym "renal bleb" is part of the new label'
    assert result.basis is result.expected is best[0].probability is None


def test_a_like_term_that_is_named_is_a_child_of_the_suggestion(placer):
    links = place_terms(GRAPH, ["focal splenic cyst", "heart murmur"], placer, top=30).links
    named = [(re.fullmatch('parent of the like term "(.*)"', one.reason), one) for one in links]
    pairs = [(PARENTS[found[1]], link.tail_label) for found, link in named if found]
    assert pairs
    assert all(parent == suggested for parent, suggested in pairs)


def test_a_file_may_hold_blanks_old_terms_and_nonsense(placer, tmp_path):
    path = tmp_path / "new.txt"
    path.write_text("LIVER CYST\r\n\r\n Renal Bleb \n???\nacute heart cyst\n", "utf-8-sig")
    result = place_terms(GRAPH, path, placer, top=1)
    old, synonym, new = result.links
    assert (old.known, old.score, old.tail_label) == (True, None, "liver disease")
    assert synonym.reason.startswith("already a synonym of T:kidney_cyst")
    assert new.tail_label == "heart cyst"
    assert (old.head_label, new.head_label) == (old.head, new.head)
    said = " ".join(result.sentences())
    assert all(f'"{text}"' in said for text in ("LIVER CYST", "Renal Bleb", "???"))
    with pytest.raises(he.InputError, match="no new term"):
        place_terms(GRAPH, [" "], placer)
    with pytest.raises(he.InputError, match="undirected"):
        place_terms(GRAPH.undirected(), ["cyst"], placer)


def test_suggestions_stay_in_the_branch(placer):
    branch = GRAPH.names.row("heart disease")
    links = place_terms(GRAPH, ["acute liver cyst"], placer, branch=branch).links
    assert links[0].tail_label == "heart cyst"
    assert descendants_of(GRAPH, branch)[GRAPH.names.rows(link.tail for link in links)].all()


def test_a_saved_placer_places_alike_and_serves_a_later_release(placer, tmp_path):
    he.save(placer, tmp_path / "placer.npz")
    loaded, labels = he.load(tmp_path / "placer.npz"), ["acute renal bleb"]
    assert place_terms(GRAPH, labels, loaded).links == place_terms(GRAPH, labels, placer).links
    head = GRAPH.names.rows(["focal liver cyst"])
    scores = loaded.scores(head, np.arange(len(loaded)))
    assert GRAPH.names.label(scores.argmin()) == "liver cyst"
    later = ontology(PARENTS | {"liver abscess": "liver disease"})
    best = place_terms(later, ["acute liver abscess"], loaded).links[0]
    assert best.tail_label == "liver abscess"


def test_a_hidden_term_takes_all_below_it_along():
    hidden = hidden_terms(GRAPH, np.random.default_rng(0))
    assert hidden[GRAPH.tails].any()
    assert hidden[GRAPH.heads][hidden[GRAPH.tails]].all()


@pytest.mark.slow
def test_probabilities_follow_history_and_count_terms_with_no_old_parent_as_misses(placer):
    added = {f"acute {one} {fault}": f"{one} {fault}" for one in ORGANS for fault in FAULTS[:2]}
    # These look just like the others, but went under a new term.
    added |= {f"acute {one} {fault}": "novel" for one in ORGANS for fault in FAULTS[2:4]}
    later = ontology(PARENTS | {"novel": "root"} | added)
    labels = [f"acute {organ} swelling" for organ in ORGANS]
    result = place_terms(later, labels, placer, top=1, earlier=GRAPH, threads=1)
    assert result.basis == "earlier"
    assert result.expected == pytest.approx(len(labels) / 2, abs=1)
    assert result.expected_range[0] < result.expected < result.expected_range[1]
    assert "The 16 with no parent" in result.sentences()[-1]
    assert place_terms(GRAPH, labels, placer, earlier=GRAPH).basis is None


def test_a_placer_answers_is_a_exactly(placer):
    assert he.is_a(placer, "focal kidney cyst", "Kidney Disease").answer is True
    assert he.is_a(placer, "kidney disease", "renal bleb").answer is False
    assert he.is_a(placer, "kidney cyst", "kidney tumour").answer is False
