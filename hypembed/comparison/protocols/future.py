"""The protocol that cuts a dated graph at several times, and ranks the links that came next."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from hypembed.comparison.protocols.ranking import RankingRound
from hypembed.comparison.protocols.round import GivenEdges, Plan
from hypembed.graphs import Graph
from hypembed.graphs.splits import on_linked_nodes
from hypembed.graphs.times import LatestEdges, cut_at, edge_ages, format_time, times_of
from hypembed.models.data import TrainingData
from hypembed.models.learner import Learner
from hypembed.problem.problem import ProblemOptions
from hypembed.support.arrays import Integers
from hypembed.support.errors import InputError
from hypembed.training.learner import EmbeddingLearner
from hypembed.training.schedule import default_epochs

# With fewer links than this in a window, one lucky link moves MAP by more than 0.1.
_LEAST_LINKS = 10


class Window(NamedTuple):
    """The edges up to `cut_off` and those that came next, both on the nodes known at that time.

    `unseen_links` counts the edges that came next and touch any other node.
    """

    cut_off: float
    past: Graph
    later: Graph
    unseen_links: int


def windows(graph: Graph, share: float) -> Iterator[Window]:
    """From the end back, each is about that share of the edges up to its own end.

    They stop at the first that has too few links to score.
    """
    splitter = LatestEdges(share)
    while splitter.can_split(graph):
        cut_off = splitter.cut_off(graph)
        graph, arrived = cut_at(graph, cut_off)
        past, later = on_linked_nodes(graph, arrived)
        if later.edge_count < _LEAST_LINKS:
            return
        yield Window(cut_off, past, later, arrived.edge_count - later.edge_count)


def possible_cut_offs(graph: Graph, share: float, most: int) -> int:
    """Each needs a window after it for the test, and one before it for tuning."""
    return max(0, sum(1 for _ in islice(windows(graph, share), most + 1)) - 1)


def why_few_cut_offs(count: int) -> str:
    allowed = {0: "no cut-off", 1: "only one cut-off"}.get(count, f"only {count} cut-offs")
    return (
        f"the times allow {allowed}, as each needs a window before it and one after it with "
        f"{_LEAST_LINKS} new links between known nodes"
    )


class FutureRound(RankingRound):
    """One cut-off: the latest for the plan's first seed, and one further back for each next seed.

    Tuning works at the cut-off before this one. The model that is tested is then trained on the
    whole past, since one that missed the last window would lose to any rule that saw it.
    """

    name = "future"
    question = "whether the links that came next can be told from the past"
    holds_out = True
    takes_features = True
    repeat = "cut-off"
    # Each window that tunes a cut-off is the test of the one before, but for the earliest.
    shares_tuning = False
    pilot = -1
    curve_remark = "A part of the data is the latest edges before the cut-off."
    _why_no_certificate = "later links are not a random sample of any set of links"

    def __init__(self, edges: GivenEdges, plan: Plan, seed: int) -> None:
        super().__init__(edges, plan, seed)
        back = seed - plan.seeds[0]
        tested, self._tuning = islice(windows(self.graph, plan.held_out), back, back + 2)
        self.training, self.testing = tested.past, tested.later
        self.validation = self._tuning.later
        self.known = self._tuning.past, self.training

    @classmethod
    def check(cls, graph: Graph, held_out: float) -> None:
        times_of(graph)
        super().check(graph, held_out)
        if not possible_cut_offs(graph, held_out, most=1):
            raise InputError(
                f'{why_few_cut_offs(0)}: raise `held_out`, or compare with `protocol="links"`'
            )

    @classmethod
    def round_count(cls, graph: Graph, held_out: float, wanted: int) -> int:
        return possible_cut_offs(graph, held_out, wanted)

    @classmethod
    def options(cls, graph: Graph, given: ProblemOptions) -> ProblemOptions:
        if "samples" in given:
            raise InputError(
                "a sample keeps no times, so it cannot tell the future: drop `samples`"
            )
        return super().options(graph, given)

    @classmethod
    def entered(cls, learner: Learner) -> Learner:
        return learner.with_tuned_memory() if isinstance(learner, EmbeddingLearner) else learner

    def default_epochs(self, positives: int, limits: tuple[int, int]) -> int:
        return default_epochs(self.training, positives, limits)

    def part(self, share: float) -> Graph:
        return self.training.with_edges(edge_ages(self.training) < share)

    def data(self, share: float = 1.0) -> TrainingData:
        return replace(super().data(share), goal="future", splitter=LatestEdges(self.plan.held_out))

    def tuning_data(self) -> TrainingData:
        return replace(self.data(), graph=self._tuning.past)

    def all_data(self) -> TrainingData:
        # Cut as the tested pasts were, it has weights only if they had.
        whole = cut_at(self.graph, times_of(self.graph).max())[0]
        return replace(self.data(), graph=whole, source=self.graph.record)

    def parts(self) -> dict[str, Graph | Integers]:
        return {
            "train": self.training,
            "test": self.testing,
            "tuning-train": self._tuning.past,
            "tuning-test": self.validation,
        }

    def _tested_windows(self) -> Iterator[Window]:
        return islice(windows(self.graph, self.plan.held_out), len(self.plan.seeds))

    def cut_offs(self) -> list[str]:
        return [format_time(one.cut_off, self.graph.time_unit) for one in self._tested_windows()]

    def unseen_links(self) -> int:
        return sum(one.unseen_links for one in self._tested_windows())

    def describe(self) -> str:
        dates = self.cut_offs()
        scored = sum(one.later.edge_count for one in self._tested_windows())
        listed = "The cut-offs are" if len(dates) > 1 else "The cut-off is"
        sentences = [
            f"{listed} {', '.join(dates)}.",
            "Each model is tuned on the window before a cut-off, trains on all the edges up to it "
            f"({self.training.edge_count:,} at {dates[0]}), and is tested on the window after it "
            f"({scored:,} links in all).",
        ]
        if self.graph.weights and not self.training.weights:
            sentences.append("The weights are not used, since they include later repeats.")
        if len(dates) > 1:
            sentences.append(
                "Windows of one history are not independent draws, so a lead is less sure than "
                "its range suggests."
            )
        return " ".join(sentences)
