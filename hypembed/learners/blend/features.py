"""What a blend knows of a pair of nodes: a column of numbers, from an embedding and the graph."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from hypembed.graphs import Graph
from hypembed.graphs.attributes import dense
from hypembed.graphs.candidates import CandidateLinks
from hypembed.graphs.times import edge_ages
from hypembed.learners.blend.likeness import Likeness
from hypembed.learners.blend.walks import walks_in
from hypembed.learners.networks.features import FeatureMap
from hypembed.models.embedding import Embedding
from hypembed.models.scorer import Pairs, blocks_of_pairs
from hypembed.support.arrays import Array, Floats, Integers

_ENTRIES_PER_BLOCK = 2**23
_MOST_HEADS_PER_BLOCK = 512
_LONGEST_SHORTLIST_WALK = 3
_SHORTLISTED_PER_EDGE = 3
_MOST_ACTIVE = 200
_MEMORIES = (0.02, 0.1)


class PairFeatures:
    """The embedding's score and distance, the short walks between the ends, and facts of each end.

    If the graph has times, they include each end's age and recent activity. If its nodes have
    features, they include how alike those are.
    Saved blends rely on these numbers and on their order. To change them is a new file format.

    Attributes:
        candidates: The graph that the embedding was trained on, and the links that it may lack.
        limits: For each walk, the most ways out of a node that it passes through.
        likeness: What it reads from the nodes' features, given a `feature_map`.
    """

    def __init__(
        self,
        candidates: CandidateLinks,
        embedding: Embedding,
        limits: Sequence[int] | None = None,
        feature_map: FeatureMap | None = None,
    ) -> None:
        self.candidates = candidates
        self.embedding = embedding
        self.likeness = None if feature_map is None else Likeness(candidates, feature_map)
        walks = walks_in(candidates.edges)
        self.limits = [walk.affordable_limit() for walk in walks] if limits is None else limits
        self._walks = [walk.limited(most) for walk, most in zip(walks, self.limits, strict=True)]
        # A growing graph's component is soon larger than any that was learnt from.
        self._components = None
        if candidates.edges.times is None:
            adjacency = candidates.edges.adjacency()
            self._components = csgraph.connected_components(adjacency, directed=False)[1]
        self.heads_per_block = int(
            np.clip(_ENTRIES_PER_BLOCK // len(embedding), 1, _MOST_HEADS_PER_BLOCK)
        )

    def of_pairs(self, heads: Integers, tails: Integers) -> Array:
        """A float32 column for each pair."""
        walked = np.zeros((len(self._walks), len(heads)), dtype=np.float32)
        for rows, pairs, lines in blocks_of_pairs(heads, self.heads_per_block):
            for values, walk in zip(walked, self._walks, strict=True):
                values[pairs] = _entries(walk.values_from(rows), lines, tails[pairs])
        alike = [] if self.likeness is None else self.likeness.of_pairs(heads, tails)
        distances = self.embedding.dissimilarities(heads, tails)
        return self._table(heads, tails, distances, [*walked, *alike])

    def of_rows(self, heads: Integers) -> Array:
        """`of_pairs` for the pairs from each of these heads in turn to every node."""
        found = (walk.values_from(heads) for walk in self._walks)
        walked = [dense(lines) for lines in found]
        walked += [] if self.likeness is None else self.likeness.of_rows(heads)
        distances = self.embedding.dissimilarities_from(heads)
        return self._table(heads[:, None], np.arange(len(self.embedding)), distances, walked)

    def shortlist(self, heads: Integers, count: int) -> Pairs:
        """The pairs that short walks favour: `count` for each head, and more for a hub.

        As many again are the nearest in features.
        """
        short = [walk for walk in self._walks if len(walk.steps) <= _LONGEST_SHORTLIST_WALK]
        parts = [sparse.csr_array(walk.values_from(heads)) for walk in short]
        strengths = sparse.coo_array(sum(parts[1:], parts[0]))
        kept = self.candidates.contains_unordered(heads[strengths.row], strengths.col)
        lines, tails, values = strengths.row[kept], strengths.col[kept], strengths.data[kept]
        order = np.argsort(lines + 1 / (2 + values.astype(np.float64)))
        lines, tails = lines[order], tails[order]
        counts = count + _SHORTLISTED_PER_EDGE * np.diff(self.candidates.edges.offsets)[heads]
        best = np.arange(len(lines)) - np.searchsorted(lines, lines) < counts[lines]
        walked = heads[lines[best]], tails[best]
        more = [self._active_pairs(heads)] if len(self._most_active) else []
        if self.likeness is not None:
            more.append(self.likeness.nearest(heads, count))
        if not any(len(own) for own, _ in more):
            return walked
        heads, tails = np.unique(np.hstack([walked, *more]), axis=1)
        return heads, tails

    def _active_pairs(self, block: Integers) -> Pairs:
        active = np.intersect1d(block, self._most_active)
        heads, tails = np.stack(np.meshgrid(active, self._most_active)).reshape(2, -1)
        kept = self.candidates.contains_unordered(heads, tails)
        return heads[kept], tails[kept]

    def _table(self, heads: Integers, tails: Integers, distances: Array, walked: Array) -> Array:
        # The embedding's score is the distance less popularity, which is among the ends' facts.
        columns = [distances, np.log(distances + 0.1), *walked]
        if self._components is not None:
            columns.append(self._components[heads] == self._components[tails])
        for facts in self._facts:
            ends = facts[heads], facts[tails]
            columns += (
                ends if self.candidates.edges.directed else (np.minimum(*ends), np.maximum(*ends))
            )
        table = np.empty((len(columns), *distances.shape), dtype=np.float32)
        for line, column in zip(table, columns, strict=True):
            line[:] = column
        return table.reshape(len(columns), -1)

    @cached_property
    def _facts(self) -> Array:
        """Each node's popularity, how far its neighbours lie, and the logs of some counts."""
        edges, count = self.candidates.edges, len(self.embedding)
        plain = edges.undirected()
        lengths = self.embedding.dissimilarities(plain.heads, plain.tails)
        reach = np.bincount(plain.heads, lengths, count) / plain.degrees.clip(min=1)
        counts = [np.diff(edges.offsets)]
        if self._components is not None:
            counts.append(np.bincount(self._components)[self._components])
        if edges.directed:
            known = self.candidates.known
            counts += [np.bincount(edges.tails, minlength=count), np.diff(known.offsets)]
            counts.append(np.bincount(known.tails, minlength=count))
        facts = [self.embedding.popularity, reach, *np.log1p(counts)]
        if edges.times is not None:
            facts += _facts_of_time(edges)
        if self.likeness is not None:
            facts += self.likeness.facts
        return np.array(facts, dtype=np.float32)

    @cached_property
    def _most_active(self) -> Integers:
        """The nodes that gained the most edges lately. Their new links need close no short walk."""
        if self.candidates.edges.times is None:
            return np.arange(0)
        return np.argsort(-_facts_of_time(self.candidates.edges)[0])[:_MOST_ACTIVE]


