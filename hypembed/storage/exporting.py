"""Writing a model's coordinates for other programs."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np
from numpy.typing import NDArray

from hypembed.geometry import Space
from hypembed.geometry.coordinates import checked_coordinates, column_titles
from hypembed.models.embedding import Embedding
from hypembed.storage.saving import Model, check_is_model
from hypembed.storage.serving import IndexVectors, Target, index_vectors
from hypembed.support.arrays import Floats
from hypembed.support.errors import InputError, check_choice
from hypembed.support.files import PathLike, replacing
from hypembed.support.machine import check_memory
from hypembed.support.names import Names, kept_as_text
from hypembed.support.options import without_none
from hypembed.support.progress import progress_bar
from hypembed.trees.embedding import TreeEmbedding
from hypembed.trees.precise import digits_needed, on_disk, precise_points

_FORMATS = ("tsv", "csv", "npz", "npy", "word2vec")
_FULL_PRECISION = ("tsv", "csv")
_WITHOUT_POPULARITY = ("npy", "word2vec")
_FORBIDDEN_IN_NAMES = {
    "tsv": (re.compile(r"[\t\r\n]"), "the tab or line break in"),
    "word2vec": (re.compile(r"\s|^$"), "an empty name or one with white space, such as"),
    "npz": (re.compile(r"\0\Z"), "the null character that ends"),
}
_NOT_UNICODE = re.compile(r"[\ud800-\udfff]")
# A popularity means nothing without its rule: whether it is directed, and whether squared.
POPULARITY_RULES = {
    "popularity": (False, False),
    "popularity_directed": (True, False),
    "popularity_squared": (False, True),
    "popularity_directed_squared": (True, True),
}


class _Table(NamedTuple):
    """Each of the `length` rows has the fields that are names, and then those that are numbers."""

    titles: list[str]
    length: int
    rows: Iterator[tuple[list[str], list[str]]]


def export(
    model: Model,
    path: PathLike,
    *,
    format: str | None = None,
    coordinates: str | None = None,
    relative: bool = False,
    index: Target | None = None,
    queries: int | None = None,
) -> None:
    """Write a model's names and coordinates, with every digit.

    Args:
        model: Only "tsv" and "csv" hold a tree that float64 cannot, and in them its rows run
            from the root down.
        path: The file, which is either written whole or left as it was.
        format: By default, the suffix. "tsv" is for programs: no header, and each name as it is.
            "csv" is for spreadsheets: a header, and an apostrophe before any name that would not
            stay text. "npz" holds the arrays `names` and `points`, and "npy" the points alone.
            "word2vec" is the text that gensim reads. Popularity is the last column of a "tsv" or
            a "csv", and the array `popularity` of an "npz"; the other two have no place for it,
            and refuse a model that has it.
        coordinates: Of hyperbolic factors: "lorentz", or "poincare", which is word2vec's default.
            Or "tangent", for tools that assume flat space: see `Embedding.to_numpy`.
        relative: In place of a tree's coordinates, write each node's parent, and its edge's
            embedded length and angle.
        index: In place of coordinates, write `index_vectors` for "neighbors" or "links" as an
            "npz" with the arrays `names`, `labels`, `items`, `queries` and `exact`.
        queries: With `index`, the most query vectors for a node.
    """
    format = format_of(path, format, _FORMATS)
    if index is not None:
        if format != "npz" or relative or coordinates is not None:
            raise InputError("`index` writes an .npz, and takes no `coordinates` or `relative`")
        _write_index(path, index_vectors(model, index, **without_none({"queries": queries})))
    elif queries is not None:
        raise InputError("`queries` needs `index`: drop it")
    else:
        _write_coordinates(model, path, format, coordinates, relative)


def _write_coordinates(
    model: Model, path: PathLike, format: str | None, coordinates: str | None, relative: bool
) -> None:
    check_is_model("export", model)
    if format is None:
        raise InputError(
            f"cannot tell a format from {path}: end it in .tsv, .csv, .npz or .npy, "
            'or name the format, as with `format="word2vec"`'
        )
    if model.popularity is not None and format in _WITHOUT_POPULARITY:
        raise InputError(
            f"the {format} format holds points alone, and without their popularity they rank "
            "links differently: export a .tsv, .csv or .npz, which keep it"
        )
    if relative:
        _check_relative(model, format, coordinates)
    if coordinates is None:
        coordinates = _word2vec_coordinates(model.space) if format == "word2vec" else "lorentz"
    coordinates = checked_coordinates(coordinates, model.space)
    poincare = coordinates == "poincare"
    precise = coordinates != "tangent"
    if format != "npy":
        _check_names(model.names, format)
    with replacing(path) as temporary:
        if isinstance(model, TreeEmbedding) and precise and format in _FULL_PRECISION:
            table = _relative_table(model) if relative else _precise_table(model, poincare)
            _write_text(temporary, format, table)
        else:
            floats = model if isinstance(model, Embedding) else model.to_embedding()
            _write_floats(temporary, format, floats, floats.to_numpy(coordinates=coordinates))


def _check_relative(model: Model, format: str, coordinates: str | None) -> None:
    if not isinstance(model, TreeEmbedding):
        raise InputError("only a tree embedding has a relative form: drop `relative`")
    if coordinates is not None:
        raise InputError("the relative form has no coordinates: ask for one or the other")
    if format not in _FULL_PRECISION:
        raise InputError(f"the {format} format has no place for parents: export a .tsv or .csv")


def _check_names(names: Names, format: str) -> None:
    seen = set()
    forbidden, what = _FORBIDDEN_IN_NAMES.get(format, (None, ""))
    for text in map(str, names):
        if text in seen:
            raise InputError(f"two nodes would both be written as {text!r}: rename one")
        if _NOT_UNICODE.search(text):
            raise InputError(f"the name {text!r} is not valid Unicode: rename that node")
        if forbidden and forbidden.search(text):
            raise InputError(
                f"the {format} format cannot hold {what} {text!r}: rename it, or export a .csv"
            )
        seen.add(text)


def _word2vec_coordinates(space: Space) -> str:
    """The coordinates whose distances gensim gets right. The format records no space."""
    if any(one.scale != 1 for one in space.factors) or (space.has_ball and space.factors[1:]):
        own = "poincare" if space.has_ball else "lorentz"
        flat = "" if space.has_ball else ', or `coordinates="tangent"` to scale a flat space in'
        raise InputError(
            "word2vec text records no scale, curvature or product, so gensim's distances would "
            f'not be those of {space}: pass `coordinates="{own}"` to write the points anyway{flat}'
        )
    return "poincare" if space.has_ball else "lorentz"


def _write_floats(path: Path, format: str, model: Embedding, points: Floats) -> None:
    names = model.names
    popular = model.popular
    if format in _TEXT_WRITERS:
        titles = column_titles(points.shape[1])
        if popular is not None:
            by_rule = {rule: title for title, rule in POPULARITY_RULES.items()}
            titles.append(by_rule[popular.directed, popular.squared])
            points = np.column_stack([points, popular.values])
        rows = (
            ([str(name)], list(map(repr, point.tolist())))
            for name, point in zip(names, points, strict=True)
        )
        _write_text(path, format, _Table(titles, len(names), rows))
        return
    with path.open("wb") as file:
        if format == "npy":
            # Given a real file, NumPy writes through C and misses an error in the last block.
            content = io.BytesIO()
            np.save(content, points)
            file.write(content.getbuffer())
        else:
            extras = {} if popular is None else popular.arguments()
            np.savez(file, names=_text_array(names, "export a .tsv"), points=points, **extras)


def _write_index(path: PathLike, vectors: IndexVectors) -> None:
    names, remedy = vectors.names, "use `index_vectors` in Python"
    _check_names(names, "npz")
    with replacing(path) as temporary, temporary.open("wb") as file:
        np.savez(
            file,
            names=_text_array(names, remedy),
            labels=_text_array(names.labels or [""] * len(names), remedy),
            items=vectors.items,
            queries=vectors.queries,
            exact=vectors.exact,
        )


def _text_array(values: Iterable[object], remedy: str) -> NDArray[np.str_]:
    texts = list(map(str, values))
    # NumPy pads every text to the longest, at four bytes a character.
    check_memory(4 * len(texts) * max(map(len, texts), default=0), remedy)
    return np.array(texts, dtype=str)


def _precise_table(model: TreeEmbedding, poincare: bool) -> _Table:
    model.check_exportable()
    style = f".{digits_needed(model.bits) - 1}e"
    rows = (
        (
            [str(model.names[row])],
            [format(value, style) for value in (on_disk(point) if poincare else point)],
        )
        for row, point in precise_points(model.tree, model.scale)
    )
    return _Table(column_titles(2 if poincare else 3), len(model), rows)


def _relative_table(model: TreeEmbedding) -> _Table:
    tree = model.tree

    def fields(row: int) -> tuple[list[str], list[str]]:
        parent = "" if row == tree.root else str(tree.names[tree.parents[row]])
        numbers = model.scale * tree.lengths[row], tree.angles[row]
        return [str(tree.names[row]), parent], [repr(float(number)) for number in numbers]

    return _Table(["parent", "length", "angle"], len(model), map(fields, tree.order))


def _write_text(path: Path, format: str, table: _Table) -> None:
    # Without a byte-order mark, Excel does not take a file for UTF-8.
    encoding = "utf-8-sig" if format == "csv" else "utf-8"
    with (
        path.open("w", encoding=encoding, newline="") as file,
        progress_bar("exporting", table.length, None) as advance,
    ):
        write_row = _TEXT_WRITERS[format](file, table)
        for names, numbers in table.rows:
            write_row(names, numbers)
            advance(1)


_WriteRow = Callable[[list[str], list[str]], object]


def _begin_tsv(file: TextIO, table: _Table) -> _WriteRow:
    return lambda names, numbers: file.write("\t".join(names + numbers) + "\n")


def _begin_csv(file: TextIO, table: _Table) -> _WriteRow:
    writer = csv.writer(file)
    writer.writerow(["name", *table.titles])
    return lambda names, numbers: writer.writerow([*map(kept_as_text, names), *numbers])


def _begin_word2vec(file: TextIO, table: _Table) -> _WriteRow:
    file.write(f"{table.length} {len(table.titles)}\n")
    return lambda names, numbers: file.write(" ".join(names + numbers) + "\n")


_TEXT_WRITERS = {"tsv": _begin_tsv, "csv": _begin_csv, "word2vec": _begin_word2vec}


def format_of(path: PathLike, format: str | None, choices: Collection[str]) -> str | None:
    """The format that was asked for, or else the one that the suffix names, if any."""
    if format is not None:
        return check_choice("format", format, choices)
    suffix = Path(path).suffix.lower().removeprefix(".")
    return suffix if suffix in choices else None
