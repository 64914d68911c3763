import bz2
import gzip
import io
import json
import lzma
import sys
import zipfile
from functools import partial

import networkx as nx
import pandas as pd
import pytest

import hypembed as he
from hypembed.readers import source
from tests.helpers import edges_of
from tests.readers.helpers import read_saved, weights_of

EDGES = {("007", "7"): 2.0, ("New York", "7"): 0.5, ("7", "é"): 1e-5}
NETWORK = nx.DiGraph([(*ends, {"weight": weight}) for ends, weight in EDGES.items()])
WRITTEN = {
    "gml": "\n".join(nx.generate_gml(NETWORK)),
    "graphml": "\n".join(nx.generate_graphml(NETWORK)),
    "pajek": "\n".join(nx.generate_pajek(NETWORK)),
    "node-link": json.dumps(nx.readwrite.json_graph.node_link_data(NETWORK), indent=1),
}
MATRIX = "%%MatrixMarket matrix coordinate real general\n% a note\n4 4 2\n1 2 0.5\n3 2 2\n"
NEWICK = "((dog_1:1,007:0.5)pet:2,'New York':3);\n"
NEXUS = """#NEXUS
begin taxa; dimensions ntax=3; [a note] taxlabels dog_1 007 'New York'; end;
begin trees; translate 1 dog_1, 2 007, 3 'New York';
tree one = [&R] ((1:1,2:0.5)pet:2,3:3);
end;
"""
BRANCHES = {("dog_1", "pet"): 1, ("007", "pet"): 0.5, ("pet", "inner1"): 2}
BRANCHES[("New York", "inner1")] = 3
OBO = """format-version: 1.2

[Term]
id: X:1
name: thing
[Term]
id: X:2
name: dog
is_a: X:1 ! thing

[Term]
id: X:3
name: tail
relationship: part_of X:2

[Term]
id: X:4
is_obsolete: true
"""


@pytest.fixture
def read(tmp_path):
    return partial(read_saved, tmp_path)


@pytest.fixture
def extras():
    pytest.importorskip("dendropy")
    pytest.importorskip("obonet")


def as_windows_saves(text):
    return "\ufeff" + text.replace("\n", " \r\n\r\n")


@pytest.mark.parametrize("save", [str, as_windows_saves])
@pytest.mark.parametrize("kind", WRITTEN)
def test_networks_are_known_by_their_content(read, kind, save):
    graph = read(save(WRITTEN[kind]), "no-suffix")
    assert (graph.read_as.format, graph.directed, weights_of(graph)) == (kind, True, EDGES)


def test_gml_keeps_what_networkx_alone_would_lose(read):
    text = """graph [ node [ id 0 label 007 ] node [ id 1 label 7 ] node [ id 2 label 7 ]
        edge [ source 0 target 1 value 1e-5 ] edge [ source 1 target 0 value 1e-5 ] ]"""
    with pytest.warns(he.HypembedWarning, match="labels repeat"):
        graph = read(text)
    assert (graph.names, graph.repeats_merged) == (("007", "7", "7~2"), 1)
    assert graph.strengths.tolist() == [2e-5, 2e-5]
    assert read(text, node_names="id").names == ("0", "1", "2")
    assert read(text, node_names="id", columns="source,target").weights is None
    with pytest.raises(he.InputError, match=r"`node_names` one of \['id', 'label'\]"):
        read(text, node_names="title")


def test_d3_links_give_positions_or_names(read):
    nodes = [{"name": "a"}, {"name": "b"}, {"name": "c"}]
    for link in ({"source": 2, "target": 0}, {"source": "c", "target": "a"}):
        text = json.dumps({"nodes": nodes, "links": [link]})
        assert edges_of(read(text, directed=True)) == {("c", "a")}
        assert not read(text).directed


def test_pajek_mixes_arcs_edges_and_lists(read):
    text = '*Vertices 4\n1 "a b"\n2 c\n*Arcs\n1 2\n*Edges\n2 3\n*Arcslist\n4 1 2\n'
    expected = {("a b", "c"), ("c", "3"), ("3", "c"), ("4", "a b"), ("4", "c")}
    assert edges_of(read(text)) == expected
    assert edges_of(read("*vertices 2\n*matrix\n0 1\n0 0\n")) == {("1", "2")}


