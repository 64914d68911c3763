"""The protocol that hides parents in a hierarchy, and ranks them."""

from dataclasses import replace

import numpy as np

from hypembed.comparison.protocols.ranking import RankingRound
from hypembed.comparison.protocols.round import GivenEdges, Plan
from hypembed.graphs import Graph
from hypembed.graphs.closure import closure_of
from hypembed.graphs.hierarchy import direct_edges, is_hierarchy
from hypembed.graphs.splits import divide, merged
from hypembed.graphs.splitters import SecondParents
from hypembed.models.data import TrainingData
from hypembed.models.learner import Learner
from hypembed.models.scorer import Scorer
from hypembed.support.arrays import Floats, Integers
from hypembed.support.errors import InputError
from hypembed.training.schedule import default_epochs

LEAST_TERMS = 8
# If every term lost its second parent, training would see a tree, and learn that none has two.
_MOST_HIDDEN_SHARE = 0.75
_PAST_ANY_SCORE = 1e100
# The logarithm of a positive float is within this of 0.
_LOG_RANGE = 710


def terms_with_several_parents(direct: Graph) -> int:
    return int(np.count_nonzero(np.diff(direct.offsets) > 1))


class ParentRound(RankingRound):
    """Direct edges are hidden before the closure is taken, so nothing that is left implies them.

    `training` holds the direct edges that are left. Neither a term's true ancestors nor its known
    descendants count as rivals of its hidden parent.
    """

    name = "parents"
    unit = "direct edges"
    holds_out = True
    question = "whether a term's missing parent can be found"

    def __init__(self, edges: GivenEdges, plan: Plan, seed: int) -> None:
        super().__init__(edges, plan, seed)
        direct = direct_edges(self.graph)
        generator = self.generator("split")
        wanted = max(3, 1.5 * plan.held_out * direct.edge_count)
        share = min(wanted / terms_with_several_parents(direct), _MOST_HIDDEN_SHARE)
        self.training, hidden = SecondParents(share).split(direct, generator)
        self.validation, self.testing = divide(hidden, 1 / 3, generator)
        self._closure = closure_of(self.training)
        self.known = (
            self._no_rivals(merged(self.training, self.validation), self.validation),
            self._no_rivals(direct, self.testing),
        )

    def _no_rivals(self, true: Graph, asked: Graph) -> Graph:
        below = Graph.from_rows(true.names, self._closure.tails, self._closure.heads, directed=True)
        related = merged(closure_of(true), below)
        return related.with_edges(asked.find_edges(related.heads, related.tails) < 0)

    @classmethod
    def check(cls, graph: Graph, held_out: float) -> None:
        if graph.bipartite:
            raise InputError(
                "the parents protocol needs a hierarchy, and this graph is bipartite: read it with "
                '`bipartite=False`, or compare with `protocol="links"`'
            )
        if not is_hierarchy(graph):
            cause = "has a cycle" if graph.directed else "is undirected"
            remedy = "mend that" if graph.directed else "read it with `directed=True`, child first"
            raise InputError(
                f"the parents protocol needs a hierarchy, and this graph {cause}: {remedy}, or "
                'compare with `protocol="links"`'
            )
        if (several := terms_with_several_parents(direct_edges(graph))) < LEAST_TERMS:
            raise InputError(
                f"only {several:,} terms have several parents, and the parents protocol needs "
                f"{LEAST_TERMS}, since nothing can predict a term's only parent: compare with "
                '`protocol="links"` or `protocol="reconstruction"` instead'
            )

    def default_epochs(self, positives: int, limits: tuple[int, int]) -> int:
        return default_epochs(self._closure, positives, limits)

    def data(self, share: float = 1.0) -> TrainingData:
        direct = self.part(share)
        closure = self._closure if share == 1 else closure_of(direct)
        epochs = self.epochs_on(closure, self._closure)
        return TrainingData(
            closure,
            self.plan.options,
            self.seed,
            epochs,
            goal="parents",
            direct=direct,
            splitter=SecondParents(),
        )

    def all_data(self) -> TrainingData:
        return replace(
            super().all_data(),
            graph=closure_of(self.graph),
            direct=direct_edges(self.graph),
            splitter=SecondParents(),
            source=self.graph.record,
        )

    def prepared(self, learner: Learner, model: Scorer) -> Scorer:
        return LeavesLast(model, self.training)

    def describe(self) -> str:
        return (
            f"One parent each is hidden from {self.validation.edge_count:,} terms for tuning, and "
            f"from {self.testing.edge_count:,} for the test. Each model trains on the closure of "
            f"the other {self.training.edge_count:,} direct edges. Terms that have no known child "
            "come last in every list."
        )


class LeavesLast(Scorer):
    """A scorer that suggests a node without children only after all those that have some.

    Most terms are leaves and few missing parents are, so this helps every model and rule alike.
    """

    def __init__(self, plain: Scorer, direct: Graph) -> None:
        self._plain, self.names, self.width = plain, plain.names, plain.width
        self._leaves = np.bincount(direct.tails, minlength=len(self)) == 0

    def scores(self, heads: Integers, tails: Integers) -> Floats:
        return _sent_back(self._plain.scores(heads, tails), self._leaves[tails])

    def scores_from(self, heads: Integers) -> Floats:
        return _sent_back(self._plain.scores_from(heads), self._leaves)


def _sent_back(scores: Floats, leaves: np.ndarray) -> Floats:
    """The leaves' scores keep their order, on a scale that tells even the tiniest apart."""
    sizes = np.sign(scores) * (_LOG_RANGE + np.log(np.abs(scores) + np.finfo(float).tiny))
    return np.where(leaves, _PAST_ANY_SCORE * (3 * _LOG_RANGE + sizes), scores)
