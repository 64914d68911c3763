"""What the protocols that rank edges share, and the one that ranks the training edges."""

from dataclasses import replace

import numpy as np

from hypembed.bounds import certify_links
from hypembed.comparison.findings import MAP, RANKING_KEYS, Certified
from hypembed.comparison.protocols.round import DELTA, GivenEdges, Plan, SplitRound
from hypembed.evaluation.ranking import rank_edges
from hypembed.graphs import Graph
from hypembed.graphs.splits import divide, joined_pairs
from hypembed.models.data import TrainingData
from hypembed.models.scorer import Scorer
from hypembed.readers.summary import describe
from hypembed.support.arrays import Integers
from hypembed.support.errors import InputError

# Enough to put the AUC within about 0.001.
_NON_EDGES_FOR_AUC = 200_000
_NODES_FOR_ALL_QUERIES = 8000
_TUNING_QUERIES = 0.2


def check_has_non_link(graph: Graph) -> None:
    if len(graph.tails) >= graph.pair_count:
        raise InputError(
            "every pair of nodes is joined, so there is no non-link to rank a link against: "
            'if the weights are distances, read them with `weights="length"`, and compare '
            'with `protocol="distortion"`'
        )


class RankingRound(SplitRound):
    """Trains on `training`, and ranks the other two graphs' edges from their heads."""

    metric = MAP
    unit = "edges"
    # The edges that are no rivals of the validation edges, and of the test edges.
    known: tuple[Graph, Graph]

    @classmethod
    def check(cls, graph: Graph, held_out: float) -> None:
        check_has_non_link(graph)

    def data(self, share: float = 1.0) -> TrainingData:
        part = self.part(share)
        return self.training_data(part, self.epochs_on(part, self.training))

    @property
    def _queries(self) -> int:
        """A query costs a pass over all the nodes, so a large graph gets fewer."""
        most = self.plan.queries
        return min(most, max(most // 5, most * _NODES_FOR_ALL_QUERIES // self.graph.node_count))

    def sampling_remark(self) -> str | None:
        heads = np.count_nonzero(np.diff(self.testing.offsets))
        if heads <= self._queries:
            return None
        return (
            f"Each {self.repeat} tests the links of {self._queries:,} of the {heads:,} nodes that "
            "have any. It draws them anew, so the ranges include the luck of that draw."
        )

    def validate(self, model: Scorer) -> float:
        queries = self._queries // 2
        return rank_edges(
            model, self.validation, self.known[0], queries, self.seed, non_edges=0
        ).map

    def test(self, model: Scorer) -> dict[str, float]:
        ranking = rank_edges(
            model,
            self.testing,
            self.known[1],
            self._queries,
            self.seed,
            non_edges=_NON_EDGES_FOR_AUC,
        )
        return {key: ranking[key] for key in RANKING_KEYS}

    def certify(self, model: Scorer, share: float, candidates: int) -> Certified | None:
        if self._why_no_certificate:
            return None
        links = len(joined_pairs(self.testing)[0])
        pool = divide(self.testing, self._queries / links, self.generator("pool"))[0]
        proof = certify_links(
            model,
            self.data(share).graph,
            pool,
            delta=DELTA,
            candidates=candidates,
            seed=self.seed,
            threads=1,
            progress=False,
        )
        return Certified.of("miss rate", proof)

    def guarantee(self, label: str, certificate: Certified | None) -> str:
        if certificate is None:
            return f"There is no guarantee, since {self._why_no_certificate}."
        return super().guarantee(label, certificate)

    @property
    def _why_no_certificate(self) -> str | None:
        too_few = len(joined_pairs(self.testing)[0]) < 2
        return "one needs at least two test edges" if too_few else None

    @property
    def _drawn_from(self) -> str:
        samples = self.plan.options.get("samples")
        return "" if samples is None else f"{samples:,.0f} samples of "


class ReconstructionRound(RankingRound):
    """All edges are trained on. Tuning ranks those of some heads, and the test the others."""

    name = "reconstruction"
    question = "whether the known links can be read back from the model"
    _why_no_certificate = "every tested edge was also trained on"

    def __init__(self, edges: GivenEdges, plan: Plan, seed: int) -> None:
        super().__init__(edges, plan, seed)
        self.training = self.graph
        self.known = self.graph, self.graph
        heads = self.generator("split").permutation(np.unique(self.graph.heads))
        tuning = np.isin(self.graph.heads, heads[: max(1, int(_TUNING_QUERIES * len(heads)))])
        ordered = replace(self.graph, directed=True)
        self.validation, self.testing = ordered.with_edges(tuning), ordered.with_edges(~tuning)

    @classmethod
    def check(cls, graph: Graph, held_out: float) -> None:
        super().check(graph, held_out)
        if np.count_nonzero(np.diff(graph.offsets)) < 2:
            raise InputError("all edges leave one node, so none is left to test on: try `reverse`")

    def data(self, share: float = 1.0) -> TrainingData:
        return replace(super().data(share), goal="reconstruction")

    def parts(self) -> dict[str, Graph | Integers]:
        return {"validation": self.validation, "test": self.testing}

    def describe(self) -> str:
        return (
            f"Each model trains on {self._drawn_from}all the edges. It is tuned on the edges of a "
            "fifth of the nodes, and tested on those of the others."
        )

    def guarantee(self, label: str, certificate: Certified | None) -> str:
        sentence = super().guarantee(label, certificate)
        summary = describe(self.graph)
        if summary.components == 1 and not summary.cycles and not summary.directed:
            sentence += " This graph is a tree, which `hypembed tree` embeds in H2 with MAP 1."
        return sentence
