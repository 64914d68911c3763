"""Which columns of a table hold an edge's ends, its weight and its relation.

Known titles settle them, or else the content does, or else they are the first two. Where either
speaks against the first two, the reader shows the first rows and asks.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import permutations

from hypembed.graphs.record import IfPresent
from hypembed.readers.base import ReadOptions
from hypembed.readers.tables.header import NO_PARENT, FirstRows
from hypembed.readers.tables.link_labels import find_label, is_label_title
from hypembed.readers.tables.numbers import WITH_THOUSANDS, is_number
from hypembed.readers.tables.times import find_time, has_time_word, holds_dates, is_time_title
from hypembed.readers.tables.titles import (
    BOOKKEEPING_TITLES,
    END_TITLES,
    RELATION_TITLES,
    WEIGHT_TITLES,
    is_parent_title,
    plain_title,
    titled_ends,
    twin_of,
)
from hypembed.support.errors import InputError, warn

_COLUMNS_COMPARED = 24
_POSITIVE = re.compile(r"[0.,]*[1-9]")
_TO_CHOOSE = 'to choose, pass `columns="HEAD,TAIL,WEIGHT"` or `weights="ignore"`'


@dataclass(frozen=True)
class Columns:
    """The position of each column that is used.

    Attributes:
        is_parent_list: Whether a row is a node and its parent, which may be missing.
    """

    head: int
    tail: int
    weight: int | None
    relation: int | None
    is_parent_list: bool
    time: int | None = None
    label: int | None = None

    @property
    def used(self) -> list[int]:
        """The head, the tail and then the weight, as `columns` lists them."""
        return [self.head, self.tail] + ([] if self.weight is None else [self.weight])


def find_columns(sample: FirstRows, options: ReadOptions) -> Columns:
    if sample.width < 2:
        raise InputError(
            f"{sample.name} has one column, {sample.shown}, and an edge needs two: "
            "check the separator"
        )
    chosen = _chosen(sample, options.columns) if options.columns else ()
    free = [column for column in range(sample.first, sample.width) if column not in chosen[:2]]
    label = find_label(sample, free, options) if sample.width > 2 else None
    if label is not None and options.time == str(label + 1):
        label = label if isinstance(options.time, IfPresent) else None
    time = find_time(sample, [at for at in free if at not in (label, *chosen)], options)
    # An untitled column of 1s may yet turn out to hold weights.
    aside = [time, label if label is not None and is_label_title(sample.title(label)) else None]
    kept = [column for column in range(sample.width) if column not in aside]
    if chosen or len(kept) == sample.width:
        return replace(_edge_columns(sample, chosen, options), time=time, label=label)
    if len(kept) < 2 or (not sample.titles and options.weighted and kept[2:] not in ([], [2])):
        raise sample.question()
    found = _edge_columns(sample.only(kept), (), options)
    weight, relation = (None if at is None else kept[at] for at in (found.weight, found.relation))
    head, tail = kept[found.head], kept[found.tail]
    return Columns(head, tail, weight, relation, found.is_parent_list, time, label)


def _edge_columns(sample: FirstRows, chosen: tuple[int, ...], options: ReadOptions) -> Columns:
    chosen = chosen or _ends(sample, options)
    head, tail = chosen[:2]
    others = [column for column in range(sample.first, sample.width) if column not in chosen]
    relation = _relation(sample, others, options.relations) if options.relations else None
    weight = None
    if options.weighted and options.columns:
        weight = chosen[2] if chosen[2:] else None
    elif options.weighted and (sample.titles or {head, tail} == {0, 1}):
        weight = find_weight(sample, [one for one in others if one != relation], options)
    is_parent_list = is_parent_title(sample.title(tail)) or _lists_parents(sample, head, tail)
    return Columns(head, tail, weight, relation, is_parent_list)


def are_numbers(chosen: Sequence[str]) -> bool:
    """Whether columns are chosen by number alone. They count from 1, so 0 can only be a title."""
    return all(re.fullmatch(r"[1-9][0-9]{0,8}", column) for column in chosen)


def parent_columns(sample: FirstRows) -> tuple[int, int] | None:
    """The columns of the nodes and of their parents, if the content shows a parent list."""
    first = sample.first
    columns = range(first, min(sample.width, _COLUMNS_COMPARED))
    titled = [column for column in columns if is_parent_title(sample.title(column))]
    # A first two columns that share names are the ends, whatever a third holds.
    if sample.share_names(first, first + 1) and not {first, first + 1} & set(titled):
        titled, columns = [], columns[:2]
    pairs = [pair for pair in permutations(columns, 2) if not titled or pair[1] in titled]
    if not titled:
        found = [pair for pair in pairs if _lists_parents(sample, *pair)]
        return found[0] if len(found) == 1 else None

    def parents_found(pair: tuple[int, int]) -> int:
        nodes, parents = map(sample.names, pair)
        weighs = plain_title(sample.title(pair[0])) in WEIGHT_TITLES
        return 0 if weighs or len(nodes) < len(sample.names(first)) else len(nodes & parents)

    best = max(pairs, key=parents_found)
    return best if parents_found(best) else None


def _lists_parents(sample: FirstRows, node: int, parent: int) -> bool:
    """Whether every parent has a row of its own, and one of those has no parent."""
    if plain_title(sample.title(parent)) in WEIGHT_TITLES:
        return False
    if NO_PARENT.isdisjoint(sample.cells(parent)):
        return False
    nodes, parents = sample.names(node), sample.names(parent) - NO_PARENT
    rows = list(zip(sample.cells(node), sample.cells(parent), strict=True))
    has_root = any(above in NO_PARENT and name in parents for name, above in rows)
    listed_once = sample.width == 2 or len(nodes) == len(sample.rows)
    # In a long table, a parent's own row may lie past the sample.
    listed = parents <= nodes if sample.complete else sample.share_names(node, parent)
    own = any(name == above for name, above in rows)
    return (has_root or not sample.complete) and listed_once and listed and not own


def _ends(sample: FirstRows, options: ReadOptions) -> tuple[int, int]:
    titles, first = sample.titles or [], sample.first
    titled = titled_ends(titles)
    if len(titled) > 1:
        raise sample.question()
    # After two other columns, `start` and `end` are as likely to be dates or positions.
    if titled and (plain_title(titles[titled[0][0]]) != "start" or min(titled[0]) < first + 2):
        return titled[0]
    if parents := parent_columns(sample):
        return parents
    if _are_triples(sample, options):
        return first, first + 2
    if titles:
        return _twins(sample, titles) or _first_two_titled(sample, titles)
    if sample.width > 3 and options.weighted:
        raise sample.question()
    return 0, 1


def _are_triples(sample: FirstRows, options: ReadOptions) -> bool:
    """Whether a row is a head, a relation and a tail."""
    head, middle, tail = range(sample.first, sample.first + 3)
    if sample.width <= tail or (sample.width > tail + 1 and sample.titles is None):
        return False
    if sample.titles:
        titled = plain_title(sample.title(middle)) in (*RELATION_TITLES, "r", "p")
        return titled and plain_title(sample.title(tail)) not in WEIGHT_TITLES
    if sample.names(middle).intersection(options.relations or ()):
        return True
    apart = not sample.share_names(head, middle) and not sample.share_names(middle, tail)
    # A number in the third column could as well be a weight, unless it opens with zeros.
    padded = any(re.match(r"0\d", name) for name in sample.names(tail))
    return apart and sample.share_names(head, tail) and (padded or not sample.is_numeric(tail))


def _twins(sample: FirstRows, titles: list[str]) -> tuple[int, int] | None:
    """Two titles such as `Gene A` and `Gene B`, at the start or after the rows' own ids."""
    if (twin := twin_of(titles, sample.first)) is not None:
        return sample.first, twin
    head = sample.first + 1
    if (twin := twin_of(titles, head)) is None:
        return None
    warn(
        f"{sample.name}: the columns {titles[head]!r} and {titles[twin]!r} were read as the ends, "
        f'and not {titles[sample.first]!r}: to choose, pass `columns="HEAD,TAIL"`'
    )
    return head, twin


