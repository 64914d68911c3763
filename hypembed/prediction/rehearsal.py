"""Evidence from a stated share of missing links: hide some more, and see what the model finds."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from hypembed.bounds.certificates.hypergeometric import least_share
from hypembed.bounds.certificates.links import blind_recall, missed_links
from hypembed.graphs import Graph
from hypembed.graphs.splits import LEAST_ISOLATED_SHARE, draw_edges, on_linked_nodes
from hypembed.graphs.splitters import EdgeSplitter
from hypembed.models.scorer import Scorer
from hypembed.prediction.calibration import Calibration, fitted, from_log_odds
from hypembed.prediction.evidence import LINKS_TO_CALIBRATE, RANGE_COVERAGE, Evidence, no_evidence
from hypembed.prediction.listing import Survey
from hypembed.prediction.question import Question
from hypembed.prediction.results import CONFIDENCE, Check
from hypembed.support.arrays import Floats, random_stream

# Calibration reads all of the best candidates, and a draw from the rest.
_BEST_PER_LINK = 20
_MOST_LINKS_RANKED = 2000
# The chance that a rehearsal refutes a share that is true.
_FALSE_REFUTATION = 0.01


class Rehearsal:
    """Some of a graph's edges are hidden, and a model like the given one is trained on the rest.

    A node that keeps no edge is left out, as it would be from a file. Were it kept, its lack of
    edges would give its hidden link away, which a link that is really missing never does. It stays
    if features list the nodes, and so keep those whose links are really missing too.

    Args:
        like: The model whose learner is run again.
        missing: The share of the true edges that the graph is taken to lack already.
    """

    def __init__(
        self, question: Question, splitter: EdgeSplitter, like: Scorer, missing: float
    ) -> None:
        self._question = question
        self._splitter = splitter
        self._like = like
        self._share = missing
        self._generator = random_stream(question.running.seed, "rehearsal")
        kept, hidden = splitter.split(question.candidates.edges, self._generator)
        self._hidden_count = hidden.edge_count
        if not _lists_cut_off_nodes(question.candidates.edges, hidden.edge_count):
            kept, hidden = on_linked_nodes(kept, hidden)
        self._hidden = hidden
        self.candidates = replace(question.candidates, edges=kept)
        self._missing_count = splitter.missing_count(question.candidates.edges, missing)
        self._ceiling = self._hidden_count / (self._hidden_count + self._missing_count)

    def evidence(self, *, train: bool) -> Evidence:
        """Without `train`, only a model that gives log-odds has probabilities, and no check."""
        gives_log_odds = self._like.splitter == self._splitter
        if not (train or gives_log_odds):
            return no_evidence("this model needs the rehearsal for them")
        if not self._hidden.edge_count:
            return no_evidence("no link can be hidden without cutting a node off")
        check = self.check() if train and self._question.pairs is None else None
        if train and (refutation := self._refutation()) is not None:
            check = check and replace(check, certified_recall=None, vacuous=None)
            return replace(no_evidence(refutation), check=check)
        calibration = from_log_odds(self._ceiling) if gives_log_odds else self._fitted()
        return Evidence(
            "stated",
            calibration,
            lambda scores: _count_range(calibration(scores), self._ceiling),
            self._splitter.assumption(self._share),
            rough=self._hidden.edge_count < LINKS_TO_CALIBRATE,
            check=check,
        )

    @cached_property
    def model(self) -> Scorer:
        return self._question.train_like(self._like, self.candidates, self._splitter)

    @cached_property
    def survey(self) -> Survey:
        count = max(self._question.top, _BEST_PER_LINK * self._hidden_count)
        return Survey.of(self.model, self.candidates, count, self._question, self._generator)

    @cached_property
    def _best_are_hidden(self) -> NDArray[np.bool_]:
        return self.survey.best.are_in(self._hidden)

    def _fitted(self) -> Calibration:
        survey = self.survey
        best = survey.best.scores[~self._best_are_hidden]
        drawn = survey.drawn.scores[~survey.drawn.are_in(self._hidden)]
        weights = np.repeat([survey.best_weight, survey.drawn_weight], [len(best), len(drawn)])
        hidden = self.model.scores(*self._hidden.edge_rows()[:2])
        return fitted(hidden, np.append(best, drawn), weights, self._ceiling)

    def check(self) -> Check | None:
        """What one list for the whole graph found, or else a list for each node."""
        question, hidden = self._question, self._hidden_count
        unseen = hidden - self._hidden.edge_count
        if question.branch is not None:
            return None
        if question.node is None:
            found = int(self._best_are_hidden[: question.top].sum())
            certified = self._certified(found, hidden)
            # The missing links that it speaks of must fit in the places that are left.
            if certified and certified * self._missing_count > question.top - found:
                certified = None
            return self._check("graph", hidden, found, certified, unseen)
        share = min(_MOST_LINKS_RANKED / hidden, 1)
        links = draw_edges(self._hidden, share, self._generator)[0]
        # Rounding up can only lower the recall.
        unseen = math.ceil(unseen * links.edge_count / self._hidden.edge_count)
        found, hidden = self._found_by_each_node(links), links.edge_count + unseen
        return self._check("node", hidden, found, self._certified(found, hidden), unseen)

    def _check(
        self, scope: str, hidden: int, found: int, certified: float | None, unseen: int
    ) -> Check:
        top, known = self._question.top, self.candidates.settled
        blind = blind_recall(known, self._hidden, top, each_node=scope == "node")
        vacuous = None if certified is None else certified <= blind * (1 - unseen / hidden)
        return Check(scope, top, hidden, found, found / hidden, certified, unseen, vacuous)

    def _found_by_each_node(self, links: Graph) -> int:
        top, (_, threads, progress) = self._question.top, self._question.running
        missed = missed_links(self.model, self.candidates.settled, links, top, threads, progress)
        # An undirected link must be on the lists of both its ends.
        lost = Graph.from_rows(
            links.names, links.heads[missed], links.tails[missed], directed=links.directed
        )
        return links.edge_count - lost.edge_count

    def _certified(self, found: int, hidden: int) -> float | None:
        """Links that are hidden at random are a uniform draw from all that the rehearsal lacks.

        Its model never saw which, so they bound the share of all those that the list holds, and
        that is a missing link's chance to be on it. The number of missing links plays no part.
        Second parents are no such draw: a node with many loses more than the one that is hidden.
        """
        return least_share(found, hidden, 1 - CONFIDENCE) if self._splitter.uniform else None

    def _refutation(self) -> str | None:
        """Missing links would take places at the top of the list beside the hidden ones."""
        found = np.cumsum(self._best_are_hidden[: self._hidden_count])
        if not len(found):
            return None
        lengths = np.unique(np.geomspace(1, len(found), 8).round().astype(int))
        chances = np.array(stats.binom.sf(found[lengths - 1] - 1, lengths, self._ceiling))
        if chances.min() * len(lengths) > _FALSE_REFUTATION:
            return None
        length = int(lengths[chances.argmin()])
        least_ceiling = least_share(int(found[length - 1]), length, 1 - CONFIDENCE)
        most_missing = self._hidden_count * (1 / least_ceiling - 1)
        odds = self._share / (1 - self._share) * most_missing / self._missing_count
        return (
            f"the rehearsal refutes that {100 * self._share:g}% of the links are randomly missing: "
            f"{found[length - 1]:,} of its {length:,} best pairs were links that it had hidden "
            f"itself, which leaves room for about {100 * odds / (1 + odds):.2g}% at most"
        )


def _lists_cut_off_nodes(graph: Graph, hidden: int) -> bool:
    """Features that were gathered for the nodes of an edge list hold none with no edge."""
    cut_off = np.count_nonzero(graph.degrees == 1) * hidden / max(graph.edge_count, 1)
    isolated = np.count_nonzero(graph.degrees == 0)
    has_enough = bool(isolated >= LEAST_ISOLATED_SHARE * cut_off)
    return graph.attributes.features is not None and has_enough


def _count_range(probabilities: Floats, ceiling: float) -> tuple[float, float]:
    """The count varies by chance, and so did that of the hidden links which calibrated it."""
    expected = probabilities.sum()
    variance = probabilities @ (1 - probabilities) / ceiling
    spread = stats.norm.ppf((1 + RANGE_COVERAGE) / 2) * math.sqrt(variance)
    return float(max(0, expected - spread)), float(min(len(probabilities), expected + spread))
