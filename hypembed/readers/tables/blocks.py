"""The used cells of a text table, which PyArrow splits and numbers a block of lines at a time.

PyArrow's own conversions from and to Python's and NumPy's types import pandas, which takes longer
than reading most files does. So arrays cross over as buffers.
"""

import re
from collections.abc import Sequence
from itertools import chain, islice
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute, csv

from hypembed.graphs.graph import check_size
from hypembed.readers.base import Question
from hypembed.readers.tables.cells import Cells, Coded
from hypembed.readers.tables.columns import Columns, other_layouts
from hypembed.readers.tables.header import FirstRows
from hypembed.readers.tables.numbers import MISSING, WITH_THOUSANDS, NumberReader
from hypembed.readers.tables.text import Table, line_error, shortened
from hypembed.support.arrays import Floats, Integers

Strings: TypeAlias = Any
"""A PyArrow array of text, with no nulls."""

_CELLS_PER_BATCH = 2**23
_FIRST_BYTES = np.array([2 ** (8 * count) - 1 for count in range(9)], dtype=np.uint64)
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def read_cells(
    table: Table, first_line: int, sample: FirstRows, columns: Columns, most: int | None
) -> Cells:
    """A row may have `most` fields, or any number if that is None."""
    used = sorted({at for at in vars(columns).values() if at is not None})
    is_dated = columns.time is not None and not sample.is_numeric(columns.time)
    worded = {columns.relation, columns.label, columns.time if is_dated else None} - {None}
    numeric = {columns.weight, None if is_dated else columns.time} - {None}
    words = {at: Numbering() for at in worded}
    readers = {at: NumberReader(table.name) for at in numeric}
    numbers: dict[int | None, list[Floats]] = {at: [] for at in numeric}
    names, lines = Numbering(), []
    for start, block in table.blocks(first_line):
        numbered, fields = _split_evenly(table, start, block, used, most) or _split_by_rows(
            table, start, block, used, most, sample, columns
        )
        if not (count := len(numbered)):
            continue
        lines.append(numbered)
        in_turn = _arrow(np.arange(2 * count, dtype=np.int32).reshape(2, count).T.ravel())
        names.add(pa.concat_arrays([fields[columns.head], fields[columns.tail]]).take(in_turn))
        check_size(0, sum(map(len, lines)))
        for at, numbering in words.items():
            numbering.add(fields[at])
        for at, reader in readers.items():
            numbers[at].append(_numbers(fields[at], numbered, reader))
        if columns.weight is not None:
            _check_are_numbers(table.name, numbers[columns.weight][-1], numbered, fields, columns)
    for reader in readers.values():
        reader.check_marks()
    distinct, ends = names.coded()
    coded = {at: numbering.coded() for at, numbering in words.items()}
    values = {at: np.concatenate(numbers.pop(at)) for at in numeric}
    pa.default_memory_pool().release_unused()
    times = values.get(columns.time)
    if is_dated:
        times = np.array(coded[columns.time][0], dtype=object)[coded[columns.time][1]]

    def place(row: int) -> str:
        return f"{table.name}, line {next(islice(chain.from_iterable(lines), row, None))}"

    weights, relations = values.get(columns.weight), coded.get(columns.relation)
    return Cells(
        distinct, ends[::2], ends[1::2], place, weights, relations, times, coded.get(columns.label)
    )


