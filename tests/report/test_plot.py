import gzip
from itertools import combinations
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image
from scipy.optimize import minimize
from scipy.spatial.distance import pdist

import hypembed as he
from hypembed.report.disk import hyperbolic_median, hyperbolic_polar
from hypembed.report.panels import disk_geodesics
from hypembed.report.projection import project
from hypembed.report.skeleton import Skeleton
from tests import oracle
from tests.helpers import AWKWARD_NAMES, random_points


def model_in(space, count=12, spread=1.0, names=None):
    space = he.Space(space)
    names = range(count) if names is None else names
    return he.Embedding(names, random_points(space, len(names), spread), space)


def panel_of(model, row=None, **options):
    (panel,) = project(model, row, **options)
    return panel


def true_distances(model):
    pairs = combinations(model.points, 2)
    return np.array([float(oracle.dissimilarity(model.space, *pair)) for pair in pairs])


def disk_distance(first, second):
    return 2 * np.arctanh(abs(first - second) / abs(1 - np.conj(first) * second))


def disk_distances(places):
    return np.array([disk_distance(*pair) for pair in combinations(places, 2)])


def flat(places):
    return np.column_stack([places.real, places.imag])


def along(curves):
    """Nine points of each Bézier curve."""
    t = np.linspace(0, 1, 9)
    return curves @ np.array([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])


def on_globe(places, behind=False):
    depth = np.sqrt(np.maximum(1 - abs(places) ** 2, 0)) * np.where(behind, -1, 1)
    return np.stack([depth, places.real, places.imag], axis=-1)


def words(figure):
    return " ".join(text.get_text() for text in figure.texts).replace("\n", " ")


def names_on(axes):
    """The names, which are larger than the figures on the rings and the scale."""
    return [text for text in axes.texts if text.get_size() == 8]


@pytest.mark.parametrize("space", ["H2", "H2:-4"])
@pytest.mark.parametrize("row", [None, 3])
def test_centring_the_disk_is_an_isometry(space, row):
    model = model_in(space)
    places = panel_of(model, row, exact=True).places
    scale = model.space.factors[0].scale
    np.testing.assert_allclose(scale * disk_distances(places), true_distances(model), rtol=1e-8)
    assert row is None or abs(places[row]) < 1e-12


def test_centring_far_from_the_origin_keeps_a_cluster_s_shape():
    # At radius 18, a Lorentz boost in float64 leaves no digit of these distances.
    radii, angles = 18 + np.array([0, 0.5, -0.4, 0.2]), 0.7 + 3e-8 * np.array([0, 1, -2, 3])
    points = np.column_stack([np.cosh(radii), *np.sinh(radii) * [np.cos(angles), np.sin(angles)]])
    model = he.Embedding(range(4), points, he.Space("H2", 20))
    places = panel_of(model, 0, exact=True).places
    np.testing.assert_allclose(disk_distances(places), true_distances(model), rtol=1e-5)


def test_centring_a_tree_is_an_isometry():
    tree = he.embed_tree("tree:3,2", scale=2.5)
    places = panel_of(tree, 7, exact=True).places
    exact = [[oracle.mp.mpf(str(value)) for value in tree.coordinates(name)] for name in tree.names]
    expected = [
        float(oracle.mp.acosh(x[0] * y[0] - x[1] * y[1] - x[2] * y[2]))
        for x, y in combinations(exact, 2)
    ]
    assert places[7] == 0
    np.testing.assert_allclose(disk_distances(places), expected, rtol=1e-8)


def test_a_deep_tree_is_fanned_out_with_each_branch_in_one_wedge():
    # These leaves lie past radius 100, where siblings share a direction in float64.
    graph = nx.balanced_tree(3, 4)
    tree = he.embed_tree(graph, scale=30.0)
    panel = panel_of(tree)
    assert "fanned out" in panel.caption
    leaves = [node for node, degree in graph.degree if degree == 1]
    leaves.sort(key=lambda leaf: np.angle(panel.places[tree.names.row(leaf)]))
    parents = np.array([next(iter(graph[leaf])) for leaf in leaves])
    assert np.count_nonzero(parents != np.roll(parents, 1)) == 27
    assert pdist(flat(panel.places)).min() > 0.02


def test_the_default_centre_has_the_least_sum_of_distances():
    space = he.Space("H2")
    vectors = [2.0, 1.0] + 0.4 * np.random.default_rng(0).normal(size=(30, 2))
    factor, points = space.factors[0], space.from_tangent(vectors)
    chart = factor.to_chart(points)
    found = hyperbolic_polar(factor, chart, hyperbolic_median(factor, chart)).distances.sum()

    def total(x):
        return np.arccosh(np.sqrt(1 + x @ x) * points[:, 0] - points[:, 1:] @ x).sum()

    assert found == pytest.approx(minimize(total, np.zeros(2)).fun, rel=1e-6)


