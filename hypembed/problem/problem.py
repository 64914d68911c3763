"""The one description of a problem that the trainer, the evaluator and the bounds all read."""

import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, TypedDict, Unpack

import numpy as np

from hypembed.geometry import Radius, Space, SpaceLike
from hypembed.graphs import Graph, GraphLike, as_graph
from hypembed.problem.laws import Law, make_law
from hypembed.problem.losses import Loss, LossLike, PathDistortion, make_loss
from hypembed.problem.pairs import PairLaw
from hypembed.problem.supplied import SuppliedSample, sample_rows
from hypembed.problem.tables import PairTable, draw_tuples, pair_table
from hypembed.support.arrays import Integers
from hypembed.support.errors import InputError, check_count, warn

MOST_DRAWN_PAIRS = 500_000_000
_PAIRS_AT_A_TIME = 1_000_000
_PATH_PAIRS = 8
_MOST_SAMPLES = int(1e300)


class ProblemOptions(TypedDict, total=False):
    """The options that `Problem` documents. None takes the default."""

    radius: Radius | None
    loss: LossLike | None
    threshold: float | None
    margin: float | None
    squared: bool | None
    law: str | None
    noise: float | None
    power: float | None
    negatives: int | None
    samples: float | SuppliedSample | None


@dataclass(frozen=True, init=False, eq=False)
class Problem:
    """A graph, a space with its radius, a loss, a sampling law and, if it is fixed, a sample size.

    Args:
        graph: The graph whose pairs are drawn.
        space: The space, such as "H5" or "H2:-4xS3".
        radius: The greatest distance from the origin, for all factors or for each.
        loss: "softmax" (the default), "logistic", "hinge", "margin", "ramp", "distortion", or a
            function that takes torch tensors of shapes (M,) and (M, K) and gives each tuple's loss.
        threshold: θ of the logistic, hinge and ramp losses: 4, or -4 for an inner product.
        margin: The margin of the margin loss: 1.
        squared: Whether the loss takes squared distances. By default the logistic, hinge, margin
            and ramp losses do.
        law: How negatives are drawn: "uniform" (the default), "degree", "noisy" or "skipgram".
        noise: How likely a pair is under the wrong label, relative to the right one: 0.
            Given alone, it chooses the noisy law.
        power: The exponent of the degree law: 0.75. Given alone, it chooses that law.
        negatives: K, the negative pairs in a tuple: 50, or 1 under the noisy law.
        samples: M, to fix a sample of that many tuples, or the tuples themselves: each a positive
            pair of names and then its negative pairs. By default every tuple is drawn afresh.
    """

    graph: Graph
    space: Space
    loss: Loss
    law: Law
    samples: int | None
    supplied: Integers | None

    def __init__(
        self, graph: GraphLike, space: SpaceLike, **options: Unpack[ProblemOptions]
    ) -> None:
        for unknown in options.keys() - ProblemOptions.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {unknown!r}")
        graph, space = as_graph(graph), Space(space, options.get("radius"))
        loss = make_loss(
            options.get("loss") or "softmax",
            has_distance=space.has_distance,
            threshold=options.get("threshold"),
            margin=options.get("margin"),
            squared=options.get("squared"),
        )
        if isinstance(loss, PathDistortion):
            options = _path_options(options)
            if graph.strengths is not None:
                warn(
                    "these weights are strengths, so the distortion loss takes each edge to have "
                    "length 1: read them with --weights length to use them, or --weights ignore"
                )
        samples, supplied, negatives = _sample(graph, options)
        law = make_law(options.get("law"), negatives, options.get("noise"), options.get("power"))
        vars(self).update(
            graph=graph, space=space, loss=loss, law=law, samples=samples, supplied=supplied
        )

    @property
    def draws_from_laws(self) -> bool:
        """Whether tuples come from `positive` and `negative`, and not from a user or from paths."""
        return self.supplied is None and not isinstance(self.loss, PathDistortion)

    def check_trainable(self) -> None:
        """Refuse a graph that has no pair of a kind that training needs."""
        if self.draws_from_laws:
            _ = self.negative
        else:
            self.law.positive(self.graph)

    @cached_property
    def positive(self) -> PairLaw:
        """The law of a tuple's positive pair."""
        return self._pair_law.positive(self.graph)

    @cached_property
    def negative(self) -> PairLaw:
        """The law of each of a tuple's negative pairs."""
        return self._pair_law.negative(self.graph)

    @property
    def _pair_law(self) -> Law:
        if isinstance(self.loss, PathDistortion):
            raise InputError(
                "the distortion loss has no positive or negative pairs, so no law, risk or bound "
                "of them: choose another loss"
            )
        return self.law

    @cached_property
    def tables(self) -> tuple[PairTable, PairTable]:
        return pair_table(self.positive), pair_table(self.negative)

    def draw(self, count: int, seed: int | np.random.Generator = 0) -> Integers:
        """Draw independent tuples as node rows, of shape (count, 1 + K, 2), the positive first."""
        size = 1 + self.law.negatives
        count = check_count("the number of tuples", count, most=MOST_DRAWN_PAIRS // size)
        generator = np.random.default_rng(seed)
        sample = np.empty((count, size, 2), dtype=np.int32)
        for block in np.array_split(sample, -(-count * size // _PAIRS_AT_A_TIME)):
            shape = (len(block), self.law.negatives)
            drawn = draw_tuples(*self.tables, self.law.keeps_head, shape, generator.random)
            block[:, :1, 0], block[:, :1, 1], block[:, 1:, 0], block[:, 1:, 1] = drawn
        return sample

    def settings(self) -> dict[str, Any]:
        """The loss, the law and the sample size as plain options, and what identifies the graph."""
        law = asdict(self.law)
        loss = {key: value for key, value in vars(self.loss).items() if key != "function"}
        return {
            "loss": self.loss.name,
            **loss,
            "law": law.pop("name"),
            **law,
            "samples": self.samples,
            "samples_supplied": self.supplied is not None,
            **self.graph.settings(),
        }


def _path_options(options: ProblemOptions) -> ProblemOptions:
    for option in ("law", "noise", "power", "samples"):
        if options.get(option) not in (None, "uniform", 0):
            raise InputError(f"the distortion loss draws uniform pairs afresh: drop {option}")
    given = options.get("negatives")
    return {"negatives": _PATH_PAIRS - 1 if given is None else given}


def _sample(
    graph: Graph, options: ProblemOptions
) -> tuple[int | None, Integers | None, int | None]:
    """The sample's size, its tuples if they were supplied, and the negatives in each."""
    samples, negatives = options.get("samples"), options.get("negatives")
    if samples is None:
        return None, None, negatives
    if not isinstance(samples, Iterable | os.PathLike):
        # Bounds speak of samples far larger than any that could be drawn.
        return check_count("samples", samples, most=_MOST_SAMPLES), None, negatives
    supplied = sample_rows(samples, graph.names)
    held = supplied.shape[1] - 1
    if negatives not in (None, held):
        raise InputError(
            f"the sample's tuples have {held} negatives, not {negatives}: drop that option"
        )
    return len(supplied), supplied, held
