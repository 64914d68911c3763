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
from hypembed.report.labels import short_name, short_space
from hypembed.report.projection import project
from hypembed.report.sheet import Scene, draw_sheet
from hypembed.report.skeleton import Skeleton
from hypembed.report.styles import COLOURS
from hypembed.storage.saving import Model, check_is_model
from hypembed.support.arrays import Integers
from hypembed.support.errors import InputError, check_count, warn
from hypembed.support.files import PathLike
from hypembed.support.names import Name, Names
from hypembed.trees.embedding import TreeEmbedding

_MOST_PANELS = 12
_MOST_EDGES = 10_000
_MOST_LABELS = 200
_CANDIDATES_PER_LABEL = 8
_NEIGHBOURS = 300
Classes: TypeAlias = Mapping[Any, Hashable] | Iterable[Hashable] | PathLike


class _ClassColours(NamedTuple):
    """Each node's position in `COLOURS`, and the legend's text for each position in use."""

    names: Names
    numbers: Integers
    legend: dict[int, str]


def _class_colours(classes: Classes, names: Names) -> _ClassColours:
    """The largest classes get a colour each. Smaller ones, and nodes with none, are grey."""
    texts = [_text(label) for label in _labels(classes, names)]
    counts = Counter(filter(None, texts))
    if not counts:
        raise InputError("no node of the model has a class: give at least one")
    largest = [text for text, _ in counts.most_common(len(COLOURS) - 1)]
    largest.sort(key=class_order)
    positions = {text: at for at, text in enumerate(largest, 1)}
    legend = {at: short_name(text) for text, at in positions.items()}
    others = len(counts) - len(largest)
    grey = []
    if others:
        grey.append("1 other class" if others == 1 else f"{others:,} other classes")
    if "" in texts:
        grey.append("no class")
    if grey:
        legend[0] = ", or ".join(grey)
    return _ClassColours(names, np.array([positions.get(text, 0) for text in texts]), legend)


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
    """
    models = [model] if beside is None else [model, beside]
    _check_models(models)
    if path is not None:
        check_figure_path(path)
    count = check_count("labels", labels, least=0, most=_MOST_LABELS)
    edges = None if graph is None else read_like(model, graph)
    colours = None if classes is None else _class_colours(classes, model.names)
    each = (_scenes(one, _skeleton(one, edges, colours), center, count, exact) for one in models)
    scenes = list(islice(chain.from_iterable(each), _MOST_PANELS))
    spaces = " and in ".join(short_name(short_space(str(one.space))) for one in models)
    figure = draw_sheet(
        f"{len(model):,} nodes in {spaces}", scenes, _footnote(models, scenes), count
    )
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


def _scenes(
    model: Model, skeleton: Skeleton, center: Name | None, labels: int, exact: bool
) -> Iterator[Scene]:
    row = None if center is None else model.names.row(center)
    near = _neighbourhood(model, row)
    names = {one: model.names[one] for one in _worth_naming(model, skeleton, near, labels)}
    skeleton = skeleton.around(near).thinned(len(model), _MOST_EDGES)
    factors = len(model.space.factors)
    for at, panel in enumerate(project(model, row, exact=exact), 1):
        title = f"{panel.title} (factor {at} of {factors})" if factors > 1 else panel.title
        yield Scene(short_space(title), panel, skeleton, names)


def _skeleton(model: Model, graph: Graph | None, colours: _ClassColours | None) -> Skeleton:
    skeleton = _structure(model, graph)
    if colours is None:
        return skeleton
    branches = colours.numbers[colours.names.rows(model.names)]
    return replace(skeleton, branches=branches, legend=colours.legend)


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
