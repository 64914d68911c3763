"""Tables with a row a node: which row is the header, and which columns hold what."""

import re
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from hypembed.graphs.text import Row, Table, line_error
from hypembed.support.errors import InputError, warn
from hypembed.support.files import PathLike

_NODE_TITLE = re.compile(r"(node|vertex)[\W_]?(id|name|index)?|id|name", re.IGNORECASE)
_ID_TITLE = re.compile(r".+[\W_]id", re.IGNORECASE)
_LABEL_TITLES = ("label", "class", "category", "target")
_ROWS_SEARCHED_FOR_HEADER = 10
_TRUTHS = {"true": "1", "false": "0"}
_DECIMAL_COMMA_OR_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class _Layout:
    """The column that names the node, the other columns, and the rows below the header."""

    titles: list[str]
    node: int
    others: list[int]
    rows: Iterator[Row]

    @property
    def width(self) -> int:
        return max(self.node, *self.others) + 1

    def titled_label(self) -> int | None:
        titles = [title.lower() for title in self.titles]
        # Beside an "x", a "y" is a coordinate.
        accepted = _LABEL_TITLES if "x" in titles else (*_LABEL_TITLES, "y")
        return next((titles.index(title) for title in accepted if title in titles), None)

    def label_column(self, path: PathLike, with_features: bool) -> int:
        """The column that is titled so, or the only one, or the last after untitled features."""
        if (titled := self.titled_label()) is not None:
            return titled
        if len(self.others) == 1 or (with_features and not self.titles):
            return self.others[-1]
        raise InputError(f"{path} has {self.width} columns: title the one with the classes 'label'")


def read_features(
    source: Table, linked: Container[str], *, with_labels: bool
) -> tuple[dict[str, int], NDArray[np.float32]]:
    """Each node's row number, and the features. `linked` holds the nodes that edges name."""

    def is_heading(fields: list[str]) -> bool:
        counting = [[str(first + step) for step in range(len(fields) - 1)] for first in (0, 1)]
        numbered = len(fields) > 3 and fields[1:] in counting
        labelled = any(field.lower() in _LABEL_TITLES for field in fields[1:])
        return numbered or labelled or all(_number(field) is None for field in fields[1:])

    path, table = source.name, _find_layout(source, linked, is_heading)
    skipped = table.label_column(path, with_features=True) if with_labels else table.titled_label()
    if skipped is not None and not with_labels:
        warn(
            f"{path}: the column {table.titles[skipped]!r} is left out, since a model must not "
            "see the classes; rename it if it is a feature"
        )
    columns = [column for column in table.others if column != skipped]
    # This is less than the width if the label is last, since it may be left out.
    needed = max([table.node, *columns]) + 1
    positions: dict[str, int] = {}
    rows: list[NDArray[np.float32]] = []
    for number, fields in table.rows:
        if not needed <= len(fields) <= table.width:
            raise line_error(
                path,
                number,
                f"expected a node and its features in {table.width} fields but found "
                f"{len(fields)}: fill in what is missing, or put '# ' before a comment",
            )
        name = fields[table.node]
        if not name or positions.setdefault(name, len(rows)) != len(rows):
            problem = f"the node {name!r} has features already" if name else "no node is named"
            raise line_error(path, number, f"{problem}: start each row with a node of its own")
        rows.append(_feature_row(path, number, [fields[column] for column in columns]))
    return positions, np.array(rows)


