"""Guarantees that tell nodes apart: a set of classes for each, and the nodes that are sure.

Both need the hold-out to be a uniform sample of the hold-out and unseen nodes together, and the
model to be fixed before the hold-out's labels are read.
"""

import math
from bisect import bisect_left, bisect_right
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hypembed.bounds.certificates.hypergeometric import holdout_bound
from hypembed.support.arrays import Floats

SURE_CUTS = 4
"""How many lengths of the list of sure nodes are tried. Each gets that part of delta."""

_MOST_HELD_OUT = 10_000_000
# The shortest list should hold enough of the hold-out in most draws, and not just on average.
_SPARE = 1.2


class Threshold(NamedTuple):
    """The classes of at least this `probability` hold the true one for the share `coverage`."""

    probability: float
    coverage: float


class Cut(NamedTuple):
    """The unseen nodes among the first `length` have at most the share `error_bound` wrong."""

    length: int
    error_bound: float


def set_threshold(chances: Floats, unseen: int, coverage: float, delta: float) -> Threshold | None:
    """The highest threshold that is certified to reach the coverage, or None if there is none.

    The sets are nested, so trying every threshold costs nothing of delta.

    Args:
        chances: The probability of each hold-out node's true class, or a negative number if no set
            can hold that class.
    """

    def missed(misses: int) -> float:
        return holdout_bound(misses, len(chances), unseen, delta)

    allowed = bisect_right(range(len(chances)), 1 - coverage, key=missed) - 1
    if allowed < 0 or (threshold := float(np.sort(chances)[allowed])) < 0:
        return None
    return Threshold(threshold, 1 - missed(int((chances < threshold).sum())))


def sure_cut(
    held_out: NDArray[np.bool_], wrong: NDArray[np.bool_], error: float, delta: float
) -> Cut | None:
    """The longest start of a list whose error is certified to be at most `error`, if any is.

    Args:
        held_out: Which are held out, of all hold-out and unseen nodes, most confident first. That
            order must not depend on which they are.
        wrong: Which of them the model gets wrong. Only those that are held out are read.
    """
    count, held = len(held_out), int(held_out.sum())
    needed = least_held_out(error, count - held, delta / SURE_CUTS)
    shortest = min(count, _SPARE * needed * count / max(held, 1))
    for length in map(math.ceil, np.linspace(count, shortest, SURE_CUTS)):
        checked = wrong[:length][held_out[:length]]
        if 0 < len(checked) < length:
            unseen = length - len(checked)
            bound = holdout_bound(int(checked.sum()), len(checked), unseen, delta / SURE_CUTS)
            if bound <= error:
                return Cut(length, bound)
    return None


def least_held_out(error: float, unseen: int, delta: float) -> int:
    """How many hold-out nodes certify this error if none of them is wrong."""

    def suffices(count: int) -> bool:
        return holdout_bound(0, count, unseen, delta) <= error

    return 1 + bisect_left(range(1, _MOST_HELD_OUT), True, key=suffices)