def _first_two_titled(sample: FirstRows, titles: list[str]) -> tuple[int, int]:
    head, tail = sample.first, sample.first + 1
    plain = [plain_title(title) for title in titles[head:]]
    could_be_node = plain[1] in ("w", "value") and plain[0] not in END_TITLES
    weighs = plain[1] in WEIGHT_TITLES and not could_be_node
    if (weighs and sample.is_numeric(tail)) or holds_measurements(sample, head, tail):
        raise InputError(
            f"{sample.name}: an edge needs two columns of names, and {titles[head]!r} or "
            f"{titles[tail]!r} holds amounts. The first rows are {sample.shown}: give a table with "
            "a source and a target column, and name them with `columns` if they are not the first. "
            "If each row holds a node's features, pass `neighbors=K`"
        )
    later_end = any(title in END_TITLES or is_parent_title(title) for title in plain[2:])
    # Names down the side and numbers under every title make a matrix as well as an edge list.
    named_rows = head == 1 and sample.width > 3 and sample.is_text(0) and not sample.is_text(head)
    # After a title such as `source`, the second column has to be the other end.
    opener = plain[1] if plain[0] in END_TITLES - {"parent"} else plain[0]
    if later_end or named_rows or (len(plain) > 2 and opener in BOOKKEEPING_TITLES):
        raise sample.question()
    later = range(tail + 1, min(sample.width, _COLUMNS_COMPARED))
    rivals = [at for at in later if sample.is_text(at) and sample.share_names(head, at)]
    if rivals and not sample.share_names(head, tail):
        warn(
            f"{sample.name}: {titles[head]!r} and {titles[tail]!r} were read as the ends, but "
            f'{titles[rivals[0]]!r} names nodes too: to choose, pass `columns="HEAD,TAIL"`'
        )
    return (tail, head) if plain[0] == "parent" else (head, tail)


