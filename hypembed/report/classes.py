"""The user's own classes of nodes, as colours and a legend."""

import os
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from hypembed.readers.tables.node_tables import class_order, read_labels
from hypembed.readers.tables.text import read_table
from hypembed.report.labels import short_name
from hypembed.report.styles import COLOURS
from hypembed.support.arrays import Integers
from hypembed.support.errors import InputError, warn
from hypembed.support.files import PathLike
from hypembed.support.names import Names

Classes: TypeAlias = Mapping[Any, Hashable] | Iterable[Hashable] | PathLike


class ClassColours(NamedTuple):
    """Each node's position in `COLOURS`, and the legend's text for each position in use."""

    names: Names
    numbers: Integers
    legend: dict[int, str]


def class_colours(classes: Classes, names: Names) -> ClassColours:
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
    grey = [f"{others:,} other class{'es' * (others > 1)}"] * (others > 0)
    grey += ["no class"] * ("" in texts)
    if grey:
        legend[0] = ", or ".join(grey)
    return ClassColours(names, np.array([positions.get(text, 0) for text in texts]), legend)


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
