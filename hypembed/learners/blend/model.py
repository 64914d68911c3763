"""The blend: a small neural network that weighs an embedding against the graph's short walks."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hypembed.graphs.candidates import CandidateLinks
from hypembed.graphs.splitters import EdgeSplitter
from hypembed.learners.blend.features import PairFeatures
from hypembed.models.record import Record
from hypembed.models.scorer import Pairs, Scorer
from hypembed.support.arrays import Array, Floats, Integers, spans

# A pass of this size keeps the hidden layer in the cache.
_PAIRS_PER_PASS = 2048
_PAIRS_PER_TABLE = 2**18
# Log-odds that stand for certainty.
_CERTAIN = 100.0


class BlendNetwork(NamedTuple):
    """Log-odds from a column x of features, in float32 arrays whose last entry a row is a bias.

    They are min(0, pilot · x) + outer · relu(inner · x). network.py says why.
    """

    pilot: Array
    inner: Array
    outer: Array

    def log_odds(self, table: Array) -> Floats:
        result: Floats = np.minimum(self.pilot[:-1] @ table + self.pilot[-1], 0, dtype=np.float64)
        for span in spans(len(result), _PAIRS_PER_PASS):
            hidden = self.inner[:, :-1] @ table[:, span]
            hidden += self.inner[:, -1:]
            result[span] += self.outer[:-1] @ np.maximum(hidden, 0, out=hidden) + self.outer[-1]
        return result


class Blend(Scorer):
    """Scores a pair by minus the log-odds that it is a link of the kind that `splitter` hides.

    It holds its graph, and gives a known link the score -100, and an impossible one 100.

    Attributes:
        embedding: The embedding that it reads.
    """

    candidates: CandidateLinks
    splitter: EdgeSplitter

    def __init__(
        self,
        features: PairFeatures,
        network: BlendNetwork,
        splitter: EdgeSplitter,
        made: Record | Mapping[str, Any],
    ) -> None:
        self.features = features
        self.network = network
        self.splitter = splitter
        self.embedding = features.embedding
        self.candidates = features.candidates
        self.names = self.embedding.names
        self.width = self.embedding.width
        self.symmetric = not self.candidates.edges.directed
        self._made = made

    def shortlist(self, heads: Integers, count: int) -> Iterator[Callable[[], Pairs]]:
        for block in spans(len(heads), self.features.heads_per_block):
            yield partial(self.features.shortlist, heads[block], count)

    def scores(self, heads: Integers, tails: Integers) -> Floats:
        shape = np.broadcast_shapes(heads.shape, tails.shape)
        heads, tails = (np.broadcast_to(rows, shape).ravel() for rows in (heads, tails))
        if self.symmetric:
            # Rounding differs between a walk and its reverse.
            heads, tails = np.minimum(heads, tails), np.maximum(heads, tails)
        values, order = np.empty(len(heads)), np.argsort(heads, kind="stable")
        for span in spans(len(order), _PAIRS_PER_TABLE):
            pairs = order[span]
            table = self.features.of_pairs(heads[pairs], tails[pairs])
            values[pairs] = -self.network.log_odds(table)
        values[~self.candidates.contains(heads, tails)] = _CERTAIN
        values[self.candidates.known.find_edges(heads, tails) >= 0] = -_CERTAIN
        return values.reshape(shape)

    def scores_from(self, heads: Integers) -> Floats:
        values = np.empty((len(heads), len(self)))
        size = max(1, _PAIRS_PER_TABLE // len(self))
        for span in spans(len(heads), size):
            table = self.features.of_rows(heads[span])
            values[span] = -self.network.log_odds(table).reshape(-1, len(self))
        for head, line in zip(heads.tolist(), values, strict=True):
            line[~self.candidates.settled.candidates(head)] = _CERTAIN
            line[self.candidates.known.tails_of(head)] = -_CERTAIN
        return values
