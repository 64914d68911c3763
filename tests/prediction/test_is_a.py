"""`is-a` says yes or no only on evidence."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import hypembed as he
from hypembed.prediction.generality import trial_pairs

TREE = nx.relabel_nodes(nx.balanced_tree(3, 4, create_using=nx.DiGraph).reverse(), "t{}".format)


@pytest.mark.parametrize("closure", [False, True])
def test_trial_pairs_are_what_they_are_called(closure):
    graph = he.read_graph(TREE, closure=closure)
    for kind, ends in trial_pairs(graph, np.random.default_rng(0)).items():
        pairs = [(graph.names[low], graph.names[high]) for low, high in ends.T]
        assert {nx.has_path(TREE, *pair) for pair in pairs} == {kind == "ancestors"}
        if kind == "siblings":
            assert np.mean([set(TREE[low]) == set(TREE[high]) for low, high in pairs]) > 0.9


def test_points_give_no_answer_until_a_hierarchy_sets_the_threshold():
    model = he.fit(he.read_graph(TREE, closure=True), "E3+pop", epochs=100, threads=1)
    assert he.is_a(model, "t13", "t1").answer is None
    pairs = list(nx.transitive_closure(TREE).edges)
    true, false = (
        np.mean([pair.answer for pair in he.is_a_pairs(model, given, graph=TREE).pairs])
        for given in (pairs, [pair[::-1] for pair in pairs])
    )
    assert true > 0.9
    assert false < 0.05
    with pytest.raises(he.InputError, match="no hierarchy"):
        he.is_a(model, "t13", "t1", graph=TREE.to_undirected())


def test_embed_records_a_threshold_and_a_file_is_read_by_its_titles(run, tmp_path):
    edges, model, pairs, out = (tmp_path / name for name in ("e.csv", "m.npz", "p.csv", "o.csv"))
    pd.DataFrame(TREE.edges, columns=["child", "parent"]).to_csv(edges, index=False)
    run(
        "embed", edges, "--closure", "--space=E3+pop", "--epochs=100", "--threads=1", "--out", model
    )
    assert run("is-a", model, "t13", "t1").out.startswith("Yes: t13 is a kind of t1.")
    assert run("is-a", model, "t1", "t13", "--json").json["answer"] is False
    pairs.write_text("parent,child\nt1,t13\nt13,t1\n=nobody,t1\n")
    result = run("is-a", model, "--pairs", pairs, "--out", out, "--json").json
    assert (result["basis"], result["unknown_names"]) == ("threshold", 1)
    table = pd.read_csv(out)
    assert table.answer.fillna("").tolist() == ["yes", "no", ""]
    assert table.score.isna().tolist() == [False, False, True]
    assert table.parent[2] == "'=nobody"
    assert "lacks 1 of the names" in run("is-a", model, "--pairs", pairs).out
    assert "either CHILD and PARENT" in run("is-a", model, "t1").err
