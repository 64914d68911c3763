"""The layout search's inner loop: each node in turn tries sixteen places, eight to a vector.

Nodes lie on a circle of length 1, on a line, or in a plane. Two of them are linked with
probability 1 / (1 + odds), where the odds against grow with their gap over the product of their
two *reaches*. A place costs minus the log-likelihood of the node's edges and non-edges from there.
Pairs that are far apart for their reaches are left out, so that a sweep is linear in the edges.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from hypembed.kernels.compiling import inlined, kernel
from hypembed.kernels.lanes import LANES, Numbers, lane_min, load, nearest_whole, spread, store
from hypembed.kernels.sampling import uniform
from hypembed.support.arrays import Array

Place: TypeAlias = tuple[float, float]

# A non-edge costs nothing once the odds against it are this long.
LONGEST_ODDS = 36.0
# Two nodes in one place cost much, but not infinitely much.
_SHORTEST_ODDS = 1e-6
# Costs are multiplied in runs of this length, which cannot overflow, to save logarithms.
_FACTORS_PER_LOGARITHM = 16
# In a row of cells with more nodes than this, some stand in for the rest. Otherwise the leaves of
# a hub, which may all jump to it at once, would take quadratic time.
_VISITS, _VISITS_PER_EDGE = 64, 16
# A place that costs this many temperatures more than another is as good as never chosen.
_NEGLIGIBLE_EXCESS = 4.0


class Nodes(NamedTuple):
    """The graph in sparse rows, and each node's row of `places`: its x, its y and its reach."""

    offsets: Array
    tails: Array
    weights: Array
    places: Array
    strides: Array  # each node's longest step
    heats: Array  # each node's multiple of the temperature
    wraps: float  # 1 on the circle, and otherwise 0
    planar: bool


class Grids(NamedTuple):
    """Finds the nodes near a place. Nodes of like reach form a layer, which has its own grid."""

    layers: Array  # of each node
    shapes: Array  # of each layer: its first cell, its columns and its rows
    horizons: Array  # of each layer: times a node's reach, the gap at which the odds are longest
    starts: Array  # of each cell, in `members`
    members: Array


class SearchArrays(NamedTuple):
    """Made by the caller, since a kernel allocates nothing."""

    state: Array  # of the random stream
    scatter: Array  # random numbers from -1 to 1, from which a run of eight is taken at a time
    tried: Array  # three rows: the x, the y and the cost of each of the sixteen places


@kernel
def sweep(nodes: Nodes, grids: Grids, work: SearchArrays, temperatures: Array) -> None:
    """Let every node that has an edge move once at each temperature."""
    for temperature in temperatures:
        _sort_into_cells(nodes, grids)
        for node in range(len(nodes.places)):
            if nodes.offsets[node] < nodes.offsets[node + 1]:
                _move(nodes, grids, work, node, temperature * nodes.heats[node])


@inlined
def _move(nodes: Nodes, grids: Grids, work: SearchArrays, node: int, heat: float) -> None:
    """The node stays, takes one of seven steps, or jumps to one of eight places by a neighbour."""
    places, tried, least = nodes.places, work.tried, math.inf
    for start in range(0, 2 * LANES, LANES):
        centre = _near_neighbor(nodes, work, node) if start else (places[node, 0], places[node, 1])
        # Its own stride keeps the eight together, so that few non-edges are near any of them.
        stride = nodes.strides[node] * uniform(work.state)
        store(tried[0], start, centre[0] + stride * _random_lanes(work))
        store(tried[1], start, centre[1] + nodes.planar * stride * _random_lanes(work))
        tried[0, 0], tried[1, 0] = places[node, 0], places[node, 1]
        x, y = load(tried[0], start), load(tried[1], start)
        cost, refund = _edge_cost(nodes, node, x, y)
        # Non-edges only add to the cost, and they are most of the work.
        if lane_min(cost) < least + _NEGLIGIBLE_EXCESS * heat:
            cost += _non_edge_cost(nodes, grids, node, centre, stride, x, y) - refund
            least = min(least, lane_min(cost))
        store(tried[2], start, cost)
    chosen = _choose(tried[2], least, heat, work.state)
    places[node, 0] = tried[0, chosen] - nodes.wraps * math.floor(tried[0, chosen])
    places[node, 1] = tried[1, chosen]


@inlined
def _near_neighbor(nodes: Nodes, work: SearchArrays, node: int) -> Place:
    """A random place within the stride of a random neighbour."""
    first, degree = nodes.offsets[node], nodes.offsets[node + 1] - nodes.offsets[node]
    neighbor = nodes.tails[first + int(uniform(work.state) * degree)]
    stride = nodes.strides[neighbor] * uniform(work.state)
    across, up = uniform(work.state) - 0.5, nodes.planar * (uniform(work.state) - 0.5)
    return nodes.places[neighbor, 0] + stride * across, nodes.places[neighbor, 1] + stride * up


@inlined
def _random_lanes(work: SearchArrays) -> Numbers:
    return load(work.scatter, int(uniform(work.state) * (len(work.scatter) - LANES)))


@inlined
def _odds(nodes: Nodes, node: int, other: int, x: Numbers, y: Numbers) -> Numbers:
    """They go with the square of the length, or of the area, that the gap spans."""
    places, row = nodes.places, np.uint64(other)
    across, up = x - places[row, 0], y - places[row, 1]
    across -= nodes.wraps * nearest_whole(across)
    odds = (across * across + up * up) * (1 / (places[node, 2] * places[row, 2]) ** 2)
    return odds * odds if nodes.planar else odds


