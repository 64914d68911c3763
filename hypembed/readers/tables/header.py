"""A table's first rows: its title, its header, and the sample that shows what each column holds."""

import re
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile

from hypembed.readers.base import Question, Reading
from hypembed.readers.tables.numbers import MISSING, is_number
from hypembed.readers.tables.text import Row, Table, line_error, shortened

ROWS_INSPECTED = 30
_ROWS_SEARCHED = 10
_CELLS_SAMPLED = 60_000
# What pandas, R and spreadsheets call a column that has no title.
_NO_TITLE = re.compile(r"(V|X|col(umn)?[ _]?|Unnamed: )?\d*", re.IGNORECASE)


@dataclass(frozen=True)
class Opening:
    """The rows of a title, the columns' titles if there is a header, and the first rows of data."""

    skipped: list[Row]
    titles: list[str] | None
    rows: list[Row]


@dataclass(frozen=True)
class HeaderRule:
    """A header is a row of known titles, or of words above numbers, or with an empty first cell.

    Attributes:
        is_known: Whether a row holds titles that this kind of table is known to have.
        name_columns: How many columns of names open a row, before its values.
        nodes: The nodes that the rows are about, if another file has named them. A row that opens
            with one is data, and a row of other words above it is a header.
    """

    is_known: Callable[[list[str]], bool]
    name_columns: int = 1
    nodes: Container[str] = ()

    def read(self, table: Table, header: bool | None = None) -> Opening:
        """The table's opening. `header` says whether it has one, if the user has said so."""
        if header is not False and (opening := self._commented(table, bool(header))):
            return opening
        rows = list(islice(table.rows(), ROWS_INSPECTED))
        if header is not False and _has_quoted_row_names(table, rows):
            return Opening([], ["", *rows[0][1]], rows[1:])
        return self.split(table.name, rows, header, spaced=table.separator == " ")

    def split(
        self, name: str, rows: list[Row], header: bool | None = None, *, spaced: bool = False
    ) -> Opening:
        """The opening of these first rows, whose fields lie between white space if `spaced`."""
        start = _title_length([fields for _, fields in rows], spaced)
        position = None if header is False else self._known(name, rows, bool(header))
        if position is None and header is not False and rows:
            position = start if header else self._unknown([fields for _, fields in rows], start)
        if position is None:
            return Opening(rows[:start], None, rows[start:])
        below = rows[position + 1 :]
        return Opening(rows[:position], self._with_row_names(rows[position][1], below), below)

    def _commented(self, table: Table, expected: bool) -> Opening | None:
        """A header that opens with `#`, as those of STRING and BioGRID do."""
        marked = table.marked_row() if expected or table.guesses_comments else None
        if marked is None:
            return None
        number, titles = marked
        rows = list(islice(table.rows(number + 1), ROWS_INSPECTED))
        below = [fields for _, fields in rows]
        if not below or len(titles) != max(map(len, below)) or self.is_known(below[0]):
            return None
        if table.line(number).lstrip()[1].isspace():
            # This may be prose. It is relied on only where the columns need titles.
            found = len(titles) > 3 and self.is_known(titles[:2])
        else:
            found = self.is_known(titles) or self._fits_above(titles, below)
            found = (found or len(titles) > 3) and not self._fits_above(below[0], below[1:])
        return Opening([], titles, rows) if found else None

    def _known(self, name: str, rows: list[Row], expected: bool) -> int | None:
        searched = takewhile(lambda row: row[1][0] not in self.nodes, rows[:_ROWS_SEARCHED])
        for position, (number, fields) in enumerate(searched):
            if len(fields) < 2 or not self.is_known(fields):
                continue
            # Rows of another width above a header are its title. Several of its width may be data.
            if expected or sum(len(above) == len(fields) for _, above in rows[:position]) < 2:
                return position
            raise line_error(
                name,
                number,
                "this looks like a header, but rows stand above it: put '# ' before them, or pass "
                "`header=False` if all rows are edges",
            )
        return None

    def _unknown(self, rows: list[list[str]], start: int) -> int | None:
        """The row that could be a header, above the data. Known nodes tell a title from it too."""
        found = None
        for position, fields in enumerate(rows[start:_ROWS_SEARCHED], start):
            below = rows[position + 1 :]
            if self._fits_above(fields, below):
                found = position
                if not self.nodes:
                    break
            elif found is not None or not below or len(fields) >= len(below[-1]):
                break
        return found

    def _fits_above(self, fields: list[str], below: list[list[str]]) -> bool:
        names = self.name_columns
        if not below or len(fields) < 2 or fields[0] in self.nodes:
            return False
        # A data frame's index is saved as a first column with no title.
        if not fields[0] and len(fields) > names and below[0][0]:
            return True
        numbered = all(is_number(name) for row in below for name in row[:names])
        if is_counting(fields):
            return not numbered
        if any(map(_is_value, fields)):
            return False
        if self.nodes and all(fields[-1] != row[-1] for row in below):
            return True
        columns = range(names, len(fields))
        tops = (next((row[at] for row in below if row[at:] and row[at]), "") for at in columns)
        return numbered or any(_is_value(top) and top not in MISSING for top in tops)

    def _with_row_names(self, titles: list[str], rows: list[Row]) -> list[str]:
        """R writes no title over the rows' names."""
        if not rows or any(len(fields) > len(titles) + 1 for _, fields in rows):
            return titles
        longer = [fields for _, fields in rows if len(fields) > len(titles)]
        firsts = [fields[0] for _, fields in rows]
        if self.name_columns == 1:
            shifted = bool(longer) and not self.is_known(titles[:1])
        elif firsts == [str(place) for place in range(1, len(rows) + 1)]:
            # A number at the end could as well be a weight that has no title.
            shifted = len(longer) == len(rows) and not all(is_number(row[-1]) for row in longer)
        else:
            shifted = len(longer) == len(rows) and firsts == titles[: len(rows)]
        return ["", *titles] if shifted else titles


