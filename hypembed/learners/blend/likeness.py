"""What a blend reads from the nodes' features: how alike two nodes are, and their surroundings."""

from collections.abc import Iterable

import numpy as np

from hypembed.graphs.candidates import CandidateLinks
from hypembed.learners.networks.features import FeatureMap
from hypembed.learners.rules.similarity import Similarity, averaged, has_few_columns
from hypembed.models.scorer import Pairs
from hypembed.support.arrays import Array, Floats, Integers

_STEPS = (0, 1, 2)
_COMPONENTS = 4
# The search for neighbours compares each head with every node.
_MOST_NODES_SEARCHED = 50_000
# Keeps the logarithm finite where two nodes have the same features.
_FLOOR = 0.003


class Likeness:
    """The similarity of two nodes' features as they are, and averaged over one and two steps.

    Saved blends rely on these numbers and on their order.

    Attributes:
        feature_map: Standardises the features, and cuts many down to their principal components.
        facts: Lines with a number for each node.
    """

    def __init__(self, candidates: CandidateLinks, feature_map: FeatureMap) -> None:
        self.feature_map = feature_map
        self._candidates = candidates
        plain = candidates.edges.undirected()
        features = plain.attributes.features
        vectors, few = feature_map(features), has_few_columns(features)
        self._similarities = [
            Similarity(averaged(plain, vectors, steps, by_distance=few), by_distance=few)
            for steps in _STEPS
        ]
        if not few:
            # The rare words that two nodes share are not among the principal components.
            self._similarities.append(Similarity(features, by_distance=False))
        self._components = np.ascontiguousarray(vectors[:, :_COMPONENTS].T)
        along_edges = self._similarities[0].of_pairs(plain.heads, plain.tails)
        totals = np.bincount(plain.heads, along_edges, plain.node_count)
        self.facts = [totals / plain.degrees.clip(min=1), *(self._components if few else [])]

    def of_pairs(self, heads: Integers, tails: Integers) -> list[Array]:
        return self._lines((one.of_pairs(heads, tails) for one in self._similarities), heads, tails)

    def of_rows(self, heads: Integers) -> list[Array]:
        """`of_pairs` as matrices, from these heads to every node."""
        found = (one.of_rows(heads) for one in self._similarities)
        return self._lines(found, heads[:, None], np.arange(self._components.shape[1]))

    def _lines(self, found: Iterable[Floats], heads: Integers, tails: Integers) -> list[Array]:
        lines = [np.log((values + _FLOOR) / (1 + _FLOOR - values)) for values in found]
        return lines + [np.abs(line[heads] - line[tails]) for line in self._components]

    def nearest(self, heads: Integers, count: int) -> Pairs:
        """Each head's `count` candidates that are most alike, if the graph is not too large."""
        settled = self._candidates.settled
        if settled.node_count > _MOST_NODES_SEARCHED:
            return heads[:0], heads[:0]
        similarities = self._similarities[0].of_rows(heads)
        count = min(count, settled.node_count)
        nearest = np.empty((len(heads), count), dtype=np.int64)
        for head, line, best in zip(heads.tolist(), similarities, nearest, strict=True):
            line[~settled.candidates(head)] = -1
            if not self._candidates.edges.directed:
                line[:head] = -1
            best[:] = np.argpartition(-line, count - 1)[:count]
        heads, tails = np.repeat(heads, count), nearest.ravel()
        kept = self._candidates.contains_unordered(heads, tails)
        return heads[kept], tails[kept]
