"""Which columns of a table hold an edge's ends and its weight."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, product

from hypembed.graphs.numbers import is_number
from hypembed.graphs.text import Row, line_error, shortened
from hypembed.support.errors import InputError, warn

WEIGHT_TITLES: tuple[str, ...] = ("weight", "strength", "length", "distance", "count", "value")
WEIGHT_TITLES += ("weights", "w", "score", "similarity", "frequency")

# The titles of heads and of tails, in families whose words go together.
_END_TITLES = (
    ({"child", "descendant", "hyponym"}, {"parent", "ancestor", "hypernym"}),
    ({"source", "src", "origin"}, {"target", "dst", "dest", "destination"}),
    ({"node1", "id1", "vertex1", "nodea"}, {"node2", "id2", "vertex2", "nodeb"}),
    ({"from"}, {"to"}),
    ({"head"}, {"tail"}),
    ({"start"}, {"end"}),
)
_HEAD_TITLES = {title for heads, _ in _END_TITLES for title in heads}
_TAIL_TITLES = {title for _, tails in _END_TITLES for title in tails}
# Beside `parent`, each of these is the child.
_NODE_TITLES = {"name", "id", "node", "term", "label"}
_BOOKKEEPING_TITLES = {"id", "edge", "index", "key", "label", "type", "relation", "row"}
_BOOKKEEPING_TITLES |= {"date", "time", "timestamp", "year", "unnamed0"}


@dataclass(frozen=True)
class Columns:
    """The position of each column that is used, and how many there are if that is known."""

    count: int | None
    head: int = 0
    tail: int = 1
    weight: int | None = None
    is_hierarchy: bool = False  # whether the tail is a parent, which a root leaves empty

    @property
    def used(self) -> list[int]:
        return [column for column in (self.head, self.tail, self.weight) if column is not None]

    def named(self, titles: list[str] | None) -> list[str]:
        """The used columns by title, or else by number from 1."""
        has_words = titles and not all(titles[column].isdecimal() for column in self.used)
        return [(has_words and titles and titles[at]) or str(at + 1) for at in self.used]


def find_columns(
    name: str, titles: list[str] | None, rows: list[Row], chosen: Sequence[str], weighted: bool
) -> Columns:
    """The columns that are `chosen`, or else those that the titles or the first rows suggest."""
    if chosen:
        return _chosen_columns(name, chosen, titles, weighted)
    if titles is None:
        return _columns_by_position(name, rows, weighted)
    return _columns_by_title(name, titles, rows, weighted)


def are_numbers(chosen: Sequence[str]) -> bool:
    """Whether columns are chosen by number alone. They count from 1, so 0 can only be a title."""
    return all(re.fullmatch(r"[1-9][0-9]{0,8}", column) for column in chosen)


def plain_title(field: str) -> str:
    """A column's title, so that `Source_ID`, `FromNodeId` and `source` compare equal."""
    letters = re.sub(r"[\W_]", "", field.lower())
    return re.sub(r"(?<=[a-z]{2})(nodeid|node|name|id)$", "", letters)


def names_ends(fields: list[str]) -> bool:
    """Whether some of these titles name an edge's head, and some its tail."""
    titles = set(map(plain_title, fields))
    if "parent" in titles and titles & _NODE_TITLES:
        return True
    return bool(titles & _HEAD_TITLES and titles & _TAIL_TITLES)


def _ends_by_title(name: str, titles: list[str], first: int) -> tuple[int, ...] | None:
    plain = [plain_title(title) for title in titles]

    def pairs(heads: set[str], tails: set[str]) -> list[tuple[int, ...]]:
        ends = (
            [at for at, one in enumerate(plain) if one in words][:2] for words in (heads, tails)
        )
        return list(product(*ends))

    *families, periods = (pairs(*family) for family in _END_TITLES)
    found = list(chain(*families)) or periods or pairs(_HEAD_TITLES, _TAIL_TITLES)
    # After two other columns, `start` and `end` are as likely to be dates or positions.
    if len(found) > 1 or (found and found == periods and min(found[0]) >= first + 2):
        raise _unknown_ends(name, titles)
    return found[0] if found else None


def _unknown_ends(name: str, titles: list[str]) -> InputError:
    return InputError(
        f"{name}: cannot tell which of the columns {titles[:8]} hold an edge's two ends: "
        "name them, as in --columns HEAD,TAIL"
    )


