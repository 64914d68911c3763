"""The placer: a small neural network that weighs the evidence for each parent of a label."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hypembed.graphs import Graph
from hypembed.graphs.candidates import CandidateLinks
from hypembed.graphs.hierarchy import descendants_of
from hypembed.graphs.splitters import NewLeaves
from hypembed.learners.terms.evidence import SHORTLIST, Evidence, Shortlists
from hypembed.learners.terms.wording import Wording, title_of, words_of
from hypembed.models.record import Record
from hypembed.models.scorer import Scorer, blocks_of_pairs
from hypembed.support.arrays import Array, Floats, Integers, spans
from hypembed.support.machine import map_on_threads

# The score of a term for which nothing speaks.
_UNLISTED = 100.0


class PlacerNetwork(NamedTuple):
    """The merit outer · relu(inner · x + biases) of a candidate with the features x."""

    inner: Array
    biases: Array
    outer: Array

    def log_shares(self, features: Array, usable: NDArray[np.bool_]) -> Floats:
        """The log of each candidate's share in the softmax over its shortlist."""
        merits = np.maximum(features @ self.inner + self.biases, 0) @ self.outer
        merits = np.where(usable, merits.astype(np.float64), -1e9)
        merits -= merits.max(axis=1, keepdims=True)
        shares: Floats = merits - np.log(np.exp(merits).sum(axis=1, keepdims=True))
        return shares


class Suggestion(NamedTuple):
    """A parent's row, a score that is higher for a likelier one, and its most like child or -1."""

    parent: int
    score: float
    like_child: int


class Placer(Scorer):
    """Suggests parents in its hierarchy for any label.

    As a scorer, it places the head's title as if that term and all below it were new.
    """

    candidates: CandidateLinks
    splitter = NewLeaves()

    def __init__(
        self,
        hierarchy: Graph,
        network: PlacerNetwork,
        made: Record | Mapping[str, Any],
        wording: Wording | None = None,
    ) -> None:
        self.names = hierarchy.names
        self.candidates = CandidateLinks(hierarchy, hierarchy=True)
        self.network = network
        self._made = made
        if wording is not None:
            self.wording = wording

    @cached_property
    def wording(self) -> Wording:
        return Wording(self.names)

    @cached_property
    def _evidence(self) -> Evidence:
        return Evidence(self.wording, self.candidates.edges, np.ones(len(self), dtype=bool))

    def suggest(
        self, labels: Sequence[str], top: int, branch: int | None = None, threads: int | None = 1
    ) -> Iterator[list[Suggestion]]:
        """Up to `top` parents for each label, best first, from the terms under the row `branch`."""
        evidence, allowed = self._evidence, np.ones(len(self), dtype=bool)
        if branch is not None:
            allowed = descendants_of(self.candidates.edges, branch)

        def of_block(block: slice) -> list[list[Suggestion]]:
            lists = evidence.shortlists(labels[block], max(top, SHORTLIST), allowed)
            return self._best_of(lists, top)

        blocks = spans(len(labels), evidence.labels_per_block)
        for suggestions in map_on_threads(of_block, blocks, threads):
            yield from suggestions

    def _best_of(self, lists: Shortlists, top: int) -> list[list[Suggestion]]:
        scores = self.network.log_shares(lists.features, lists.usable)
        order = np.lexsort((lists.parents, -scores))[:, :top]
        return [
            [
                Suggestion(int(parents[place]), float(own[place]), int(children[place]))
                for place in places[usable[places]]
            ]
            for places, own, parents, usable, children in zip(
                order, scores, lists.parents, lists.usable, lists.like_children, strict=True
            )
        ]

    def reason(self, label: str, suggestion: Suggestion) -> str:
        """The plainest fact that speaks for a suggestion. The network weighs others too."""
        words = words_of(label)
        title, *synonyms = texts = self.wording.texts_of(suggestion.parent)
        if _is_part(title, words):
            return "its label is part of the new one"
        for synonym in synonyms:
            if _is_part(synonym, words):
                return f'its synonym "{synonym}" is part of the new label'
        shared = max((_shared(text, words) for text in texts), key=len)
        if suggestion.like_child >= 0:
            child_texts = self.wording.texts_of(suggestion.like_child)
            if max(len(_shared(text, words)) for text in child_texts) >= len(shared):
                return f'parent of the like term "{child_texts[0]}"'
        if shared:
            own = "its label" if shared == _shared(title, words) else "a synonym"
            return f'{own} shares "{", ".join(shared)}" with the new label'
        return "parts of the words recur in it or in terms below it"

    def scores_from(self, heads: Integers) -> Floats:
        values = np.full((len(heads), len(self)), _UNLISTED)
        hierarchy = self.candidates.edges
        for head, line in zip(heads.tolist(), values, strict=True):
            present = ~descendants_of(hierarchy, head)
            evidence = Evidence(self.wording, hierarchy, present)
            lists = evidence.shortlists([title_of(self.names, head)], SHORTLIST, present)
            for suggestion in self._best_of(lists, SHORTLIST)[0]:
                line[suggestion.parent] = min(-suggestion.score, _UNLISTED)
        return values

    def scores(self, heads: Integers, tails: Integers) -> Floats:
        heads, tails = np.broadcast_arrays(heads, tails)
        values = np.empty(heads.shape)
        for rows, pairs, lines in blocks_of_pairs(heads.ravel(), 1):
            values.flat[pairs] = self.scores_from(rows)[lines, tails.flat[pairs]]
        return values


def _is_part(text: str, words: list[str]) -> bool:
    own = " ".join(words_of(text))
    return bool(own) and f" {own} " in f" {' '.join(words)} "


def _shared(text: str, words: list[str]) -> list[str]:
    """The words that the text has too, but for short ones such as "of"."""
    own = set(words_of(text))
    return [word for word in dict.fromkeys(words) if word in own and len(word) > 3]
