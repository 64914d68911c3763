"""Finding the best candidates of a graph without holding all pairs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hypembed.evaluation.blocks import map_blocks
from hypembed.graphs import Graph
from hypembed.graphs.candidates import CandidateLinks
from hypembed.models.scorer import Pairs, Scorer
from hypembed.prediction.question import Question, Running
from hypembed.support.arrays import Array, Floats, Integers
from hypembed.support.machine import map_on_threads
from hypembed.support.progress import progress_bar

MOST_NODES_FOR_ALL_PAIRS = 5000
"""Past this many nodes, a model that has a shortlist scores only that."""
_LEAST_SHORTLIST = 50
_MOST_HEADS = 5000
_DRAWN = 50_000

Mask: TypeAlias = NDArray[np.bool_]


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

    def are_in(self, graph: Graph) -> Mask:
        return graph.find_edges(self.heads, self.tails) >= 0

    def best(self, count: int) -> Self:
        """Best first. Of equal scores, the earlier pair comes first."""
        return self.at(np.argsort(self.scores, kind="stable")[:count])


@dataclass(frozen=True)
class Survey:
    """A model's best candidates and a draw from the others, which together stand for them all.

    Attributes:
        best_weight, drawn_weight: How many candidates each of those stands for.
    """

    best: Scored
    drawn: Scored
    best_weight: float
    drawn_weight: float

    @classmethod
    def of(
        cls,
        model: Scorer,
        candidates: CandidateLinks,
        count: int,
        question: Question,
        generator: np.random.Generator,
    ) -> Self:
        """Unless the question is about the whole graph, a sample of a large one's heads serves."""
        nodes = len(model)
        searched = np.arange(nodes)
        if not question.is_of_whole_graph:
            searched = np.sort(generator.permutation(nodes)[:_MOST_HEADS])
        best = best_links(model, candidates, searched, count, question.running)
        heads, tails = generator.choice(searched, _DRAWN), generator.integers(nodes, size=_DRAWN)
        rest = candidates.contains_unordered(heads, tails)
        rest &= ~np.isin(heads * nodes + tails, best.heads * nodes + best.tails)
        drawn = Scored.of(model, heads[rest], tails[rest])
        return cls(best, drawn, nodes / len(searched), nodes**2 / _DRAWN)

    @property
    def candidate_count(self) -> float:
        return self.best_weight * len(self.best.scores) + self.drawn_weight * len(self.drawn.scores)

    def ranks(self, scores: Floats) -> Floats:
        """About how many candidates come before each score. Ties share their middle place."""
        before = self.best_weight * _places(self.best.scores, scores)
        beyond = scores >= self.best.scores.max(initial=-np.inf)
        before += beyond * self.drawn_weight * _places(np.sort(self.drawn.scores), scores)
        return before.clip(max=max(0, self.candidate_count - 1))


def _places(ordered: Floats, scores: Floats) -> Floats:
    first, after = (np.searchsorted(ordered, scores, side) for side in ("left", "right"))
    return (first + np.maximum(first, after - 1)) / 2


def best_links_of(
    model: Scorer, candidates: CandidateLinks, head: int, count: int, within: Mask | None = None
) -> Scored:
    allowed = candidates.settled.candidates(head)
    tails = np.flatnonzero(allowed if within is None else allowed & within)
    scores = model.scores_from(np.array([head]))[0, tails]
    return Scored(np.full(len(tails), head), tails, scores).best(count)


def best_links(
    model: Scorer,
    candidates: CandidateLinks,
    heads: Integers,
    count: int,
    running: Running,
    within: Mask | None = None,
) -> Scored:
    """The best candidates from these heads. An undirected one is only seen from its earlier row."""
    _, threads, progress = running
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
        part = part if within is None else part.at(within[part.tails])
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
