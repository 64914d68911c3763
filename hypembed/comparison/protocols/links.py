"""The protocol that hides some links, and ranks them."""

from dataclasses import replace

import numpy as np

from hypembed.comparison.protocols.own_split import checked_split
from hypembed.comparison.protocols.ranking import RankingRound
from hypembed.comparison.protocols.round import GivenEdges, Plan
from hypembed.evaluation.splitting import NOTHING_TO_HOLD_OUT
from hypembed.graphs import Graph
from hypembed.graphs.splits import divide, joined_pairs, merged, shared_pairs, split_sizes
from hypembed.graphs.splitters import RandomEdges, SpareEdges
from hypembed.models.data import TrainingData
from hypembed.support.errors import InputError

# A network scores some edges while the others pass messages.
_LEAST_KEPT = 2


def _hides_any_edge(graph: Graph) -> bool:
    """Features can place a node that is left with no edge, so no spanning forest need stay."""
    return graph.attributes.features is not None


def link_counts(graph: Graph, held_out: float) -> tuple[int, int, bool]:
    """How many pairs go to validation and to the test, and whether that is all that was asked."""
    requested, possible = split_sizes(graph, held_out)
    if _hides_any_edge(graph):
        possible = max(0, len(joined_pairs(graph)[0]) - _LEAST_KEPT)
    wanted = requested + max(1, requested // 2)
    if possible >= wanted:
        return wanted - requested, requested, True
    validation = max(min(1, possible // 2), possible // 3)
    return validation, possible - validation, False


class LinkRound(RankingRound):
    """Tuning takes each test edge for a non-edge, as training does."""

    name = "links"
    holds_out = True
    takes_features = True
    question = "whether hidden links can be found"

    def __init__(self, edges: GivenEdges, plan: Plan, seed: int) -> None:
        super().__init__(edges, plan, seed)
        generator = self.generator("split")
        validating, testing, _ = link_counts(self.graph, plan.held_out)
        if plan.splitter is not None:
            self.training, hidden = checked_split(plan.splitter, self.graph, generator)
            self.validation, self.testing = divide(hidden, 1 / 3, generator)
        elif edges.test is None:
            count = validating + testing
            self.training, hidden = self._hide(count, generator)
            self.validation, self.testing = divide(hidden, validating / count, generator)
        elif edges.validation is None:
            self.training, self.validation = self._hide(max(1, validating), generator)
            self.testing = edges.test
        else:
            self.training, self.validation, self.testing = edges.parts
        self.known = self.training, merged(self.training, self.validation)

    def _hide(self, count: int, generator: np.random.Generator) -> tuple[Graph, Graph]:
        if not _hides_any_edge(self.graph):
            return SpareEdges(count=count).split(self.graph, generator)
        hidden, kept = divide(self.graph, count / len(joined_pairs(self.graph)[0]), generator)
        return kept, hidden

    def data(self, share: float = 1.0) -> TrainingData:
        default = RandomEdges() if _hides_any_edge(self.graph) else SpareEdges()
        return replace(super().data(share), splitter=self.plan.splitter or default)

    @property
    def _why_no_certificate(self) -> str | None:
        splitter = self.plan.splitter
        if splitter is not None and not splitter.uniform:
            return "your splitter does not say that it hides edges uniformly"
        if splitter is not None and len(shared_pairs(self.testing, self.training)):
            return "some test edges have their opposite among the training edges"
        return super()._why_no_certificate

    @classmethod
    def check(cls, graph: Graph, held_out: float) -> None:
        super().check(graph, held_out)
        validation, test, _ = link_counts(graph, held_out)
        if not test:
            raise InputError(NOTHING_TO_HOLD_OUT)
        if not validation:
            raise InputError(
                "only one edge can be held out without cutting the graph, and tuning needs "
                "another: compare with "
                '`protocol="samples"` or `protocol="reconstruction"` instead'
            )

    def describe(self) -> str:
        return (
            f"Each model trains on {self._drawn_from}{self.training.edge_count:,} edges, is tuned "
            f"on {self.validation.edge_count:,} others, and is tested on "
            f"{self.testing.edge_count:,} hidden ones."
        )
