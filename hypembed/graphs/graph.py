"""A graph held as compressed sparse rows."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from hypembed.graphs.attributes import Attributes
from hypembed.graphs.csr import (
    checked_rows,
    checked_times,
    checked_weights,
    find_in_rows,
    matrix_of_keys,
    merged_repeats,
    pair_keys,
    totals_at,
)
from hypembed.graphs.record import GraphRecord, ReadAs
from hypembed.support.arrays import Floats, Integers, ragged_spans
from hypembed.support.errors import InputError, check_choice
from hypembed.support.machine import check_memory
from hypembed.support.names import Name, Names

TimeUnit: TypeAlias = Literal["unix", "year", "number"]
"""Seconds since 1970, as dates are held too; calendar years; or numbers of no known unit."""

WEIGHT_MEANINGS = ("strength", "length", "ignore")
MOST_NODES = 100_000_000
MOST_EDGES = 500_000_000
_BYTES_PER_NODE = 150
_BYTES_PER_EDGE = 36
_LARGE_FROM_EDGES = 2**22


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """Named nodes and the edges between them, with no loop and no repeat.

    The ordered edges from row `i` end at `tails[offsets[i]:offsets[i + 1]]`, in rising order.
    An undirected edge is held in both orders. A weighted graph has either `strengths`, which
    say how often an edge is sampled, or `lengths`, which shortest paths add up.
    A dated graph has `times`: when each ordered edge first appeared, in `time_unit`.
    `non_links` holds the pairs that a labelled table says are no edges, on the same nodes.
    `attributes` holds any features and classes of the nodes.
    `read_as` says how `read_graph` took the source, and is None for a graph made any other way.
    """

    names: Names
    offsets: Integers
    tails: Integers
    directed: bool
    strengths: Floats | None = None
    lengths: Floats | None = None
    loops_dropped: int = 0
    repeats_merged: int = 0
    read_as: ReadAs | None = None
    times: Floats | None = None
    time_unit: TimeUnit = "number"
    attributes: Attributes = field(default_factory=Attributes)
    non_links: "Graph | None" = None

    @classmethod
    def from_rows(
        cls,
        names: Iterable[Name],
        heads: ArrayLike,
        tails: ArrayLike,
        values: ArrayLike | None = None,
        *,
        directed: bool = False,
        weights: str = "strength",
        times: ArrayLike | None = None,
        time_unit: TimeUnit = "number",
    ) -> "Graph":
        """Build a graph from edges given as positions in `names`, with any weights and times.

        Loops are dropped. Repeats merge: strengths add, and lengths and times keep the least.
        """
        meaning = check_choice("weights", weights, WEIGHT_MEANINGS)
        names = Names.of(names)
        heads, tails = checked_rows(heads, tails, len(names))
        check_size(len(names), len(heads))
        proper = heads != tails
        if not proper.all():
            heads, tails = heads[proper], tails[proper]
        if values is None or meaning == "ignore":
            amounts = None
        else:
            amounts = checked_weights(values, proper, names, heads, tails)
        keys = pair_keys(heads, tails, len(names), ordered=directed)
        keys, amounts = merged_repeats(keys, amounts, meaning)
        matrix = matrix_of_keys(keys, amounts, len(names))
        del keys
        repeats = len(heads) - matrix.nnz
        if not directed:
            matrix = sparse.csr_array(matrix + matrix.T)
        amounts = None if amounts is None else matrix.data
        graph = cls(
            names,
            offsets=matrix.indptr.astype(np.int64),
            tails=matrix.indices.astype(np.int32, copy=False),
            directed=directed,
            strengths=amounts if meaning == "strength" else None,
            lengths=amounts if meaning == "length" else None,
            loops_dropped=len(proper) - len(heads),
            repeats_merged=repeats,
        )
        if times is None:
            return graph
        first = np.full(len(graph.tails), np.inf)
        moments = checked_times(times, proper)
        np.minimum.at(first, graph.find_edges(heads, tails), moments)
        if not directed:
            np.minimum.at(first, graph.find_edges(tails, heads), moments)
        return replace(graph, times=first, time_unit=time_unit)

    def __reduce__(self) -> tuple[Any, ...]:
        # What is cached is several times the graph's size, and quick to find again.
        return type(self), tuple(getattr(self, one.name) for one in fields(self))

    @property
    def node_count(self) -> int:
        return len(self.names)

    @property
    def edge_count(self) -> int:
        """The number of edges, an undirected one counting once."""
        return len(self.tails) if self.directed else len(self.tails) // 2

    @property
    def is_large(self) -> bool:
        """Whether a few more numbers for each edge, or a few more passes, would be felt."""
        return len(self.tails) > _LARGE_FROM_EDGES

    @property
    def weights(self) -> str | None:
        """What the weights mean, "strength" or "length", or None if there are none."""
        if self.strengths is not None:
            return "strength"
        return None if self.lengths is None else "length"

    @property
    def bipartite(self) -> bool:
        """Whether the nodes have two sides, `names.sides`, and only opposite ones can be linked."""
        return self.names.sides is not None

    @property
    def pair_count(self) -> int:
        """How many ordered pairs of nodes could be edges."""
        if self.names.sides is None:
            return self.node_count * (self.node_count - 1)
        second = int(self.names.sides.sum())
        return 2 * second * (self.node_count - second)

    @cached_property
    def heads(self) -> Integers:
        """The row at which each ordered edge starts."""
        return np.repeat(np.arange(self.node_count, dtype=np.int32), np.diff(self.offsets))

    @cached_property
    def degrees(self) -> Integers:
        """The number of edges at each node; in a directed graph, in and out together."""
        outgoing = np.diff(self.offsets)
        if not self.directed:
            return outgoing
        degrees: Integers = outgoing + totals_at(self.tails, self.node_count)
        return degrees

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the names' text and the edges, a colon, and one of the weights and sides."""
        edges = hashlib.sha256(repr(list(map(str, self.names))).encode())
        edges.update(np.ascontiguousarray(self.offsets, "<i8").data)
        edges.update(np.ascontiguousarray(self.tails, "<i4").data)
        weights = hashlib.sha256(repr(self.weights).encode())
        if self._values is not None:
            weights.update(np.ascontiguousarray(self._values, "<f8").data)
        if self.names.sides is not None:
            weights.update(self.names.sides.tobytes())
        return f"{edges.hexdigest()[:32]}:{weights.hexdigest()[:32]}"

    @property
    def _values(self) -> Floats | None:
        return self.lengths if self.strengths is None else self.strengths

    def edge_rows(self) -> tuple[Integers, Integers, Floats | None]:
        """The heads, tails and weights of the edges, an undirected one in one order only."""
        once = slice(None) if self.directed else self.heads < self.tails
        values = None if self._values is None else self._values[once]
        return self.heads[once], self.tails[once], values

    def edge_times(self) -> Floats | None:
        """The times of the edges that `edge_rows` gives, if the graph is dated."""
        if self.times is None or self.directed:
            return self.times
        return self.times[self.heads < self.tails]

    def blocks(self) -> Iterator[tuple[slice, slice]]:
        """Consecutive rows with the positions of their ordered edges, a few at a time."""
        for rows in ragged_spans(self.offsets):
            yield rows, slice(self.offsets[rows.start], self.offsets[rows.stop])

    def tails_of(self, row: int) -> Integers:
        return self.tails[self.offsets[row] : self.offsets[row + 1]]

    def candidates(self, row: int) -> NDArray[np.bool_]:
        """A new mask of the nodes that this head has no edge to, but could have.

        These are its negatives in training, its rivals in ranking and its possible new links.
        """
        sides = self.names.sides
        mask = np.ones(self.node_count, dtype=bool) if sides is None else sides != sides[row]
        mask[row] = mask[self.tails_of(row)] = False
        return mask

    def find_edges(self, heads: Integers, tails: Integers) -> Integers:
        """The position of each pair of rows among the ordered edges, or -1 if it is no edge."""
        if self.is_large:
            return find_in_rows(self.offsets, self.tails, heads, tails)
        wanted = heads.astype(np.int64) * self.node_count + tails
        positions = np.searchsorted(self._keys, wanted)
        return np.where(self._keys[positions] == wanted, positions, -1)

    @cached_property
    def _keys(self) -> Integers:
        """One rising number for each ordered edge, then one that is past every pair."""
        keys = self.heads.astype(np.int64) * self.node_count + self.tails
        return np.append(keys, self.node_count**2)

    def adjacency(self, values: Floats | None = None) -> "sparse.csr_array[np.float64]":
        """The sparse matrix with `values`, or else ones, on the ordered edges."""
        data = np.ones(len(self.tails)) if values is None else values
        shape = (self.node_count, self.node_count)
        # With 64-bit offsets, SciPy would make a 64-bit copy of the tails.
        offsets = self.offsets.astype(np.int32) if self.is_large else self.offsets
        return sparse.csr_array((data, self.tails, offsets), shape=shape)

    def with_edges(self, kept: ArrayLike) -> "Graph":
        """The same nodes with the ordered edges where the mask `kept` is true.

        In an undirected graph, the mask must treat both orders of an edge alike.
        """
        mask = np.asarray(kept, dtype=bool)
        return Graph(
            self.names,
            offsets=np.concatenate([[0], np.cumsum(mask)])[self.offsets],
            tails=self.tails[mask],
            directed=self.directed,
            strengths=None if self.strengths is None else self.strengths[mask],
            lengths=None if self.lengths is None else self.lengths[mask],
            times=None if self.times is None else self.times[mask],
            time_unit=self.time_unit,
            repeats_merged=self.repeats_merged,
            attributes=self.attributes,
        )

    def subgraph(self, nodes: NDArray[np.bool_]) -> "Graph":
        """The nodes where the mask is true, in their order, with the edges between them."""
        inside = self.with_edges(nodes[self.heads] & nodes[self.tails])
        rows = np.cumsum(nodes, dtype=np.int32) - 1
        offsets = np.append(inside.offsets[:-1][nodes], len(inside.tails))
        return replace(
            inside,
            names=self.names.only(nodes),
            offsets=offsets,
            tails=rows[inside.tails],
            attributes=self.attributes.at(np.flatnonzero(nodes)),
        )

    def on_nodes(self, names: Names) -> "Graph":
        """The same edges among `names`, which must include this graph's nodes, in that order.

        Names that have no sides take this graph's, and those that it lacks join the second.
        Attributes are kept unless there are further nodes, whose own are not known.
        """
        rows = names.rows_of_nodes(self.names)
        heads, tails, values = self.edge_rows()
        if (counts := np.bincount(rows)).max(initial=0) > 1:
            name = names[counts.argmax()]
            raise InputError(f"{name} names two nodes, as a number and as text: rename one")
        if names.sides is not None:
            check_across(names, rows[heads], rows[tails])
        elif self.names.sides is not None:
            names = names.sided(~np.isin(np.arange(len(names)), rows[~self.names.sides]))
        moved = Graph.from_rows(
            names,
            rows[heads],
            rows[tails],
            values,
            directed=self.directed,
            weights=self.weights or "ignore",
            times=self.edge_times(),
            time_unit=self.time_unit,
        )
        if len(names) == self.node_count:
            moved = replace(moved, attributes=self.attributes.at(np.argsort(rows)))
        return replace(moved, read_as=self.read_as, repeats_merged=self.repeats_merged)

    def undirected(self) -> "Graph":
        """This graph without directions. Opposite edges merge as repeats do."""
        if not self.directed:
            return self
        plain = Graph.from_rows(
            self.names,
            self.heads,
            self.tails,
            self._values,
            weights=self.weights or "ignore",
            times=self.times,
            time_unit=self.time_unit,
        )
        repeats = self.repeats_merged + plain.repeats_merged
        return replace(plain, attributes=self.attributes, repeats_merged=repeats)

    @property
    def record(self) -> GraphRecord:
        read_with = {} if self.read_as is None else self.read_as.remembered()
        return GraphRecord(self.weights, self.directed, read_with, self.fingerprint)

    def __repr__(self) -> str:
        kind = "directed" if self.directed else "undirected"
        return f"<Graph: {self.node_count:,} nodes, {self.edge_count:,} {kind} edges>"


def check_size(nodes: int, edges: int) -> None:
    """Refuse a graph past the limits, or past the machine's memory, before it is built."""
    for count, most, what in ((nodes, MOST_NODES, "nodes"), (edges, MOST_EDGES, "edges")):
        if count > most:
            raise InputError(
                f"the graph has {count:,} {what}, and the limit is {most:,}: take a part of it"
            )
    check_memory(_BYTES_PER_NODE * nodes + _BYTES_PER_EDGE * edges, "take a part of the graph")


def check_across(names: Names, heads: Integers, tails: Integers) -> None:
    if (within := names.on_one_side(heads, tails)).any():
        edge = within.argmax()
        raise InputError(
            f"{names[heads[edge]]!r} and {names[tails[edge]]!r} are joined, but lie on the same "
            "side of a bipartite graph: drop that edge, or keep the ids apart with `sides`"
        )
