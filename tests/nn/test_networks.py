"""Whole networks and their heads."""

import copy

import numpy as np
import pytest
import torch

import hypembed as he
from hypembed.nn import ClassHead, LinkHead, SpaceNetwork
from tests.helpers import needs_gpu

SPACES = ["E4", "I4", "H4", "S4:400", "H2xS2xE1", "H3+pop", "I3+pop:0.01"]
NODES = torch.arange(20)


@pytest.fixture(autouse=True)
def _seeded():
    with torch.random.fork_rng():
        torch.manual_seed(0)
        yield


@pytest.fixture
def features(_seeded):
    return torch.randn(20, 6).relu()


@pytest.fixture
def edges(_seeded):
    return torch.randint(18, (2, 50))


def outputs_and_gradients(network, *inputs):
    network.zero_grad()
    rows = network(*inputs)
    rows.square().sum().backward()
    return [rows, *(block.grad for block in network.parameters())]


@pytest.mark.parametrize("space", ["E4", "I4", "E2xE2+pop", "H4"])
def test_hgcn_equals_gcn_in_flat_space_only(space, features, edges):
    gcn, hgcn = SpaceNetwork("gcn", 6, space), SpaceNetwork("hgcn", 6, space)
    for source, target in zip(gcn.parameters(), hgcn.parameters(), strict=True):
        target.data.copy_(source)
    assert torch.equal(gcn(features, edges), hgcn(features, edges)) == (space != "H4")


@pytest.mark.parametrize("kind", ["mlp", "gcn", "hgcn"])
def test_sparse_and_dense_inputs_agree(kind, features, edges):
    network, weights = SpaceNetwork(kind, 6, "E4" if kind != "hgcn" else "H4"), torch.rand(50)
    adjacency = torch.zeros(20, 20).index_put((edges[1], edges[0]), weights, accumulate=True)
    torch.testing.assert_close(
        outputs_and_gradients(network, features.to_sparse(), adjacency.to_sparse()),
        outputs_and_gradients(network, features, edges, weights),
    )


@pytest.mark.parametrize("space", ["E4", "H2xS2"])
def test_a_graph_may_have_no_edge(space, features, edges):
    network = SpaceNetwork("hgcn", 6, space)
    # The last two nodes have no edge in either graph.
    torch.testing.assert_close(network(features, edges[:, :0])[18:], network(features, edges)[18:])


def test_dropout_leaves_features_sparse_that_no_memory_could_hold_dense():
    count = 300_000
    index = torch.arange(count).expand(2, -1)
    features = torch.sparse_coo_tensor(index, torch.ones(count), check_invariants=True)
    network = SpaceNetwork("gcn", count, "E1", hidden=1, layers=1, dropout=0.5)
    network.layers[0].own.bias.data.fill_(1)
    network(features, index).sum().backward()
    dropped = network.layers[0].own.weight.grad == 0
    assert dropped.float().mean() == pytest.approx(0.5, abs=0.01)
    network.eval().zero_grad()
    network(features, index).sum().backward()
    assert network.layers[0].own.weight.grad.all()


@pytest.mark.parametrize("space", SPACES)
@pytest.mark.parametrize("directed", [False, True])
def test_the_heads_score_as_the_learnt_space_does(space, directed, features, edges):
    network = SpaceNetwork("hgcn", 6, space)
    links, classes = LinkHead(network, directed), ClassHead(network, 3)
    network.geometry.log_stretches.data.fill_(0.4)
    links.log_scale.data.fill_(np.log(2))
    links.offset.data.fill_(3)
    rows, learnt = 3 * network(features, edges).detach(), network.space
    points, popularity = network.to_points(rows)
    he.Embedding(range(20), points, learnt, popularity=popularity)
    scores = learnt.dissimilarity(points[:, None], points)
    if learnt.has_popularity:
        scores = scores - popularity - (0 if directed else popularity[:, None])
    found = links(rows, NODES[:, None], NODES).detach()
    np.testing.assert_allclose(found, 3 - 2 * scores, atol=1e-5)
    distances = learnt.dissimilarity(points[:, None], network.to_points(classes.class_rows)[0])
    np.testing.assert_allclose(classes(rows).detach(), -distances, atol=1e-5)


def test_heads_train_the_networks_curvature_and_do_not_own_it(features):
    network = SpaceNetwork("mlp", 6, "H4")
    model = copy.deepcopy(torch.nn.Sequential(network, ClassHead(network, 3)))
    model(features).sum().backward()
    assert model[0].geometry.log_stretches.grad.all()
    assert network.geometry.log_stretches.grad is None
    assert not {*model[0].parameters()} & {*model[1].parameters()}
    assert not [*SpaceNetwork("mlp", 6, "H4", learn_curvature=False).geometry.parameters()]


def test_points_that_float64_cannot_hold_are_drawn_in_with_a_warning():
    network = SpaceNetwork("mlp", 6, "H2")
    with pytest.warns(he.HypembedWarning, match="1 rows lie past radius 25"):
        points, _ = network.to_points(torch.tensor([[24.0, 0], [40, 0]]))
    np.testing.assert_allclose(network.space.radii(points)[:, 0], [24, 25])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: SpaceNetwork("gat", 6, "E2"), "kind"),
        (lambda: SpaceNetwork("gcn", 6, "E2", dropout=1), "dropout"),
        (lambda: SpaceNetwork("gcn", 6, "E2")(torch.ones(3, 6)), "needs `edge_index`"),
        (lambda: SpaceNetwork("mlp", 6, "E2")(torch.ones(3, 5)), "6 features a node, not 5"),
        (lambda: SpaceNetwork("mlp", 6, "E2")(np.ones((3, 6))), "torch matrix"),
        (lambda: ClassHead("H2+pop", 2)(torch.ones(3, 2)), "3 columns, not 2"),
    ],
)
def test_mistakes_are_named(call, cause):
    with pytest.raises(he.InputError, match=cause):
        call()


@pytest.mark.parametrize(
    "space", [pytest.param(space, marks=needs_gpu(torch.cuda.is_available())) for space in SPACES]
)
def test_a_gpu_agrees_with_the_cpu(space, features, edges):
    network = SpaceNetwork("hgcn", 6, space)
    start = torch.nn.ModuleList([network, LinkHead(network), ClassHead(network, 3)])

    def results(device):
        network, links, classes = model = copy.deepcopy(start).to(device)
        rows = network(features.to_sparse().to(device), edges.to(device))
        (links(rows, *edges.to(device)).mean() + classes(rows).mean()).backward()
        gradients = [block.grad.cpu() for block in model.parameters()]
        return [rows.cpu(), torch.tensor(network.to_points(rows)[0]), *gradients]

    torch.testing.assert_close(results("cuda"), results("cpu"), rtol=1e-3, atol=1e-4)
