"""Making a model of vectors that another program trained."""

import csv
import re
from array import array
from collections.abc import Iterator
from typing import TextIO, TypeAlias

import numpy as np

from hypembed.geometry import Space, SpaceLike
from hypembed.geometry.coordinates import (
    check_floats_hold,
    column_titles,
    from_poincare,
)
from hypembed.models.embedding import Embedding, checked_points
from hypembed.storage.vector_formats import format_of, name_in_cell
from hypembed.support.arrays import Floats
from hypembed.support.errors import InputError
from hypembed.support.files import PathLike
from hypembed.support.names import Names

_Row: TypeAlias = tuple[int, str, list[str]]
"""A line's number, its name, and the fields that should be its coordinates."""

_COUNTS = re.compile(r"\s*(\d{1,12})\s+([1-9]\d{0,11})\s*")
_FRACTION = re.compile(r"[+-]?(\d*[.,]\d+(e[+-]?\d+)?|\d+e[+-]?\d+)", re.IGNORECASE)


def import_vectors(path: PathLike, space: SpaceLike, *, format: str | None = None) -> Embedding:
    """Read named vectors, such as a gensim `PoincareModel`'s, as a model. Names stay text.

    Args:
        path: UTF-8 text: word2vec's, or a table as `export` writes one.
        space: The space that they were trained in, which no such file records: "H10" for ten
            Poincaré coordinates. The number of columns tells those from Lorentz coordinates. The
            radius grows if a point lies past it.
        format: "word2vec", "tsv" or "csv". By default, word2vec unless the suffix names another.
    """
    space, read_rows = Space(space), _READERS[format_of(path, format, _READERS) or "word2vec"]
    try:
        with open(path, encoding="utf-8-sig", newline="") as file:
            names, vectors = _gathered(read_rows(file))
        return _placed(names, vectors, space)
    except (InputError, csv.Error) as error:
        cause = str(error)
    except UnicodeDecodeError:
        cause = "it is not UTF-8 text: unpack it, or write it with save_word2vec_format as text"
    except OSError as error:
        cause = f"{error.strerror}: check the path"
    raise InputError(f"cannot import {path}: {cause}")


def _gathered(rows: Iterator[_Row]) -> tuple[Names, Floats]:
    names: list[str] = []
    values, width = array("d"), 0
    for number, name, fields in rows:
        width = width or len(fields)
        if not name or not fields or len(fields) != width:
            raise InputError(
                f"line {number} should be a name and {width or 'its'} coordinates: mend it, or "
                "name another format"
            )
        try:
            values.extend(map(float, fields))
        except ValueError as error:
            raise InputError(f"line {number}: {error}: write numbers such as -0.25") from None
        names.append(name)
    if not names:
        raise InputError("it holds no vector: name a file that does")
    return Names.of(names), np.frombuffer(values).reshape(len(names), width)


def _placed(names: Names, vectors: Floats, space: Space) -> Embedding:
    width, first = vectors.shape[1], space.factors[0]
    # A hyperboloid's first coordinate is at least its scale, so a far smaller one is a ball's.
    in_a_ball = first.has_ball and (np.abs(vectors[:, 0]) < first.scale / 2).any()
    if width != sum(factor.ball_width for factor in space.factors) and (
        in_a_ball or width != space.width
    ):
        raise InputError(
            f"its vectors have {width} coordinates, which do not fit {space}: name the space that "
            f"they were trained in, such as H{width} for the Poincaré ball, or E{width}"
        )
    # A number too large to square is refused by one of these checks.
    with np.errstate(over="ignore", invalid="ignore"):
        ambient = vectors if width == space.width else from_poincare(vectors, names, space)
        points = checked_points(ambient, names, space)
        radii = space.radii(points)
    check_floats_hold(radii, names, space)
    reach = np.maximum(radii.max(axis=0), [factor.radius for factor in space.factors])
    limits = [factor.accurate_radius for factor in space.factors]
    return Embedding(names, points, Space(space, np.minimum(reach, limits).tolist()))


def _word2vec_rows(file: TextIO) -> Iterator[_Row]:
    lines = _filled_lines(file)
    counts = _COUNTS.fullmatch(next(lines, (0, ""))[1])
    if counts is None:
        raise InputError(
            "word2vec text opens with the number of vectors and their dimension, such as '1180 5': "
            "make that the first line, or name another format"
        )
    promised, width, found = int(counts[1]), int(counts[2]), 0
    for number, line in lines:
        # gensim writes a name that has spaces as it is, so the coordinates count from the end.
        name, *fields = line.strip(" \t").rsplit(maxsplit=width)
        if len(fields) < width or _ends_in_a_coordinate(name):
            raise InputError(
                f"line {number} should be a name and {width} coordinates, as the first line says: "
                "mend one of them"
            )
        found += 1
        yield number, name, fields
    if found != promised:
        raise InputError(
            f"its first line says {promised:,} vectors, and it has {found:,}: name a whole file"
        )


def _ends_in_a_coordinate(name: str) -> bool:
    """`Apollo 11` is a name, but `Apollo 0.11` is a row with a number too many."""
    words = name.rsplit(maxsplit=1)
    return len(words) == 2 and _FRACTION.fullmatch(words[1]) is not None


def _tsv_rows(file: TextIO) -> Iterator[_Row]:
    for position, (number, line) in enumerate(_filled_lines(file)):
        name, *fields = line.rstrip().split("\t")
        if position or not _is_header([name, *fields]):
            yield number, name, fields


def _csv_rows(file: TextIO) -> Iterator[_Row]:
    reader = csv.reader(file, strict=True)
    rows = (row for row in reader if "".join(row).strip())
    if not _is_header(next(rows, [])):
        raise InputError(
            "a .csv opens with the titles name,x0,x1,... between commas: make that the first row"
        )
    for name, *fields in rows:
        yield reader.line_num, name_in_cell(name), fields


def _is_header(row: list[str]) -> bool:
    return [cell.strip().lower() for cell in row] == ["name", *column_titles(len(row) - 1)]


def _filled_lines(file: TextIO) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(file, start=1):
        if not line.isspace():
            yield number, line.rstrip("\r\n")


_READERS = {"word2vec": _word2vec_rows, "tsv": _tsv_rows, "csv": _csv_rows}
