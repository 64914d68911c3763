"""A table's first rows, from which the meaning of its columns is told."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from hypembed.readers.tables.header import ROWS_INSPECTED
from hypembed.readers.tables.numbers import MISSING, is_number
from hypembed.readers.tables.text import Row, shortened
from hypembed.support.errors import InputError

NO_PARENT = MISSING | {"-1", "-1.0", "-", "none"}
_CELLS_SAMPLED = 60_000


class FirstRows:
    """The titles, if there are any, and the first rows.

    Attributes:
        complete: Whether these are all of the table's rows.
        width: The number of titles, or else the commonest number of fields.
        first: The first column of content. A data frame's index, which has no title, precedes it.
    """

    def __init__(self, name: str, titles: list[str] | None, rows: Iterator[Row]) -> None:
        self.name, self.titles = name, titles
        self.rows = [fields for _, fields in islice(rows, ROWS_INSPECTED)]
        widths = list(map(len, self.rows))
        self.width = len(titles) if titles else max([2, max(widths, key=widths.count, default=0)])
        self.rows += [fields for _, fields in islice(rows, _CELLS_SAMPLED // self.width)]
        self.complete = next(rows, None) is None
        self.first = 1 if titles and len(titles) > 2 and not titles[0] else 0
        self._names: dict[int, set[str]] = {}

    def title(self, column: int) -> str:
        return self.titles[column] if self.titles else ""

    def called(self, column: int) -> str:
        """What `--columns` calls a column: its title if that is a word, or else its number."""
        title = self.title(column)
        return title if title and not title.isdecimal() else str(column + 1)

    def cells(self, column: int) -> list[str]:
        return [fields[column] if column < len(fields) else "" for fields in self.rows]

    def names(self, column: int) -> set[str]:
        """A column's distinct values. pandas writes 7 as 7.0 in a column that has a gap."""
        if column not in self._names:
            self._names[column] = {one.removesuffix(".0") for one in self.cells(column)} - MISSING
        return self._names[column]

    def share_names(self, first: int, second: int) -> bool:
        return not self.names(first).isdisjoint(self.names(second))

    def is_numeric(self, column: int) -> bool:
        return bool(self.names(column)) and all(map(is_number, self.names(column)))

    def is_text(self, column: int) -> bool:
        return bool(self.names(column)) and not any(map(is_number, self.names(column)))

    @cached_property
    def shown(self) -> str:
        rows = [*([self.titles] if self.titles else []), *self.rows][:3]
        return ", ".join(
            f"[{', '.join(map(shortened, fields[:6]))}{', ...' * (len(fields) > 6)}]"
            for fields in rows
        )

    def question(self) -> InputError:
        """The error for a table whose titles and content do not settle its columns."""
        remedy = "pass --columns HEAD,TAIL or HEAD,TAIL,WEIGHT, by title or by number from 1"
        if self.width > 2 and all(map(self.is_numeric, range(1, min(self.width, 20)))):
            remedy = (
                f"if each row is an edge, {remedy}, and --bipartite if the ends number different "
                "things; if this is a matrix, --format matrix"
            )
        if sum(map(self.is_numeric, range(min(self.width, 20)))) > 1:
            remedy += "; if each row holds a node's features, --neighbors K"
        if self.titles is None and len({len(fields) for fields in self.rows}) > 2:
            remedy += "; if each row is a node and its neighbours, --format adjacency-list"
        return InputError(
            f"{self.name}: cannot tell which of the columns hold an edge's two ends. "
            f"The first rows are {self.shown}: {remedy}"
        )
