"""The laws by which a tuple, one positive pair and K negative ones, is drawn from a graph."""

from dataclasses import dataclass

import numpy as np

from hypembed.graphs import Graph
from hypembed.problem.pairs import PairLaw, non_neighbor_weights, whole_weights
from hypembed.support.arrays import Floats
from hypembed.support.errors import (
    InputError,
    check_choice,
    check_count,
    check_finite,
    check_fraction,
)

LAWS = ("uniform", "degree", "noisy", "skipgram")
MOST_NEGATIVES = 10_000
_MOST_POWER = 4.0


@dataclass(frozen=True)
class Law:
    """How tuples are drawn, on any graph.

    A positive is an edge, in proportion to its strength, or a non-edge at `noise` times the
    mean edge's probability. `name` says how each negative is drawn:

    - "uniform": keep the positive's head, and draw a tail that it has no edge to.
    - "degree": likewise, in proportion to the tail's degree to the given `power`.
    - "noisy": a fresh non-edge, or an edge at `noise` times a non-edge's probability.
    - "skipgram": keep the head, and draw any node as often as positives have it, at either end.

    Under the first two, a head with no tail to take borrows another positive's head that has one.
    """

    name: str
    negatives: int
    noise: float = 0.0
    power: float | None = None

    @property
    def keeps_head(self) -> bool:
        return self.name != "noisy"

    def positive(self, graph: Graph) -> PairLaw:
        """The law of the positive pair."""
        _check_has_edge(graph)
        if graph.strengths is None:
            return _edges_against_non_edges(graph, np.ones(len(graph.tails)), self.noise)
        relative = graph.strengths / graph.strengths.max()
        return _edges_against_non_edges(graph, relative / relative.mean(), self.noise)

    def negative(self, graph: Graph) -> PairLaw:
        """The law of any one negative pair."""
        _check_has_edge(graph)
        if self.name == "skipgram":
            positive = self.positive(graph)
            weights = whole_weights(positive.head_marginal + positive.tail_marginal)
            factors = positive.head_marginal / weights.sum()
            return PairLaw(graph, np.zeros(len(graph.tails)), factors, weights, filtered=False)
        if not _non_edges(graph):
            raise InputError(
                "the graph is complete, with no non-edge to draw as a negative: "
                "remove edges, or use the skipgram law, which draws any pair"
            )
        if self.name == "noisy":
            return _edges_against_non_edges(graph, np.full(len(graph.tails), self.noise), 1.0)
        return self._among_non_neighbors(graph, self.positive(graph).head_marginal)

    def _among_non_neighbors(self, graph: Graph, head_marginal: Floats) -> PairLaw:
        weights = whole_weights(graph.degrees.astype(float) ** (self.power or 0.0))
        open_weights = non_neighbor_weights(graph, weights)
        heads = np.where(open_weights > 0, head_marginal, 0.0)
        if not heads.any():
            raise InputError(
                f"under the {self.name} law no edge's head has a non-neighbour to draw as a "
                "negative: use the noisy law, which draws both ends afresh"
            )
        factors = heads / heads.sum() / np.maximum(open_weights, 1)
        return PairLaw(graph, np.zeros(len(graph.tails)), factors, weights)


def make_law(
    name: str | None, negatives: int | None, noise: float | None, power: float | None
) -> Law:
    """Check a law's settings and fill in the defaults. Noise or a power implies its law."""
    if name is None:
        name = "degree" if power is not None else "uniform" if noise is None else "noisy"
    name = check_choice("law", name, LAWS)
    if name == "degree":
        power = 0.75 if power is None else check_finite("power", power)
        if not 0 <= power <= _MOST_POWER:
            raise InputError(f"power must be from 0 to {_MOST_POWER:g}, not {power:g}")
    elif power is not None:
        raise InputError(f"the {name} law has no power: drop it, or choose the degree law")
    if negatives is None:
        negatives = 1 if name == "noisy" else 50
    return Law(
        name,
        check_count("negatives", negatives, most=MOST_NEGATIVES),
        0.0 if noise is None else check_fraction("noise", noise, allow_zero=True),
        power,
    )


def _check_has_edge(graph: Graph) -> None:
    if not graph.edge_count:
        raise InputError("the graph has no edge between two distinct nodes: add one")


def _non_edges(graph: Graph) -> int:
    return graph.node_count * (graph.node_count - 1) - len(graph.tails)


def _edges_against_non_edges(graph: Graph, on_edges: Floats, off_edges: float) -> PairLaw:
    """The law in proportion to `on_edges` on each edge and to `off_edges` on each non-edge."""
    total = on_edges.sum() + off_edges * _non_edges(graph)
    factors = np.full(graph.node_count, off_edges / total)
    return PairLaw(graph, on_edges / total, factors, np.ones(graph.node_count, dtype=np.int64))
