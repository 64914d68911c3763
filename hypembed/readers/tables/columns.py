"""Which columns of a table hold an edge's ends and its weight.

There is one rule. A table is read without asking if only two of its columns are unexplained, or if
its titles say what each end is and nothing before or between the ends is unexplained. A column is
explained if it is an index, a weight, a time, a label or a relation.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TypeAlias

from hypembed.readers.base import Question, Reading, ReadOptions
from hypembed.readers.tables import titles as known
from hypembed.readers.tables.header import FirstRows, is_counting
from hypembed.readers.tables.link_labels import find_label
from hypembed.readers.tables.numbers import WITH_THOUSANDS
from hypembed.readers.tables.times import find_time, holds_dates, looks_like_times
from hypembed.readers.tables.titles import has_word, is_parent_title, plain_title
from hypembed.support.errors import InputError

Pair: TypeAlias = tuple[int, int]

_COLUMNS_COMPARED = 12
_PAIRS_OFFERED = 6


@dataclass(frozen=True)
class Columns:
    """Positions from 0."""

    head: int
    tail: int
    weight: int | None
    relation: int | None
    time: int | None
    label: int | None

    @property
    def used(self) -> list[int]:
        """The head, the tail and then the weight, as `columns` lists them."""
        return [self.head, self.tail] + ([] if self.weight is None else [self.weight])


def find_columns(sample: FirstRows, options: ReadOptions) -> Columns:
    """Raises a `Question` unless the options or the rule settle the ends."""
    chosen = _chosen(sample, options.columns) if options.columns else ()
    free = [at for at in range(sample.first, sample.width) if at not in chosen[:2]]
    label = find_label(sample, free, options)
    time = find_time(sample, [at for at in free if at not in (label, *chosen)], options)
    # An untitled column of 1s may yet turn out to hold weights.
    free = [at for at in free if at != time and (at != label or not sample.is_titled)]
    relation = _relation(sample, free, options)
    free = [at for at in free if at != relation]
    if chosen:
        (head, tail), weight = chosen[:2], chosen[2] if chosen[2:] else None
    else:
        (head, tail), weight = _ends_and_weight(sample, free, options)
    weight, relation = weight if options.weighted else None, relation if options.relations else None
    return Columns(head, tail, weight, relation, time, label)


def _ends_and_weight(
    sample: FirstRows, free: list[int], options: ReadOptions
) -> tuple[Pair, int | None]:
    weight = _titled_weight(sample, free, options) if len(free) > 2 else None
    unexplained = [at for at in free if at != weight]
    titled = known.titled_ends(sample.titles or []) or known.twin_ends(sample.titles or [])
    ends = _said_by_titles(sample, titled, unexplained) or _parent_list(sample, unexplained)
    others = [at for at in unexplained if at not in ends] if ends else unexplained[2:]
    if weight is None and others and all(_holds_numbers(sample, at) for at in others):
        # With no title to say so, a number is a weight if the caller or the usual layout says so.
        expected = options.weights in ("strength", "length") or not sample.is_titled
        if expected and len(others) == 1:
            weight, others = others[0], []
        elif expected and not options.weighted:
            others = []
    if not ends and not titled and not others and len(unexplained) > 1:
        ends = _only_two(sample, unexplained[0], unexplained[1], weight, options)
    if not ends:
        raise _which_columns(sample, free, titled, weight)
    return ends, weight


def _said_by_titles(sample: FirstRows, titled: list[Pair], unexplained: list[int]) -> Pair | None:
    if len(titled) != 1:
        return None
    ends = titled[0]
    others = [at for at in unexplained if at not in ends and not _describes_edge(sample, at)]
    if known.neo4j_ends(sample.titles or []) or not others:
        return ends
    are_years = len(others) > 1 and all(looks_like_times(sample, at) for at in ends)
    return None if others[0] < max(ends) or are_years else ends


def _describes_edge(sample: FirstRows, column: int) -> bool:
    """Whether the column is titled as an edge's kind, or as its id and never repeats."""
    title = sample.title(column)
    is_id = has_word(title, known.ID_TITLES) and sample.is_unique(column)
    return (is_id and not is_parent_title(title)) or plain_title(title) in known.KIND_TITLES


