"""Splitting a text table, as people save one, into numbered rows of fields."""

import csv
import io
import re
import string
from collections.abc import Iterator
from itertools import chain, islice
from typing import TypeAlias

from hypembed.readers.source import read_text, source_name
from hypembed.support.errors import InputError, warn
from hypembed.support.files import PathLike

Row: TypeAlias = tuple[int, list[str]]
"""A line's number, counted from 1, and its fields."""

SEPARATOR_NAMES = {"tab": "\t", "space": " ", "comma": ",", "semicolon": ";", "bar": "|"}

_COMMENT_MARKS = "#%"
_AFTER_A_COMMENT_MARK = frozenset(string.whitespace + string.punctuation) - {"_"}
_LINES_INSPECTED = 200
_CHARACTERS_INSPECTED = 2_000
_CHARACTERS_PER_BLOCK = 2**16
_LINE_END = "\0"  # which `read_text` never returns
_OTHER_SPACE = r"[^\S ]"
# A quoted name, or a bar in a name such as `sp|P01 gene`.
_NOT_SEPARATING = re.compile(r'"[^"]*"|\|(?=\S+ +[^\s|]+(?: +[\d.,]+)?$)')
# The fence round a table that was copied from Markdown, and Excel's hint of the separator.
_NOT_CONTENT = re.compile(r"(?m)^```\w*$|\Asep=.$")
_TOTAL = re.compile(r"(grand )?totals?:?|sum", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"\d+,\d+([eE][+-]?\d+)?")


def read_table(path: PathLike, encoding: str | None = None) -> "Table":
    """The table in a file, which may be compressed."""
    return Table(source_name(path), read_text(path, encoding))


def line_error(path: PathLike, number: int, problem: str) -> InputError:
    return InputError(f"{path}, line {number}: {problem}")


def shortened(text: str) -> str:
    """The start of a line or a field, quoted for a message."""
    return repr(text if len(text) <= 60 else f"{text[:57]}...")


def warn_if_total(path: PathLike, last_name: str) -> None:
    """A spreadsheet's last row or column may hold sums, and passes for a node."""
    if _TOTAL.fullmatch(last_name):
        warn(f"{path}: {last_name!r} was read as a node: remove it if it holds totals")


