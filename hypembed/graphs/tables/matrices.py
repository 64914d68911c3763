"""Tables that are matrices, whose rows and columns are nodes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from hypembed.graphs.convert import from_entries, two_sided_entries
from hypembed.graphs.edges import Edges
from hypembed.graphs.numbers import MISSING, NumberReader, is_number
from hypembed.graphs.options import ReadOptions
from hypembed.graphs.tables.sample import Sample
from hypembed.graphs.tables.titles import names_ends
from hypembed.graphs.text import Row, line_error, shortened, warn_if_total
from hypembed.support.arrays import Floats
from hypembed.support.errors import InputError, warn


def is_matrix(sample: Sample, options: ReadOptions) -> bool:
    """Whether the table is square as an adjacency matrix is, or is full of zeros."""
    if options.format is not None or options.columns or names_ends(sample.titles or []):
        return options.format == "matrix"
    titles = (sample.titles or [])[1:]
    if sample.is_text(0) and len(sample.rows) > 2 and sample.names(0) <= set(titles):
        return True
    named, cells = _has_row_names(sample), _sampled_cells(sample)
    if cells is None or min(cells.shape) < 2:
        return False
    height, width = cells.shape
    zeros, binary = (cells == 0).any(axis=0), bool(np.isin(cells, (0, 1)).all())
    if height == width or (height < width and not sample.complete):
        block = cells[:, :height]
        if named and set(sample.cells(0)) <= set(titles):
            # pandas numbers the rows and the columns of a short edge list in the same way.
            return width > 3 or not titles[0].isdecimal() or not block.diagonal().any()
        if width > 2 and (binary or not block.diagonal().any()):
            return True
        if width > 3 and np.array_equal(block, block.T):
            return True
    if not named or not sample.titles or len(sample.names(0)) < height:
        return binary and width > 3 and options.two_sided
    return zeros.sum() > 1 if binary else bool(width > 2 and zeros.all() and sample.is_text(0))


def matrix_edges(sample: Sample, rows: Iterator[Row], options: ReadOptions) -> Edges:
    """A matrix whose rows and columns name different nodes gives a bipartite graph."""
    row_names, entries = _read_entries(sample, rows)
    height, width = entries.shape
    column_names = sample.titles[-width:] if sample.titles else _numbered(width)
    if not row_names:
        row_names = column_names if height == width else _numbered(height)
    elif not sample.titles and height == width:
        column_names = row_names
    for names in (row_names, column_names):
        if "" in names or len(set(names)) < len(names):
            raise InputError(f"{sample.name}: give each row and each column a name of its own")
        warn_if_total(sample.name, names[-1])
    if _is_two_sided(sample.name, entries, row_names, column_names, options):
        edges = two_sided_entries(entries, row_names, column_names)
    else:
        if set(row_names) == set(column_names):
            rows_of = {name: row for row, name in enumerate(row_names)}
            moved = np.array([rows_of[name] for name in column_names])[entries.col]
            entries = sparse.coo_array((entries.data, (entries.row, moved)), entries.shape)
        edges = replace(from_entries(entries), names=row_names)
    if options.weights is None and edges.values is not None and entries.nnz >= height * (width - 1):
        warn(
            f"{sample.name}: nearly every pair has an entry, which was read as a strength: pass "
            "--weights length if the entries are distances, or else --weights strength"
        )
    return replace(edges, choices={"format": "matrix"})


def _is_two_sided(
    name: str, entries: Any, rows: list[str], columns: list[str], options: ReadOptions
) -> bool:
    """Whether the rows and the columns are different nodes. Where that is unclear, this asks."""
    square = len(rows) == len(columns)
    if options.two_sided or set(rows) == set(columns) or (square and options.bipartite is False):
        return options.two_sided
    share_names = not set(map(str.casefold, rows)).isdisjoint(map(str.casefold, columns))
    # R titles the columns of a matrix V1, V2 and so on, and its rows 1, 2 and so on.
    if share_names or (square and (not entries.diagonal().any() or not (entries != entries.T).nnz)):
        same = "--no-bipartite" if square else "make them match"
        raise InputError(
            f"{name} is a matrix whose {len(rows):,} rows and {len(columns):,} columns are named "
            f"differently: pass --bipartite if they are different things, or else {same}"
        )
    return True


def _numbered(count: int) -> list[str]:
    return [str(number) for number in range(count)]


def _has_row_names(sample: Sample) -> bool:
    titles = sample.titles
    if titles and (not titles[0] or set(sample.cells(0)) <= set(titles[1:])):
        return True
    return not all(map(is_number, sample.names(0)))


def _sampled_cells(sample: Sample) -> Floats | None:
    """The numbers after the rows' names. None if some cell is no number, or rows are ragged."""
    first, widths = _has_row_names(sample), set(map(len, sample.rows))
    if sample.width < 3 or max(widths) > sample.width or (len(widths) > 1 and not sample.titles):
        return None
    if not all(sample.is_numeric(at) or not sample.names(at) for at in range(first, sample.width)):
        return None
    cells = [cell for at in range(first, sample.width) for cell in sample.cells(at)]
    numbers = NumberReader(sample.name).read(cells, range(len(cells)))
    return np.nan_to_num(numbers).reshape(-1, len(sample.rows)).T


def _read_entries(
    sample: Sample, rows: Iterator[Row]
) -> tuple[list[str], "sparse.coo_array[np.float64]"]:
    """The rows' names, if they have any, and the cells that are neither 0 nor empty."""
    first, numbers = int(_has_row_names(sample)), NumberReader(sample.name)
    names, columns, values = [], [], []
    for line, fields in rows:
        if len(fields) > sample.width or (len(fields) < sample.width and not sample.titles):
            problem = f"expected {sample.width} fields but found {len(fields)}"
            raise line_error(sample.name, line, f"{problem}: give the row a cell for each column")
        row = numbers.read(fields[first:], [line] * len(fields))
        for column in np.flatnonzero(np.isnan(row)):
            if fields[first + column] not in MISSING:
                problem = f"{shortened(fields[first + column])} is not a number"
                raise line_error(sample.name, line, f"{problem}: write 0 where there is no edge")
        names += fields[:first]
        columns.append(np.flatnonzero((row != 0) & ~np.isnan(row)))
        values.append(row[columns[-1]])
    numbers.check_marks()
    heads = np.repeat(np.arange(len(columns)), list(map(len, columns)))
    entries = np.concatenate(values), (heads, np.concatenate(columns))
    return names, sparse.coo_array(entries, shape=(len(columns), sample.width - first))
