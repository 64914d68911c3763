"""Scoring all pairs a block of rows at a time, in linear memory, as nearest neighbours do."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np

from hypembed.models.placement import Placement, nearest_in_row
from hypembed.models.scorer import Scorer
from hypembed.support.arrays import Floats, Integers, spans
from hypembed.support.errors import InputError, check_count
from hypembed.support.machine import check_memory, map_on_threads
from hypembed.support.names import Name
from hypembed.support.progress import progress_bar

Outcome = TypeVar("Outcome")

_ENTRIES_PER_BLOCK = 2**19
_ROWS_PER_SWEEP = 4


def choose_rows(
    rows: Integers, count: int | None, option: str, generator: np.random.Generator
) -> Integers:
    """All of `rows`, or a uniform sample of `count` of them."""
    if count is None or check_count(option, count, least=2) >= len(rows):
        return rows
    return np.sort(generator.choice(rows, int(count), replace=False))


def ratio_error(totals: Floats, counts: Floats, population: int) -> float:
    """The standard error, to first order, of Σ totals / Σ counts over rows from `choose_rows`."""
    if len(totals) == population:
        return 0.0
    terms = (totals - counts * (totals.sum() / counts.sum())) / counts.mean()
    return math.sqrt(terms.var(ddof=1) * (1 / len(terms) - 1 / population))


def map_blocks(
    function: Callable[[Integers, Floats], Outcome],
    model: Scorer,
    rows: Integers,
    title: str,
    threads: int | None,
    progress: bool | None,
) -> Iterator[Outcome]:
    """Yield `function` of each block of `rows` and its scores to every node, in order."""

    def apply(block: Integers) -> Outcome:
        distances = model.scores_from(block)
        if not np.isfinite(distances).all():
            raise InputError("the model has scores that are NaN or infinite: train it again")
        return function(block, distances)

    # A block reads all the points, so those of a large, wide model serve several rows at once.
    size = max(_ENTRIES_PER_BLOCK // len(model), min(model.width // 16, _ROWS_PER_SWEEP))
    blocks = [rows[span] for span in spans(len(rows), size)]
    with progress_bar(title, len(rows), progress) as advance:
        for block, outcome in zip(blocks, map_on_threads(apply, blocks, threads), strict=True):
            advance(len(block))
            yield outcome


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
    plain = model.without_popularity()
    start = 0
    for found, values in map_blocks(search, plain, rows, "neighbours", threads, progress):
        nearest[start : start + len(found)], distances[start : start + len(found)] = found, values
        start += len(found)
    return nearest, distances
