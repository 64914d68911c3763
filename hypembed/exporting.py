"""Writing a model's coordinates for other programs."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TextIO, TypeAlias

from hypembed.embedding import Embedding
from hypembed.errors import InputError
from hypembed.files import PathLike, replacing

_Rows: TypeAlias = Iterable[tuple[str, list[str]]]

# What a spreadsheet would run as a formula, or rewrite as a number, a date or a time.
_NOT_KEPT_AS_TEXT = re.compile(
    r"\s*[=+\-@'].*|(?!(0|[1-9]\d{0,10})$)\s*\.?\d[\d\s.,:/%eE+-]*", re.S
)


def export(embedding: Embedding, path: PathLike) -> None:
    """Write a name and its coordinates a row, with every digit. The suffix picks the format.

    `.tsv` is for programs: no header, and each name as it is. `.csv` is for spreadsheets: it has a
    header, and an apostrophe before any name that would not otherwise stay text.
    """
    writer = _WRITERS.get(Path(path).suffix.lower())
    if writer is None:
        raise InputError(f"cannot tell a format from {path}: end it in {' or '.join(_WRITERS)}")
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        writer(file, _rows(embedding), embedding.space.width)


def _rows(embedding: Embedding) -> Iterator[tuple[str, list[str]]]:
    seen = set()
    for name, point in zip(embedding.names, embedding.points, strict=True):
        if str(name) in seen:
            raise InputError(f"two nodes would both be written as {str(name)!r}: rename one")
        seen.add(str(name))
        yield str(name), list(map(repr, point.tolist()))


def _write_tsv(file: TextIO, rows: _Rows, width: int) -> None:
    for name, coordinates in rows:
        if re.search(r"[\t\r\n]", name):
            raise InputError(f"a .tsv cannot hold the tab or line break in {name!r}: export a .csv")
        file.write("\t".join([name, *coordinates]) + "\n")


def _write_csv(file: TextIO, rows: _Rows, width: int) -> None:
    writer = csv.writer(file)
    writer.writerow(["name", *(f"x{column}" for column in range(width))])
    for name, coordinates in rows:
        writer.writerow([f"'{name}" if _NOT_KEPT_AS_TEXT.fullmatch(name) else name, *coordinates])


_WRITERS: dict[str, Callable[[TextIO, _Rows, int], None]] = {".tsv": _write_tsv, ".csv": _write_csv}