def _parent_list(sample: FirstRows, unexplained: list[int]) -> Pair | None:
    """The column titled as the parents', and the only one that lists those parents themselves."""
    parents = [at for at in unexplained if is_parent_title(sample.title(at))]
    if len(parents) != 1:
        return None
    parent, others = parents[0], [at for at in unexplained[:_COLUMNS_COMPARED] if at not in parents]
    if len(others) == 1:
        return others[0], parent
    nodes = [at for at in others if sample.share_names(at, parent)]
    # A later column of small numbers, such as the depth, shares some with the ids by chance.
    nodes = [at for at in nodes if at < parent or sample.is_unique(at)]
    if len(nodes) != 1:
        return None
    is_titled = plain_title(sample.title(nodes[0])) in known.NODE_TITLES
    return (nodes[0], parent) if is_titled or sample.is_unique(nodes[0]) else None


def _only_two(
    sample: FirstRows, head: int, tail: int, weight: int | None, options: ReadOptions
) -> Pair | None:
    """The two columns that are left, unless something speaks against them."""
    if _holds_amounts(sample, head, tail) or _holds_amounts(sample, tail, head):
        return None
    if holds_dates(sample, head) != holds_dates(sample, tail):
        return None
    titles = {plain_title(sample.title(head)), plain_title(sample.title(tail))}
    if sample.width - sample.first > 2 and titles & (known.ID_TITLES | known.KIND_TITLES):
        return None
    if weight is not None and not sample.is_titled and _could_be_an_end(sample, weight, options):
        return None
    # Only a parent can be missing.
    has_parents_first = "" in sample.cells(head) and "" not in sample.cells(tail)
    return (tail, head) if has_parents_first and len(sample.rows) > 2 else (head, tail)


def _could_be_an_end(sample: FirstRows, third: int, options: ReadOptions) -> bool:
    """Whether three numbers could be an index and an edge, or a head, a relation and a tail."""
    first, middle, last = map(sample.names, (sample.first, sample.first + 1, third))
    if not all(map(str.isdecimal, first | last)):
        return False
    if sample.is_text(sample.first + 1):
        return True
    if options.weights or options.labelled:
        return False
    head, tail = sample.first, sample.first + 1
    is_counted = len(first) > 2 and is_counting(sample.cells(head))
    if is_counted and middle & last and sample.overlap(tail, third) >= sample.overlap(head, tail):
        return True
    few_relations = len(middle) * (2 if first & middle else 1) <= len(last)
    same_nodes = 3 * len(first & last) >= min(len(first), len(last))
    return len(last) > 1 and same_nodes and (few_relations or first | middle <= {"0", "1"})


def _holds_numbers(sample: FirstRows, column: int) -> bool:
    """One number is enough, so that a faulty weight is refused with its line."""
    return not sample.is_text(column) or any(map(WITH_THOUSANDS.fullmatch, sample.names(column)))


def _holds_amounts(sample: FirstRows, column: int, other: int) -> bool:
    """Whether it is titled as weights, or is mostly fractions. Names such as 2.1 would recur."""
    values, others = sample.names(column), sample.names(other)
    fractions = sum("." in value or "," in value for value in values)
    is_titled = plain_title(sample.title(column)) in set(known.WEIGHT_TITLES) - {"w", "value"}
    recur = 4 * len(values & others) >= min(len(values), len(others))
    return (is_titled or (2 * fractions > len(values) > 1 and not recur)) and sample.is_numeric(
        column
    )


def _titled_weight(sample: FirstRows, free: list[int], options: ReadOptions) -> int | None:
    """The column with a weight's title, or else the only one with such a word, as `edge_score`."""
    plain = {plain_title(sample.title(at)): at for at in reversed(free)}
    found = [plain[title] for title in known.WEIGHT_TITLES if title in plain]
    meant = [at for at in found if known.weight_meaning(sample.title(at)) == options.weights]
    if found:
        return (meant or found)[0]
    worded = [
        at for at in free if has_word(sample.title(at), {"weight", "score", "distance", "length"})
    ]
    worded = [at for at in worded if sample.is_numeric(at)]
    return worded[0] if len(worded) == 1 else None