def _split_evenly(
    table: Table, start: int, block: str, used: list[int], most: int | None
) -> tuple[Sequence[int], dict[Any, Strings]] | None:
    """The lines' numbers and the used columns, if every line is a plain row of the same width."""
    separator = table.separator
    if separator == " " and '"' not in block:
        block = block.replace("\t", " ")
    if _needs_care(table, block):
        return None
    content = block.encode() + b"\n"
    lines = np.count_nonzero(np.frombuffer(content, np.uint8) == ord("\n"))
    width = block.partition("\n")[0].count(separator) + 1
    try:
        parsed = csv.read_csv(
            pa.BufferReader(content),
            csv.ReadOptions(
                use_threads=False, block_size=len(content) + 1, autogenerate_column_names=True
            ),
            csv.ParseOptions(delimiter=separator),
            csv.ConvertOptions(
                column_types={f"f{at}": pa.string() for at in range(width)}, check_utf8=False
            ),
        )
    except ValueError:
        return None
    if (
        parsed.num_rows != lines
        or parsed.num_columns <= used[-1]
        or parsed.column(0).num_chunks > 1
    ):
        return None
    fields = [column.chunk(0) for column in parsed.columns]
    if not block.isascii() or any(space in block for space in {" ", "\t"} - {separator}):
        fields = list(map(compute.utf8_trim_whitespace, fields))
    filled = [np.diff(_offsets(column)) > 0 for column in fields]
    # A row with no first field may be blank, and spaces do not mark an empty cell.
    needed = filled[: used[-1] + 1] if separator == " " else filled[:1]
    if not all(map(np.all, needed)) or any(map(np.any, filled[most or len(filled) :])):
        return None
    return range(start, start + lines), {at: fields[at] for at in used}


def _needs_care(table: Table, block: str) -> bool:
    """Whether there are comments, or quotes or spaces that PyArrow reads by other rules."""
    marks = re.escape("".join(mark for mark in table.comments if mark in block))
    if marks and re.search(rf"\n[^\S\n]*[{marks}]", f"\n{block}"):
        return True
    if (
        table.separator == " "
        and ("\t" in block or not block.isascii())
        and re.search(r"[^\S \n]", block)
    ):
        return True
    if '"' not in block:
        return False
    inside = rf'[^{re.escape(table.separator)}\n"]'
    stray = re.search(rf'"(?<={inside}"){inside}', block)
    return bool(stray or block.count('"') % 2 or f'{table.separator} "' in block)


def _split_by_rows(
    table: Table,
    start: int,
    block: str,
    used: list[int],
    most: int | None,
    sample: FirstRows,
    columns: Columns,
) -> tuple[Sequence[int], dict[Any, Strings]]:
    rows, lines, least = list(table.rows_of(start, block)), block.split("\n"), used[-1] + 1
    for number, fields in rows:
        # A short row ends in empty cells, or is a root alone, or else lacks a separator.
        is_root = len(fields) <= columns.tail and not re.search(r"[\s,;]", fields[-1])
        has_gaps = (
            table.separator != " " and lines[number - start].count(table.separator) >= least - 1
        )
        if len(fields) > (most or len(fields)) or (
            len(fields) < least and not (is_root or has_gaps)
        ):
            found = f"{len(fields)}, {', '.join(map(shortened, fields[:6]))}"
            raise Question(
                f"{table.name}, line {number}: expected {most or least} fields but found {found}: "
                "mend the line, quote a name that holds the separator, pass `separator`, or put "
                "'# ' before a title or a comment",
                *other_layouts(sample),
            )
        fields += [""] * (least - len(fields))
    numbers = np.array([number for number, _ in rows], dtype=np.int64)
    return numbers.data, {at: _strings([fields[at] for _, fields in rows]) for at in used}


def _numbers(cells: Strings, lines: Sequence[int], reader: NumberReader) -> Floats:
    try:
        numbers = _numpy(cells.cast(pa.float64()), np.float64)
    except pa.ArrowInvalid:
        return reader.read(cells.to_pylist(), lines)
    # The reader must learn of a decimal point, in case other blocks have decimal commas.
    at = int((_numpy(compute.find_substring(cells, "."), np.int32) >= 0).argmax())
    reader.read(cells[at : at + 1].to_pylist(), [lines[at]])
    return numbers


def _check_are_numbers(
    name: str, weights: Floats, lines: Sequence[int], fields: dict[Any, Strings], columns: Columns
) -> None:
    for row in np.flatnonzero(np.isnan(weights)).tolist():
        head, tail, weight = (fields[at][row].as_py() for at in columns.used)
        if weight not in MISSING:
            edge = f"the edge from {shortened(head)} to {shortened(tail)}"
            fault = (
                "has a thousands mark" if WITH_THOUSANDS.fullmatch(weight) else "is not a number"
            )
            raise line_error(
                name,
                lines[row],
                f"the weight {shortened(weight)} of {edge} {fault}: mend it, quote a name that "
                'holds the separator, or read no weight with `weights="ignore"`',
            )


