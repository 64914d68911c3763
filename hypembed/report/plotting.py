"""Models as a figure: which panels, edges, colours and names it shows."""

import os
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure

from hypembed.graphs import Graph
from hypembed.models.placement import nearest_in_row
from hypembed.models.provenance import aligned, read_like
from hypembed.models.scorer import Scorer
from hypembed.readers import GraphLike
from hypembed.readers.tables.node_tables import class_order, read_labels
from hypembed.readers.tables.text import read_table
from hypembed.report.figures import check_figure_path, save_figure
from hypembed.report.labels import distinct, short_name, short_space, titles_of
from hypembed.report.projection import project
from hypembed.report.sheet import FONT_SIZE, Scene, draw_sheet
from hypembed.report.skeleton import Skeleton
from hypembed.report.styles import COLOURS
from hypembed.storage.saving import Model, check_is_model
from hypembed.support.arrays import Integers
from hypembed.support.errors import InputError, check_count, check_finite, warn
from hypembed.support.files import PathLike
from hypembed.support.names import Name, Names
from hypembed.trees.embedding import TreeEmbedding

_MOST_PANELS = 12
_MOST_EDGES = 10_000
_MOST_LABELS = 200
_CANDIDATES_PER_LABEL = 8
_NEIGHBOURS = 300
_WIDTHS, _FONT_SIZES = (2, 40), (4, 36)
Classes: TypeAlias = Mapping[Any, Hashable] | Iterable[Hashable] | PathLike


class _Colours(NamedTuple):
    """Each node's position in `COLOURS`, and the legend's text for each position in use."""

    names: Names
    numbers: Integers
    legend: dict[int, str]

    def of(self, names: Names) -> Integers:
        """The positions for the same nodes in another order."""
        return self.numbers if names == self.names else self.numbers[self.names.rows(names)]


def _class_colours(classes: Classes, names: Names) -> _Colours:
    """The largest classes get a colour each. Smaller ones, and nodes with none, are grey."""
    texts = [_text(label) for label in _labels(classes, names)]
    counts = Counter(filter(None, texts))
    if not counts:
        raise InputError("no node of the model has a class: give at least one")
    largest = [text for text, _ in counts.most_common(len(COLOURS) - 1)]
    largest.sort(key=class_order)
    positions = {text: at for at, text in enumerate(largest, 1)}
    legend = distinct({at: text for text, at in positions.items()})
    others = len(counts) - len(largest)
    grey = []
    if others:
        grey.append("1 other class" if others == 1 else f"{others:,} other classes")
    if "" in texts:
        grey.append("no class")
    if grey:
        legend[0] = ", or ".join(grey)
    return _Colours(names, np.array([positions.get(text, 0) for text in texts]), legend)


def _branch_colours(skeleton: Skeleton, names: Names) -> _Colours:
    """Each branch is named after the node at its head."""
    legend = dict(enumerate(titles_of(names, skeleton.tops).values(), 1))
    if not skeleton.branches.all():
        legend[0] = "other nodes"
    return _Colours(names, skeleton.branches, legend)


def _labels(classes: Any, names: Names) -> list[Any]:
    if isinstance(classes, str | os.PathLike):
        known = {*map(str, names), *filter(None, names.labels or ())}
        classes = read_labels(read_table(classes), known, others=True)
    if isinstance(classes, Mapping | pd.Series):
        return _by_name(classes, names)
    labels = np.asarray(classes, dtype=object)
    if labels.shape != (len(names),):
        raise InputError(
            f"classes of shape {labels.shape} do not fit {len(names):,} nodes: give one for each "
            "of model.names, or a mapping from name to class"
        )
    return list(labels)


def _by_name(labels: Any, names: Names) -> list[Any]:
    found: dict[int, Any] = {}
    strays = []
    for name, label in labels.items():
        if (row := names.find(name)) is None:
            strays.append(name)
        elif _text(found.setdefault(row, label)) != _text(label):
            raise InputError(f"{name!r} is in {found[row]!r} and in {label!r}: give it one class")
    if strays and not found:
        raise InputError(
            f"the classes are of nodes such as {strays[0]!r}, and the model's names look like "
            f"{names[0]!r}: spell the nodes alike in both"
        )
    if strays:
        warn(f"{strays[0]!r} has a class but is not in the model (such nodes: {len(strays):,})")
    return [found.get(row) for row in range(len(names))]


def _text(label: Any) -> str:
    """A missing class is empty. One missing value makes pandas hold whole numbers as floats."""
    if pd.isna(label) is True:
        return ""
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)


