"""The CPU's training loop, the same for every space, loss and law.

A block of tuples makes one step: the gradients of its pairs are summed for each node, and each node
then moves once along its geodesic. Loops over coordinates take a cache line at a time, in the rows'
own precision. The formulas take eight tuples, or nodes, at a time, in float64.

Threads share the rows without locks. A move is small in every coordinate, so a row that two
threads write at once is still near both results.
"""

from typing import NamedTuple

from hypembed.kernels.blocks import (
    HEAD,
    ORIGIN,
    TAIL,
    Draws,
    choose_side,
    draw_own_pairs,
    draw_pool,
    draw_positives,
    empty_draws,
    seed_positives,
)
from hypembed.kernels.compiling import inlined, kernel
from hypembed.kernels.gradients import lift_pairs, measure_pairs, weigh_pairs
from hypembed.kernels.lanes import LANES
from hypembed.kernels.layout import KernelObjective
from hypembed.kernels.sampling import Source, uniform
from hypembed.kernels.slots import Pairs, Slots, empty_pairs, empty_slots, fill_slots, slot_of
from hypembed.kernels.updates import (
    add_pull,
    list_active,
    list_moving,
    move_nodes,
    move_popularity,
    sum_steps,
)
from hypembed.support.arrays import Array


class Workspace(NamedTuple):
    """A thread's own memory."""

    draws: Draws
    slots: Slots
    pairs: Pairs


def workspace(seed: int, negatives: int, factors: int, rows: Array) -> Workspace:
    shape = negatives, factors, rows
    return Workspace(empty_draws(seed, negatives), empty_slots(*shape), empty_pairs(*shape))


@kernel
def train(
    rows: Array,
    popularity: Array,
    objective: KernelObjective,
    source: Source,
    work: Workspace,
    count: int,
    rate: float,
) -> float:
    """Draw `count` tuples, step on each block of them, and return the sum of their losses.

    Positives are drawn a block ahead, so that their rows can be fetched in time.
    """
    draws, slots, pairs = work
    total, size, coming = 0.0, objective.block, draws.queues[0, :0]
    noise = 0.5 / rate if rate else 0.0  # `Outcome` gives the reason
    seed_positives(draws)
    for done in range(0, count + size, size):
        drawn, coming = coming, draws.queues[done // size % 2, : min(size, max(count - done, 0))]
        draw_positives(source, draws, coming)
        for side in range(len(source.pools.ends)):
            tuples = draws.chosen[: choose_side(source, draws, drawn, side, objective.shares)]
            if not len(tuples):
                continue
            loss, taken = _sum_block(rows, popularity, objective, source, work, tuples, side, rate)
            total += loss
            moving = slots.moving[: list_moving(slots, taken)]
            for position in range(len(objective.factors)):
                squares = move_nodes(rows, objective, position, slots, moving, coming)
                pairs.scale_slopes[position, 0] -= squares * noise
            if objective.popular_ends:
                move_popularity(popularity, objective, slots, moving)
    return total


@inlined
def _sum_block(
    rows: Array,
    popularity: Array,
    objective: KernelObjective,
    source: Source,
    work: Workspace,
    tuples: Array,
    side: int,
    rate: float,
) -> tuple[float, int]:
    """Sum the steps that these tuples ask for. Returns their loss, and the slots that they took."""
    draws, slots, pairs = work
    total, filled, taken = 0.0, 0, 0
    if objective.shares:
        draw_pool(source, draws, side)
        for tail in range(len(draws.pool)):
            pairs.pool_slots[tail], taken = slot_of(rows, slots, draws.pool[tail], taken)
    for first in range(0, len(tuples), LANES):
        group = tuples[first : first + LANES]
        own = draws.own[: draw_own_pairs(source, draws, group, objective.shares)]
        _fill_lanes(source, draws, pairs, group)
        for one in range(len(own)):
            own[one, HEAD], taken = slot_of(rows, slots, own[one, HEAD], taken)
            own[one, TAIL], taken = slot_of(rows, slots, own[one, TAIL], taken)
        if objective.shares:
            for lane in range(LANES):
                head = group[min(lane, len(group) - 1), ORIGIN]
                pairs.head_slots[lane], taken = slot_of(rows, slots, head, taken)
        fill_slots(rows, popularity, objective, slots, filled, taken)
        filled = taken
        if objective.popular_ends:
            lift_pairs(objective, slots, pairs, own)
        measure_pairs(objective, slots, pairs, own)
        total += weigh_pairs(objective, pairs)
        active = pairs.active[: list_active(slots, pairs, own)]
        sum_steps(objective, slots, pairs, active, rate)
        if objective.pull:
            add_pull(objective, slots, own[: len(group)], rate * objective.pull)
    return total, taken


@inlined
def _fill_lanes(source: Source, draws: Draws, pairs: Pairs, group: Array) -> None:
    """Set what each lane knows of its tuple, apart from the nodes."""
    for lane in range(LANES):
        pairs.is_live[lane] = lane < len(group)
        pairs.chances[lane] = uniform(draws.state)
    if len(source.multipliers):
        for lane in range(len(group)):
            multipliers = source.multipliers[group[lane, ORIGIN]]
            for pair in range(len(multipliers)):
                pairs.multipliers[pair * LANES + lane] = multipliers[pair]
