"""A table is read by the rule, or refused with advice that can be copied and gives the graph."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hypembed as he
from hypembed.cli import app
from hypembed.cli.flags import flags_of, with_flags
from hypembed.readers import formats
from tests.readers.helpers import advice_in, read_saved

FLAGS = flags_of(app)
TREE = "2-1 3-1 4-2"
WORDS = "b-a c-a d-b"
HALF = ",a,b,c\na,0,,\nb,1,0,\nc,2,1,0\n"


def links_of(graph):
    heads, tails, _ = graph.edge_rows()
    pairs = zip(heads, tails, strict=True)
    return {frozenset(str(graph.names[row]) for row in pair) for pair in pairs}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "advice", "edges"),
    [
        ("drug,target,source\nb,a,x\nc,a,y\nd,b,x\n", {"columns": "drug,target"}, WORDS),
        ("user,friend,from,to\nb,a,3,7\nc,a,4,9\nd,b,3,9\n", {"columns": "user,friend"}, WORDS),
        ("gene,mate,apparent_kd\nb,a,1\nc,a,2\nd,b,2\n", {"columns": "gene,mate"}, WORDS),
        ("source,node1,node2\nx,2,1\nx,3,1\nx,4,2\n", {"columns": "node1,node2"}, TREE),
        ("key,title,up\n1,All,\n2,Art,1\n3,Law,1\n4,Oil,2\n", {"columns": "key,up"}, TREE),
        ("ab,cd,ef\nb,x,a\nc,y,a\nd,x,b\n", {"header": True, "columns": "ab,ef"}, WORDS),
        ("1,All,\n2,Art,1\n3,Law,1\n4,Oil,2\n", {"columns": "1,3"}, TREE),
        ("b is_a a\nc is_a a\nd is_a b\n", {"columns": "1,3"}, WORDS),
        ("b a likes\nc a likes\nd b knows\n", {"columns": "1,2"}, WORDS),
        ("2 x 1\n3 x 1\n4 y 2\n", {"columns": "1,3"}, TREE),
        ("2 7 1\n3 7 1\n4 8 2\n", {"columns": "1,3"}, TREE),
        ("2 7 1\n3 7 1\n4 8 2\n", {"columns": "1,2,3"}, "2-7 3-7 4-8"),
        ("0,12,11\n1,13,11\n2,14,12\n", {"columns": "2,3"}, "12-11 13-11 14-12"),
        ("3\n2 1 5\n3 1 6\n4 2 5\n", {"weights": "ignore"}, TREE),
        ("1600000000 2 1\n1600000900 3 1\n1600001000 4 2\n", {"time": "1"}, TREE),
        ("b a 0\nc a 40\nd b 9000\n", {"time": "3"}, WORDS),
        ("4 3\n2 1\n3 1\n4 2\n", {"header": True}, TREE),
        ("4 3\n2 1\n3 1\n4 2\n", {"header": False}, f"4-3 {TREE}"),
        ("0,1\n2,1\n3,1\n4,2\n", {"header": True}, TREE),
        ("worker,chief\na,\nb,a\nc,a\nd,b\n", {"header": True}, WORDS),
        ("start,end\nmiddle,end\n", {"header": False}, "start-end middle-end"),
        ("id,parent\n1,0\n2,1\n3,1\n4,2\n", {"root_parent": "0"}, TREE),
        ("id,parent\n1,0\n2,1\n3,1\n4,2\n", {"root_parent": ""}, f"1-0 {TREE}"),
        ("from,to\nb,a\nc,a\nd,b\nNA,c\n", {"root_parent": "NA"}, WORDS),
        ("child,parent\nUS,NA\nNY,US\n", {"root_parent": ""}, "US-NA NY-US"),
        ("from,to\nb,a\nc,a\nd,b\nd,\n", {"root_parent": ""}, WORDS),
        ("Bo,ann\nann,bo\n", {"node_names": "exact"}, "Bo-ann ann-bo"),
        ("2 1\n#3 4\n3 1\n4 2\n", {"comments": "#"}, TREE),
        ("2 1\n#3 4\n3 1\n4 2\n", {"comments": "none"}, f"#3-4 {TREE}"),
        ("2 1 1\n3 1 2\n4 2 1\n4 3 0\n", {"drop_zero_weights": True}, TREE),
        ("to,from,w\nc,d,\na,b,1\na,c,2\nb,d,1\n", {"drop_zero_weights": True}, WORDS),
        ("user,item\n1,2\n2,3\n", {"bipartite": True}, "user:1-item:2 user:2-item:3"),
        ("user,item\n1,2\n2,3\n", {"bipartite": False}, "1-2 2-3"),
        (":START_ID,:END_ID\n1,1\n2,1\n", {"bipartite": True}, "start:1-end:1 start:2-end:1"),
        ("from,to,Type\nb,a,Directed\nc,a,Undirected\nd,b,Directed\n", {"directed": False}, WORDS),
        ("a b c\nb d\nc\nd\n", {"format": "adjacency-list"}, "a-b a-c b-d"),
        ("a/b\na/c\n", {"format": "paths"}, "a/b-a a/c-a"),
        ("2 1\t5\n3 1\t6\n4 2\t5\n", {"separator": "space"}, TREE),
    ],
)
def test_advice_gives_the_graph_and_its_counts(tmp_path, text, advice, edges):
    with pytest.raises(he.InputError) as refusal:
        read_saved(tmp_path, text)
    offered = advice_in(refusal.value)
    for options, counts in offered:
        graph = read_saved(tmp_path, text, **options)
        assert (graph.node_count, graph.edge_count) == counts
    assert advice in [options for options, _ in offered]
    expected = {frozenset(edge.split("-")) for edge in edges.split()}
    assert links_of(read_saved(tmp_path, text, **advice)) == expected


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "flags", "edges"),
    [
        ("ab,c d,ef\nb,a,x\nc,a,y\nd,b,x\n", "--header --columns 'ab,c d'", 3),
        ("child,parent\nUS,NA\nNY,US\n", "--root-parent ''", 2),
        ("a,b,5,1400000000\nb,c,-2,1400000900\n", "--time 4 --weights ignore", 2),
        ("user,item\n1,2\n2,3\n", "--no-bipartite", 2),
        (HALF, "--format distances", 3),
    ],
)
def test_advice_can_be_copied_into_a_shell(run, tmp_path, text, flags, edges):
    (path := tmp_path / "edges.txt").write_text(text)
    asked = run("info", path).err
    assert flags in asked
    assert "`" not in asked
    settled = run("info", path, *shlex.split(flags), "--json")
    assert settled.json["edges"] == edges
    assert "warning" not in settled.err


def test_advice_for_a_large_file_is_tried_on_its_start(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "_BYTES_TRIED", 14)
    with pytest.raises(he.InputError, match=r"\(3 nodes, 2 edges\).*counts are of the first rows"):
        read_saved(tmp_path, "b is_a a\nc is_a a\nd is_a b\n")


# Titles for a pair of ends, and for other columns with what each holds.
ENDS = ["source target", "from to", "drug target", "user friend", "gene partner", "Gene_A Gene_B"]
ENDS += ["citing cited", "child parent", "employee manager"]
OTHERS = {
    "source": "database",
    "origin": "database",
    "head_office": "database",
    "transparent": "database",
    "type": "database",
    "note": "note",
    "from to": "year",
    "start end": "year",
    "apparent_kd": "fraction",
    "target_score": "fraction",
    "parental_age": "small",
    "rank": "small",
    "edge_id": "count",
}


def random_table(generator):
    """A frame that holds a connected graph among other columns, and that graph's links."""
    nodes = int(generator.integers(8, 20))
    pairs = [(node, generator.integers(node)) for node in range(1, nodes)]
    pairs += [generator.choice(nodes, 2, replace=False) for _ in range(generator.integers(6))]
    spelling = generator.choice(["{}", "n{}", "00{}"])
    ends = [[spelling.format(100 + node) for node in end] for end in zip(*pairs, strict=True)]
    columns = dict(zip(generator.choice(ENDS).split(), ends, strict=True))
    contents = {
        "database": lambda: generator.choice(["BioGRID", "IntAct", "MINT"], len(pairs)),
        "note": lambda: [f"see page {row}" for row in range(len(pairs))],
        "year": lambda: generator.integers(1990, 2020, len(pairs)),
        "fraction": lambda: generator.uniform(0.1, 0.9, len(pairs)).round(4),
        "small": lambda: generator.integers(2, 60, len(pairs)),
        "count": lambda: range(len(pairs)),
    }
    for titles in generator.choice(list(OTHERS), generator.integers(4), replace=False):
        if columns.keys().isdisjoint(titles.split()):
            columns |= {title: contents[OTHERS[titles]]() for title in titles.split()}
    frame = pd.DataFrame(columns)[list(generator.permutation(list(columns)))]
    return frame, set(map(frozenset, zip(*ends, strict=True)))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*looks like times, and was left out")