@pytest.mark.parametrize("save", [str, as_windows_saves])
def test_matrix_market_counts_from_one_and_keeps_empty_rows(read, save):
    graph = read(save(MATRIX).replace("\r\n\r\n", "\r\n", 3))
    assert (graph.names, graph.directed) == (("1", "2", "3", "4"), True)
    assert weights_of(graph) == {("1", "2"): 0.5, ("3", "2"): 2}


def test_a_symmetric_pattern_is_undirected_and_the_suffix_decides_nothing(read):
    graph = read("%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n2 1\n3 1\n")
    assert (graph.directed, graph.edge_count, graph.weights) == (False, 2, None)
    assert read("2 1\n3 1\n", "bare.mtx").read_as.format == "edge-list"


@pytest.mark.parametrize("text", [NEWICK, NEXUS, as_windows_saves(NEXUS)])
def test_branches_run_from_child_to_parent_and_are_lengths(read, extras, text):
    graph = read(text, directed=True)
    assert (weights_of(graph), graph.weights) == (BRANCHES, "length")


def test_support_values_are_no_names_and_depth_is_no_limit(read, extras):
    assert read("((a,b)95,(c,A)95);").names == ("a", "b", "c", "A", "inner1", "inner2", "inner3")
    ladder = "(" * 1500 + "x" + "".join(f",n{level})" for level in range(1500)) + ";"
    assert read(ladder, "ladder.nwk").edge_count == 3000


def test_a_nexus_file_that_is_cut_short_is_refused(read, extras):
    for length in range(len("#NEXUS"), NEXUS.index("3:3"), 3):
        with pytest.raises(he.InputError, match=r"cannot read|holds no tree"):
            read(NEXUS[:length])


def test_an_ontology_gives_the_relations_that_are_asked_for(read, extras):
    assert (read(OBO).names, edges_of(read(OBO))) == (("X:1", "X:2", "X:3"), {("X:2", "X:1")})
    both = read(OBO, relations="is_a,part_of", node_names="name")
    assert edges_of(both) == {("dog", "thing"), ("tail", "dog")}


@pytest.mark.parametrize(("text", "library"), [(NEWICK, "dendropy"), (OBO, "obonet")])
def test_a_missing_extra_is_reported_with_its_command(read, monkeypatch, text, library):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(he.InputError, match=rf'needs {library}: run pip install ".\[formats\]"'):
        read(text)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (MATRIX.replace("0.5", "0,5"), {}, "line 4: '0,5' has no place"),
        (MATRIX.replace("0.5", "1-2"), {}, "line 4: '1-2' has no place"),
        (MATRIX.replace("0.5", "1.5.5"), {}, r"line 4: '1\.5\.5' has no place"),
        ("*Vertices 3\n*Matrix\n0 1 0\n1 0\n0 1 0\n", {}, "line 4: .* write 3 numbers"),
        ("*Vertices 3\n*Matrix\n0 1 0\n1 0 1\n", {}, "has 2 rows: write 3"),
        ("(a,b);\n(a,c);", {}, "holds several trees"),
        (MATRIX.replace("4 4 2", "4 4 9000000000"), {}, "fewer lines than the entries"),
        (MATRIX.replace("4 4", "4 5"), {}, "must be square"),
        (MATRIX.replace("4 4", "900000000 900000000"), {}, "the limit is 100,000,000"),
        ("*Vertices 900000000\n", {}, "the limit is 100,000,000"),
        ("*Vertices 2\n*Edges\n1 3\n", {}, "line 3: '1 3' does not fit"),
        ("*Vertices 2\n*Egdes\n1 2\n", {}, "line 2: .* opens no known section"),
        (WRITTEN["gml"][:-9], {}, "as GML"),
        (WRITTEN["graphml"][:-9], {}, "as GraphML"),
        ('{"elements": []}', {}, "is not node-link JSON"),
        ('{"nodes": [{"id": 1}], "links": [{"source": 1, "target": 2}]}', {}, "lists 1 nodes"),
        ("(a:1,b);", {}, "above 'b' has no length"),
        (OBO, {"relations": "has_part"}, r"`relations` some of \['is_a', 'part_of'\]"),
        ("a b\n", {"format": "gml"}, "as GML"),
        ("a b\n", {"format": "xlsx"}, "unknown format"),
        ("é b\n".encode("cp1252"), {}, "not UTF-8 text: .* `encoding`"),
        ("a b\n", {"encoding": "klingon"}, "unknown encoding"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(read, extras, text, options, message):
    with pytest.raises(he.InputError, match=message):
        read(text, **options)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_read_when_named(read, encoding):
    assert read("é b\n".encode(encoding), encoding=encoding).names == ("é", "b")


def zipped(content, *others):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        for name in ("edges.txt", "__MACOSX/._edges.txt", *others):
            file.writestr(name, content)
    return archive.getvalue()


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress, zipped])
def test_standard_input_may_be_compressed(run, monkeypatch, pack):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(pack(b"a,b\nb,c\n"))))
    outcome = run("info", "-", "--json")
    assert (outcome.json["nodes"], outcome.json["edges"]) == (3, 2)
    assert outcome.err.startswith("standard input: edge-list, separator comma")


