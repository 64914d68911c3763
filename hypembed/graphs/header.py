"""Which of an edge list's first rows are its title and its header."""

from dataclasses import dataclass
from itertools import islice

from hypembed.graphs.columns import WEIGHT_TITLES, names_ends, plain_title
from hypembed.graphs.text import Row, Table, line_error, shortened
from hypembed.graphs.weights import is_number
from hypembed.support.errors import InputError

_ROWS_SEARCHED = 10


@dataclass(frozen=True)
class Opening:
    """The rows of a title, the columns' titles if there is a header, and the first few edges."""

    skipped: list[Row]
    titles: list[str] | None
    rows: list[Row]


def read_opening(table: Table, header: bool | None, weighted: bool) -> Opening:
    rows = list(islice(table.rows(), 3 * _ROWS_SEARCHED))
    if header is not False and _has_quoted_row_names(table, rows):
        return Opening([], ["", *rows[0][1]], rows[1:])
    known = None if header is False else _known_header(table.name, rows, bool(header))
    start = _title_length(rows, table.separator) if known is None else known
    skipped, rows = rows[:start], rows[start:]
    if header is None:
        header = known is not None or (bool(rows) and _is_header(table.name, rows, weighted))
    if len(rows) <= header:
        raise InputError(f"{table.name} holds no edge: each line needs two node names")
    if not header:
        return Opening(skipped, None, rows)
    return Opening(skipped, _with_row_names(rows[0][1], rows[1:]), rows[1:])


def is_counting(fields: list[str]) -> bool:
    """Whether a row is 0, 1 and so on, as pandas titles the columns that have no names."""
    return len(fields) > 1 and fields == [str(column) for column in range(len(fields))]


def _known_header(name: str, rows: list[Row], expected: bool) -> int | None:
    """The position of the row whose titles name an edge's two ends."""
    for position, (number, fields) in enumerate(rows[:_ROWS_SEARCHED]):
        if not names_ends(fields):
            continue
        # Rows of another width above a header are its title. Several of its width may be edges.
        if expected or sum(len(above) == len(fields) for _, above in rows[:position]) < 2:
            return position
        raise line_error(
            name,
            number,
            "this looks like a header, but rows stand above it: pass --header to skip them, "
            "or --no-header if all are edges",
        )
    return None


def _title_length(rows: list[Row], separator: str) -> int:
    """How many rows lie above the table: lone fields or, among spaces, any other count of words."""
    widths = [len(fields) for _, fields in rows]
    if separator == " ":
        for start in range(min(_ROWS_SEARCHED, len(rows) - 1)):
            if widths[-1] > 1 and set(widths[start:]) == {widths[-1]}:
                if widths[-1] not in widths[:start]:
                    return start
                break
    return next((start for start, width in enumerate(widths[:_ROWS_SEARCHED]) if width > 1), 0)


def _is_header(name: str, rows: list[Row], weighted: bool) -> bool:
    """Whether a first row without known titles is a header all the same."""
    (number, first), below = rows[0], [fields for _, fields in rows[1:]]
    # A data frame's index is saved as a first column with no title.
    if len(first) > 2 and (not first[0] or _has_title_for_weight(first, below, weighted)):
        return True
    numbered = [is_number(field) for fields in below for field in fields[:2]]
    if is_counting(first):
        return bool(numbered) and not (all(numbered[::2]) and all(numbered[1::2]))
    if len(first) > 1 and not any(map(is_number, first[:2])) and numbered and all(numbered):
        raise line_error(
            name,
            number,
            f"{shortened(first[0])} and {shortened(first[1])} stand above numbered nodes: pass "
            "--header if they are a title or column names, or --no-header if they are an edge",
        )
    return False


def _has_title_for_weight(first: list[str], below: list[list[str]], weighted: bool) -> bool:
    # Numbered ends make the row an edge whose weight is missing, however that is spelt.
    if is_number(first[2]) or any(map(is_number, first[:2])):
        return False
    numbers_below = bool(below) and len(below[0]) > 2 and is_number(below[0][2])
    return numbers_below or (weighted and plain_title(first[2]) in WEIGHT_TITLES)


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


def _with_row_names(titles: list[str], rows: list[Row]) -> list[str]:
    """Without quotes, R's row names show only by counting the rows."""
    numbered = all(
        len(fields) == len(titles) + 1 and fields[0] == str(place)
        for place, (_, fields) in enumerate(rows, start=1)
    )
    # A number at the end could as well be a weight that has no title.
    shifted = numbered and not all(is_number(fields[-1]) for _, fields in rows)
    return ["", *titles] if shifted else titles
