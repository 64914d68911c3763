"""Reading and writing when each edge appeared."""

from datetime import UTC, datetime
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import hypembed as he
from hypembed.readers.reading import read_alike
from hypembed.readers.summary import describe
from hypembed.readers.writing import write_edge_list
from tests.readers.helpers import read_saved

DAYS = [datetime(2024, month, day, tzinfo=UTC).timestamp() for month, day in ((2, 1), (3, 15))]


@pytest.fixture
def read(tmp_path):
    return partial(read_saved, tmp_path)


def times_of(graph):
    assert (list(graph.names), graph.edge_count) == (["a", "b", "c"], 2)
    return graph.edge_times().tolist(), graph.time_unit


@pytest.mark.parametrize(
    "cells",
    [
        ("2024-02-01", "2024-03-15"),
        ("2024-02-01T02:00:00+02:00", "2024-03-15 00:00Z"),
        ("01/02/2024", "15/03/2024"),
        ("2/1/24 12:00 AM", "3/15/24 12:00 AM"),
        ("01.02.2024", "15.03.2024"),
        ("2024/2/1", "2024/3/15"),
        ("1-Feb-24", "15-Mar-24"),
        ("February 1, 2024", "Friday, March 15, 2024"),
        ("20240201", "20240315"),
        *([f"{day:.0f}{zeros}" for day in DAYS] for zeros in ("", "000", "000000000")),
    ],
)
def test_each_spelling_gives_the_same_moments(read, cells):
    graph = read("sender;recipient;Sent Date\na;b;{}\nb;c;{}\n".format(*cells))
    assert (*times_of(graph), graph.weights) == (DAYS, "unix", None)


@pytest.mark.parametrize(
    ("text", "options", "times", "unit"),
    [
        ("a,b,2024-02-01\nb,c,2024-03-15\n", {}, DAYS, "unix"),
        ("2024-02-01 a b\n2024-03-15 b c\n", {}, DAYS, "unix"),
        ("year,x,z\n1999,a,b\n2004,b,c\n2010,b,a\n", {}, [1999, 2004], "year"),
        ("a b 0\nb c 700\n", {"time": 3}, [0, 700], "number"),
        ("x,z,round\na,b,3\nb,c,4\n", {"time": "round"}, [3, 4], "number"),
        ("source,target,start,end\na,b,3,8\nb,c,4,9\n", {"time": "start"}, [3, 4], "number"),
    ],
)
def test_the_column_is_found_or_named(read, text, options, times, unit):
    graph = read(text, **options)
    assert (*times_of(graph), graph.weights) == (times, unit, None)
    assert "times from column" in str(graph.read_as)


@pytest.mark.parametrize(
    ("text", "advice", "options"),
    [
        ("1700000020 a b\n1700000090 b c\n", '`time="1"`', {"time": 1}),
        ("a b 1999\nb c 2004\n", '`time="3"`', {"time": 3}),
        ("a b 0\nb c 700\n", '`time="3"`', {"time": 3}),
        (
            "a,b,5,1400000000\nb,c,-2,1400000900\n",
            '`time="4"` `weights="ignore"`',
            {"time": 4, "weights": "ignore"},
        ),
        ("from,to,date,created_at\na,b,1,2\nb,c,3,4\n", '`time="date"`', {"time": "date"}),
    ],
)
def test_what_may_be_times_is_refused_and_the_advice_is_right(read, text, advice, options):
    with pytest.raises(he.InputError, match=advice):
        read(text)
    graph = read(text, **options)
    assert len(times_of(graph)[0]) == 2
    assert graph.weights is None


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (("03/03/2024", "01/02/2024"), "line 3: the time '01/02/2024' could have its day or"),
        (("2024-02-01", ""), "line 3: the time is missing"),
        (("17", "NA"), "line 3: the time is missing"),
        (("2024-02-01", "10:30"), "line 3: the time '10:30' is no date"),
        (("2024-02-01", "2024-02-31"), "line 3: the time '2024-02-31' is no date"),
    ],
)
def test_a_bad_time_names_its_line(read, cells, message):
    text = "source,target,date\na,b,{}\nb,c,{}\n".format(*cells)
    with pytest.raises(he.InputError, match=message):
        read(text)
    graph = read(text, time="none")
    assert (graph.times, graph.weights, graph.edge_count) == (None, None, 2)