def _facts_of_time(graph: Graph) -> list[Floats]:
    """The logs of each node's degrees with old edges fading, and of its first and last edge's age.

    Each has a floor, since how long ago a node fell idle soon ceases to matter.
    """
    ages, count = edge_ages(graph), graph.node_count
    sides = (graph.heads, graph.tails) if graph.directed else (graph.heads,)
    facts = [
        np.log(np.bincount(ends, np.exp(-ages / memory), count) + 0.03)
        for memory in _MEMORIES
        for ends in sides
    ]
    oldest, newest = np.zeros(count), np.ones(count)
    for ends in sides:
        np.maximum.at(oldest, ends, ages)
        np.minimum.at(newest, ends, ages)
    return [*facts, np.log(oldest + 0.01), np.log(newest + 0.003)]


def _entries(matrix: Array, lines: Integers, columns: Integers) -> Array:
    if isinstance(matrix, np.ndarray):
        return matrix[lines, columns]
    # A product's rows are long and unsorted. Cutting them down first spares a search of each.
    wanted = sparse.coo_array((np.ones(len(lines), dtype=bool), (lines, columns)), matrix.shape)
    cut = sparse.csr_array(matrix.multiply(wanted.tocsr()))
    cut.sum_duplicates()
    return cut[lines, columns]
