"""The user's own node names: the rows that they stand for, and their spelling in a .csv."""

import copy
import difflib
import re
from collections import Counter
from collections.abc import Hashable, Iterable
from functools import cached_property
from itertools import compress
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hypembed.support.arrays import Integers
from hypembed.support.errors import InputError

Name: TypeAlias = Hashable

_MOST_NAMES_SEARCHED_FOR_HINTS = 200_000
_FORMULA = r"[=+\-@'].*"
# A whole number of up to 11 digits is shown as it was written.
_NUMBER_OR_TIME = r"(?!(0|[1-9]\d{0,10})$)\s*\.?\d[\d\s.,:/%e+-]*"
_MONTH = (
    "(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    "|oct(ober)?|nov(ember)?|dec(ember)?)"
)
# Gene names such as SEPT2 and MARCH1 are the known victims.
_DATE = rf"{_MONTH}[ /-]?\d{{1,4}}|\d{{1,2}}[ /-]?{_MONTH}([ /-]?\d{{2,4}})?"
_NOT_KEPT_AS_TEXT = re.compile(
    rf"\s*{_FORMULA}|{_NUMBER_OR_TIME}|{_DATE}|true|false", re.DOTALL | re.IGNORECASE
)


class Names(tuple[Name, ...]):
    """Distinct node names in row order. A name is never taken for a position.

    Attributes:
        labels: A second name for each node, such as the title of an ontology's term, or None if
            no node has one. Labels may repeat, and a node that has none has "".
        sides: In a bipartite graph, whether each node is on the second side. Otherwise None.
    """

    sides: NDArray[np.bool_] | None = None
    labels: tuple[str, ...] | None = None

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

    def labelled(self, labels: Iterable[str | None] | None) -> Self:
        """The same names, with these labels in row order."""
        if labels is None:
            return self
        texts = tuple("" if label is None else str(label) for label in labels)
        if len(texts) != len(self):
            raise InputError(f"{len(self):,} nodes have {len(texts):,} labels: give one for each")
        result = copy.copy(self)
        result.labels = texts if any(texts) else None
        return result

    def only(self, kept: NDArray[np.bool_]) -> Self:
        """The names where the mask is true, with their labels and sides."""
        names = type(self)(compress(self, kept)).labelled(
            self.labels and compress(self.labels, kept)
        )
        return names.sided(None if self.sides is None else self.sides[kept])

    def label(self, row: int) -> str | None:
        return (self.labels[row] or None) if self.labels else None

    def shown(self, row: int) -> str:
        """A node's name for people to read, with its label if it has one."""
        return with_label(self[row], self.label(row))

    @cached_property
    def _rows(self) -> dict[Name, int]:
        # A shell or a file can only spell the node 7 as "7", so its text finds it too,
        # unless another node has exactly that name.
        rows: dict[Name, int] = {
            str(name): row for row, name in enumerate(self) if not isinstance(name, str)
        }
        rows.update((name, row) for row, name in enumerate(self))
        return rows

    @cached_property
    def _rows_by_label(self) -> dict[str, list[int]]:
        rows: dict[str, list[int]] = {}
        for row, label in enumerate(self.labels or ()):
            if label:
                rows.setdefault(label, []).append(row)
        return rows

    def find(self, name: Name) -> int | None:
        """The row of the node with this name, or else with this label. None if there is none."""
        try:
            return self._rows[name]
        except (KeyError, TypeError):
            # And the other way round: a model that came from a file knows the node 7 as "7".
            if isinstance(name, int | np.integer):
                return self._rows.get(str(name))
        rows = self._rows_by_label.get(name, []) if isinstance(name, str) else []
        if len(rows) > 1:
            some = ", ".join(repr(self[row]) for row in rows[:5])
            raise InputError(f"{len(rows):,} nodes have the label {name!r}: name one, as {some}")
        return rows[0] if rows else None

    def row(self, name: Name) -> int:
        if (row := self.find(name)) is None:
            raise InputError(f"unknown node {name!r}: {self._hint(name)}")
        return row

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
        most = _MOST_NAMES_SEARCHED_FOR_HINTS
        texts = {str(known): known for known in (*(self.labels or ())[:most], *self[:most])}
        close = difflib.get_close_matches(str(name), texts)
        if close:
            return f"did you mean {' or '.join(repr(texts[text]) for text in close)}?"
        return f"names look like {', '.join(map(repr, self[:3]))}"


def with_label(name: Name, label: str | None) -> str:
    return f"{name} ({label})" if label and label != name else str(name)


def kept_as_text(name: str) -> str:
    """The name, after an apostrophe if a spreadsheet would run it or rewrite it."""
    return f"'{name}" if _NOT_KEPT_AS_TEXT.fullmatch(name) else name


def name_in_cell(cell: str) -> str:
    """Undo `kept_as_text`."""
    return cell[1:] if kept_as_text(cell[1:]) == cell else cell
