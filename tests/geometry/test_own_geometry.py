"""A score that the package does not know: it trains and ranks, and no theorem vouches for it."""

import pickle

import networkx as nx
import numpy as np
import pytest

import hypembed as he
from hypembed.geometry.contract import check_factor
from hypembed.models import embedding


class Downhill(he.Euclidean):
    """Flat space in which a step along the first axis costs less one way than the other."""

    def measure(self, first, second, gap):
        return super().measure(first, second, gap) + 0.9 * (first[..., 0] - second[..., 0])


CHAIN = he.read_graph(nx.transitive_closure(nx.path_graph(12, nx.DiGraph)))


@pytest.fixture(scope="module")
def trained():
    return he.fit(CHAIN, Downhill(2), negatives=5, epochs=60)


def test_it_never_passes_for_its_parent():
    space = he.Space(Downhill(2), radius=3)
    assert (str(space), space.title) == ("Downhill2", "Downhill")
    assert space != he.Space("E2", radius=3)
    assert pickle.loads(pickle.dumps(space)) == space
    assert type(space.factors[0].stretched(2)) is Downhill


@pytest.mark.slow
def test_it_learns_a_direction_that_no_distance_can(trained):
    assert (trained.symmetric, trained.metric, trained.settings["engine"]) == (
        False,
        False,
        "torch",
    )
    forwards, backwards = (
        trained.scores(*ends) for ends in ((CHAIN.heads, CHAIN.tails), (CHAIN.tails, CHAIN.heads))
    )
    assert np.mean(forwards < backwards) > 0.95


@pytest.mark.parametrize("beyond", [-1, 0])
def test_it_ranks_by_its_own_score_on_both_sides_of_the_switch_to_the_kernel(beyond):
    count = embedding._NODES_WORTH_COMPILING + beyond
    points = np.random.default_rng(0).normal(size=(count, 2))
    model = he.Embedding(range(count), points, Downhill(2))
    expected = np.linalg.norm(points[0] - points, axis=1) + 0.9 * (points[0, 0] - points[:, 0])
    np.testing.assert_allclose(model.scores_from(np.array([0]))[0], expected, atol=1e-12)
    ranking = he.evaluate(model, he.Graph.from_rows(range(count), [0], [7], directed=True))
    assert ranking.mean_rank == np.count_nonzero(expected[1:] <= expected[7])


@pytest.mark.slow
def test_the_theorems_the_kernels_the_files_and_the_figures_refuse_it(trained, tmp_path):
    for refused in (
        lambda: he.bound(CHAIN, Downhill(2), radius=1, loss="ramp", samples=1000),
        lambda: he.sample_complexity(CHAIN, Downhill(2), radius=1, loss="ramp", excess=0.1),
        lambda: he.fit(CHAIN, Downhill(2), engine="compiled"),
        lambda: he.distortion(trained, CHAIN),
        lambda: he.save(trained, tmp_path / "model.npz"),
        lambda: he.plot(trained),
    ):
        with pytest.raises(he.InputError):
            refused()


class ClaimsSymmetry(Downhill):
    symmetric = True


class ClaimsToBeAMetric(he.Euclidean):
    symmetric = metric = True

    def measure(self, first, second, gap):
        return gap(first, second) ** 2


class OnlyNumPy(he.Euclidean):
    def measure(self, first, second, gap):
        return np.log1p(gap(first, second))


class OtherInTorch(he.Euclidean):
    def measure(self, first, second, gap):
        return gap(first, second) * (1 if isinstance(first, np.ndarray) else 2)


class FlatGradient(he.Lorentz):
    def gradient(self, chart, partials):
        return partials


class Unconfined(he.Euclidean):
    def confine(self, chart):
        return chart


def test_it_passes_the_check():
    assert check_factor(Downhill(2)) is None


@pytest.mark.parametrize(
    ("kind", "promise"),
    [
        (ClaimsSymmetry, "declared symmetric"),
        (ClaimsToBeAMetric, "triangle inequality"),
        (OnlyNumPy, "torch tensors"),
        (OtherInTorch, "NumPy and torch"),
        (FlatGradient, "finite differences"),
        (Unconfined, "within its radius"),
    ],
)
def test_wrong_geometries_fail_the_check(kind, promise):
    with pytest.raises(he.InputError, match=promise):
        check_factor(kind(2))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::hypembed.HypembedWarning")
def test_it_keeps_its_class_through_a_prediction_and_its_rehearsal(trained, monkeypatch):
    monkeypatch.setattr("hypembed.training.options.default_epochs", lambda *_: 2)
    for given in (Downhill(2), trained.learner):
        model = he.predict_links(CHAIN, given, hierarchy=False).model
        assert type(model.space.factors[0]) is type(model.learner.space.factors[0]) is Downhill
