"""Finding the best gaps of a graph without holding all pairs."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Self

import numpy as np

from hypembed.evaluation.blocks import map_blocks
from hypembed.graphs.candidates import CandidateLinks
from hypembed.learners.blend.model import Blend
from hypembed.models.scorer import Scorer
from hypembed.support.arrays import Array, Floats, Integers
from hypembed.support.machine import map_on_threads
from hypembed.support.progress import progress_bar

MOST_NODES_FOR_ALL_PAIRS = 5000
"""Past this many nodes, a blend scores only a shortlist of each node's gaps."""
_LEAST_SHORTLIST = 50


class Scored(NamedTuple):
    """Pairs of rows, and their scores. Lower is likelier."""

    heads: Integers
    tails: Integers
    scores: Floats

    @classmethod
    def of(cls, model: Scorer, heads: Integers, tails: Integers) -> Self:
        return cls(heads, tails, model.scores(heads, tails))

    def at(self, places: Array) -> Self:
        return type(self)(self.heads[places], self.tails[places], self.scores[places])

    def best(self, count: int) -> Self:
        """Best first. Of equal scores, the earlier pair comes first."""
        return self.at(np.argsort(self.scores, kind="stable")[:count])


def best_gaps_of(model: Scorer, gaps: CandidateLinks, head: int, count: int) -> Scored:
    tails = np.flatnonzero(gaps.settled.candidates(head))
    scores = model.scores_from(np.array([head]))[0, tails]
    return Scored(np.full(len(tails), head), tails, scores).best(count)


def best_gaps(
    model: Scorer,
    gaps: CandidateLinks,
    heads: Integers,
    count: int,
    threads: int | None,
    progress: bool | None,
) -> Scored:
    """The best gaps from these heads. An undirected one is only seen from its earlier row."""
    parts, held, cutoff = [Scored(heads[:0], heads[:0], np.empty(0))], 0, np.inf

    def under_cutoff(block: Integers, scores: Floats) -> Scored:
        lines, tails = np.nonzero(scores < cutoff)
        found = Scored(block[lines], tails, scores[lines, tails])
        return found.at(gaps.contains_unordered(found.heads, found.tails))

    if isinstance(model, Blend) and len(model) > MOST_NODES_FOR_ALL_PAIRS:
        blocks = _shortlists(model, heads, count, lambda: cutoff, threads, progress)
    else:
        blocks = map_blocks(under_cutoff, model, heads, "links", threads, progress)
    for part in blocks:
        parts.append(part)
        if (held := held + len(part.scores)) >= 2 * count:
            parts, held = [_joined(parts).best(count)], count
            cutoff = parts[0].scores[-1]
    return _joined(parts).best(count)


def _shortlists(
    blend: Blend,
    heads: Integers,
    count: int,
    cutoff: Callable[[], float],
    threads: int | None,
    progress: bool | None,
) -> Iterator[Scored]:
    length, size = max(_LEAST_SHORTLIST, 4 * count // len(heads)), blend.evidence.heads_per_block
    blocks = [heads[first : first + size] for first in range(0, len(heads), size)]

    def score(block: Integers) -> Scored:
        found = Scored.of(blend, *blend.evidence.shortlist(block, length))
        return found.at(found.scores < cutoff())

    with progress_bar("links", len(heads), progress) as advance:
        for block, found in zip(blocks, map_on_threads(score, blocks, threads), strict=True):
            advance(len(block))
            yield found


def _joined(parts: list[Scored]) -> Scored:
    return Scored(*map(np.concatenate, zip(*parts, strict=True)))
