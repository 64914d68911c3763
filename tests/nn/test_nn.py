import copy
import io

import geoopt
import numpy as np
import pytest
import torch

import hypembed as he

KARATE = he.read_graph("karate")
OPTIMIZERS = {
    "sgd": (geoopt.optim.RiemannianSGD, 2.0, False),
    "adam": (geoopt.optim.RiemannianAdam, 0.1, False),
    "sparse adam": (geoopt.optim.SparseRiemannianAdam, 0.1, True),
}


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("space", ["E4", "H4", "H4:-0.3", "S4:1", "I4", "H2xS2:1xE2"])
@pytest.mark.slow
def test_geoopts_optimizers_train_every_module(space, optimizer):
    kind, rate, sparse = OPTIMIZERS[optimizer]
    torch.manual_seed(0)
    module = he.nn.SpaceEmbedding(34, space, radius=3, sparse=sparse)
    problem, steps = he.Problem(KARATE, space, negatives=5), kind(module.parameters(), lr=rate)
    for pairs in torch.tensor(problem.draw(60 * 64)).split(64):
        steps.zero_grad()
        values = module.dissimilarity(pairs[..., 0], pairs[..., 1])
        problem.loss.value(values[:, 0], values[:, 1:]).mean().backward()
        steps.step()
        module.confine_()
    embedding = module.to_embedding(KARATE.names)
    assert he.evaluate(embedding, KARATE).map > 0.6
    assert embedding.space.radii(embedding.points).max() <= 3 + 1e-9


@pytest.mark.parametrize("space", ["H3", "H3:-0.3", "S3:1"])
def test_points_are_geoopts_points(space):
    model = he.fit(KARATE, space, radius=3, epochs=5)
    (weight,) = he.nn.SpaceEmbedding.from_embedding(model).parameters()
    assert weight.manifold.check_point_on_manifold(weight, atol=1e-12, rtol=1e-12)
    assert weight.manifold.dist(weight[0], weight[33]).item() == pytest.approx(
        model.distance(0, 33)
    )


def test_a_module_survives_a_copy_and_a_state_dict():
    module, file = he.nn.SpaceEmbedding(5, "H2xS2"), io.BytesIO()
    torch.save(module.state_dict(), file)
    file.seek(0)
    restored = he.nn.SpaceEmbedding(5, "H2xS2")
    restored.load_state_dict(torch.load(file))
    for other in (restored, copy.deepcopy(module)):
        np.testing.assert_array_equal(other.points.detach(), module.points.detach())
        assert isinstance(other.weights[0].manifold, geoopt.Lorentz)
