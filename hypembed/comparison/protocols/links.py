"""The protocol that hides some links, and ranks them."""

from hypembed.comparison.protocols.ranking import RankingRound
from hypembed.comparison.protocols.round import GivenEdges, Plan
from hypembed.evaluation.splitting import NOTHING_TO_HOLD_OUT
from hypembed.graphs import Graph
from hypembed.graphs.splits import (
    divide,
    hold_out,
    merged,
    split_sizes,
)
from hypembed.support.errors import InputError


def link_counts(graph: Graph, held_out: float) -> tuple[int, int, bool]:
    """How many pairs go to validation and to the test, and whether that is all that was asked."""
    requested, possible = split_sizes(graph, held_out)
    wanted = requested + max(1, requested // 2)
    if possible >= wanted:
        return wanted - requested, requested, True
    validation = max(min(1, possible // 2), possible // 3)
    return validation, possible - validation, False


class LinkRound(RankingRound):
    """Tuning takes each test edge for a non-edge, as training does."""

    name, holds_out = "links", True
    question = "whether hidden links can be found"

    def __init__(self, edges: GivenEdges, plan: Plan, seed: int) -> None:
        super().__init__(edges, plan, seed)
        generator, test, validation = self.generator("split"), edges["test"], edges["validation"]
        validating, testing, _ = link_counts(self.graph, plan.held_out)
        self.training = self.graph
        if test is None:
            self.training, held = hold_out(self.graph, validating + testing, generator)
            validation, test = divide(held, validating / (validating + testing), generator)
        elif validation is None:
            self.training, validation = hold_out(self.graph, max(1, validating), generator)
        assert validation is not None
        self.validation, self.testing = validation, test
        self.known = self.training, merged(self.training, validation)

    @classmethod
    def check(cls, graph: Graph, held_out: float) -> None:
        super().check(graph, held_out)
        validation, test, _ = link_counts(graph, held_out)
        if not test:
            raise InputError(NOTHING_TO_HOLD_OUT)
        if not validation:
            raise InputError(
                "only one edge can be held out without cutting the graph, and tuning needs "
                "another: compare with --protocol samples or --protocol reconstruction instead"
            )

    def describe(self) -> str:
        return (
            f"Each model trains on {self._drawn_from}{self.training.edge_count:,} edges, is tuned "
            f"on {self.validation.edge_count:,} others, and is tested on "
            f"{self.testing.edge_count:,} hidden ones."
        )
