"""What an ontology's statements mean for its graph."""

from functools import partial

import pytest

import hypembed as he
from tests.helpers import edges_of
from tests.readers.helpers import read_saved

pytest.importorskip("pyoxigraph")

PREFIXES = """@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
"""
XML = """<?xml version="1.0"?><!DOCTYPE rdf:RDF [{}]>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
  xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#">
<rdfs:Class rdf:about="&x;van"><rdfs:subClassOf rdf:resource="&x;car"/></rdfs:Class>
<rdfs:Class rdf:about="&x;cab"><rdfs:subClassOf rdf:resource="&x;car"/></rdfs:Class>
</rdf:RDF>"""


@pytest.fixture
def read(tmp_path):
    return partial(read_saved, tmp_path)


def test_each_part_of_an_intersection_is_a_parent_and_no_part_of_a_union(read):
    text = """
    <ferry> rdfs:subClassOf [ owl:intersectionOf (<boat> [ owl:intersectionOf (<bus>) ]) ] .
    <tug> owl:equivalentClass [ owl:intersectionOf (
        <boat> [ owl:onProperty <pulls> ; owl:someValuesFrom <barge> ] ) ] .
    <barge> owl:intersectionOf (<boat> <truck>) .
    <craft> rdfs:subClassOf [ owl:unionOf (<boat> <plane>) ] ."""
    parents = {("ferry", "boat"), ("ferry", "bus"), ("tug", "boat")}
    assert edges_of(read(PREFIXES + text)) == parents | {("barge", "boat"), ("barge", "truck")}
    assert edges_of(read(PREFIXES + text, relations="pulls")) == {("tug", "barge")}


def test_deprecated_classes_and_obsolete_terms_are_left_out_with_their_links(read):
    text = """<van> rdfs:subClassOf <car>, <cart> .
    <cart> a owl:Class ; owl:deprecated true ; rdfs:subClassOf <car> .
    <gig> a owl:DeprecatedClass ; rdfs:subClassOf <car> ."""
    assert read(PREFIXES + text).names == ("van", "car")
    pytest.importorskip("obonet")
    terms = "van\nis_a: car\nis_a: cart", "car", "cart\nis_obsolete: true ! since 1900"
    assert read("".join(f"[Term]\nid: {term}\n" for term in terms)).names == ("van", "car")


def test_a_concept_with_no_link_is_a_node(read):
    graph = read(PREFIXES + "<jazz> skos:broader <music> . <chess> a skos:Concept .")
    assert (set(graph.names), graph.edge_count) == ({"jazz", "music", "chess"}, 1)


@pytest.mark.parametrize("relation", ["skos:broader", "<cites>"])
def test_a_stray_subclass_link_does_not_hide_the_rest(read, relation):
    text = PREFIXES + "<Topic> rdfs:subClassOf skos:Concept .\n"
    text += "".join(f"<n{at}> {relation} <n{at // 2}> .\n" for at in range(1, 9))
    word = relation.strip("<>").removeprefix("skos:")
    with pytest.raises(he.InputError, match=rf'relations="{word}"` \(8 links'):
        read(text)
    assert read(text, relations=word).edge_count == 8


def test_xml_that_is_cut_short_is_refused(read):
    text = XML.format('<!ENTITY x "urn:x#">')
    assert edges_of(read(text)) == {("urn:x#van", "urn:x#car"), ("urn:x#cab", "urn:x#car")}
    for length in range(text.index("<rdfs:Class"), len(text)):
        with pytest.raises(he.InputError, match="as RDF"):
            read(text[:length])


def test_nested_entities_are_refused_if_used_and_else_never_expanded(read):
    nested = '<!ENTITY e0 "0123456789">' + "".join(
        f'<!ENTITY e{level + 1} "' + f"&e{level};" * 10 + '">' for level in range(7)
    )
    with pytest.raises(he.InputError, match="amplification"):
        read(XML.format(nested + '<!ENTITY x "&e7;">'))
    assert read(XML.format(nested + '<!ENTITY x "urn:x#">')).edge_count == 2