@pytest.mark.parametrize("form", ["frame", "text", "untitled"])
def test_a_known_graph_among_other_columns_is_read_or_advised(tmp_path, form):
    generator, path, outcomes = np.random.default_rng(0), tmp_path / "edges", []
    for _ in range(40):
        frame, links = random_table(generator)
        if form == "untitled" and frame.shape[1] == 3:
            continue  # Two names and a number are read as such, unless the cells speak against it.
        frame.to_csv(path, sep=generator.choice(list(",;\t")), index=False, header=form == "text")
        source = frame if form == "frame" else path
        try:
            graphs = [he.read_graph(source)]
            outcomes.append("read")
        except he.InputError as refusal:
            graphs = (he.read_graph(source, **options) for options, _ in advice_in(refusal))
            outcomes.append("refused")
        assert links in map(links_of, graphs), f"{outcomes[-1]}:\n{frame}"
    assert min(map(outcomes.count, ["read", "refused"])) > 3


def test_every_argument_that_a_reader_names_is_a_flag():
    named = set()
    for path in (Path(he.__file__).parent / "readers").rglob("*.py"):
        named.update(re.findall(r"`[a-z_]+=[^`]+`", path.read_text(encoding="utf-8")))
    assert len(named) > 10
    assert [argument for argument in named if with_flags(argument, FLAGS) == argument] == []