def is_counting(fields: list[str], first: int = 0) -> bool:
    """Whether a row is 0, 1 and so on, as pandas titles the columns that have no names."""
    return len(fields) > 1 and fields == [str(first + step) for step in range(len(fields))]


def _is_value(field: str) -> bool:
    return is_number(field) or field.lower() in ("true", "false") or field in MISSING - {""}


def _title_length(rows: list[list[str]], spaced: bool) -> int:
    """How many rows lie above the table: lone fields or, among spaces, any other count of words."""
    widths = list(map(len, rows))
    if spaced and widths and widths[-1] > 1:
        start = widths.index(widths[-1])
        if start < min(_ROWS_SEARCHED, len(rows) - 1) and set(widths[start:]) == {widths[-1]}:
            return start
    return next((start for start, width in enumerate(widths[:_ROWS_SEARCHED]) if width > 1), 0)


def _has_quoted_row_names(table: Table, rows: list[Row]) -> bool:
    """R's `write.table` quotes its titles, and its row names, for which there is no title."""
    if len(rows) < 2 or len(rows[0][1]) < 2:
        return False
    names = {fields[0] for _, fields in rows[1:] if len(fields) == len(rows[0][1]) + 1}
    if len(names) < len(rows) - 1 or not all(map(str.isdecimal, names)):
        return False
    # Quotes round both ends would be those of an edge list that quotes every name.
    ends_quoted = any(
        table.line(number).count('"') > 2 and is_number(fields[-1]) and fields[1].isdecimal()
        for number, fields in rows[1:]
    )
    return not ends_quoted and all(table.line(number).startswith('"') for number, _ in rows)


class FirstRows:
    """The titles, if there are any, and the first rows.

    Attributes:
        is_titled: Whether there are titles that say more than the columns' numbers.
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
        self.first = 1 if titles and len(titles) > 2 and titles[0] in ("", "Unnamed: 0") else 0
        self.is_titled = not all(map(_NO_TITLE.fullmatch, titles or []))
        self._names: dict[int, set[str]] = {}

    def title(self, column: int) -> str:
        return self.titles[column] if self.titles and column < self.width else ""

    def called(self, column: int) -> str:
        """What `columns` calls a column: its title if that is a word, or else its number."""
        title = self.title(column)
        is_word = not title.isdecimal() and re.fullmatch(r"[^,`]+", title.strip())
        return title if is_word and (self.titles or []).count(title) == 1 else str(column + 1)

    def cells(self, column: int) -> list[str]:
        return [fields[column] if column < len(fields) else "" for fields in self.rows]

    def names(self, column: int) -> set[str]:
        """A column's distinct values. pandas writes 7 as 7.0 in a column that has a gap."""
        if column not in self._names:
            self._names[column] = {one.removesuffix(".0") for one in self.cells(column)} - MISSING
        return self._names[column]

    def share_names(self, first: int, second: int) -> bool:
        return not self.names(first).isdisjoint(self.names(second))

    def overlap(self, first: int, second: int) -> float:
        """The share of two columns' names that occur in both."""
        ones, others = self.names(first), self.names(second)
        return len(ones & others) / max(len(ones | others), 1)

    def is_unique(self, column: int) -> bool:
        return len(self.names(column)) == len(self.rows)

    def is_numeric(self, column: int) -> bool:
        return bool(self.names(column)) and all(map(is_number, self.names(column)))

    def is_text(self, column: int) -> bool:
        return bool(self.names(column)) and not any(map(is_number, self.names(column)))

    @cached_property
    def shown(self) -> str:
        rows = [*([self.titles] if self.titles else []), *self.rows][:3]
        return ", ".join(
            f"[{', '.join(map(shortened, fields[:6]))}{', ...' if len(fields) > 6 else ''}]"
            for fields in rows
        )

    def question(self, problem: str, *readings: Reading) -> Question:
        return Question(f"{self.name}: {problem}. The first rows are {self.shown}", *readings)

    def header_question(self, sign: str) -> Question:
        return self.question(
            f"cannot tell whether the first row is a header, as {sign}",
            Reading("it is a header", header=True),
            Reading("it is no header", header=False),
        )
