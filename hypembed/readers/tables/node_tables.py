"""Tables with a row a node: which row is the header, and which columns hold what."""

import re
from collections.abc import Container
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hypembed.readers.tables.header import HeaderRule, is_counting
from hypembed.readers.tables.numbers import TRUTHS, NumberReader
from hypembed.readers.tables.text import Table, line_error, shortened
from hypembed.support.errors import InputError, warn
from hypembed.support.files import PathLike

_NODE_TITLE = re.compile(r"(node|vertex)[\W_]?(id|name|index)?|id|name", re.IGNORECASE)
_ID_TITLE = re.compile(r".+[\W_]id", re.IGNORECASE)
LABEL_TITLES = ("label", "class", "category", "target")


@dataclass(frozen=True)
class _Layout:
    """The column that names the node, the other columns, and the line where the data starts."""

    titles: list[str]
    node: int
    others: list[int]
    first_line: int

    @property
    def width(self) -> int:
        return max(self.node, *self.others) + 1

    def titled_label(self) -> int | None:
        titles = [title.lower() for title in self.titles]
        # Beside an "x", a "y" is a coordinate.
        accepted = LABEL_TITLES if "x" in titles else (*LABEL_TITLES, "y")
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
    path, table, numbers = source.name, _find_layout(source, linked), NumberReader(source.name)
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
    for number, fields in source.rows(table.first_line):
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
        rows.append(_feature_row(path, number, [fields[column] for column in columns], numbers))
    numbers.check_marks()
    return positions, np.array(rows)


def read_labels(
    source: Table, nodes: Container[str], *, with_features: bool = False, others: bool = False
) -> dict[str, str]:
    """The label of each node that is listed, which is empty if the row gives none.

    `others` allows rows for names that are not among `nodes`.
    """
    path = source.name
    table = _find_layout(source, nodes, least_width=2)
    if all(len(fields) == 1 for _, fields in source.rows(table.first_line)) and not table.titles:
        raise InputError(
            f"{path} has one column: put each node's name before its class, "
            "or save the classes with numpy.save"
        )
    column = table.label_column(path, with_features)
    labels: dict[str, str] = {}
    for number, fields in source.rows(table.first_line):
        if len(fields) > table.width:
            problem = f"expected {table.width} fields but found {len(fields)}"
            raise line_error(path, number, f"{problem}: quote a label that holds the separator")
        fields += [""] * (table.width - len(fields))
        name, label = fields[table.node], fields[column]
        if name not in nodes and not others:
            problem = f"{name!r} has a label but no features"
            raise line_error(path, number, f"{problem}: spell the nodes alike in all the files")
        if labels.setdefault(name, label) != label:
            problem = f"{name!r} is labelled both {labels[name]!r} and {label!r}"
            raise line_error(path, number, f"{problem}: give each node one class")
    return labels


def class_order(name: str) -> tuple[int, str]:
    """A key to sort classes by, under which 9 comes before 10."""
    return len(name) if name.isdecimal() else 0, name


def _find_layout(source: Table, nodes: Container[str], least_width: int = 0) -> _Layout:
    opening = HeaderRule(has_known_titles, nodes=nodes).read(source)
    if not opening.rows:
        raise InputError(
            f"{source.name} holds no row for a node of the graph: start each row with a node's "
            "name, spelt as in the edge list"
        )
    titles = opening.titles or []
    # A node whose label is empty looks like a title, since it stands alone on its line.
    first_line = next((at for at, fields in opening.skipped if fields[0] in nodes), None)
    number, first = opening.rows[0]
    node = node_column(titles) or 0
    # A data frame's index is saved as a first column with no title.
    columns = range(1 if node and not titles[0] else 0, len(titles) or max(len(first), least_width))
    others = [column for column in columns if column != node]
    if not others:
        raise line_error(source.name, number, "expected a node's name and then its values")
    return _Layout(titles, node, others, first_line or number)


def has_known_titles(fields: list[str]) -> bool:
    numbered = len(fields) > 3 and (is_counting(fields[1:]) or is_counting(fields[1:], first=1))
    labelled = any(field.lower() in LABEL_TITLES for field in fields[1:])
    return numbered or labelled or node_column(fields) is not None


def node_column(titles: list[str]) -> int | None:
    named = next((at for at, title in enumerate(titles) if _NODE_TITLE.fullmatch(title)), None)
    # A title such as "paper_id" may be a feature's, so it counts only right after a frame's index.
    if named is None and len(titles) > 1 and not titles[0] and _ID_TITLE.fullmatch(titles[1]):
        return 1
    return named


def _feature_row(
    path: PathLike, line: int, fields: list[str], numbers: NumberReader
) -> NDArray[np.float32]:
    row = numbers.read(fields, [line] * len(fields))
    for column in np.flatnonzero(~(np.abs(row) <= np.finfo(np.float32).max)):
        if fields[column].lower() not in TRUTHS:
            problem = f"feature {column + 1}, {shortened(fields[column])}, is no finite number"
            raise line_error(path, line, f"{problem}: write it as 1234.5")
        row[column] = TRUTHS[fields[column].lower()]
    return row.astype(np.float32)
