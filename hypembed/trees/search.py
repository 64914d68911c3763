"""Searching for the smallest scale that passes a test."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import TypeAlias

import numpy as np

from hypembed.support.arrays import Floats, Integers
from hypembed.trees.layout import Layout
from hypembed.trees.rooted import RootedTree

MOST_NODES_VERIFIED = 3_000
"""Up to this size every pair of nodes is checked. Larger trees rest on a proof."""
SAFETY = 1e-9
"""The relative room that every check leaves for float64's rounding."""

PairSlack: TypeAlias = Callable[[float, Integers, Integers, Floats], Floats]
"""From a scale, heads, tails and their distances: by what share each pair passes a test."""

_ENTRIES_PER_BLOCK = 2**18


def least_passing(
    slack: Callable[[float], float], start: float, floor: float, tolerance: float
) -> float:
    """Search from `start` for the least value, no lower than `floor`, that passes a test.

    `slack` says by how much a value passes, and is negative if it fails. The result has itself been
    tested, so it passes even if the slack is not monotone.
    """
    from scipy.optimize import brentq

    passing = []

    @cache
    def tested(value: float) -> float:
        if (result := slack(value)) >= 0:
            passing.append(value)
        return result

    low = high = start
    while tested(high) < 0:
        low, high = high, 2 * high
    while tested(low) >= 0:
        if low <= floor:
            return low
        low, high = max(low / 2, floor), low
    brentq(tested, low, high, xtol=tolerance * low, disp=False)
    return min(passing)


def least_verified(tree: RootedTree, slack: PairSlack, start: float, floor: float) -> float:
    """The least scale that the search finds, down from `start`, at which every pair passes.

    Checking all pairs is slow, and few of them decide the scale. So the scale is fitted to a short
    list of pairs. All pairs are then checked at that scale, each node's worst failure joins the
    list, and this is repeated until no pair fails.
    """
    heads, tails = _corner_pairs(tree)

    def slack_of_list(scale: float) -> float:
        distances = Layout(tree, scale).between(heads, tails)
        # Twice the safety margin, so that rounding cannot make a listed pair fail the full check.
        return float(slack(scale, heads, tails, distances).min(initial=1)) - 2 * SAFETY

    while True:
        floor = least_passing(slack_of_list, max(start, floor), floor, tolerance=1e-7)
        failures = np.concatenate(list(_worst_failures(Layout(tree, floor), slack)), axis=1)
        if not failures.size:
            return floor
        heads, tails = np.concatenate([[heads, tails], failures], axis=1)


def all_distances(layout: Layout) -> Iterator[tuple[Integers, Floats]]:
    """Blocks of rows, each with its distances to every row."""
    count = len(layout.tree.names)
    for rows in np.array_split(np.arange(count), min(count, -(-(count**2) // _ENTRIES_PER_BLOCK))):
        yield rows, layout.from_rows(rows)


def _worst_failures(layout: Layout, slack: PairSlack) -> Iterator[Integers]:
    for rows, distances in all_distances(layout):
        slacks = slack(layout.scale, rows[:, None], np.arange(distances.shape[1]), distances)
        yield np.stack([rows, slacks.argmin(axis=1)])[:, slacks.min(axis=1) < SAFETY]


def _corner_pairs(tree: RootedTree) -> tuple[Integers, Integers]:
    """Pairs two edges apart: each node with its grandparent, and with its next sibling."""
    below, above = tree.below, tree.parents[tree.below]
    deep, siblings = above != tree.root, above[1:] == above[:-1]
    heads = np.concatenate([below[deep], below[1:][siblings]])
    return heads, np.concatenate([tree.parents[above[deep]], below[:-1][siblings]])
