"""Tests of whether the labelled nodes are a uniform sample. They can refute that, never prove it.

Each but the last gives every node a number that does not depend on whether it is among the tested
labelled nodes or the unlabelled ones. In a uniform sample those two groups are then exchangeable,
so Kolmogorov and Smirnov's test keeps its level however the nodes depend on each other.
"""

import warnings
from collections.abc import Iterator

import numpy as np
from scipy import sparse, stats

from hypembed.graphs import Graph
from hypembed.graphs.filters import apply_filter, pagerank_coefficients
from hypembed.graphs.labels import UNLABELLED
from hypembed.learners.classes import scaled_features, smoothing_matrix
from hypembed.support.arrays import Floats, Integers, random_stream
from hypembed.support.names import Names

FALSE_ALARMS = 0.01
"""The chance that any test rejects a uniform sample. The tests share it equally."""

_SPREAD = pagerank_coefficients(teleport=0.2, hops=8)
_BALANCED_DRAWS = 1999


def doubts(graph: Graph, confidence: Floats, held_out: Integers, seed: int) -> list[str]:
    """The ways in which the labelled nodes are no random sample, as clauses about "they".

    Args:
        confidence: For each node, that of a model which never saw the labels of `held_out`.
    """
    p_values = dict(_tests(graph, confidence, held_out, random_stream(seed, "randomness")))
    return [doubt for doubt, p in p_values.items() if p <= FALSE_ALARMS / len(p_values)]


def _tests(
    graph: Graph, confidence: Floats, held_out: Integers, generator: np.random.Generator
) -> Iterator[tuple[str, float]]:
    classes, features = graph.attributes.classes, graph.attributes.features
    assert classes is not None
    labelled = generator.permutation(np.flatnonzero(classes != UNLABELLED))
    unlabelled = np.flatnonzero(classes == UNLABELLED)

    def p_value(values: Floats | Integers, tested: Integers) -> float:
        if not len(tested):
            return 1.0
        with warnings.catch_warnings():
            # It says so when it turns from the exact distribution to the limiting one.
            warnings.simplefilter("ignore", RuntimeWarning)
            return float(stats.ks_2samp(values[tested], values[unlabelled]).pvalue)

    yield "their degrees differ from the other nodes'", p_value(graph.degrees, labelled)
    yield "they are bunched in the graph's file", p_value(np.arange(graph.node_count), labelled)
    yield "they are bunched in the order of the names", p_value(_ranks(graph.names), labelled)

    # One half shows what labelled nodes are like, and the other is tested for being like that.
    examples, tested = np.array_split(labelled, 2)
    contrast = np.full(graph.node_count, -len(examples) / graph.node_count)
    contrast[examples] += 1
    nearness = apply_filter(smoothing_matrix(graph), _SPREAD, contrast)
    yield "they lie in other parts of the graph than the rest", p_value(nearness, tested)
    if features is not None:
        scaled = scaled_features(features)
        likeness = scaled @ (scaled.T @ contrast)
        yield "their features differ from the other nodes'", p_value(likeness, tested)
        sizes = abs(sparse.csr_array(features)).sum(axis=1)
        yield "their features are larger or smaller than the rest", p_value(sizes, labelled)

    yield "the model is more or less sure of them than of the rest", p_value(confidence, held_out)
    counts = np.unique(classes[labelled], return_counts=True)[1]
    yield "their classes are too equal in size", _evenness(counts, graph.node_count, generator)


def _ranks(names: Names) -> Integers:
    """Each name's place when shorter ones come first, which puts numbered names in their order."""
    texts = [str(name) for name in names]
    return np.argsort(sorted(range(len(texts)), key=lambda row: (len(texts[row]), texts[row])))


def _evenness(counts: Integers, node_count: int, generator: np.random.Generator) -> float:
    """The chance of counts at least this even, even if all classes are equally large."""
    sizes = (node_count + np.arange(len(counts))) // len(counts)
    drawn = generator.multivariate_hypergeometric(sizes, counts.sum(), _BALANCED_DRAWS)
    as_even = np.count_nonzero(np.square(drawn).sum(axis=1) <= np.square(counts).sum())
    return float(1 + as_even) / (1 + _BALANCED_DRAWS)
