"""Reading a column of weights, whose decimal mark is a point or a comma."""

import re
from collections.abc import Sequence

import numpy as np

from hypembed.graphs.text import line_error, shortened
from hypembed.support.arrays import Floats

_NUMBER = re.compile(
    r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?|[+-]?inf(inity)?|nan", re.IGNORECASE
)
_REMEDY = "mend it, or pass --weights ignore or --columns"


def is_number(field: str) -> bool:
    return _NUMBER.fullmatch(field) is not None


class WeightColumn:
    """Collects weights a block at a time. What `1,234` means, only the whole column can show."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._blocks: list[Floats] = []
        self._decimal_marks: set[str] = set()
        self._doubtful: dict[str, tuple[int, str]] = {}

    def extend(
        self, numbers: Sequence[int], heads: list[str], tails: list[str], fields: list[str]
    ) -> None:
        """Add the weights `fields` of the edges on the lines `numbers`."""
        joined = "\n".join(fields)
        values = _parsed(joined.replace(",", ".").split("\n") if "," in joined else fields)
        for at in np.flatnonzero(~((values > 0) & (values < np.inf)))[:1]:
            edge = f"the edge from {shortened(heads[at])} to {shortened(tails[at])}"
            weight = f"the weight {shortened(fields[at])} of {edge}"
            raise line_error(self._name, numbers[at], f"{weight} {_fault(fields[at])}: {_REMEDY}")
        for mark in ".,":
            if mark in joined:
                self._note_mark(mark, numbers, joined)
        self._blocks.append(values)

    def _note_mark(self, mark: str, numbers: Sequence[int], joined: str) -> None:
        grouped = rf"[1-9]\d{{0,2}}[{mark}]\d{{3}}$"
        if mark not in self._decimal_marks and re.search(rf"(?m)^(?!{grouped}).*[{mark}]", joined):
            self._decimal_marks.add(mark)
        if mark not in self._doubtful and (found := re.search(rf"(?m)^{grouped}", joined)):
            self._doubtful[mark] = numbers[joined.count("\n", 0, found.start())], found[0]

    def values(self) -> Floats:
        # A mark before three digits is a decimal one if the other weights use it and no other.
        for mark, (number, field) in self._doubtful.items():
            if (self._decimal_marks or {"."}) != {mark}:
                kind = "comma" if mark == "," else "point"
                raise line_error(
                    self._name,
                    number,
                    f"the weight {field!r} could have a decimal {kind} or a thousands mark: "
                    "write all weights with decimal points and no thousands marks",
                )
        return np.concatenate(self._blocks)


def _fault(field: str) -> str:
    if is_number(field):
        return "must be finite and above 0"
    if re.fullmatch(r"\d{1,3}([\s.,']\d{3})+([.,]\d*)?", field):
        return "has a thousands mark"
    return "is not a number (if names hold spaces, separate the columns by tabs)"


def _parsed(fields: list[str]) -> Floats:
    """The numbers, with NaN for a field that is none."""
    try:
        return np.fromiter(map(float, fields), np.float64, len(fields))
    except ValueError:
        return np.array([float(field) if is_number(field) else np.nan for field in fields])