def test_other_columns_are_no_times(read):
    assert read("source,target,candidate\na,b,x\nb,c,y\n").times is None
    assert read("a b 1999\nb c 2004\n", weights="strength").times is None
    assert read("1999 2004 3\n2004 2010 5\n", columns="1,2,3").node_count == 3
    with pytest.raises(he.InputError, match="no column 'day'"):
        read("source,target\na,b\n", time="day")
    with pytest.warns(he.HypembedWarning, match="looks like times.* was left out"):
        read("a b 1999\nb c 2004\n", columns="1,2")


def test_frames_and_edge_attributes_have_times(tmp_path):
    dates = pd.to_datetime(["2024-02-01 01:00", "2024-03-15 01:00"]).tz_localize("+01:00")
    frame = pd.DataFrame({"source": ["a", "b"], "target": ["b", "c"], "when": dates})
    assert times_of(he.read_graph(frame)) == (DAYS, "unix")
    graph = nx.Graph([("a", "b", {"date": "2024-02-01"}), ("b", "c", {"date": "2024-03-15"})])
    nx.write_graphml(graph, tmp_path / "dated.graphml")
    assert times_of(he.read_graph(tmp_path / "dated.graphml")) == (DAYS, "unix")
    graph.add_edge("c", "d")
    with pytest.raises(he.InputError, match="from 'c' to 'd': the time is missing"):
        he.read_graph(graph)
    frame.to_parquet(tmp_path / "dated.parquet")
    assert times_of(he.read_graph(tmp_path / "dated.parquet")) == (DAYS, "unix")


def test_a_remembered_column_gives_way_to_another_layout(read, tmp_path):
    record = read("5 a b\n7 b c\n", time=1).record
    for text, times in [("a c\n", None), ("9 a c\n", [9]), ("source,target,time\n1,3,8\n", [8])]:
        (tmp_path / "test").write_text(text)
        found = read_alike(tmp_path / "test", record, links=True).edge_times()
        assert (found if found is None else found.tolist()) == times


@pytest.mark.parametrize(
    ("times", "unit"),
    [
        (DAYS, "unix"),
        ([-86_401, 5], "unix"),
        ([0.1, 1.7e9 + 1 / 3], "unix"),
        ([1066, 2024], "year"),
        ([1999, 2004], "number"),
    ],
)
def test_written_times_read_back(tmp_path, times, unit):
    graph = he.Graph.from_rows("abc", [0, 1], [1, 2], [2, 3], times=times, time_unit=unit)
    write_edge_list(graph, tmp_path / "edges.csv")
    back = he.read_graph(tmp_path / "edges.csv")
    assert times_of(back) == (times, unit)
    assert np.array_equal(back.strengths, graph.strengths)


def test_the_span_is_described_and_a_closure_says_that_it_has_none(read):
    text = "child,parent,date\na,b,2024-02-01\nb,c,2024-03-15\n"
    summary = describe(read(text))
    assert (summary.first_time, summary.last_time) == ("2024-02-01", "2024-03-15")
    with pytest.raises(he.InputError, match="a closure has no times"):
        read(text, closure=True)
    assert read(text, closure=True, time="none").times is None


def test_a_merged_weight_never_reaches_the_earlier_edges():
    rows = list(zip("abcaa", "bcdcb", [1, 1, 1, 1, 9], range(5), strict=True))
    graph = he.read_graph(rows, columns="1,2,3", time=4, directed=True)
    features = {name: [1.0] for name in "abc"}
    fewer = he.read_graph(rows, features, missing_features="drop", columns="1,2,3", time=4)
    most = graph.with_edges(graph.times != 1)
    for derived in (graph.undirected(), fewer, most):
        with pytest.warns(he.HypembedWarning, match="give the future away"):
            assert he.split_edges(derived, 0.3, by_time=True).train.weights is None
