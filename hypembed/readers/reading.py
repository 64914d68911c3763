"""One way in for every kind of graph."""

import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Protocol, TypeAlias, Unpack

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hypembed.graphs.graph import WEIGHT_MEANINGS, Graph
from hypembed.graphs.record import GraphRecord
from hypembed.readers.advice import with_advice
from hypembed.readers.base import Edges, ReadKeywords, ReadOptions
from hypembed.readers.building import build_graph
from hypembed.readers.builtin import BUILTIN_NAMES, builtin_edges, is_builtin
from hypembed.readers.convert import from_matrix, from_networkx
from hypembed.readers.formats import FORMATS, read_file
from hypembed.readers.formats.arrays import array_edges
from hypembed.readers.node_attributes import with_attributes
from hypembed.readers.node_datasets import data_set, is_data_set, is_pyg
from hypembed.readers.node_values import NodeValues
from hypembed.readers.source import STANDARD_INPUT
from hypembed.readers.tables.features import nearest_in_sparse_matrix
from hypembed.support.errors import InputError, check_choice
from hypembed.support.files import PathLike
from hypembed.support.options import spelt_out, without_none

_CHOICES: dict[str, Collection[str]] = {"weights": WEIGHT_MEANINGS, "format": FORMATS}
_CELLS_TRIED = 1_000_000


class NetworkxGraph(Protocol):
    """A networkx graph of any kind."""

    @property
    def adj(self) -> Any: ...

    def is_directed(self) -> bool: ...


class PygData(Protocol):
    """A PyTorch Geometric `Data`."""

    @property
    def edge_index(self) -> Any: ...


class Frame(Protocol):
    """A pandas data frame."""

    def itertuples(self) -> Any: ...


GraphLike: TypeAlias = (
    Graph
    | str
    | os.PathLike[str]
    | NetworkxGraph
    | PygData
    | Frame
    | NDArray[Any]
    | Sequence[tuple[Any, ...]]
    | sparse.sparray
    | sparse.spmatrix
)
"""A `Graph`, a path, a built-in name, a networkx graph, a PyG `Data`, a matrix or a table."""


@spelt_out
def read_graph(
    source: GraphLike,
    features: NodeValues = None,
    labels: NodeValues = None,
    *,
    missing_features: str | None = None,
    root: PathLike | None = None,
    **options: Unpack[ReadKeywords],
) -> Graph:
    """Read a graph. Its `read_as` says what was taken for each option that is left out.

    Args:
        source: A file, which may be compressed; "-" for standard input; a built-in name, over
            which a file that exists wins; a networkx graph; a SciPy sparse matrix; a NumPy array
            or a pandas data frame of distances, adjacency or edges; or a list of pairs.
            A PyG `Data` brings its features and classes, as do the data sets "cora", "citeseer",
            "pubmed", "ogbn-arxiv", "ogbn-products" and "blocks".
        features: Numbers for each node: a table with a node's name first in each row, a data frame
            or a mapping; or a matrix, or its `.npy` or `.npz` file, whose row i is the node named
            i. They list the nodes, in their order, so one that has no edge is a node too.
        labels: The classes of some or all nodes, in the same forms. It may be the feature table
            itself, with the classes in a column titled "label", or in the last if it has no header.
        missing_features: "zeros" or "drop", for the nodes that `features` lacks.
        root: The folder that holds a Planetoid or OGB set, or that it is downloaded to.
        directed: Whether an edge runs one way, from its head (the query: the first column, or
            the one titled child or source) to its tail. By default a source is as it says, and
            an edge list, a data frame or a Newick tree is undirected.
        weights: "strength" if a heavier edge is sampled more often and repeats add, "length" if
            a weight is a distance and repeats keep the least, or "ignore". By default branch
            lengths and columns titled length or distance are lengths, and the rest strengths.
        reverse: Swap the head and the tail of every edge.
        closure: Join each node to all of its ancestors, without weights. The result is directed
            unless `directed` is false.
        format: "edge-list", "paths", "levels", "matrix", "distances", "features",
            "adjacency-list", "sif", "parquet",
            "npy", "npz", "matrix-market", "gml", "graphml", "gexf", "pajek", "node-link", "newick",
            "nexus", "phylip", "obo", "rdf" or "taxonomy". By default the content or suffix tells.
        encoding: The file's encoding, if it is not UTF-8.
        separator: The character between an edge list's columns, or "tab" or "space".
        comments: The characters that open a comment line in an edge list, or "none".
        header: Whether a table's first row holds column titles. By default it does if they are
            known ones, or are words above numbers.
        columns: The columns for the head, the tail and optionally the weight, by title or by
            number from 1. Where edges have attributes, "source,target,ATTRIBUTE". In a table of
            features, the ones to use.
        node_names: The attribute that names a node, where a format has several: "label", "name"
            or "id". In a table of features, the column of names, or "none". In an edge list,
            "exact" says that names such as Ann and ann are different nodes.
        relations: The relations that are edges. By default these are an ontology's "is_a" or
            subclass links, and all those of a table of triples or a SIF file.
        bipartite: The heads and the tails, or a matrix's rows and columns, are two kinds of node.
            Negatives, ranks and predictions then come from the other side.
        sides: Two words to put before the names on each side, as in "user:7". By default names
            get them only if the sides share an id, and they are the columns' titles.
        root_parent: The value that stands for no parent or no node in a table, such as 0, or ""
            if only an empty cell does. By default NULL does, as do NA and -1 among whole numbers.
        drop_zero_weights: Leave out the edges whose weight is 0 or empty. Their nodes stay.
        neighbors: Join each row of a table of features, or of distances, to this many nearest.
        metric: The distance between rows of features, as scikit-learn names it: "euclidean".
        time: The column, by title or by number from 1, or the attribute that says when each edge
            appeared, or "none". By default it has a title such as date, or holds ISO dates.
        labelled: Whether a column of 1 and 0 says which rows are links. The others become the
            graph's `non_links`. By default it does if it has a title such as label.
    """
    checked = _checked(options)
    kind, edges = read_edges(source, checked, root)
    graph = build_graph(replace(edges, choices={"format": kind, **edges.choices}), checked)
    if features is None and labels is None:
        return graph
    return with_attributes(
        graph, features, labels, missing_features=missing_features, encoding=checked.encoding
    )


