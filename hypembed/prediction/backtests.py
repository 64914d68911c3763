"""Evidence from history: list links at earlier times, and see which of them then arrived.

Scores drift as a graph grows, so a probability follows from a pair's place in the list: it is the
share of the pairs at about that place which arrived in the backtests.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import stats
from scipy.optimize import isotonic_regression

from hypembed.graphs import Graph
from hypembed.graphs.candidates import CandidateLinks
from hypembed.graphs.hierarchy import direct_edges, is_hierarchy
from hypembed.graphs.splits import on_linked_nodes
from hypembed.graphs.splitters import EdgeSplitter
from hypembed.graphs.times import (
    LatestEdges,
    cut_at,
    format_duration,
    format_time,
    parse_duration,
    times_of,
)
from hypembed.models.scorer import Scorer
from hypembed.prediction.calibration import MOST_PROBABILITY
from hypembed.prediction.evidence import LINKS_TO_CALIBRATE, RANGE_COVERAGE, Evidence
from hypembed.prediction.listing import Survey
from hypembed.prediction.question import Question
from hypembed.prediction.results import Backtest
from hypembed.support.arrays import Floats, random_stream
from hypembed.support.errors import InputError

_MOST_CUT_OFFS = 5
_LEAST_EDGES_BEFORE_CUT = 30
# Each cut-off counts this much of the next later one.
_DISCOUNT = 0.5
# Ranks are exact up to here, and estimated from a draw beyond.
_EXACT_RANKS = 4096
_FIRST_BIN = 16


class Past(NamedTuple):
    """The graph at an earlier time, and the links that followed between its nodes."""

    name: str
    candidates: CandidateLinks
    arrived: Graph
    unseen_links: int


def horizon_splitter(graph: Graph, horizon: str | float | None) -> LatestEdges:
    """Hides the edges of the last stretch that is as long as the horizon."""
    times = times_of(graph)
    if horizon is not None:
        return LatestEdges(duration=parse_duration(horizon, graph.time_unit))
    latest = LatestEdges()
    # With times as coarse as years, the horizon is one step of them.
    if latest.can_split(graph) and np.mean(times == times.max()) > latest.share:
        return LatestEdges(duration=float(times.max() - latest.cut_off(graph)))
    return latest


def horizon_in_words(graph: Graph, splitter: LatestEdges) -> str:
    if splitter.duration is not None:
        return f"within {format_duration(splitter.duration, graph.time_unit)}"
    coming = round(graph.edge_count * splitter.share / (1 - splitter.share))
    latest = np.sort(times_of(graph))[-coming * (1 if graph.directed else 2) :]
    took = format_duration(float(np.ptp(latest)), graph.time_unit)
    return f"among the next {coming:,} links (the last {coming:,} took {took})"


def dated_pasts(candidates: CandidateLinks, splitter: LatestEdges) -> Iterator[Past]:
    """The graph at each cut-off, latest first. No two share a link that followed."""
    edges = candidates.edges
    for _ in range(_MOST_CUT_OFFS):
        if not splitter.can_split(edges):
            return
        cut_off = splitter.cut_off(edges)
        edges, later = cut_at(edges, cut_off)
        if edges.edge_count < _LEAST_EDGES_BEFORE_CUT:
            return
        edges, arrived = on_linked_nodes(edges, later)
        name = format_time(cut_off, edges.time_unit)
        unseen = later.edge_count - arrived.edge_count
        yield Past(name, replace(candidates, edges=edges), arrived, unseen)


def earlier_past(candidates: CandidateLinks, earlier: Graph) -> Past:
    """An earlier release, and the links that this one has added between its nodes."""
    now = candidates.edges
    if earlier.directed != now.directed or (candidates.hierarchy and not is_hierarchy(earlier)):
        raise InputError("the earlier release is another kind of graph: read both alike")
    then = replace(candidates, edges=direct_edges(earlier) if candidates.hierarchy else earlier)
    found = (earlier.names.find_name(name) for name in now.names)
    rows = np.array([-1 if row is None else row for row in found])
    if rows.max() < 0:
        raise InputError("the earlier release shares no node with the graph: use the same names")
    heads, tails = (rows[ends] for ends in now.edge_rows()[:2])
    seen = np.minimum(heads, tails) >= 0
    heads, tails = heads[seen], tails[seen]
    new = then.contains(heads, tails)
    if seen.all() and not new.any():
        raise InputError(
            "the graph has no link that the earlier release lacks: give the newer one as the "
            "graph, and the older one as `earlier`"
        )
    arrived = Graph.from_rows(earlier.names, heads[new], tails[new], directed=now.directed)
    return Past("the earlier release", then, arrived, int(np.count_nonzero(~seen)))


@dataclass(frozen=True)
class Outcome:
    """One backtest.

    Attributes:
        ranks: Of the links that arrived, among all candidates, from 0.
        found: The number that arrived among the first 1, 2, ... links of the list.
    """

    past: Past
    ranks: Floats
    found: Floats
    candidate_count: float

    def found_in(self, top: int) -> int:
        return int(self.found[:top].max(initial=0))


def run_backtests(
    question: Question, like: Scorer, splitter: EdgeSplitter, pasts: Sequence[Past]
) -> list[Outcome]:
    outcomes = []
    for past in pasts:
        model = question.train_like(like, past.candidates, splitter)
        survey = _survey(model, past.candidates, question)
        ranks = survey.ranks(model.scores(*past.arrived.edge_rows()[:2]))
        found = np.cumsum(survey.best.are_in(past.arrived), dtype=np.float64)
        if survey.best_weight > 1:
            # Only some heads were searched, so their list is not the whole graph's.
            found = np.searchsorted(np.sort(ranks), 1 + np.arange(len(found))).astype(np.float64)
        outcomes.append(Outcome(past, ranks, found, survey.candidate_count))
    return outcomes


def merit(outcomes: Sequence[Outcome], top: int) -> float:
    """How many links the lists found, with the later cut-offs counting more."""
    found = [outcome.found_in(top) for outcome in outcomes]
    return float(_weights(len(outcomes)) @ found)


def evidence_from(question: Question, model: Scorer, outcomes: Sequence[Outcome]) -> Evidence:
    """All but the words that say which history this is."""
    survey = _survey(model, question.candidates, question)
    weights = _weights(len(outcomes))
    top = question.top

    def probabilities(scores: Floats) -> Floats:
        return _arrival_rates(outcomes, weights, survey.ranks(scores))

    def count_range(scores: Floats) -> tuple[float, float]:
        ranks = survey.ranks(scores)
        if question.is_of_whole_graph:
            counts = [float(outcome.found_in(top)) for outcome in outcomes]
        else:
            counts = [_arrival_rates([one], np.ones(1), ranks).sum() for one in outcomes]
        return count_interval(probabilities(scores).sum(), counts, weights, len(scores))

    rows = []
    for outcome in outcomes:
        past, found = outcome.past, outcome.found_in(top)
        rows.append(Backtest(past.name, past.arrived.edge_count, past.unseen_links, top, found))
    return Evidence(
        probabilities=probabilities,
        count_range=count_range,
        rough=sum(row.arrived for row in rows) < LINKS_TO_CALIBRATE,
        backtest=rows,
    )


def count_interval(
    expected: float, counts: Sequence[float], weights: Floats, most: int
) -> tuple[float, float]:
    """A prediction interval for the next count, from the spread of the earlier ones.

    The root of a Poisson count has a deviation of 1/2, whatever its mean. Real histories vary
    more, and then Student's t takes their own spread.
    """
    level = (1 + RANGE_COVERAGE) / 2
    spread = stats.norm.ppf(level) / 2
    if len(counts) > 1:
        spread = max(spread, stats.t.ppf(level, len(counts) - 1) * np.sqrt(counts).std(ddof=1))
    spread *= math.sqrt(1 + weights @ weights)
    low = max(0.0, math.sqrt(expected) - spread) ** 2
    high = (math.sqrt(expected) + spread) ** 2
    return float(math.floor(low)), float(min(most, math.ceil(high)))


def _survey(model: Scorer, candidates: CandidateLinks, question: Question) -> Survey:
    generator = random_stream(question.running.seed, "backtest")
    return Survey.of(model, candidates, max(question.top, _EXACT_RANKS), question, generator)


def _weights(count: int) -> Floats:
    weights: Floats = _DISCOUNT ** np.arange(count, dtype=np.float64)
    return weights / float(weights.sum())


def _arrival_rates(outcomes: Sequence[Outcome], weights: Floats, ranks: Floats) -> Floats:
    """The share of the pairs at these ranks that arrived, in bins that double in length."""
    last = max(1.0, *(outcome.candidate_count for outcome in outcomes))
    bins = max(1, math.ceil(math.log2(last / _FIRST_BIN)) + 1)
    edges = np.append(0, _FIRST_BIN * 2.0 ** np.arange(bins))
    arrived = weights @ [np.histogram(outcome.ranks, edges)[0] for outcome in outcomes]
    sizes = weights @ [np.diff(edges.clip(max=outcome.candidate_count)) for outcome in outcomes]
    sizes = sizes.clip(min=1)
    rates = isotonic_regression(arrived / sizes, weights=sizes, increasing=False).x
    found: Floats = rates[np.searchsorted(edges[1:-1], ranks, side="right")]
    return found.clip(max=MOST_PROBABILITY)
