"""PHYLIP's distances: the number of nodes, and then each one's name and its row of the matrix."""

import re
from dataclasses import replace
from itertools import product

import numpy as np

from hypembed.readers.base import Edges, ReadOptions
from hypembed.readers.tables.grids import Grid
from hypembed.readers.tables.matrices import matrix_edges
from hypembed.support.arrays import Floats
from hypembed.support.errors import InputError

# A square's first distance is 0, and a lower triangle's first row is a name alone. Two counts
# above pairs of numbers open an edge list.
_SQUARE = r"(?:.{10}|\S+[ \t])[ \t]*0(?:\.0*)?(?:e[+-]0+)?(?:[ \t]+\d*\.?\d\S*){2}"
_LONE_NAME = r"(?!\d+\s+\d+[ \t]+\d+\s)\S+|[^\n.,;\t]{1,9}[^\d\s]"
_TRIANGLE = rf"(?:{_LONE_NAME})(?:[ \t]+0\.0*)?\s*\n[^\n,;]+[\s\d.]\d[ \t]*\n"
PHYLIP_START = rf"\d+[ \t]*\n\s*+(?:{_SQUARE}|{_TRIANGLE})"

# A relaxed name ends at white space, and a strict one after ten characters.
_NAMES = re.compile(r'\s*("[^"]*"|\S+)(.*)'), re.compile(r"(.{1,10})(.*)")


def read_phylip(name: str, text: str, options: ReadOptions) -> Edges:
    """The matrix is square or its lower triangle, and a row may run over several lines."""
    first, *lines = [line for line in text.split("\n") if line.strip()] or [""]
    count = int(first) if first.strip().isdecimal() else 0
    if 0 < count <= len(lines):
        shapes = [count] * count, list(range(count)), list(range(1, count + 1))
        for pattern, widths in product(_NAMES, shapes):
            if rows := _rows(lines, pattern, widths):
                cells = np.zeros((count, count))
                for at, (_, row) in enumerate(rows):
                    cells[at, : len(row)] = row
                names = [node for node, _ in rows]
                grid = Grid(name, names, names, cells)
                return matrix_edges(grid, replace(options, format="distances"))
    raise InputError(
        f"{name} is no whole PHYLIP matrix: give the number of nodes, and then for each a name and "
        'its distances to all nodes, or to those above it. For edges, pass `format="edge-list"`'
    )


def _rows(
    lines: list[str], pattern: re.Pattern[str], widths: list[int]
) -> list[tuple[str, Floats]]:
    """The names and their distances, if the lines hold just so many."""
    rest, rows = iter(lines), []
    try:
        for width in widths:
            node, cells = pattern.findall(next(rest))[0]
            fields = cells.split()
            while len(fields) < width:
                fields += next(rest).split()
            rows.append((node.strip(' \t"'), np.array(fields, dtype=np.float64).reshape(width)))
    except (StopIteration, ValueError):
        return []
    return [] if any(rest) else rows
