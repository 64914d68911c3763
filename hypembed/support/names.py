"""The user's own node names, and the rows that they stand for."""

import copy
import difflib
from collections import Counter
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hypembed.support.arrays import Integers
from hypembed.support.errors import InputError

Name: TypeAlias = Hashable

_MOST_NAMES_SEARCHED_FOR_HINTS = 200_000


class Names(tuple[Name, ...]):
    """Distinct node names in row order. A name is never taken for a position.

    Attributes:
        sides: In a bipartite graph, whether each node is on the second side. Otherwise None.
    """

    sides: NDArray[np.bool_] | None = None

    @classmethod
    def of(cls, names: Iterable[Name]) -> Self:
        if isinstance(names, cls):
            return names
        result = cls(name.item() if isinstance(name, np.generic) else name for name in names)
        if len(set(result)) < len(result):
            repeated = Counter(result).most_common(1)[0][0]
            raise InputError(f"two nodes are named {repeated!r}: give each its own name")
        return result

    def __reduce__(self) -> tuple[Any, ...]:
        # What is cached is larger than the names, and quick to build again.
        kept = {key: value for key, value in vars(self).items() if not key.startswith("_")}
        return type(self), (tuple(self),), kept

    @cached_property
    def _rows(self) -> dict[Name, int]:
        # A shell or a file can only spell the node 7 as "7", so its text finds it too,
        # unless another node has exactly that name.
        rows: dict[Name, int] = {
            str(name): row for row, name in enumerate(self) if not isinstance(name, str)
        }
        rows.update((name, row) for row, name in enumerate(self))
        return rows

    def row(self, name: Name) -> int:
        try:
            return self._rows[name]
        except (KeyError, TypeError):
            # And the other way round: a model that came from a file knows the node 7 as "7".
            if isinstance(name, int | np.integer) and str(name) in self._rows:
                return self._rows[str(name)]
            raise InputError(f"unknown node {name!r}: {self._hint(name)}") from None

    def rows(self, names: Iterable[Name]) -> Integers:
        if names is self:
            return np.arange(len(self))
        return np.fromiter(map(self.row, names), dtype=np.int64)

    def sided(self, sides: ArrayLike | None) -> Self:
        """The same names, with those on the second side where `sides` is true."""
        if sides is None:
            return self
        result = copy.copy(self)
        result.sides = np.array(sides, dtype=bool)
        if result.sides.shape != (len(self),) or result.sides.all() or not result.sides.any():
            raise InputError(
                "a bipartite graph needs a side for each node, and a node on each side"
            )
        return result

    def on_one_side(self, heads: Integers, tails: Integers) -> NDArray[np.bool_]:
        """Whether each pair of rows lies within one side of a bipartite graph."""
        if self.sides is None:
            return np.zeros(np.broadcast(heads, tails).shape, dtype=bool)
        alike: NDArray[np.bool_] = self.sides[heads] == self.sides[tails]
        return alike

    def _hint(self, name: Name) -> str:
        texts = {str(known): known for known in self[:_MOST_NAMES_SEARCHED_FOR_HINTS]}
        close = difflib.get_close_matches(str(name), texts)
        if close:
            return f"did you mean {' or '.join(repr(texts[text]) for text in close)}?"
        return f"names look like {', '.join(map(repr, self[:3]))}"
