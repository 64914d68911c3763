"""A block of the distance matrix, eight columns at a time."""

import math

import numpy as np

from hypembed.geometry import Space
from hypembed.kernels.compiling import kernel
from hypembed.kernels.geometry import measure
from hypembed.kernels.lanes import LANES, load, spread, store
from hypembed.kernels.layout import aligned_zeros, factor_records, padded, vector_columns
from hypembed.support.arrays import Array, Floats, Integers, dot

# The columns in a tile, whose points stay in the nearest caches while every row is done.
_TILE = 512


class DistanceTable:
    """A chart, laid out with the same coordinate of eight points side by side."""

    def __init__(self, space: Space, chart: Floats) -> None:
        self._count, self._root = len(chart), space.has_distance
        self._factors = factor_records(space)
        parts, start = [], 0
        for record, (factor, columns, _) in zip(self._factors, vector_columns(space), strict=True):
            vector = chart[:, columns]
            # The stored conformal factor is exact, where one from the norm would not be.
            is_ball = factor.derived_columns > 0
            parts += [chart[:, [columns.start - 1]] if is_ball else dot(vector, vector), vector]
            record["start"], record["stop"] = start + 1, start + 1 + vector.shape[1]
            start = record["stop"]
        points = np.pad(np.hstack(parts), ((0, padded(len(chart)) - len(chart)), (0, 0)))
        self._blocks = aligned_zeros((len(points) // LANES, start, LANES))
        self._blocks[:] = points.reshape(-1, LANES, start).transpose(0, 2, 1)

    def rows(self, rows: Integers) -> Floats:
        """The dissimilarities from these rows to every row."""
        queries = np.ascontiguousarray(self._blocks[rows // LANES, :, rows % LANES])
        matrix = np.empty((len(rows), padded(self._count)))
        _fill(matrix, queries, self._blocks, self._factors, self._root)
        return matrix[:, : self._count]


@kernel
def _fill(matrix: Array, queries: Array, blocks: Array, factors: Array, root: bool) -> None:
    """Each factor's columns follow one that holds its `extent`."""
    for first in range(0, len(blocks), _TILE // LANES):
        for row in range(len(queries)):
            query = queries[row]
            for block in range(first, min(first + _TILE // LANES, len(blocks))):
                points, total = blocks[block], spread(0.0)
                for factor in factors:
                    gap = spread(0.0)
                    for column in range(factor.start, factor.stop):
                        difference = load(points, column * LANES) - query[np.uint64(column)]
                        gap += difference * difference
                    head, tail = query[factor.start - 1], load(points, (factor.start - 1) * LANES)
                    value = measure(factor.geometry, gap, spread(head), tail)[0]
                    total += factor.scale_squared * value
                store(matrix[row], block * LANES, math.sqrt(total) if root else total)
