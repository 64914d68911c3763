"""An exact bound on how many of a list's links are right, from a sample that the user checks."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from hypembed.bounds.certificates.hypergeometric import holdout_bound
from hypembed.readers.source import read_text, source_name
from hypembed.readers.tables.links import table_of_links
from hypembed.readers.tables.text import Table, line_error, shortened
from hypembed.support.arrays import random_stream
from hypembed.support.errors import InputError, check_count, check_fraction
from hypembed.support.files import PathLike
from hypembed.support.results import Result

CHECK_TITLES = ("check", "draw")

_UNANSWERED = "?"
_ANSWERS = dict.fromkeys(("yes", "y", "true", "1", "1.0"), True)
_ANSWERS |= dict.fromkeys(("no", "n", "false", "0", "0.0"), False)
_DRAW = re.compile(r"(\d{1,12}) of (\d{1,12}) \((\d{1,12}) drawn\)")
_LINES_NAMED = 10
_RESTORE = "The bound is about the list as it was drawn from, so restore that"


@dataclass(frozen=True)
class CheckedCertificate(Result):
    """With probability at least 1 - `delta`, `right_at_least` or more of the `links` are right.

    Attributes:
        checked: How many rows were drawn and answered.
        right: How many of those were answered yes.
        ignored: How many answers stand on rows that were not drawn. They play no part.
        draw_verified: Whether the file's `draw` column showed the list and the sample to be whole.
        vacuous: Whether the bound says nothing of the rows that were not checked.
        guarantee: The claim, in words.
    """

    right_at_least: int
    links: int
    checked: int
    right: int
    ignored: int
    delta: float
    draw_verified: bool
    vacuous: bool
    guarantee: str


class _Row(NamedTuple):
    line: int
    answer: str
    draw: str


def draw_rows(links: int, check: int, seed: int) -> list[tuple[str, str]]:
    """Each row's cells under `CHECK_TITLES`. The rows are shuffled, and the first are drawn."""
    if check_count("`check`", check) > links:
        raise InputError(
            f"the list has {links:,} links, so {check:,} cannot be drawn: lower `check`"
        )
    places = random_stream(seed, "checked rows").permutation(links) + 1
    return [
        (_UNANSWERED if place <= check else "", f"{place} of {links} ({check} drawn)")
        for place in places.tolist()
    ]


def least_right(right: int, checked: int, links: int, delta: float) -> int:
    """The fewest right links in the whole list that the sample does not rule out."""
    if not (unseen := links - checked):
        return right
    return right + unseen - round(unseen * holdout_bound(checked - right, checked, unseen, delta))


def certify_checked(path: PathLike, *, delta: float = 0.05) -> CheckedCertificate:
    """Bound how many of a list's links are right, from your answers on rows drawn at random.

    Args:
        path: A table that `Prediction.write(path, check=N)` wrote, with yes or no in place of each
            `?` in its column `check`. Any other table with that column will do, if you drew the
            answered rows uniformly and left the others empty.
        delta: The chance, over the draw, that the bound may fail.
    """
    delta, name = check_fraction("delta", delta), source_name(path)
    rows, has_draw = _read_rows(table_of_links(name, read_text(path)))
    drawn = _drawn_rows(name, rows) if has_draw else [row for row in rows if row.answer]
    right, checked, links = _count_right(name, drawn), len(drawn), len(rows)
    least = least_right(right, checked, links, delta)
    ignored = sum(bool(row.answer) for row in rows) - checked
    vacuous = least == right and checked < links
    said = [
        f"With {100 * (1 - delta):.10g}% confidence, at least {least:,} of these {links:,} links "
        f"are right. You checked {checked:,} and found {right:,} right."
    ]
    if vacuous:
        said.append("That is too few to promise anything of the others.")
    if ignored:
        said.append(f"Answers on rows that were not drawn, which were ignored: {ignored:,}.")
    if not has_draw:
        said.append(
            "The file has no column 'draw', so this holds only if the answered rows were drawn "
            "uniformly from all of them, and none was left out."
        )
    return CheckedCertificate(
        least, links, checked, right, ignored, delta, has_draw, vacuous, " ".join(said)
    )


def _read_rows(table: Table) -> tuple[list[_Row], bool]:
    """The rows under the header, and whether there is a column `draw`."""
    rows = table.rows()
    lowered = ([field.lower() for field in fields] for _, fields in rows)
    titles = next((fields for fields in lowered if "check" in fields), [])
    if titles.count("check") != 1 or titles.count("draw") > 1:
        raise InputError(
            f"{table.name} needs one column titled 'check': write the list with `check=N`, and "
            "keep its titles"
        )
    if table.separator == " " and len(titles) > 1:
        raise InputError(f"{table.name} has spaces between its cells: save it as CSV")
    found = []
    for line, fields in rows:
        cells = dict(zip(titles, fields, strict=False))
        found.append(_Row(line, cells.get("check", ""), cells.get("draw", "")))
    return found, "draw" in titles


def _drawn_rows(name: str, rows: list[_Row]) -> list[_Row]:
    """The rows that were drawn, if the file holds each row of one list exactly once."""
    places, sizes = [], set()
    for row in rows:
        match = _DRAW.fullmatch(" ".join(row.draw.lower().split()))
        if match is None or not 1 <= int(match[1]) <= int(match[2]):
            problem = f"this row was added, or its cell under 'draw' was changed. {_RESTORE}"
            raise line_error(name, row.line, problem)
        places.append(int(match[1]))
        sizes.add((int(match[2]), int(match[3])))
    if not rows:
        return []
    if len(sizes) > 1:
        raise InputError(f"{name} holds rows of several lists: certify each in its own file")
    (links, checked), counts = sizes.pop(), Counter(places)
    if repeated := [row for row, place in zip(rows, places, strict=True) if counts[place] > 1]:
        raise InputError(f"{name}, {_lines(repeated)}: a row is there twice. {_RESTORE}")
    if len(rows) < links:
        raise InputError(
            f"{name} has {len(rows):,} of the list's {links:,} rows. {_RESTORE}, and answer no "
            "where a link is wrong"
        )
    return [row for row, place in zip(rows, places, strict=True) if place <= checked]


def _count_right(name: str, drawn: list[_Row]) -> int:
    if not drawn:
        raise InputError(f"{name} has no answer: write yes or no in the column 'check'")
    if unanswered := [row for row in drawn if row.answer in (_UNANSWERED, "")]:
        raise InputError(
            f"{name}, {_lines(unanswered)}: drawn but not answered. Leaving out the hard ones "
            "would void the bound: write yes or no, and no where you cannot tell"
        )
    if unclear := [row for row in drawn if row.answer.lower() not in _ANSWERS]:
        raise InputError(
            f"{name}, {_lines(unclear)}: {shortened(unclear[0].answer)} is no answer: write yes "
            "or no"
        )
    return sum(_ANSWERS[row.answer.lower()] for row in drawn)


def _lines(rows: list[_Row]) -> str:
    listed = ", ".join(str(row.line) for row in rows[:_LINES_NAMED])
    more = f" and {len(rows) - _LINES_NAMED:,} more" if rows[_LINES_NAMED:] else ""
    return f"line{'s' if rows[1:] else ''} {listed}{more}"
