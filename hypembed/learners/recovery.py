"""Recovering a graph from sampled pairs, and the learner that then trains on it."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hypembed.bounds.labels import Positives, has_unequal_strengths, non_edge_count
from hypembed.bounds.theorems.separation import Separation
from hypembed.geometry import Space
from hypembed.graphs import Graph
from hypembed.graphs.graph import check_across
from hypembed.models.data import TrainingData
from hypembed.models.learner import Learner, Tuned
from hypembed.models.scorer import Scorer
from hypembed.problem.problem import ProblemOptions
from hypembed.readers.base import ReadOptions
from hypembed.readers.reading import read_edges
from hypembed.support.arrays import Integers
from hypembed.support.errors import InputError, check_count
from hypembed.support.files import PathLike
from hypembed.support.names import Name, Names
from hypembed.trees.learner import named_rows

PREFIX = "recover/"
# How many non-edges the learner keeps on average, at most, where the edges' weights are unknown.
_STRAYS = 0.025


def recover_graph(
    pairs: PathLike | Iterable[Iterable[Name]],
    min_count: int = 1,
    *,
    nodes: Iterable[Name] | None = None,
    rows: bool = False,
    directed: bool = False,
    bipartite: bool = False,
    keep_counts: bool = False,
) -> Graph:
    """The graph of the pairs that were seen at least `min_count` times, for `fit` to train on.

    Args:
        pairs: Pairs of names with their repeats, or a file with one pair a row.
        min_count: 1 if no pair is noise. `bound` gives it among the terms of `graph_recovery`.
        nodes: All the nodes in their order, with any that were never drawn, such as a graph's
            `names`. By default they are those of the pairs, kept or not.
        rows: The pairs hold positions in `nodes`, and not names.
        directed: Whether the two orders of a pair are counted apart.
        bipartite: The first and the second of each pair are two kinds of node, and nodes that were
            never drawn are of the second. A bipartite graph's `names` need not be told so.
        keep_counts: Whether the counts become the edges' strengths.
    """
    min_count = check_count("`min_count`", min_count)
    names, ends = _read_pairs(pairs)
    if not len(ends):
        raise InputError("there are no pairs: give at least one")
    if nodes is not None:
        seen, names = names, Names.of(nodes)
        ends = (_positions(seen, len(names)) if rows else names.rows(seen))[ends]
    elif rows:
        raise InputError("`rows` are positions in `nodes`: give those too")
    if bipartite and names.sides is None:
        names = names.sided(~np.isin(np.arange(len(names)), ends[:, 0]))
    if names.sides is not None:
        check_across(names, ends[:, 0], ends[:, 1])
    return _frequent(_counted(names, ends, directed), min_count, keep_counts)


def _read_pairs(pairs: PathLike | Iterable[Iterable[Name]]) -> tuple[Names, Integers]:
    if not isinstance(pairs, str | os.PathLike):
        return named_rows(pairs.tolist() if isinstance(pairs, np.ndarray) else pairs)  # type: ignore[arg-type]
    edges = read_edges(pairs, ReadOptions())[1]
    if edges.values is not None or edges.is_link is not None:
        raise InputError(f"{pairs} has weights or labels: give a row of two names for each draw")
    return Names.of(edges.names), np.column_stack([edges.heads, edges.tails])


def _positions(given: Names, count: int) -> Integers:
    return np.array([check_count("a row", row, least=0, most=count - 1) for row in given])


def _counted(names: Names, ends: Integers, directed: bool) -> Graph:
    return Graph.from_rows(names, ends[:, 0], ends[:, 1], np.ones(len(ends)), directed=directed)


def _frequent(counted: Graph, min_count: int, keep_counts: bool) -> Graph:
    assert counted.strengths is not None
    kept = counted.with_edges(counted.strengths >= min_count)
    if not kept.edge_count:
        raise InputError(
            f"no pair of distinct nodes was seen {min_count:,} times: lower `min_count`, or give "
            "more pairs"
        )
    return kept if keep_counts else replace(kept, strengths=None)


def stated_cut(samples: int, edges: int, non_edges: int, noise: float, *, weighted: bool) -> int:
    """The `min_count` for a user who knows these figures, and nothing of which pairs are edges.

    Without weights it is the cut of the graph-recovery theorem.
    """
    separation = Separation(Positives.of_counts(edges, non_edges, noise))
    return separation.cut_for_any_weights(samples, _STRAYS) if weighted else separation.cut(samples)


@dataclass(frozen=True)
class RecoveringLearner(Learner):
    """Keeps the sample's frequent positives, and trains `inner` on fresh tuples from that graph.

    Beside the sample, it is told the nodes, the number of edges, the noise and whether there are
    weights, for which the counts then stand.

    Attributes:
        min_count: The cut, in place of the one that follows from those figures.
    """

    inner: Learner
    min_count: int | None = None

    @property
    def label(self) -> str:
        return PREFIX + self.inner.label

    @property
    def title(self) -> str:
        return f"{self.inner.title}, on the recovered graph"

    def learn(self, data: TrainingData) -> Scorer:
        source = data.source or data.graph.record
        return self.inner.train(
            replace(_unsampled(data), graph=self.recovered(data), source=source)
        )

    def recovered(self, data: TrainingData) -> Graph:
        graph, sample = data.graph, data.sample
        weighted = has_unequal_strengths(graph)
        if sample is None:
            # No number of draws shows lengths or dates.
            strengths = graph.strengths if weighted else None
            return replace(graph, strengths=strengths, lengths=None, times=None)
        counted = _counted(graph.names, sample[:, 0], graph.directed)
        assert counted.strengths is not None
        cut = self.min_count or stated_cut(
            len(sample),
            graph.edge_count,
            non_edge_count(graph),
            data.task.law.noise,
            weighted=weighted,
        )
        # A sample that is far too small must still leave an edge to train on.
        cut = min(cut, int(counted.strengths.max(initial=1)))
        return replace(_frequent(counted, cut, weighted), attributes=graph.attributes)

    def refusal(self, data: TrainingData) -> str | None:
        if data.goal in ("lengths", "classes"):
            return f"it learns from sampled links, which show no {data.goal}"
        return self.inner.refusal(_unsampled(data))

    # The rest is the inner learner's.

    @property
    def space(self) -> Space | None:
        return self.inner.space

    @property
    def dimension(self) -> int:
        return self.inner.dimension

    @property
    def fits_loss(self) -> bool:
        return self.inner.fits_loss

    @property
    def knobs(self) -> list[str]:
        return self.inner.knobs

    @property
    def tuned(self) -> Tuned | None:
        return self.inner.tuned

    def with_tuned(self, tuned: Tuned) -> Self | None:
        inner = self.inner.with_tuned(tuned)
        return None if inner is None else replace(self, inner=inner)

    def alternatives(self, first: Scorer, data: TrainingData) -> list[Self]:
        others = self.inner.alternatives(first, _unsampled(data))
        return [replace(self, inner=inner) for inner in others]

    def with_shared_start(self) -> Self:
        return replace(self, inner=self.inner.with_shared_start())

    def moved(self, steps: Mapping[str, float], first: Scorer) -> Self | None:
        inner = self.inner.moved(steps, first)
        return None if inner is None else replace(self, inner=inner)

    def settled(self, model: Scorer) -> Self:
        return replace(self, inner=self.inner.settled(model))


def _unsampled(data: TrainingData) -> TrainingData:
    return replace(data, options=data.options | ProblemOptions(samples=None))
