"""The look-up tables from which engines draw pairs, and samplers that hand them tuples instead."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from hypembed.problem.pairs import PairLaw
from hypembed.support.arrays import Array, Floats, Integers, State, namespace, ragged_spans
from hypembed.support.machine import check_memory

Uniform: TypeAlias = Callable[[tuple[int, ...]], Array]
"""Gives float64 numbers in [0, 1) of a shape."""


class PairTable(NamedTuple):
    """A `PairLaw` as running sums, in NumPy arrays or in torch tensors."""

    edge_share: float  # the probability of the sparse part
    even_edges: bool  # whether all edges are equally likely, so that no search is needed
    even_tails: bool  # likewise for tails, and whether they are excluded one at a time
    edge_heads: Array
    edge_tails: Array
    edge_ends: Array  # the running share of each edge in the sparse part, unless `even_edges`
    head_ends: Array  # the running share of each head in the part of rank one
    tail_ends: Array  # the running weight of each tail
    open_weights: Array  # for each head, the weight of the tails that it may take
    skip_offsets: Array  # where each head's row of excluded tails starts
    skip_keys: Array  # for each excluded tail: the open weight before it, plus head x total weight
    skipped: Array  # the running weight of all rows' excluded tails from zero, unless `even_tails`


def pair_table(law: PairLaw) -> PairTable:
    off_edges = law.head_factors * law.open_weights
    on_edges, tail_ends = law.on_edges.sum(), np.cumsum(law.tail_weights)
    even_edges = bool(law.on_edges.min() == law.on_edges.max())
    runs = _ExcludedRuns(law, drawn=bool(off_edges.any()))
    even_tails = bool(np.all(law.tail_weights == 1) and runs.are_single_tails)
    skip_keys = np.empty(runs.offsets[-1], np.int64)
    skipped = np.zeros(1 if even_tails else len(skip_keys) + 1, np.int64)
    for rows in ragged_spans(runs.offsets) if len(skip_keys) else ():
        heads, firsts, lasts = runs.of(rows)
        start, stop = runs.offsets[rows.start], runs.offsets[rows.stop]
        weights = tail_ends[lasts] - tail_ends[firsts] + law.tail_weights[firsts]
        running = np.concatenate([[0], np.cumsum(weights)])
        open_before = tail_ends[lasts] - (running[1:] - running[runs.offsets[heads] - start])
        skip_keys[start:stop] = heads * tail_ends[-1] + open_before
        if not even_tails:
            skipped[start : stop + 1] = skipped[start] + running
    return PairTable(
        edge_share=float(on_edges / (on_edges + off_edges.sum())),
        even_edges=even_edges,
        even_tails=even_tails,
        edge_heads=law.graph.heads,
        edge_tails=law.graph.tails,
        edge_ends=np.ones(1) if even_edges else _running_shares(law.on_edges),
        head_ends=_running_shares(off_edges),
        tail_ends=tail_ends,
        open_weights=law.open_weights,
        skip_offsets=runs.offsets,
        skip_keys=skip_keys,
        skipped=skipped,
    )


class _ExcludedRuns:
    """The runs of consecutive tails that the part of rank one omits, if that part is `drawn`.

    Attributes:
        offsets: Where each head's runs start, among those of all heads.
    """

    def __init__(self, law: PairLaw, *, drawn: bool) -> None:
        self._graph, self._filtered = law.graph, law.filtered
        count, sides = law.graph.node_count, law.graph.names.sides
        self.offsets, self.are_single_tails = np.zeros(count + 1, np.int64), True
        if not drawn:
            return
        counts = (np.diff(law.graph.offsets) + (sides is None)) * law.filtered
        if sides is not None:
            self._starts = np.flatnonzero(np.diff(sides, prepend=~sides[0]))
            self._lasts = np.append(self._starts[1:], count) - 1
            check_memory(8 * len(self._starts) * count, "list one side's nodes before the other's")
            counts += np.bincount(sides[self._starts], minlength=2)[sides.astype(int)]
            self.are_single_tails = len(self._starts) == count
        self.offsets[1:] = np.cumsum(counts)

    def of(self, span: slice) -> tuple[Integers, Integers, Integers]:
        """The head, first tail and last tail of each run of these heads, in order."""
        graph, sides, rows = self._graph, self._graph.names.sides, np.arange(span.start, span.stop)
        edges = slice(graph.offsets[span.start], graph.offsets[span.stop])
        runs = []
        if self._filtered:
            runs.append((graph.heads[edges], graph.tails[edges], graph.tails[edges]))
        if sides is not None:
            heads, run = np.nonzero(sides[span, None] == sides[self._starts])
            runs.append((rows[heads], self._starts[run], self._lasts[run]))
        elif self._filtered:
            runs.append((rows, rows, rows))
        heads, firsts, lasts = (
            np.concatenate(part, dtype=np.int64) for part in zip(*runs, strict=True)
        )
        # The keys come as sorted stretches, which a stable sort merges in one pass.
        order = np.argsort(heads * graph.node_count + firsts, kind="stable")
        return heads[order], firsts[order], lasts[order]


def _running_shares(masses: Floats) -> Floats:
    """Running sums that end at exactly 1, so that a number below 1 never finds a zero mass."""
    if not masses.any():
        return np.ones(1)
    running = np.cumsum(masses)
    shares: Floats = running / running[-1]
    return shares


def draw_tuples(
    positive: PairTable,
    negative: PairTable,
    keeps_head: bool,
    shape: tuple[int, int],
    uniform: Uniform,
) -> tuple[Array, Array, Array, Array]:
    """Draw M tuples of K negatives: the positives' heads and tails, then the negatives'.

    The shapes are (M, 1), (M, 1), (M, 1) or (M, K), and (M, K). No shape and no branch depends on
    a drawn value, so on a GPU the host never waits.
    """
    heads, tails = _draw_pairs(positive, (shape[0], 1), uniform)
    if not keeps_head:
        return heads, tails, *_draw_pairs(negative, shape, uniform)
    borrowed = _locate(negative.head_ends, uniform((shape[0], 1)))
    kept = namespace(heads).where(negative.open_weights[heads] > 0, heads, borrowed)
    return heads, tails, kept, _draw_tails(negative, kept, uniform(shape))


def _draw_pairs(table: PairTable, shape: tuple[int, int], uniform: Uniform) -> tuple[Array, Array]:
    if table.edge_share == 0:
        return _draw_non_edges(table, shape, uniform)
    xp, fractions = namespace(table.edge_ends), uniform(shape)
    if table.even_edges:
        edges = xp.asarray(fractions * len(table.edge_tails), dtype=xp.int64)
    else:
        edges = _locate(table.edge_ends, fractions)
    heads, tails = table.edge_heads[edges], table.edge_tails[edges]
    if table.edge_share == 1:
        return heads, tails
    other_heads, other_tails = _draw_non_edges(table, shape, uniform)
    is_edge = uniform(shape) < table.edge_share
    return xp.where(is_edge, heads, other_heads), xp.where(is_edge, tails, other_tails)


def _draw_non_edges(
    table: PairTable, shape: tuple[int, int], uniform: Uniform
) -> tuple[Array, Array]:
    heads = _locate(table.head_ends, uniform(shape))
    return heads, _draw_tails(table, heads, uniform(shape))


def _draw_tails(table: PairTable, heads: Array, fractions: Array) -> Array:
    xp = namespace(fractions)
    position = xp.asarray(fractions * table.open_weights[heads], dtype=xp.int64)
    row_start = xp.asarray(heads, dtype=xp.int64) * table.tail_ends[-1:]
    passed = _locate(table.skip_keys, row_start + position)
    first = table.skip_offsets[heads]
    if table.even_tails:
        return position + (passed - first)
    return _locate(table.tail_ends, position + (table.skipped[passed] - table.skipped[first]))


def _locate(ends: Array, values: Array) -> Array:
    """How many of the rising `ends` are at most each value."""
    return namespace(values).searchsorted(ends, values, side="right")


class Sample(NamedTuple):
    """Tuples of shape (M, 1 + K, 2) to draw from, and a multiplier of each pair's score."""

    pairs: Integers
    multipliers: Floats | None = None


