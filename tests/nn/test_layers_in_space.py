"""The rows' geometry and the layers, against mpmath, geoopt and PyTorch Geometric."""

import mpmath
import numpy as np
import pytest
import torch
from torch_geometric import nn as geometric

import hypembed as he
from hypembed import nn
from hypembed.geometry import Lorentz
from hypembed.geometry.manifolds import geoopt

EDGES = torch.tensor([[1, 2, 3, 0, 0, 2], [0, 0, 0, 1, 2, 3]])  # nobody sends to node 4
WEIGHTS = torch.tensor([1.0, 2.0, 0.5, 3.0, 1.0, 1.0])


@pytest.fixture(autouse=True)
def _seeded_and_precise():
    with torch.random.fork_rng(), mpmath.workdps(400):
        torch.manual_seed(0)
        yield


def stretched(space, ratio=1.5):
    geometry = nn.LearntSpace(space)
    geometry.log_stretches.data.fill_(np.log(ratio))
    return geometry


def on_hyperboloid(row):
    vector = mpmath.matrix(row.tolist())
    length = mpmath.norm(vector)
    return mpmath.matrix([mpmath.cosh(length), *(vector * mpmath.sinh(length) / (length or 1))])


def minkowski(first, second):
    return 2 * first[0] * second[0] - mpmath.fdot(first, second)


def exact_distance(first, second):
    return float(mpmath.acosh(max(minkowski(on_hyperboloid(first), on_hyperboloid(second)), 1)))


def exact_centroid(rows, weights):
    points = [weight * on_hyperboloid(row) for row, weight in zip(rows, weights, strict=True)]
    total = sum(points[1:], points[0])
    spatial = total[1:, 0] / mpmath.sqrt(minkowski(total, total))
    length = mpmath.norm(spatial)
    return [float(each) for each in spatial * mpmath.asinh(length) / length]


def cluster(radius, spread, count=5):
    return radius * (torch.tensor([0.6, 0.0, 0.8]) + spread * torch.randn(count, 3))


@pytest.mark.parametrize("radius", [0, 1e-6, 1, 12, 30, 100])
@pytest.mark.parametrize("spread", [1e-6, 1e-3, 1])
def test_float32_distances_match_mpmath(radius, spread):
    rows = cluster(radius, spread)
    expected = [[exact_distance(first, second) for second in rows] for first in rows]
    found = nn.LearntSpace("H3").measure(rows[:, None], rows).detach()
    assert found.dtype == torch.float32
    np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-30)


def test_near_neighbours_far_out_are_apart_where_the_hyperboloid_loses_them():
    rows = torch.tensor([[30.0, 0, 0], [30.001, 1e-14, 0]])
    expected = pytest.approx(exact_distance(*rows), rel=1e-5)
    assert nn.LearntSpace("H3").measure(*rows).item() == expected
    manifold = geoopt.Lorentz()
    points = manifold.expmap0(torch.nn.functional.pad(rows.double(), (1, 0)))
    assert manifold.dist(*points).item() != expected


@pytest.mark.parametrize("radius", [1e-6, 1, 12, 30, 100])
@pytest.mark.parametrize("spread", [0, 1e-4, 1])
def test_float32_centroids_match_mpmath(radius, spread):
    rows = cluster(radius, spread)
    found = nn.Centroid("H3")(rows, EDGES, WEIGHTS).detach()
    expected = exact_centroid(rows[1:4], WEIGHTS[:3].tolist())
    np.testing.assert_allclose(found[0], expected, rtol=1e-5, atol=1e-6 * radius)
    np.testing.assert_allclose(found[1], rows[0], rtol=1e-6)
    assert not found[4].any()
    if radius >= 1 and spread == 1:
        flat = nn.Centroid("E3")(rows, EDGES, WEIGHTS)
        assert not np.allclose(flat[0], expected, rtol=0.01)


@pytest.mark.parametrize("radii", [(35, 2, 1), (30, 12, 25), (200, 20, 90)])
def test_a_centroid_and_its_gradient_heed_members_that_a_far_one_dwarfs(radii):
    rows = torch.randn(5, 3, dtype=torch.float64)
    rows[1:4] *= torch.tensor(radii)[:, None] / rows[1:4].norm(dim=1, keepdim=True)
    centroid = nn.Centroid("H3")
    expected = exact_centroid(rows[1:4], WEIGHTS[:3].tolist())
    np.testing.assert_allclose(centroid(rows, EDGES, WEIGHTS)[0].detach(), expected, rtol=1e-7)
    assert torch.autograd.gradcheck(lambda x: centroid(x, EDGES), rows.requires_grad_(), eps=1e-4)


@pytest.mark.parametrize(("space", "sign"), [("H3", -1), ("S3:1", 1)])
def test_distances_and_centroids_at_a_learnt_curvature_match_geoopt(space, sign):
    geometry, rows = stretched(space).double(), torch.randn(5, 3, dtype=torch.float64) / 2
    assert geometry.space.factors[0].curvature == pytest.approx(sign / 1.5**2)
    model = geoopt.Stereographic(torch.tensor(sign / 1.5**2, dtype=torch.float64))
    # The stereographic model doubles lengths at its origin.
    points = model.expmap0(rows / 2)
    torch.testing.assert_close(
        geometry.measure(rows[0], rows[1:]), model.dist(points[0], points[1:])
    )
    midpoint = model.weighted_midpoint(points[1:4], WEIGHTS[:3].double())
    found = nn.Centroid(geometry)(rows, EDGES, WEIGHTS)[0]
    torch.testing.assert_close(found, 2 * model.logmap0(midpoint))


