"""Making a model of vectors that another program trained."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

import numpy as np

from hypembed.geometry import Space, SpaceLike
from hypembed.geometry.coordinates import (
    check_floats_hold,
    from_poincare,
)
from hypembed.models.embedding import Embedding
from hypembed.models.points import checked_points
from hypembed.readers.source import read_text, source_name
from hypembed.readers.tables.header import ROWS_INSPECTED, HeaderRule, is_counting
from hypembed.readers.tables.numbers import NumberReader, is_number
from hypembed.readers.tables.text import Row, find_separator, line_error, shortened, warn_if_total
from hypembed.storage.exporting import POPULARITY_RULES, format_of
from hypembed.support.arrays import Floats
from hypembed.support.errors import InputError
from hypembed.support.files import PathLike
from hypembed.support.names import Names, name_in_cell

# Only spaces and tabs separate word2vec's fields: a token may be any other white space.
_GAP = re.compile(r"[ \t]+")
_COUNTS = re.compile(r"\s*(\d{1,12})\s+([1-9]\d{0,11})\s*")
_FRACTION = re.compile(r"[+-]?(\d*[.,]\d+(e[+-]?\d+)?|\d+e[+-]?\d+)", re.IGNORECASE)


def import_vectors(
    path: PathLike,
    space: SpaceLike,
    *,
    format: str | None = None,
    directed: bool = False,
    squared: bool = False,
) -> Embedding:
    """Read named vectors, such as a gensim `PoincareModel`'s, as a model. Names stay text.

    Args:
        path: UTF-8 text, which may be compressed: word2vec's or GloVe's, or a table with a name
            and then its coordinates in each row.
        space: The space that they were trained in, which no such file records: "H10" for ten
            Poincaré coordinates. The number of columns tells those from Lorentz coordinates. The
            radius grows if a point lies past it. With "+pop", the last column is the popularity.
        format: "word2vec", "tsv" or "csv". By default, word2vec unless the suffix names another.
        directed: With "+pop": the model's graph was directed, so only a tail's popularity counts.
        squared: With "+pop": its loss took squared distances, so popularity is taken off those.
            The header of an exported "csv" says both of these itself.
    """
    space = Space(space)
    kind = format_of(path, format, ("word2vec", "tsv", "csv")) or "word2vec"
    if (directed or squared) and not space.has_popularity:
        raise InputError(
            f"`directed` and `squared` describe popularity: drop them, or write {space}+pop"
        )
    name = source_name(path)
    text = read_text(path)
    if kind == "word2vec":
        names, vectors = _read_vectors(name, _word2vec_rows(name, text))
    else:
        titles, rows = _table_rows(name, text, kind)
        if titles:
            says_directed, says_squared = _rule_in_title(name, titles[-1], space)
            directed, squared = directed or says_directed, squared or says_squared
        names, vectors = _read_vectors(name, rows)
    try:
        nodes = Names.of(names)
        popularity = vectors[:, -1] if space.has_popularity else None
        points, ball = _points_and_space(
            nodes, vectors if popularity is None else vectors[:, :-1], space
        )
        return Embedding(
            nodes, points, ball, popularity=popularity, directed=directed, squared=squared
        )
    except InputError as error:
        raise InputError(f"cannot import {name}: {error}") from None


def _read_vectors(name: str, rows: Iterator[Row]) -> tuple[list[str], Floats]:
    """The names and the vectors, from rows that each hold a name and then its coordinates."""
    names: list[str] = []
    vectors: list[Floats] = []
    numbers = NumberReader(name)
    for line, (node, *fields) in rows:
        width = len(vectors[0]) if vectors else len(fields)
        if not node or not fields or len(fields) != width:
            problem = f"expected a name and {width or 'its'} coordinates"
            raise line_error(name, line, f"{problem}: mend the line, or name another format")
        names.append(node)
        vectors.append(numbers.read(fields, [line] * width))
        if (unread := np.isnan(vectors[-1])).any():
            problem = f"{shortened(fields[unread.argmax()])} is not a number"
            raise line_error(name, line, f"{problem}: write coordinates such as -0.25")
    if not names:
        raise InputError(f"{name} holds no vector: name a file that does")
    if all(map(_FRACTION.fullmatch, names)):
        raise InputError(f"{name} holds numbers alone: start each row with its node's name")
    numbers.check_marks()
    warn_if_total(name, names[-1])
    return names, np.array(vectors)


def _points_and_space(names: Names, vectors: Floats, space: Space) -> tuple[Floats, Space]:
    """The points, and the space with a radius that holds them."""
    width = vectors.shape[1]
    first = space.factors[0]
    # A hyperboloid's first coordinate is at least its scale, so a far smaller one is a ball's.
    in_a_ball = first.has_ball and (np.abs(vectors[:, :1]) < first.scale / 2).any()
    if width != sum(factor.ball_width for factor in space.factors) and (
        in_a_ball or width != space.width
    ):
        before, suffix = (" before the popularity", "+pop") if space.has_popularity else ("", "")
        fitting = space.width, sum(factor.ball_width for factor in space.factors)
        one_more = not space.has_popularity and width - 1 in fitting
        popular = "add +pop if the last is a popularity, or " if one_more else ""
        raise InputError(
            f"its vectors have {width} coordinates{before}, which do not fit {space}: {popular}"
            "name the "
            f"space that they were trained in, such as H{width}{suffix} for the Poincaré ball, or "
            f"E{width}{suffix}"
        )
    # A number too large to square is refused by one of these checks.
    with np.errstate(over="ignore", invalid="ignore"):
        ambient = vectors if width == space.width else from_poincare(vectors, names, space)
        points = checked_points(ambient, names, space)
        radii = space.radii(points)
    check_floats_hold(radii, names, space)
    reach = np.maximum(radii.max(axis=0), [factor.radius for factor in space.factors])
    limits = [factor.accurate_radius for factor in space.factors]
    return points, Space(space, np.minimum(reach, limits).tolist())


def _word2vec_rows(name: str, text: str) -> Iterator[Row]:
    """The first line may give the number of vectors and their dimension. GloVe leaves it out."""
    lines = [(at, line.strip(" \t")) for at, line in enumerate(text.split("\n"), 1) if line.strip()]
    counts = _COUNTS.fullmatch(lines[0][1]) if lines else None
    if counts and int(counts[1]) != len(lines) - 1:
        raise InputError(
            f"the first line of {name} says {int(counts[1]):,} vectors, and it has "
            f"{len(lines) - 1:,}: name a whole file"
        )
    if counts:
        width = int(counts[2])
    else:
        width = min((len(_GAP.findall(line)) for _, line in lines[:ROWS_INSPECTED]), default=0)
    for number, line in lines[1:] if counts else lines:
        fields = _GAP.split(line)
        # gensim writes a name that has spaces as it is, so the coordinates count from the end.
        words = len(fields) - width
        # `Apollo 11` is a name, but `Apollo 0.11` is a row with a number too many.
        if not width or words < 1 or (words > 1 and _FRACTION.fullmatch(fields[words - 1])):
            problem = f"expected a name and {width or 'its'} coordinates between spaces"
            raise line_error(name, number, f"{problem}: mend the line, or name another format")
        gap = next(islice(_GAP.finditer(line), words - 1, None))
        yield number, [line[: gap.start()], *fields[words:]]


def _table_rows(name: str, text: str, kind: str) -> tuple[Sequence[str], Iterator[Row]]:
    """Any header, and the rows below it. Unlike a `Table`'s, their names keep every character."""
    rows = (row for row in _split_lines(name, text, kind) if "".join(row[1]).strip())
    first = list(islice(rows, ROWS_INSPECTED))
    stripped = [(number, [field.strip() for field in fields]) for number, fields in first]
    opening = HeaderRule(_has_known_titles).split(name, stripped)
    return opening.titles or (), (
        (number, [name_in_cell(node) if kind == "csv" else node, *map(str.strip, fields)])
        for number, (node, *fields) in chain(first[len(first) - len(opening.rows) :], rows)
    )


