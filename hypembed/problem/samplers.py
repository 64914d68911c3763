"""Tuples that are handed to an engine, where it does not draw them from the laws itself."""

from typing import NamedTuple

from hypembed.support.arrays import Floats, Integers, State


class Sample(NamedTuple):
    """Tuples of shape (M, 1 + K, 2) to draw from, and a multiplier of each pair's score."""

    pairs: Integers
    multipliers: Floats | None = None


class Sampler:
    """Gives each stretch of a run the same fixed sample, or none."""

    # The most tuples that one `draw` should be asked for, if its memory sets a limit.
    most_tuples: int | None = None

    def __init__(self, fixed: Integers | None) -> None:
        self._fixed = None if fixed is None else Sample(fixed)

    def draw(self, tuples: int) -> Sample | None:
        return self._fixed

    def state(self) -> State:
        return {}

    def restore(self, state: State) -> None:
        pass
