"""Giving a graph its nodes' features and classes, matched by name."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import sparse

from hypembed.graphs import Graph
from hypembed.graphs.attributes import Attributes
from hypembed.graphs.labels import MOST_CLASSES, UNLABELLED
from hypembed.readers.node_values import (
    FeatureRows,
    NodeValues,
    feature_rows,
    is_numbered,
    is_path,
    node_labels,
)
from hypembed.readers.tables.node_tables import class_order
from hypembed.readers.tables.text import warn_if_total
from hypembed.support.errors import InputError, check_choice, warn
from hypembed.support.names import Name, Names

_NO_LABEL = re.compile(r"|\?|-|na|#?n/a|nan|null|none|-[1-9]\d*(\.0)?", re.IGNORECASE)
_FEW_CLASSES = 10


def with_attributes(
    graph: Graph,
    features: NodeValues = None,
    labels: NodeValues = None,
    *,
    missing_features: str | None = None,
    encoding: str | None = None,
) -> Graph:
    """The graph with these features and labels in place of its own. `read_graph` documents them.

    The nodes take the order of the features, and one that is listed but has no edge is added.
    """
    if missing_features is not None:
        missing_features = check_choice("missing_features", missing_features, ("zeros", "drop"))
    one_table = features is labels or (
        is_path(features) and is_path(labels) and Path(features).resolve() == Path(labels).resolve()
    )
    encoding = encoding or "utf-8"
    linked = set(map(str, graph.names))
    if features is not None:
        listed = feature_rows(features, linked, with_labels=one_table, encoding=encoding)
        graph = _with_features(graph, listed, features, missing_features)
    if labels is None:
        if is_path(features) and str(graph.names[-1]) not in linked:
            warn_if_total(features, str(graph.names[-1]))
        return graph
    nodes = set(map(str, graph.names))
    # Features list all the nodes, so beside them an unknown name is a misspelt one.
    others = graph.attributes.features is None or missing_features == "drop"
    named = node_labels(labels, nodes, with_features=one_table, encoding=encoding, others=others)
    if is_numbered(labels):
        _check_numbered(graph, named, _called(labels, "labels"), others)
    unknown = [name for name in named if name not in nodes]
    if unknown and not others:
        raise InputError(f"{unknown[0]!r} has a label but no features: spell the nodes alike")
    if unknown and graph.attributes.features is None:
        graph = _with_labelled_nodes(graph, unknown, labels, len(named))
    graph = _with_classes(graph, named, _called(labels, "labels"))
    # With one class, or none, the labels are the likelier fault.
    if len(graph.attributes.class_names) > 1 and (stray := sorted(nodes - linked - named.keys())):
        called = _called(features, "features")
        warn(f"{called}: {stray[0]!r} has no edge and no label (such rows: {len(stray):,})")
    return graph


def _called(source: NodeValues, argument: str) -> str:
    return str(source) if is_path(source) else f"`{argument}`"


def _with_features(
    graph: Graph, listed: FeatureRows, source: NodeValues, missing_features: str | None
) -> Graph:
    rows, matrix = listed
    known = np.array([str(name) in rows for name in graph.names], dtype=bool)
    missing = [str(graph.names[row]) for row in np.flatnonzero(~known)]
    if missing and (missing_features is None or not known.any()):
        remedy = "Give each node a row, under the name that the graph uses"
        if is_numbered(source):
            remedy = "Row i of a matrix is the node named i: for other names, give a table"
        if known.any():
            remedy += ', or pass `missing_features="zeros"` or `missing_features="drop"`'
        raise InputError(
            f"{_called(source, 'features')} has no features for {len(missing):,} of the graph's "
            f"{graph.node_count:,} nodes, such as {missing[0]!r}; its own names look like "
            f"{next(iter(rows))!r}. {remedy}"
        )
    order = list(rows)
    if missing and missing_features == "drop":
        non_links = graph.non_links and graph.non_links.subgraph(known)
        graph = replace(
            graph.subgraph(known),
            read_as=graph.read_as,
            non_links=non_links,
            loops_dropped=graph.loops_dropped,
        )
    elif missing:
        order += missing
        shape = len(missing), matrix.shape[1]
        if isinstance(matrix, np.ndarray):
            matrix = np.vstack([matrix, np.zeros(shape, dtype=np.float32)])
        else:
            matrix = sparse.vstack([matrix, sparse.csr_array(shape, dtype=np.float32)], "csr")
    graph = _on_nodes(graph, order)
    if graph.node_count < len(order):
        matrix = matrix[Names(order).rows(map(str, graph.names))]
    return replace(graph, attributes=replace(graph.attributes, features=matrix))


def _check_numbered(graph: Graph, named: Collection[str], called: str, others: bool) -> None:
    nodes = list(map(str, graph.names))
    if not all(node in named for node in nodes) or (len(named) > len(nodes) and not others):
        whose = "graph has" if graph.attributes.features is None else "features are of"
        raise InputError(
            f"{called} labels the nodes named 0 to {len(named) - 1}, but the {whose} "
            f"{len(nodes):,} nodes, such as {nodes[0]!r}: give one class per node, "
            "or a table of names and classes"
        )


def _with_labelled_nodes(graph: Graph, unknown: list[str], labels: NodeValues, count: int) -> Graph:
    called = _called(labels, "labels")
    if len(unknown) == count:
        raise InputError(
            f"{called} names no node of the graph: its names look like {unknown[0]!r}, and the "
            f"graph's like {graph.names[0]!r}"
        )
    if not is_numbered(labels):
        warn(f"{called}: {unknown[0]!r} has a label and no edge (such nodes: {len(unknown):,})")
    return _on_nodes(graph, [*map(str, graph.names), *unknown])


def _on_nodes(graph: Graph, order: list[str]) -> Graph:
    """The graph on the nodes with these texts, which include its own. Only the classes follow."""
    old = graph.names
    rows_by_text = {str(name): row for row, name in enumerate(old)}
    if len(rows_by_text) < len(old):
        name = Counter(map(str, old)).most_common(1)[0][0]
        raise InputError(f"{name} names two nodes, as a number and as text: rename one")
    if graph.bipartite and (sideless := [text for text in order if text not in rows_by_text]):
        warn(
            f"{sideless[0]!r} is left out, since with no edge it has no side "
            f"(such nodes: {len(sideless):,})"
        )
        order = [text for text in order if text in rows_by_text]
    rows = [rows_by_text.get(text, -1) for text in order]
    if rows == list(range(len(old))):
        return graph
    numbered = all(isinstance(name, int) for name in old)
    names = Names.of(
        old[row] if row >= 0 else int(text) if numbered and _is_count(text) else text
        for row, text in zip(rows, order, strict=True)
    )
    names = names.labelled(old.labels and [old.label(row) if row >= 0 else "" for row in rows])
    names = names.with_synonyms_of(old).sided(None if old.sides is None else old.sides[rows])
    own = graph.attributes
    classes = None if own.classes is None else np.append(own.classes, UNLABELLED)[rows]
    return replace(
        replace(graph, attributes=Attributes()).on_nodes(names),
        loops_dropped=graph.loops_dropped,
        attributes=Attributes(None, classes, own.class_names),
        non_links=graph.non_links and graph.non_links.on_nodes(names),
    )


def _is_count(text: str) -> bool:
    return re.fullmatch(r"0|[1-9][0-9]{0,17}", text) is not None


def _with_classes(graph: Graph, named: Mapping[str, Name], called: str) -> Graph:
    own = [named.get(str(node), "") for node in graph.names]
    given = {str(label): label for label in own}
    texts = _class_texts(Counter(map(str, own)), called)
    numbers = {text: number for number, text in enumerate(texts)}
    classes = np.array([numbers.get(str(label), UNLABELLED) for label in own], dtype=np.int64)
    class_names = tuple(given[text] for text in texts)
    return replace(graph, attributes=Attributes(graph.attributes.features, classes, class_names))


def _class_texts(counts: Mapping[str, int], called: str) -> list[str]:
    """The classes in order, without the marks that stand for none."""
    names = sorted(counts, key=class_order)
    for name in names:
        if name and _NO_LABEL.fullmatch(name):
            warn(
                f"{called}: nodes with {name!r} count as unlabelled ({counts[name]:,} in all); "
                "rename it if it is a class"
            )
    names = [name for name in names if not _NO_LABEL.fullmatch(name)]
    if len(names) > MOST_CLASSES:
        raise InputError(f"{called} has {len(names):,} classes; the limit is {MOST_CLASSES:,}")
    labelled = sum(counts[name] for name in names)
    if len(names) > max(_FEW_CLASSES, labelled / 2):
        warn(
            f"{called} has {len(names):,} classes, such as {names[0]!r}, for {labelled:,} nodes: "
            "check that the column holds classes, not names or measurements"
        )
    _refuse_two_spellings(called, names)
    return names


def _refuse_two_spellings(called: str, names: list[str]) -> None:
    spellings: dict[str, str] = {}
    for name in names:
        plain = unicodedata.normalize("NFKC", name).casefold().removesuffix(".0").rstrip(".")
        other = spellings.setdefault(plain, name)
        if other != name:
            raise InputError(
                f"{called}: {other!r} and {name!r} could be one class or two: "
                "spell them alike, or rename one"
            )
