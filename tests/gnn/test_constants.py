import math
import tracemalloc

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn.utils import parameters_to_vector, vector_to_parameters
from torch_geometric.data import Data

from hypembed import gnn
from hypembed.bounds.gnn import architecture as architecture_module
from hypembed.gnn.models import GCN
from hypembed.graphs.filters import filter_norm, pagerank_coefficients
from hypembed.support.errors import InputError

CYCLE = [(0, 1), (1, 2), (2, 3), (3, 0)]
FAMILIES = ["gcn", "gcnii", "sgc", "appnp", "gprgnn"]


def star(leaves):
    return [(0, leaf) for leaf in range(1, leaves + 1)]


def model_with(architecture, **weights):
    """A two-class model on one feature, with every weight that is not given at zero."""
    model = gnn.build_model(architecture, 1, 2).double()
    with torch.no_grad():
        for name, block in model.named_parameters():
            value = torch.tensor(weights.get(name.partition(".")[0], 0.0), dtype=block.dtype)
            block.copy_(value if value.ndim == 0 else value.view_as(block))
    return model


def gradients(model, data, nodes, labels):
    """The gradient of the loss of each of these nodes with its label, a row each."""
    losses = -model(*data.tensors(dtype=torch.float64)).log_softmax(dim=1)[nodes, labels]
    rows = (torch.autograd.grad(loss, model.parameters(), retain_graph=True) for loss in losses)
    return torch.stack([torch.cat([block.flatten() for block in row]) for row in rows])


@pytest.mark.parametrize(
    ("name", "on_cycle", "on_star"),
    [
        ("gcn", (4, 5.414214, 5.656854), (5.301751, 8.901593, 5.461899)),
        ("sgc", (4, 5.414214, 0), (5.301751, 8.901593, 0)),
        ("appnp", (4, 5.414214, 28.284271), (5.317855, 8.950042, 19.055734)),
        ("gcnii", (8.178784, 22.707215, 59.652412), (10.792303, 37.057248, 46.971585)),
        ("gprgnn:2", (10.583005, 36.342417, 28.284271), (13.420263, 55.586232, 17.265450)),
    ],
)
def test_reference_values(small_graph, name, on_cycle, on_star):
    options = {"betas": (0.5, 0.25)} if name == "gcnii" else {}
    coefficients = (0.5, -0.3, 0.2) if name == "gprgnn:2" else None
    for edges, power, expected in ((CYCLE, 2, on_cycle), (star(4), 1.5, on_star)):
        model = gnn.Architecture.parse(name, power=power, **options)
        found = gnn.architecture_constants(small_graph(edges), model, 2, coefficients=coefficients)
        parts = found.lipschitz, found.linear_smoothness, found.hoelder_smoothness
        assert parts == pytest.approx(expected, abs=1e-6)
        assert found.smoothness == pytest.approx(expected[1] + expected[2], abs=2e-6)
        if edges is CYCLE:
            assert found.published_lipschitz == pytest.approx(found.lipschitz)


def test_a_gradient_of_gprgnn_passes_the_printed_constant(small_graph):
    data = small_graph(star(24))
    architecture = gnn.Architecture("gprgnn", 1, hidden=1, power=2)
    model = model_with(architecture, first=10, last=[0, 10], coefficients=[0, 0.02])
    found = gnn.model_constants(data, model)
    assert (found.feature_norm, found.weight_norm) == pytest.approx((1, 10))
    assert found.published_lipschitz == pytest.approx(297.799, abs=1e-3)
    assert gradients(model, data, [0], [0]).norm().item() == pytest.approx(347.404, abs=1e-3)
    assert found.lipschitz == pytest.approx(505.830, abs=1e-3)


def test_a_gradient_change_of_gcnii_passes_the_printed_smoothness(small_graph):
    # Node 0 has only its self-loop, so it is a graph of one node.
    data = small_graph([(1, 2)], feature=1e-4)
    architecture = gnn.Architecture("gcnii", 2, hidden=1, power=1.05, alphas=(0, 0), betas=(0, 0))
    before, after = (
        gradients(model_with(architecture, first=first, last=[-21, 21]), data, [0], [0])
        for first in (0, 1)
    )
    printed, change = 1.7833e-4, (after - before).norm().item()
    smoothness = gnn.architecture_constants(data, architecture, 30).smoothness
    assert change == pytest.approx(5.6975e-4, rel=1e-4)
    assert smoothness == pytest.approx(8.583e-3, rel=1e-3)
    assert printed < change < smoothness


