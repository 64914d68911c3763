"""Taxonomies, ontologies, triples and binary files, and the formats that are only named."""

import io
import json
import pickle
import tarfile
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import io as scipy_io
from scipy import sparse

import hypembed as he
from tests.helpers import edges_of
from tests.readers.helpers import read_saved, weights_of

NODES = "1\t|\t1\t|\tno rank\t|\n9\t|\t5\t|\tspecies\t|\n5\t|\t1\t|\tgenus\t|\n"
NAMES = (
    "1\t|\troot\t|\t\t|\tscientific name\t|\n5\t|\tCanis\t|\t\t|\tscientific name\t|\n"
    '9\t|\t"wolf\t|\t\t|\tcommon name\t|\n9\t|\tCanis lupus\t|\t\t|\tscientific name\t|\n'
)
TURTLE = """@prefix : <urn:x#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:dog a owl:Class ; rdfs:subClassOf :pet ; rdfs:label "chien"@fr, "the dog"@en, "Hund"@de .
:tail a owl:Class ; rdfs:subClassOf [ owl:onProperty :P5 ; owl:someValuesFrom :dog ] .
:old a owl:Class ; owl:deprecated true .
:P5 rdfs:label "part of" .
"""
GRAPHML = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns" xmlns:y="urn:y">{}</graphml>'


@pytest.fixture
def read(tmp_path):
    return partial(read_saved, tmp_path)


def saved(save):
    file = io.BytesIO()
    save(file)
    return file.getvalue()


def test_a_taxonomy_takes_its_labels_from_the_file_beside_it(read, tmp_path):
    bare = read(NODES, "nodes.dmp")
    assert (edges_of(bare), bare.loops_dropped) == ({("9", "5"), ("5", "1")}, 0)
    with pytest.raises(he.InputError, match=r"name nodes\.dmp"):
        read(NAMES, "names.dmp")
    assert read(NODES, "nodes.dmp").names.labels == ("root", "Canis lupus", "Canis")
    with tarfile.open(tmp_path / "dump.tar.gz", "w:gz") as archive:
        for name in ("names.dmp", "nodes.dmp"):
            archive.add(tmp_path / name, name)
    packed = he.read_graph(tmp_path / "dump.tar.gz", node_names="name")
    assert edges_of(packed) == {("Canis lupus", "Canis"), ("Canis", "root")}


@pytest.mark.parametrize("syntax", ["TURTLE", "N_TRIPLES", "RDF_XML", "JSON_LD"])
def test_an_ontology_gives_its_subclass_links_in_any_syntax(read, syntax):
    rdf = pytest.importorskip("pyoxigraph")
    text = rdf.serialize(
        rdf.parse(TURTLE, rdf.RdfFormat.TURTLE), None, getattr(rdf.RdfFormat, syntax)
    )
    graph = read(text)
    assert (graph.node_count, edges_of(graph)) == (3, {("urn:x#dog", "urn:x#pet")})
    assert graph.names.label(graph.names.row("urn:x#dog")) == "the dog"
    both = read(text, relations="is_a,part_of", node_names="label")
    assert edges_of(both) == {("the dog", "urn:x#pet"), ("urn:x#tail", "the dog")}


def test_rdf_without_classes(read):
    pytest.importorskip("pyoxigraph")
    facts = '<a> <knows> <b> .\n<b> <likes> <c> .\n<c> <age> "5" .\n'
    assert edges_of(read(facts)) == {("a", "b"), ("b", "c")}
    assert edges_of(read(facts, relations="likes")) == {("b", "c")}
    skos = "@prefix : <http://www.w3.org/2004/02/skos/core#> .\n<a> :broader <b>; :narrower <c> ."
    assert edges_of(read(skos)) == {("a", "b"), ("c", "a")}
    assert ("a", "_:1") in edges_of(read(facts + "<a> <knows> _:someone .\n"))
    with pytest.raises(he.InputError, match=r"no relation 'hates'.*\['knows', 'likes'\]"):
        read(facts, relations="hates")


def test_sif_and_adjacency_lists_hold_several_neighbours_a_row(read):
    sif = "a pp b c\nc pd d\nlone\n"
    graph = read(sif, "net.sif", directed=True)
    assert (graph.node_count, edges_of(graph)) == (5, {("a", "b"), ("a", "c"), ("c", "d")})
    assert read(sif, "net.sif", relations="pd").names == ("c", "d")
    assert read("from\tinteraction\tto\nNew York\tpp\tb\n", "net.sif").names == ("New York", "b")
    with pytest.raises(he.InputError, match="`header=True` if it is a title"):
        read("My own network\n" + sif, "net.sif")
    assert read("My own network\n" + sif, "net.sif", header=True).names == graph.names
    tree = nx.relabel_nodes(nx.balanced_tree(3, 2), str)
    listed = read(saved(partial(nx.write_adjlist, tree)), "tree.adjlist")
    assert edges_of(listed) == edges_of(he.read_graph(tree))


def test_parquet_is_read_as_a_table(read):
    pytest.importorskip("pyarrow")
    frame = pd.DataFrame({"weight": [0.5, 2], "target": [2, 3], "source": [1, 2]})
    assert weights_of(read(frame.to_parquet(), directed=True)) == {("1", "2"): 0.5, ("2", "3"): 2}


