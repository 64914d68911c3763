import gzip
from functools import partial
from itertools import pairwise

import pytest

import hypembed as he
from hypembed.readers.writing import write_edge_list
from tests.helpers import AWKWARD_NAMES, edges_of
from tests.readers.helpers import read_saved, weights_of

CLEAN = {("dog", "animal"): 2.0, ("cat", "animal"): 0.5, ("animal", "thing"): 1.0}
ROWS = "dog|animal|2\ncat|animal|0.5\nanimal|thing|1\n"


@pytest.fixture
def read(tmp_path):
    return partial(read_saved, tmp_path, directed=True)


@pytest.mark.parametrize("separator", ["\t", ",", ";", " ", "   ", ", ", "|"])
@pytest.mark.parametrize(
    "text",
    [
        ROWS,
        ROWS.rstrip(),
        ROWS.replace("\n", "\r\n"),
        ROWS.replace("\n", "\r"),
        ROWS.replace("\n", "\n\n"),
        ROWS.replace("\n", "|\n||\n"),
        ROWS.replace("dog", '"dog"'),
        "\ufeff" + ROWS,
        "# made by hand, in 2020; really\n% twice\n" + ROWS,
        "child|parent|weight\n" + ROWS,
        "\ufeffSOURCE|Target|Weight\n" + ROWS,
        "FromNodeId|ToNodeId|similarity\n" + ROWS,
        "this|that|score\n" + ROWS,
        "Animals\n\nsource|target|weight\n" + ROWS,
        "weight|parent|child\n2|animal|dog\n0.5|animal|cat\n1|thing|animal\n",
        "Source|Target|Type|id|weight\n"
        "dog|animal|Directed|0|2\ncat|animal|Directed|1|0.5\nanimal|thing|Directed|2|1\n",
    ],
)
def test_files_as_people_save_them(read, text, separator):
    assert weights_of(read(text.replace("|", separator))) == CLEAN


@pytest.mark.parametrize("separator", ["\t", ";", " ", "|"])
def test_decimal_commas(read, separator):
    text = "dog|animal|2,0\ncat|animal|0,5\nanimal|thing|1,0\n"
    assert weights_of(read(text.replace("|", separator))) == CLEAN


def test_a_data_frame_saved_with_its_index(read):
    assert edges_of(read(",source,target\n0,a,b\n1,b,c\n")) == {("a", "b"), ("b", "c")}


def test_gzip(read):
    assert weights_of(read(gzip.compress(ROWS.encode()), "edges.tsv.gz")) == CLEAN


def test_names_stay_text(read):
    pairs = list(pairwise(AWKWARD_NAMES))
    for separator in "\t,":
        assert list(read("\n".join(map(separator.join, pairs))).names) == AWKWARD_NAMES


def test_the_header_can_be_overridden(read):
    assert edges_of(read("child parent\na b\n")) == {("a", "b")}
    assert edges_of(read("child parent\na b\n", header=False)) == {("child", "parent"), ("a", "b")}
    assert edges_of(read("x y\na b\n", header=True)) == {("a", "b")}
    assert edges_of(read("x y\na b\n")) == {("x", "y"), ("a", "b")}


def test_columns_can_be_chosen(read):
    taxonomy = "id,name,parent_id\n1,animal,\n2,dog,1\n3,cat,1\n"
    assert edges_of(read(taxonomy, columns="ID,parent_id")) == {("2", "1"), ("3", "1")}
    assert weights_of(read("a isa b 2\nc isa b 3 old\n", columns=[3, 1, 4])) == {
        ("b", "a"): 2,
        ("b", "c"): 3,
    }
    for columns, message in [
        ("1,age", "no column 'age'"),
        ("1,1", "two different"),
        ("1,9", "3 columns, not 9"),
    ]:
        with pytest.raises(he.InputError, match=message):
            read(taxonomy, columns=columns)


def test_a_root_has_an_empty_parent(read):
    graph = read("child,parent\nanimal,\ndog,animal\nrock,\n")
    assert (graph.names, graph.edge_count, graph.loops_dropped) == (("animal", "dog", "rock"), 1, 0)


def test_a_bar_in_a_name_is_no_separator(read):
    assert read("sp|P1 g1\nsp|P2 g1\n").names == ("sp|P1", "g1", "sp|P2")


def test_the_first_column_is_the_query_unless_reversed(read):
    forward = read("dog animal\ncat animal\n")
    backward = read("animal dog\nanimal cat\n", reverse=True)
    assert edges_of(forward) == edges_of(backward) == {("dog", "animal"), ("cat", "animal")}


def test_what_a_weight_means(read):
    text = "a b 100\na c 0.5\nb a 3\n"
    strength, length, ignored = (
        read(text, directed=False, weights=meaning) for meaning in ("strength", "length", "ignore")
    )
    assert strength.edge_rows()[2].tolist() == [103, 0.5]
    assert length.edge_rows()[2].tolist() == [3, 0.5]
    assert (strength.lengths, length.strengths, ignored.weights) == (None, None, None)