@pytest.mark.parametrize("name", ["gcn", "sgc"])
def test_gcn_and_sgc_attain_one_constant(small_graph, name):
    data, size = small_graph(star(9)), 10 / math.sqrt(2)
    model = gnn.build_model(gnn.Architecture.parse(name, hidden=1), 1, 2).double()
    vector_to_parameters(torch.tensor([10, -size, size], dtype=torch.float64), model.parameters())
    found, norms = gnn.model_constants(data, model), gnn.filter_norms(data, 2)
    assert found.lipschitz == pytest.approx(2 * 10 * norms[2])
    assert gradients(model, data, [0], [0]).norm().item() == pytest.approx(found.lipschitz)
    printed = 2 * 10 * (norms[1] ** 2 if name == "gcn" else norms[2])
    assert found.published_lipschitz == pytest.approx(printed)


@st.composite
def small_problems(draw, family):
    """A graph and a model. Narrow layers and positive weights come closest to the constants."""
    nodes, width = draw(st.integers(2, 5)), draw(st.integers(1, 2))
    generator = torch.Generator().manual_seed(draw(st.integers(0, 2**31)))
    features = torch.randn(nodes, width, generator=generator) * draw(st.floats(0.05, 3))
    positive = draw(st.booleans())
    data = Data(
        x=features.abs() if positive else features,
        y=torch.arange(nodes) % 2,
        edge_index=torch.randint(nodes, (2, nodes), generator=generator),
    )
    architecture = gnn.Architecture(
        family,
        draw(st.integers(1, 4)),
        hidden=width,
        power=draw(st.sampled_from([2, 1.5, 1.1, None])),
        bias=draw(st.booleans()),
    )
    model = gnn.build_model(architecture, width, 2).double()
    count = len(parameters_to_vector(model.parameters()))
    weights, direction = torch.randn(2, count, generator=generator, dtype=torch.float64)
    weights = (weights.abs() if positive else weights) * draw(st.floats(0.05, 3))
    step = direction / direction.norm() * 10 ** draw(st.floats(-3, 0.5))
    return gnn.load_data(data), model, weights, step


@pytest.mark.parametrize("family", FAMILIES)
@settings(max_examples=25)
@given(source=st.data())
@pytest.mark.slow
def test_no_gradient_and_no_change_passes_its_constant(family, source):
    data, model, weights, step = source.draw(small_problems(family))
    pairs = np.divmod(np.arange(2 * data.node_count), 2)
    distance = step.norm().item()
    vector_to_parameters(weights, model.parameters())
    here, before = gnn.model_constants(data, model), gradients(model, data, *pairs)
    ball = gnn.model_constants(data, model, radius=distance)
    vector_to_parameters(weights + step, model.parameters())
    after = gradients(model, data, *pairs)

    assert before.norm(dim=1).max() <= here.lipschitz * (1 + 1e-9)
    assert after.norm(dim=1).max() <= ball.lipschitz * (1 + 1e-9)
    if ball.smoothness is not None:
        hoelder = distance**ball.exponent
        limit = ball.linear_smoothness * distance + ball.hoelder_smoothness * hoelder
        assert (after - before).norm(dim=1).max() <= limit * (1 + 1e-9)
        assert limit <= ball.smoothness * max(distance, hoelder) * (1 + 1e-9)


def test_the_smoothness_of_one_linear_layer_is_attained(small_graph):
    data, architecture = small_graph(star(4)), gnn.Architecture("gcn", 1)
    before, after = (
        gradients(model_with(architecture, layers=[-size, size]), data, [0], [0])
        for size in (0, 1e-5 / math.sqrt(2))
    )
    smoothness = gnn.architecture_constants(data, architecture, 1).smoothness
    assert (after - before).norm().item() == pytest.approx(smoothness * 1e-5)