def test_the_disk_s_arcs_are_geodesics():
    generator = np.random.default_rng(0)
    starts, ends = 0.95 * generator.random((2, 200)) ** 0.3
    starts, ends = np.exp(2j * np.pi * generator.random((2, 200))) * [starts, ends]

    def detours(points):
        way = disk_distance(starts[:, None], points) + disk_distance(points, ends[:, None])
        return way / disk_distance(starts, ends)[:, None] - 1

    points = along(disk_geodesics(starts, ends))
    np.testing.assert_allclose(points[:, [0, -1]], np.column_stack([starts, ends]))
    assert detours(points).max() < 1e-4
    assert detours(np.linspace(starts, ends, 9, axis=1)).max() > 0.05


def test_a_projected_and_shrunk_disk_gives_true_distances_on_its_rings():
    model = model_in("H5:-0.25", 40, spread=8.0)
    panel = panel_of(model, 0)
    assert "Projected from 5 dimensions" in panel.caption
    shrink = float(panel.caption.split("divided by ")[1].split(";")[0])
    scale = model.space.factors[0].scale * shrink
    read_off = scale * disk_distance(0, panel.places[1:])
    np.testing.assert_allclose(read_off, true_distances(model)[:39], rtol=1e-8)
    places, texts = zip(*panel.marks, strict=True)
    np.testing.assert_allclose(scale * disk_distance(0, np.array(places)), np.float64(texts))


def test_a_plane_within_a_larger_hyperbolic_space_is_drawn_undistorted():
    small = model_in("H2")
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(6, 2)))[0]
    points = np.column_stack([small.points[:, 0], small.points[:, 1:] @ turn.T])
    panel = panel_of(he.Embedding(small.names, points, he.Space("H6")), 2, exact=True)
    assert "100% of their variance" in panel.caption
    np.testing.assert_allclose(disk_distances(panel.places), true_distances(small), rtol=1e-7)


@pytest.mark.parametrize("row", [None, 3])
def test_turning_the_globe_is_an_isometry(row):
    model = model_in("S2:1", 20, spread=1.3)
    panel = panel_of(model, row)
    assert panel.behind.any()
    chords = pdist(on_globe(panel.places, panel.behind))
    np.testing.assert_allclose(2 * np.arcsin(chords / 2), true_distances(model), rtol=1e-6)
    assert row is None or (abs(panel.places[row]) < 1e-12 and not panel.behind[row])


def test_the_globe_s_arcs_lie_on_great_circles():
    panel = panel_of(model_in("S2:1", 30, spread=0.4))
    points = on_globe(along(panel.join(np.arange(15), np.arange(15, 30))))
    normals = np.cross(points[:, 0], points[:, -1])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    assert np.abs(np.einsum("ijk,ik->ij", points, normals)).max() < 1e-3


def test_the_plane_keeps_distances_at_the_scale_of_its_bar():
    model = model_in("E2@3")
    panel = panel_of(model, 5)
    ((start, *_, end),), ((_, text),) = panel.outline, panel.marks
    read_off = pdist(flat(panel.places)) * float(text) / abs(end - start)
    np.testing.assert_allclose(read_off, true_distances(model))
    assert panel.places[5] == 0


def test_vectors_keep_their_inner_products_about_the_cross():
    model = model_in("I2")
    panel = panel_of(model, 4)
    vectors = flat(panel.places - complex(panel.guides[1, 0].real, panel.guides[0, 0].imag))
    drawn, true = vectors @ vectors.T, model.points @ model.points.T
    np.testing.assert_allclose(drawn / drawn[0, 0], true / true[0, 0], atol=1e-10)
    assert np.angle(complex(*vectors[4])) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("spread", [0.0, 1.0])
@pytest.mark.parametrize("count", [1, 2, 9])
@pytest.mark.parametrize("space", ["E1xH1xS1", "E2xH2xS2", "E4xH4xS4:1", "I1", "I2", "I4"])
def test_every_node_lands_in_its_panel(space, count, spread):
    model = model_in(space, count, spread)
    for row in (None, 0):
        places = np.array([panel.places for panel in project(model, row)])
        assert places.shape == (len(model.space.factors), count)
        assert np.abs([places.real, places.imag]).max() <= 1 + 1e-9