class Numbering:
    """Numbers text in the order of first mention, and holds only a batch of it at a time."""

    def __init__(self) -> None:
        self._known = _strings([])
        self._batch: list[Strings] = []
        self._rows: list[Integers] = []

    def add(self, cells: Strings) -> None:
        self._batch.append(cells)
        if sum(map(len, self._batch)) > max(_CELLS_PER_BATCH, 4 * len(self._known)):
            self._number_batch()

    def coded(self) -> Coded:
        self._number_batch()
        rows, self._rows = np.concatenate(self._rows), []
        return self._known.to_pylist(), rows

    def _number_batch(self) -> None:
        """Look up hashes, which waits for memory once where text would three times, and check."""
        known = [self._known] if len(self._known) else []
        parts, self._batch = known + self._batch, []
        rows = _encoded([_arrow(_hashes(part)) for part in parts])
        self._known = _first_mentions(parts, rows)
        checked = zip(parts, rows, strict=True)
        if not all(_is_own_hash(part) for part in parts) and not all(
            self._known.take(_arrow(at)).equals(part) for part, at in checked
        ):
            rows = _encoded(parts)
            self._known = _first_mentions(parts, rows)
        self._rows += [at.copy() for at in rows[len(known) :]]
        check_size(len(self._known), 0)


def _encoded(parts: list[Any]) -> list[Integers]:
    encoded = pa.chunked_array(parts).dictionary_encode()
    return [_numpy(part.indices, np.int32) for part in encoded.chunks]


def _first_mentions(parts: list[Strings], rows: list[Integers]) -> Strings:
    names, last = [], -1
    for part, at in zip(parts, rows, strict=True):
        highest = np.maximum(np.maximum.accumulate(at), last)
        names.append(part.take(_arrow(np.flatnonzero(np.diff(highest, prepend=np.int32(last))))))
        last = int(highest[-1])
    return pa.concat_arrays(names)


def _is_own_hash(cells: Strings) -> bool:
    return bool(np.diff(_offsets(cells)).max() <= 8)


def _hashes(cells: Strings) -> NDArray[np.uint64]:
    """Each cell's bytes, mixed eight at a time. Cells of up to eight never collide."""
    offsets, content = _offsets(cells), cells.buffers()[2].to_pybytes() + bytes(8)
    words = np.ndarray(len(content) - 7, "<u8", content, strides=(1,))
    starts, left = offsets[:-1].astype(np.intp), np.diff(offsets).astype(np.intp)
    hashes: NDArray[np.uint64] = words[starts] & _FIRST_BYTES.take(left, mode="clip")
    rows = np.arange(len(cells))
    while (is_longer := left > 8).any():
        if not is_longer.all():
            rows, starts, left = rows[is_longer], starts[is_longer], left[is_longer]
        starts += 8
        left -= 8
        mixed = hashes.take(rows) * _MIXER
        word = words[starts] & _FIRST_BYTES.take(left, mode="clip")
        hashes[rows] = (mixed ^ (mixed >> 32)) * _MIXER + word
    return hashes


def _offsets(cells: Strings) -> Integers:
    return np.frombuffer(cells.buffers()[1], np.int32, len(cells) + 1, 4 * cells.offset)


def _numpy(array: Any, kind: type[np.generic]) -> NDArray[Any]:
    return np.frombuffer(array.buffers()[1], kind)[array.offset :][: len(array)]


def _arrow(array: NDArray[Any]) -> Any:
    kind = pa.from_numpy_dtype(array.dtype)
    return pa.Array.from_buffers(kind, len(array), [None, pa.py_buffer(array)])


def _strings(cells: list[str]) -> Strings:
    encoded = [cell.encode() for cell in cells]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(len(cells), *map(pa.py_buffer, (offsets, b"".join(encoded))))
