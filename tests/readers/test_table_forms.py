"""Hierarchies as paths or levels, Neo4j's imports, data frames, Parquet, arrays and lists."""

import io
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import hypembed as he
from hypembed.graphs.hierarchy import says_hierarchy
from tests.helpers import edges_of
from tests.readers.helpers import read_saved, weights_of

PAIRS = [(0, 1), (1, 2), (2, 3), (3, 4)]
BIG = 2**53 + 1
PATHS = ["Art", "Art > Oil paint", "Art > Oil paint > Other", "Law > Other"]
FROM_PATHS = {(PATHS[1], "Art"), (PATHS[2], PATHS[1]), (PATHS[3], "Law")}


@pytest.fixture
def read(tmp_path):
    return partial(read_saved, tmp_path)


def as_parquet(**columns):
    file = io.BytesIO()
    parquet.write_table(pa.table(columns), file)
    return file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(PATHS),
        "\n".join(["Category", *PATHS[1:]]),
        "# version 3\n" + "\n".join(f"{key} - {path}" for key, path in enumerate(PATHS)),
        "key;topic\n" + "\n".join(f"{key};{path}" for key, path in enumerate(PATHS)),
        "Level 1,Level 2,Level 3\nArt,Oil paint,Other\nLaw,Other,\n",
        "id,L2,L1,L3\n1,Oil paint,Art,Other\n2,Other,Law,NA\n",
        "family\tgenus\tspecies\nArt\tOil paint\tOther\nLaw\tOther\t\n",
    ],
)
def test_paths_and_levels_are_hierarchies(read, text):
    graph = read(text)
    assert (edges_of(graph), graph.node_count, says_hierarchy(graph)) == (FROM_PATHS, 5, True)
    assert read(text, closure=True).edge_count == 4


def test_paths_in_a_frame_and_with_other_marks(read):
    assert edges_of(he.read_graph(pd.DataFrame({"topic": PATHS}))) == FROM_PATHS
    graph = read("id,path\n7,/usr/bin\n8,/usr/lib\n")
    assert edges_of(graph) == {("usr/bin", "usr"), ("usr/lib", "usr")}
    assert list(graph.names.labels) == ["usr", "bin", "lib"]


def test_paths_that_name_an_edges_ends_are_names(read):
    assert read("source,target\nA > B,A\nA > C,A\n").read_as.format == "edge-list"
    with pytest.raises(he.InputError, match=r'paths or edges.*`separator=">"`'):
        read("a > b\nb > c\n")
    with pytest.raises(he.InputError, match="whether 'product' is a level"):
        read("level1,level2,product\nA,B,pan\nA,C,pot\n")


def test_neo4j_says_which_columns_are_the_ends_and_what_they_number(read):
    graph = read("role,:END_ID(Film),:START_ID(Actor),:TYPE\nlead,1,1,IN\nextra,1,2,IN\n")
    assert (graph.bipartite, list(graph.names)) == (True, ["Actor:1", "Actor:2", "Film:1"])
    graph = read(":START_ID(P),since,:END_ID(P)\n1,x,2\n2,y,3\n", directed=True)
    assert edges_of(graph) == {("1", "2"), ("2", "3")}


@pytest.mark.parametrize("marker", ["\\N", "NULL", "NA", "nan"])
def test_a_null_among_numbers_is_no_node(read, marker):
    graph = read(f"from,to\n1,2\n2,{marker}\n{marker},9\n")
    assert (list(graph.names), graph.edge_count) == (["1", "2", "9"], 1)


def test_the_last_title_may_be_empty(read):
    assert read("id,parent,\n1,,\n2,1,checked\n3,1,\n").edge_count == 2


def test_what_a_file_says_of_itself_is_obeyed(read):
    assert read("from,to,Distance (km)\na,b,2\n").weights == "length"
    assert read("from,to,length\na,b,2\n", weights="strength").weights == "strength"
    graph = read("% asym positive\n1 2 5 1300000000\n2 1 7 1300000900\n")
    assert weights_of(graph) == {("1", "2"): 5, ("2", "1"): 7}
    assert graph.edge_times().tolist() == [1300000000, 1300000900]


def test_a_frames_index_may_hold_the_ends(read):
    frame = pd.DataFrame({"source": ["a", "b"], "target": ["b", "c"], "weight": [2, 3], "n": 7})
    for index in ["source", "target"], "source", "n":
        indexed = frame.set_index(index)
        for graph in (
            he.read_graph(indexed, directed=True),
            read(indexed.to_parquet(), directed=True),
        ):
            assert weights_of(graph) == {("a", "b"): 2, ("b", "c"): 3}


def test_a_number_and_its_text_are_one_node():
    graph = he.read_graph(pd.DataFrame({"source": [1, 2], "target": ["2", "3"]}))
    assert (graph.node_count, graph.edge_count) == (3, 2)


def test_parquet_keeps_its_ids(read):
    graph = read(as_parquet(source=[BIG, BIG + 1, BIG + 2], target=[None, BIG, BIG + 1]))
    assert (list(graph.names), graph.edge_count) == ([str(BIG + step) for step in range(3)], 2)
    assert list(read(as_parquet(source=["é".encode()], target=[b"x"])).names) == ["é", "x"]
    with pytest.raises(he.InputError, match="too large for floats"):
        he.read_graph(pd.DataFrame({"source": [1, 2], "target": [None, BIG + 2]}))


def test_a_faulty_parquet_file_is_refused_with_its_cause(read):
    with pytest.raises(he.InputError, match="lists or the like where names belong"):
        read(as_parquet(source=["a", "b"], target=[["b", "c"], ["c"]]))
    with pytest.raises(he.InputError, match="Parquet file that is cut short"):
        read(as_parquet(source=["a"], target=["b"])[:-20])


@pytest.mark.parametrize(
    "source", [PAIRS, np.array(PAIRS), np.array(PAIRS).T, np.array(PAIRS, float)]
)
def test_arrays_and_lists_of_edges(source):
    assert edges_of(he.read_graph(source, directed=True)) == set(PAIRS)


def test_edges_with_weights_or_in_a_file(read):
    graph = he.read_graph([("a", "b", 0.5), ("b", "c", 2)], directed=True)
    assert weights_of(graph) == {("a", "b"): 0.5, ("b", "c"): 2}
    np.save(file := io.BytesIO(), np.array(PAIRS).T)
    assert read(file.getvalue()).edge_count == 4
    assert he.read_graph(np.array(PAIRS), bipartite=True, format="edge-list").node_count == 8
    with pytest.raises(he.InputError, match="could list edges, or be a matrix"):
        he.read_graph(np.array(PAIRS), bipartite=True)
    with pytest.raises(he.InputError, match="no list of edges"):
        he.read_graph(["ab", "bc"])


def test_a_missing_first_level_is_asked_about(read):
    text = "level1,level2,level3\nNA,Canada,Quebec\nEU,France,\n"
    with pytest.raises(he.InputError, match=r'`root_parent="NA"`.*`root_parent=""`'):
        read(text)
    assert "NA > Canada > Quebec" in read(text, root_parent="").names
    assert "Canada > Quebec" in read(text, root_parent="NA").names
    with pytest.raises(he.InputError, match="first level is empty"):
        read("level1,level2\nEU,France\n,Spain\n")
