"""When a graph's edges appeared: their ages, cut-offs in time, and times in words."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

import numpy as np

from hypembed.graphs.graph import Graph, TimeUnit
from hypembed.graphs.splitters import EdgeSplitter
from hypembed.support.arrays import Floats
from hypembed.support.errors import InputError, check_finite, check_fraction

_DAY = 86_400.0
_YEAR = 365.25 * _DAY
_SECONDS = {"hour": 3600.0, "day": _DAY, "week": 7 * _DAY, "month": _YEAR / 12, "year": _YEAR}
_DURATION = re.compile(r"(\d+\.?\d*|\.\d+) *([a-z]*)")


def times_of(graph: Graph) -> Floats:
    """The time of each ordered edge."""
    if graph.times is None:
        raise InputError("the graph's edges have no times: name their column with `time`")
    return graph.times


def edge_ages(graph: Graph) -> Floats:
    """For each ordered edge, the share of the edges that came after it.

    Counting edges and not days keeps an age's meaning when a network speeds up or dies down.
    """
    times = times_of(graph)
    ages: Floats = 1 - np.searchsorted(np.sort(times), times, side="right") / max(1, len(times))
    return ages


def faded(graph: Graph, memory: float) -> Graph:
    """The graph in which an edge's strength falls by a factor e with each `memory` of its age."""
    fading = np.exp(-edge_ages(graph) / memory)
    strengths = fading if graph.strengths is None else fading * graph.strengths
    return replace(graph, strengths=strengths, lengths=None)


def cut_at(graph: Graph, time: float) -> tuple[Graph, Graph]:
    """The edges that appeared up to this time, and the later ones."""
    earlier = times_of(graph) <= time
    # A merged weight includes repeats from after the cut-off, which would give the future away.
    if graph.repeats_merged:
        graph = replace(graph, strengths=None, lengths=None)
    return graph.with_edges(earlier), graph.with_edges(~earlier)


@dataclass(frozen=True)
class LatestEdges(EdgeSplitter):
    """The latest edges of a dated graph. Edges of equal time stay on one side of the cut.

    It hides about a `share` of them or, if `duration` is given, those of that last stretch of time.
    """

    name = "latest_edges"

    share: float = 0.1
    duration: float | None = None

    def __post_init__(self) -> None:
        check_fraction("share", self.share)
        if self.duration is not None:
            check_finite("duration", self.duration)

    def can_split(self, graph: Graph) -> bool:
        if graph.times is None or not graph.edge_count:
            return False
        return bool(np.ptp(graph.times) > 0 and np.ptp(graph.times) >= (self.duration or 0))

    def cut_off(self, graph: Graph) -> float:
        """The last time that is kept."""
        times = times_of(graph)
        if not self.can_split(graph):
            raise InputError("the edges' times are all equal, or too close to cut the graph at one")
        if self.duration is not None:
            return float(times.max() - self.duration)
        distinct, counts = np.unique(times, return_counts=True)
        later = 1 - np.cumsum(counts[:-1]) / len(times)
        return float(distinct[np.abs(later - self.share).argmin()])

    def split(self, graph: Graph, generator: np.random.Generator) -> tuple[Graph, Graph]:
        return cut_at(graph, self.cut_off(graph))

    def next_round(self, graph: Graph, kept: Graph) -> Graph:
        return kept


def format_time(time: float, unit: TimeUnit) -> str:
    if unit != "unix":
        return f"{time:.12g}"
    return (datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=time)).date().isoformat()


def format_duration(duration: float, unit: TimeUnit) -> str:
    word = "year" if unit == "year" else "time unit"
    if unit == "unix":
        word = "year" if duration >= 2 * _YEAR else "day" if duration >= _DAY else "hour"
        duration /= _SECONDS[word]
    amount = f"{duration:,.0f}" if duration >= 10 else f"{duration:.2g}"
    return f"{amount} {word}" if amount == "1" else f"{amount} {word}s"


def parse_duration(text: str | float, unit: TimeUnit) -> float:
    """A stretch of time such as "30 days", in the graph's own unit."""
    match = _DURATION.fullmatch(str(text).strip().lower())
    if match is None or not float(match[1]):
        raise InputError(f'cannot read {text!r} as a stretch of time: write one such as "30 days"')
    amount, written = float(match[1]), match[2]
    if unit == "number":
        if written:
            raise InputError(f"the times are plain numbers, so give a number too, not {text!r}")
        return amount
    if unit == "year" and not written:
        return amount
    # A bare "m" could be minutes as well as months.
    words = [word for word in _SECONDS if word.startswith(written.removesuffix("s"))]
    if len(words) != 1 or written in ("m", "ms"):
        raise InputError(f"give {text!r} a unit: hours, days, weeks, months or years")
    return amount * _SECONDS[words[0]] / (_YEAR if unit == "year" else 1)
