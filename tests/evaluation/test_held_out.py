"""Held-out links as users bring them: later, labelled, or to nodes that training never saw."""

from functools import partial

import networkx as nx
import numpy as np
import pytest

import hypembed as he
from hypembed.comparison.protocols.own_split import gather_edges
from tests.readers.helpers import read_saved

PLACES = {"a": 0.0, "b": 1.0, "c": 2.5, "d": 9.0, "e": 20.0}
MODEL = he.Embedding(list(PLACES), [[place] for place in PLACES.values()], "E1")
PATH = nx.Graph(["ab", "bc", "cd", "de"])


@pytest.fixture
def read(tmp_path):
    return partial(read_saved, tmp_path)


def test_a_later_snapshot_is_scored_on_its_new_links():
    later = nx.Graph([*PATH.edges, "ac", "az"])
    with pytest.warns(he.HypembedWarning, match="left out"):
        ranking = he.evaluate(MODEL, later, train=PATH)
    counts = {"trained_links": 4, "unseen_links": 1, "left_out": 5}
    assert ranking.as_dict() == he.evaluate(MODEL, nx.Graph(["ac"]), train=PATH).as_dict() | counts


@pytest.mark.filterwarnings("ignore:.*column 3 was read as labels")
@pytest.mark.parametrize(
    "text",
    [
        "source,target,label\na,c,1\nc,e,1\na,d,0\na,e,0\n",
        "label,u,v\nTrue,a,c\nTrue,c,e\nFalse,a,d\nFalse,a,e\n",
        "a c 1\nc e 1\na d 0\na e 0\n",
    ],
)
def test_rows_labelled_0_are_the_non_links_everywhere(tmp_path, text):
    test = tmp_path / "test.csv"
    test.write_text(text)
    ranking = he.evaluate(-MODEL.scores_from(np.arange(5)), test, train=PATH)
    # The links lie 2.5 and 17.5 apart, and the non-links 9 and 20.
    assert (ranking.auc, ranking.non_links, ranking.pairs) == (0.75, 2, 4)
    assert gather_edges(he.read_graph(PATH), None, test).test.edge_count == 2
    assert he.certify_links(lambda heads, tails: heads * tails, PATH, test, unseen=5).count == 2


def test_labels_are_never_passed_over_in_silence(read):
    text = "source,target,label\na,c,1\na,d,0\n"
    assert read(text).edge_count == 1
    assert "rows labelled 0 are no links" in str(read(text).read_as)
    assert read(text, labelled=False).edge_count == 2
    with pytest.raises(he.InputError, match="if 'real' says which rows are links"):
        read(text.replace("label", "real"), labelled=True, weights="ignore")
    with pytest.raises(he.InputError, match="both as a link and as no link"):
        he.evaluate(MODEL, read(text + "c,a,0\n", labelled=True), train=PATH)


def test_every_command_leaves_out_the_same_unseen_links():
    seen = nx.Graph(["ac", "bd", "ce"])
    test = nx.Graph([*seen.edges, "az", "yz"])
    proof = he.certify_links(MODEL, PATH, test, top=1)
    assert proof.risk_bound == he.certify_links(MODEL, PATH, seen, top=1).risk_bound
    assert "between nodes that the model has" in proof.guarantee
    with pytest.warns(he.HypembedWarning, match="2 of the 5 validation links were left out"):
        stopped = he.fit(PATH, "E2", validation=test, epochs=2)
    edges = gather_edges(he.read_graph(PATH), None, test)
    assert proof["unseen_links"] == stopped.settings["unseen_links"] == edges.unseen_links == 2


def test_a_bound_on_a_larger_pool_counts_unseen_links_as_misses():
    proof = he.certify_links(MODEL, PATH, nx.Graph(["ac", "bd", "az"]), top=4, unseen=9)
    assert (proof.count, proof.terms["misses"]) == (3, 1)


def test_a_split_by_time_keeps_equal_times_together(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = ["a,b,2001", "b,c,2002", "c,d,2003", "d,e,2003", "b,a,2004", "a,c,2004", "a,z,2004"]
    (tmp_path / "all.csv").write_text("\n".join(["source,target,year", *rows]))
    options = "--directed", "--by-time", "--held-out", "0.3", "--json"
    facts = run("split", "all.csv", "train.csv", "test.csv", *options).json
    assert (facts["cut_off"], facts["taken"], facts["unseen_links"]) == ("2003", 3, 1)
    train, test = (he.read_graph(f"{part}.csv", directed=True) for part in ("train", "test"))
    assert (train.times.max(), test.times.min()) == (2003, 2004)
    # The reply from b to a is a fair test link, so the only warning is of z.
    with pytest.warns(he.HypembedWarning) as caught:
        assert he.evaluate(MODEL, test, train=train).pairs == 2
    assert len(caught) == 1
    assert gather_edges(train, None, test).test.edge_count == 2
    whole = he.read_graph("all.csv")
    assert "z" not in he.split_edges(whole, 0.3, by_time=True).train.names
    assert he.split_edges(whole, 0.1).test.times is not None
    with pytest.raises(he.InputError, match="no times"):
        he.split_edges(PATH, by_time=True)
