"""A table of numbers whose rows and columns have names."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hypembed.readers.tables.header import FirstRows
from hypembed.readers.tables.numbers import MISSING, TRUTHS, NumberReader, is_number
from hypembed.readers.tables.text import TOTAL, Row, line_error, shortened
from hypembed.support.arrays import Floats
from hypembed.support.errors import InputError
from hypembed.support.names import Name


@dataclass(frozen=True)
class Grid:
    """`name` is what messages call it. An empty cell holds NaN."""

    name: str
    rows: Sequence[Name]
    columns: Sequence[Name]
    cells: Floats

    def __post_init__(self) -> None:
        for kind, names in (("row", self.rows), ("column", self.columns)):
            for name, count in Counter(names).items():
                if count > 1 or name == "":
                    fault = (
                        f"two {kind}s are named {name!r}" if name != "" else f"a {kind} is unnamed"
                    )
                    raise InputError(f"{self.name}: {fault}: give each a name of its own")
            if len(names) and TOTAL.fullmatch(str(names[-1])):
                fault = f"the last {kind}, {names[-1]!r}, looks like sums"
                raise InputError(f"{self.name}: {fault}: remove it, or else rename it")

    def matched(self) -> "Grid | None":
        """This with the rows' names and order for its columns, if both name the same nodes."""
        # pandas reads a file's first column as numbers, and its titles as text.
        places = {str(name): place for place, name in enumerate(self.columns)}
        if len(places) != len(self.rows) or places.keys() != set(map(str, self.rows)):
            return None
        order = [places[str(name)] for name in self.rows]
        cells = self.cells if order == sorted(order) else self.cells[:, order]
        return replace(self, columns=self.rows, cells=cells)

    def unmatched(self) -> str:
        """A row with no column of its name, or a column with no row, for a message."""
        sides = [
            ("row", self.rows, "column", self.columns),
            ("column", self.columns, "row", self.rows),
        ]
        kind, names, other, others = max(sides, key=lambda side: len(side[1]))
        known = set(map(str, others))
        odd = next((name for name in names if str(name) not in known), names[-1])
        return (
            f"it has {len(self.rows):,} rows and {len(self.columns):,} columns, and {kind} {odd!r} "
            f"has no {other}"
        )

    def cell(self, row: int, column: int) -> str:
        """Where a cell is and what it holds, for a message."""
        value = self.cells[row, column]
        content = "is empty or NaN" if np.isnan(value) else f"holds {value:.10g}"
        return f"row {self.rows[row]!r}, column {self.columns[column]!r} {content}"

    def refuse_any(self, wrong: NDArray[np.bool_], fault: str) -> None:
        """Name the first cell where `wrong` is true. `fault` says why, and how to mend it."""
        if wrong.any():
            raise InputError(f"{self.name}: {self.cell(*first_cell(wrong))}, {fault}")


def first_cell(marked: NDArray[np.bool_]) -> tuple[int, int]:
    return divmod(int(marked.argmax()), int(marked.shape[1]))


def grid_of_array(array: Any, name: str) -> Grid:
    """Rows and columns are named by number, from 0."""
    if array.ndim != 2 or array.dtype.kind not in "biuf" or not array.size:
        raise InputError(
            f"{name} has shape {array.shape} and type {array.dtype}, and a matrix needs two axes "
            "of real numbers. scipy.spatial.distance.squareform makes one of a list of distances, "
            "and edges go in a pandas data frame"
        )
    return Grid(name, range(len(array)), range(array.shape[1]), np.asarray(array, np.float64))


def check_titles_are_no_data(sample: FirstRows) -> None:
    """A first cell that is empty or no number would turn a row and a column of data into names."""
    corner, *titles = sample.titles or [""]
    if all(map(is_number, titles)) and any(re.search("[.,]", title) for title in titles):
        raise InputError(
            f"{sample.name}: the first row holds numbers, but its first cell, {shortened(corner)}, "
            "is not one: mend it, or pass `header=True` if that row holds titles"
        )


def read_cells(
    sample: FirstRows, rows: Iterator[Row], names_at: int | None, columns: Sequence[int]
) -> tuple[list[str], Floats]:
    """The rows' names, if a column holds them, and the numbers in these columns of a text."""
    numbers, names, values = NumberReader(sample.name), [], []
    for line, fields in rows:
        if len(fields) > sample.width or (len(fields) < sample.width and not sample.titles):
            problem = f"expected {sample.width} fields but found {len(fields)}"
            raise line_error(sample.name, line, f"{problem}: give the row a cell for each column")
        fields += [""] * (sample.width - len(fields))
        texts = [fields[column] for column in columns]
        row = numbers.read(texts, [line] * len(texts))
        for at in np.flatnonzero(np.isnan(row)).tolist():
            if texts[at].lower() in TRUTHS:
                row[at] = TRUTHS[texts[at].lower()]
            elif texts[at] not in MISSING:
                problem = f"{shortened(texts[at])} in column {sample.called(columns[at])!r}"
                remedy = "write it as 1234.5, or remove the column if it holds remarks"
                raise line_error(sample.name, line, f"{problem} is not a number: {remedy}")
        names += [] if names_at is None else [fields[names_at]]
        values.append(row)
    numbers.check_marks()
    return names, np.array(values)


def numbered(count: int) -> list[str]:
    """Names for a file's rows or columns that have none."""
    return [str(number) for number in range(count)]
