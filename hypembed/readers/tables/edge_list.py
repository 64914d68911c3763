"""Reading a text table that holds an edge a row, a matrix or features."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, count, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hypembed.graphs.graph import check_size
from hypembed.readers.base import Edges, ReadOptions
from hypembed.readers.tables.cells import Cells, table_edges
from hypembed.readers.tables.columns import Columns, are_numbers, find_columns, parent_columns
from hypembed.readers.tables.features import feature_edges, read_feature_opening
from hypembed.readers.tables.grids import check_titles_are_no_data
from hypembed.readers.tables.header import FirstRows, HeaderRule, Opening, is_counting
from hypembed.readers.tables.link_labels import holds_labels, is_label_title
from hypembed.readers.tables.matrices import has_zero_diagonal, is_matrix, matrix_edges, read_matrix
from hypembed.readers.tables.misreadings import check_edge_list
from hypembed.readers.tables.numbers import MISSING, WITH_THOUSANDS, NumberReader, is_number
from hypembed.readers.tables.text import Table, line_error, shortened
from hypembed.readers.tables.times import holds_dates, is_time_title
from hypembed.readers.tables.titles import (
    RELATION_TITLES,
    WEIGHT_TITLES,
    names_ends,
    plain_title,
    twin_of,
)
from hypembed.support.arrays import Floats, Integers
from hypembed.support.errors import InputError
from hypembed.support.names import name_in_cell

# networkx ends each line with a dictionary of the edge's attributes, and names nodes by tuples.
_ATTRIBUTES = re.compile(r"([ \t,;|])\{(?:'[^{\n]*)?\}$", re.MULTILINE)
_WEIGHT_ATTRIBUTE = re.compile(r"'weight': (?:np\.\w+\()?([^,)}]*)")
_TUPLE = r'\([^()"\n]*\)'
_KONECT_BIPARTITE = re.compile(r"%\s*bip\b")
_CHARACTERS_PER_SLOT = 24
_MOST_SLOTS = 2**25


def read_edge_list(name: str, text: str, options: ReadOptions) -> Edges:
    table = Table(name, _without_python_syntax(text), options.separator, options.comments)
    has_features = options.by_neighbors and not _is_matrix_of_nodes(table, options)
    opening, sample = (read_feature_opening if has_features else _read_opening)(table, options)
    choices = {
        **table.choices,
        "header": opening.titles is not None,
        "title_lines": [number for number, _ in opening.skipped],
    }
    has_matrix = not has_features and is_matrix(sample, options)
    if (has_features or has_matrix) and options.header is None:
        check_titles_are_no_data(sample)
    if has_features:
        edges = feature_edges(sample, table.rows(opening.rows[0][0]), options)
    elif has_matrix:
        edges = matrix_edges(read_matrix(sample, table.rows(opening.rows[0][0])), options)
    else:
        columns = find_columns(sample, options)
        collector = _Collector(table, sample, columns, chosen=options.columns is not None)
        for first_line, block in table.blocks(opening.rows[0][0]):
            collector.add(first_line, block)
        cells = _respelt(collector.cells(), sample, columns, table.separator)
        edges = table_edges(cells, sample, columns, options)
        check_edge_list(table, opening, sample, columns, edges, len(cells.heads), options)
    says_bipartite = _KONECT_BIPARTITE.match(text) is not None
    return replace(edges, says_bipartite=says_bipartite, choices={**choices, **edges.choices})


def _without_python_syntax(text: str) -> str:
    """Quote tuples, and put each edge's weight, if any edge has one, in its dictionary's place."""
    last_line = text[-10_000:].rstrip().rpartition("\n")[2]
    if _ATTRIBUTES.search(last_line):
        weighted = "'weight': " in text

        def weight_of(attributes: re.Match[str]) -> str:
            weight = _WEIGHT_ATTRIBUTE.search(attributes[0])
            return attributes[1] + (weight[1] if weight else "1") if weighted else ""

        text = _ATTRIBUTES.sub(weight_of, text)
    if re.match(rf"{_TUPLE}[ ,;]+{_TUPLE}", last_line):
        text = re.sub(_TUPLE, r'"\g<0>"', text)
    return text


def _read_opening(table: Table, options: ReadOptions) -> tuple[Opening, FirstRows]:
    by_title = not are_numbers(options.columns or [])
    header = True if options.header is None and by_title else options.header
    opening = HeaderRule(names_ends, name_columns=2).read(table, header)
    if not opening.rows:
        raise InputError(f"{table.name} holds no edge: each line needs two node names")
    (line, first), *below = opening.rows
    if header is None and opening.titles is None and below:
        titled = FirstRows(table.name, first, table.rows(below[0][0]))
        if _titles_fit(first, titled, options.time):
            return Opening(opening.skipped, first, below), titled
    return opening, FirstRows(table.name, opening.titles, table.rows(line))


def _is_matrix_of_nodes(table: Table, options: ReadOptions) -> bool:
    if options.format == "features" or options.columns or options.node_names:
        return False
    sample = _read_opening(table, options)[1]
    return options.format == "distances" or (
        is_matrix(sample, options) and has_zero_diagonal(sample)
    )


def _titles_fit(titles: list[str], sample: FirstRows, time: str | None) -> bool:
    """Whether a first row is a header by what lies below it, though all may be words."""
    names_rows = len(sample.rows) > 2 and sample.cells(0) == titles[1:][: len(sample.rows)]
    if names_rows and not is_number(titles[0]):
        return True
    # pandas numbers a square matrix's columns, and may leave out its rows' numbers.
    if len(titles) > 3 and is_counting(titles):
        return len(sample.rows) == len(titles) or not sample.complete
    # Among a matrix's titles, a few may be numbers.
    if (
        len(titles) > 3
        and 2 * sum(map(is_number, titles)) < len(titles)
        and has_zero_diagonal(sample)
    ):
        return True
    if len(titles) < 2 or any(map(is_number, titles)) or len(titles) < len(sample.rows[-1]):
        return False
    if not set(titles).isdisjoint(chain.from_iterable(sample.rows)):
        return False
    if len(titles) > 2 and _titles_times_or_labels(titles, sample, time):
        return True
    second = plain_title(titles[1])
    if second in WEIGHT_TITLES and sample.is_numeric(1):
        return True
    if len(titles) > 2 and (second in RELATION_TITLES or twin_of(titles, 0) or twin_of(titles, 1)):
        return True
    return parent_columns(sample) is not None


def _titles_times_or_labels(titles: list[str], sample: FirstRows, time: str | None) -> bool:
    return any(
        title.lower() == (time or "").lower() != "none"
        or (is_time_title(title) and sample.is_numeric(column))
        or (is_label_title(title) and holds_labels(sample, column))
        or (holds_dates(sample, column) and not any(map(str.isdecimal, title)))
        for column, title in enumerate(titles)
    )


class _Collector:
    """The used cells of each row, with names numbered in the order of first mention."""

    def __init__(self, table: Table, sample: FirstRows, columns: Columns, chosen: bool) -> None:
        self._table, self._columns = table, columns
        self._titled = sample.titles is not None
        self._names = Numbering(1 + table.size // _CHARACTERS_PER_SLOT)
        self._relations = Numbering(256)
        self._numbers = NumberReader(table.name)
        extra = columns.relation, columns.time, columns.label
        self._used = columns.used + [column for column in extra if column is not None]
        self._labels = Numbering(256)
        self._label_rows: list[Integers] = []
        self._times: list[NDArray[Any]] = []
        # The times have their own decimal marks. Dates are read all together, at the end.
        numeric = columns.time is not None and sample.is_numeric(columns.time)
        self._numeric_times = NumberReader(table.name) if numeric else None
        self._least = max(self._used) + 1
        self._most = None if chosen and not self._titled else max(sample.width, self._least)
        self._lines: list[Sequence[int]] = []
        self._ends: list[Integers] = []
        self._weights: list[Floats] = []
        self._relation_rows: list[Integers] = []
        self._count = 0

    def add(self, first_line: int, block: str) -> None:
        lines, used = self._plain(first_line, block) or self._row_by_row(first_line, block)
        ends = [""] * (2 * len(lines))
        ends[::2], ends[1::2] = used[:2]
        self._ends.append(self._names.rows(ends).reshape(-1, 2))
        if self._columns.weight is not None:
            self._weights.append(self._read_weights(used, lines))
        by_column = dict(zip(self._used, used, strict=True))
        if self._columns.relation is not None:
            self._relation_rows.append(self._relations.rows(by_column[self._columns.relation]))
        if self._columns.label is not None:
            self._label_rows.append(self._labels.rows(by_column[self._columns.label]))
        if self._columns.time is not None:
            times, reader = by_column[self._columns.time], self._numeric_times
            self._times.append(reader.read(times, lines) if reader else np.array(times, object))
        self._lines.append(lines)
        self._count += len(lines)
        check_size(len(self._names.known), self._count)

    def cells(self) -> Cells:
        self._numbers.check_marks()
        if self._numeric_times:
            self._numeric_times.check_marks()
        (heads, tails), lines, name = np.concatenate(self._ends).T, self._lines, self._table.name
        self._ends.clear()
        relations = None
        if self._relation_rows:
            relations = list(self._relations.known), np.concatenate(self._relation_rows)
        labels = None
        if self._label_rows:
            labels = list(self._labels.known), np.concatenate(self._label_rows)
        return Cells(
            list(self._names.known),
            heads,
            tails,
            np.concatenate(self._weights) if self._weights else None,
            relations,
            lambda row: f"{name}, line {next(islice(chain.from_iterable(lines), row, None))}",
            times=np.concatenate(self._times) if self._times else None,
            labels=labels,
        )

    def _plain(self, first_line: int, block: str) -> tuple[Sequence[int], list[list[str]]] | None:
        """The used columns of a block whose lines are all full rows, found with no loop."""
        fields = self._table.columns_of(block)
        if fields is None or len(fields) < self._least:
            return None
        used, spare = [fields[at] for at in self._used], fields[self._most or len(fields) :]
        if not all(map(all, used)) or any(map(any, spare)):
            return None
        return range(first_line, first_line + len(used[0])), used

    def _row_by_row(self, first_line: int, block: str) -> tuple[Sequence[int], list[list[str]]]:
        rows, lines = list(self._table.rows_of(first_line, block)), block.split("\n")
        for number, fields in rows:
            if len(fields) < self._least and self._ends_in_gaps(lines[number - first_line], fields):
                fields += [""] * (self._least - len(fields))
            if not self._least <= len(fields) <= (self._most or len(fields)):
                raise self._wrong_width(number, fields)
        return [at for at, _ in rows], [[row[at] for _, row in rows] for at in self._used]

    def _ends_in_gaps(self, line: str, fields: list[str]) -> bool:
        """Whether a short row's last cells are empty. Otherwise it lacks a separator."""
        separator = self._table.separator
        if separator != " " and line.count(separator) >= self._least - 1:
            return True
        lacks_parent = len(fields) <= self._columns.tail
        could_be_root = self._columns.is_parent_list or self._most == 2
        one_word = len(fields) > 1 or separator == " " or not re.search(r"[\s,;]", fields[0])
        return lacks_parent and could_be_root and (one_word or separator in line)

    def _wrong_width(self, line: int, fields: list[str]) -> InputError:
        remedy = (
            "mend the line, quote a name that holds the separator, pass `separator`, or put '# ' "
            "before a title or a comment"
        )
        if self._table.separator in " \t" and not self._titled:
            remedy += '. If each row is a node and its neighbours, pass `format="adjacency-list"`'
        found = f"{len(fields)}, {', '.join(map(shortened, fields[:6]))}"
        problem = f"expected {self._most or self._least} fields but found {found}"
        return line_error(self._table.name, line, f"{problem}: {remedy}")

    def _read_weights(self, used: list[list[str]], lines: Sequence[int]) -> Floats:
        heads, tails, fields = used[:3]
        weights = self._numbers.read(fields, lines)
        for at in np.flatnonzero(np.isnan(weights)).tolist():
            if fields[at] not in MISSING:
                edge = f"the edge from {shortened(heads[at])} to {shortened(tails[at])}"
                grouped = WITH_THOUSANDS.fullmatch(fields[at])
                fault = "has a thousands mark" if grouped else "is not a number"
                raise line_error(
                    self._table.name,
                    lines[at],
                    f"the weight {shortened(fields[at])} of {edge} {fault}: mend it, quote a name "
                    'that holds the separator, or read no weight with `columns="HEAD,TAIL"`',
                )
        return weights


