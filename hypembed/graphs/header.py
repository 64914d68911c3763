"""Which row of an edge list is its header, and which columns hold what."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from hypembed.errors import InputError, warn
from hypembed.files import PathLike
from hypembed.graphs.text import Row, line_error

_HEAD_TITLES = {"child", "source", "src", "from", "head", "start", "origin", "descendant"}
_HEAD_TITLES |= {"hyponym", "node1", "id1", "vertex1", "nodea"}
_TAIL_TITLES = {"parent", "target", "dst", "dest", "to", "tail", "end", "destination", "ancestor"}
_TAIL_TITLES |= {"hypernym", "node2", "id2", "vertex2", "nodeb"}
_WEIGHT_TITLES: tuple[str, ...] = (
    "weight",
    "strength",
    "length",
    "distance",
    "count",
    "value",
    "weights",
    "w",
)
_WEIGHT_TITLES += ("score", "similarity", "frequency")
_BOOKKEEPING_TITLES = {"id", "edge", "index", "key", "label", "type", "relation", "row"}
_BOOKKEEPING_TITLES |= {"date", "time", "timestamp", "year"}
_ROWS_SEARCHED_FOR_HEADER = 10
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|[+-]?inf(inity)?|nan", re.IGNORECASE)


@dataclass(frozen=True)
class Columns:
    """The position of each column that is used, and how many there are if that is known."""

    count: int | None
    head: int = 0
    tail: int = 1
    weight: int | None = None
    is_hierarchy: bool = False  # whether the tail is a parent, which a root leaves empty


def is_number(field: str) -> bool:
    return _NUMBER.fullmatch(field) is not None


def take_header(
    path: PathLike, rows: Iterator[Row], header: bool | None, weighted: bool
) -> tuple[list[str] | None, list[Row]]:
    """The header's fields, if there is one, and the first few rows after it."""
    opening = list(islice(rows, 2 * _ROWS_SEARCHED_FOR_HEADER))
    if header is False or not opening:
        return None, opening
    for position, (number, fields) in enumerate(opening[:_ROWS_SEARCHED_FOR_HEADER]):
        if named_ends(fields) is None:
            continue
        # Rows of another width above a header are its title. Rows of its width may be edges.
        if header or all(len(above) != len(fields) for _, above in opening[:position]):
            return fields, opening[position + 1 :]
        raise line_error(
            path,
            number,
            "this looks like a header, but rows stand above it: pass --header to skip them, "
            "or --no-header if all are edges",
        )
    first, rest = opening[0][1], opening[1:]
    if header or _has_title_for_weight(first, rest, weighted):
        return first, rest
    _refuse_unknown_header(path, opening)
    return None, opening


def _has_title_for_weight(first: list[str], rest: list[Row], weighted: bool) -> bool:
    if len(first) < 3 or is_number(first[2]) or first[2].startswith("{"):  # networkx's attributes
        return False
    numbers_below = bool(rest) and len(rest[0][1]) > 2 and is_number(rest[0][1][2])
    return numbers_below or (weighted and plain_title(first[2]) in _WEIGHT_TITLES)


def _refuse_unknown_header(path: PathLike, opening: list[Row]) -> None:
    """Two words above nothing but numbers are more likely titles than an edge; do not guess."""
    (number, first), rest = opening[0], opening[1:]
    ends = [field for _, fields in rest for field in fields[:2]]
    words = len(first) > 1 and not any(map(is_number, first[:2]))
    if words and ends and all(map(is_number, ends)):
        raise line_error(
            path,
            number,
            f"{first[0]!r} and {first[1]!r} stand above numbered nodes: pass --header if they "
            "are a title or column names, or --no-header if they are an edge",
        )


def plain_title(field: str) -> str:
    """A column's title, so that `Source_ID`, `FromNodeId` and `source` compare equal."""
    letters = re.sub(r"[\W_]", "", field.lower())
    return re.sub(r"(?<=[a-z]{2})(nodeid|node|name|id)$", "", letters)


