"""Which row of an edge list is its header, and which columns hold what."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import islice

from hypembed.errors import InputError, warn
from hypembed.files import PathLike
from hypembed.graphs.graph import Graph
from hypembed.graphs.text import Row, line_error

_HEAD_TITLES = {"child", "source", "src", "from", "head", "start", "origin", "descendant"}
_HEAD_TITLES |= {"hyponym", "node1", "id1", "vertex1", "nodea"}
_TAIL_TITLES = {"parent", "target", "dst", "dest", "to", "tail", "end", "destination", "ancestor"}
_TAIL_TITLES |= {"hypernym", "node2", "id2", "vertex2", "nodeb"}
_WEIGHT_TITLES = ("weight", "strength", "length", "distance", "count", "value", "weights", "w")
_ROWS_SEARCHED_FOR_HEADER = 10
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|[+-]?inf(inity)?|nan", re.IGNORECASE)


@dataclass(frozen=True)
class Columns:
    """The position of each column that is used, and how many there are in all."""

    count: int
    head: int = 0
    tail: int = 1
    weight: int | None = None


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
        if _named_ends(fields) is None:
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
    if len(first) < 3 or is_number(first[2]):
        return False
    numbers_below = bool(rest) and len(rest[0][1]) > 2 and is_number(rest[0][1][2])
    return numbers_below or (weighted and _title(first[2]) in _WEIGHT_TITLES)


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


def _title(field: str) -> str:
    """A column's title, so that `Source_ID`, `FromNodeId` and `source` compare equal."""
    letters = re.sub(r"[\W_]", "", field.lower())
    return re.sub(r"(?<=[a-z]{2})(nodeid|node|name|id)$", "", letters)


def _named_ends(fields: list[str]) -> tuple[int, int] | None:
    """The two columns whose titles name an edge's head and its tail."""
    titles = [_title(field) for field in fields]
    head = next((column for column, title in enumerate(titles) if title in _HEAD_TITLES), None)
    tail = next((column for column, title in enumerate(titles) if title in _TAIL_TITLES), None)
    return None if head is None or tail is None else (head, tail)


def columns_by_title(
    path: PathLike, fields: list[str], opening: list[Row], weighted: bool
) -> Columns:
    # A data frame's index is saved as a first column with no title.
    first = 1 if len(fields) > 2 and not fields[0] else 0
    head, tail = _named_ends(fields) or (first, first + 1)
    titles = [_title(field) for field in fields]
    others = [column for column in range(first, len(fields)) if column not in (head, tail)]
    if not weighted:
        return Columns(max(len(fields), 2), head, tail)
    named = (column for title in _WEIGHT_TITLES for column in others if titles[column] == title)
    weight = next(named, None)
    sample = opening[0][1]
    numeric = [column for column in others if column < len(sample) and is_number(sample[column])]
    if weight is None and numeric:
        if others == [max(head, tail) + 1] and not _is_bookkeeping(titles[others[0]]):
            weight = others[0]
        else:
            unused = ", ".join(repr(fields[column]) for column in numeric)
            warn(f"{path}: no weight was taken from {unused}; title a column 'weight' to use it")
    return Columns(max(len(fields), 2), head, tail, weight)


def _is_bookkeeping(title: str) -> bool:
    return title in {"id", "edge", "index", "key", "label", "type", "time", "timestamp", "year"}


def columns_by_position(path: PathLike, opening: list[Row], weighted: bool) -> Columns:
    widths = [len(fields) for _, fields in opening]
    count = max(max(widths, key=widths.count), 2)
    if count > 3 and weighted:
        raise line_error(
            path,
            opening[widths.index(count)][0],
            f"{count} fields and no header to tell them apart: add a header such as "
            "source,target,weight, or pass --weights ignore to read the first two",
        )
    return Columns(count, weight=2 if weighted and count == 3 else None)


def doubt_first_edge(path: PathLike, number: int, graph: Graph) -> None:
    """Titles that were read as an edge show up as the only edge that touches no other."""
    alone = (graph.degrees[graph.heads] == 1) & (graph.degrees[graph.tails] == 1)
    ends = {*graph.heads[alone][:3].tolist(), *graph.tails[alone][:3].tolist()}
    if ends == {0, 1} and graph.edge_count > 2:
        warn(
            f"{path}, line {number}: {graph.names[0]!r} and {graph.names[1]!r} were read as an "
            "edge but occur nowhere else: pass --header if they are titles, or else --no-header"
        )


def doubt_header(path: PathLike, titles: list[str], ends: list[str], nodes: Container[str]) -> None:
    """An edge that was read as titles shows up by naming a node."""
    named = [title for title in ends if title in nodes]
    if not named:
        return
    doubt = f"{path}: the row {titles[:6]} looks like a header, but {named[0]!r} is also a node"
    if _named_ends(titles) is None:
        raise InputError(f"{doubt}: mend its weight if it is an edge, or else pass --header")
    warn(f"{doubt}: pass --no-header if it is an edge, or else --header")
