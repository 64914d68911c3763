"""Weighted counts of the short walks between two nodes, which are the rules that a blend reads."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
from scipy import sparse

from hypembed.graphs import Graph
from hypembed.graphs.times import edge_ages
from hypembed.support.arrays import Array, Floats, Integers

Matrix: TypeAlias = "sparse.csr_array[Any]"

# In a directed graph, each letter is a step: up an edge, down one, or either way. In a hierarchy,
# "ud" leads to a sibling, "udu" to a sibling's other parent and "uud" to an uncle.
_DIRECTED_WALKS = ("u", "d", "uu", "ud", "du", "uuu", "udu", "uud", "udd", "duu", "eee", "uudu")
# Rows that are fuller than this are quicker to multiply as dense arrays.
_DENSE_SHARE = 0.1
# Walks may take this many multiplications for each head, or this many in all if that is more.
_WORK_PER_HEAD = 3000
_WORK_IN_ALL = 3e8
# A chance is read by its logarithm, down to about one over this.
_CHANCE_SCALE = 1e4
_WALK_MEMORY = 0.1


@dataclass(frozen=True)
class Walk:
    """A product of sparse matrices, one for each step. Its value is log(1 + scale · product)."""

    steps: Sequence[Matrix]
    scale: float = _CHANCE_SCALE

    def affordable_limit(self) -> int:
        """The most ways out that a node may have, if walks from all heads are to pass through it.

        A walk through a hub says little, and there can be as many of them as pairs of nodes.
        """
        count = self.steps[0].shape[0]
        limit = max((int(np.diff(step.indptr).max()) for step in self.steps[1:]), default=0)
        while limit > 2 and self.limited(limit)._work() > max(_WORK_PER_HEAD * count, _WORK_IN_ALL):
            limit = limit * 2 // 3
        return limit

    def limited(self, limit: int) -> Self:
        """This walk, through no node that has more ways out than `limit`."""
        later = [_scaled(step, np.diff(step.indptr) <= limit) for step in self.steps[1:]]
        return replace(self, steps=[self.steps[0], *later])

    def _work(self) -> float:
        walks: Array = np.ones(self.steps[-1].shape[1])
        for step in reversed(self.steps):
            walks = step.astype(bool) @ walks
        # However many walks a head has, a step reads each entry of its matrix once at most.
        return float(walks.clip(max=self.steps[-1].nnz).sum())

    def values_from(self, heads: Integers) -> Array:
        """A matrix, sparse or dense, with a line for each head and a column for each node."""
        lines: Array = self.steps[0][heads] * np.float32(self.scale)
        for step in self.steps[1:]:
            if not isinstance(lines, np.ndarray) and lines.nnz > _DENSE_SHARE * np.prod(
                lines.shape
            ):
                lines = lines.toarray()
            lines = lines @ step
        values = lines if isinstance(lines, np.ndarray) else lines.data
        np.log1p(values, out=values)
        return lines


def walks_in(graph: Graph) -> list[Walk]:
    """The walks that suit the graph, with no limit. Weights are ignored."""
    walks = _directed_walks(graph) if graph.directed else _undirected_walks(graph)
    if graph.directed and graph.names.labels:
        walks += _walks_through_words(graph)
    if graph.times is not None:
        walks.append(_recent_walk(graph))
    return walks


def _recent_walk(graph: Graph) -> Walk:
    """Resource allocation, in which old edges fade."""
    plain = graph.undirected()
    edges = plain.adjacency(np.exp(-edge_ages(plain) / _WALK_MEMORY)).astype(np.float32)
    return Walk([edges, _scaled(edges, 1 / plain.degrees.clip(min=1))], scale=100)


def _undirected_walks(graph: Graph) -> list[Walk]:
    """Common neighbours, resource allocation and their longer kin. Each is symmetric."""
    edges = _ones(graph)
    random, damped = _random_step(edges), _scaled(edges, graph.degrees.clip(min=1) ** -0.5)
    return [
        Walk([edges, edges], scale=1),
        Walk([edges, random]),
        Walk([edges, random], scale=3),
        Walk([edges, damped, damped], scale=3),
        Walk([edges, random, random]),
        Walk([edges, random, random, random]),
    ]


def _directed_walks(graph: Graph) -> list[Walk]:
    up = _ones(graph)
    ways = {"u": up, "d": sparse.csr_array(up.T), "e": _ones(graph.undirected())}
    steps = {letter: _random_step(edges) for letter, edges in ways.items()}
    return [Walk([steps[letter] for letter in letters]) for letters in _DIRECTED_WALKS]


def _walks_through_words(graph: Graph) -> list[Walk]:
    """Walks through the words that two nodes' names and labels share.

    They measure how alike the two are, how much of the tail's text is in the head's, and how often
    the tail is a parent of nodes with the head's words.
    """
    words = _words([graph.names.shown(row) for row in range(graph.node_count)])
    rarity = np.log((1 + graph.node_count) / words.sum(axis=0).clip(min=1))
    weighted = sparse.csr_array(words * rarity.astype(np.float32))
    unit = _scaled(weighted, weighted.power(2).sum(axis=1).clip(min=1e-9) ** -0.5)
    parents_by_word = _random_step(sparse.csr_array(words.T @ _ones(graph)))
    return [
        Walk([unit, sparse.csr_array(unit.T)], scale=1),
        Walk([words, sparse.csr_array(_random_step(weighted).T)], scale=1),
        Walk([unit, parents_by_word], scale=100),
    ]


def _words(labels: Sequence[str]) -> Matrix:
    """Which words each label has."""
    columns: dict[str, int] = {}
    found = [dict.fromkeys(re.findall(r"[^\W_]+", label.casefold())) for label in labels]
    indices = [columns.setdefault(word, len(columns)) for words in found for word in words]
    offsets = np.cumsum([0, *map(len, found)])
    parts = np.ones(len(indices), np.float32), np.array(indices, np.int64), offsets
    return sparse.csr_array(parts, shape=(len(labels), max(1, len(columns))))


def _ones(graph: Graph) -> Matrix:
    return graph.adjacency().astype(np.float32)


def _random_step(matrix: Matrix) -> Matrix:
    return _scaled(matrix, 1 / matrix.sum(axis=1).clip(min=1e-9))


def _scaled(matrix: Matrix, factors: Floats | Array) -> Matrix:
    """Each row times its factor."""
    result = matrix.copy()
    result.data *= np.repeat(factors, np.diff(matrix.indptr))
    result.eliminate_zeros()
    return result
