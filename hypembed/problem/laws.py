"""The laws by which a tuple, one positive pair and K negative ones, is drawn from a graph."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self, TypeAlias

import numpy as np

from hypembed.geometry import Space
from hypembed.graphs import Graph
from hypembed.problem.pairs import PairLaw, linkable_totals, non_neighbor_weights, whole_weights
from hypembed.problem.samplers import Sampler
from hypembed.support.arrays import Floats, Integers
from hypembed.support.errors import (
    InputError,
    check_choice,
    check_count,
    check_finite,
    check_fraction,
)

MOST_NEGATIVES = 10_000
_MOST_POWER = 4.0


@dataclass(frozen=True)
class Law(ABC):
    """How tuples are drawn, on any graph.

    A positive is an edge, in proportion to its strength, or a non-edge at `noise` times the
    mean edge's probability. Each subclass says how a negative is drawn. Only the degree law has
    a `power`.
    """

    negatives: int
    noise: float = 0.0
    power: float | None = None

    name: ClassVar[str]
    default_negatives: ClassVar[int] = 50
    default_positives: ClassVar[int] = 2_000_000
    # Whether every negative has the positive's head.
    keeps_head: ClassVar[bool] = True
    # Whether a negative is, but for noise, neither an edge nor a node with itself.
    avoids_edges: ClassVar[bool] = True
    # Whether pairs are positives and negatives at all, as risks and bounds need.
    has_labels: ClassVar[bool] = True

    @classmethod
    def checked(cls, negatives: int | None, noise: float | None, power: float | None) -> Self:
        """The law with these options, and defaults in place of None."""
        negatives = cls.default_negatives if negatives is None else negatives
        return cls(
            check_count("negatives", negatives, most=MOST_NEGATIVES),
            0.0 if noise is None else check_fraction("noise", noise, allow_zero=True),
            cls._checked_power(power),
        )

    @classmethod
    def _checked_power(cls, power: float | None) -> float | None:
        if power is not None:
            raise InputError(f"the {cls.name} law has no power: drop it, or choose the degree law")
        return None

    def check(self, graph: Graph, *, sampled: bool) -> None:
        """Refuse or warn of a graph or a fixed sample that does not suit the law."""
        return

    def positive(self, graph: Graph) -> PairLaw:
        """The law of the positive pair."""
        check_has_edge(graph)
        if graph.strengths is None:
            return _edges_against_non_edges(graph, np.ones(len(graph.tails)), self.noise)
        relative = graph.strengths / graph.strengths.max()
        return _edges_against_non_edges(graph, relative / relative.mean(), self.noise)

    @abstractmethod
    def negative(self, graph: Graph) -> PairLaw:
        """The law of any one negative pair."""

    def sampler(
        self,
        graph: Graph,
        space: Space,
        squared: bool,
        fixed: Integers | None,
        generator: np.random.Generator,
    ) -> Sampler:
        """What hands an engine its tuples in training."""
        return Sampler(fixed)

    def settings(self) -> dict[str, Any]:
        """What a model records of it."""
        return {"law": self.name, **vars(self)}


class UniformLaw(Law):
    """Keep the positive's head, and draw a tail that it has no edge to.

    A head with no tail to take borrows another positive's head that has one.
    """

    name = "uniform"

    def negative(self, graph: Graph) -> PairLaw:
        head_marginal = self.positive(graph).head_marginal
        _check_has_non_edge(graph)
        weights = whole_weights(self._tail_weights(graph))
        open_weights = non_neighbor_weights(graph, weights)
        heads = np.where(open_weights > 0, head_marginal, 0.0)
        if not heads.any():
            raise InputError(
                f"under the {self.name} law no edge's head has a non-neighbour to draw as a "
                "negative: use the noisy law, which draws both ends afresh"
            )
        factors = heads / heads.sum() / np.maximum(open_weights, 1)
        return PairLaw(graph, np.zeros(len(graph.tails)), factors, weights)

    def _tail_weights(self, graph: Graph) -> Floats:
        return np.ones(graph.node_count)


class DegreeLaw(UniformLaw):
    """As the uniform law, but a tail is drawn in proportion to its degree to the `power`."""

    name = "degree"

    @classmethod
    def _checked_power(cls, power: float | None) -> float:
        power = 0.75 if power is None else check_finite("power", power)
        if not 0 <= power <= _MOST_POWER:
            raise InputError(f"power must be from 0 to {_MOST_POWER:g}, not {power:g}")
        return power

    def _tail_weights(self, graph: Graph) -> Floats:
        weights: Floats = graph.degrees.astype(float) ** (self.power or 0.0)
        return weights


class NoisyLaw(Law):
    """Draw a fresh non-edge, or an edge at `noise` times a non-edge's probability."""

    name, default_negatives, keeps_head = "noisy", 1, False

    def negative(self, graph: Graph) -> PairLaw:
        check_has_edge(graph)
        _check_has_non_edge(graph)
        return _edges_against_non_edges(graph, np.full(len(graph.tails), self.noise), 1.0)


class SkipGramLaw(Law):
    """Keep the head, and draw any node as often as positives have it, at either end."""

    name, avoids_edges = "skipgram", False

    def negative(self, graph: Graph) -> PairLaw:
        positive = self.positive(graph)
        weights = whole_weights(positive.head_marginal + positive.tail_marginal)
        factors = positive.head_marginal / linkable_totals(graph, weights, with_itself=True)
        return PairLaw(graph, np.zeros(len(graph.tails)), factors, weights, filtered=False)


LAWS: dict[str, type[Law]] = {
    law.name: law for law in (UniformLaw, DegreeLaw, NoisyLaw, SkipGramLaw)
}
LawLike: TypeAlias = Literal["uniform", "degree", "noisy", "skipgram", "edges"] | Law


def make_law(
    name: LawLike | str | None, negatives: int | None, noise: float | None, power: float | None
) -> Law:
    """Check a law's settings and fill in the defaults. Noise or a power implies its law."""
    if isinstance(name, Law):
        return name.checked(
            name.negatives if negatives is None else negatives,
            name.noise if noise is None else noise,
            name.power if power is None else power,
        )
    if name is None:
        name = "degree" if power is not None else "uniform" if noise is None else "noisy"
    return LAWS[check_choice("law", name, LAWS)].checked(negatives, noise, power)


def check_has_edge(graph: Graph) -> None:
    if not graph.edge_count:
        raise InputError("the graph has no edge between two distinct nodes: add one")


def _check_has_non_edge(graph: Graph) -> None:
    if not _non_edges(graph):
        raise InputError(
            "the graph is complete, with no non-edge to draw as a negative: "
            "remove edges, or use the skipgram law, which draws any pair"
        )


def _non_edges(graph: Graph) -> int:
    return graph.pair_count - len(graph.tails)


def _edges_against_non_edges(graph: Graph, on_edges: Floats, off_edges: float) -> PairLaw:
    """The law in proportion to `on_edges` on each edge and to `off_edges` on each non-edge."""
    total = on_edges.sum() + off_edges * _non_edges(graph)
    factors = np.full(graph.node_count, off_edges / total)
    return PairLaw(graph, on_edges / total, factors, np.ones(graph.node_count, dtype=np.int64))
