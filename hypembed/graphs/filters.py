"""The normalised adjacency matrix A and its polynomials, which are applied and never formed."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np
from scipy import sparse

from hypembed.support.arrays import Floats, Integers

Sparse: TypeAlias = "sparse.csr_array[np.float64]"


def symmetric_edges(ends: Integers, weights: Floats, count: int) -> Sparse:
    """The matrix of the edges in the columns of `ends`, without directions or loops.

    A pair that is listed twice keeps its larger weight: listing both directions changes nothing.
    """
    ordered = np.sort(ends, axis=0)
    half = largest_weights(ordered, np.where(ordered[0] == ordered[1], 0.0, weights), count)
    return sparse.csr_array(half + half.T)


def largest_weights(ends: Integers, weights: Floats, count: int) -> Sparse:
    """The matrix of the largest weight that each ordered pair is listed with, if that is over 0."""
    heads, tails = ends.astype(np.int64)
    pairs, pair_of_edge = np.unique(heads * count + tails, return_inverse=True)
    largest = np.zeros(len(pairs))
    np.maximum.at(largest, pair_of_edge, weights)
    matrix = sparse.csr_array((largest, np.divmod(pairs, count)), shape=(count, count))
    matrix.eliminate_zeros()
    return matrix


def normalized_adjacency(edges: Sparse) -> Sparse:
    """(D + I)^(-1/2) (E + I) (D + I)^(-1/2), for symmetric edge weights E with no loop."""
    looped = edges + sparse.eye_array(edges.shape[0], format="csr")
    scale = sparse.diags_array(1 / np.sqrt(looped.sum(axis=1)))
    return sparse.csr_array(scale @ looped @ scale).sorted_indices()


def powers(adjacency: Sparse, signal: Floats, most: int) -> Iterator[Floats]:
    """Yield A^k `signal` for k from 0 to `most`."""
    yield signal
    for _ in range(most):
        signal = np.asarray(adjacency @ signal)
        yield signal


def apply_filter(adjacency: Sparse, coefficients: Sequence[float], signal: Floats) -> Floats:
    """The sum of `coefficients[k]` A^k `signal`."""
    total = np.zeros_like(signal, dtype=np.float64)
    terms = powers(adjacency, signal, len(coefficients) - 1)
    for coefficient, term in zip(coefficients, terms, strict=True):
        total += coefficient * term
    return total


def pagerank_coefficients(teleport: float, hops: int) -> list[float]:
    """The polynomial of personalised PageRank, stopped after `hops` steps."""
    return [teleport * (1 - teleport) ** hop for hop in range(hops)] + [(1 - teleport) ** hops]


def power_norms(adjacency: Sparse, most: int) -> list[float]:
    """The infinity norm of A^k for k from 0 to `most`: its largest row sum, since A >= 0."""
    return [float(sums.max()) for sums in powers(adjacency, np.ones(adjacency.shape[0]), most)]


def filter_norm(adjacency: Sparse, coefficients: Sequence[float]) -> float:
    """A polynomial's infinity norm: exact if no coefficient is negative, else an upper bound."""
    sizes = [abs(coefficient) for coefficient in coefficients]
    return float(apply_filter(adjacency, sizes, np.ones(adjacency.shape[0])).max())
