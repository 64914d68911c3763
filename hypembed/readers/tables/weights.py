"""Which column of a table, if any, holds the edges' weights."""

import re

from hypembed.graphs.options import ReadOptions
from hypembed.readers.tables.first_rows import FirstRows
from hypembed.readers.tables.numbers import WITH_THOUSANDS, is_number
from hypembed.readers.tables.titles import BOOKKEEPING_TITLES, WEIGHT_TITLES, plain_title
from hypembed.support.errors import warn

# A year, a date, or the seconds or milliseconds from 1970 to a day between 1989 and 2033.
_TIME = re.compile(r"(19|20)\d\d(-?[01]\d-?[0-3]\d.*)?|([6-9]|1\d)\d{8}(\d{3}|\.\d+)?")
_POSITIVE = re.compile(r"[0.,]*[1-9]")
_TO_CHOOSE = "to choose, pass --columns HEAD,TAIL,WEIGHT or --weights ignore"


def find_weight(sample: FirstRows, others: list[int], options: ReadOptions) -> int | None:
    """The weights' column among `others`, which are those that hold no end."""
    if sample.titles is None:
        return _third_column(sample, options) if others else None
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
        if not re.search("time|date|year", plain[others[0]]):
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
            "closest: pass --weights length if it is a length"
        )


def _third_column(sample: FirstRows, options: ReadOptions) -> int | None:
    """With no title to go by, the third of three columns is the weight if it looks like one."""
    head, middle, third = range(sample.first, sample.first + 3)
    if options.weights is None and _holds_times(sample, third):
        warn(
            f"{sample.name}: the third column looks like times, such as {sample.rows[0][-1]!r}, so "
            f"no weight was taken from it; {_TO_CHOOSE}"
        )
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
            f"they are a head, a relation and a tail, pass --columns {head + 1},{third + 1}; "
            f"otherwise --columns {head + 1},{middle + 1},{third + 1}"
        )
    return third


def _holds_times(sample: FirstRows, column: int) -> bool:
    return len(sample.names(column)) > 1 and all(map(_TIME.fullmatch, sample.names(column)))


def _could_be_tails(sample: FirstRows, head: int, middle: int, third: int) -> bool:
    """Triples of numbered nodes pass for weighted edges, but have few values in the middle."""
    heads, relations, tails = map(sample.names, (head, middle, third))
    if not all(map(str.isdecimal, heads | tails)):
        return False
    if sample.is_text(middle):
        return True
    few = len(relations) * (2 if heads & relations else 1) <= len(tails)
    return few and len(tails) > 1 and 3 * len(heads & tails) >= min(len(heads), len(tails))
