"""How a run is cut into stretches, each at one learning rate."""

import math
from dataclasses import dataclass
from typing import Self

from hypembed.graphs import Graph
from hypembed.graphs.statistics import is_distance_matrix
from hypembed.problem.problem import Problem

_WARM_UP, _DECAY = 0.1, 0.5


@dataclass(frozen=True)
class Schedule:
    """A run of `positives` tuples, cut into `count` stretches.

    The pace, a share of the peak rate, rises over the first tenth of the run and falls to zero over
    the last half. Points are noisy until it does. So a run that is stopped early, at stretch `cut`,
    goes on for half as long again, while its pace falls to zero.
    """

    positives: int
    count: int
    cut: int | None = None

    @classmethod
    def of(cls, positives: int, longest: int, least: int) -> Self:
        """At least `least` stretches, where there are enough positives, of at most `longest`."""
        return cls(positives, min(positives, max(least, -(-positives // longest))))

    @property
    def end(self) -> int:
        """The number of stretches that are run."""
        return self.count if self.cut is None else min(self.count, self.cut + -(-self.cut // 2))

    def positives_before(self, stretch: int) -> int:
        return stretch * self.positives // max(self.count, 1)

    def stretch(self, number: int) -> tuple[int, float]:
        """A stretch's positives and its pace."""
        size = self.positives_before(number + 1) - self.positives_before(number)
        if self.cut is None or number < self.cut:
            return size, self._pace(number + 0.5)
        return size, self._pace(self.cut) * (self.end - number - 0.5) / (self.end - self.cut)

    def _pace(self, stretches: float) -> float:
        share = stretches / self.count
        return min(share / _WARM_UP, 1.0, (1 - share) / _DECAY)


def tuple_work(problem: Problem) -> int:
    """A tuple's cost in coordinates. A pair's distance and loss cost as much as 16 of them."""
    return (1 + problem.law.negatives) * (16 + problem.space.width)


def default_epochs(graph: Graph, positives: int, limits: tuple[int, int] = (50, 1000)) -> int:
    """The epochs that draw about this many positives, within the limits."""
    least, most = limits
    if is_distance_matrix(graph):
        # Its start is close to the end, and one epoch draws every pair several times over.
        positives //= 5
        least = max(least // 10, 1)
    return min(max(math.ceil(positives / max(len(graph.tails), 1)), least), most)