def read_labels(source: Table, nodes: Container[str], *, with_features: bool) -> dict[str, str]:
    """The label of each node that is listed, which is empty if the row gives none."""
    path = source.name
    if {len(fields) for _, fields in source.rows()} == {1}:
        raise InputError(
            f"{path} has one column: put each node's name before its class, "
            "or save the classes with numpy.save"
        )
    # A first row that names no node is a header, unless its label is one that others have.
    used = {fields[-1] for _, fields in source.rows() if fields[0] in nodes}
    table = _find_layout(source, nodes, lambda fields: fields[-1] not in used, least_width=2)
    column = table.label_column(path, with_features)
    labels: dict[str, str] = {}
    for number, fields in table.rows:
        if len(fields) > table.width:
            problem = f"expected {table.width} fields but found {len(fields)}"
            raise line_error(path, number, f"{problem}: quote a label that holds the separator")
        fields += [""] * (table.width - len(fields))
        name, label = fields[table.node], fields[column]
        if name not in nodes:
            problem = f"{name!r} has a label but no features"
            raise line_error(path, number, f"{problem}: spell the nodes alike in all the files")
        if labels.setdefault(name, label) != label:
            problem = f"{name!r} is labelled both {labels[name]!r} and {label!r}"
            raise line_error(path, number, f"{problem}: give each node one class")
    return labels


def _find_layout(
    source: Table,
    nodes: Container[str],
    is_heading: Callable[[list[str]], bool],
    least_width: int = 0,
) -> _Layout:
    """Skip a title and a header. A row that starts with one of `nodes` is never either."""
    path, rows = source.name, source.rows()
    opening = list(islice(rows, _ROWS_SEARCHED_FOR_HEADER))
    start = _first_data_row([fields for _, fields in opening], nodes, is_heading)
    if start == len(opening):
        raise InputError(
            f"{path} holds no row for a node of the graph: start each row with a node's name, "
            "spelt as in the edge list"
        )
    first = opening[start][1]
    titles = _titles(opening[start - 1][1] if start else [], len(first))
    node = _node_column(titles) or 0
    # A data frame's index is saved as a first column with no title.
    columns = range(1 if node and not titles[0] else 0, len(titles) or max(len(first), least_width))
    others = [column for column in columns if column != node]
    if not others:
        raise line_error(path, opening[start][0], "expected a node's name and then its values")
    return _Layout(titles, node, others, chain(opening[start:], rows))


def _first_data_row(
    opening: list[list[str]], nodes: Container[str], is_heading: Callable[[list[str]], bool]
) -> int:
    start = 0
    for position, fields in enumerate(opening):
        if fields[0] in nodes:
            break
        if len(fields) > 1 and (not fields[0] or _node_column(fields) is not None):
            return position + 1
        if start == position and is_heading(fields):
            start += 1
    return start


def _titles(above: list[str], width: int) -> list[str]:
    """The columns' titles, if the row above data of this width holds them."""
    if len(above) < 2:
        return []
    if len(above) >= width or _node_column(above) is not None:
        return above
    # R writes no title over the names of the rows.
    return ["", *above] if len(above) == width - 1 else []


def _node_column(titles: list[str]) -> int | None:
    named = next((at for at, title in enumerate(titles) if _NODE_TITLE.fullmatch(title)), None)
    # A title such as "paper_id" may be a feature's, so it counts only right after a frame's index.
    if named is None and len(titles) > 1 and not titles[0] and _ID_TITLE.fullmatch(titles[1]):
        return 1
    return named


def _feature_row(path: PathLike, number: int, fields: list[str]) -> NDArray[np.float32]:
    with np.errstate(over="ignore"):
        try:
            row = np.array(fields, dtype=np.float32)
        except ValueError:
            row = np.array([_number(field) for field in fields], dtype=np.float32)
    for column in np.flatnonzero(~np.isfinite(row))[:1]:
        ambiguous = _DECIMAL_COMMA_OR_THOUSANDS.fullmatch(fields[column])
        problem = "has a decimal comma or a thousands mark" if ambiguous else "is no finite number"
        raise line_error(
            path, number, f"feature {column + 1}, {fields[column]!r}, {problem}: write it as 1234.5"
        )
    return row


def _number(field: str) -> float | None:
    if _DECIMAL_COMMA_OR_THOUSANDS.fullmatch(field):
        return None
    try:
        return float(_TRUTHS.get(field.lower(), field).replace(",", "."))
    except ValueError:
        return None
