"""The scorer: all that evaluation, certificates and comparisons know of a model."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from hypembed.graphs import Graph
from hypembed.graphs.candidates import CandidateLinks
from hypembed.graphs.splitters import EdgeSplitter
from hypembed.models.record import Record
from hypembed.problem.losses import Loss
from hypembed.problem.objective import Objective
from hypembed.support.arrays import Floats, Integers, spans
from hypembed.support.errors import InputError
from hypembed.support.names import Name, Names

Pairs: TypeAlias = tuple[Integers, Integers]
"""The rows of the heads, and those of the tails."""


class Scorer(ABC):
    """Named nodes, and a score for each pair of them. The lower it is, the likelier the link.

    A subclass sets `names` and gives `scores`. `hypembed.check` tests one.

    Attributes:
        names: The nodes, in row order.
        symmetric: Whether a pair has the same score in both orders.
        metric: Whether the score is a distance.
        generalises: Whether its scores say anything of pairs that it has not seen as links.
        places_new_nodes: Whether `applied_to` gives its model of a graph with other nodes.
        class_probabilities: If it learnt classes, a row for each node and a column for each of
            `class_names`.
        validation: The links that early stopping chose it by, as rows of shape (L, 2), or None.
        learner: The `Learner` that trains such a model on another graph, or None if that is not
            known, as for imported vectors.
        candidates: If it holds a graph and scores from that, the links which that graph may lack.
        splitter: If it learnt to find what a splitter hides, that one. Its scores are then minus
            the log-odds that a pair is hidden.
    """

    names: Names
    symmetric: bool = False
    metric: bool = False
    generalises: bool = True
    places_new_nodes: bool = False
    class_probabilities: Floats | None = None
    class_names: tuple[Name, ...] = ()
    validation: Integers | None = None
    # The module that defines `Learner` imports this one.
    learner: Any = None
    candidates: CandidateLinks | None = None
    splitter: EdgeSplitter | None = None
    # About how many numbers it reads to score a pair. Blocks of pairs are sized by this.
    width: int = 1
    _made: Record | Mapping[str, Any] = Record()

    @abstractmethod
    def scores(self, heads: Integers, tails: Integers) -> Floats:
        """The score of each pair of rows. `heads` and `tails` broadcast."""

    def scores_from(self, heads: Integers) -> Floats:
        """A new matrix of the scores from these rows to every row."""
        return self.scores(*np.broadcast_arrays(heads[:, None], np.arange(len(self))))

    def shortlist(self, heads: Integers, count: int) -> Iterable[Callable[[], Pairs]] | None:
        """Jobs that each find about `count` promising candidates for some of the heads.

        None says that only scoring every pair finds the best ones.
        """
        return None

    def applied_to(self, graph: Graph, *, device: str = "cpu") -> "Scorer":
        """The model of all this graph's nodes, with no more training."""
        raise InputError(
            "only a network places new nodes untrained: `extend` trains an embedding's"
        )

    @property
    def has_distance(self) -> bool:
        """Whether the score is a distance or is made from one, so that a loss may square it."""
        return self.metric

    @property
    def score_range(self) -> tuple[float, float]:
        """No pair's score lies outside it. A certificate of risk needs it to be finite."""
        return -math.inf, math.inf

    def seen_by(self, loss: Loss) -> "Scorer":
        """The scores that the loss takes, since some losses square a distance."""
        return _Squared(self) if loss.squared and self.metric else self

    def as_paths(self) -> "Scorer | None":
        """The scores that stand for the lengths of shortest paths, or None if there are none."""
        return self if self.metric else None

    @cached_property
    def record(self) -> Record:
        """How it was made."""
        return self._made if isinstance(self._made, Record) else Record.from_settings(self._made)

    @cached_property
    def settings(self) -> dict[str, Any]:
        """`record` in plain values, as a saved file holds it."""
        return self._made.as_settings() if isinstance(self._made, Record) else dict(self._made)

    def rerecord(self, record: Record) -> None:
        """Replace the record, and the settings with it."""
        self._made = record
        for cached in ("record", "settings"):
            vars(self).pop(cached, None)

    @property
    def own_objective(self) -> Objective | None:
        """The loss and law that a certificate takes unless it is told otherwise."""
        return self.record.objective

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[Name]:
        return iter(self.names)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self):,} nodes>"


class _Squared(Scorer):
    def __init__(self, plain: Scorer) -> None:
        self._plain, self.names = plain, plain.names
        self.symmetric, self.width = plain.symmetric, plain.width

    def scores(self, heads: Integers, tails: Integers) -> Floats:
        return self._plain.scores(heads, tails) ** 2

    def scores_from(self, heads: Integers) -> Floats:
        return self._plain.scores_from(heads) ** 2

    @property
    def score_range(self) -> tuple[float, float]:
        least, most = self._plain.score_range
        return max(least, 0.0) ** 2, most**2


def blocks_of_pairs(heads: Integers, size: int) -> Iterator[tuple[Integers, Integers, Integers]]:
    """Group pairs by their heads, for a scorer that finds a head's scores all at once.

    Yields up to `size` distinct heads, the positions of their pairs, and which of them each has.
    """
    order = np.argsort(heads, kind="stable")
    rows, starts, lines = np.unique(heads[order], return_index=True, return_inverse=True)
    starts = np.append(starts, len(order))
    for block in spans(len(rows), size):
        pairs = slice(starts[block.start], starts[block.stop])
        yield rows[block], order[pairs], lines[pairs] - block.start
