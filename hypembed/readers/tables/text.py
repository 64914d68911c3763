"""Splitting a text table, as people save one, into numbered rows of fields."""

import csv
import re
import string
from collections.abc import Iterator
from itertools import chain, islice, repeat
from typing import TypeAlias

from hypembed.readers.base import Question, Reading
from hypembed.readers.source import decoded_lines, read_bytes, source_name
from hypembed.support.errors import InputError, warn
from hypembed.support.files import PathLike

Row: TypeAlias = tuple[int, list[str]]
"""A line's number, counted from 1, and its fields."""

SEPARATOR_NAMES = {"tab": "\t", "space": " ", "comma": ",", "semicolon": ";", "bar": "|"}

_COMMENT_MARKS = "#%"
_AFTER_A_COMMENT_MARK = frozenset(string.whitespace + string.punctuation) - {"_"}
_LINES_INSPECTED = 200
_CHARACTERS_INSPECTED = 2_000
_CHARACTERS_PER_BLOCK = 2**20
_OTHER_SPACE = r"[^\S ]"
# A quoted name, or a bar in a name such as `sp|P01 gene`.
_NOT_SEPARATING = re.compile(r'"[^"]*"|\|(?=\S+ +[^\s|]+(?: +[\d.,]+)?$)')
# The fence round a table that was copied from Markdown, and Excel's hint of the separator.
_NOT_CONTENT = re.compile(r"(?m)^```\w*$|\Asep=.$")
TOTAL = re.compile(r"(grand )?totals?:?|sum", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"\d+,\d+([eE][+-]?\d+)?")


def read_table(path: PathLike, encoding: str | None = None) -> "Table":
    """The table in a file, which may be compressed."""
    return Table(source_name(path), read_bytes(path), encoding=encoding)


def line_error(path: PathLike, number: int, problem: str) -> InputError:
    return InputError(f"{path}, line {number}: {problem}")


def shortened(text: str) -> str:
    """The start of a line or a field, quoted for a message."""
    return repr(text if len(text) <= 60 else f"{text[:57]}...")


def warn_if_total(path: PathLike, last_name: str) -> None:
    """A spreadsheet's last row or column may hold sums, and passes for a node."""
    if TOTAL.fullmatch(last_name):
        warn(f"{path}: {last_name!r} was read as a node: remove it if it holds totals")


class Table:
    """Rows of fields, which are stripped and may be quoted.

    Args:
        name: What messages call the text.
        text: Text, or bytes in the `encoding`, which are decoded a block at a time.
        separator: By default the tab, semicolon, comma or bar that most of the first lines hold,
            or else any white space.
        comments: The characters that open a comment line, or "none". By default # and % do,
            unless the line could be a row that opens with a name such as `#tag`.
    """

    def __init__(
        self,
        name: str,
        text: str | bytes,
        separator: str | None = None,
        comments: str | None = None,
        encoding: str | None = None,
    ) -> None:
        self.name, self.guesses_comments, self._encoding = name, comments is None, encoding
        self._content = text.encode() if isinstance(text, str) else text
        marks = _COMMENT_MARKS if comments is None else comments
        self.comments = "" if marks.lower() == "none" else marks
        opening = list(islice(self._unmarked_lines(), _LINES_INSPECTED))
        self.first_lines = [line for _, line in opening]
        self.separator = _checked(separator or find_separator(self.first_lines))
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
        lines = next(self.blocks(), (0, ""))[1].split("\n")[: max(self._first_row - 1, 0)]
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
        # The first block is short, since it is read again for every look at the first rows.
        sizes, number = chain([_CHARACTERS_PER_BLOCK // 16], repeat(_CHARACTERS_PER_BLOCK)), 1
        is_wrapped = False
        for text in decoded_lines(self.name, self._content, self._encoding, sizes):
            is_wrapped |= number == 1 and text.startswith(("```", "sep="))
            block = (_NOT_CONTENT.sub("", text) if is_wrapped else text).removesuffix("\n")
            count, skipped = block.count("\n") + 1, max(first_line - number, 0)
            if skipped < count:
                yield number + skipped, block.split("\n", skipped)[-1]
            number += count

    def rows_of(self, first_line: int, block: str) -> Iterator[Row]:
        for number, line in enumerate(block.split("\n"), first_line):
            opener = line.lstrip()[:1]
            if not opener or (opener in self.comments and self._is_comment(number, line)):
                continue
            if fields := self._split(number, line):
                yield number, fields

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
        raise Question(
            f"{self.name}, line {number}: {shortened(text)} could be a comment or a name. Put a "
            f"space after the {text[0]} of a comment, or double quotes round a name",
            Reading("it is a comment", comments=text[0]),
            Reading("it is a name", comments="none"),
        )


def _checked(separator: str) -> str:
    separator = SEPARATOR_NAMES.get(separator.lower(), separator).replace("\\t", "\t")
    if len(separator) != 1 or separator in '"\r\n\0':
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