@pytest.mark.parametrize("upward", [False, True])
def test_a_closure_is_drawn_as_its_transitive_reduction(upward):
    hierarchy = nx.bfs_tree(nx.balanced_tree(2, 4), 0)
    hierarchy.add_edge(1, 14)
    closure = nx.transitive_closure_dag(hierarchy.reverse() if upward else hierarchy)
    graph = he.read_graph(closure)
    drawn = {(graph.names[head], graph.names[tail]) for head, tail in Skeleton.of(graph).edges}
    assert drawn == set(nx.transitive_reduction(closure).edges)


def test_names_stay_text_in_an_svg(tmp_path):
    names = [*AWKWARD_NAMES, "$x$", r"$\frac$", "a&b", "two\nlines"]
    angles = 2 * np.pi * np.arange(len(names)) / len(names)
    model = he.Embedding(names, np.column_stack([np.cos(angles), np.sin(angles)]), he.Space("E2"))
    he.plot(model, path=tmp_path / "names.svg", center=r"$\frac$")
    texts = {node.text for node in ElementTree.parse(tmp_path / "names.svg").iterfind(".//{*}text")}
    assert texts >= {*names[:-1], r"two\nlines", r"Plane, centred on “$\frac$”."}


def test_a_character_that_no_font_has_is_spelt_out():
    with pytest.warns(he.HypembedWarning, match="no installed font"):
        figure = he.plot(model_in("E2", names=["a\u0378", "b"]))
    assert r"a\u0378" in [text.get_text() for text in names_on(figure.axes[0])]


@pytest.mark.slow
def test_a_large_graph_has_every_node_and_names_that_do_not_collide(tmp_path):
    graph = he.read_graph("tree:5,6")
    model = model_in("H3", spread=4.0, names=graph.names)
    figure = he.plot(model, graph, tmp_path / "large.svg", center=777)
    assert "Of 19,530 edges, 10,000 are drawn." in words(figure)
    (axes,) = figure.axes
    dots = [one for one in axes.collections if len(one.get_sizes()) and len(one.get_facecolor())]
    assert sum(len(one.get_offsets()) for one in dots) == 19_531
    labels, renderer = names_on(axes), FigureCanvasAgg(figure).get_renderer()
    assert (labels[0].get_text(), len(labels)) == ("777", 16)
    boxes = [label.get_window_extent(renderer) for label in labels]
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    assert (tmp_path / "large.svg").stat().st_size < 2_500_000


def test_a_second_model_is_drawn_beside_the_first_with_its_own_rows():
    first, second = model_in("E2"), model_in("H2:-1.234567xS2:1", names=range(11, -1, -1))
    figure = he.plot(first, nx.path_graph(12), beside=second, center=3, labels=1)
    assert "12 nodes in E2 and in H2:-1.23xS2" in words(figure)
    assert len(figure.axes) == 3
    for axes in figure.axes:
        assert [text.get_text() for text in names_on(axes)] == ["3"]
        np.testing.assert_allclose(axes.collections[-1].get_offsets(), [[0, 0]], atol=1e-12)


@pytest.mark.slow
def test_the_command_draws_a_tree_and_imported_vectors(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    he.save(he.embed_tree("tree:3,2"), "tree.npz")
    assert run("plot", "tree.npz", "--center", "4", "--out", "tree.PNG").status == 0
    with Image.open("tree.PNG") as image:
        assert image.format == "PNG"
        assert (np.asarray(image.convert("L")) < 200).mean() > 0.005

    (tmp_path / "ball.txt").write_text("3 2\ncat 0.1 0.8\ndog -0.7 0.2\nanimal 0 0\n")
    (tmp_path / "edges.tsv.gz").write_bytes(gzip.compress(b"cat\tanimal\ndog\tanimal\n"))
    he.save(he.import_vectors("ball.txt", "H2"), "ball.npz")
    drawn = run("plot", "ball.npz", "edges.tsv.gz", "--beside", "ball.npz", "--out", "ball.pdf")
    assert drawn.status == 0, drawn.err
    assert (tmp_path / "ball.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "x.jpg"], "one of .png, .svg, .pdf"),
        (["--out", "x.png", "--center", "wolf"], "unknown node 'wolf'"),
        (["--out", "x.png", "--labels", "-1"], "labels"),
        (["--out", "x.png", "--beside", "other.npz"], "different nodes"),
        (["--out", "x.png", "karate"], "does not cover the graph"),
    ],
)
def test_a_mistake_gets_a_message_and_no_file(run, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    he.save(model_in("H2"), "model.npz")
    he.save(model_in("H2", 5), "other.npz")
    outcome = run("plot", "model.npz", *arguments)
    assert outcome.status == 1
    assert message in outcome.err
    assert not list(tmp_path.glob("x*"))
