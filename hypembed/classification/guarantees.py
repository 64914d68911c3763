"""Reading the hold-out: the error, the sets and the sure nodes of a model that is fixed."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hypembed.bounds.certificates.each_node import (
    SURE_CUTS,
    least_held_out,
    set_threshold,
    sure_cut,
)
from hypembed.bounds.certificates.hypergeometric import holdout_bound
from hypembed.classification.results import ClassSets, SureNodes
from hypembed.graphs.labels import UNLABELLED
from hypembed.support.arrays import Floats, Integers, random_stream

HELD_OUT_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class HoldOut:
    """A model's probabilities for all nodes, and the labels that it never saw.

    Attributes:
        classes: The column of each of `rows`' true class, or -1 if the model does not know it.
        shares: Those of the classes among all labelled nodes, to judge what is vacuous.
    """

    probabilities: Floats
    rows: Integers
    classes: Integers
    unlabelled: Integers
    shares: Floats
    delta: float

    @cached_property
    def wrong(self) -> NDArray[np.bool_]:
        wrong: NDArray[np.bool_] = self.probabilities[self.rows].argmax(axis=1) != self.classes
        return wrong

    @property
    def majority_error(self) -> float:
        return float(1 - self.shares.max())

    def error_bound(self) -> float:
        if not len(self.rows):
            return 1.0
        errors = int(self.wrong.sum())
        return holdout_bound(errors, len(self.rows), len(self.unlabelled), self.delta)

    def sets(self, coverage: float) -> ClassSets:
        chances = self.probabilities[self.rows, self.classes]
        chances[self.classes == UNLABELLED] = -1
        found = set_threshold(chances, len(self.unlabelled), coverage, self.delta)
        if found is None:
            return ClassSets(coverage, labels_needed=self.labels_needed(1 - coverage, self.delta))
        members = self.probabilities[self.unlabelled] >= found.probability
        size = float(members.sum(axis=1).mean())
        # The same few commonest classes for every node would cover as much.
        trivial = 1 + int((np.sort(self.shares)[::-1].cumsum()[:-1] < coverage).sum())
        return ClassSets(coverage, found.coverage, found.probability, size, size >= trivial)

    def sure(self, error: float, seed: int) -> tuple[SureNodes, Integers]:
        """The guarantee, and the rows of the unlabelled nodes that it is about."""
        # Ties must not be broken by whether a node is held out.
        order = random_stream(seed, "ties").permutation(len(self.probabilities))
        order = order[np.isin(order, np.concatenate([self.rows, self.unlabelled]))]
        order = order[np.argsort(-self.probabilities[order].max(axis=1), kind="stable")]
        held_out = np.isin(order, self.rows)
        cut = sure_cut(held_out, np.isin(order, self.rows[self.wrong]), error, self.delta)
        if cut is None:
            needed = self.labels_needed(error, self.delta / SURE_CUTS)
            return SureNodes(error, labels_needed=needed), order[:0]
        rows = order[: cut.length][~held_out[: cut.length]]
        vacuous = cut.error_bound >= self.majority_error
        return SureNodes(error, cut.error_bound, len(rows), vacuous), rows

    def labels_needed(self, error: float, delta: float) -> int | None:
        """How many labels a faultless model needs for this error, or None if there are as many."""
        needed = least_held_out(error, len(self.unlabelled), delta)
        return math.ceil(needed / HELD_OUT_SHARE) if needed > len(self.rows) else None
