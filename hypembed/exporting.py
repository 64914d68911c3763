"""Writing a model's coordinates for other programs."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TextIO, TypeAlias

from hypembed.embedding import Embedding
from hypembed.errors import InputError
from hypembed.files import PathLike, replacing
from hypembed.names import Names
from hypembed.progress import progress_bar
from hypembed.storage import Model
from hypembed.trees.embedding import TreeEmbedding
from hypembed.trees.precise import digits_needed, precise_points

_Row: TypeAlias = tuple[list[str], list[str]]
"""The fields that are names, and then those that are numbers."""

_BREAKS_A_TSV = re.compile(r"[\t\r\n]")
# What a spreadsheet would run as a formula, or rewrite as a number, a date or a time.
_NOT_KEPT_AS_TEXT = re.compile(
    r"\s*[=+\-@'].*|(?!(0|[1-9]\d{0,10})$)\s*\.?\d[\d\s.,:/%eE+-]*", re.S
)


def export(embedding: Model, path: PathLike, *, relative: bool = False) -> None:
    """Write a name and its coordinates a row, with every digit. The suffix picks the format.

    `.tsv` is for programs: no header, and each name as it is. `.csv` is for spreadsheets: it has a
    header, and an apostrophe before any name that would not otherwise stay text.

    A tree's rows run from the root down. If `relative`, each holds the node's parent, and its
    edge's embedded length and angle, in place of coordinates.
    """
    writer = _WRITERS.get(Path(path).suffix.lower())
    if writer is None:
        raise InputError(f"cannot tell a format from {path}: end it in {' or '.join(_WRITERS)}")
    _check_distinct_as_text(embedding.names)
    titles, rows = _table(embedding, relative)
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        writer(file, ["name", *titles], rows)


def _check_distinct_as_text(names: Names) -> None:
    seen = set()
    for text in map(str, names):
        if text in seen:
            raise InputError(f"two nodes would both be written as {text!r}: rename one")
        seen.add(text)


def _table(embedding: Model, relative: bool) -> tuple[list[str], Iterator[_Row]]:
    titles = [f"x{column}" for column in range(embedding.space.width)]
    if isinstance(embedding, Embedding):
        if relative:
            raise InputError("only a tree embedding has a relative form: drop that option")
        return titles, _float_rows(embedding)
    if relative:
        return ["parent", "length", "angle"], _relative_rows(embedding)
    embedding.check_exportable()
    return titles, _precise_rows(embedding)


def _float_rows(embedding: Embedding) -> Iterator[_Row]:
    for name, point in zip(embedding.names, embedding.points, strict=True):
        yield [str(name)], list(map(repr, point.tolist()))


def _precise_rows(embedding: TreeEmbedding) -> Iterator[_Row]:
    style = f".{digits_needed(embedding.bits) - 1}e"
    with progress_bar("exporting", len(embedding), None) as advance:
        for row, point in precise_points(embedding.tree, embedding.scale):
            yield [str(embedding.names[row])], [format(value, style) for value in point]
            advance(1)


def _relative_rows(embedding: TreeEmbedding) -> Iterator[_Row]:
    tree = embedding.tree
    for row in tree.order:
        parent = "" if row == tree.root else str(tree.names[tree.parents[row]])
        numbers = embedding.scale * tree.lengths[row], tree.angles[row]
        yield [str(tree.names[row]), parent], [repr(float(number)) for number in numbers]


def _write_tsv(file: TextIO, titles: list[str], rows: Iterable[_Row]) -> None:
    for names, numbers in rows:
        for name in filter(_BREAKS_A_TSV.search, names):
            raise InputError(f"a .tsv cannot hold the tab or line break in {name!r}: export a .csv")
        file.write("\t".join(names + numbers) + "\n")


def _write_csv(file: TextIO, titles: list[str], rows: Iterable[_Row]) -> None:
    writer = csv.writer(file)
    writer.writerow(titles)
    for names, numbers in rows:
        texts = [f"'{name}" if _NOT_KEPT_AS_TEXT.fullmatch(name) else name for name in names]
        writer.writerow(texts + numbers)


_WRITERS: dict[str, Callable[[TextIO, list[str], Iterable[_Row]], None]] = {
    ".tsv": _write_tsv,
    ".csv": _write_csv,
}
