"""Reading an edge list."""

import math
import re
from collections.abc import Iterable, Sequence

import numpy as np

from hypembed.graphs.columns import Columns, are_numbers, find_columns, names_ends
from hypembed.graphs.conventions import doubt_conventions
from hypembed.graphs.doubts import doubt_edge_list
from hypembed.graphs.edges import Edges
from hypembed.graphs.graph import check_size
from hypembed.graphs.header import HeaderRule
from hypembed.graphs.numbering import Numbering
from hypembed.graphs.options import ReadOptions
from hypembed.graphs.text import SEPARATOR_NAMES, Row, Table, line_error, shortened
from hypembed.graphs.weights import WeightColumn
from hypembed.support.arrays import Integers
from hypembed.support.errors import InputError

# networkx ends each line with a dictionary of the edge's attributes.
_ATTRIBUTES = re.compile(r"([ \t,;|])\{(?:'[^{\n]*)?\}$", re.MULTILINE)
_WEIGHT_ATTRIBUTE = re.compile(r"'weight': (?:np\.\w+\()?([^,)}]*)")
_CHARACTERS_A_SLOT = 24


def read_edge_list(name: str, text: str, options: ReadOptions) -> Edges:
    """Read one edge a row."""
    table = Table(name, _without_attributes(text), options.separator, options.comments)
    chosen, header = options.columns or [], options.header
    if header is None and not are_numbers(chosen):
        header = True
    opening = HeaderRule(names_ends, name_columns=2).read(table, header)
    if not opening.rows:
        raise InputError(f"{name} holds no edge: each line needs two node names")
    columns = find_columns(name, opening.titles, opening.rows, chosen, options.weighted)

    collector = _Collector(name, columns, Numbering(1 + len(text) // _CHARACTERS_A_SLOT))
    for first_line, block in table.blocks(opening.rows[0][0]):
        if not collector.add_columns(first_line, table.columns_of(block)):
            collector.add_rows(table.rows_of(first_line, block))
    heads, tails = np.concatenate(collector.blocks).T
    if not len(heads):
        raise InputError(f"{name} holds no edge, as no row has a parent: check --columns")
    values = None if columns.weight is None else collector.weights.values()

    separators = {character: word for word, character in SEPARATOR_NAMES.items()}
    choices = {
        "separator": separators.get(table.separator, table.separator),
        "comments": table.comments or "none",
        "header": opening.titles is not None,
        "columns": columns.named(opening.titles),
        "title_lines": [number for number, _ in opening.skipped],
    }
    edges = Edges(list(collector.nodes), heads, tails, values, choices=choices)
    doubt_edge_list(table, opening, columns, collector.nodes, edges, options)
    doubt_conventions(table, opening, columns, collector.nodes, edges, options)
    return edges


def _without_attributes(text: str) -> str:
    """Put each edge's weight, if any edge has one, in the place of networkx's dictionary."""
    if not _ATTRIBUTES.search(text[-10_000:].rstrip().rpartition("\n")[2]):
        return text
    if "'weight': " not in text:
        return _ATTRIBUTES.sub("", text)

    def weight_of(attributes: re.Match[str]) -> str:
        weight = _WEIGHT_ATTRIBUTE.search(attributes[0])
        return attributes[1] + (weight[1] if weight else "1")

    return _ATTRIBUTES.sub(weight_of, text)


class _Collector:
    """Each name's row, in the order of first mention, and the edges' rows and weights."""

    def __init__(self, name: str, columns: Columns, numbering: Numbering) -> None:
        self.nodes, self._rows = numbering.known, numbering.rows
        self.blocks: list[Integers] = [np.empty((0, 2), dtype=np.int32)]
        self.weights = WeightColumn(name)
        self._name, self._columns, self._edge_count = name, columns, 0
        self._least_width = max(columns.used) + 1

    def add_columns(self, first_line: int, fields: list[list[str]] | None) -> bool:
        """Add a block if every line of it is a plain edge, and say whether that was so."""
        if fields is None or len(fields) < self._least_width:
            return False
        used = [fields[column] for column in self._columns.used]
        spare = fields[self._columns.count or len(fields) :]
        if not all(map(all, used)) or any(map(any, spare)):
            return False
        self._add(range(first_line, first_line + len(used[0])), used)
        return True

    def add_rows(self, rows: Iterable[Row]) -> None:
        edges: list[Row] = []
        for number, fields in rows:
            if self._is_root(fields):
                self._add_checked(edges)
                self._rows([fields[self._columns.head]])
                edges = []
            else:
                self._check(number, fields)
                edges.append((number, fields))
        self._add_checked(edges)

    def _add_checked(self, edges: list[Row]) -> None:
        if edges:
            used = [[fields[column] for _, fields in edges] for column in self._columns.used]
            self._add([number for number, _ in edges], used)

    def _add(self, numbers: Sequence[int], used: list[list[str]]) -> None:
        if self._columns.weight is not None:
            self.weights.extend(numbers, *used)
        ends = [""] * (2 * len(numbers))
        ends[::2], ends[1::2] = used[:2]
        self.blocks.append(self._rows(ends).reshape(-1, 2))
        self._edge_count += len(numbers)
        check_size(len(self.nodes), self._edge_count)

    def _is_root(self, fields: list[str]) -> bool:
        """Whether a row has a name and no parent. A lone field with a space may lack a tab."""
        head, tail = self._columns.head, self._columns.tail
        if not self._columns.is_hierarchy or (len(fields) > tail and fields[tail]):
            return False
        has_name = len(fields) > head and bool(fields[head])
        return has_name and (len(fields) > 1 or not re.search(r"[\s,;]", fields[0]))

    def _check(self, number: int, fields: list[str]) -> None:
        columns = self._columns
        if not self._least_width <= len(fields) <= (columns.count or math.inf):
            raise line_error(
                self._name,
                number,
                f"expected {columns.count or self._least_width} fields but found {len(fields)}, "
                f"{', '.join(map(shortened, fields[:6]))}: mend the line, quote a name that holds "
                "the separator, pass --separator, or put '# ' before a title or a comment",
            )
        if not fields[columns.head] or not fields[columns.tail]:
            problem = "a node's name is empty: fill it in or drop the line"
            raise line_error(self._name, number, problem)