def holds_measurements(sample: FirstRows, head: int, tail: int) -> bool:
    """Whether an end's column is mostly fractions. Names such as 2.1 would recur in the other."""
    for column, other in ((head, tail), (tail, head)):
        values = sample.names(column)
        fractions = {value for value in values if "." in value or "," in value}
        if 2 * len(fractions) > len(values) > 1 and sample.is_numeric(column):
            others = sample.names(other)
            return 4 * len(values & others) < min(len(values), len(others))
    return False


def _relation(sample: FirstRows, others: list[int], relations: list[str]) -> int:
    """The column that has a relation's title, or holds the wanted ones, or is the only one left."""
    titled = [one for one in others if plain_title(sample.title(one)) in RELATION_TITLES]
    holding = [one for one in others[:_COLUMNS_COMPARED] if sample.names(one) & set(relations)]
    found = [one for one in titled if one in holding] or holding or titled or others
    if len(found) != 1:
        raise InputError(
            f"{sample.name}: cannot tell which column holds the relations. The first rows are "
            f"{sample.shown}: title it 'relation', or drop `relations`"
        )
    return found[0]


def _chosen(sample: FirstRows, chosen: list[str]) -> tuple[int, ...]:
    titles = [] if are_numbers(chosen) else sample.titles or []
    positions = tuple(column_position(sample.name, column, titles) for column in chosen)
    if not 2 <= len(set(positions)) == len(positions) <= 3:
        raise InputError("name two different columns, HEAD,TAIL, or three, HEAD,TAIL,WEIGHT")
    if sample.titles and max(positions) >= sample.width:
        raise InputError(
            f"{sample.name} has {sample.width} columns, not {max(positions) + 1}: choose from "
            f"{sample.titles[:8]}"
        )
    return positions


