"""Merging each node with a neighbour, for the layout search's coarser graphs."""

from hypembed.kernels.compiling import kernel
from hypembed.support.arrays import Array


@kernel
def group_nodes(
    offsets: Array,
    tails: Array,
    weights: Array,
    order: Array,
    heaviest: float,
    masses: Array,
    leaders: Array,
) -> None:
    """In turn, each lone node joins the group that pulls it hardest for that group's mass.

    `leaders` starts at -1, and ends with one node's row for each group. That node's entry of
    `masses` grows into the group's mass, which may not pass `heaviest`.
    """
    for node in order:
        if leaders[node] >= 0:
            continue
        chosen, hardest = node, 0.0
        for edge in range(offsets[node], offsets[node + 1]):
            leader = tails[edge] if leaders[tails[edge]] < 0 else leaders[tails[edge]]
            pull = weights[edge] / masses[leader]
            if pull > hardest and masses[leader] + masses[node] <= heaviest:
                chosen, hardest = leader, pull
        leaders[node] = leaders[chosen] = chosen
        if chosen != node:
            masses[chosen] += masses[node]
