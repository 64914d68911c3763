"""A subclass of a geometry keeps its class and its attributes wherever training resizes it."""

import numpy as np
import pytest

import hypembed as he
from hypembed.nn import SpaceEmbedding
from hypembed.training.learner import EmbeddingLearner

KARATE = he.read_graph("karate", weights="ignore")
ROWS = np.random.default_rng(0).normal(size=(12, 3))
SHORT = {"epochs": 1, "negatives": 3, "threads": 1}


class Magnified(he.Lorentz):
    """It passes for H in all but its distances, and its constructor takes other arguments."""

    letter = "H"
    symmetric = metric = True

    def __init__(self, times):
        super().__init__(2)
        object.__setattr__(self, "times", times)

    def measure(self, first, second, gap):
        return self.times * super().measure(first, second, gap)


def assert_kept(space):
    assert [(type(factor), factor.times) for factor in space.factors] == [(Magnified, 2)]


@pytest.mark.parametrize("init", ["random", "spectral", "tree"])
def test_it_survives_a_start_and_a_learnt_curvature(init):
    model = he.fit(KARATE, Magnified(2), init=init, learn_curvature=True, **SHORT)
    assert_kept(model.space)
    assert model.space.factors[0].scale != 1


def test_it_survives_the_unit_of_a_distance_matrix():
    matrix = he.read_graph(7 * np.linalg.norm(ROWS[:, None] - ROWS, axis=2), format="distances")
    assert_kept(he.fit(matrix, Magnified(2), learn_curvature=True, epochs=1).space)


@pytest.mark.slow
def test_it_survives_the_estimator_and_the_torch_module():
    model = he.Embedder(Magnified(2), epochs=1).fit(ROWS).model_
    assert_kept(model.space)
    assert_kept(SpaceEmbedding.from_embedding(model).to_embedding(model.names).space)


@pytest.mark.filterwarnings("ignore:no check beat the start")
def test_it_survives_early_stopping_from_a_checkpoint(tmp_path):
    options = SHORT | {"held_out": 0.2, "checkpoint": tmp_path / "c.npz"}
    first, resumed = (he.fit(KARATE, Magnified(2), **options) for _ in range(2))
    assert_kept(resumed.space)
    assert np.array_equal(first.points, resumed.points)


@pytest.mark.parametrize(
    ("saved", "wanted"), [("H2", Magnified(2)), (Magnified(2), "H2"), (Magnified(2), Magnified(3))]
)
def test_a_checkpoint_does_not_resume_in_another_geometry(saved, wanted, tmp_path):
    options = SHORT | {"engine": "torch", "checkpoint": tmp_path / "c.npz"}
    he.fit(KARATE, saved, **options)
    with pytest.raises(he.InputError, match="custom geometry"):
        he.fit(KARATE, wanted, **options)


def test_a_model_is_trained_again_in_it():
    assert_kept(he.fit(KARATE, Magnified(2), **SHORT).learner.space)


def test_tuning_resizes_it():
    learner = EmbeddingLearner.of(Magnified(2))
    moved = learner.moved({"H": 1}, he.fit(KARATE, Magnified(2), **SHORT))
    assert_kept(moved.space)
    assert moved.space.factors[0].scale == 2


def test_the_tree_learner_refuses_it():
    problem = he.Problem("tree:2,2", Magnified(2), loss="ramp", samples=100)
    with pytest.raises(he.InputError, match="trees are built in H2"):
        he.learn_tree(problem)
