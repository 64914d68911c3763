"""What all readers share: the closure, the report, and reading again as for a model."""

import inspect
from dataclasses import fields

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hypembed as he
from hypembed.cli.options import NodeFlags, Reading
from hypembed.readers.base import ReadOptions
from tests.helpers import edges_of
from tests.readers.helpers import read_saved

PARENT_FIRST = "".join(f"n{(child - 1) // 2} n{child}\n" for child in range(1, 15))


@pytest.fixture
def edges(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "edges.txt").write_text(PARENT_FIRST)
    return "edges.txt"


@pytest.mark.filterwarnings("ignore:.*lie on cycles")
@given(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11)), min_size=1, max_size=25))
def test_the_closure_is_networkxs(pairs):
    graph = nx.DiGraph(pairs)
    expected = {(head, tail) for head, tail in nx.transitive_closure(graph).edges if head != tail}
    assert edges_of(he.read_graph(graph, closure=True)) == expected


@pytest.mark.slow
def test_what_is_no_hierarchy_is_not_closed_quietly():
    with pytest.warns(he.HypembedWarning, match="2 nodes lie on cycles"):
        he.read_graph(nx.DiGraph([(0, 1), (1, 0), (2, 0)]), closure=True)
    with pytest.raises(he.InputError, match="a closure has no weights"):
        he.read_graph(nx.DiGraph([(0, 1, {"weight": 2})]), closure=True)
    with pytest.raises(he.InputError, match="undirected, so it has no ancestors"):
        he.read_graph("karate", closure=True)
    with pytest.raises(he.InputError, match="at least 100,005,153 edges"):
        he.read_graph("tree:1,20000", closure=True)


def test_a_read_reports_what_it_took_under_the_names_of_the_options(run, tmp_path):
    text = "My animals\nid;Parent;Child;Count\n1;animal;dog;2\n2;animal;dog;1\n3;cat;cat;1\n"
    graph = read_saved(tmp_path, text)
    outcome = run("info", tmp_path / "edges.txt", "--json")
    assert outcome.err.endswith(
        "edge-list, separator semicolon, title on line 1, header, columns Child,Parent,Count, "
        "undirected, weights as strengths; 3 nodes, 1 edges (loops dropped: 1, repeats merged: 1)\n"
    )
    taken = outcome.json["read_as"]
    assert taken == graph.read_as.as_dict()
    options = {key: value for key, value in taken.items() if key not in ("title_lines", "given")}
    assert read_saved(tmp_path, text, **options).fingerprint == graph.fingerprint


def test_every_option_is_a_keyword_a_flag_and_a_part_of_the_report():
    _, *arguments = inspect.signature(he.read_graph).parameters
    of_nodes = [field.name for field in fields(NodeFlags)]
    assert arguments[: len(of_nodes)] == of_nodes
    keywords = arguments[len(of_nodes) :]
    assert keywords == [field.name for field in fields(ReadOptions)]
    assert keywords == [field.name for field in fields(Reading)]
    assert {field.name for field in fields(he.ReadAs)} == {*keywords, "title_lines", "given"}
    assert all(f"    {keyword}: " in he.read_graph.__doc__ for keyword in arguments)
    with pytest.raises(TypeError, match="unexpected keyword argument 'direct'"):
        he.read_graph("karate", direct=True)


def test_an_option_that_a_format_has_no_use_for_is_named():
    with pytest.warns(he.HypembedWarning, match="`separator` was ignored"):
        he.read_graph("karate", separator=",")


@pytest.mark.parametrize(
    ("flags", "queries"),
    [
        ([], 15),
        (["--directed"], 7),
        (["--directed", "--reverse"], 14),
        (["--directed", "--columns", "2,1"], 14),
        (["--reverse", "--closure"], 14),
    ],
)
def test_a_graph_given_with_a_model_is_read_as_the_models_was(run, edges, flags, queries):
    trained = run("embed", edges, *flags, "--epochs", 2, "--threads", 1, "--out", "m.npz", "--json")
    scored = run("evaluate", "m.npz", edges, "--json")
    assert (scored.json["queries"], scored.json["map"]) == (queries, trained.json["map"])
    assert "warning" not in scored.err
    assert he.evaluate(he.load("m.npz"), edges).map == trained.json["map"]
    # This refuses any graph but the one that was trained on.
    assert run("certify", "m.npz", edges, "--tuples", 100).status == 0


def test_a_constructed_tree_remembers_too(run, edges):
    run("tree", edges, "--directed", "--reverse", "--out", "m.npz")
    assert run("evaluate", "m.npz", edges, "--json").json["queries"] == 14


@pytest.mark.filterwarnings("default::hypembed.HypembedWarning")
def test_reading_otherwise_takes_an_option_and_is_never_silent(run, edges):
    graph = he.read_graph(edges, reverse=True, closure=True)
    he.save(he.fit(graph, "E2", epochs=2, threads=1), "m.npz")
    scored = run("evaluate", "m.npz", edges, "--no-closure")
    assert "14 edges" in scored.err
    assert "not the edges that the model was trained on" in scored.err
    assert "not the graph" in run("certify", "m.npz", edges, "--no-closure").err


def test_the_order_of_rows_cannot_change_a_sum_of_repeats():
    amounts = np.array([1e16, 1, 1, 1])
    sums = {
        he.Graph.from_rows("ab", [0] * 4, [1] * 4, np.roll(amounts, shift)).strengths[0]
        for shift in range(4)
    }
    assert len(sums) == 1
