"""The one description of a problem that the trainer, the evaluator and the bounds all read."""

import copy
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeAlias, Unpack

import numpy as np

from hypembed.geometry import Radius, Space, SpaceLike
from hypembed.graphs import Graph
from hypembed.graphs.statistics import is_distance_matrix
from hypembed.problem.laws import Law, check_has_edge
from hypembed.problem.losses import Loss
from hypembed.problem.objective import Objective, ObjectiveOptions
from hypembed.problem.pairs import PairLaw
from hypembed.problem.tables import PairTable, draw_tuples, pair_table
from hypembed.readers import GraphLike, as_graph
from hypembed.readers.tables.text import read_table
from hypembed.support.arrays import Integers
from hypembed.support.errors import InputError, check_count
from hypembed.support.files import PathLike
from hypembed.support.names import Name, Names
from hypembed.support.options import spelt_out

MOST_DRAWN_PAIRS = 500_000_000
_PAIRS_PER_BLOCK = 1_000_000
# Any of these says that the user wants links told from non-links, and not distances matched.
_LINK_OPTIONS = ("loss", "threshold", "margin", "law", "noise", "power", "samples")
SuppliedSample: TypeAlias = PathLike | Iterable[Iterable[Iterable[Name]]]
"""Tuples of pairs of names, the positive pair first, or a file with one tuple's names a row."""


class ProblemOptions(ObjectiveOptions, total=False):
    radius: Radius | None
    samples: float | SuppliedSample | None


