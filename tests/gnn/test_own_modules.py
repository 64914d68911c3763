import networkx as nx
import numpy as np
import pytest
import torch
from torch import nn
from torch.nn.functional import cross_entropy, dropout
from torch.nn.utils import parameters_to_vector
from torch_geometric.nn import GCNConv

import hypembed as he
from hypembed import gnn

BRIEF = gnn.Adam(steps=8, rate=0.1)


class ByEdges(nn.Module):
    def __init__(self, features, classes):
        super().__init__()
        self.layer = GCNConv(-1, classes, bias=False)
        self.unused, self.frozen = nn.Linear(1, 1), nn.Linear(1, 1).requires_grad_(False)

    def forward(self, x, edge_index, edge_weight=None):
        return self.layer(dropout(x, 0.3, self.training), edge_index, edge_weight)


class ByData(ByEdges):
    def forward(self, data):
        return super().forward(data.x, data.edge_index, data.edge_weight)


class ByMatrix(ByEdges):
    def forward(self, x, adjacency):
        return adjacency @ self.layer.lin(dropout(x, 0.3, self.training))


@pytest.mark.parametrize("module", [ByEdges, ByData, ByMatrix])
def test_each_form_of_forward_sees_the_weighted_graph(module, pyg_data):
    pyg_data.edge_weight = torch.arange(1.0, pyg_data.num_edges + 1)
    graph = nx.empty_graph(12)
    for (head, tail), weight in zip(pyg_data.edge_index.T, pyg_data.edge_weight, strict=True):
        graph.add_edge(int(head), int(tail), weight=float(weight))
    looped = torch.tensor(nx.to_numpy_array(graph) + np.eye(12), dtype=torch.float32)
    scale = looped.sum(dim=1).rsqrt()
    split = gnn.NodeSplit.of(12, train=range(6), test=range(6, 12))

    run = gnn.train(pyg_data, module, split, BRIEF)
    for row, model in ((0, run.initial_model), (-1, run.model)):
        scores = scale[:, None] * looped * scale @ model.layer.lin(pyg_data.x)
        losses = [cross_entropy(scores[at], pyg_data.y[at]) for at in (split.train, split.test)]
        (gap,) = torch.autograd.grad(losses[0] - losses[1], model.layer.lin.weight)
        assert run.history.test_loss[row] == pytest.approx(losses[1].item(), rel=1e-5)
        assert run.history.gradient_gap[row] == pytest.approx(gap.norm().item(), rel=1e-4)
    assert run.predictions.tolist() == scores.argmax(dim=1).tolist()
    assert run.history.train_loss[-1] < run.history.train_loss[0]


def test_a_copy_is_trained_and_the_seed_fixes_its_dropout(blocks, split):
    module = nn.Sequential(nn.Dropout(0.5), nn.Linear(blocks.feature_count, 3))
    before, state = parameters_to_vector(module.parameters()), torch.get_rng_state()
    runs = [gnn.train(blocks, module, split, BRIEF, seed=seed) for seed in (0, 0, 1)]
    assert runs[0].distance == runs[1].distance != pytest.approx(runs[2].distance)
    assert torch.equal(parameters_to_vector(module.parameters()), before)
    assert torch.equal(torch.get_rng_state(), state)


def test_an_optional_second_argument_is_not_given_the_graph(blocks, split):
    class Optional(nn.Linear):
        def forward(self, x, batch=None):
            assert batch is None
            return super().forward(x)

    run = gnn.train(blocks, Optional, split, BRIEF)
    assert run.history.train_loss[-1] < run.history.train_loss[0]


def test_an_own_module_gets_a_certificate_and_no_bound(blocks):
    models = {
        "mine": ByEdges,
        "built": gnn.build_model("gcn", blocks.feature_count, 3),
        "sgc": "sgc",
    }
    results = gnn.compare(blocks, models, seeds=1, optimizer=BRIEF)
    mine, built, known = (result.summary() for result in results)
    assert 1 - mine["test_accuracy"] <= mine["certified_error"] < 0.5
    for own in (mine, built):
        assert own["lipschitz"] is own["loss_gap_bound"] is None
        assert "known architecture" in own["reasons"]["loss_gap_bound"]
    assert known["loss_gap_bound"] > known["loss_gap"]
    assert [text.get_text() for text in he.plot_gaps(results).legends[0].texts] == list(models)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (
            lambda features, classes: nn.Sequential(nn.Linear(features, 7)),
            r"\(300, 3\), not \(300, 7",
        ),
        (lambda features, classes: "gcn", "returned a str"),
        (nn.Sequential(nn.ReLU()), "Sequential has no weight"),
    ],
)
def test_a_module_that_cannot_classify_is_refused(blocks, model, message):
    with pytest.raises(he.InputError, match=message):
        gnn.compare(blocks, model)