def test_a_bias_counts_toward_the_next_layers_gradient(small_graph):
    # With no features, the first bias is all that the last matrix sees.
    data = small_graph(CYCLE, feature=0.0)
    model = gnn.build_model(gnn.Architecture("sgc", 1, hidden=1, bias=True), 1, 2).double()
    size = 10 / math.sqrt(2)
    weights = torch.tensor([0, 10, -size, size, 0, 0], dtype=torch.float64)
    vector_to_parameters(weights, model.parameters())
    lipschitz = gnn.model_constants(data, model).lipschitz
    assert gradients(model, data, [0], [0]).norm().item() == pytest.approx(lipschitz)


def test_the_ball_lets_the_filters_coefficients_move(small_graph):
    data, architecture = small_graph(CYCLE), gnn.Architecture("gprgnn", 1, hidden=1)
    model = model_with(architecture, first=2, coefficients=[-0.5, 0])
    expected = gnn.architecture_constants(data, architecture, 5, coefficients=[3.5, 3])
    assert gnn.model_constants(data, model, radius=3) == expected


def test_norms_match_dense_powers_and_obey_the_degree_lemma(pyg_data):
    data = gnn.load_data(pyg_data)
    powers = [np.linalg.matrix_power(data.adjacency.toarray(), k) for k in range(6)]
    norms = gnn.filter_norms(data, 5)
    assert norms == pytest.approx([np.linalg.norm(power, np.inf) for power in powers])
    assert max(norms) <= math.sqrt((6 + 1) / (0 + 1))
    signed = np.linalg.norm(powers[0] - powers[1], np.inf)
    assert abs((powers[0] - powers[1]).sum(axis=1)).max() < signed
    assert signed <= filter_norm(data.adjacency, [1, -1])


def test_pagerank_and_dropping_an_edge_can_raise_the_norm(small_graph):
    path = small_graph([(0, 1), (1, 2), (2, 3)])
    assert gnn.filter_norms(path, 1)[1] == pytest.approx(1.074915, abs=1e-6)
    pagerank = filter_norm(path.adjacency, pagerank_coefficients(0.1, 10))
    assert pagerank == pytest.approx(1.079322, abs=1e-6)
    triangle = [(0, 1), (1, 2), (2, 0)]
    assert gnn.filter_norms(small_graph(triangle), 1)[1] == pytest.approx(1)
    assert gnn.filter_norms(small_graph(triangle[:2]), 1)[1] == pytest.approx(1.149830, abs=1e-6)


def test_memory_is_linear_even_where_the_square_of_the_adjacency_is_dense(small_graph):
    data = small_graph(star(5000))
    tracemalloc.start()
    for family in FAMILIES:
        gnn.architecture_constants(data, family, 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1000 * data.node_count


def test_values_that_do_not_exist_are_none_and_overflow_is_infinite(blocks):
    assert gnn.architecture_constants(blocks, "gcn", 2).smoothness is None
    assert gnn.architecture_constants(blocks, "gcn:3", 2).published_lipschitz is None
    deep = gnn.Architecture("gcnii", 40, power=2, alphas=(0,) * 40)
    found = gnn.architecture_constants(blocks, deep, 1e30)
    assert found.lipschitz == found.smoothness == math.inf


def test_refusals(blocks):
    with pytest.raises(InputError, match="attention"):
        gnn.architecture_constants(blocks, "gat", 1)
    with pytest.raises(InputError, match="at least 0"):
        gnn.architecture_constants(blocks, "gcn", -1)
    with pytest.raises(InputError, match="one more than its depth"):
        gnn.architecture_constants(blocks, "gprgnn", 1, coefficients=[1])
    with pytest.raises(InputError, match="serve any model"):
        gnn.model_constants(blocks, torch.nn.Linear(2, 2))


def test_an_unknown_family_gets_no_other_s_constants(blocks, monkeypatch):
    monkeypatch.setitem(architecture_module._DEFAULT_DEPTHS, "hgcn", 2)
    with pytest.raises(InputError, match="hgcn has no constants"):
        gnn.architecture_constants(blocks, "hgcn", 1.0)


def test_a_subclass_does_not_get_its_parent_s_constants(blocks):
    class Louder(GCN):
        def _scores(self, features, adjacency):
            return 100 * super()._scores(features, adjacency)

    model = Louder(gnn.Architecture("gcn", 2), blocks.feature_count, blocks.class_count)
    with pytest.raises(InputError, match=r"known architecture.*not a Louder"):
        gnn.model_constants(blocks, model)