@pytest.mark.parametrize("space", ["H3", "S3:1", "H2xS1:1"])
def test_gradients_match_finite_differences_also_at_the_origin(space):
    geometry, rows = stretched(space).double(), torch.randn(5, 3, dtype=torch.float64) / 2
    rows[0] = 0
    inputs = rows.requires_grad_(), WEIGHTS.double().requires_grad_(), geometry.log_stretches

    def outputs(rows, weights, _):
        return geometry.measure(rows[0], rows[1:]), nn.Centroid(geometry)(rows, EDGES, weights)

    assert torch.autograd.gradcheck(outputs, inputs)


@pytest.mark.parametrize("space", ["E4", "I4", "H4", "S4:1", "H2xS2"])
@pytest.mark.parametrize("radius", [0, 1e-30, np.pi, 30, 1e3, 1e8])
def test_float32_stays_finite_for_equal_opposite_and_far_points(space, radius):
    geometry, direction = nn.LearntSpace(space), torch.randn(4)
    directions = torch.stack([direction, direction, -direction, torch.randn(4), 0 * direction])
    rows = (radius * directions / direction.norm()).requires_grad_()
    outputs = geometry.measure(rows[:, None], rows), nn.Centroid(geometry)(rows, EDGES)
    sum(output.sum() for output in outputs).backward()
    gradients = [rows.grad, *(block.grad for block in geometry.parameters())]
    assert all(tensor.isfinite().all() for tensor in (*outputs, *gradients))


def test_a_products_factors_share_a_wider_row():
    rows = torch.randn(5, 8)
    parts = nn.Centroid("H1")(rows[:, :2], EDGES), nn.Centroid("E1")(rows[:, 2:], EDGES)
    torch.testing.assert_close(nn.Centroid("H4xE12")(rows, EDGES), torch.cat(parts, dim=1))
    with pytest.raises(he.InputError, match="2 factors"):
        nn.Centroid("H4xE12")(rows[:, :1], EDGES)


def test_a_geometry_of_ones_own_keeps_its_measure():
    class Doubled(Lorentz):
        def measure(self, first, second, gap):
            return 2 * super().measure(first, second, gap)

    rows = torch.randn(2, 3)
    found = nn.LearntSpace(Doubled(3)).measure(*rows)
    assert found.item() == pytest.approx(2 * exact_distance(*rows))


@pytest.mark.parametrize("space", ["E4@2", "I4", "H4:-2", "S4", "H2xS2"])
def test_the_maps_at_the_origin_undo_each_other(space):
    geometry, rows = stretched(space), torch.randn(5, 4)
    points = nn.ToSpace(geometry)(rows)
    np.testing.assert_allclose(points.detach(), geometry.to_points(rows)[0], rtol=1e-9)
    torch.testing.assert_close(nn.FromSpace(geometry)(points), rows)


def test_the_flat_convolution_is_graphsage():
    ours, theirs = nn.SpaceConv(3, 2, "E2"), geometric.SAGEConv(3, 2)
    theirs.lin_l.weight.data, theirs.lin_l.bias.data = ours.neighbours.weight.T, ours.own.bias
    theirs.lin_r.weight.data = ours.own.weight.T
    rows = torch.randn(5, 3)
    torch.testing.assert_close(ours(rows, EDGES), theirs(rows, EDGES))
    assert not torch.allclose(ours(rows, EDGES.flip(0)), theirs(rows, EDGES))


def test_the_layers_train_inside_a_pyg_model():
    geometry = nn.LearntSpace("H4")
    layers = [
        (geometric.GCNConv(5, 8), "x, edge_index -> x"),
        (nn.SpaceConv(8, 8, geometry), "x, edge_index -> x"),
        torch.nn.ReLU(),
        nn.TangentLinear(8, 4),
        nn.ClassHead(geometry, 2),
    ]
    model, labels = geometric.Sequential("x, edge_index", layers), torch.tensor([0, 1, 0, 1, 1])
    optimizer = torch.optim.Adam(model.parameters(), 0.05)
    for _ in range(40):
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(torch.eye(5), EDGES), labels)
        loss.backward()
        optimizer.step()
    assert loss < 0.1
    assert geometry.space.factors[0].curvature != pytest.approx(-1, rel=0.01)


@pytest.mark.parametrize(
    ("edges", "weights", "cause"),
    [
        (EDGES.T, None, "shape"),
        (EDGES.float(), None, "integer"),
        (EDGES + 2, None, "outside the 5 rows"),
        (EDGES - 1, None, "outside the 5 rows"),
        (EDGES, WEIGHTS[1:], "each of 6 edges"),
        (EDGES, -WEIGHTS, "not negative"),
        (EDGES, WEIGHTS / 0, "finite"),
        (torch.eye(4).to_sparse(), None, "5 nodes"),
        (torch.eye(5).to_sparse(), WEIGHTS, "its own weights"),
    ],
)
def test_bad_edges_are_refused(edges, weights, cause):
    with pytest.raises(he.InputError, match=cause):
        nn.Centroid("H3")(torch.ones(5, 3), edges, weights)
