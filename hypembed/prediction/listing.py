"""Finding the best candidates of a graph without holding all pairs."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Self

import numpy as np

from hypembed.evaluation.blocks import map_blocks
from hypembed.graphs.candidates import CandidateLinks
from hypembed.models.scorer import Pairs, Scorer
from hypembed.support.arrays import Array, Floats, Integers
from hypembed.support.machine import map_on_threads
from hypembed.support.progress import progress_bar

MOST_NODES_FOR_ALL_PAIRS = 5000
"""Past this many nodes, a model that has a shortlist scores only that."""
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


def best_links_of(model: Scorer, candidates: CandidateLinks, head: int, count: int) -> Scored:
    tails = np.flatnonzero(candidates.settled.candidates(head))
    scores = model.scores_from(np.array([head]))[0, tails]
    return Scored(np.full(len(tails), head), tails, scores).best(count)


def best_links(
    model: Scorer,
    candidates: CandidateLinks,
    heads: Integers,
    count: int,
    threads: int | None,
    progress: bool | None,
) -> Scored:
    """The best candidates from these heads. An undirected one is only seen from its earlier row."""
    parts = [Scored(heads[:0], heads[:0], np.empty(0))]
    held, cutoff = 0, np.inf

    def under_cutoff(block: Integers, scores: Floats) -> Scored:
        lines, tails = np.nonzero(scores < cutoff)
        found = Scored(block[lines], tails, scores[lines, tails])
        return found.at(candidates.contains_unordered(found.heads, found.tails))

    length = max(_LEAST_SHORTLIST, 4 * count // max(1, len(heads)))
    jobs = model.shortlist(heads, length) if len(model) > MOST_NODES_FOR_ALL_PAIRS else None
    if jobs is None:
        blocks = map_blocks(under_cutoff, model, heads, "links", threads, progress)
    else:
        blocks = _scored_shortlists(model, list(jobs), lambda: cutoff, threads, progress)
    for part in blocks:
        parts.append(part)
        if (held := held + len(part.scores)) >= 2 * count:
            parts, held = [_joined(parts).best(count)], count
            cutoff = parts[0].scores[-1]
    return _joined(parts).best(count)


def _scored_shortlists(
    model: Scorer,
    jobs: list[Callable[[], Pairs]],
    cutoff: Callable[[], float],
    threads: int | None,
    progress: bool | None,
) -> Iterator[Scored]:
    def score(job: Callable[[], Pairs]) -> Scored:
        found = Scored.of(model, *job())
        return found.at(found.scores < cutoff())

    with progress_bar("links", len(jobs), progress) as advance:
        for found in map_on_threads(score, jobs, threads):
            advance(1)
            yield found


def _joined(parts: list[Scored]) -> Scored:
    return Scored(*map(np.concatenate, zip(*parts, strict=True)))
