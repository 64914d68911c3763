"""Tables that are matrices, whose rows and columns are nodes."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from hypembed.readers.base import Edges, ReadOptions
from hypembed.readers.convert import from_entries, two_sided_entries
from hypembed.readers.tables.distance_matrices import distance_edges, holds_distances
from hypembed.readers.tables.features import nearest_by_distances, nearest_by_features
from hypembed.readers.tables.grids import Grid, numbered, read_cells
from hypembed.readers.tables.header import FirstRows, is_counting
from hypembed.readers.tables.numbers import NumberReader, is_number
from hypembed.readers.tables.text import Row
from hypembed.readers.tables.titles import names_ends
from hypembed.support.arrays import Floats
from hypembed.support.errors import InputError


def is_matrix(sample: FirstRows, options: ReadOptions) -> bool:
    """Whether rows and columns have the same names, the diagonal is 0, or named rows hold zeros."""
    if options.format is not None or options.columns or names_ends(sample.titles or []):
        return options.format in ("matrix", "distances")
    if has_zero_diagonal(sample):
        return True
    cells = _sampled_cells(sample)
    if cells is None or not sample.titles or len(sample.names(0)) < len(cells):
        return False
    if len(cells) == cells.shape[1] > 1 and sample.cells(0) == sample.titles[1:]:
        # pandas numbers the rows and the columns of a short edge list in the same way.
        return len(cells) > 3 or not sample.titles[1].isdecimal()
    zeros = (cells == 0).any(axis=0)
    return sample.is_text(0) and bool(zeros.sum() > 1 and (zeros.all() or cells.max() == 1))


def names_both_ways(rows: list[str], titles: list[str]) -> bool:
    """Whether most rows are named by a word that also titles a column."""
    shared = set(rows) & set(titles)
    return len(shared) > max(2, len(rows) / 2) and not all(map(is_number, shared))


def starts_like_matrix(cells: Floats) -> bool:
    """Whether there are zeros down the diagonal, even if a row or a column has been lost."""
    shorter, longer = sorted(cells.shape)
    enough = shorter > 2 and longer <= 2 * shorter and (shorter == longer or cells.shape[1] > 3)
    return enough and not np.nan_to_num(cells.diagonal()).any()


def has_zero_diagonal(sample: FirstRows) -> bool:
    """Whether rows are named as columns are, or hold numbers with zeros down the diagonal."""
    titles = sample.titles or []
    if any(names_both_ways(sample.cells(side), titles) for side in (0, sample.width - 1)):
        return True
    if (cells := _sampled_cells(sample)) is None:
        return False
    # Only the first rows of a large matrix are at hand, so they are compared with as many columns.
    return starts_like_matrix(cells if sample.complete else cells[:, : len(cells)])


def read_matrix(sample: FirstRows, rows: Iterator[Row]) -> Grid:
    first = int(_has_row_names(sample))
    row_names, cells = read_cells(sample, rows, 0 if first else None, range(first, sample.width))
    height, width = cells.shape
    column_names = sample.titles[-width:] if sample.titles else numbered(width)
    if not row_names:
        row_names = column_names if height == width else numbered(height)
    elif not sample.titles and height == width:
        column_names = row_names
    return Grid(sample.name, row_names, column_names, cells)


def matrix_edges(grid: Grid, options: ReadOptions) -> Edges:
    """The matrix holds distances, features or adjacency, which may be of a bipartite graph."""
    square = None if options.two_sided else _as_square(grid, options)
    if options.by_neighbors:
        if square is not None and _neighbors_are_by_distances(square, options):
            return nearest_by_distances(square, options)
        return nearest_by_features(grid, options)
    if square is not None and holds_distances(square.cells, options):
        return distance_edges(square, options)
    grid.refuse_any(np.isinf(grid.cells), "but an entry must be finite: write 0 for no edge")
    entries = sparse.coo_array(np.nan_to_num((square or grid).cells))
    if square is not None:
        edges = replace(from_entries(entries), names=square.rows)
    else:
        if not options.two_sided:
            _check_two_sided(grid)
        edges = two_sided_entries(entries, grid.rows, grid.columns)
    return replace(edges, choices={"format": "matrix"})


def _as_square(grid: Grid, options: ReadOptions) -> Grid | None:
    """The grid with one node for each row and its column, if that is how it is meant."""
    if (matched := grid.matched()) is not None:
        return matched
    if len(grid.rows) != len(grid.columns):
        if options.format == "distances":
            raise _not_square(grid)
        return None
    # Distances often have names on one side only, or titles that R has respelt.
    if options.bipartite is False or options.format == "distances" or _are_distances(grid.cells):
        counts = any(is_counting(list(map(str, grid.rows)), first) for first in (0, 1))
        names = grid.columns if counts and options.bipartite is None else grid.rows
        return replace(grid, rows=names, columns=names)
    return None


def _are_distances(cells: Floats) -> bool:
    return starts_like_matrix(cells) and holds_distances(cells, ReadOptions())


def _neighbors_are_by_distances(square: Grid, options: ReadOptions) -> bool:
    if options.format == "distances" or options.metric == "precomputed":
        return True
    return options.format != "features" and options.metric is None and _are_distances(square.cells)


def _check_two_sided(grid: Grid) -> None:
    """Rows and columns are different nodes if they share no name, and some pairs have no entry."""
    rows, columns = ({str(name).casefold() for name in side} for side in (grid.rows, grid.columns))
    cells = np.nan_to_num(grid.cells)
    # R titles the columns of a matrix of nodes V1, V2 and so on, and its rows 1, 2 and so on.
    of_nodes = len(rows) == len(columns) and (starts_like_matrix(cells) or (cells == cells.T).all())
    # Distances that have lost a row, like features, have next to no zeros.
    is_full = np.sum(cells == 0) <= min(cells.shape) and not np.isin(cells, (0, 1)).all()
    if of_nodes or is_full or rows & columns:
        raise _not_square(grid)


def _not_square(grid: Grid) -> InputError:
    square = len(grid.rows) == len(grid.columns)
    same = "Pass `bipartite=False` if they are the same nodes" if square else "Add or remove it"
    return InputError(
        f"{grid.name}'s rows and columns are named differently: {grid.unmatched()}. {same}; or "
        "pass `neighbors=K` if each row holds a node's features, or `bipartite=True` if rows and "
        "columns are different things"
    )


def _has_row_names(sample: FirstRows) -> bool:
    titles = sample.titles
    if titles and (not titles[0] or set(sample.cells(0)) <= set(titles[1:])):
        return True
    return not all(map(is_number, sample.names(0)))


def _sampled_cells(sample: FirstRows) -> Floats | None:
    """The numbers after the rows' names. None if some cell is no number, or rows are ragged."""
    first, widths = _has_row_names(sample), set(map(len, sample.rows))
    if sample.width < 3 or max(widths) > sample.width or (len(widths) > 1 and not sample.titles):
        return None
    if not all(sample.is_numeric(at) or not sample.names(at) for at in range(first, sample.width)):
        return None
    cells = [cell for at in range(first, sample.width) for cell in sample.cells(at)]
    numbers = NumberReader(sample.name).read(cells, range(len(cells)))
    return np.nan_to_num(numbers).reshape(-1, len(sample.rows)).T