def _respelt(cells: Cells, sample: FirstRows, columns: Columns, separator: str) -> Cells:
    """Undo what pandas does to a column of ids that has a gap, and what `split` does to a .csv."""
    names = list(map(str, cells.names))
    ends = [set(sample.cells(column)) - MISSING for column in (columns.head, columns.tail)]
    floats = [all(re.fullmatch(r"-?\d+\.0", name) for name in end) for end in ends]
    if floats.count(True) == 1 and all(map(str.isdecimal, ends[floats.index(False)])):
        respelt = [name.removesuffix(".0") for name in names]
    elif separator == "," and (sample.titles or [])[:2] == ["source", "target"]:
        respelt = [name_in_cell(name) if name[:1] == "'" else name for name in names]
    else:
        return cells
    if respelt == names:
        return cells
    numbering = Numbering(len(names))
    rows = numbering.rows(respelt)
    return replace(
        cells, names=list(numbering.known), heads=rows[cells.heads], tails=rows[cells.tails]
    )


class Numbering:
    """A dictionary of rows, behind a table that holds the last name to hash to each slot.

    In a dictionary of a million names, each look-up waits for main memory three times in a row.
    NumPy gathers a whole batch from the table, and those waits overlap.
    """

    def __init__(self, slots: int) -> None:
        self.known: dict[str, int] = defaultdict(count().__next__)
        self._names = np.empty(min(slots, _MOST_SLOTS), dtype=object)
        self._rows = np.zeros(len(self._names), dtype=np.int32)

    def rows(self, names: list[str]) -> Integers:
        slots = np.fromiter(map(hash, names), np.int64, len(names)) % len(self._rows)
        wanted, rows = np.fromiter(names, object, len(names)), self._rows[slots]
        missed = np.flatnonzero(self._names[slots] != wanted)
        rows[missed] = np.fromiter(map(self.known.__getitem__, wanted[missed]), np.int32)
        # NumPy does not promise which of two writes to one slot stays.
        slots, first = np.unique(slots[missed], return_index=True)
        self._names[slots], self._rows[slots] = wanted[missed[first]], rows[missed[first]]
        return rows
