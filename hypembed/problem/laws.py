"""The laws by which a tuple, one positive pair and K negative ones, is drawn from a graph."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self, TypeAlias, get_args

import numpy as np

from hypembed.geometry import Space
from hypembed.graphs import Graph
from hypembed.problem.pairs import PairLaw, linkable_totals, non_neighbor_weights, whole_weights
from hypembed.problem.tables import Sampler
from hypembed.support.arrays import Floats, Integers, repeated
from hypembed.support.claims import withdraw_claims
from hypembed.support.errors import (
    InputError,
    check_choice,
    check_count,
    check_finite,
    check_fraction,
)
from hypembed.support.options import without_none

LawName: TypeAlias = Literal["uniform", "degree", "noisy", "skipgram", "edges"]

MOST_NEGATIVES = 10_000
_MOST_POWER = 4.0


@dataclass(frozen=True)
class Law(ABC):
    """How tuples are drawn, on any graph. Subclass it for a law of your own.

    Define `negative(graph)`, which returns a `PairLaw`, and pass an instance as `law`:

        class ByDegree(Law):
            def negative(self, graph):
                return PairLaw.on_non_edges(graph, graph.degrees, graph.degrees)

        fit("karate", "H2", law=ByDegree(negatives=10))

    Unless you define `positive` too, a positive is an edge, in proportion to its strength, or a
    non-edge at `noise` times the mean edge's probability. For parameters of your own, make the
    subclass a frozen dataclass. A saved model keeps the law's name, but not its code.

    Attributes:
        negatives: K, the number of negative pairs in a tuple.
        power: The exponent of the degree law. Other laws have none.
        name: What results call it: by default, the name of the class.
        keeps_head: Whether every negative has the positive's head. Otherwise both ends are drawn.
        avoids_edges: Whether, without noise, a negative is never an edge or a node with itself.
            A subclass that defines `positive` or `negative` inherits neither declaration.
    """

    negatives: int
    noise: float = 0.0
    power: float | None = None

    name: ClassVar[str]
    keeps_head: ClassVar[bool] = False
    avoids_edges: ClassVar[bool] = False
    default_negatives: ClassVar[int] = 50
    default_positives: ClassVar[int] = 2_000_000
    # Whether pairs are positives and negatives at all, as risks and bounds need.
    has_labels: ClassVar[bool] = True

    def __init_subclass__(cls) -> None:
        withdraw_claims(cls, ["positive", "negative"], {"keeps_head": False, "avoids_edges": False})
        # A file holds only the name, so a user's law must never share one with a built-in law.
        cls.name = vars(cls).get("name", cls.__name__)
        if not cls.__module__.startswith("hypembed.") and cls.name.lower() in get_args(LawName):
            raise InputError(f"{cls.name!r} names a built-in law: give your class another `name`")

    def __post_init__(self) -> None:
        vars(self).update(
            negatives=check_count("negatives", self.negatives, most=MOST_NEGATIVES),
            noise=check_fraction("noise", self.noise, allow_zero=True),
            power=self._checked_power(),
        )

    def _checked_power(self) -> float | None:
        if self.power is not None:
            raise InputError(f"the {self.name} law has no power: drop it, or choose the degree law")
        return None

    def check(self, graph: Graph, *, sampled: bool) -> None:
        """Refuse or warn of a graph or a fixed sample that does not suit the law."""
        return

    def positive(self, graph: Graph) -> PairLaw:
        """The law of the positive pair."""
        check_has_edge(graph)
        if graph.strengths is None:
            return _edges_against_non_edges(graph, 1.0, self.noise)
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
        """The source of an engine's tuples in training."""
        return Sampler(fixed)

    def settings(self) -> dict[str, Any]:
        """What a model records of it."""
        return {
            "law": self.name,
            "negatives": self.negatives,
            "noise": self.noise,
            "power": self.power,
        }


class UniformLaw(Law):
    """Keep the positive's head, and draw a tail that it has no edge to.

    A head with no tail to take borrows another positive's head that has one.
    """

    name = "uniform"
    keeps_head = avoids_edges = True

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
        return PairLaw(graph, repeated(0.0, len(graph.tails)), factors, weights)

    def _tail_weights(self, graph: Graph) -> Floats:
        return np.ones(graph.node_count)


class DegreeLaw(UniformLaw):
    """As the uniform law, but a tail is drawn in proportion to its degree to the `power`."""

    name = "degree"

    def _checked_power(self) -> float:
        power = 0.75 if self.power is None else check_finite("power", self.power)
        if not 0 <= power <= _MOST_POWER:
            raise InputError(f"power must be from 0 to {_MOST_POWER:g}, not {power:g}")
        return power

    def _tail_weights(self, graph: Graph) -> Floats:
        weights: Floats = graph.degrees.astype(float) ** (self.power or 0.0)
        return weights


class NoisyLaw(Law):
    """Draw a fresh non-edge, or an edge at `noise` times a non-edge's probability."""

    name = "noisy"
    default_negatives = 1
    avoids_edges = True

    def negative(self, graph: Graph) -> PairLaw:
        check_has_edge(graph)
        _check_has_non_edge(graph)
        return _edges_against_non_edges(graph, self.noise, 1.0)


class SkipGramLaw(Law):
    """Keep the head, and draw any node as often as positives have it, at either end."""

    name = "skipgram"
    keeps_head = True

    def negative(self, graph: Graph) -> PairLaw:
        positive = self.positive(graph)
        weights = whole_weights(positive.head_marginal + positive.tail_marginal)
        factors = positive.head_marginal / linkable_totals(graph, weights, with_itself=True)
        return PairLaw(graph, repeated(0.0, len(graph.tails)), factors, weights, filtered=False)


class ForgottenLaw(Law):
    """Stands for a user's law in a loaded model, since a file holds no code."""

    def named(self, name: str) -> Self:
        vars(self).update(name=name)
        return self

    def _checked_power(self) -> float | None:
        return self.power

    def positive(self, graph: Graph) -> PairLaw:
        raise InputError("the model was trained under a law of your own: pass it again as `law`")

    negative = positive


LAWS: dict[str, type[Law]] = {
    law.name: law for law in (UniformLaw, DegreeLaw, NoisyLaw, SkipGramLaw)
}
LawLike: TypeAlias = LawName | Law


def make_law(
    law: LawLike | str | None, negatives: int | None, noise: float | None, power: float | None
) -> Law:
    """Check a law's settings and fill in the defaults. Noise or a power implies its law."""
    given = without_none({"negatives": negatives, "noise": noise, "power": power})
    if isinstance(law, Law):
        changes = {key: value for key, value in given.items() if value != getattr(law, key)}
        return replace(law, **changes) if changes else law
    if law is None:
        law = "degree" if power is not None else "uniform" if noise is None else "noisy"
    kind = LAWS[check_choice("law", law, LAWS)]
    return kind(**{"negatives": kind.default_negatives} | given)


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


def _edges_against_non_edges(graph: Graph, on_edges: Floats | float, off_edges: float) -> PairLaw:
    """The law in proportion to `on_edges` on each edge and to `off_edges` on each non-edge."""
    total = np.broadcast_to(on_edges, len(graph.tails)).sum() + off_edges * _non_edges(graph)
    factors = np.full(graph.node_count, off_edges / total)
    chances = np.broadcast_to(on_edges / total, len(graph.tails))
    return PairLaw(graph, chances, factors, np.ones(graph.node_count, dtype=np.int64))
