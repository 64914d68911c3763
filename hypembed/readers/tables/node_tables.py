"""Tables with a row a node: which row is the header, and which columns hold what."""

import re
from collections.abc import Container
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hypembed.graphs.attributes import Features
from hypembed.readers.tables.header import HeaderRule, is_counting
from hypembed.readers.tables.numbers import TRUTHS, NumberReader, is_number
from hypembed.readers.tables.text import Table, line_error, shortened
from hypembed.support.errors import InputError, warn
from hypembed.support.files import PathLike

_NODE_TITLE = re.compile(r"(node|vertex)[\W_]?(id|name|index)?|id|name", re.IGNORECASE)
_ID_TITLE = re.compile(r".+[\W_]id|(?-i:.*[a-z]I[Dd])", re.IGNORECASE)
_LONG_TITLES = re.compile(
    r"(feature|attribute|variable|word|term|key)[ _-]?(id|name|index)?(,(value|count|weight))?",
    re.IGNORECASE,
)
_BETWEEN_PACKED = re.compile(r"\s*[,;|]\s*|\s+")
_ONE_NUMBER = re.compile(r"[+-]?(\d+,\d+(e[+-]?\d+)?|[1-9]\d{0,2}([,.\s]\d{3})+([.,]\d+)?)", re.I)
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

    def classes_at(self, path: PathLike, with_features: bool) -> int:
        """The column that is titled so, or the only one, or the last after untitled features."""
        if (titled := label_column(self.titles)) is not None:
            return titled
        if len(self.others) == 1 or (with_features and not self.titles):
            return self.others[-1]
        raise InputError(f"{path} has {self.width} columns: title the one with the classes 'label'")


def read_features(
    source: Table, linked: Container[str], *, with_labels: bool
) -> tuple[dict[str, int], Features]:
    """Each node's row number, and the features. `linked` holds the nodes that edges name."""
    path, table, numbers = source.name, _find_layout(source, linked), NumberReader(source.name)
    skipped = (
        table.classes_at(path, with_features=True) if with_labels else label_column(table.titles)
    )
    if skipped is not None and not with_labels:
        warn_of_label_column(path, table.titles[skipped])
    columns = [column for column in table.others if column != skipped]
    if not columns:
        raise InputError(f"{path} holds classes and no features: give it as `labels` alone")
    if _is_long(source, table, columns):
        return _long_features(source, table, columns)
    # This is less than the width if the label is last, since it may be left out.
    needed = max([table.node, *columns]) + 1
    positions: dict[str, int] = {}
    rows: list[NDArray[np.float32]] = []
    packed: set[int] = set()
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
        cells = [fields[column] for column in columns]
        if not rows:
            packed = {at for at, cell in enumerate(cells) if _is_packed(cell)}
        if packed:
            cells = _unpacked(cells, packed)
        if rows and len(cells) != len(rows[0]):
            raise line_error(
                path,
                number,
                f"this row packs {len(cells):,} features and the first {len(rows[0]):,}: if they "
                "are the numbers of features, list one a row, under the titles node,feature,value",
            )
        rows.append(_feature_row(path, number, cells, numbers))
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
    column = table.classes_at(path, with_features)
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


def label_column(titles: list[str]) -> int | None:
    titles = [title.lower() for title in titles]
    # Beside an "x", a "y" is a coordinate.
    accepted = LABEL_TITLES if "x" in titles else (*LABEL_TITLES, "y")
    return next((titles.index(title) for title in accepted if title in titles), None)


def warn_of_label_column(path: PathLike, title: str) -> None:
    warn(
        f"{path}: the column {title!r} is left out, since a model must not see the classes; "
        "rename it if it is a feature"
    )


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
    # A title such as "paper_id" may be a feature's, so it counts only first, or after an index.
    first = 0 if titles and titles[0] else 1
    if named is None and len(titles) > first and _ID_TITLE.fullmatch(titles[first]):
        return first
    return named


def _is_packed(cell: str) -> bool:
    """Whether it lists several numbers. 1,5 and 1,234,567 are one number each."""
    if cell.startswith(("[", "(")):
        return True
    parts = _BETWEEN_PACKED.split(cell)
    return len(parts) > 1 and all(map(is_number, parts)) and not _ONE_NUMBER.fullmatch(cell)


def _unpacked(cells: list[str], packed: Container[int]) -> list[str]:
    return [
        part
        for at, cell in enumerate(cells)
        for part in (_BETWEEN_PACKED.split(cell.strip("[]() ")) if at in packed else [cell])
    ]


def _is_long(source: Table, table: _Layout, columns: list[int]) -> bool:
    """Whether a row gives one feature of a node: the titles say so, and some node has two rows."""
    if not table.titles or not _LONG_TITLES.fullmatch(",".join(table.titles[at] for at in columns)):
        return False
    names = [
        fields[table.node] for _, fields in source.rows(table.first_line) if fields[table.node :]
    ]
    return len(set(names)) < len(names)


def _long_features(
    source: Table, table: _Layout, columns: list[int]
) -> tuple[dict[str, int], Features]:
    """A feature that is not listed for a node is 0, and one that is listed with no value is 1."""
    path, numbers = source.name, NumberReader(source.name)
    positions: dict[str, int] = {}
    lines: dict[tuple[int, str], int] = {}
    cells = []
    for number, fields in source.rows(table.first_line):
        if len(fields) != table.width or not (fields[table.node] and fields[columns[0]]):
            raise line_error(path, number, f"expected {', '.join(table.titles)}: fill in each")
        name, feature = fields[table.node], fields[columns[0]]
        if (
            lines.setdefault((positions.setdefault(name, len(positions)), feature), number)
            != number
        ):
            problem = f"the node {name!r} has the feature {feature!r} already"
            raise line_error(path, number, f"{problem}: list it once")
        cells.append(fields[columns[1]] if columns[1:] else "1")
    values = numbers.read(cells, list(lines.values()))
    numbers.check_marks()
    for at in np.flatnonzero(~np.isfinite(values))[:1]:
        problem = f"{shortened(cells[at])} is no finite number"
        raise line_error(path, list(lines.values())[at], f"{problem}: write it as 1234.5")
    rows, features = zip(*lines, strict=True)
    places = {feature: at for at, feature in enumerate(sorted(set(features), key=class_order))}
    return positions, sparse.csr_array((values, (rows, [places[one] for one in features])))


def _feature_row(
    path: PathLike, line: int, fields: list[str], numbers: NumberReader
) -> NDArray[np.float32]:
    row = numbers.read(fields, [line] * len(fields))
    for column in np.flatnonzero(~(np.abs(row) <= np.finfo(np.float32).max)):
        if fields[column].lower() not in TRUTHS:
            problem = f"feature {column + 1}, {shortened(fields[column])}, is no finite number"
            is_last_word = column == len(fields) - 1 and not is_number(fields[column])
            other = ", or if it is a class, give this file as `labels` too" if is_last_word else ""
            raise line_error(path, line, f"{problem}: write it as 1234.5{other}")
        row[column] = TRUTHS[fields[column].lower()]
    return row.astype(np.float32)
