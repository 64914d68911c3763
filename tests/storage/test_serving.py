"""Vectors in a real inner-product index find what the model itself puts first."""

import runpy
from pathlib import Path

import faiss
import numpy as np
import pandas as pd
import pytest

import hypembed as he
from hypembed.support.names import Names

NODES = 300


def made_up(notation, names=range(NODES), spread=1.0, **rule):
    space, generator = he.Space(notation), np.random.default_rng(0)
    vectors = spread * generator.normal(size=(NODES, space.geometry.dimension))
    popularity = generator.normal(size=NODES) / 2 if space.has_popularity else None
    return he.Embedding(names, space.from_tangent(vectors), space, popularity=popularity, **rule)


def search(vectors, row, count):
    index = faiss.IndexFlatIP(vectors.items.shape[1])
    index.add(vectors.items)
    return index.search(vectors.queries[row], count)[1]


def best(model, row, barred=()):
    order = np.argsort(model.scores_from(np.array([row]))[0])
    return [other for other in order.tolist() if other not in (row, *barred)][:10]


@pytest.mark.parametrize(
    ("notation", "rule"),
    [(space, {}) for space in ("E3@2", "I3@2", "S3@2", "H3@2", "E2@3xE2", "I3@2+pop")]
    + [("E3@2+pop", {"squared": True, "directed": directed}) for directed in (False, True)],
)
def test_one_inner_product_gives_the_order(notation, rule):
    model = made_up(notation, **rule)
    vectors = he.index_vectors(model, "links")
    assert vectors.exact
    assert vectors.queries.shape == (NODES, 1, vectors.items.shape[1])
    for row in range(20):
        assert [one for one in search(vectors, row, 11)[0] if one != row][:10] == best(model, row)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("notation", "rule"),
    [(space, {}) for space in ("H2xE2", "H2@2xS2", "E3+pop", "S3+pop", "H2xS2xE2+pop")]
    + [("H3+pop", {"squared": squared, "directed": squared}) for squared in (False, True)],
)
def test_a_few_queries_and_a_rerank_find_the_best(notation, rule):
    model = made_up(notation, **rule)
    vectors, hits = he.index_vectors(model, "links"), 0
    assert not vectors.exact
    for row in range(50):
        ranked = vectors.rerank(row, search(vectors, row, 20))
        hits += len({name for name, _ in ranked} & set(best(model, row)))
    assert hits >= 495


def test_neighbours_leave_popularity_out():
    model = made_up("H3+pop")
    vectors = he.index_vectors(model, "neighbors")
    names, distances = zip(*model.neighbors(4), strict=True)
    assert vectors.exact
    ranked = vectors.rerank(4, search(vectors, 4, 11))
    assert ranked == list(zip(names, map(pytest.approx, distances), strict=True))


@pytest.mark.parametrize(("notation", "shift"), [("E2", 9000), ("H2", 9)])
def test_points_far_from_the_origin_keep_their_order(notation, shift):
    space = he.Space(notation)
    (factor,) = space.factors
    far = factor.to_chart(space.from_tangent(np.array([shift, 0.0])))
    points = factor.from_chart(factor.recentred(factor.to_chart(made_up(notation).points), far))
    model = he.Embedding(range(NODES), points, space)
    assert search(he.index_vectors(model, "neighbors"), 0, 11)[0, 1:].tolist() == best(model, 0)


def test_what_float32_cannot_hold_gets_a_warning():
    points = made_up("E2").points / 1000 + np.resize([[5000, 0], [-5000, 0]], (NODES, 2))
    with pytest.warns(he.HypembedWarning, match="held only"):
        he.index_vectors(he.Embedding(range(NODES), points, "E2"), "neighbors")


def test_known_edges_and_the_own_side_are_left_out():
    model = made_up("E3", Names.of(range(NODES)).sided(np.arange(NODES) % 2))
    vectors, own_side = he.index_vectors(model, "links"), range(0, NODES, 2)
    first = best(model, 0, own_side)
    assert search(vectors, 0, 10)[0].tolist() == first
    known = he.Graph.from_rows([first[0], 0], [1], [0])
    ranked = vectors.rerank(0, search(vectors, 0, NODES + 5), known=known)
    assert [name for name, _ in ranked] == best(model, 0, [*own_side, first[0]])
    with pytest.raises(he.InputError, match="not its scores"):
        vectors.rerank(0, [0.5])


def test_the_command_writes_names_and_labels(run, tmp_path):
    model = made_up("E3+pop", Names.of(range(NODES)).labelled(f"n{at}" for at in range(NODES)))
    paths = tmp_path / "model.npz", tmp_path / "index.npz"
    he.save(model, paths[0])
    assert run("export", *paths, "--index", "links", "--queries", 3).status == 0
    vectors = he.index_vectors(model, "links", queries=3)
    with np.load(paths[1]) as file:
        assert (file["names"][7], file["labels"][7], file["exact"]) == ("7", "n7", False)
        np.testing.assert_array_equal(file["items"], vectors.items, strict=True)
        np.testing.assert_array_equal(file["queries"], vectors.queries, strict=True)
    assert "writes an .npz" in run("export", paths[0], tmp_path / "a.csv", "--index", "links").err
    assert "needs --index" in run("export", *paths, "--queries", 3).err


def test_the_experiment_runs(monkeypatch, tmp_path):
    folder = Path(__file__).parents[2] / "experiments"
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setattr("sys.argv", ["serving", "--quick", f"--out={tmp_path}"])
    runpy.run_path(str(folder / "serving.py"), run_name="__main__")
    assert pd.read_csv(tmp_path / "serving.csv").reranked.tolist() == [1] * 4