def named_ends(fields: list[str]) -> tuple[int, int] | None:
    """The two columns whose titles name an edge's head and its tail."""
    titles = [plain_title(field) for field in fields]
    head = next((column for column, title in enumerate(titles) if title in _HEAD_TITLES), None)
    tail = next((column for column, title in enumerate(titles) if title in _TAIL_TITLES), None)
    return None if head is None or tail is None else (head, tail)


def columns_by_title(
    path: PathLike, fields: list[str], opening: list[Row], weighted: bool
) -> Columns:
    titles = [plain_title(field) for field in fields]
    # A data frame's index is saved as a first column with no title.
    first = 1 if len(fields) > 2 and not fields[0] else 0
    head, tail = named_ends(fields) or _ends_by_position(path, fields, first)
    others = [column for column in range(first, len(fields)) if column not in (head, tail)]
    weight = _weight_column(path, fields, others, opening[0][1]) if weighted else None
    is_hierarchy = titles[tail : tail + 1] == ["parent"]
    return Columns(max(len(fields), 2), head, tail, weight, is_hierarchy)


def _ends_by_position(path: PathLike, fields: list[str], first: int) -> tuple[int, int]:
    """The first two columns, unless a title suggests that others hold the nodes."""
    titles = [plain_title(field) for field in fields[first:]]
    later_end = not (_HEAD_TITLES | _TAIL_TITLES).isdisjoint(titles[2:])
    if later_end or (len(titles) > 2 and titles[0] in _BOOKKEEPING_TITLES):
        raise InputError(
            f"{path}: cannot tell which of the columns {fields[:8]} hold an edge's two ends: "
            "name them, as in --columns HEAD,TAIL"
        )
    return first, first + 1


def _weight_column(
    path: PathLike, fields: list[str], others: list[int], sample: list[str]
) -> int | None:
    for title in _WEIGHT_TITLES:
        for column in others:
            if plain_title(fields[column]) == title:
                return column
    numeric = [column for column in others if column < len(sample) and is_number(sample[column])]
    if not numeric:
        return None
    remedy = "to choose, pass --columns HEAD,TAIL,WEIGHT or --weights ignore"
    if others == [len(fields) - 1] and plain_title(fields[-1]) not in _BOOKKEEPING_TITLES:
        warn(f"{path}: the column {fields[-1]!r} was taken as the weight; {remedy}")
        return others[0]
    unused = ", ".join(repr(fields[column]) for column in numeric)
    warn(f"{path}: no weight was taken from {unused}; {remedy}")
    return None


def columns_by_position(path: PathLike, opening: list[Row], weighted: bool) -> Columns:
    widths = [len(fields) for _, fields in opening]
    count = max(max(widths, key=widths.count), 2)
    number, sample = opening[widths.index(count) if count in widths else 0]
    if count > 3 and weighted:
        raise line_error(
            path,
            number,
            f"{count} fields and no header to tell them apart: say which to read, as in "
            "--columns 1,2 or, with a weight, --columns 1,2,4",
        )
    if count > 2 and not weighted and not is_number(sample[2]):
        warn(f"{path}: of {sample[:6]}, the first two were read; to choose, pass --columns 1,3")
    return Columns(count, weight=2 if weighted and count == 3 else None)


def chosen_columns(
    path: PathLike, chosen: Sequence[str], titles: list[str] | None, weighted: bool
) -> Columns:
    """The columns that the user names, by title or by number from 1."""
    known = [title.lower() for title in titles or []]
    positions = []
    for name in chosen:
        if name.lower() in known:
            positions.append(known.index(name.lower()))
        elif name.isdecimal() and int(name) > 0:
            positions.append(int(name) - 1)
        else:
            raise InputError(f"{path} has no column {name!r}: use a title, or a number from 1")
    if not 2 <= len(set(positions)) == len(positions) <= 3:
        raise InputError("name two different columns, HEAD,TAIL, or three, HEAD,TAIL,WEIGHT")
    weight = positions[2] if weighted and len(positions) == 3 else None
    is_hierarchy = [plain_title(title) for title in known[positions[1] :][:1]] == ["parent"]
    count = len(titles) if titles else None
    return Columns(count, positions[0], positions[1], weight, is_hierarchy)
