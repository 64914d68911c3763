"""A shortcut for the second half of a step: each pair moves its two rows at once.

In flat space a step is a plain sum, unless it must be cut to length or stopped at the radius. If
neither can happen, there is no need to gather each node's step, measure it and then apply it, which
are three passes over each row. A node that is in two pairs then takes the second from where the
first left it, and so ends a little off the exact step.
"""

import math

from hypembed.kernels.compiling import inlined
from hypembed.kernels.lanes import LANES, lane_count, lane_sums, load, spread, store
from hypembed.kernels.workspace import Workspace
from hypembed.support.arrays import Array

# Close points have a high gain under plain distance, where a step's length ignores the gap.
_MOST_GAIN = 0.5


@inlined
def is_plain_sum(factor: Array, work: Workspace, rate: float) -> bool:
    """Whether no node of the tuple can pass the longest step or the radius, in one flat factor."""
    lengths = gains = norms = spread(0.0)
    for at in range(0, len(work.weights), LANES):
        gap, own = load(work.pair_sums[0], at), load(work.parts[0, 1], at)
        norm = max(load(work.pair_sums[1], at), load(work.pair_sums[2], at))
        gain = rate * abs(load(work.weights, at))
        # The gradient is the gap where `own` is 0, and the other end where it is -1.
        lengths += gain * math.sqrt(gap + own * (gap - norm))
        gains, norms = gains + gain, norms + norm
    length, total_gain, norm_squared = lane_sums(lengths, gains, norms)
    # A pair passes on the earlier moves of its two ends, times its gain. So moves grow by at most
    # exp(2 x the total gain), which is below this factor up to the limit.
    length *= 1 + 4 * total_gain
    room = factor.limit - length
    is_short = (total_gain <= _MOST_GAIN) & (length <= factor.longest_step)
    return bool(is_short & (room > 0) & (norm_squared <= room * room))


@inlined
def move_in_place(
    rows: Array, work: Workspace, one: int, pairs: int, rate: float, width: int
) -> None:
    """Move both ends of each active pair of tuple `one`."""
    parts, width = work.parts[0], width or rows.shape[1]
    for pair in work.active[:pairs, 0]:
        head, tail = rows[work.heads[one, pair]], rows[work.tails[one, pair]]
        weight = -rate * work.weights[pair]
        own, apart = weight * parts[1, pair], weight * parts[2, pair]
        for at in range(0, width, lane_count(rows)):
            x, y = load(head, at), load(tail, at)
            store(head, at, x + (own * x + apart * (x - y)))
            store(tail, at, load(tail, at) + (own * y - apart * (x - y)))
