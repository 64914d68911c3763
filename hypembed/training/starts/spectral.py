"""A start from the graph's smoothest eigenvectors, shaped to each geometry."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from hypembed.geometry import Factor, Space
from hypembed.graphs import Graph
from hypembed.support.arrays import Floats, Integers, join

# Later eigenvectors say little about the layout, so further coordinates start as jitter.
_MOST_VECTORS = 32
_SPARE_VECTORS = 4
_FILTER_PASSES, _FILTER_DEGREE = 6, 16
# Added to every degree, as a share of the mean. It keeps tiny components from taking the lead.
_EXTRA_DEGREE = 0.01
# Nodes with the same neighbours get the same eigenvector entries, and equal points never part.
_JITTER = 1e-3
_MOST_LANDMARKS = 300
_ENOUGH_LENGTHS = 16
_ROUNDING = 1e-9


def spectral_start(graph: Graph, space: Space, generator: np.random.Generator) -> Floats:
    """Belkin and Niyogi's Laplacian eigenmap. Each factor takes the next eigenvectors in turn.

    A table of distances joins most pairs, so its eigenvectors are those of classical scaling.
    """
    counts = [factor.layout_width for factor in space.factors]
    layout = spectral_layout(graph, sum(counts), generator)
    layouts = np.split(layout, np.cumsum(counts)[:-1], axis=1)
    vectors = join(
        [one.from_layout(part) for one, part in zip(space.factors, layouts, strict=True)]
    )
    points: Floats = space.from_tangent(vectors)
    return points


def wraps_round(graph: Graph, factor: Factor) -> bool:
    """Whether the spectral start would go all the way round this factor."""
    # Only a closed space takes a layout with more coordinates than it has dimensions.
    if factor.layout_width == factor.dimension:
        return False
    return factor.wraps(spectral_layout(graph, factor.layout_width, np.random.default_rng(0)))


def spectral_layout(graph: Graph, count: int, generator: np.random.Generator) -> Floats:
    """`count` flat coordinates for each node, of about unit spread, and no two nodes alike."""
    layout = _JITTER * generator.normal(size=(graph.node_count, count))
    if graph.edge_count:
        wanted = min(count, _MOST_VECTORS, graph.node_count - 1)
        lay_out = classical_scaling if is_distance_table(graph) else _eigenmap
        layout[:, :wanted] += lay_out(graph.undirected(), wanted, generator)
    return layout


def _eigenmap(graph: Graph, count: int, generator: np.random.Generator) -> Floats:
    """The random walk's leading eigenvectors after the constant one, scaled to unit spread."""
    strengths = None if graph.strengths is None else graph.strengths / graph.strengths.max()
    adjacency = graph.adjacency(strengths)
    degrees: Floats = adjacency.sum(axis=1)
    roots = np.sqrt(degrees + _EXTRA_DEGREE * degrees.mean())
    scaling = sparse.diags_array(1 / roots)
    normalized = scaling @ adjacency @ scaling
    constant = roots[:, None] / np.linalg.norm(roots)

    def walk(block: Floats) -> Floats:
        # The constant's eigenvalue is sent to -1, the end of the spectrum that is not wanted.
        along = constant * (constant.T @ block)
        product: Floats = normalized @ (block - along)
        product -= constant * (constant.T @ product) + along
        return product

    shape = (graph.node_count, min(count + _SPARE_VECTORS, graph.node_count - 1))
    vectors = _leading_vectors(walk, generator.normal(size=shape))
    layout: Floats = vectors[:, :count] / roots[:, None]
    return layout / float(layout.std())


def _leading_vectors(operator: Callable[[Floats], Floats], block: Floats) -> Floats:
    """Subspace iteration with Chebyshev filters, for a symmetric operator of norm at most 1.

    The work is fixed in advance. A solver that ran to convergence could take hours on a long path
    or a tree, whose leading eigenvalues nearly coincide, and a start needs only smooth vectors.
    """
    values, block = _ritz_pairs(operator, block)
    for _ in range(_FILTER_PASSES):
        # Chebyshev polynomials stay small from -1 to the cut, and grow fastest above it.
        cut = float(np.clip(values[-1], 0.0, 0.995))
        centre, half_width = (cut - 1) / 2, (cut + 1) / 2
        previous, block = block, (operator(block) - centre * block) / half_width
        for _ in range(_FILTER_DEGREE):
            following = (operator(block) - centre * block) * (2 / half_width) - previous
            previous, block = block, following
        values, block = _ritz_pairs(operator, block)
    return block


def _ritz_pairs(operator: Callable[[Floats], Floats], block: Floats) -> tuple[Floats, Floats]:
    """The operator's eigenvalues and eigenvectors within the block's span, largest first."""
    basis = np.linalg.qr(block).Q
    values, rotation = np.linalg.eigh(basis.T @ operator(basis))
    return values[::-1], basis @ rotation[:, ::-1]


def is_distance_table(graph: Graph) -> bool:
    """Whether many nodes have a length to much of the graph.

    Its edges then say nothing of where a node lies, and only their lengths do.
    """
    needed = max(3, min(_ENOUGH_LENGTHS, graph.node_count / 2))
    return graph.lengths is not None and len(_well_measured(graph)) >= needed


def classical_scaling(graph: Graph, count: int, generator: np.random.Generator) -> Floats:
    """`count` coordinates of unit spread, by de Silva and Tenenbaum's landmark scaling.

    A missing distance is filled in with a typical value.
    """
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
    return np.flatnonzero(np.diff(graph.offsets) >= min(count / 2, max(count / 4, _ENOUGH_LENGTHS)))