class Table:
    """Rows of fields, which are stripped and may be quoted.

    Args:
        name: What messages call the text.
        text: Lines that end in a line feed.
        separator: By default the tab, semicolon, comma or bar that most of the first lines hold,
            or else any white space.
        comments: The characters that open a comment line, or "none". By default # and % do,
            unless the line could be a row that opens with a name such as `#tag`.
    """

    def __init__(
        self, name: str, text: str, separator: str | None = None, comments: str | None = None
    ) -> None:
        if text.startswith(("```", "sep=")):
            text = _NOT_CONTENT.sub("", text)
        self.name, self._text, self.guesses_comments = name, text, comments is None
        self.size = len(text)
        marks = _COMMENT_MARKS if comments is None else comments
        self.comments = "" if marks.lower() == "none" else marks
        opening = list(islice(self._unmarked_lines(), _LINES_INSPECTED))
        self.separator = _checked(separator or find_separator([line for _, line in opening]))
        self._splitter = None if self.separator == " " else self.separator
        self._first_row = opening[0][0] if opening else 0
        self._width = len(self._split(*opening[-1])) if opening else 0

    @property
    def choices(self) -> dict[str, str]:
        """The separator and the comment marks, as the options spell them."""
        words = {character: word for word, character in SEPARATOR_NAMES.items()}
        separator = words.get(self.separator, self.separator)
        return {"separator": separator, "comments": self.comments or "none"}

    def rows(self, first_line: int = 1) -> Iterator[Row]:
        """Every row from that line on, but for the blank ones and the comments."""
        return chain.from_iterable(self.rows_of(*block) for block in self.blocks(first_line))

    def marked_row(self) -> Row | None:
        """The last comment line above the first row, split as a row is, without its mark."""
        lines = islice(io.StringIO(self._text[:_CHARACTERS_PER_BLOCK]), max(self._first_row - 1, 0))
        filled = [(at, line.strip()) for at, line in enumerate(lines, 1) if line.strip(" \t,;|\n")]
        if not filled:
            return None
        number, line = filled[-1]
        return number, [field.strip(' "') for field in line[1:].split(self._splitter)]

    def line(self, number: int) -> str:
        """One line, as it was written."""
        return next(self.blocks(number), (0, ""))[1].partition("\n")[0]

    def blocks(self, first_line: int = 1) -> Iterator[tuple[int, str]]:
        """Runs of whole lines, each with its first line's number and without its last line end."""
        text, start, number = self._text, 0, first_line
        for _ in range(first_line - 1):
            start = text.index("\n", start) + 1
        last = len(text) - text.endswith("\n")
        while start < last:
            end = text.find("\n", start + _CHARACTERS_PER_BLOCK)
            block = text[start : last if end < 0 else end]
            yield number, block
            start, number = start + len(block) + 1, number + block.count("\n") + 1

    def rows_of(self, first_line: int, block: str) -> Iterator[Row]:
        for number, line in enumerate(block.split("\n"), first_line):
            opener = line.lstrip()[:1]
            if not opener or (opener in self.comments and self._is_comment(number, line)):
                continue
            if fields := self._split(number, line):
                yield number, fields

    def columns_of(self, block: str) -> list[list[str]] | None:
        """The fields of `rows_of` by column, with no Python step for each line, and so faster.

        This is None if the lines differ in width or hold a comment. Empty fields stay.
        """
        marks = re.escape("".join(mark for mark in self.comments if mark in block))
        if marks and re.search(rf"\n[^\S\n]*[{marks}]", f"\n{block}"):
            return None
        fields, lines = self._fields_and_line_ends(block), block.count("\n") + 1
        step, spare = divmod(len(fields), lines)
        if not step or spare or fields[step - 1 :: step].count(_LINE_END) != lines:
            return None
        return [list(map(str.strip, fields[column::step])) for column in range(step - 1)]

    def _fields_and_line_ends(self, block: str) -> list[str]:
        separator, ended = self.separator, f"{self.separator}{_LINE_END}"
        if '"' in block:
            # A quote that is left open swallows a line end, which the caller's count then lacks.
            lines = block.split("\n")
            lines = list(map(str.strip if separator == " " else str.rstrip, lines))
            try:
                return self._split_quoted(f"{ended}{separator}".join(lines) + ended)
            except csv.Error:
                return []
        joined = block.replace("\n", ended + separator) + ended
        return joined.split(self._splitter)

    def _split(self, number: int, line: str) -> list[str]:
        if '"' in line:
            try:
                fields = self._split_quoted(
                    line.strip() if self.separator == " " else line.rstrip()
                )
            except csv.Error as error:
                problem = f"the quotes do not pair up ({error}): write a quote in a name twice"
                raise line_error(self.name, number, f"{problem}, and a row on one line") from None
        else:
            fields = line.split(self._splitter)
        fields = [field.strip() for field in fields]
        while fields and not fields[-1]:
            fields.pop()
        return fields

    def _split_quoted(self, line: str) -> list[str]:
        if self.separator == " " and re.search(_OTHER_SPACE, line):
            line = re.sub(rf'("[^"]*")|{_OTHER_SPACE}', lambda found: found[1] or " ", line)
        return next(
            csv.reader([line], delimiter=self.separator, skipinitialspace=True, strict=True)
        )

    def _unmarked_lines(self) -> Iterator[tuple[int, str]]:
        for first_line, block in self.blocks():
            for number, line in enumerate(block.split("\n"), first_line):
                if line.lstrip()[:1] not in self.comments and line.strip(" \t,;|"):
                    yield number, line

    def _is_comment(self, number: int, line: str) -> bool:
        text = line.strip()
        if not self.guesses_comments or len(text) == 1 or text[1] in _AFTER_A_COMMENT_MARK:
            return True
        width = len(self._split(number, line))
        if width == 1 or (number < self._first_row and width != self._width):
            return True
        raise line_error(
            self.name,
            number,
            f"{shortened(text)} could be a comment or a name: put a space after the {text[0]} of "
            f"a comment or double quotes round a name, or pass `comments={text[0]!r}` or "
            '`comments="none"`',
        )


def _checked(separator: str) -> str:
    separator = SEPARATOR_NAMES.get(separator.lower(), separator).replace("\\t", "\t")
    if len(separator) != 1 or separator in f'"\r\n{_LINE_END}':
        raise InputError(f"a separator is one character, 'tab' or 'space', not {separator!r}")
    return separator


def find_separator(lines: list[str]) -> str:
    # A title may stand above the table, so only the later half of the lines votes.
    votes = [line.strip()[:_CHARACTERS_INSPECTED] for line in lines[len(lines) // 2 :]]
    votes = [_with_decimal_point(_NOT_SEPARATING.sub("name", line)) for line in votes]
    for separator in "\t;,|":
        if 2 * sum(separator in line for line in votes) > len(votes):
            return separator
    return " "


def _with_decimal_point(line: str) -> str:
    """In `a b 0,5` and `a|b|0,5` the comma belongs to the weight."""
    fields = line.split("|" if "|" in line else None)
    has_weight = len(fields) == 3 and any(_DECIMAL_COMMA.fullmatch(one.strip()) for one in fields)
    return line.replace(",", ".", 1) if has_weight else line
