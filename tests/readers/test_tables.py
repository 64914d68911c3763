"""Which columns of a table are read, and that every option a message suggests gives the graph."""

import io
from functools import partial

import pandas as pd
import pytest

import hypembed as he
from hypembed.readers.writing import write_edge_list
from tests.helpers import edges_of
from tests.readers.helpers import read_saved, weights_of

TREE = {("b", "a"), ("c", "a"), ("d", "b")}
NUMBERED = {("2", "1"), ("3", "1"), ("4", "2")}
STAR = {("2", "1"), ("3", "1")}
TRIPLES = "b is_a a\nc is_a a\nd is_a b\nd eats e\n"


@pytest.fixture
def read(tmp_path):
    return partial(read_saved, tmp_path, directed=True)


def assert_is(graph, edges):
    assert (edges_of(graph), set(graph.names)) == (edges, {end for edge in edges for end in edge})


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ("chief,name\n,a\na,b\na,c\nb,d\n", TREE),
        ("source\ttarget\nb\ta\na\t\nc\ta\nd\tb\n", TREE),
        ("a,\nb,a\nc,a\nd,b\n", TREE),
        ("employee,manager\nb,a\nc,a\nd,b\n", TREE),
        ("child,parent\nall of it,\nb,all of it\n", {("b", "all of it")}),
        ("id,parent_id\n1,\n2,1.0\n3,1.0\n4,2.0\n", NUMBERED),
        ("staff_no,name,manager_no\n1,Al,1\n2,Bo,1\n3,Cy,1\n4,Di,2\n", NUMBERED),
        ("name,topic_id,parent_topic_id\nAll,1,\nArt,2,1\nLaw,3,1\nOil,4,2\n", NUMBERED),
        ("```csv\nchild,parent\nb,a\nc,a\nd,b\n```\n", TREE),
        ("1 -1\n2 1\n3 1\n4 2\n", NUMBERED),
        ("id,parent\n1,NULL\n2,1\n3,1\n4,2\n", NUMBERED),
        ("#Row\tID A\tID B\n7\t2\t1\n8\t3\t1\n9\t4\t2\n", NUMBERED),
        ("u,v\n2,1\n3,1\n4,2\n", NUMBERED),
        ("3\n2 1\n3 1\n4 2\n", NUMBERED),
        ("#source\ttarget\nb\ta\nc\ta\nd\tb\n", TREE),
        ("# source, target, kind, note\nb,a,x,y\nc,a,x,y\nd,b,x,y\n", TREE),
        ("# parent child\nb a\nc a\nd b\n", TREE),
        ("Gene_A,kind,Gene_B,note\nb,x,a,y\nc,x,a,y\nd,x,b,y\n", TREE),
        ("object,predicate,subject\na,is_a,b\na,is_a,c\nb,is_a,d\n", TREE),
        ("thing,relation,other\nb,is_a,a\nc,is_a,a\nd,is_a,b\n", TREE),
        ("(0, 0) (0, 1) {}\n(0, 1) (1, 1) {}\n", {("(0, 0)", "(0, 1)"), ("(0, 1)", "(1, 1)")}),
        (
            "section,under\n1.1,1\n1.2,1\n1.1.1,1.1\n",
            {("1.1", "1"), ("1.2", "1"), ("1.1.1", "1.1")},
        ),
    ],
)
def test_titles_or_content_settle_the_columns(read, text, edges):
    graph = read(text, header=text.startswith("section") or None)
    assert_is(graph, edges)
    assert graph.weights is None


def test_a_score_among_other_numbers_is_the_weight(read):
    graph = read("#node1\tnode2\tfusion\ttotal_score\na\tb\t0\t0.75\n")
    assert weights_of(graph) == {("a", "b"): 0.75}


def test_a_matrix_whose_sides_are_named_differently_needs_an_option(read):
    text = ",V1,V2,V3\n1,0,0,0\n2,1,0,0\n3,1,0,0\n"
    with pytest.raises(he.InputError, match="bipartite=False"):
        read(text)
    assert_is(read(text, bipartite=False), STAR)


