"""Giving each name a row, in the order of first mention, tens of millions of times."""

from collections import defaultdict
from itertools import count

import numpy as np

from hypembed.support.arrays import Integers

_MOST_SLOTS = 2**25


class Numbering:
    """A dictionary of rows, behind a table that holds the last name to hash to each slot.

    In a dictionary of a million names, each look-up waits for main memory three times in a row.
    NumPy gathers a whole batch from the table, and those waits overlap.
    """

    def __init__(self, slots: int) -> None:
        self.known: dict[str, int] = defaultdict(count().__next__)
        self._names = np.empty(min(slots, _MOST_SLOTS), dtype=object)
        self._rows = np.zeros(len(self._names), dtype=np.int32)

    def rows(self, names: list[str]) -> Integers:
        slots = np.fromiter(map(hash, names), np.int64, len(names)) % len(self._rows)
        wanted, rows = np.fromiter(names, object, len(names)), self._rows[slots]
        missed = np.flatnonzero(self._names[slots] != wanted)
        rows[missed] = np.fromiter(map(self.known.__getitem__, wanted[missed]), np.int32)
        # NumPy does not promise which of two writes to one slot stays.
        slots, first = np.unique(slots[missed], return_index=True)
        self._names[slots], self._rows[slots] = wanted[missed[first]], rows[missed[first]]
        return rows