def test_archives_that_hold_too_much_are_refused(read, monkeypatch):
    with pytest.raises(he.InputError, match="holds 2 files"):
        read(zipped(b"a b\n", "nodes.txt"))
    with pytest.raises(he.InputError, match="is a spreadsheet"):
        read(zipped(b"", "xl/workbook.xml"))
    monkeypatch.setattr(source, "_BYTES_AT_ANY_EXPANSION", 1000)
    with pytest.raises(he.InputError, match="more than 500 times its size"):
        read(bz2.compress(b"a b\n" * 20_000))
    monkeypatch.setattr(source, "MOST_BYTES", 3)
    with pytest.raises(he.InputError, match="holds more than"):
        read("a b\n")


ROWS = [(*ends, weight) for ends, weight in EDGES.items()]


@pytest.mark.parametrize("titles", [None, ["source", "target", "weight"], ["u", "v", "score"]])
@pytest.mark.parametrize("options", [{}, {"index": False}, {"sep": ";", "decimal": ","}])
def test_a_data_frame_and_the_files_that_it_writes(read, titles, options):
    frame = pd.DataFrame(ROWS, columns=titles)
    assert weights_of(he.read_graph(frame, directed=True)) == EDGES
    assert weights_of(read(frame.to_csv(**options), directed=True)) == EDGES


def test_untitled_frames_of_numbers_are_in_doubt_until_an_option_settles_it(read):
    frame, edges = pd.DataFrame([(2, 3), (3, 1), (1, 2)]), {("1", "2"), ("2", "3"), ("3", "1")}
    assert edges_of(read(frame.to_csv(), directed=True)) == edges
    for left_out, doubt, option in [
        ("index", "pandas writes such a header", {"header": True}),
        ("header", '`columns="2,3"`', {"columns": "2,3"}),
    ]:
        text = frame.to_csv(**{left_out: False})
        with pytest.raises(he.InputError, match=doubt):
            read(text)
        assert edges_of(read(text, directed=True, **option)) == edges


def test_a_frame_keeps_its_ids_and_a_root_lacks_a_parent():
    frame = pd.DataFrame({"parent": [None, 10, 10], "child": [10, 11, 12]})
    graph = he.read_graph(frame, directed=True)
    assert (list(map(repr, graph.names)), edges_of(graph)) == (
        ["10", "11", "12"],
        {(11, 10), (12, 10)},
    )
    with pytest.raises(he.InputError, match="keep_default_na=False"):
        he.read_graph(pd.read_csv(io.StringIO("u,v\nNA,b\nb,c\nc,b\n")))


def test_an_edge_list_that_networkx_wrote(read):
    graph = nx.relabel_nodes(NETWORK, {"New York": "NY"})
    assert weights_of(read("\n".join(nx.generate_edgelist(graph)), directed=True)) == weights_of(
        he.read_graph(graph)
    )
    assert edges_of(read("a b {}\nb c {}\n", directed=True)) == {("a", "b"), ("b", "c")}
