"""A start from the graph's smoothest eigenvectors, shaped to each geometry."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse

from hypembed.geometry import Factor, Space
from hypembed.graphs import Graph
from hypembed.models.points import is_large_table
from hypembed.support.arrays import Floats, Integers, Points, Precision, join, map_rows, row_spans

_SPARE_VECTORS = 4
# Added to every degree, as a share of the mean. It keeps tiny components from taking the lead.
_EXTRA_DEGREE = 0.01
# Nodes with the same neighbours get the same eigenvector entries, and equal points never part.
_JITTER = 1e-3
_MOST_LANDMARKS = 300
_ENOUGH_LENGTHS = 16
_ROUNDING = 1e-9


class _Effort(NamedTuple):
    """The most eigenvectors to find, the filter's passes and degree, and the precision."""

    vectors: int
    passes: int
    degree: int
    dtype: Precision


# Later eigenvectors say little about the layout, so further coordinates start as jitter.
_FULL_EFFORT = _Effort(32, 6, 16, np.float64)
# A product with the graph costs up to a twentieth of an epoch, if the rows are in random order.
_PRODUCTS_PER_EPOCH = 6


def spectral_start(
    graph: Graph, space: Space, generator: np.random.Generator, *, epochs: int, dtype: Precision
) -> Points:
    """Belkin and Niyogi's Laplacian eigenmap. Each factor takes the next eigenvectors in turn.

    A table of distances joins most pairs, so its eigenvectors are those of classical scaling.
    """
    is_large = graph.is_large or is_large_table(space, graph.node_count)
    effort = _effort_when_large(epochs) if is_large else _FULL_EFFORT
    counts = [factor.layout_width for factor in space.factors]
    layout = spectral_layout(graph, sum(counts), generator, effort, dtype)
    if dtype == np.float32:
        # The space is flat, where only a row's length changes. So that can be done in place.
        lengths = np.sqrt(np.einsum("ij,ij->i", layout, layout), dtype=np.float64)[:, None]
        layout *= space.factors[0].from_layout(lengths) / lengths
        return map_rows(space.from_tangent, layout, out=layout)
    layouts = np.split(layout, np.cumsum(counts)[:-1], axis=1)
    vectors = join(
        [one.from_layout(part) for one, part in zip(space.factors, layouts, strict=True)]
    )
    return map_rows(space.from_tangent, vectors, out=np.empty((len(vectors), space.width)))


def _effort_when_large(epochs: int) -> _Effort:
    """Less work than the training that follows, if any does. A node's vectors fill a cache line."""
    most = _FULL_EFFORT.passes * _FULL_EFFORT.degree
    products = min(epochs * _PRODUCTS_PER_EPOCH, most) or most
    degree = min(products, _FULL_EFFORT.degree)
    return _Effort(16 - _SPARE_VECTORS, products // degree, degree, np.float32)


def wraps_round(graph: Graph, factor: Factor) -> bool:
    """Whether the spectral start would go all the way round this factor."""
    # Only a closed space takes a layout with more coordinates than it has dimensions.
    if factor.layout_width == factor.dimension:
        return False
    return factor.wraps(spectral_layout(graph, factor.layout_width, np.random.default_rng(0)))


def spectral_layout(
    graph: Graph,
    count: int,
    generator: np.random.Generator,
    effort: _Effort = _FULL_EFFORT,
    dtype: Precision = np.float64,
) -> Points:
    """`count` flat coordinates for each node, of about unit spread, and no two nodes alike."""
    layout: Points = generator.standard_normal((graph.node_count, count), dtype)
    layout *= _JITTER
    if graph.edge_count:
        wanted = min(count, effort.vectors, graph.node_count - 1)
        if is_distance_table(graph):
            layout[:, :wanted] += classical_scaling(graph.undirected(), wanted, generator)
        else:
            layout[:, :wanted] += _eigenmap(graph.undirected(), wanted, generator, effort)
    return layout


def _eigenmap(graph: Graph, count: int, generator: np.random.Generator, effort: _Effort) -> Points:
    """The random walk's leading eigenvectors after the constant one, scaled to unit spread."""
    normalized, roots = _normalized_adjacency(graph, effort.dtype)
    constant = (roots[:, None] / np.linalg.norm(roots)).astype(effort.dtype)

    def walk(block: Points) -> Points:
        # The constant's eigenvalue is sent to -1, the end of the spectrum that is not wanted.
        along = constant.T @ block
        centred = constant * -along
        centred += block
        product: Points = normalized @ centred
        left = constant.T @ product
        for span in row_spans(product):
            product[span] -= constant[span] * left + constant[span] * along
        return product

    shape = (graph.node_count, min(count + _SPARE_VECTORS, graph.node_count - 1))
    vectors = _leading_vectors(walk, generator.standard_normal(shape, effort.dtype), effort)
    layout: Points = vectors[:, :count] / roots[:, None].astype(effort.dtype)
    layout /= float(layout.std())
    return layout


def _normalized_adjacency(graph: Graph, dtype: Precision) -> tuple["sparse.csr_array[Any]", Floats]:
    """The strengths over the roots of both ends' degrees, and those roots."""
    values: Points = np.ones(len(graph.tails), dtype)
    if graph.strengths is not None:
        np.divide(graph.strengths, graph.strengths.max(), out=values, casting="same_kind")
    adjacency = graph.adjacency(values)
    degrees: Floats = adjacency.sum(axis=1).astype(np.float64)
    roots = np.sqrt(degrees + _EXTRA_DEGREE * degrees.mean())
    scales, counts = 1 / roots, np.diff(graph.offsets)
    for rows, edges in graph.blocks():
        adjacency.data[edges] *= np.repeat(scales[rows], counts[rows])
        adjacency.data[edges] *= scales[graph.tails[edges]]
    return adjacency, roots


def _leading_vectors(
    operator: Callable[[Points], Points], block: Points, effort: _Effort
) -> Points:
    """Subspace iteration with Chebyshev filters, for a symmetric operator of norm at most 1.

    The work is fixed in advance. A solver that ran to convergence could take hours on a long path
    or a tree, whose leading eigenvalues nearly coincide, and a start needs only smooth vectors.
    """
    values, block = _ritz_pairs(operator, block)
    for _ in range(effort.passes):
        # Chebyshev polynomials stay small from -1 to the cut, and grow fastest above it.
        cut = float(np.clip(values[-1], 0.0, 0.995))
        centre, half_width = (cut - 1) / 2, (cut + 1) / 2
        previous, block = block, (operator(block) - centre * block) / half_width
        for _ in range(effort.degree):
            following = operator(block)
            for span in row_spans(block):
                shifted = following[span] - centre * block[span]
                following[span] = shifted * (2 / half_width) - previous[span]
            previous, block = block, following
        del previous
        values, block = _ritz_pairs(operator, block)
    return block


def _ritz_pairs(operator: Callable[[Points], Points], block: Points) -> tuple[Floats, Points]:
    """The operator's eigenvalues and eigenvectors within the block's span, largest first."""
    if block.dtype == np.float64:
        basis = np.linalg.qr(block).Q
    else:  # NumPy would make several copies in float64.
        basis = linalg.qr(np.asfortranarray(block), overwrite_a=True, mode="economic")[0]
        basis = np.ascontiguousarray(basis)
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
