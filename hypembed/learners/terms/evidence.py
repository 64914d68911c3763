"""What speaks for a term as the parent of a label: its own texts, and those of terms near it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hypembed.graphs import Graph
from hypembed.learners.terms.wording import Matrix, Wording, unit_rows
from hypembed.support.arrays import Array, Integers

SHORTLIST = 64
FEATURE_COUNT = 39
_NUMBERS_PER_BLOCK = 2**21
_LIKE_TERMS = 60
# A vote is a likeness to this power, so that a few close terms outweigh many distant ones.
_SHARPNESS = 4
_TINY = np.float32(1e-6)


class Shortlists(NamedTuple):
    """A row of candidate parents for each label.

    Attributes:
        parents: Their rows in the hierarchy.
        usable: False where a row is only filled up, since nothing speaks for that term.
        features: A last axis of numbers for each candidate.
        like_children: Each candidate's child that is most like the label, or -1 if none is like it.
    """

    parents: Integers
    usable: NDArray[np.bool_]
    features: Array
    like_children: Integers


class Evidence:
    """The hierarchy as it would be if only the `present` terms were in it."""

    def __init__(self, wording: Wording, hierarchy: Graph, present: NDArray[np.bool_]) -> None:
        self._wording, self._present = wording, present
        kept = hierarchy.with_edges(present[hierarchy.heads] & present[hierarchy.tails])
        self._up = kept.adjacency().astype(np.float32)
        self._down = sparse.csr_array(self._up.T)
        self._children: Array = self._down.sum(axis=1)
        grandchildren = self._down @ self._children
        self._counts = np.log1p([self._children, grandchildren, self._up.sum(axis=1)])
        letters, words = (
            one.texts[wording.starts[:-1]] for one in (wording.letters, wording.words)
        )
        # A family is the sum of the children's titles, which keeps what they have in common.
        self._families = [
            sparse.csr_array(unit_rows(self._down @ titles).T) for titles in (letters, words)
        ]
        self._title_sizes = np.log1p(np.diff(letters.indptr), dtype=np.float32)
        self.labels_per_block = max(1, _NUMBERS_PER_BLOCK // len(wording.texts))

    def shortlists(
        self, labels: Sequence[str], count: int, allowed: NDArray[np.bool_]
    ) -> Shortlists:
        """The `count` likeliest of the `allowed` terms, for up to `labels_per_block` labels."""
        letters, words = self._wording.letters.vectors(labels), self._wording.words.vectors(labels)
        tables = self._wording.likeness(letters, words)
        title, like, like_words, within = (table * self._present for table in tables)
        family, family_words = (
            (vectors @ families).toarray()
            for vectors, families in zip((letters, words), self._families, strict=True)
        )
        nearest = _largest(like + like_words / 2, _LIKE_TERMS)
        votes, word_votes = _votes(like, nearest), _votes(like_words, nearest)
        for_parents = votes @ self._up
        shares = [
            table.toarray()
            for table in (
                votes,
                for_parents,
                for_parents @ self._up,
                votes @ self._down,
                for_parents @ self._down,
                word_votes,
                word_votes @ self._up,
            )
        ]
        promise = shares[0] + shares[1] + shares[2] / 4 + shares[6] / 2
        promise += (np.square(within * within) * like + family * family_words) / 10
        promise *= allowed & self._present
        parents = _largest(promise, count)

        def at(table: Array) -> Array:
            return np.take_along_axis(table, parents, axis=1)

        like_children, child_likeness = _best_neighbors(self._down, parents, like)
        likenesses = [
            *map(at, (title, like, like_words, within, family, family_words)),
            at(within) * at(like),
            child_likeness,
            _best_neighbors(self._down, parents, like_words)[1],
            _best_neighbors(self._down, parents, within)[1],
            _best_neighbors(self._up, parents, like)[1],
            _best_neighbors(self._up, parents, within)[1],
        ]
        label_sizes = np.log1p(np.diff(letters.indptr), dtype=np.float32)
        columns = [
            *likenesses,
            *(one - one.max(axis=1, keepdims=True) for one in likenesses),
            *(np.sqrt(at(share)) for share in shares),
            np.sqrt(at(shares[1]) / np.maximum(self._children[parents], 1)),
            np.log(at(promise) + _TINY),
            *self._counts[:, parents],
            self._children[parents] == 0,
            self._title_sizes[parents],
            label_sizes[:, None] - self._title_sizes[parents],
        ]
        features = np.stack(columns, axis=-1, dtype=np.float32)
        return Shortlists(parents, at(promise) > 0, features, like_children)


def _largest(table: Array, count: int) -> Integers:
    """The columns of each row's `count` largest entries, in no order."""
    count = min(count, table.shape[1])
    columns: Integers = np.argpartition(-table, count - 1, axis=1)[:, :count].copy()
    return columns


def _votes(likeness: Array, voters: Integers) -> Matrix:
    """Each row shares one vote among its voters."""
    weights = np.take_along_axis(likeness, voters, axis=1) ** _SHARPNESS
    weights /= weights.sum(axis=1, keepdims=True) + _TINY
    offsets = np.arange(len(voters) + 1) * voters.shape[1]
    return sparse.csr_array((weights.ravel(), voters.ravel(), offsets), shape=likeness.shape)


def _best_neighbors(edges: Matrix, terms: Integers, table: Array) -> tuple[Integers, Array]:
    """Each term's neighbour with the largest entry in its row of the table, and that entry."""
    around = edges[terms.ravel()]
    owners = np.repeat(np.arange(terms.size), np.diff(around.indptr))
    values = table[owners // terms.shape[1], around.indices]
    best, neighbors = np.zeros(terms.size, dtype=np.float32), np.full(terms.size, -1)
    np.maximum.at(best, owners, values)
    winners = (values == best[owners]) & (values > 0)
    neighbors[owners[winners]] = around.indices[winners]
    return neighbors.reshape(terms.shape), best.reshape(terms.shape)
