"""Node-classification data by name or from memory, with a block model that needs no download."""

import os
import re
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from hypembed.graphs import Graph
from hypembed.graphs.attributes import Attributes
from hypembed.graphs.node_data import NodeData, as_features
from hypembed.readers.base import Edges, ReadOptions
from hypembed.readers.building import build_graph
from hypembed.support.arrays import Array, Integers
from hypembed.support.errors import InputError, check_count
from hypembed.support.files import PathLike

DataLike: TypeAlias = Any
"""A `NodeData`, a `Graph` with features and classes, a PyG `Data`, or the name of a data set."""

_PLANETOID = {"cora": "Cora", "citeseer": "CiteSeer", "pubmed": "PubMed"}
# OGB's other node sets are heterogeneous, have several labels a node, or outgrow a full batch.
_OGB = ("ogbn-arxiv", "ogbn-products")
DATA_SET_NAMES = ", ".join(["blocks", "blocks:NODES,CLASSES", *_PLANETOID, *_OGB])
_MOST_NODES = 5_000_000
_MOST_CLASSES = 100
_EDGES_PER_NODE = 3
_WORDS_PER_NODE = 10
_WORDS_PER_CLASS = 50
# The chance that an edge's far end, or a word, is drawn from the node's class and not from all.
_EDGE_HOMOPHILY = 0.65
_WORD_HOMOPHILY = 0.3


def load_data(
    source: DataLike, *, root: PathLike | None = None, normalize: str | None = None
) -> NodeData:
    """Load a named data set, or check and convert a PyG `Data`.

    Args:
        source: A `Data`; "cora", "citeseer" or "pubmed"; "ogbn-arxiv" or "ogbn-products"; or
            "blocks" or "blocks:NODES,CLASSES", a block model that needs no download.
        root: The folder that holds a Planetoid or OGB set, or that it is downloaded to.
        normalize: Scale each node's features to norm 1 in "l1" or "l2", or "none". By default
            the word counts of Planetoid and of the block model get "l1", and the rest "none".
    """
    if isinstance(source, NodeData | Graph):
        data = NodeData.of(source) if isinstance(source, Graph) else source
        return data if normalize is None else data.normalized(normalize)
    name = str(source).lower() if isinstance(source, str | os.PathLike) else None
    if name is not None and not is_data_set(name):
        raise InputError(
            f"unknown data set {str(source)!r}: name one of {DATA_SET_NAMES}, "
            "or give an edge list with its `features` and `labels` (read_data in Python)"
        )
    edges, masks = data_set(source if name is None else name, root)
    given = edges.attributes
    for key, meaning, values in (("x", "features", given.features), ("y", "labels", given.classes)):
        if values is None:
            raise InputError(f"the Data has no node {meaning}: set data.{key}")
    graph = build_graph(replace(edges, choices={"format": "pyg"}), ReadOptions())
    usual = "none" if name is None or name in _OGB else "l1"
    return replace(NodeData.of(graph), masks=masks).normalized(normalize or usual)


def is_data_set(name: str) -> bool:
    return name.lower() in (*_PLANETOID, *_OGB) or name.lower().partition(":")[0] == "blocks"


def is_pyg(source: object) -> bool:
    """Told by where its class comes from, so that no other graph has to wait for torch."""
    return any(kind.__module__.startswith("torch_geometric.") for kind in type(source).__mro__)


def data_set(source: DataLike, root: PathLike | None) -> tuple[Edges, dict[str, Array]]:
    """The edges, features and classes of a named set or a PyG `Data`, and its split's masks."""
    name = source.lower() if isinstance(source, str) else ""
    if name.startswith("blocks"):
        return _block_model(name), {}

    # Only the other sources need torch.
    from hypembed.readers.node_pyg import from_pyg, open_graph_benchmark, planetoid

    if name in _PLANETOID:
        return from_pyg(planetoid(_PLANETOID[name], root))
    return from_pyg(open_graph_benchmark(name, root) if name in _OGB else source)


def _block_model(name: str) -> Edges:
    """A stochastic block model whose nodes carry words. A name always gives the same graph."""
    match = re.fullmatch(r"blocks(?:: *(\d{1,12}) *(?:, *(\d{1,12}) *)?)?", name)
    if match is None:
        raise InputError(f"cannot read {name!r}: write blocks:NODES,CLASSES, such as blocks:900,3")
    classes = check_count("the number of classes", int(match[2] or 4), 2, _MOST_CLASSES)
    nodes = check_count("the number of nodes", int(match[1] or 1000), classes, _MOST_NODES)
    generator = np.random.default_rng(0)

    heads = np.repeat(np.arange(nodes), _EDGES_PER_NODE)
    tails = _draw(heads % classes, classes, nodes, _EDGE_HOMOPHILY, generator)

    owners = np.repeat(np.arange(nodes), _WORDS_PER_NODE)
    vocabulary = classes * _WORDS_PER_CLASS
    words = _draw(owners % classes, classes, vocabulary, _WORD_HOMOPHILY, generator)
    counts = sparse.csr_array((np.ones(len(words)), (owners, words)), shape=(nodes, vocabulary))

    attributes = Attributes(as_features(counts), np.arange(nodes) % classes, tuple(range(classes)))
    return Edges(range(nodes), heads, tails, directed=False, attributes=attributes)


def _draw(
    home: Integers, classes: int, items: int, homophily: float, generator: np.random.Generator
) -> Integers:
    """One of `items` for each class in `home`. Item i belongs to class i modulo `classes`."""
    class_sizes = (items - home + classes - 1) // classes
    within = home + classes * generator.integers(class_sizes)
    anywhere = generator.integers(items, size=len(home))
    return np.where(generator.random(len(home)) < homophily, within, anywhere)
