"""Numbers as people write them in tables, with a decimal point or a decimal comma."""

import re
from collections.abc import Sequence

import numpy as np

from hypembed.readers.tables.text import line_error
from hypembed.support.arrays import Floats

# How R, pandas, spreadsheets and databases write an empty cell.
NULL = "\\N"
MISSING = frozenset(["", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "nan", "NaN", NULL])
WITH_THOUSANDS = re.compile(r"\d{1,3}([\s.,']\d{3})+([.,]\d*)?")
TRUTHS = {"true": 1, "false": 0}

_NUMBER = re.compile(
    r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?|[+-]?inf(inity)?|nan", re.IGNORECASE
)


def is_number(field: str) -> bool:
    return _NUMBER.fullmatch(field) is not None


class NumberReader:
    """Reads a table's numbers a batch at a time. What `1,234` means, only all of them can show."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._decimal_marks: set[str] = set()
        self._first_ambiguous: dict[str, tuple[int, str]] = {}

    def read(self, fields: Sequence[str], lines: Sequence[int]) -> Floats:
        """The numbers, with NaN for a field that is none. `lines` holds each field's line."""
        joined = "\n".join(fields)
        for mark in ".,":
            if mark in joined:
                self._note_mark(mark, joined, lines)
        if "," in joined:
            fields = [field.replace(",", ".") for field in fields]
        try:
            return np.fromiter(map(float, fields), np.float64, len(fields))
        except ValueError:
            return np.array([float(field) if is_number(field) else np.nan for field in fields])

    def check_marks(self) -> None:
        """A mark before three digits is a decimal one if the other numbers use it and no other."""
        for mark, (line, field) in self._first_ambiguous.items():
            if (self._decimal_marks or {"."}) != {mark}:
                kind = "comma" if mark == "," else "point"
                raise line_error(
                    self._name,
                    line,
                    f"{field!r} could have a decimal {kind} or a thousands mark: write all numbers "
                    "with decimal points and no thousands marks",
                )

    def _note_mark(self, mark: str, joined: str, lines: Sequence[int]) -> None:
        grouped = rf"[+-]?[1-9]\d{{0,2}}[{mark}]\d{{3}}$"
        if mark not in self._decimal_marks and re.search(rf"(?m)^(?!{grouped}).*[{mark}]", joined):
            self._decimal_marks.add(mark)
        if mark not in self._first_ambiguous and (found := re.search(rf"(?m)^{grouped}", joined)):
            self._first_ambiguous[mark] = lines[joined.count("\n", 0, found.start())], found[0]