def column_position(name: str, column: str, titles: list[str]) -> int:
    matches = [at for at, title in enumerate(titles) if title == column]
    wanted = column.lower().removeprefix("#")
    matches = matches or [at for at, title in enumerate(titles) if title.lower() == wanted]
    if len(matches) == 1:
        return matches[0]
    if not matches and are_numbers([column]):
        return int(column) - 1
    raise InputError(
        f"{name} has {'more than one' if matches else 'no'} column {column!r}: give `columns` "
        + (f"titles among {titles[:8]}, or " if titles else "")
        + "numbers from 1"
    )


def find_weight(sample: FirstRows, others: list[int], options: ReadOptions) -> int | None:
    """The weights' column among `others`, which are those that hold no end."""
    if sample.titles is None:
        return _third_column(sample, options) if others else None
    others = [column for column in others if not is_time_title(sample.title(column))]
    plain = {column: plain_title(sample.title(column)) for column in others}
    for title in WEIGHT_TITLES:
        for column in others:
            if plain[column] == title:
                return column
    numeric = [column for column in others if any(map(is_number, sample.names(column)))]
    scores = [column for column in numeric if plain[column].endswith(("score", "weight"))]
    if len(scores) == 1 and all(map(_POSITIVE.match, sample.cells(scores[0]))):
        return scores[0]
    if numeric == others == [sample.width - 1] and plain[others[0]] not in BOOKKEEPING_TITLES:
        if plain[others[0]].isdecimal():
            return _third_column(sample, options)
        if not has_time_word(sample.title(others[0])) and plain[others[0]] not in END_TITLES:
            title = sample.title(others[0])
            warn(f"{sample.name}: the column {title!r} was taken as the weight; {_TO_CHOOSE}")
            return others[0]
    if numeric := [column for column in numeric if sample.title(column)[-2:].lower() != "id"]:
        unused = ", ".join(repr(sample.called(column)) for column in numeric[:8])
        warn(f"{sample.name}: no weight was taken from {unused}; {_TO_CHOOSE}")
    return None


def warn_if_lengths(name: str, title: str, options: ReadOptions) -> None:
    if options.weights is None and plain_title(title) in ("length", "distance"):
        warn(
            f"{name}: the column {title!r} was read as a strength, which draws its largest pairs "
            'closest: pass `weights="length"` if it is a length'
        )


def _third_column(sample: FirstRows, options: ReadOptions) -> int | None:
    """With no title to go by, the third of three columns is the weight if it looks like one."""
    head, middle, third = range(sample.first, sample.first + 3)
    if holds_dates(sample, third):
        return None
    if sample.is_text(third) and not any(map(WITH_THOUSANDS.fullmatch, sample.names(third))):
        raise sample.question()
    could_be_tails = _could_be_tails(sample, head, middle, third)
    only_bits = sample.names(head) | sample.names(middle) <= {"0", "1"}
    if "0" in sample.names(third) and (could_be_tails or only_bits):
        raise sample.question()
    if could_be_tails:
        warn(
            f"{sample.name}: rows such as {sample.shown} were read as two nodes and a weight. If "
            f'they are a head, a relation and a tail, pass `columns="{head + 1},{third + 1}"`; '
            f'otherwise `columns="{head + 1},{middle + 1},{third + 1}"`'
        )
    return third


def _could_be_tails(sample: FirstRows, head: int, middle: int, third: int) -> bool:
    """Triples of numbered nodes pass for weighted edges, but have few values in the middle."""
    heads, relations, tails = map(sample.names, (head, middle, third))
    if not all(map(str.isdecimal, heads | tails)):
        return False
    if sample.is_text(middle):
        return True
    few = len(relations) * (2 if heads & relations else 1) <= len(tails)
    return few and len(tails) > 1 and 3 * len(heads & tails) >= min(len(heads), len(tails))