@dataclass(frozen=True, eq=False)
class Task:
    """An objective on a graph: a `Problem` without a space, so for a learner of any kind.

    `supplied` holds the tuples of a sample that the user brought.
    """

    graph: Graph
    objective: Objective
    supplied: Integers | None = None

    @property
    def loss(self) -> Loss:
        return self.objective.loss

    @property
    def law(self) -> Law:
        return self.objective.law

    @property
    def samples(self) -> int | None:
        return self.objective.samples

    @property
    def symmetric(self) -> bool:
        """Whether both orders of a pair get one score, as the Bayes risk then assumes."""
        return True

    def changed(self, *, graph: Graph | None = None, objective: Objective | None = None) -> Self:
        """This, on another graph with the same nodes or for another objective."""
        other = copy.copy(self)
        for cached in ("positive", "negative", "tables"):
            vars(other).pop(cached, None)
        vars(other).update(graph=graph or self.graph, objective=objective or self.objective)
        return other

    @property
    def draws_from_laws(self) -> bool:
        """Whether tuples come from `positive` and `negative`, and not from a user or from paths."""
        return self.supplied is None and self.law.has_labels

    def check_trainable(self) -> None:
        """Refuse a graph that has no pair of a kind that training needs."""
        check_has_edge(self.graph)
        if self.draws_from_laws:
            _ = self.negative

    @cached_property
    def positive(self) -> PairLaw:
        """The law of a tuple's positive pair."""
        return self.law.positive(self.graph).checked()

    @cached_property
    def negative(self) -> PairLaw:
        """The law of each of a tuple's negative pairs."""
        return self.law.negative(self.graph).checked()

    @cached_property
    def tables(self) -> tuple[PairTable, PairTable]:
        return pair_table(self.positive), pair_table(self.negative)

    def draw(self, count: int, seed: int | np.random.Generator = 0) -> Integers:
        """Draw independent tuples as node rows, of shape (count, 1 + K, 2), the positive first."""
        size = 1 + self.law.negatives
        count = check_count("the number of tuples", count, most=MOST_DRAWN_PAIRS // size)
        generator = np.random.default_rng(seed)
        sample = np.empty((count, size, 2), dtype=np.int32)
        for block in np.array_split(sample, -(-count * size // _PAIRS_PER_BLOCK)):
            shape = (len(block), self.law.negatives)
            drawn = draw_tuples(*self.tables, self.law.keeps_head, shape, generator.random)
            block[:, :1, 0], block[:, :1, 1], block[:, 1:, 0], block[:, 1:, 1] = drawn
        return sample

    def fixed_sample(self, seed: int) -> Integers | None:
        """The tuples that `fit` trains on under this seed, or None if it draws them afresh."""
        if self.supplied is not None or self.samples is None:
            return self.supplied
        return self.draw(self.samples, np.random.default_rng(seed).spawn(1)[0])

    def observed(self, sample: Integers | None) -> Graph:
        """The edges that a learner sees: with a sample, its positive pairs by their counts."""
        if sample is None:
            return self.graph
        (heads, tails), ones = sample[:, 0].T, np.ones(len(sample))
        return Graph.from_rows(self.graph.names, heads, tails, ones, directed=self.graph.directed)


@dataclass(frozen=True, init=False, eq=False)
class Problem(Task):
    """A graph, a space with its radius, a loss, a sampling law and, if it is fixed, a sample size.

    Args:
        graph: The graph whose pairs are drawn.
        space: The space, such as "H5" or "H2:-4xS3".
        radius: The greatest distance from the origin, for all factors or for each.
        loss: "softmax" (the default), "logistic", "hinge", "margin", "ramp", "distortion", or a
            function that takes torch tensors of shapes (M,) and (M, K) and gives each tuple's loss.
            On a distance matrix the default is "distortion".
        threshold: θ of the logistic, hinge and ramp losses: 4, or -4 for an inner product.
        margin: The margin of the margin loss: 1.
        squared: Whether the loss takes squared distances. By default the logistic, hinge, margin
            and ramp losses do.
        law: How negatives are drawn: "uniform" (the default), "degree", "noisy", "skipgram",
            or a `Law` of your own.
            The distortion loss takes "uniform" for all pairs, or "edges" for the joined ones only.
        noise: How likely a pair is under the wrong label, relative to the right one: 0.
            Given alone, it chooses the noisy law.
        power: The exponent of the degree law: 0.75. Given alone, it chooses that law.
        negatives: K, the negative pairs in a tuple: 50, or 1 under the noisy law.
        samples: M, to fix a sample of that many tuples, or the tuples themselves: each a positive
            pair of names and then its negative pairs. By default every tuple is drawn afresh.
    """

    space: Space = field(kw_only=True)

    @spelt_out
    def __init__(
        self, graph: GraphLike, space: SpaceLike, **options: Unpack[ProblemOptions]
    ) -> None:
        graph, space = as_graph(graph), Space(space, options.get("radius"))
        supplied, sized = _supplied(graph, options)
        chosen = {**options, **sized}
        if is_distance_matrix(graph) and not speaks_of_links(chosen):
            chosen["loss"] = "distortion"
        objective = Objective.of(chosen, has_distance=space.has_distance)
        objective.law.check(graph, sampled=objective.samples is not None)
        super().__init__(graph, replace(objective, samples_supplied=supplied is not None), supplied)
        object.__setattr__(self, "space", space)

    @property
    def matches_matrix(self) -> bool:
        """Whether the points are to have the distances of a matrix, in its own unit."""
        return is_distance_matrix(self.graph) and not self.law.has_labels

    def in_space(self, space: Space) -> Self:
        other = self.changed()
        vars(other).update(space=space)
        return other

    @property
    def symmetric(self) -> bool:
        return self.space.symmetric and not (self.space.has_popularity and self.graph.directed)

    @property
    def directed(self) -> bool:
        """Whether a pair's order counts, so that only the tail's popularity enters its score.

        Shortest paths ignore direction, and so does the loss that matches them.
        """
        return self.graph.directed and self.law.has_labels


def speaks_of_links(options: Mapping[str, Any]) -> bool:
    return any(options.get(key) is not None for key in _LINK_OPTIONS)


def _supplied(graph: Graph, options: Mapping[str, Any]) -> tuple[Integers | None, dict[str, int]]:
    """The tuples that the user brought, if any, and the options that their shape settles."""
    samples, negatives = options.get("samples"), options.get("negatives")
    if not isinstance(samples, Iterable | os.PathLike):
        return None, {}
    supplied = sample_rows(samples, graph.names)
    held = supplied.shape[1] - 1
    if negatives not in (None, held):
        raise InputError(
            f"the sample's tuples have {held} negatives, not {negatives}: drop that option"
        )
    return supplied, {"samples": len(supplied), "negatives": held}


def sample_rows(sample: SuppliedSample, names: Names) -> Integers:
    """The sample as node rows, of shape (M, 1 + K, 2)."""
    tuples: list[list[list[int]]] = []
    for place, pairs in _with_places(sample):
        try:
            tuples.append(_tuple_rows(pairs, names, len(tuples[0]) if tuples else None))
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
    if not tuples:
        raise InputError("the sample holds no tuple: give at least one, or a number to draw")
    return np.array(tuples, dtype=np.int32)


def _with_places(sample: SuppliedSample) -> Iterator[tuple[str, Iterable[Iterable[Name]]]]:
    if isinstance(sample, str | os.PathLike):
        for number, fields in read_table(sample).rows():
            pairs = [fields[at : at + 2] for at in range(0, len(fields), 2)]
            yield f"{sample}, line {number}", pairs
    else:
        for number, given in enumerate(sample, start=1):
            yield f"tuple {number} of the sample", given


def _tuple_rows(pairs: Iterable[Iterable[Name]], names: Names, size: int | None) -> list[list[int]]:
    shape = "a tuple is a positive pair of names, then one or more negative pairs"
    try:
        listed = [() if isinstance(pair, str) else tuple(pair) for pair in pairs]
    except TypeError:
        raise InputError(shape) from None
    if len(listed) < 2 or any(len(pair) != 2 for pair in listed):
        raise InputError(shape)
    if size not in (None, len(listed)):
        raise InputError(f"it has {len(listed)} pairs and the first has {size}: make them alike")
    return [[names.row(name) for name in pair] for pair in listed]
