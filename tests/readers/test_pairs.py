"""A table of pairs is read by its own titles, or else as the graph's file was."""

import pandas as pd
import pytest

import hypembed as he
from hypembed.prediction.pairs import named_pairs, rows_of_pairs
from hypembed.prediction.tables import Link, write_links
from hypembed.support.names import Names

PLAIN, RATED = "a,b\nb,c\nc,d\n", "user,item\n1,2\n2,2\n2,1\n"
CITES = "year,citing,cited\n1,a,b\n2,b,c\n3,c,d\n"


@pytest.fixture
def file(tmp_path):
    def write(text, name="pairs.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("edges", "options", "pairs", "expected"),
    [
        (PLAIN, {}, "a,c\n", "a c"),
        (PLAIN, {"reverse": True}, "a,c\n", "c a"),
        (PLAIN, {"columns": "2,1"}, "a,c\n", "c a"),
        (PLAIN, {"reverse": True}, "child,parent\na,c\n", "a c"),
        (PLAIN, {"reverse": True}, "Parent;Child\nc;a\n", "a c"),
        (PLAIN, {"columns": "2,1"}, "note,target,source\nx,c,a\n", "a c"),
        (PLAIN, {"header": False}, "head\ttail\na\tc\n", "a c"),
        (CITES, {"columns": "2,3", "header": True}, "a,c\n", "a c"),
        (CITES, {"columns": "2,3", "header": True}, "9,a,c\n", "a c"),
        (CITES, {"columns": "2,3", "header": True}, "cited,citing\nc,a\n", "a c"),
        (CITES, {"columns": "citing,cited"}, "a,c\n", "a c"),
        (CITES, {"columns": "citing,cited", "reverse": True}, "cited,citing\nc,a\n", "c a"),
        (RATED, {"bipartite": True}, "item,user\n2,1\n", "user:1 item:2"),
        (RATED, {"bipartite": True}, "1,2\n", "user:1 item:2"),
        (RATED, {"bipartite": True, "reverse": True}, "item,user\n2,1\n", "item:2 user:1"),
        (RATED, {"bipartite": True}, "head,tail\nitem:2,user:1\n", "item:2 user:1"),
        ("user,item\nann,x\nbo,y\n", {"header": True}, "item,user\ny,ann\n", "ann y"),
    ],
)
def test_the_head_and_the_tail_are_found(file, edges, options, pairs, expected):
    graph = he.read_graph(file(edges, "graph.csv"), **options)
    assert named_pairs(file(pairs), graph) == [tuple(expected.split())]


def test_titles_that_the_graph_read_the_other_way_get_a_warning(file):
    graph = he.read_graph(file("source,target\n" + PLAIN, "graph.csv"), reverse=True)
    with pytest.warns(he.HypembedWarning, match="swap the two titles"):
        assert named_pairs(file("source,target\na,c\n"), graph) == [("a", "c")]


def test_a_record_or_nothing_stands_for_the_graph(file):
    record = he.read_graph(file(RATED, "graph.csv"), bipartite=True).record
    frame = pd.DataFrame({"item": [2, 2], "user": [1, 1]})
    assert named_pairs(frame, record) == [("user:1", "item:2")] * 2
    assert named_pairs(pd.DataFrame([[7, 8]]), None) == [(7, 8)]
    assert named_pairs(file("parent,child\nc,a\n"), None) == [("a", "c")]


@pytest.mark.parametrize("suffix", ["csv", "tsv"])
def test_a_written_list_reads_back(tmp_path, suffix):
    pairs = [("007", "SEPT2"), ("=1+1", "'007"), ("a, b", 'c "d"'), ("#tag", "NA"), ("7", "7")]
    links = [Link(*pair, None, None, head_label="x; y", reason="like 'z'") for pair in pairs]
    write_links(links, tmp_path / f"links.{suffix}", check=2)
    assert named_pairs(tmp_path / f"links.{suffix}", None) == pairs


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("head,tail\n", "holds no pair"),
        ("head,tail\na,b\nc,\n", "line 3"),
        ("when,who,whom\n1,2,3\n", "title them head and tail"),
    ],
)
def test_an_unclear_table_is_refused(file, text, message):
    with pytest.raises(he.InputError, match=message):
        named_pairs(file(text), None)


def test_an_unknown_name_has_no_row():
    assert rows_of_pairs([("b", "z"), ("a", "b")], Names.of("ab")).tolist() == [[1, -1], [0, 1]]
    with pytest.raises(he.InputError, match="name no node"):
        rows_of_pairs([("y", "z")], Names.of("ab"))
