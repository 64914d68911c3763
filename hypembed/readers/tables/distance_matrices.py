"""Telling a distance matrix from an adjacency matrix, and reading it as a graph with lengths.

In an adjacency matrix a large entry is a strong tie, and 0 is none. In a distance matrix it is the
other way round, so whatever could be either is refused.
"""

from dataclasses import replace

import numpy as np

from hypembed.graphs.graph import check_size
from hypembed.readers.base import Edges, ReadOptions
from hypembed.readers.tables.grids import Grid, first_cell
from hypembed.support.arrays import Floats
from hypembed.support.errors import InputError

# As a share of the largest entry. Matrices are often computed in float32, or printed to six digits.
_ROUNDING = 1e-5
# Hardly any network joins more of its pairs than this.
_FULL = 0.9
_TRIANGLES_TRIED = 2_000
_MOST_BROKEN_TRIANGLES = 0.1
_IF_STRENGTHS = ', or pass `weights="strength"` if a larger entry means a stronger tie'


def holds_distances(cells: Floats, options: ReadOptions) -> bool:
    """Whether a square matrix may be meant as distances, even if some of its cells are at fault."""
    if options.format == "distances":
        return True
    is_adjacency = options.weights is not None and options.format == "matrix"
    is_adjacency = is_adjacency or options.weights in ("strength", "ignore")
    if is_adjacency or options.directed or options.closure or len(cells) < 3:
        return False
    # An empty cell counts as filled, or in a small matrix it would pass for a missing edge.
    filled, pairs = (cells != 0) & ~np.eye(len(cells), dtype=bool), len(cells) * (len(cells) - 1)
    is_full = filled.sum() > _FULL * pairs and 2 * np.sum(filled & np.isnan(cells)) < pairs
    # Equal entries with gaps are an ordinary graph, such as a star, whose leaves are twins.
    if len(np.unique(cells[filled & ~np.isnan(cells)])) < 2:
        return bool(filled.sum() == pairs and is_full and not np.nan_to_num(cells.diagonal()).any())
    return bool(is_full or _is_one_half(cells) or _only_twins_are_at_zero(cells))


def checked_distances(grid: Grid, options: ReadOptions) -> Floats:
    """The whole matrix, exactly symmetric and with 0 on its diagonal."""
    size, is_stated = len(grid.cells), options.format == "distances" or options.weights == "length"
    if size < 3:
        raise InputError(f"{grid.name} has {size} rows: give the distances of at least 3 nodes")
    check_size(size, size * (size - 1) // 2)
    other = "" if is_stated else _IF_STRENGTHS
    if _is_one_half(grid.cells):
        if not is_stated:
            raise InputError(
                f'{grid.name} is not symmetric, as {_mismatch(grid)}: pass `format="distances"` if '
                f"it is one half of a distance matrix{other}"
            )
        half = np.nan_to_num(grid.cells, posinf=np.inf, neginf=-np.inf)
        grid = replace(grid, cells=half + half.T)
    blank_diagonal = np.diag(np.isnan(grid.cells.diagonal()))
    grid = replace(grid, cells=np.where(blank_diagonal, 0, grid.cells))
    _check_cells(grid, other)
    distances = np.maximum(grid.cells / 2 + grid.cells.T / 2, 0)
    np.fill_diagonal(distances, 0)
    if options.format != "distances" and not _only_twins_are_at_zero(distances):
        grid.refuse_any(
            (distances == 0) & ~np.eye(size, dtype=bool),
            'which could be a distance or no edge. Pass `format="distances"` for a distance; for '
            'no edge, pass `format="matrix"`, with `weights="length"` or `weights="strength"`',
        )
    if not is_stated:
        _check_is_plainly_distances(replace(grid, cells=distances))
    return distances


def distance_edges(grid: Grid, options: ReadOptions) -> Edges:
    distances = checked_distances(grid, options)
    heads, tails = np.triu_indices(len(distances), 1)
    lengths, choices = above_zero(grid.name, distances[heads, tails]), {"format": "distances"}
    return Edges(grid.rows, heads, tails, lengths, False, weights="length", choices=choices)


def above_zero(name: str, lengths: Floats) -> Floats:
    """Distortion is relative to a length, so 0 becomes a hundredth of the shortest other one."""
    if not lengths.any():
        raise InputError(f"{name} has only distances of 0: give nodes that differ")
    return np.where(lengths > 0, lengths, lengths[lengths > 0].min() / 100)


def _is_one_half(cells: Floats) -> bool:
    """Whether all cells on one side of the diagonal are empty or 0, and the other side is full."""
    filled, pairs = np.nan_to_num(cells) != 0, len(cells) * (len(cells) - 1) // 2
    fewer, more = sorted(np.count_nonzero(np.triu(side, 1)) for side in (filled, filled.T))
    return bool(fewer == 0 and more > _FULL * pairs)


def _only_twins_are_at_zero(cells: Floats) -> bool:
    """Two nodes at distance 0 are equally far from every other, so their rows are alike."""
    zeros = cells == 0
    if not zeros.diagonal().all():
        return False
    # Each row is compared with the first that it is at 0 from, which may be itself.
    firsts = zeros.argmax(axis=1)
    same = np.allclose(cells, cells[firsts], rtol=_ROUNDING, atol=0)
    return same and np.array_equal(zeros, firsts[:, None] == firsts)


def _check_cells(grid: Grid, other: str) -> None:
    cells = grid.cells
    grid.refuse_any(
        ~np.isfinite(cells),
        "but a distance must be finite: fill it in. To leave such pairs out, empty their cells and "
        'pass `format="matrix"` with `weights="length"`',
    )
    slack = _ROUNDING * np.abs(cells).max()
    grid.refuse_any(cells < -slack, "but a distance cannot be negative: mend it")
    grid.refuse_any(
        np.diag(cells.diagonal() > slack),
        f"but a node is at distance 0 from itself: mend it{other}",
    )
    if (np.abs(cells - cells.T) > slack).any():
        raise InputError(
            f"{grid.name} is not symmetric, as {_mismatch(grid)}: mend it, or take the mean of the "
            f"matrix and its transpose{other}"
        )


def _mismatch(grid: Grid) -> str:
    """The two mirror cells that differ most."""
    gaps = np.abs(np.nan_to_num(grid.cells) / 2 - np.nan_to_num(grid.cells.T) / 2)
    row, column = first_cell(gaps == gaps.max())
    return f"{grid.cell(row, column)} and {grid.cell(column, row)}"


def _check_is_plainly_distances(grid: Grid) -> None:
    cells, apart = grid.cells, ~np.eye(len(grid.cells), dtype=bool)
    ask = f'pass `format="distances"` if these are distances{_IF_STRENGTHS}'
    if (cells[apart] == 1).all():
        raise InputError(f"{grid.name} holds equal distances, or joins every pair: {ask}")
    corners = np.random.default_rng(0).integers(len(cells), size=(_TRIANGLES_TRIED, 3))
    sides = cells[corners, np.roll(corners, 1, axis=1)]
    sides = np.sort(sides[sides.min(axis=1) > 0])
    broken = sides[:, 2] > (sides[:, 0] + sides[:, 1]) * (1 + 100 * _ROUNDING)
    if broken.sum() > _MOST_BROKEN_TRIANGLES * len(sides):
        fault = f"in {broken.mean():.0%} of its triangles one side is longer than the other two"
        raise InputError(f"{grid.name}: {fault}: {ask}")
