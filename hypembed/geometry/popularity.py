"""Popularity: one learnt number for each node, which brings it closer to every other at once."""

from hypembed.support.arrays import Array
from hypembed.support.errors import InputError, check_positive

# Like flat space's default radius, it is far past where training goes.
DEFAULT_LIMIT = 1e3
MOST_LIMIT = 1e10
# Training changes a popularity by at most this in one step, however many pairs pull at it.
LONGEST_STEP = 1.0


def checked_limit(limit: float) -> float:
    if check_positive("the limit of popularity", limit) > MOST_LIMIT:
        raise InputError(f"the limit of popularity must be at most 1e10, not {limit:g}")
    return float(limit)


def less_popularity(dissimilarities: Array, heads: Array, tails: Array, *, directed: bool) -> Array:
    """The scores of pairs, from the popularity of their `heads` and of their `tails`.

    A directed edge says that its tail is popular, and says nothing of its head.
    """
    return dissimilarities - (tails if directed else heads + tails)
