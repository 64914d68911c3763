import math

import numpy as np
import pytest
import torch

from hypembed import gnn
from hypembed.gnn.models import activate
from hypembed.support.errors import InputError


def dense_adjacency(data):
    matrix = torch.eye(data.num_nodes, dtype=torch.float64)
    matrix[tuple(data.edge_index)] = matrix[tuple(data.edge_index.flip(0))] = 1
    degrees = matrix.sum(dim=1)
    return matrix / torch.outer(degrees, degrees).sqrt()


def dense_scores(model, a, x):
    """The paper's equations, written with dense matrices."""
    architecture, power = model.architecture, torch.linalg.matrix_power
    depth = architecture.depth

    def sigma(signal):
        return activate(signal, architecture.power)

    if architecture.family == "gcn":
        for layer in model.layers[:-1]:
            x = sigma(a @ x @ layer.lin.weight.T)
        return a @ x @ model.layers[-1].lin.weight.T
    first, last = model.first.weight.T, model.last.weight.T
    if architecture.family == "sgc":
        return power(a, depth) @ x @ first @ last
    if architecture.family == "gcnii":
        h = h0 = sigma(x @ first)
        for number, layer in enumerate(model.layers, start=1):
            beta = math.log(1 + 0.5 / number)
            psi = (1 - beta) * torch.eye(architecture.hidden, dtype=a.dtype) + beta * layer.weight1
            h = sigma((0.9 * a @ h + 0.1 * h0) @ psi)
        return h @ last
    if architecture.family == "appnp":
        g = sum(0.1 * 0.9**k * power(a, k) for k in range(depth)) + 0.9**depth * power(a, depth)
    else:
        g = sum(gamma * power(a, k) for k, gamma in enumerate(model.coefficients))
    return g @ sigma(sigma(x @ first) @ last)


@pytest.mark.parametrize("power", [None, 1.3])
@pytest.mark.parametrize(
    "name", ["gcn:1", "gcn", "gcn:5", "gcnii", "gcnii:5", "sgc", "sgc:3", "appnp", "gprgnn"]
)
@pytest.mark.parametrize("sparse", [False, True])
def test_scores_and_gradients_match_the_dense_formula(pyg_data, name, power, sparse):
    dense = dense_adjacency(pyg_data), pyg_data.x.double()
    pyg_data.x = pyg_data.x.to_sparse() if sparse else pyg_data.x
    inputs = gnn.load_data(pyg_data).tensors(dtype=torch.float64)
    model = gnn.build_model(gnn.Architecture.parse(name, hidden=16, power=power), 5, 3).double()
    scores, expected = model(*inputs), dense_scores(model, *dense)

    assert (inputs[0].layout == torch.sparse_csr) == sparse
    assert expected.abs().max() > 1e-3
    torch.testing.assert_close(scores, expected)
    torch.testing.assert_close(
        *(torch.autograd.grad(each.sin().sum(), model.parameters()) for each in (scores, expected))
    )


def test_gat_matches_dense_attention(pyg_data):
    model = gnn.build_model(gnn.Architecture("gat", 2, hidden=16), 5, 3).double()
    linked = dense_adjacency(pyg_data) > 0

    def attend(layer, signal):
        heads = (signal @ layer.lin.weight.T).view(12, layer.heads, -1)
        logits = (heads * layer.att_dst).sum(-1)[:, None] + (heads * layer.att_src).sum(-1)[None]
        logits = torch.nn.functional.leaky_relu(logits, 0.2).where(linked[..., None], -math.inf)
        return torch.einsum("ijh,jhc->ihc", logits.softmax(dim=1), heads).flatten(1)

    expected = attend(model.layers[1], attend(model.layers[0], pyg_data.x.double()).relu())
    assert model.layers[0].heads == 8
    scores = model(*gnn.load_data(pyg_data).tensors(dtype=torch.float64))
    torch.testing.assert_close(scores, expected)


@pytest.mark.parametrize("power", [1.05, 1.5, 2])
def test_modified_relu_has_the_papers_values_and_slopes(power):
    knee = (1 / power) ** (1 / (power - 1))
    points = torch.tensor([-3, 0, knee / 2, knee, 4], dtype=torch.float64, requires_grad=True)
    values = activate(points, power)
    (slopes,) = torch.autograd.grad(values.sum(), points)
    line = 4 - knee + (1 / power) ** (power / (power - 1))
    np.testing.assert_allclose(values.detach(), [0, 0, (knee / 2) ** power, knee**power, line])
    np.testing.assert_allclose(slopes, [0, 0, power * (knee / 2) ** (power - 1), 1, 1])


def test_the_seed_alone_sets_the_weights():
    state = torch.get_rng_state()
    first, again, other = (gnn.build_model("sgc", 5, 3, seed=s).first.weight for s in (1, 1, 2))
    assert torch.equal(first, again)
    assert not torch.equal(first, other)
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("mlp", {}, "choose from gcn"),
        ("gcn:two", {}, "such as gcn or gcn:6"),
        ("gcn:0", {}, "depth must be at least 1"),
        ("gcn:100000", {}, "depth must be at most"),
        ("gcn", {"power": 1}, "above 1 and at most 2"),
        ("gcn", {"alphas": (0.1, 0.1)}, "belong to gcnii"),
        ("gcnii", {"betas": (0.5,)}, "2 numbers"),
        ("gcnii", {"betas": (0.5, 1.5)}, "between 0 and 1"),
    ],
)
def test_bad_architectures_are_refused(text, options, cause):
    with pytest.raises(InputError, match=cause):
        gnn.Architecture.parse(text, **options)


@pytest.mark.parametrize("name", ["gcn", "gcnii", "sgc", "appnp", "gprgnn", "gat"])
def test_a_network_refuses_an_edge_index(pyg_data, name):
    with pytest.raises(InputError, match="not an edge_index"):
        gnn.build_model(name, 5, 3)(pyg_data.x, pyg_data.edge_index)


def test_a_network_refuses_another_data_sets_features(blocks):
    model = gnn.build_model("gcn", 5, 3)
    with pytest.raises(InputError, match="takes 5 features per node, but the data has 150"):
        model(*blocks.tensors())
    with pytest.raises(InputError, match="takes 5 features per node, but the data has 150"):
        gnn.model_constants(blocks, model)


def test_a_module_in_place_of_a_description_or_a_run_is_refused(blocks, smooth_run):
    with pytest.raises(InputError, match="or an Architecture, not a Linear"):
        gnn.architecture_constants(blocks, torch.nn.Linear(2, 2), 1)
    with pytest.raises(InputError, match="the result of train"):
        gnn.gap_bounds(smooth_run.model)


def test_shares_given_as_a_list_are_frozen():
    assert len({gnn.Architecture("gcnii", 2, alphas=each) for each in ([0, 1], (0, 1))}) == 1
