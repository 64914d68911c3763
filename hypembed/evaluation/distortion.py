"""How well an embedding's distances match a graph's shortest paths."""

import math
from dataclasses import dataclass

import numpy as np

from hypembed.evaluation.blocks import choose_rows, map_blocks
from hypembed.graphs.statistics import distances_from
from hypembed.models.provenance import aligned, read_like
from hypembed.models.scorer import Scorer
from hypembed.readers import GraphLike
from hypembed.support.arrays import Floats, Integers, random_stream
from hypembed.support.errors import InputError, check_positive
from hypembed.support.results import Result

_PAIRS_TO_FIT_SCALE = 4_000_000


@dataclass(frozen=True)
class Distortion(Result):
    """The ratios r of embedded distance to shortest path, over connected pairs from `sources`.

    `mean` is the average of |r / `scale` - 1|. `worst` is the largest r over the smallest, which
    is infinite if two nodes coincide. If `sampled`, the true worst case is at least as large.
    """

    mean: float
    worst: float
    scale: float
    sources: int
    sampled: bool


def distortion(
    model: Scorer,
    graph: GraphLike,
    *,
    scale: float | None = None,
    sources: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> Distortion:
    """Compare distances with shortest paths, ignoring direction. Without lengths, edges are 1.

    Args:
        model: The model, matched to the graph by name. Its popularity counts only if it was
            trained on the distortion loss.
        graph: The graph whose paths are measured. A source that is not yet a `Graph` is read as
            the model's was, so its weights are lengths only if they were for the model.
        scale: The embedded length of a path of length 1. Ranking losses fix no unit, so by
            default it is the one with the least mean distortion.
        sources: Measure from a random sample of this many nodes in place of all.
        seed: Fixes that sample.
        threads: By default, one for each core.
        progress: Whether to show a bar. By default, only a terminal gets one.
    """
    graph = aligned(read_like(model, graph), model).undirected()
    if (lengths := model.as_paths()) is None:
        raise InputError("this model has no distance to distort: embed in E, H or S")
    if not graph.edge_count:
        raise InputError("the graph has no edge, so no path to measure: give one that has")
    adjacency, joined = graph.adjacency(graph.lengths), np.flatnonzero(graph.degrees)
    generator = random_stream(seed)
    rows = choose_rows(joined, sources, "sources", generator)

    def ratios(block: Integers, distances: Floats) -> Floats:
        paths = distances_from(adjacency, block)
        connected = np.isfinite(paths) & (paths > 0)
        values: Floats = distances[connected] / paths[connected]
        return values

    if scale is None:
        few = choose_rows(rows, max(2, _PAIRS_TO_FIT_SCALE // len(model)), "sources", generator)
        blocks = map_blocks(ratios, lengths, few, "scale", threads, False)
        scale = best_scale(np.concatenate(list(blocks)))
    unit = check_positive("scale", scale)

    def summary(block: Integers, distances: Floats) -> tuple[float, ...]:
        values = ratios(block, distances)
        return len(values), np.abs(values / unit - 1).sum(), values.min(), values.max()

    summaries = map_blocks(summary, lengths, rows, "distortion", threads, progress)
    counts, errors, least, most = np.array(list(summaries)).T
    return Distortion(
        mean=float(errors.sum() / counts.sum()),
        worst=float(most.max() / least.min()) if least.min() > 0 else math.inf,
        scale=unit,
        sources=len(rows),
        sampled=len(rows) < len(joined),
    )


def best_scale(ratios: Floats) -> float:
    """The sum of |r/c - 1| is that of r |1/c - 1/r|, so c is the median of r weighted by r."""
    ordered = np.sort(ratios)
    running = np.cumsum(ordered)
    return float(ordered[np.searchsorted(running, running[-1] / 2)]) or 1.0