@inlined
def _inverse_chance(odds: Numbers) -> Numbers:
    """One over the chance of no link, scaled to fall to 1 at the longest odds."""
    return max((1 + 1 / (odds + _SHORTEST_ODDS)) * (LONGEST_ODDS / (LONGEST_ODDS + 1)), 1.0)


@inlined
def _edge_cost(nodes: Nodes, node: int, x: Numbers, y: Numbers) -> tuple[Numbers, Numbers]:
    """The cost of the node's edges, and what `_non_edge_cost` wrongly charges for them."""
    cost = refund = spread(0.0)
    for edge in range(nodes.offsets[node], nodes.offsets[node + 1]):
        odds, weight = _odds(nodes, node, nodes.tails[edge], x, y), nodes.weights[edge]
        cost += weight * math.log1p(odds)
        refund += min(weight, 1.0) * math.log1p(_inverse_chance(odds) - 1)
    return cost, refund


@inlined
def _non_edge_cost(
    nodes: Nodes, grids: Grids, node: int, centre: Place, stride: float, x: Numbers, y: Numbers
) -> Numbers:
    """The cost of having no edge at all, in places within `stride` of the centre."""
    cost, product, factors = spread(0.0), spread(1.0), 0
    most = _VISITS + _VISITS_PER_EDGE * (nodes.offsets[node + 1] - nodes.offsets[node])
    for layer in range(len(grids.shapes)):
        shape, starts = grids.shapes[layer], grids.starts
        horizon = stride + nodes.places[node, 2] * grids.horizons[layer]
        left, width = _span(centre[0], horizon, shape[1])
        bottom, height = _span(centre[1], horizon, shape[2])
        # A span that passes the last column goes on from the first.
        turns = left + width > shape[1]
        right = left + width - turns * shape[1]
        for row in range(bottom, bottom + height):
            cell = shape[0] + (row & (shape[2] - 1)) * shape[1]
            end = starts[cell + shape[1]]
            length = end - starts[cell]
            first, past = starts[cell + left], starts[cell + right] + turns * length
            step = 1 if past - first <= most else 1 + (past - first) // most
            for position in range(first, past, step):
                other = grids.members[np.uint64(position - (position >= end) * length)]
                if other != node:
                    product *= 1 + step * (_inverse_chance(_odds(nodes, node, other, x, y)) - 1)
                    factors += 1
                    if factors == _FACTORS_PER_LOGARITHM:
                        cost, product, factors = cost + math.log1p(product - 1), spread(1.0), 0
    return cost + math.log1p(product - 1)


@inlined
def _span(middle: float, half_width: float, cells: int) -> tuple[int, int]:
    """The first of the cells that a range touches, and their number. `cells` is a power of 2."""
    first = math.floor((middle - half_width) * cells)
    count = min(math.floor((middle + half_width) * cells) - first + 1, cells)
    return first & (cells - 1), count


@inlined
def _choose(costs: Array, least: float, heat: float, state: Array) -> int:
    """A place, with a chance in proportion to exp(-cost / heat). This overwrites the costs."""
    for start in range(0, len(costs), LANES):
        store(costs, start, math.exp((least - load(costs, start)) * (1 / heat)))
    for place in range(1, len(costs)):
        costs[place] += costs[place - 1]
    mark, chosen = uniform(state) * costs[len(costs) - 1], 0
    for place in range(len(costs) - 1):
        chosen += costs[place] <= mark
    return chosen


@inlined
def _sort_into_cells(nodes: Nodes, grids: Grids) -> None:
    """A counting sort. A node that jumps is missed in its new place until the next one."""
    starts = grids.starts
    for cell in range(len(starts)):
        starts[cell] = 0
    for node in range(len(grids.members)):
        starts[_cell(nodes, grids, node)] += 1
    for cell in range(1, len(starts)):
        starts[cell] += starts[cell - 1]
    for node in range(len(grids.members)):
        cell = _cell(nodes, grids, node)
        starts[cell] -= 1
        grids.members[starts[cell]] = node


@inlined
def _cell(nodes: Nodes, grids: Grids, node: int) -> int:
    """Every grid repeats with period 1, so that a line or a plane needs no edge."""
    shape = grids.shapes[grids.layers[node]]
    column = _span(nodes.places[node, 0], 0.0, shape[1])[0]
    cell: int = shape[0] + _span(nodes.places[node, 1], 0.0, shape[2])[0] * shape[1] + column
    return cell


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
    """Coarsen a graph: each ungrouped node joins the group with most edge weight per mass.

    `leaders` starts at -1, and ends with one node's row for each group. That node's entry of
    `masses` grows into the group's mass, which may not pass `heaviest`.
    """
    for node in order:
        if leaders[node] >= 0:
            continue
        chosen, best_pull = node, 0.0
        for edge in range(offsets[node], offsets[node + 1]):
            leader = tails[edge] if leaders[tails[edge]] < 0 else leaders[tails[edge]]
            pull = weights[edge] / masses[leader]
            if pull > best_pull and masses[leader] + masses[node] <= heaviest:
                chosen, best_pull = leader, pull
        leaders[node] = leaders[chosen] = chosen
        if chosen != node:
            masses[chosen] += masses[node]