def _relation(sample: FirstRows, free: list[int], options: ReadOptions) -> int | None:
    """The column that holds the wanted relations, or else has a relation's title."""
    titled = [at for at in free if plain_title(sample.title(at)) in known.RELATION_TITLES]
    if not options.relations:
        return titled[0] if titled and len(free) > 2 else None
    holding = [at for at in free[:_COLUMNS_COMPARED] if sample.names(at) & set(options.relations)]
    middle = free if options.columns else free[1:-1]
    found = [at for at in titled if at in holding] or holding or titled or middle
    if len(found) != 1:
        raise InputError(
            f"{sample.name}: cannot tell which column holds the relations. The first rows are "
            f"{sample.shown}: title it 'relation', or drop `relations`"
        )
    return found[0]


def _which_columns(
    sample: FirstRows, free: list[int], titled: list[Pair], weight: int | None
) -> Question:
    """Offer the pairs that titles name, those that share names, and then the others in order."""
    columns = free[:_COLUMNS_COMPARED]
    if sample.is_titled and len(columns) > 2:
        columns = [at for at in columns if at != weight]
    pairs = [pair for pair in combinations(columns, 2) if {pair, pair[::-1]}.isdisjoint(titled)]
    pairs = [pair[::-1] if is_parent_title(sample.title(pair[0])) else pair for pair in pairs]
    pairs = [
        (one, other)
        for one, other in sorted(pairs, key=lambda pair: -sample.overlap(*pair))
        if not (_holds_amounts(sample, one, other) or _holds_amounts(sample, other, one))
    ] or pairs[:1]
    readings = []
    for ends in (titled + pairs)[:_PAIRS_OFFERED]:
        called = list(map(sample.called, ends))
        later = [at for at in free if at > max(ends) and sample.is_numeric(at)]
        if not sample.is_titled or weight in (None, *ends):
            readings.append(Reading(columns=called))
        for at in later[:1] if weight is None else {weight} - set(ends):
            meaning = "the last of them is the weight"
            readings.append(Reading(meaning, columns=[*called, sample.called(at)]))
    problem = "cannot tell which of the columns hold an edge's two ends"
    return sample.question(problem, *readings, *other_layouts(sample))


def other_layouts(sample: FirstRows) -> list[Reading]:
    """What a table could be, if it does not hold an edge a row."""
    columns = range(sample.first, min(sample.width, _COLUMNS_COMPARED))
    numeric = [at for at in columns if sample.is_numeric(at)]
    counts = [len(sample.names(at)) for at in columns]
    readings = [Reading("each row holds a path from a root", format="paths")]
    if not numeric and len(counts) > 2 and counts == sorted(counts) and counts[0] < counts[-1]:
        readings.append(Reading("each column is a level of a hierarchy", format="levels"))
    if not sample.titles and len(set(map(len, sample.rows))) > 1:
        readings.append(Reading("each row is a node and its neighbours", format="adjacency-list"))
    if len(columns) > 2 and set(columns[1:]) <= set(numeric):
        readings.append(Reading("it is an adjacency matrix", format="matrix"))
        if sample.is_text(0) or all(sample.names(at) <= {"0", "1"} for at in numeric):
            readings.append(
                Reading("its rows and columns are nodes", format="matrix", bipartite=True)
            )
    if len(numeric) > 1 and len(sample.rows) > 2 and sample.is_unique(0):
        nearest = min(10, len(sample.rows) // 2)
        readings.append(Reading("each row holds a node's features", neighbors=nearest))
    return readings


def are_numbers(chosen: Sequence[str]) -> bool:
    """Whether columns are chosen by number alone. They count from 1, so 0 can only be a title."""
    return all(re.fullmatch(r"[1-9][0-9]{0,8}", column) for column in chosen)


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
