"""The blend: a small neural network that weighs an embedding against the graph's short walks."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from hypembed.graphs.splitters import EdgeSplitter
from hypembed.learners.blend.features import PairFeatures
from hypembed.models.record import Record
from hypembed.models.scorer import Scorer
from hypembed.support.arrays import Array, Floats, Integers

# So many pairs keep the hidden layer in the cache.
_PAIRS_PER_PASS = 2048
_PAIRS_PER_TABLE = 2**18
# Log-odds that stand for certainty.
_CERTAIN = 100.0


class BlendNetwork(NamedTuple):
    """Log-odds from a column x of evidence, in float32 arrays whose last entry a row is a bias.

    They are min(0, pilot · x) + outer · relu(inner · x). learners/blend/network.py says why.
    """

    pilot: Array
    inner: Array
    outer: Array

    def log_odds(self, table: Array) -> Floats:
        result: Floats = np.minimum(self.pilot[:-1] @ table + self.pilot[-1], 0, dtype=np.float64)
        for first in range(0, len(result), _PAIRS_PER_PASS):
            span = slice(first, first + _PAIRS_PER_PASS)
            hidden = self.inner[:, :-1] @ table[:, span]
            hidden += self.inner[:, -1:]
            result[span] += self.outer[:-1] @ np.maximum(hidden, 0, out=hidden) + self.outer[-1]
        return result


class Blend(Scorer):
    """Scores a pair by minus the log-odds that it is a link of the kind that `hiding` hides.

    It holds its graph, and gives a known link the score -100, and an impossible one 100.

    Attributes:
        embedding: The embedding that it reads.
        hiding: How the links that it learnt to find were hidden.
    """

    def __init__(
        self,
        evidence: PairFeatures,
        network: BlendNetwork,
        hiding: EdgeSplitter,
        made: Record | Mapping[str, Any],
    ) -> None:
        self.evidence, self.network, self.embedding = evidence, network, evidence.embedding
        self.names, self.width, self._made = self.embedding.names, self.embedding.width, made
        self.gaps, self.hiding = evidence.gaps, hiding
        self.symmetric = not self.gaps.edges.directed

    def recorded_as(self, record: Record) -> "Blend":
        return Blend(self.evidence, self.network, self.hiding, record)

    def scores(self, heads: Integers, tails: Integers) -> Floats:
        shape = np.broadcast_shapes(heads.shape, tails.shape)
        heads, tails = (np.broadcast_to(rows, shape).ravel() for rows in (heads, tails))
        if self.symmetric:
            # Rounding differs between a walk and its reverse.
            heads, tails = np.minimum(heads, tails), np.maximum(heads, tails)
        values, order = np.empty(len(heads)), np.argsort(heads, kind="stable")
        for first in range(0, len(order), _PAIRS_PER_TABLE):
            pairs = order[first : first + _PAIRS_PER_TABLE]
            table = self.evidence.of_pairs(heads[pairs], tails[pairs])
            values[pairs] = -self.network.log_odds(table)
        values[~self.gaps.holds(heads, tails)] = _CERTAIN
        values[self.gaps.known.find_edges(heads, tails) >= 0] = -_CERTAIN
        return values.reshape(shape)

    def scores_from(self, heads: Integers) -> Floats:
        values, gaps = np.empty((len(heads), len(self))), self.gaps
        size = max(1, _PAIRS_PER_TABLE // len(self))
        for first in range(0, len(heads), size):
            table = self.evidence.of_rows(heads[first : first + size])
            values[first : first + size] = -self.network.log_odds(table).reshape(-1, len(self))
        for head, line in zip(heads.tolist(), values, strict=True):
            line[~gaps.settled.candidates(head)] = _CERTAIN
            line[gaps.known.tails_of(head)] = -_CERTAIN
        return values