def test_loops_and_repeats_are_counted_and_their_nodes_stay(read):
    graph = read("a a\nb b\nc c\na b\nb a\na b\n", directed=False)
    assert (graph.names, graph.edge_count, graph.weights) == (("a", "b", "c"), 1, None)
    assert (graph.loops_dropped, graph.repeats_merged) == (3, 2)


def test_a_later_column_of_numbers_is_the_weight_only_if_that_is_said(read):
    text = "source,target,travel_time\na,b,19\n"
    assert read(text).weights is None
    assert read(text, weights="length").lengths.tolist() == [19]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no edge"),
        ("source,target\n", "holds no edge"),
        ("a b\n\nc\nd e\n", "line 3: a node's name is empty"),
        ("a b\nNew York c\nd e\n", "line 2: expected 2 fields but found 3"),
        (
            "a b 1\nb c heavy\n",
            "line 2: the weight 'heavy' of the edge from 'b' to 'c' is not",
        ),
        ("a b 1\nb c -1\n", "line 2: the weight '-1' .* must be finite and above 0"),
        ("a b n/a\nb c 1\n", "line 1: the weight of .* is empty"),
        ("é,a\ne\u0301,a\n", "look the same"),
        ("a b,x\na\xa0b,y\n", "look the same"),
        ("a,b # note\n", "'b # note' could end in a comment"),
        ("child,parent\nb,a\nTotal,\n", "line 3: this row holds totals"),
        ("ann,bo\nbo,ANN.\n", "'ann' and 'ANN.' look the same"),
        ("a,2024-01-05\nb,2024-01-06\n", "cannot tell which of the columns"),
        ("a b inf\n", "line 1: the weight 'inf' .* must be finite"),
        ("a;b;1,234\n", "decimal comma or a thousands mark"),
        ("a;b;1.234,5\n", "has a thousands mark"),
        ("child,parent\na,\nb,\n", "no row has a parent"),
        ("a,b\n,c\n", "line 2: a node's name is empty"),
        ('a,b\n"c,d\ne,f\n', "line 2: the quotes do not pair up"),
        ("id,u,v\n1,10,20\n", "cannot tell which of the columns"),
        ("key,name,parent_id\n2,dog,1\n", "cannot tell which of the columns"),
        ("a b\n#_x c\n", "could be a comment or a name"),
        ("a b 1e308\na b 1e308\n", "could overflow"),
        ("a b 1 2\n", "cannot tell .* The first rows are .'a', 'b', '1', '2'."),
        ("a b\n#tag c\n", "line 2: '#tag c' could be a comment or a name"),
        ("a b\nb c\nstart end\nc d\n", "line 3: this looks like a header"),
        ("%%MatrixMarket matrix coordinate\n2 2 1\n1 2 1\n", "Matrix Market"),
        ("é b\n".encode("latin-1"), "not UTF-8"),
        ("a b\n".encode("utf-16-le"), "not UTF-8"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(read, text, message):
    with pytest.raises(he.InputError, match=message):
        read(text)


def test_missing_and_damaged_files(read, tmp_path):
    with pytest.raises(he.InputError, match=r"there is no file.*mammals"):
        he.read_graph("mamals")
    with pytest.raises(he.InputError, match="directory"):
        he.read_graph(tmp_path)
    with pytest.raises(he.InputError, match="whole, readable file"):
        read(gzip.compress(ROWS.encode())[:-12], "cut.gz")


@pytest.mark.parametrize("name", ["edges.tsv", "edges.csv.gz"])
def test_a_written_edge_list_reads_back(tmp_path, name):
    names = [*AWKWARD_NAMES, "#tag", 'a "b", c', "a\tb", "%"]
    rows = range(len(names))
    graph = he.Graph.from_rows(names, rows[1:], rows[:-1], [1 / 3] * 11, directed=True)
    write_edge_list(graph, tmp_path / name)
    assert weights_of(he.read_graph(tmp_path / name, directed=True)) == weights_of(graph)


@pytest.mark.parametrize(("title", "other"), [("class", "0"), ("y", "0"), ("label", "-1")])
def test_a_column_that_may_sort_the_links_drops_none_unasked(tmp_path, title, other):
    path = tmp_path / "signed.csv"
    path.write_text(f"source,target,{title}\na,b,1\nb,c,{other}\nc,d,1\n")
    with pytest.raises(he.InputError, match="may sort the links"):
        he.read_graph(path)
    assert he.read_graph(path, labelled=True).edge_count == 2
    assert he.read_graph(path, labelled=False, weights="ignore").edge_count == 3


def test_lengths_are_written_as_lengths(tmp_path):
    write_edge_list(he.read_graph([("a", "b", 2), ("b", "c", 3)], weights="length"), tmp_path / "g")
    assert he.read_graph(tmp_path / "g").lengths.tolist() == [2, 2, 3, 3]
