"""Dissimilarities in flat space, read straight from float32 points and summed in float64."""

import numpy as np

from hypembed.geometry import Space
from hypembed.kernels.compiling import kernel
from hypembed.support.arrays import Array, Floats, Integers


def flat_rows(space: Space, points: Array, rows: Integers) -> Floats:
    """The dissimilarities from these rows to every row, in a space of one flat factor."""
    matrix = np.empty((len(rows), len(points)))
    queries = points[rows].astype(np.float64)
    _fill_flat(matrix, queries, points, space.factors[0].scale, space.has_distance)
    return matrix


@kernel
def _fill_flat(matrix: Array, queries: Array, points: Array, scale: float, metric: bool) -> None:
    for node in range(len(points)):
        for row in range(len(queries)):
            total = 0.0
            if metric:
                for column in range(points.shape[1]):
                    difference = queries[row, column] - points[node, column]
                    total += difference * difference
                matrix[row, node] = scale * np.sqrt(total)
            else:
                for column in range(points.shape[1]):
                    total += queries[row, column] * points[node, column]
                matrix[row, node] = -scale * scale * total
