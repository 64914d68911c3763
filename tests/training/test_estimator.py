"""The scikit-learn transformer."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsTransformer
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import hypembed as he

ROWS, CLASSES = make_blobs(90, 5, centers=3, random_state=0)
GRAPH = nx.planted_partition_graph(3, 30, 0.4, 0.01, seed=0)


@pytest.mark.filterwarnings("ignore::hypembed.HypembedWarning")
@parametrize_with_checks([he.Embedder(epochs=1), he.Embedder(metric="precomputed", epochs=1)])
@pytest.mark.slow
def test_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "data", "classes"),
    [
        ({"space": "H2"}, ROWS, CLASSES),
        ({"space": "S2xE1+pop", "metric": "cosine", "coordinates": "lorentz"}, ROWS, CLASSES),
        ({"metric": "precomputed", "coordinates": "poincare"}, cdist(ROWS, ROWS), CLASSES),
        ({"metric": "graph"}, nx.to_scipy_sparse_array(GRAPH), np.arange(90) // 30),
    ],
    ids=["features", "a product", "distances", "a graph"],
)
def test_new_rows_land_among_their_class(options, data, classes):
    embedder = he.Embedder(epochs=10, random_state=0, **options)
    pipeline = make_pipeline(embedder, LogisticRegression())
    assert cross_val_score(pipeline, data, classes, cv=2).mean() > 0.9


def test_new_rows_lie_as_far_out_as_the_fitted_ones():
    embedder = he.Embedder("H2", epochs=50, random_state=0).fit(ROWS[::2])
    new, old = (
        np.linalg.norm(one, axis=1) for one in (embedder.transform(ROWS[1::2]), embedder.embedding_)
    )
    assert new.mean() == pytest.approx(old.mean(), rel=0.1)


def test_with_no_neighbours_it_keeps_all_distances():
    rows = ROWS[:30, :2]
    flat = he.Embedder("E2", n_neighbors=None, epochs=50, random_state=0).fit_transform(rows)
    assert np.abs(pdist(flat) / pdist(rows) - 1).mean() < 0.02


def test_a_graph_keeps_its_names_and_a_node_with_no_edge_goes_to_the_middle():
    embedder = he.Embedder(metric="graph", epochs=5).fit(nx.les_miserables_graph())
    row = embedder.model_.names.row("Valjean")
    new = embedder.transform(np.outer([0, 2], np.arange(77) == row))
    np.testing.assert_allclose(new, [[0, 0], embedder.embedding_[row]], atol=1e-8)
    np.testing.assert_array_equal(
        embedder.embedding_, embedder.model_.to_numpy(coordinates="tangent")
    )


def test_a_frame_comes_back_as_a_frame():
    frame = pd.DataFrame(ROWS, index=[f"row {row}" for row in range(90)])
    output = he.Embedder("H3", epochs=1).set_output(transform="pandas").fit_transform(frame)
    assert output.index.equals(frame.index)
    assert list(output) == ["embedder0", "embedder1", "embedder2"]


@pytest.mark.parametrize(
    ("options", "form"),
    [
        ({}, np.array),
        ({"space": "E2+pop", "metric": "seuclidean", "n_jobs": -2}, np.array),
        ({"n_neighbors": None}, sparse.csr_array),
        ({"metric": "precomputed"}, lambda rows: cdist(rows, rows)),
        ({"metric": "precomputed"}, KNeighborsTransformer(n_neighbors=14).fit_transform),
    ],
)
def test_equal_rows_share_a_point_that_transform_gives_back(options, form):
    data = form(ROWS[[0] * 12 + list(range(30))])
    embedder = he.Embedder(epochs=3, random_state=0, **options)
    points = embedder.fit_transform(data)
    assert (len(np.unique(points[:13], axis=0)), len(np.unique(points, axis=0))) == (1, 30)
    np.testing.assert_allclose(embedder.transform(data), points, atol=1e-6)
    assert embedder.model_.distance(0, 12) == 0


def test_sparse_distances_place_new_rows_as_their_features_do():
    embedder = he.Embedder(metric="precomputed", n_neighbors=5, epochs=3, random_state=0)
    piped = make_pipeline(KNeighborsTransformer(n_neighbors=5), embedder).fit(ROWS[::2])
    direct = he.Embedder(n_neighbors=5, epochs=3, random_state=0).fit(ROWS[::2])
    np.testing.assert_allclose(piped.transform(ROWS[1::2]), direct.transform(ROWS[1::2]), atol=1e-6)


def test_zeros_do_not_pass_for_unknown_distances():
    near = KNeighborsTransformer(n_neighbors=5).fit_transform(ROWS)
    with pytest.raises(he.InputError, match="give X as a sparse matrix"):
        he.Embedder(metric="precomputed", epochs=1).fit(near).transform(near.toarray())


def test_popularity_is_the_last_column():
    embedder = he.Embedder("E4+pop", epochs=3).fit(ROWS)
    np.testing.assert_array_equal(embedder.embedding_[:, 4], embedder.model_.popularity)
    assert len(embedder.get_feature_names_out()) == embedder.transform(ROWS).shape[1] == 5


def test_too_many_rows_for_all_distances_are_refused_before_any_is_measured():
    with pytest.raises(he.InputError, match="pass `n_neighbors=10`"):
        he.Embedder(n_neighbors=None).fit(np.arange(40_000.0)[:, None])
