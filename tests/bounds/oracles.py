"""Dense, literal versions of the laws and of the statistics, for the tests to compare with."""

import itertools

import numpy as np
from scipy.stats import binomtest

from hypembed import Graph

LAWS = ("uniform", "degree", "noisy", "skipgram")
EXAMPLE = {"radius": 6.9, "threshold": 6.5, "loss": "ramp"}


def random_graph(seed, nodes=7, directed=False, weighted=False, density=0.3):
    """It has an edge, and node 0 has a non-edge."""
    generator = np.random.default_rng(seed)
    joined = generator.random((nodes, nodes)) < density
    joined[0, 1], joined[0, 2], joined[2, 0] = True, False, False
    heads, tails = np.nonzero(joined)
    weights = generator.lognormal(size=len(heads)) if weighted else None
    return Graph.from_rows(range(nodes), heads, tails, weights, directed=directed)


def dense_laws(graph, law, noise, power=0.75):
    """The matrices of the positive pair's law and of a negative's, from their definitions."""
    weights = graph.adjacency(graph.strengths).toarray()
    edges = weights > 0
    non_edges = ~edges & ~np.eye(len(edges), dtype=bool)
    positive = weights + noise * weights[edges].mean() * non_edges
    positive /= positive.sum()
    if law == "noisy":
        negative = non_edges + noise * edges
    elif law == "skipgram":
        negative = np.outer(positive.sum(axis=1), (positive + positive.T).sum(axis=0))
    else:
        tails = non_edges * (graph.degrees**power if law == "degree" else 1.0)
        totals = tails.sum(axis=1, keepdims=True)
        negative = positive.sum(axis=1, keepdims=True) * tails / np.where(totals, totals, 1)
    return positive, negative / negative.sum()


def pair_matrix(letter, size, head, tail):
    first, second = np.eye(size)[[head, tail]]
    if letter == "E":
        return np.outer(first - second, first - second)
    if head == tail and letter != "I":
        return np.zeros((size, size))
    return (np.outer(first, second) + np.outer(second, first)) / 2


def dense_nu(letter, law):
    pairs = itertools.product(range(len(law)), repeat=2)
    squares = (
        law[pair] * np.linalg.matrix_power(pair_matrix(letter, len(law), *pair), 2)
        for pair in pairs
    )
    return np.linalg.norm(sum(squares), 2)


def pooled(law):
    """The probability of each unordered pair, a self pair counting once."""
    return (law + law.T - np.diag(np.diag(law)))[np.triu_indices(len(law))]


def fails_too_often(failures, delta):
    """Whether a binomial test rejects a failure rate of at most `delta`."""
    failures = np.asarray(failures)
    return binomtest(int(failures.sum()), len(failures), delta, alternative="greater").pvalue < 1e-3
