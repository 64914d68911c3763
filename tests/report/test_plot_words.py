"""A figure's names, legend, title and size."""

from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

import hypembed as he
from hypembed.report.labels import distinct
from tests.report.test_plot import model_in, names_on
from tests.report.test_plot_classes import legend_of

LONG = "Abnormality of the {} side of the cochlear nerve"
LABELS = ["ear", LONG.format("left"), LONG.format("right"), "cold", "cold", None]


def on_a_circle(names):
    angles = 2 * np.pi * np.arange(len(names)) / len(names)
    return he.Embedding(names, np.column_stack([np.cos(angles), np.sin(angles)]), "E2")


@pytest.mark.parametrize("labelled_model", [True, False])
def test_nodes_are_called_by_their_whole_labels_and_no_two_alike(labelled_model):
    ids = he.read_graph(nx.path_graph([f"T:{at}" for at in range(6)])).names
    graph = he.Graph.from_rows(ids.labelled(LABELS), np.arange(5), np.arange(1, 6))
    figure = he.plot(on_a_circle(graph.names if labelled_model else ids), graph)
    drawn = {text.get_text().replace("\n", " ") for text in names_on(figure.axes[0])}
    assert drawn == {*LABELS[:3], "T:3 (cold)", "T:4 (cold)", "T:5"}


def test_endless_names_that_are_cut_still_differ():
    texts = distinct({at: f"{'a' * 500}{at}{'b' * 500}" for at in range(3)})
    assert len(set(texts.values())) == 3
    assert max(map(len, texts.values())) < 150


def test_the_legend_names_the_branches_and_says_what_size_means():
    tree = nx.balanced_tree(3, 2)
    model = on_a_circle(list(tree))
    assert {*legend_of(he.plot(model, tree))} == {
        "1",
        "2",
        "3",
        "other nodes",
        "larger dot: more nodes under it",
    }
    assert "larger dot: nearer the centre" in legend_of(he.plot(model, tree, center=5))
    assert "larger dot: more links" in legend_of(he.plot(model, nx.complete_graph(13)))
    popular = he.Embedding(model.names, model.points, "E2+pop", popularity=np.arange(13.0))
    assert [*legend_of(he.plot(popular))] == ["larger dot: more popular"]
    assert not he.plot(model).legends


@pytest.mark.parametrize(("width", "font_size"), [(4, 8), (9, 18)])
def test_the_words_keep_clear_of_each_other_at_any_size(width, font_size):
    title = "From $5 to $6: " + "a title that is long enough to need a second line " * 2
    classes = [LONG.format(at % 5) for at in range(12)]
    figure = he.plot(model_in("H2"), classes=classes, title=title, width=width, font_size=font_size)
    assert figure.get_figwidth() == width
    assert figure.texts[0].get_text().split() == title.split()
    assert font_size in {text.get_size() for text in figure.axes[0].texts}
    renderer = FigureCanvasAgg(figure).get_renderer()
    parts = [*(text for text in figure.texts if text.get_text()), *figure.legends, *figure.axes]
    boxes = [part.get_window_extent(renderer).padded(-1) for part in parts]
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes)


def test_the_command_takes_a_title_and_a_size(run, tmp_path):
    he.save(model_in("E2"), tmp_path / "model.npz")
    command = ("plot", tmp_path / "model.npz", "--out", tmp_path / "talk.svg")
    assert run(*command, "--title", "My <talk>", "--width", 10, "--font-size", 14).status == 0
    drawn = (tmp_path / "talk.svg").read_text("utf-8")
    assert 'width="720pt"' in drawn
    assert ">My &lt;talk&gt;<" in drawn
    assert "--width must be from 2 to 40, not 1920" in run(*command, "--width", 1920).err