def _rule_in_title(name: str, title: str, space: Space) -> tuple[bool, bool]:
    """A header says whether the last column is a popularity, and the space must agree."""
    if (title.lower() in POPULARITY_RULES) != space.has_popularity:
        remedy = "title it popularity, or drop" if space.has_popularity else "add"
        raise InputError(
            f"the last column of {name} is titled {shortened(title)}, which does not fit {space}: "
            f"{remedy} +pop"
        )
    return POPULARITY_RULES.get(title.lower(), (False, False))


def _split_lines(name: str, text: str, kind: str) -> Iterator[Row]:
    if kind == "tsv":
        yield from enumerate((line.rstrip().split("\t") for line in text.split("\n")), 1)
        return
    separator = find_separator(list(islice(filter(str.strip, io.StringIO(text)), ROWS_INSPECTED)))
    reader = csv.reader(io.StringIO(text), delimiter=separator, strict=True)
    try:
        for fields in reader:
            while fields and not fields[-1].strip():
                fields.pop()
            yield reader.line_num, fields
    except csv.Error as error:
        raise line_error(name, reader.line_num, f"{error}: pair the quotes up") from None


def _has_known_titles(fields: list[str]) -> bool:
    return fields[0].lower() in ("name", "id", "node") and (
        len(fields) == 1 or is_counting(fields[1:]) or not any(map(is_number, fields))
    )
