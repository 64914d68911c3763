"""The protocols that rank edges: held-out ones, or the training edges themselves."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from hypembed.bounds import certify_links
from hypembed.evaluation.ranking import rank_edges
from hypembed.geometry import Space
from hypembed.graphs import Graph
from hypembed.graphs.splits import divide, hold_out, joined_pairs, merged, split_sizes
from hypembed.graphs.writing import write_edge_list
from hypembed.models.embedding import Embedding, Placement
from hypembed.problem.problem import Problem
from hypembed.study.baselines import make_baselines
from hypembed.study.findings import Certified
from hypembed.study.trial import DELTA, Edges, Plan, Trial

RANKING_KEYS = ("map", "mean_rank", "hits_at_10", "auc")

# Enough to put the AUC within about 0.001.
_NON_EDGES_FOR_AUC = 200_000
# Under "reconstruction", the share of the queries that tuning sees.
_TUNING_QUERIES = 0.2


def link_counts(graph: Graph, held_out: float) -> tuple[int, int, bool]:
    """The pairs for validation and for the test, one to two, and whether all were to be had."""
    requested, possible = split_sizes(graph, held_out)
    wanted = requested + max(1, requested // 2)
    if possible >= wanted:
        return wanted - requested, requested, True
    validation = max(min(1, possible // 2), possible // 3)
    return validation, possible - validation, False


class EdgeTrial(Trial):
    """Trains on `training`, and ranks the other two graphs' edges from their heads."""

    metric, unit = "map", "edges"
    validation: Graph
    testing: Graph
    # The edges that are no rivals of the validation edges, and of the test edges.
    known: tuple[Graph, Graph]

    def problem(self, space: Space, share: float) -> Problem:
        return Problem(self._part(share), space, **self.plan.options)

    def size(self, share: float) -> int:
        return self._part(share).edge_count

    def _part(self, share: float) -> Graph:
        if share == 1:
            return self.training
        return divide(self.training, share, self.generator("curve"))[0]

    def validate(self, model: Embedding) -> float:
        queries = self.plan.queries // 2
        return rank_edges(
            model, self.validation, self.known[0], queries, self.seed, non_edges=0
        ).map

    def test(self, model: Placement) -> dict[str, float]:
        ranked = self.testing, self.known[1], self.plan.queries, self.seed
        ranking = rank_edges(model, *ranked, non_edges=_NON_EDGES_FOR_AUC)
        return {key: ranking[key] for key in RANKING_KEYS}

    def baselines(self) -> dict[str, Placement]:
        return {**make_baselines(self.training, self.generator("ties"))}


class LinkTrial(EdgeTrial):
    """Tuning takes each test edge for a non-edge, as training does."""

    def __init__(self, edges: Edges, plan: Plan, seed: int) -> None:
        super().__init__(edges, plan, seed)
        generator, test, validation = self.generator("split"), edges["test"], edges["validation"]
        validating, testing, _ = link_counts(self.graph, plan.held_out)
        if test is None:
            self.training, held = hold_out(self.graph, validating + testing, generator)
            validation, test = divide(held, validating / (validating + testing), generator)
        elif validation is None:
            self.training, validation = hold_out(self.graph, max(1, validating), generator)
        assert validation is not None
        self.validation, self.testing = validation, test
        self.known = self.training, merged(self.training, validation)

    def certify(self, model: Embedding, share: float, candidates: int) -> Certified | None:
        links = len(joined_pairs(self.testing)[0])
        if links < 2:
            return None
        pool = divide(self.testing, self.plan.queries / links, self.generator("pool"))[0]
        proof = certify_links(
            model,
            self._part(share),
            pool,
            delta=DELTA,
            candidates=candidates,
            seed=self.seed,
            threads=1,
            progress=False,
        )
        return Certified.of("miss rate", proof)

    def write(self, folder: Path) -> None:
        parts = {"train": self.training, "validation": self.validation, "test": self.testing}
        for name, graph in parts.items():
            write_edge_list(graph, folder / f"{name}.tsv")


class ReconstructionTrial(EdgeTrial):
    """All edges are trained on. Tuning ranks those of some heads, and the test the others."""

    def __init__(self, edges: Edges, plan: Plan, seed: int) -> None:
        super().__init__(edges, plan, seed)
        self.known = self.graph, self.graph
        heads = self.generator("split").permutation(np.unique(self.graph.heads))
        tuning = np.isin(self.graph.heads, heads[: max(1, int(_TUNING_QUERIES * len(heads)))])
        ordered = replace(self.graph, directed=True)
        self.validation, self.testing = ordered.with_edges(tuning), ordered.with_edges(~tuning)

    def write(self, folder: Path) -> None:
        write_edge_list(self.validation, folder / "validation.tsv")
        write_edge_list(self.testing, folder / "test.tsv")
