"""Asking for memory ahead of its use. On a large graph, waiting for it is most of a step's time.

These are hints to the processor, and change no result.
"""

from hypembed.kernels.compiling import inlined
from hypembed.kernels.lanes import LANES, lane_count, prefetch
from hypembed.kernels.layout import VALUE
from hypembed.kernels.sampling import SHORT_ROW, Source, peek
from hypembed.kernels.workspace import Workspace
from hypembed.support.arrays import Array


@inlined
def prefetch_positive(source: Source, work: Workspace) -> None:
    """Ask for the edge that the tuple in this one's place in the next group will likely draw.

    Each tuple takes one random number for its slopes, and then one for its edge in the next group.
    """
    table = source.positive
    edge = int(peek(work.state, len(work.heads) + 1) * len(table.edge_tails))
    prefetch(table.edge_heads, edge)
    prefetch(table.edge_tails, edge)


@inlined
def prefetch_excluded(source: Source, work: Workspace) -> None:
    """Ask for the tails that each head of the group may not draw as negatives."""
    if len(source.sample) or not source.keeps_head:
        return
    table = source.negative
    for head in work.heads[:, 0]:
        start, stop = table.skip_offsets[head], table.skip_offsets[head + 1]
        prefetch(table.open_weights, head)
        for skip in range(start, min(stop, start + SHORT_ROW), LANES):
            prefetch(table.skip_keys, skip)
        prefetch(table.skip_keys, stop)


@inlined
def prefetch_nodes(rows: Array, popularity: Array, work: Workspace, one: int, width: int) -> None:
    """Ask for what tuple `one` reads of its nodes. Its pairs seldom have more than two heads."""
    first, second = work.heads[one, 0], work.heads[one, 1]
    _prefetch_row(rows[first], width)
    if second != first:
        _prefetch_row(rows[second], width)
    for tail in work.tails[one]:
        _prefetch_row(rows[tail], width)
    if popularity.size:
        for tail in work.tails[one]:
            prefetch(popularity[VALUE], tail)


@inlined
def _prefetch_row(row: Array, width: int) -> None:
    """A `width` that is a constant spares a short row the loop."""
    for at in range(0, width, lane_count(row)):
        prefetch(row, at)
    for at in range(width, len(row), lane_count(row)):
        prefetch(row, at)
