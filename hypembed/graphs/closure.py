"""The transitive closure, in memory that follows its size."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

from hypembed.graphs.graph import Graph, check_size
from hypembed.support.arrays import Integers, ragged_spans, ranges
from hypembed.support.errors import InputError, warn

MOST_CLOSURE_EDGES = 100_000_000


def closure_of(graph: Graph) -> Graph:
    """An edge from each node of a directed graph to each of its ancestors, and none to itself.

    Nodes that reach each other form a group. Level by level, each group copies what its parents
    reach, and passes over a parent that a nearer one leads to. So the time is about the closure's
    size, times at most the number of nearest parents that a node has.
    """
    count, groups = csgraph.connected_components(graph.adjacency(), connection="strong")
    sizes = np.bincount(groups, minlength=count)
    between = _between_groups(graph, groups, count)
    levels, depths = _levels(between, sizes)
    reach, edges = _Reach(groups, sizes), int(sizes @ (sizes - 1))
    for level in levels[1:]:
        lengths = between.indptr[level + 1] - between.indptr[level]
        parents = between.indices[ranges(between.indptr[level], lengths)]
        firsts = _offsets(lengths)
        for span in ragged_spans(_offsets(reach.lengths[parents])[firsts]):
            block, above = level[span], parents[firsts[span.start] : firsts[span.stop]]
            owners = np.repeat(np.arange(len(block)), lengths[span])
            reach.inherit(block, owners, above[np.lexsort((-depths[above], owners))])
            edges += int(sizes[block] @ (reach.lengths[block] - sizes[block]))
            _check_size(edges)
    _check_size(edges)
    check_size(graph.node_count, edges)
    _warn_of_cycles(graph, sizes[groups] > 1)

    offsets, tails = _offsets(reach.lengths[groups] - 1), np.empty(edges, np.int32)
    for span in ragged_spans(offsets):
        heads, reached = reach.pairs(np.arange(span.start, span.stop), groups[span])
        tails[offsets[span.start] : offsets[span.stop]] = reached[reached != heads]
    return Graph(graph.names, offsets, tails, directed=True, attributes=graph.attributes)


class _Reach:
    """For each group, its own nodes and the ancestors found so far, as a rising run in one pool."""

    def __init__(self, groups: Integers, sizes: Integers) -> None:
        self._pool = np.argsort(groups, kind="stable").astype(np.int32)
        self._nodes = self._used = len(groups)
        self._starts, self.lengths = _offsets(sizes)[:-1], sizes.copy()
        self._one_member = self._pool[self._starts]

    def pairs(self, owners: Integers, groups: Integers) -> tuple[Integers, Integers]:
        """Each owner, paired with every node that its group reaches."""
        lengths = self.lengths[groups]
        return np.repeat(owners, lengths), self._pool[ranges(self._starts[groups], lengths)]

    def inherit(self, block: Integers, owners: Integers, parents: Integers) -> None:
        """Give each group of the block what its parents reach. They are listed nearest first."""
        keys, taken = self._keys(np.arange(len(block)), block), 1
        while len(owners):
            now = np.arange(len(owners)) - np.searchsorted(owners, owners) < taken
            keys = np.sort(np.concatenate([keys, self._keys(owners[now], parents[now])]))
            keys = keys[np.diff(keys, prepend=-1) > 0]
            wanted = owners * self._nodes + self._one_member[parents]
            left = keys.take(np.searchsorted(keys, wanted), mode="clip") != wanted
            # Doubling keeps the rounds few for a node with very many parents.
            owners, parents, taken = owners[left], parents[left], 2 * taken
        ends = np.searchsorted(keys, np.arange(len(block) + 1) * self._nodes)
        self._starts[block], self.lengths[block] = self._used + ends[:-1], np.diff(ends)
        self._append(keys % self._nodes)

    def _keys(self, owners: Integers, groups: Integers) -> Integers:
        repeats, nodes = self.pairs(owners, groups)
        return repeats * self._nodes + nodes

    def _append(self, nodes: Integers) -> None:
        end = self._used + len(nodes)
        if end > len(self._pool):
            self._pool.resize(end + end // 4, refcheck=False)
        self._pool[self._used : end], self._used = nodes, end


def _between_groups(graph: Graph, groups: Integers, count: int) -> "sparse.csr_array[np.bool_]":
    heads, tails = groups[graph.heads], groups[graph.tails]
    apart = heads != tails
    entries = np.ones(apart.sum(), dtype=bool), (heads[apart], tails[apart])
    return sparse.csr_array(entries, shape=(count, count))


def _levels(up: "sparse.csr_array[np.bool_]", sizes: Integers) -> tuple[list[Integers], Integers]:
    """The groups in levels, parents before children, and the nodes on each one's longest chain."""
    down, waiting = sparse.csr_array(up.T), np.diff(up.indptr)
    levels: list[Integers] = []
    depths, edges = np.zeros_like(sizes), 0
    level = np.flatnonzero(waiting == 0)
    while len(level):
        levels.append(level)
        depths[level] += sizes[level]
        # A node has at least its longest chain as ancestors, so a vast closure is refused early.
        edges += int(sizes[level] @ (depths[level] - 1))
        _check_size(edges)
        lengths = down.indptr[level + 1] - down.indptr[level]
        children = down.indices[ranges(down.indptr[level], lengths)]
        np.maximum.at(depths, children, np.repeat(depths[level], lengths))
        children, counts = np.unique(children, return_counts=True)
        waiting[children] -= counts
        level = children[waiting[children] == 0]
    return levels, depths


def _offsets(lengths: Integers) -> Integers:
    return np.concatenate([[0], np.cumsum(lengths)])


def _check_size(edges: int) -> None:
    if edges > MOST_CLOSURE_EDGES:
        raise InputError(
            f"the closure would have at least {edges:,} edges, and the limit is "
            f"{MOST_CLOSURE_EDGES:,}: check that the graph is a hierarchy, or drop `closure`"
        )


def _warn_of_cycles(graph: Graph, on_a_cycle: NDArray[np.bool_]) -> None:
    if len(rows := np.flatnonzero(on_a_cycle)):
        named = ", ".join(repr(graph.names[row]) for row in rows[:3])
        warn(
            f"{len(rows):,} nodes lie on cycles, such as {named}, so in the closure each is an "
            "ancestor of its own ancestors: if this should be a hierarchy, mend those edges"
        )
