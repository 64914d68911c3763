"""Splitting a text table, as people save one, into numbered rows of fields."""

import bz2
import csv
import gzip
import lzma
import re
import string
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO, TypeAlias

from hypembed.errors import InputError
from hypembed.files import PathLike

Row: TypeAlias = tuple[int, list[str]]
"""A line's number, counted from 1, and its fields."""

_OPENERS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_SEPARATORS = ("\t", ";", ",", "|")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_AFTER_A_COMMENT_MARK = frozenset(string.whitespace + string.punctuation) - {"_"}
_LINES_INSPECTED = 200
# A quoted name, networkx's dictionary of attributes, or a bar in a name such as `sp|P01 gene`.
_NOT_SEPARATING = re.compile(r'"[^"]*"|\{.*\}|\|(?=\S+ +[^\s|]+$)')
_DECIMAL_COMMA = re.compile(r"^([^\s,]+ +[^\s,]+ +\d+),(?=\d+$)")


def read_rows(path: PathLike, separator: str | None = None) -> Iterator[Row]:
    """Yield the rows of a UTF-8 table, which may be compressed, without blanks and comments.

    Fields are stripped and may be quoted. Unless `separator` is given, it is the tab, semicolon,
    comma or bar that most of the first lines hold, or else any white space.
    """
    try:
        with open_text(path, "rt", "utf-8-sig") as file:
            yield from _split(path, file, separator)
    except FileNotFoundError:
        raise InputError(f"there is no file {path}: check the path") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {path} ({cause}): name a whole, readable file") from None


def open_text(path: PathLike, mode: str, encoding: str) -> TextIO:
    """Open a text file, through the compression that its suffix names."""
    file: TextIO = _OPENERS.get(Path(path).suffix.lower(), open)(path, mode, encoding=encoding)
    return file


def line_error(path: PathLike, number: int, problem: str) -> InputError:
    return InputError(f"{path}, line {number}: {problem}")


def _split(path: PathLike, file: Iterable[str], separator: str | None) -> Iterator[Row]:
    lines = _content_lines(path, file)
    opening = list(islice(lines, _LINES_INSPECTED))
    if separator is None:
        separator = _find_separator([line for _, line in opening])
    separator = _SEPARATOR_NAMES.get(separator, separator)
    if len(separator) != 1:
        raise InputError(f"a separator is one character, 'tab' or 'space', not {separator!r}")
    for number, line in chain(opening, lines):
        if '"' in line:
            fields = _split_quoted(path, number, line, separator)
        elif separator == " ":
            fields = line.split()
        else:
            fields = [field.strip() for field in line.split(separator)]
        while fields and not fields[-1]:
            fields.pop()
        if fields:
            yield number, fields


def _content_lines(path: PathLike, file: Iterable[str]) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(file, start=1):
        text = line.strip()
        if "\0" in text:
            raise line_error(path, number, "this is not UTF-8 text: save the file as UTF-8")
        if text and not (text[0] in "#%" and _is_comment(path, number, text)):
            yield number, line


def _is_comment(path: PathLike, number: int, text: str) -> bool:
    """Whether a line that opens with # or % is a comment; `#tag` could also be a node's name."""
    if text.lower().startswith("%%matrixmarket"):
        raise line_error(
            path, number, "this is a Matrix Market file: pass scipy.io.mmread's matrix instead"
        )
    if len(text) == 1 or text[1] in _AFTER_A_COMMENT_MARK:
        return True
    raise line_error(
        path,
        number,
        f"{text[:40]!r} could be a comment or a name: put a space after the {text[0]} "
        "of a comment, or double quotes round a name",
    )


def _find_separator(lines: list[str]) -> str:
    # A title may stand above the table, so the earliest lines have no say.
    votes = [_NOT_SEPARATING.sub("name", line).strip() for line in lines[len(lines) // 2 :]]
    # In `a b 0,5` the comma belongs to the weight.
    votes = [_DECIMAL_COMMA.sub(r"\1.", line) for line in votes]
    for separator in _SEPARATORS:
        if 2 * sum(separator in line for line in votes) > len(votes):
            return separator
    return " "


def _split_quoted(path: PathLike, number: int, line: str, separator: str) -> list[str]:
    text = line.strip().replace("\t", " ") if separator == " " else line.rstrip()
    try:
        fields = next(csv.reader([text], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error as error:
        raise line_error(
            path, number, f"the quotes do not pair up ({error}): write a quote in a name twice"
        ) from None
    return [field.strip() for field in fields]