def test_a_root_needs_no_weight(read):
    assert_is(read("id,parent,length\n1,-1,0\n2,1,1\n3,1,2\n4,2,1\n"), NUMBERED)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("source,weight\na,2\nb,3\n", {}, "cannot tell which"),
        ("plant,height,width\na,0.5,1.5\nb,0.75,2.5\n", {}, "cannot tell which"),
        (",x,y,z\nant,1,2,3\nbee,4,5,6\n", {}, 'format="matrix"'),
        ("source,target\na,b\nb,c\nb,\n", {}, "line 4: a node's name is empty"),
        ("source,target,w\na,b,1\nb,a,2\nTotal,,3\n", {}, "line 4: this row holds totals"),
        (",a,b,c\na,0,1,?\nb,1,0,0\nc,0,0,0\n", {}, r"line 2: '\?' in column 'c' is not a number"),
        (",A,B,C\na,0,1,0\nb,1,0,0\nc,0,0,0\n", {}, "named differently"),
        ("source,type,weight\na,x,1\n", {}, "cannot tell which"),
        ("1 0 1\n0 1 1\n1 1 0\n0 0 1\n", {}, 'format="matrix"'),
        (TRIPLES, {"relations": "isa"}, r"no relation 'isa'.*\['eats', 'is_a'\]"),
        ("a b\nb c\n", {"relations": "is_a"}, "which column holds the relations"),
        ("0,1,1\n1,0,0\n1,0\n", {"format": "matrix"}, "line 3: expected 3"),
    ],
)
def test_what_is_no_graph_is_refused(read, text, options, message):
    with pytest.raises(he.InputError, match=message):
        read(text, **options)


@pytest.mark.parametrize("header", ["", "head relation tail\n"])
def test_relations_choose_among_triples(read, header):
    assert_is(read(header + TRIPLES, columns=None if header else "1,3"), TREE | {("d", "e")})
    assert_is(read(header + TRIPLES, relations="is_a"), TREE)
    frame = pd.read_csv(io.StringIO("s p o\n" + TRIPLES), sep=" ")
    assert_is(he.read_graph(frame, directed=True, relations="is_a"), TREE)


def test_a_frame_of_measurements_is_no_edge_list():
    with pytest.raises(he.InputError, match="measurements"):
        he.read_graph(pd.DataFrame({"x": [0.5, 1.5, 2.5], "y": [1.5, 2.5, 0.5]}))


MATRIX = pd.DataFrame(
    [[0, 2, 0, 0], [0, 0, 1, 0], [0, 0, 0, 3], [1, 0, 0, 0]], list("abcd"), list("abcd")
)
ARCS = {("a", "b"): 2, ("b", "c"): 1, ("c", "d"): 3, ("d", "a"): 1}


@pytest.mark.parametrize(
    "text",
    [
        MATRIX.to_csv(),
        MATRIX.to_csv(index=False),
        MATRIX.to_csv(header=False),
        MATRIX.to_csv(index_label="node", sep="\t"),
        MATRIX.to_csv(index_label=False, sep=" "),
        MATRIX.iloc[::-1].astype(float).to_csv(sep=";", decimal=","),
        MATRIX.to_csv().replace("0", ""),
    ],
)
def test_an_adjacency_matrix_as_pandas_and_r_write_it(tmp_path, text):
    graph = read_saved(tmp_path, text)
    assert (graph.read_as.format, graph.directed, weights_of(graph)) == ("matrix", True, ARCS)


def test_matrices_without_names_or_in_a_frame(tmp_path):
    bare = read_saved(tmp_path, "0 1 1\n1 0 0\n1 0 0\n")
    assert (bare.names, bare.directed, bare.edge_count) == (("0", "1", "2"), False, 2)
    numbered = pd.DataFrame(MATRIX.to_numpy()).to_csv(index=False)
    assert weights_of(read_saved(tmp_path, numbered))["2", "3"] == 3
    assert weights_of(he.read_graph(MATRIX.iloc[:, ::-1])) == ARCS


def test_a_written_csv_holds_no_formula_and_reads_back(tmp_path):
    names = ["=1+1", "@x", "-1", "'=2", "'tis", "007"]
    graph = he.Graph.from_rows(names, range(5), range(1, 6), directed=True)
    write_edge_list(graph, tmp_path / "edges.csv")
    cells = pd.read_csv(tmp_path / "edges.csv", dtype=str)
    assert cells.source.tolist() == ["'=1+1", "'@x", "-1", "''=2", "''tis"]
    assert edges_of(he.read_graph(tmp_path / "edges.csv", directed=True)) == edges_of(graph)