@pytest.mark.parametrize("layout", ["csr", "coo"])
def test_a_sparse_matrix_that_scipy_saved(read, layout):
    matrix = sparse.coo_array([[0, 2, 0], [0, 0, 0], [0, 1, 0]]).asformat(layout)
    content = saved(lambda file: sparse.save_npz(file, matrix))
    assert weights_of(read(content)) == {("0", "1"): 2, ("2", "1"): 1}


def test_gexf_of_any_version_may_mix_directions(read):
    text = """<gexf xmlns="http://gexf.net/1.3" version="1.3"><graph><nodes>
        <node id="0" label="a"/><node id="1" label="b"/><node id="2" label="c"/></nodes><edges>
        <edge id="0" source="0" target="1" type="directed" weight="2.5"/>
        <edge id="0" source="1" target="2"/></edges></graph></gexf>"""
    assert weights_of(read(text)) == {("a", "b"): 2.5, ("b", "c"): 1, ("c", "b"): 1}


def test_graphml_may_nest_and_carry_defaults_and_declare_its_encoding(read):
    def node(key, label, inner=""):
        shape = f"<y:Shape><y:NodeLabel>{label}</y:NodeLabel></y:Shape>"
        return f'<node id="{key}"><data key="g">{shape}</data>{inner}</node>'

    inner = node("n1::n0", "ann") + node("n1::n1", "bo") + '<edge source="n1::n0" target="n1::n1"/>'
    body = (
        '<key id="g" for="node" yfiles.type="nodegraphics"/>'
        '<key id="w" attr.name="weight" attr.type="double"><default>3</default></key>'
        f'<graph edgedefault="directed">{node("n0", "é")}'
        f"{node('n1', 'team', f'<graph>{inner}</graph>')}"
        '<edge source="n0" target="n1::n0"/></graph>'
    )
    declaration = '<?xml version="1.0" encoding="ISO-8859-1"?>'
    graph = read((declaration + GRAPHML.format(body)).encode("latin-1"))
    assert graph.names == ("é", "team", "ann", "bo")
    assert weights_of(graph) == {("é", "ann"): 3, ("ann", "bo"): 3}


def test_an_attribute_called_distance_is_a_length(read):
    network = nx.Graph([("a", "b", {"distance": 3.0})])
    assert read("\n".join(nx.generate_graphml(network))).lengths.tolist() == [3, 3]


def test_what_the_libraries_alone_would_refuse_or_misread(read):
    links = {"nodes": [{"id": "a"}, {"id": "b"}], "links": [{"source": 1, "target": 0}]}
    assert edges_of(read(json.dumps(links), directed=True)) == {("b", "a")}
    assert read('graph [\n node [ id 0 label "two\n lines" ]\n]').names == ("two lines",)
    signed = "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 +1.5e+00\n"
    assert weights_of(read(signed)) == {("1", "2"): 1.5}


def test_an_obo_id_ends_before_spaces_comments_and_qualifiers(read):
    pytest.importorskip("obonet")
    values = ["", "T:0  ! top", "T:0! top", 'T:0 {note="a {b}"}']
    graph = read("".join(f"[Term]\nid: T:{at}\nis_a: {one}\n" for at, one in enumerate(values)))
    assert (graph.node_count, edges_of(graph)) == (4, {(f"T:{at}", "T:0") for at in (1, 2, 3)})


@pytest.mark.parametrize(
    ("text", "inner"),
    [
        ("((a,b)0.98,(c,d)0.71);", ("inner1", "inner2", "inner3")),
        ("((a,b)98,(c,d)71)top;", ("top", "inner2", "inner3")),
        ("((a,b)98,(c,d)71)100;", ("inner1", "inner2", "inner3")),
    ],
)
def test_numbers_on_inner_nodes_are_support_values_or_ids(read, text, inner):
    pytest.importorskip("dendropy")
    assert read(text).names[4:] == inner
    assert f"){read(text, node_names='label').names[5]}," in text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("// made by hand\ndigraph G {\n a -> b;\n}\n", "is a Graphviz DOT file"),
        (saved(lambda file: scipy_io.savemat(file, {"A": np.eye(2)})), "is a MATLAB file"),
        (saved(lambda file: np.save(file, np.array([{}]))), "Object arrays cannot be loaded"),
        (pickle.dumps([(1, 2)]), "is a Python pickle"),
        ('<?xml version="1.0"?>\n<Ontology xmlns="urn:x"/>', "is OWL/XML"),
        ("Prefix(:=<urn:x#>)\nOntology()\n", "functional or Manchester"),
        ('<?xml version="1.0"?>\n<network/>', "is XML, but not"),
        ("<!DOCTYPE html>\n<html>", "is a web page"),
        ("c a note\np edge 2 1\ne 1 2\n", "is a DIMACS file"),
        ("*Vertices 99000000\n", "claims 99,000,000 nodes|memory"),
        ("(" * 5000 + "a);", "leaves 4,999 brackets open"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_a_refusal_names_what_the_file_is(read, content, message):
    with pytest.raises(he.InputError, match=message):
        read(content, "any.nwk")
