"""The protocol that ranks the training edges themselves."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from hypembed.comparison.findings import Certified
from hypembed.comparison.protocols.ranking import RankingRound
from hypembed.comparison.protocols.round import GivenEdges, Plan
from hypembed.graphs import Graph
from hypembed.models.data import TrainingData
from hypembed.models.scorer import Scorer
from hypembed.readers.summary import describe
from hypembed.readers.writing import write_edge_list
from hypembed.support.errors import InputError

_TUNING_QUERIES = 0.2


class ReconstructionRound(RankingRound):
    """All edges are trained on. Tuning ranks those of some heads, and the test the others."""

    name = "reconstruction"
    question = "whether the known links can be read back from the model"

    def __init__(self, edges: GivenEdges, plan: Plan, seed: int) -> None:
        super().__init__(edges, plan, seed)
        self.training, self.known = self.graph, (self.graph, self.graph)
        heads = self.generator("split").permutation(np.unique(self.graph.heads))
        tuning = np.isin(self.graph.heads, heads[: max(1, int(_TUNING_QUERIES * len(heads)))])
        ordered = replace(self.graph, directed=True)
        self.validation, self.testing = ordered.with_edges(tuning), ordered.with_edges(~tuning)

    @classmethod
    def check(cls, graph: Graph, held_out: float) -> None:
        super().check(graph, held_out)
        if np.count_nonzero(np.diff(graph.offsets)) < 2:
            raise InputError("all edges leave one node, so none is left to test on: try --reverse")

    def data(self, share: float = 1.0) -> TrainingData:
        return replace(super().data(share), goal="reconstruction")

    def write(self, folder: Path) -> None:
        write_edge_list(self.validation, folder / "validation.tsv")
        write_edge_list(self.testing, folder / "test.tsv")

    def describe(self) -> str:
        return (
            f"Each model trains on {self._drawn_from}all the edges. It is tuned on the edges of a "
            "fifth of the nodes, and tested on those of the others."
        )

    def certify(self, model: Scorer, share: float, candidates: int) -> Certified | None:
        return None

    def guarantee(self, label: str, certificate: Certified | None) -> str:
        sentence = "There is no guarantee, since every tested edge was also trained on."
        summary = describe(self.graph)
        if summary.components == 1 and not summary.cycles and not summary.directed:
            sentence += " This graph is a tree, which `hypembed tree` embeds in H2 with MAP 1."
        return sentence
