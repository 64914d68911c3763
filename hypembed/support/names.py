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
_MOST_MATCHES_LISTED = 10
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
        synonyms: For each node, the other texts that it goes by, or None if no node has any.
        sides: In a bipartite graph, whether each node is on the second side. Otherwise None.
    """

    sides: NDArray[np.bool_] | None = None
    labels: tuple[str, ...] | None = None
    synonyms: tuple[tuple[str, ...], ...] | None = None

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

    def with_synonyms(self, synonyms: Iterable[Iterable[str]] | None) -> Self:
        """The same names, with these synonyms in row order."""
        if synonyms is None:
            return self
        groups = tuple(tuple(dict.fromkeys(filter(None, map(str, own)))) for own in synonyms)
        if len(groups) != len(self):
            raise InputError(
                f"{len(self):,} nodes have {len(groups):,} lists of synonyms: give one for each"
            )
        result = copy.copy(self)
        result.synonyms = groups if any(groups) else None
        return result

    def with_synonyms_of(self, *others: "Names") -> Self:
        """The same names, each with the synonyms that it has in the last of these to give any."""
        known = {
            name: own
            for names in others
            for name, own in zip(names, names.synonyms or (), strict=False)
            if own
        }
        return self.with_synonyms(known.get(name, ()) for name in self) if known else self

    def only(self, kept: NDArray[np.bool_]) -> Self:
        """The names where the mask is true, with their labels, synonyms and sides."""
        names = type(self)(compress(self, kept)).labelled(
            self.labels and compress(self.labels, kept)
        )
        names = names.with_synonyms(self.synonyms and compress(self.synonyms, kept))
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
        return _rows_by_text((label,) for label in self.labels or ())

    @cached_property
    def _rows_by_synonym(self) -> dict[str, list[int]]:
        return _rows_by_text(self.synonyms or ())

    @cached_property
    def _rows_by_folded_title(self) -> dict[str, list[int]]:
        titles = zip(map(str, self), self.labels or [""] * len(self), strict=True)
        return _rows_by_text(map(folded, own) for own in titles)

    @cached_property
    def _rows_by_folded_synonym(self) -> dict[str, list[int]]:
        return _rows_by_text(map(folded, own) for own in self.synonyms or ())

    def find_name(self, name: Name) -> int | None:
        """The row of the node with this very name, for matching one graph's nodes to another's."""
        try:
            return self._rows[name]
        except (KeyError, TypeError):
            # And the other way round: a model that came from a file knows the node 7 as "7".
            return self._rows.get(str(name)) if isinstance(name, int | np.integer) else None

    def find_nodes(self, others: "Names") -> Integers:
        """The row of each of another graph's nodes, or -1.

        A node may go by its exact label. A synonym or another letter case could be a new node,
        and does not count.
        """
        rows = np.full(len(others), -1, dtype=np.int64)
        for place, name in enumerate(others):
            row = self.find_name(name)
            if row is None and isinstance(name, str) and name in self._rows_by_label:
                row = self.find(name) if others.labels is None else self._swapped(others, place)
            if row is not None:
                rows[place] = row
        return rows

    def _swapped(self, others: "Names", place: int) -> int | None:
        """The row whose name is that node's label, and whose label is that node's name."""
        for row in self._rows_by_label[str(others[place])]:
            # A label that repeats gets a number when it becomes a name.
            if str(self[row]).partition("~")[0] == others.label(place):
                return row
        return None

    def rows_of_nodes(self, others: "Names") -> Integers:
        """`find_nodes`, for a graph whose nodes must all be here."""
        if others is self:
            return np.arange(len(self))
        rows = self.find_nodes(others)
        if (rows < 0).any():
            name = others[int(rows.argmin())]
            raise InputError(f"unknown node {name!r}: {self._hint(name)}")
        return rows

    def matches(self, name: Name) -> list[int]:
        """The rows with this name, or else this label, or else this synonym.

        If there are none, letter case is ignored, but only among names with labels or synonyms.
        """
        if (row := self.find_name(name)) is not None:
            return [row]
        if not (isinstance(name, str) and (self.labels or self.synonyms)):
            return []
        return (
            self._rows_by_label.get(name)
            or self._rows_by_synonym.get(name)
            or self._rows_by_folded_title.get(folded(name))
            or self._rows_by_folded_synonym.get(folded(name), [])
        )

    def find(self, name: Name) -> int | None:
        """The one row that `matches` gives, or None if there is none."""
        if len(rows := self.matches(name)) > 1:
            some = ", ".join(map(self.shown, rows[:_MOST_MATCHES_LISTED]))
            raise InputError(
                f"{len(rows):,} nodes have the label or synonym {name!r}: name one, as {some}"
            )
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


def folded(text: str) -> str:
    """The text without regard to letter case or spacing."""
    return " ".join(text.casefold().split())


def _rows_by_text(texts_of_rows: Iterable[Iterable[str]]) -> dict[str, list[int]]:
    rows: dict[str, list[int]] = {}
    for row, texts in enumerate(texts_of_rows):
        for text in set(filter(None, texts)):
            rows.setdefault(text, []).append(row)
    return rows


def with_label(name: Name, label: str | None) -> str:
    return f"{name} ({label})" if label and label != name else str(name)


def kept_as_text(name: str) -> str:
    """The name, after an apostrophe if a spreadsheet would run it or rewrite it."""
    return f"'{name}" if _NOT_KEPT_AS_TEXT.fullmatch(name) else name


def name_in_cell(cell: str) -> str:
    """Undo `kept_as_text`."""
    return cell[1:] if kept_as_text(cell[1:]) == cell else cell
