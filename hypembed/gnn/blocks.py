"""A stochastic block model whose nodes carry words, as the papers of a citation graph do."""

import re

import numpy as np
from scipy import sparse

from hypembed.graphs import Graph
from hypembed.graphs.filters import normalized_adjacency
from hypembed.graphs.node_data import NodeData, as_features
from hypembed.support.arrays import Integers
from hypembed.support.errors import InputError, check_count

_MOST_NODES = 5_000_000
_MOST_CLASSES = 100
_EDGES_PER_NODE = 3
_WORDS_PER_NODE = 10
_WORDS_PER_CLASS = 50
# The chance that an edge's far end, or a word, is drawn from the node's class and not from all.
_EDGE_LOYALTY = 0.65
_WORD_LOYALTY = 0.3


def named_block_model(name: str) -> NodeData:
    """The graph that "blocks" or "blocks:NODES,CLASSES" names. A name always gives one graph."""
    match = re.fullmatch(r"blocks(?:: *(\d{1,12}) *(?:, *(\d{1,12}) *)?)?", name)
    if match is None:
        raise InputError(f"cannot read {name!r}: write blocks:NODES,CLASSES, such as blocks:900,3")
    classes = check_count("the number of classes", int(match[2] or 4), 2, _MOST_CLASSES)
    nodes = check_count("the number of nodes", int(match[1] or 1000), classes, _MOST_NODES)
    generator = np.random.default_rng(0)

    heads = np.repeat(np.arange(nodes), _EDGES_PER_NODE)
    tails = _draw(heads % classes, classes, nodes, _EDGE_LOYALTY, generator)
    edges = Graph.from_rows(range(nodes), heads, tails).adjacency()

    owners, vocabulary = np.repeat(np.arange(nodes), _WORDS_PER_NODE), classes * _WORDS_PER_CLASS
    words = _draw(owners % classes, classes, vocabulary, _WORD_LOYALTY, generator)
    counts = sparse.csr_array((np.ones(len(words)), (owners, words)), shape=(nodes, vocabulary))

    labels = np.arange(nodes) % classes
    return NodeData(
        normalized_adjacency(edges), as_features(counts), labels, range(nodes), range(classes)
    )


def _draw(
    home: Integers, classes: int, items: int, loyalty: float, generator: np.random.Generator
) -> Integers:
    """One of `items` for each class in `home`. Item i belongs to class i modulo `classes`."""
    class_sizes = (items - home + classes - 1) // classes
    within = home + classes * generator.integers(class_sizes)
    anywhere = generator.integers(items, size=len(home))
    return np.where(generator.random(len(home)) < loyalty, within, anywhere)
