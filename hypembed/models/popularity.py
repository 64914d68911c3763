"""A model's popularity, and how it turns dissimilarities into scores."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from hypembed.geometry import Space
from hypembed.geometry.popularity import less_popularity
from hypembed.models.record import Record
from hypembed.models.scorer import Scorer
from hypembed.support.arrays import Floats, Integers
from hypembed.support.errors import InputError
from hypembed.support.names import Names


class Popularity(NamedTuple):
    """Each node's popularity, with the rule under which it was learnt.

    Attributes:
        directed: Whether only the tail's is taken off a pair's dissimilarity, and not both ends'.
        squared: Whether it is taken off the squared distance. Unlike plain distances, scores
            with popularity rank differently when the distance is squared.
    """

    values: Floats
    directed: bool
    squared: bool

    @classmethod
    def of(
        cls,
        values: Floats,
        space: Space,
        record: Record,
        directed: bool | None,
        squared: bool | None,
    ) -> Self:
        """A part of the rule that is not given is as the record has it, or else false."""
        objective = record.objective
        if directed is None:
            of_paths = objective is not None and not objective.law.has_labels
            directed = record.graph is not None and record.graph.directed and not of_paths
        if squared is None:
            squared = objective is not None and objective.loss.squared
        return cls(values, bool(directed), bool(squared) and space.has_distance)

    def describe(self, space: Space) -> str:
        """The score, in words."""
        distance = "squared distance" if self.squared else "distance"
        measure = distance if space.has_distance else "dissimilarity"
        return f"{measure} minus the popularity of {'the tail' if self.directed else 'both ends'}"

    def arguments(self) -> dict[str, Any]:
        """What gives an `Embedding` this popularity."""
        return {"popularity": self.values, "directed": self.directed, "squared": self.squared}

    def scores(self, dissimilarities: Floats, heads: Integers, tails: Integers | slice) -> Floats:
        taken = dissimilarities**2 if self.squared else dissimilarities
        ends = self.values[heads], self.values[tails]
        scores: Floats = less_popularity(taken, *ends, directed=self.directed)
        return scores

    def scores_from(self, dissimilarities: Floats, heads: Integers) -> Floats:
        """`scores` for the matrix from these rows to every row."""
        return self.scores(dissimilarities, heads[:, None], slice(None))

    def score_range(self, ball: Space) -> tuple[float, float]:
        """The range of the scores of nodes that lie in this ball, which has no popularity."""
        least, most = ball.score_range(squared=self.squared)
        ends = 1 if self.directed else 2
        return least - ends * float(self.values.max()), most - ends * float(self.values.min())


class PathLengths(Scorer):
    """The lengths of paths, by a model whose score with popularity was matched to them."""

    symmetric = True

    def __init__(self, model: Scorer, *, squared: bool) -> None:
        self._model, self._squared = model, squared
        self.names, self.width = model.names, model.width

    def scores(self, heads: Integers, tails: Integers) -> Floats:
        return self._lengths(self._model.scores(heads, tails))

    def scores_from(self, heads: Integers) -> Floats:
        return self._lengths(self._model.scores_from(heads))

    def _lengths(self, scores: Floats) -> Floats:
        lengths: Floats = scores.clip(min=0)
        return np.sqrt(lengths) if self._squared else lengths


def checked_popularity(popularity: ArrayLike | None, names: Names, space: Space) -> Floats | None:
    """A read-only copy, if it is what the space asks for: a number for each name, or None."""
    if (limit := space.popularity_limit) is None:
        if popularity is not None:
            raise InputError(f"{space} has no popularity: write {space}+pop, or give none")
        return None
    if popularity is None:
        raise InputError(f"{space} needs each node's popularity: give it, or use {space.geometry}")
    values = np.array(popularity, dtype=np.float64)
    if values.shape != (len(names),):
        raise InputError(
            f"the popularity of {len(names):,} nodes needs an array of shape {(len(names),)}, "
            f"not {values.shape}"
        )
    allowed = np.abs(values) <= limit
    if not allowed.all():
        row = allowed.argmin()
        raise InputError(
            f"the popularity of {names[row]!r} is {values[row]:g}, and {space} allows from "
            f"{-limit:g} to {limit:g}: give finite numbers, or raise the limit, as in +pop:1e6"
        )
    values.flags.writeable = False
    return values
