"""A rehearsal: hide edges, train the same kind of model without them, and see what it finds."""

import math
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hypembed.bounds.certificates.hypergeometric import holdout_bound
from hypembed.bounds.certificates.links import missed_links
from hypembed.graphs import Graph
from hypembed.graphs.splits import draw_edges
from hypembed.graphs.splitters import EdgeSplitter
from hypembed.learners.blend.learner import learn_blend
from hypembed.learners.blend.model import Blend
from hypembed.models.embedding import Embedding
from hypembed.models.record import Record
from hypembed.models.scorer import Scorer
from hypembed.prediction.calibration import Calibration, fitted, from_log_odds
from hypembed.prediction.listing import Scored, best_gaps
from hypembed.prediction.question import Question
from hypembed.prediction.results import CONFIDENCE, Check
from hypembed.problem.losses import ForgottenLoss
from hypembed.support.arrays import Integers
from hypembed.support.errors import warn
from hypembed.training.fitting import fit

# Calibration reads all of the best gaps, so many for each hidden link, and draws from the rest.
_BEST_PER_LINK, _DRAWN = 20, 50_000
_MOST_HEADS, _MOST_LINKS_RANKED = 5000, 2000
_LINKS_TO_CALIBRATE = 50


class Rehearsal:
    """Some of a graph's edges are hidden, and a model like the given one is trained on the rest.

    Args:
        missing: The share of the true edges that the graph is taken to lack already.
    """

    def __init__(
        self,
        question: Question,
        hiding: EdgeSplitter,
        like: Scorer,
        missing: float,
        seed: int,
        threads: int | None,
        progress: bool | None,
    ) -> None:
        self._generator = np.random.default_rng([seed, *b"rehearsal"])
        kept, self._hidden = hiding.split(question.gaps.edges, self._generator)
        self._gaps, self._heads = replace(question.gaps, edges=kept), hiding.heads(kept)
        self._missing = hiding.missing_count(question.gaps.edges, missing)
        self.ceiling = self._hidden.edge_count / (self._hidden.edge_count + self._missing)
        self.is_rough = self._hidden.edge_count < _LINKS_TO_CALIBRATE
        self._question, self._like, self._uniform = question, like, hiding.uniform
        self._seed, self._running = seed, (threads, progress)

    @cached_property
    def _model(self) -> Scorer:
        if isinstance(self._like, Blend):
            return learn_blend(self._gaps, self._like.hiding, self._seed, *self._running)
        assert isinstance(self._like, Embedding)
        graph, (threads, progress) = self._question.graph, self._running
        remaining = self._gaps.known.find_edges(graph.heads, graph.tails) >= 0
        options = _options_of(self._like.record)
        options.update(seed=self._seed, threads=threads, progress=progress)
        return fit(graph.with_edges(remaining), self._like.space, **options)

    @cached_property
    def _searched(self) -> Integers:
        """The heads whose gaps are listed. Of a large graph, a sample serves to calibrate."""
        if self._question.is_of_whole_graph:
            return self._heads
        return np.sort(self._generator.permutation(self._heads)[:_MOST_HEADS])

    @cached_property
    def _best(self) -> tuple[Scored, NDArray[np.bool_]]:
        """The best gaps, and which of them are hidden edges."""
        count = max(self._question.top, _BEST_PER_LINK * self._hidden.edge_count)
        best = best_gaps(self._model, self._gaps, self._searched, count, *self._running)
        is_hidden = self._hidden.find_edges(best.heads, best.tails) >= 0
        self._warn_if_fewer_are_missing(is_hidden)
        return best, is_hidden

    def calibration(self) -> Calibration:
        if isinstance(self._like, Blend):
            return from_log_odds(self.ceiling)
        best, count = self._best[0].at(~self._best[1]), len(self._model)
        heads = self._generator.choice(self._searched, _DRAWN)
        tails = self._generator.integers(count, size=_DRAWN)
        rest = self._gaps.contains_unordered(heads, tails) & (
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
        missed = missed_links(self._model, self._gaps.settled, links, top, *self._running)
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
        if self._uniform and (unseen := round(self._missing)):
            certified = 1 - holdout_bound(hidden - found, hidden, unseen, 1 - CONFIDENCE)
        return Check(scope, self._question.top, hidden, found, found / hidden, certified)

    def _warn_if_fewer_are_missing(self, is_hidden: NDArray[np.bool_]) -> None:
        """Missing links would take places at the top of the list beside the hidden ones."""
        top = is_hidden[: self._hidden.edge_count // 2]
        most = len(top) * self.ceiling
        if top.sum() > most + 3 * math.sqrt(most * (1 - self.ceiling)):
            warn(
                f"{top.sum():,} of a rehearsal's {len(top):,} best pairs were edges that it had "
                "hidden. So fewer links seem to be missing than --missing says, and the "
                "probabilities are too high: lower it"
            )


def can_rehearse(model: Scorer) -> bool:
    """Whether the model says how to train another like it."""
    if not isinstance(model, Embedding):
        return isinstance(model, Blend)
    objective = model.record.objective
    if objective is None or model.record.training is None:
        return False
    return not (objective.samples_supplied or isinstance(objective.loss, ForgottenLoss))


def _options_of(record: Record) -> dict[str, Any]:
    """The options of `fit` that made an embedding."""
    assert record.objective is not None
    assert record.training is not None
    options = record.objective.changed({"samples": record.objective.samples})
    # An extension's options are those of a short run among fixed points, and a GPU may be gone.
    if record.extension is None and record.training.device == "cpu":
        options |= asdict(record.training)
    if record.early_stop is not None:
        options["epochs"] = math.ceil(record.early_stop.best_epoch)
    if record.summary is not None and record.summary.init in ("spectral", "tree", "random"):
        options["init"] = record.summary.init
    return options
