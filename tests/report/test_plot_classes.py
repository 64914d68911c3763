"""Colouring a figure by the user's own classes."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex

import hypembed as he
from hypembed.report.styles import COLOURS

NAMES = ["a", "b", "c", "d", 7]
MODEL = he.Embedding(NAMES, [[0, 0], [1, 0], [2, 0], [3, 0], [4, 1]], "E2")
CLASSES = {"a": "$x$", "b": "_low", "d": "$x$", 7: "_low"}


def legend_of(figure):
    (legend,) = figure.legends
    pairs = zip(legend.get_texts(), legend.legend_handles, strict=True)
    return {text.get_text(): to_hex(handle.get_color()) for text, handle in pairs}


def classes_drawn(figure, panel=0):
    """The legend's text for each node's dot, in the order of the nodes along their line."""
    texts = {colour: text for text, colour in legend_of(figure).items()}
    dots = [
        (place[0], texts[to_hex(group.get_facecolor()[0])])
        for group in figure.axes[panel].collections
        if len(group.get_sizes())
        for place in group.get_offsets()
    ]
    return [text for _, text in sorted(dots)]


@pytest.mark.parametrize(
    "classes", [CLASSES, pd.Series(CLASSES)[::-1], [CLASSES.get(name) for name in NAMES]]
)
def test_each_dot_has_its_class_colour(classes):
    backwards = he.Embedding(NAMES[::-1], MODEL.points[::-1], "E2")
    figure = he.plot(MODEL, beside=backwards, classes=classes, labels=0)
    for panel in (0, 1):
        assert classes_drawn(figure, panel) == ["$x$", "_low", "no class", "$x$", "_low"]


@pytest.mark.filterwarnings("default")
@pytest.mark.slow
def test_the_command_reads_a_file_and_will_not_write_over_it(run, tmp_path):
    he.save(MODEL, tmp_path / "model.npz")
    (tmp_path / "classes.svg").write_text("pupil;house\n7;<b>$x$\nz;owl\na;owl\nb;\n")
    arguments = ("plot", tmp_path / "model.npz", "--classes", tmp_path / "classes.svg", "--out")
    outcome = run(*arguments, tmp_path / "out.svg")
    assert outcome.status == 0
    assert "'z' has a class but is not in the model" in outcome.err
    drawn = (tmp_path / "out.svg").read_text()
    assert ">&lt;b&gt;$x$<" in drawn
    assert "house" not in drawn
    assert run(*arguments, tmp_path / "classes.svg").status != 0


def test_the_smallest_of_many_classes_share_grey():
    classes = np.repeat(np.arange(18.0), [1] * 3 + [2] * 15)
    model = he.Embedding(range(33), np.random.default_rng(0).normal(size=(33, 2)), "E2")
    legend = legend_of(he.plot(model, classes=classes, labels=0))
    assert list(legend) == [*map(str, range(3, 18)), "3 other classes"]
    assert sorted(legend.values()) == sorted(COLOURS)


@pytest.mark.parametrize(
    ("classes", "message"),
    [
        ([1, 2], "do not fit 5 nodes"),
        ({"x": 1}, "spell the nodes alike"),
        ({7: 1, "7": 2}, "give it one class"),
        ([None] * 5, "no node of the model has a class"),
    ],
)
def test_classes_that_do_not_fit_are_refused(classes, message):
    with pytest.raises(he.InputError, match=message):
        he.plot(MODEL, classes=classes)