def plot(
    model: Model,
    graph: GraphLike | None = None,
    path: PathLike | None = None,
    *,
    beside: Model | None = None,
    center: Name | None = None,
    labels: int = 16,
    exact: bool = False,
    classes: Classes | None = None,
    title: str | None = None,
    width: float | None = None,
    font_size: float = FONT_SIZE,
) -> Figure:
    """Draw a model, with a panel for each factor and a caption that says how it was laid flat.

    Args:
        model: An embedding, or a tree's.
        graph: Gives the edges, the colours and the nodes worth naming. A tree has its own.
        path: A .png, .svg or .pdf file to save the figure to.
        beside: A second model of the same nodes, to draw next to the first.
        center: The node to move to the middle, by an isometry.
        labels: The most nodes to name in a panel.
        exact: Draw the Poincaré disk as it is, even if that leaves every node on the rim.
        classes: Colour the nodes by these: a mapping or a pandas series from name to class, a
            sequence in the order of `model.names`, or a file with a name and a class in each row.
        title: The heading, or "" for none. By default, the number of nodes and the space.
        width: Of the figure, in inches. By default 6.4 for one panel, and 4.8 for each of several.
        font_size: Of the names, in points. The other text keeps in proportion.
    """
    models = [model] if beside is None else [model, beside]
    _check_models(models)
    if path is not None:
        check_figure_path(path)
    count = check_count("labels", labels, least=0, most=_MOST_LABELS)
    _check_size("font_size", font_size, *_FONT_SIZES)
    if width is not None:
        _check_size("width", width, *_WIDTHS)
    edges = None if graph is None else read_like(model, graph)
    skeletons = _skeletons(models, edges, classes)
    each = (
        _scenes(one, skeleton, _labelled(one.names, edges), center, count, exact)
        for one, skeleton in zip(models, skeletons, strict=True)
    )
    scenes = list(islice(chain.from_iterable(each), _MOST_PANELS))
    if title is None:
        spaces = " and in ".join(short_name(short_space(str(one.space))) for one in models)
        title = f"{len(model):,} nodes in {spaces}"
    footnote = _footnote(models, scenes)
    figure = draw_sheet(title, scenes, footnote, count, width=width, font_size=font_size)
    if path is not None:
        # Names can then be searched for in an SVG and a PDF.
        with rc_context({"svg.fonttype": "none", "pdf.fonttype": 42}):
            save_figure(figure, path, palette=True)
    return figure


def _check_models(models: Sequence[Model]) -> None:
    for model in models:
        if isinstance(model, Scorer):
            check_is_model("plot", model)
    if not all(isinstance(one, Model) and len(one) for one in models):
        raise InputError("plot takes a model with at least one node: `load` reads a saved one")
    # A file gives back as text the names that networkx gave as numbers.
    if len({frozenset(map(str, one.names)) for one in models}) > 1:
        raise InputError("the two models have different nodes: draw each in a figure of its own")


def _check_size(option: str, value: float, least: float, most: float) -> None:
    if not least <= check_finite(f"`{option}`", value) <= most:
        raise InputError(f"`{option}` must be from {least} to {most}, not {value:g}")


def _labelled(names: Names, graph: Graph | None) -> Names:
    """Imported vectors have ids alone, and their graph may know the labels."""
    if names.labels or graph is None or not graph.names.labels:
        return names
    rows = map(graph.names.find_name, names)
    return names.labelled(None if row is None else graph.names.label(row) for row in rows)


def _scenes(
    model: Model, skeleton: Skeleton, known: Names, center: Name | None, labels: int, exact: bool
) -> Iterator[Scene]:
    row = None if center is None else known.row(center)
    near = _neighbourhood(model, row)
    names = titles_of(known, _worth_naming(model, skeleton, near, labels))
    skeleton = skeleton.around(near).thinned(len(model), _MOST_EDGES)
    factors = len(model.space.factors)
    for at, panel in enumerate(project(model, row, exact=exact), 1):
        title = f"{panel.title} (factor {at} of {factors})" if factors > 1 else panel.title
        yield Scene(short_space(title), panel, skeleton, names)


def _skeletons(
    models: Sequence[Model], graph: Graph | None, classes: Classes | None
) -> list[Skeleton]:
    """A skeleton for each model. A node has the same colour in all of them."""
    skeletons = [_structure(model, graph) for model in models]
    pairs = list(zip(models, skeletons, strict=True))
    if classes is not None:
        colours, tops = _class_colours(classes, models[0].names), tuple[int, ...]()
    else:
        model, first = max(pairs, key=lambda pair: bool(pair[1].tops))
        if not (tops := first.tops):
            return skeletons
        colours = _branch_colours(first, _labelled(model.names, graph))
    return [
        replace(one, branches=colours.of(model.names), tops=tops, legend=colours.legend)
        for model, one in pairs
    ]


def _structure(model: Model, graph: Graph | None) -> Skeleton:
    if graph is not None:
        return Skeleton.of(aligned(graph, model))
    if isinstance(model, TreeEmbedding):
        return Skeleton.of(model.tree.graph())
    return Skeleton.bare(len(model))


def _neighbourhood(model: Model, row: int | None) -> Integers:
    """The centre, if one was chosen, and the rows nearest to it."""
    if row is None:
        return np.zeros(0, dtype=np.int64)
    distances = model.dissimilarities(np.array([row]), np.arange(len(model)))
    return np.append(row, nearest_in_row(distances, row, _NEIGHBOURS))


def _worth_naming(model: Model, skeleton: Skeleton, near: Integers, count: int) -> list[int]:
    """The centre and its nearest neighbours, and then the most important nodes of the graph."""
    rows = skeleton.rows
    hyperbolic = all(factor.curvature_sign < 0 for factor in model.space.factors)
    if model.popularity is not None and not len(skeleton.edges):
        rows = np.argsort(-model.popularity)
    elif hyperbolic and not len(skeleton.edges):
        # With no graph, take the nodes near the origin, where a hierarchy has its top.
        rows = np.argsort(model.space.radii(model.points).sum(axis=1))
    ordered = np.concatenate([near[: count + 1], rows[: _CANDIDATES_PER_LABEL * count]])
    return [int(row) for row in ordered]


def _footnote(models: Sequence[Model], scenes: Sequence[Scene]) -> str:
    notes = list(dict.fromkeys(scene.skeleton.describe() for scene in scenes))
    factors = sum(len(model.space.factors) for model in models)
    if factors > len(scenes):
        notes.append(f"These are the first {len(scenes)} of {factors:,} factors.")
    return " ".join(notes).strip()
