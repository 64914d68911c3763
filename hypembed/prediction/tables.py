"""Links, and their table, in which some rows may be drawn for the user to check."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hypembed.bounds.certificates.checked import CHECK_TITLES, draw_rows
from hypembed.storage.exporting import format_of
from hypembed.support.errors import InputError
from hypembed.support.files import PathLike, replacing
from hypembed.support.names import Name, kept_as_text
from hypembed.support.results import Result

_TEXT_TITLES = ("head", "tail", "head_label", "tail_label", "reason")


@dataclass(frozen=True)
class Link(Result):
    """A pair of nodes. In a hierarchy, `tail` is suggested as a parent of `head`.

    Attributes:
        score: Higher is likelier. Only its order has a meaning. None if a name is unknown.
        probability: That the link is real, or will arrive. None without evidence for one.
        known: Whether the graph has this link already, or implies it. Only given pairs can be.
        reason: In a hierarchy, what speaks for the suggestion.
    """

    head: Name
    tail: Name
    score: float | None
    probability: float | None
    known: bool = False
    head_label: str | None = None
    tail_label: str | None = None
    reason: str | None = None


def link_table(links: Sequence[Link]) -> tuple[list[str], list[list[Any]]]:
    """The titles, and a row for each link. Labels and reasons are there if any link has one."""
    titles = ["head", "tail", "score", "probability", "known"]
    if any(link.head_label or link.tail_label for link in links):
        titles += ["head_label", "tail_label"]
    if any(link.reason for link in links):
        titles.append("reason")
    return titles, [[getattr(link, title) for title in titles] for link in links]


def write_links(
    links: Sequence[Link], path: PathLike, check: int | None = None, seed: int = 0
) -> None:
    """Write the links under a header: a .tsv for programs, or a .csv for spreadsheets.

    With `check`, that many rows are drawn at random and marked, for `certify_checked`.
    """
    titles, rows = link_table(links)
    if check is not None:
        titles += CHECK_TITLES
        for row, marks in zip(rows, draw_rows(len(rows), check, seed), strict=True):
            row += marks
    write_rows(path, titles, rows, _TEXT_TITLES)


def write_rows(
    path: PathLike, titles: list[str], rows: list[list[Any]], text_titles: Sequence[str]
) -> None:
    """In a .csv, the cells under `text_titles` are kept from being read as formulas or dates."""
    guarded = text_titles if (for_spreadsheet := check_table_path(path) == "csv") else ()
    # Without a byte-order mark, Excel does not take a file for UTF-8.
    encoding = "utf-8-sig" if for_spreadsheet else "utf-8"
    with replacing(path) as temporary, temporary.open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file, "excel" if for_spreadsheet else "excel-tab", lineterminator="\n")
        writer.writerow(titles)
        for row in rows:
            writer.writerow(
                kept_as_text(str(cell)) if title in guarded and cell is not None else cell
                for title, cell in zip(titles, row, strict=True)
            )


def check_table_path(path: PathLike) -> str:
    """The format that the suffix names."""
    if (format := format_of(path, None, ("tsv", "csv"))) is None:
        raise InputError(f"cannot tell a format from {path}: end it in .tsv or .csv")
    return format