class PathPool(NamedTuple):
    """The shortest paths from some nodes to all others, in NumPy arrays or in torch tensors.

    A tuple drawn from it has one source as its head, and other nodes of that source's component
    as its tails. A pair's score is multiplied by one over its path's length, to a `power`.
    """

    sources: Array
    lengths: Array  # a row for each source, and a column for each node
    members: Array  # all nodes, sorted by component
    places: Array  # for each node, in `members`: its component's start, itself, and the end
    power: int  # 1, or 2 for the squared loss

    def pairs(self, chosen: Array, fractions: Array) -> tuple[Array, Array, Array]:
        """Heads, tails and multipliers, for a column of rows and a number in [0, 1) a pair."""
        xp, heads = namespace(fractions), self.sources[chosen]
        start, own, stop = (self.places[:, column][heads] for column in range(3))
        places = start + xp.asarray(fractions * (stop - start - 1), dtype=xp.int64)
        tails = self.members[places + (places >= own)]
        lengths = xp.asarray(self.lengths[chosen, tails], dtype=xp.float64)
        return heads, tails, 1 / lengths**self.power

    def renewed_since(self, sources: Integers) -> Integers:
        """The rows that a copy of this pool must fetch again, if it was made with `sources`."""
        return np.flatnonzero(self.sources != sources)


class Sampler:
    """Gives each stretch of a run the same fixed sample, or none."""

    # The most tuples that one `draw` should be asked for, if its memory sets a limit.
    most_tuples: int | None = None

    def __init__(self, fixed: Integers | None, multipliers: Floats | None = None) -> None:
        self._fixed = None if fixed is None else Sample(fixed, multipliers)

    def zoom(self, progress: float) -> float:
        """Prepare for this share of the run, and return by how much its finest scale has shrunk."""
        return 1.0

    def draw(self, tuples: int) -> Sample | None:
        return self._fixed

    def supply_device(self, tuples: int) -> Sample | PathPool | None:
        """In place of `draw`: what a GPU draws the tuples from. Valid until the next call."""
        return self._fixed

    def state(self) -> State:
        return {}

    def restore(self, state: State) -> None:
        pass