def as_graph(source: GraphLike, features: NodeValues = None, labels: NodeValues = None) -> Graph:
    """Read a source by the defaults, unless it is a `Graph`, and give it any attributes."""
    graph = source if isinstance(source, Graph) else read_graph(source)
    if features is None and labels is None:
        return graph
    return with_attributes(graph, features, labels)


def read_alike(source: GraphLike, record: GraphRecord | None, *, links: bool = False) -> Graph:
    """Read a graph, or held-out links, as the graph of this record was read."""
    if isinstance(source, Graph):
        return source
    return read_graph(source, **({} if record is None else record.read_options(links=links)))


def _checked(keywords: ReadKeywords) -> ReadOptions:
    given = without_none(keywords)
    for option, value in given.items():
        if option in _CHOICES:
            given[option] = check_choice(option, value, _CHOICES[option])
        elif option in ("columns", "relations", "sides"):
            items = value.split(",") if isinstance(value, str) else value
            given[option] = [str(item).strip() for item in items] or None
        elif option in ("root_parent", "time") and not isinstance(value, str):
            given[option] = str(value)
    return ReadOptions(**given)


def read_edges(
    source: Any, options: ReadOptions, root: PathLike | None = None
) -> tuple[str, Edges]:
    """The kind of the source, and its edges."""
    if isinstance(source, Graph):
        raise InputError("this Graph has been read already: use it as it is")
    if isinstance(source, str | os.PathLike):
        return _named_edges(source, options, root)
    if is_pyg(source):
        return "pyg", data_set(source, root)[0]
    if sparse.issparse(source):
        if options.by_neighbors:
            return "scipy", nearest_in_sparse_matrix(source, options)
        return "scipy", from_matrix(source, options)
    # Types are told by their methods, so that neither library loads for the other's sake.
    if hasattr(source, "is_directed") and hasattr(source, "adj"):
        return "networkx", with_advice(partial(from_networkx, source), options)
    if hasattr(type(source), "itertuples"):
        from hypembed.readers.tables.frames import from_frame

        rows = _CELLS_TRIED // max(source.shape[1], 1)
        read_start = partial(from_frame, source.iloc[:rows]) if len(source) > rows else None
        return "pandas", with_advice(partial(from_frame, source), options, read_start)
    if isinstance(source, list | tuple):
        from hypembed.readers.tables.frames import from_pairs

        return "list", with_advice(partial(from_pairs, source, name="the list"), options)
    if isinstance(source, np.ndarray):
        return "numpy", with_advice(partial(array_edges, source), options)
    raise InputError(
        f"cannot read a graph from a {type(source).__name__}: pass a path, a built-in name, a list "
        "of pairs, a networkx graph, a PyG Data, a NumPy array, a SciPy sparse matrix or a pandas "
        "data frame"
    )


def _named_edges(
    source: PathLike, options: ReadOptions, root: PathLike | None
) -> tuple[str, Edges]:
    """A file wins over a built-in graph or a data set of the same name."""
    if isinstance(source, str) and not os.path.isfile(source):
        if is_builtin(source):
            return "built-in", builtin_edges(source)
        if is_data_set(source):
            return "built-in", data_set(source, root)[0]
    if source != STANDARD_INPUT and not os.path.exists(source):
        raise InputError(f"there is no file {source}: check the path, or name {BUILTIN_NAMES}")
    return read_file(source, options)
