"""The nearest neighbours of many nodes at once."""

from collections.abc import Iterable

import numpy as np

from hypembed.evaluation.blocks import map_blocks
from hypembed.models.placement import Placement, nearest_in_row
from hypembed.support.arrays import Floats, Integers
from hypembed.support.errors import check_count
from hypembed.support.machine import check_memory
from hypembed.support.names import Name


def nearest_neighbors(
    model: Placement,
    names: Iterable[Name] | None = None,
    count: int = 10,
    *,
    threads: int | None = None,
    progress: bool | None = None,
) -> tuple[Integers, Floats]:
    """The rows and the distances of the `count` other nodes nearest to each of `names`, or to all.

    Both arrays have a line for each name, nearest first. `embedding.names[row]` names a row.
    """
    if isinstance(names, str):
        names = [names]
    rows = model.names.rows(model.names if names is None else names)
    count = min(check_count("count", count), len(model) - 1)
    check_memory(16 * len(rows) * count, "ask for fewer neighbours, or of fewer nodes")

    def search(block: Integers, distances: Floats) -> tuple[Integers, Floats]:
        lines = zip(block, distances, strict=True)
        found = np.array([nearest_in_row(line, row, count) for row, line in lines])
        return found, np.take_along_axis(distances, found, axis=1)

    nearest, distances = np.empty((len(rows), count), np.int64), np.empty((len(rows), count))
    start, plain = 0, model.without_popularity()
    for found, values in map_blocks(search, plain, rows, "neighbours", threads, progress):
        nearest[start : start + len(found)], distances[start : start + len(found)] = found, values
        start += len(found)
    return nearest, distances