def _columns_by_title(name: str, titles: list[str], rows: list[Row], weighted: bool) -> Columns:
    if len(titles) < 2:
        raise InputError(
            f"{name} has one column, {shortened(''.join(titles))}, and an edge needs two: "
            "check the separator"
        )
    first = 1 if len(titles) > 2 and not titles[0] else 0
    head, tail = _ends_by_title(name, titles, first) or _ends_by_position(name, titles, rows, first)
    others = [column for column in range(first, len(titles)) if column not in (head, tail)]
    weight = _weight_column(name, titles, others, rows) if weighted else None
    return Columns(len(titles), head, tail, weight, plain_title(titles[tail]) == "parent")


def _ends_by_position(name: str, titles: list[str], rows: list[Row], first: int) -> tuple[int, int]:
    """The first two columns, unless a title suggests that others hold the nodes."""
    if len(rows) > 1 and [fields[0] for _, fields in rows] == titles[1 : len(rows) + 1]:
        counted = all(title.isdecimal() for title in titles[1:]) and len(titles) <= 4
        if not counted:
            raise InputError(
                f"{name} looks like an adjacency matrix: list an edge a row, or pass a SciPy "
                "sparse matrix"
            )
    plain = [plain_title(title) for title in titles[first:]]
    ends = [title in _HEAD_TITLES | _TAIL_TITLES for title in plain]
    if any(ends[2:]) or (len(plain) > 2 and plain[0] in _BOOKKEEPING_TITLES):
        raise _unknown_ends(name, titles)
    # `parent,name` is a parent list too, whose query is the child.
    return (first + 1, first) if plain[0] == "parent" else (first, first + 1)


def _weight_column(name: str, titles: list[str], others: list[int], rows: list[Row]) -> int | None:
    for title in WEIGHT_TITLES:
        for column in others:
            if plain_title(titles[column]) == title:
                return column
    numeric = [
        column
        for column in others
        if any(column < len(fields) and is_number(fields[column]) for _, fields in rows)
    ]
    if not numeric:
        return None
    remedy = "to choose, pass --columns HEAD,TAIL,WEIGHT or --weights ignore"
    if others == [len(titles) - 1] and plain_title(titles[-1]) not in _BOOKKEEPING_TITLES:
        if not titles[-1].isdecimal():
            warn(f"{name}: the column {titles[-1]!r} was taken as the weight; {remedy}")
        return others[0]
    unused = ", ".join(repr(titles[column]) for column in numeric[:8])
    warn(f"{name}: no weight was taken from {unused}; {remedy}")
    return None


def _columns_by_position(name: str, rows: list[Row], weighted: bool) -> Columns:
    widths = [len(fields) for _, fields in rows]
    count = max(max(widths, key=widths.count), 2)
    number, sample = rows[widths.index(count) if count in widths else 0]
    if count > 3 and weighted:
        raise line_error(
            name,
            number,
            f"{count} fields and no header to tell them apart: say which to read, as in "
            "--columns 1,2 or, with a weight, --columns 1,2,4",
        )
    if count > 2 and not weighted and not is_number(sample[2]):
        warn(f"{name}: of {sample[:6]}, the first two were read; to choose, pass --columns 1,3")
    return Columns(count, weight=2 if weighted and count == 3 else None)


def _chosen_columns(
    name: str, chosen: Sequence[str], titles: list[str] | None, weighted: bool
) -> Columns:
    by_title = [] if are_numbers(chosen) else titles or []
    positions = [_position(name, column, by_title) for column in chosen]
    if not 2 <= len(set(positions)) == len(positions) <= 3:
        raise InputError("name two different columns, HEAD,TAIL, or three, HEAD,TAIL,WEIGHT")
    if titles is not None and max(positions) >= len(titles):
        raise InputError(
            f"{name} has {len(titles)} columns, not {max(positions) + 1}: choose from {titles[:8]}"
        )
    weight = positions[2] if weighted and len(positions) == 3 else None
    is_hierarchy = titles is not None and plain_title(titles[positions[1]]) == "parent"
    head, tail = positions[:2]
    return Columns(len(titles) if titles else None, head, tail, weight, is_hierarchy)


def _position(name: str, column: str, titles: list[str]) -> int:
    matches = [at for at, title in enumerate(titles) if title == column]
    matches = matches or [at for at, title in enumerate(titles) if title.lower() == column.lower()]
    if len(matches) == 1:
        return matches[0]
    if not matches and are_numbers([column]):
        return int(column) - 1
    raise InputError(
        f"{name} has {'more than one' if matches else 'no'} column {column!r}: give --columns "
        + (f"titles among {titles[:8]}, or " if titles else "")
        + "numbers from 1"
    )
