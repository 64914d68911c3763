"""Networks in a space, as `gnn` measures and certifies them."""

import numpy as np
import pytest
import torch

import hypembed as he
from hypembed import gnn

BRIEF = ("--steps", 20, "--rate", 0.05, "--hidden", 8, "--seeds", 1)


def test_they_are_measured_and_certified_and_the_theorems_refuse_them(run):
    report = run("gnn", "blocks:300,3", "--model", "HGCN/h2xs2,gcn/E4+pop,gcn", *BRIEF, "--json")
    *in_space, papers = results = report.json["results"]
    assert [result["model"] for result in results] == ["hgcn/H2xS2", "gcn/E4+pop", "gcn"]
    assert papers["loss_gap_bound"] > 0
    for result in in_space:
        assert 1 - result["test_accuracy"] < result["certified_error"] < 2 / 3
        assert result["gradient_gap"] > 0
        assert result["lipschitz"] is result["loss_gap_bound"] is None
        assert "not a network in a space" in result["reasons"]["loss_gap_bound"]


def test_accuracy_and_the_certificate_come_first(run):
    out = run("gnn", "blocks:100", "--model", "mlp/H2", "--steps", 1, "--seeds", 1).out
    order = ["test accuracy", "certified error", "commonest class", "loss gap", "No gap bound"]
    assert sorted(order, key=out.index) == order
    assert "L_F" not in out


def test_the_network_sees_the_graphs_own_weights_and_no_loops(pyg_data):
    pyg_data.edge_index = torch.tensor([[0, 1, 0, 2], [1, 0, 2, 0]])
    pyg_data.edge_weight = torch.tensor([1.0, 1, 5, 5])
    trained = gnn.train(pyg_data, "hgcn/H2", gnn.RandomNodes(0.7), gnn.Adam(steps=1))
    model, (features, adjacency) = trained.model, trained.data.tensors()
    expected = model.head(model.network(features, pyg_data.edge_index, pyg_data.edge_weight))
    torch.testing.assert_close(model(features, adjacency), expected)
    with pytest.raises(he.InputError, match="not an edge_index"):
        model(features, pyg_data.edge_index)
    with pytest.raises(he.InputError, match="not a network in a space"):
        gnn.model_constants(pyg_data, model)


def test_a_graph_with_attributes_serves_as_data():
    graph = he.read_graph("blocks:100")
    (result,) = gnn.compare(graph, "gcn/H2", seeds=1, optimizer=gnn.Adam(steps=1))
    assert result.trials[0].certificate.class_count == 4


def test_threads_hold_while_training_and_are_put_back(blocks):
    before, seen = torch.get_num_threads(), []

    def linear(features, classes):
        seen.append(torch.get_num_threads())
        return torch.nn.Linear(features, classes)

    gnn.compare(blocks, linear, seeds=1, optimizer=gnn.Adam(steps=1), threads=before + 1)
    assert (seen, torch.get_num_threads()) == ([before + 1], before)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--model", "hgcn"), "give it a space"),
        (("--model", "sgc/H2"), "kind of network"),
        (("--model", "gcn/Q2"), "unknown space"),
        (("--threads", 0), "threads"),
    ],
)
def test_a_mistake_is_named(run, options, cause):
    outcome = run("gnn", "blocks:100", *options)
    assert outcome.status == 1
    assert cause in outcome.err


def test_a_certificate_must_beat_the_commonest_class():
    labels = (np.arange(1000) % 5 == 0).astype(int)
    split = gnn.NodeSplit.draw(labels, seed=0)
    guess = gnn.certify_holdout(np.zeros(1000, int), labels, split)
    assert guess.majority_error == 0.2 < guess.error_bound < 0.5
    assert guess.vacuous
    assert gnn.certify_transfer(guess.predictions, guess).vacuous
    assert not gnn.certify_holdout(labels, labels, split).vacuous
