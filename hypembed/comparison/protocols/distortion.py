"""The protocol that hides some distances, and measures how far off each model has them."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csgraph

from hypembed.comparison.findings import DISTORTION
from hypembed.comparison.protocols.round import GivenEdges, Plan, SplitRound
from hypembed.evaluation.distortion import best_scale
from hypembed.graphs import Graph
from hypembed.graphs.splits import divide
from hypembed.models.data import TrainingData
from hypembed.models.learner import Learner
from hypembed.models.scorer import Scorer
from hypembed.problem.problem import ProblemOptions
from hypembed.support.arrays import Floats
from hypembed.support.errors import InputError
from hypembed.training.schedule import default_epochs

_LEAST_SHARE_OF_MEAN = 0.01
_LEAST_PAIRS = 10
# A large graph's table holds the paths from some nodes only: about this many pairs in all.
_PAIRS_PER_TABLE = 250_000
_LEAST_SOURCES = 32
# The rule searches the whole table from each tested node, so a large table tests few nodes' pairs.
_PAIRS_SEARCHED = 5 * 10**7
_LEAST_TESTED_NODES = 32
# An epoch of tuples visits each pair several times, so fewer will do than for ranking.
_LEAST_EPOCHS = 3


def is_table(graph: Graph) -> bool:
    """Whether the graph gives most of its pairs' distances outright, and not by paths."""
    return graph.lengths is not None and 2 * len(graph.undirected().tails) >= graph.pair_count


def distance_table(graph: Graph, generator: np.random.Generator) -> Graph:
    """A graph with an edge for each pair whose distance is to be matched, and that length."""
    graph = graph.undirected()
    if is_table(graph):
        return graph
    count = max(_LEAST_SOURCES, _PAIRS_PER_TABLE // graph.node_count)
    sources = np.sort(generator.permutation(np.flatnonzero(graph.degrees))[:count])
    paths = csgraph.dijkstra(graph.adjacency(graph.lengths), indices=sources)
    # A pair of two sources is listed from the earlier one alone.
    paths[:, sources] = np.triu(paths[:, sources])
    lines, tails = np.nonzero(np.isfinite(paths) & (paths > 0))
    return Graph.from_rows(
        graph.names, sources[lines], tails, paths[lines, tails], weights="length"
    )


class DistortionRound(SplitRound):
    """Training sees its own pairs' lengths only. A model's unit is fitted on those for tuning."""

    name = "distortion"
    metric = DISTORTION
    unit = "pairs"
    holds_out = True
    question = "whether hidden distances can be told from the known ones"

    def __init__(self, edges: GivenEdges, plan: Plan, seed: int) -> None:
        super().__init__(edges, plan, seed)
        generator = self.generator("split")
        table = distance_table(self.graph, generator)
        share = max(1.5 * plan.held_out, 3 / table.edge_count)
        hidden, self.training = divide(table, share, generator)
        validation, testing = divide(hidden, 1 / 3, generator)
        count = max(_LEAST_TESTED_NODES, _PAIRS_SEARCHED // len(table.tails))
        # In a large graph's table the sources are the nodes with many pairs, and they come first.
        many = 2 * table.degrees >= table.degrees.max()
        order = np.lexsort((generator.random(table.node_count), ~many))
        self.validation, self.testing = (
            _from_nodes(part, order[:count]) for part in (validation, testing)
        )

    @classmethod
    def check(cls, graph: Graph, held_out: float) -> None:
        sizes = np.bincount(csgraph.connected_components(graph.adjacency(), directed=False)[1])
        if (pairs := int(sizes @ (sizes - 1)) // 2) < _LEAST_PAIRS:
            raise InputError(
                f"only {pairs} pairs of nodes have a distance, and the distortion protocol needs "
                f"{_LEAST_PAIRS}: give a larger graph"
            )
        if held_out > 0.5:
            raise InputError("tuning takes half as many pairs again: hold out at most 0.5")
        if graph.strengths is not None:
            raise InputError(
                "these weights were read as strengths, which say nothing of distance: read them "
                'with `weights="length"`, or with `weights="ignore"` to give each edge length 1'
            )

    @classmethod
    def options(cls, graph: Graph, given: ProblemOptions) -> ProblemOptions:
        own = ProblemOptions(loss="distortion", law="edges")
        for option, value in own.items():
            if str(given.get(option, value)).lower() != value:
                raise InputError(f"the distortion protocol has a {option} of its own: drop yours")
        return given | own

    def default_epochs(self, positives: int, limits: tuple[int, int]) -> int:
        return default_epochs(self.training, positives, (_LEAST_EPOCHS, limits[1]))

    def data(self, share: float = 1.0) -> TrainingData:
        part = self.part(share)
        epochs = self.epochs_on(part, self.training)
        return TrainingData(part, self.plan.options, self.seed, epochs, goal="lengths")

    def all_data(self) -> TrainingData:
        table = distance_table(self.graph, self.generator("split"))
        return replace(super().all_data(), graph=replace(table, read_as=self.graph.read_as))

    def prepared(self, learner: Learner, model: Scorer) -> Scorer:
        # With popularity and a squared loss, a score stands for the square of a length.
        return model.as_paths() or model

    def validate(self, model: Scorer) -> float:
        ratios = _ratios(model, self.validation)
        return -_mean_error(ratios, ratios)

    def test(self, model: Scorer) -> dict[str, float]:
        ratios = (_ratios(model, part) for part in (self.testing, self.validation))
        return {"distortion": _mean_error(*ratios)}

    def describe(self) -> str:
        measure = "given distance" if is_table(self.graph) else "shortest path"
        return (
            f"Each model trains on the {measure} of {self.training.edge_count:,} pairs, is tuned "
            f"on {self.validation.edge_count:,} others, and is tested on "
            f"{self.testing.edge_count:,} hidden ones."
        )


def _from_nodes(pairs: Graph, nodes: np.ndarray) -> Graph:
    """Each pair that has one of these nodes, once, as an edge from the earlier of them."""
    places = np.full(pairs.node_count, len(nodes))
    places[nodes] = np.arange(len(nodes))
    return replace(pairs, directed=True).with_edges(places[pairs.heads] < places[pairs.tails])


def _ratios(model: Scorer, pairs: Graph) -> Floats:
    # A few near twins must not outweigh all the other pairs.
    lengths = np.asarray(pairs.lengths)
    least = _LEAST_SHARE_OF_MEAN * lengths.mean()
    # A score that is no distance may be negative, and no unit makes that a length.
    ratios: Floats = model.scores(pairs.heads, pairs.tails).clip(min=0) / np.maximum(lengths, least)
    return ratios


def _mean_error(ratios: Floats, for_unit: Floats) -> float:
    return float(np.abs(ratios / best_scale(for_unit) - 1).mean())
