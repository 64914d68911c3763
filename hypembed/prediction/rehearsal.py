"""A rehearsal: hide edges, train the same kind of model without them, and see what it finds."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hypembed.bounds.certificates.hypergeometric import holdout_bound
from hypembed.bounds.certificates.links import missed_links
from hypembed.graphs import Graph
from hypembed.graphs.splits import draw_edges
from hypembed.graphs.splitters import EdgeSplitter
from hypembed.models.learner import Learner
from hypembed.models.scorer import Scorer
from hypembed.prediction.calibration import Calibration, fitted, from_log_odds
from hypembed.prediction.listing import Scored, best_links
from hypembed.prediction.question import Question
from hypembed.prediction.results import CONFIDENCE, Check
from hypembed.support.arrays import Integers, random_stream
from hypembed.support.errors import muted, warn

# Calibration reads all of the best candidates, and a draw from the rest.
_BEST_PER_LINK = 20
_DRAWN = 50_000
_MOST_HEADS = 5000
_MOST_LINKS_RANKED = 2000
_LINKS_TO_CALIBRATE = 50


class Rehearsal:
    """Some of a graph's edges are hidden, and a model like the given one is trained on the rest.

    Args:
        like: The model whose learner is run again.
        missing: The share of the true edges that the graph is taken to lack already.
    """

    def __init__(
        self,
        question: Question,
        splitter: EdgeSplitter,
        like: Scorer,
        missing: float,
        seed: int,
        threads: int | None,
        progress: bool | None,
    ) -> None:
        self._question = question
        self._splitter = splitter
        self._like = like
        self._seed = seed
        self._running = threads, progress
        self._generator = random_stream(seed, "rehearsal")
        kept, self._hidden = splitter.split(question.candidates.edges, self._generator)
        self._candidates = replace(question.candidates, edges=kept)
        self._heads = splitter.heads(kept)
        self._missing = splitter.missing_count(question.candidates.edges, missing)
        self.ceiling = self._hidden.edge_count / (self._hidden.edge_count + self._missing)
        self.is_rough = self._hidden.edge_count < _LINKS_TO_CALIBRATE

    @cached_property
    def _model(self) -> Scorer:
        like, (threads, progress) = self._like, self._running
        # A model that holds a hierarchy always works from its closure.
        closure = bool(like.record.from_closure) or like.candidates is not None
        splitter = like.splitter or self._splitter
        data = self._question.training_data(self._candidates, splitter, closure=closure)
        learner: Learner = like.learner
        # A warning about this thinner graph would read as one about the user's.
        with muted():
            return learner.train(replace(data, seed=self._seed, threads=threads, progress=progress))

    @cached_property
    def _searched(self) -> Integers:
        """The heads whose candidates are listed. Of a large graph, a sample serves to calibrate."""
        if self._question.is_of_whole_graph:
            return self._heads
        return np.sort(self._generator.permutation(self._heads)[:_MOST_HEADS])

    @cached_property
    def _best(self) -> tuple[Scored, NDArray[np.bool_]]:
        """The best candidates, and which of them are hidden edges."""
        count = max(self._question.top, _BEST_PER_LINK * self._hidden.edge_count)
        best = best_links(self._model, self._candidates, self._searched, count, *self._running)
        is_hidden = self._hidden.find_edges(best.heads, best.tails) >= 0
        self._warn_if_fewer_are_missing(is_hidden)
        return best, is_hidden

    def calibration(self) -> Calibration:
        if self._like.splitter == self._splitter:
            return from_log_odds(self.ceiling)
        best, count = self._best[0].at(~self._best[1]), len(self._model)
        heads = self._generator.choice(self._searched, _DRAWN)
        tails = self._generator.integers(count, size=_DRAWN)
        rest = self._candidates.contains_unordered(heads, tails) & (
            self._hidden.find_edges(heads, tails) < 0
        )
        rest &= ~np.isin(heads * count + tails, best.heads * count + best.tails)
        drawn = self._model.scores(heads[rest], tails[rest])
        each = np.array([1 / len(self._searched), count / _DRAWN]) * len(self._heads)
        return fitted(
            self._model.scores(*self._hidden.edge_rows()[:2]),
            np.append(best.scores, drawn),
            np.repeat(each, [len(best.scores), len(drawn)]),
            self.ceiling,
        )

    def check(self) -> Check:
        """What one list for the whole graph found, or else a list for each node."""
        top = self._question.top
        if self._question.is_of_whole_graph:
            return self._certified("graph", self._hidden.edge_count, int(self._best[1][:top].sum()))
        share = _MOST_LINKS_RANKED / self._hidden.edge_count
        links = draw_edges(self._hidden, min(share, 1), self._generator)[0]
        missed = missed_links(self._model, self._candidates.settled, links, top, *self._running)
        # An undirected link must be on the lists of both its ends.
        lost = Graph.from_rows(
            links.names, links.heads[missed], links.tails[missed], directed=links.directed
        )
        return self._certified("node", links.edge_count, links.edge_count - lost.edge_count)

    def _certified(self, scope: str, hidden: int, found: int) -> Check:
        """Links that are hidden at random are a uniform draw from all that the rehearsal lacks.

        Its model never saw which, so its misses among them bound its misses among the others.
        Second parents are no such draw: a node with many loses more than the one that is hidden.
        """
        certified = None
        if self._splitter.uniform and (unseen := round(self._missing)):
            certified = 1 - holdout_bound(hidden - found, hidden, unseen, 1 - CONFIDENCE)
        return Check(scope, self._question.top, hidden, found, found / hidden, certified)

    def _warn_if_fewer_are_missing(self, is_hidden: NDArray[np.bool_]) -> None:
        """Missing links would take places at the top of the list beside the hidden ones."""
        top = is_hidden[: self._hidden.edge_count // 2]
        most = len(top) * self.ceiling
        if top.sum() > most + 3 * math.sqrt(most * (1 - self.ceiling)):
            warn(
                f"{top.sum():,} of a rehearsal's {len(top):,} best pairs were edges that it had "
                "hidden. So fewer links seem to be missing than `missing` says, and the "
                "probabilities are too high: lower it"
            )
