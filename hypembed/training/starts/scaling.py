"""A flat layout of a table of distances, by classical scaling.

After de Silva and Tenenbaum's landmark form of it: some nodes are laid out by their distances to
each other, and every node is then placed by its distances to those.
"""

import numpy as np

from hypembed.graphs import Graph
from hypembed.support.arrays import Floats, Integers

_MOST_LANDMARKS, _MANY = 300, 16
_ROUNDING = 1e-9


def is_distance_table(graph: Graph) -> bool:
    """Whether many nodes have a length to much of the graph.

    Its edges then say nothing of where a node lies, and only their lengths do.
    """
    needed = max(3, min(_MANY, graph.node_count / 2))
    return graph.lengths is not None and len(_well_measured(graph)) >= needed


def classical_scaling(graph: Graph, count: int, generator: np.random.Generator) -> Floats:
    """So many coordinates for each node, of unit spread. A gap is filled with a typical value."""
    assert graph.lengths is not None
    landmarks = generator.permutation(_well_measured(graph))[:_MOST_LANDMARKS]
    lengths = graph.adjacency(graph.lengths)[landmarks].toarray()
    squares, known = (lengths / lengths.max()) ** 2, lengths > 0
    known[np.arange(len(landmarks)), landmarks] = True
    rows = squares.sum(axis=1, keepdims=True) / known.sum(axis=1, keepdims=True)
    offsets = np.where(known, squares - rows, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    products = -np.where(known, squares, rows + offsets)
    products -= products[:, landmarks].mean(axis=1, keepdims=True)
    products -= products.mean(axis=0)
    values, vectors = np.linalg.eigh(products[:, landmarks])
    leading = np.flatnonzero(values > _ROUNDING * values[-1])[::-1][:count]
    layout = np.zeros((graph.node_count, count))
    layout[:, : len(leading)] = products.T @ (vectors[:, leading] / np.sqrt(values[leading]))
    layout -= layout.mean(axis=0)
    return layout / float(layout.std())


def _well_measured(graph: Graph) -> Integers:
    """The nodes with a length to a quarter of the others, or in a small graph to half of them."""
    count = graph.node_count
    return np.flatnonzero(np.diff(graph.offsets) >= min(count / 2, max(count / 4, _MANY)))
