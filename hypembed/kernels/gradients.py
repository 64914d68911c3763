"""The first half of a step: each pair's dissimilarity, and its weight in the gradient.

Each lane has a tuple, so a loss's sums over negatives are plain sums of lanes. Here the ends of
the `own` pairs are slots, and no longer nodes.
"""

import math

import numpy as np

from hypembed.kernels.blocks import HEAD, PLACE, TAIL
from hypembed.kernels.compiling import inlined
from hypembed.kernels.geometry import measure
from hypembed.kernels.lanes import (
    LANES,
    lane_count,
    lane_sum,
    load,
    spread,
    store,
    unpacked,
    word_sums,
    zero_lanes,
)
from hypembed.kernels.layout import KernelObjective
from hypembed.kernels.losses import finish, negative_term, pair_weight, thinned
from hypembed.kernels.slots import TILE, Pairs, Slots
from hypembed.support.arrays import Array


@inlined
def measure_pairs(objective: KernelObjective, slots: Slots, pairs: Pairs, own: Array) -> None:
    """Set the `values` and `parts`."""
    gaps, heads, tails, values = pairs.terms[0], pairs.terms[1], pairs.terms[2], pairs.values
    for position in range(len(objective.factors)):
        factor, extents = objective.factors[position], slots.extents[position]
        if objective.shares:
            _take_pool_gaps(slots, pairs, factor.start, factor.stop)
            _spread_ends(pairs, extents, heads, tails)
        _take_own_terms(slots.points, extents, own, pairs.terms, factor.start, factor.stop)
        geometry, scale_squared, parts = (
            factor.geometry,
            factor.scale_squared,
            pairs.parts[position],
        )
        for pair in range(len(values) // LANES):
            at = pair * LANES
            results = measure(geometry, load(gaps, at), load(heads, at), load(tails, at))
            for part in range(4):
                store(parts[part], at, results[part])
            earlier = load(values, at) if position else spread(0.0)
            store(values, at, earlier + scale_squared * results[0])
    if objective.root:
        for pair in range(len(values) // LANES):
            store(values, pair * LANES, math.sqrt(load(values, pair * LANES)))


@inlined
def _take_pool_gaps(slots: Slots, pairs: Pairs, start: int, stop: int) -> None:
    """|x - y|² from each head to each of the pool's tails, as in a product of two matrices.

    The differences are taken one by one, since |x|² + |y|² - 2xy cancels near the ball's rim.
    """
    points, words, pool, gaps = slots.points, slots.words, pairs.pool_slots, pairs.terms[0]
    per_word = lane_count(points) // LANES
    first, last = np.uint64(start // per_word), np.uint64((stop + per_word - 1) // per_word)
    for word in range(first, last):
        for lane in range(LANES):
            pairs.head_words[word, lane] = words[pairs.head_slots[lane], word]
    for tail in range(0, len(pool) - TILE, TILE):
        a, b = words[pool[tail]], words[pool[tail + 1]]
        c, d = words[pool[tail + 2]], words[pool[tail + 3]]
        aa = bb = cc = dd = zero_lanes(points)
        for word in range(first, last):
            x = unpacked(points, load(pairs.head_words[word], 0))
            xa, xb = x - unpacked(points, spread(a[word])), x - unpacked(points, spread(b[word]))
            xc, xd = x - unpacked(points, spread(c[word])), x - unpacked(points, spread(d[word]))
            aa, bb, cc, dd = aa + xa * xa, bb + xb * xb, cc + xc * xc, dd + xd * xd
        store(gaps, (tail + 1) * LANES, word_sums(aa))
        store(gaps, (tail + 2) * LANES, word_sums(bb))
        store(gaps, (tail + 3) * LANES, word_sums(cc))
        store(gaps, (tail + 4) * LANES, word_sums(dd))


@inlined
def _spread_ends(pairs: Pairs, of_slots: Array, heads: Array, tails: Array) -> None:
    """Give each of the pool's pairs its head's and its tail's number, from those of the slots."""
    for lane in range(LANES):
        heads[lane] = of_slots[pairs.head_slots[lane]]
    of_heads = load(heads, 0)
    for tail in range(len(pairs.pool_slots) - TILE):
        store(heads, (tail + 1) * LANES, of_heads)
        store(tails, (tail + 1) * LANES, of_slots[pairs.pool_slots[tail]])


@inlined
def _take_own_terms(
    points: Array, extents: Array, own: Array, terms: Array, start: int, stop: int
) -> None:
    for one in range(len(own)):
        head, tail, place = own[one, HEAD], own[one, TAIL], own[one, PLACE]
        gap, at = zero_lanes(points), start
        while at < stop:
            apart = load(points[head], at) - load(points[tail], at)
            gap, at = gap + apart * apart, at + lane_count(points)
        terms[0, place] = lane_sum(gap)
        terms[1, place], terms[2, place] = extents[head], extents[tail]


@inlined
def lift_pairs(objective: KernelObjective, slots: Slots, pairs: Pairs, own: Array) -> None:
    """Set the `lifts`: the popularity of the ends that count."""
    heads, tails, of_heads = pairs.terms[1], pairs.terms[2], objective.popular_ends - 1.0
    if objective.shares:
        _spread_ends(pairs, slots.popularity, heads, tails)
        for at in range(LANES, len(pairs.lifts), LANES):
            store(pairs.lifts, at, load(tails, at) + of_heads * load(heads, at))
    for one in range(len(own)):
        head, tail = slots.popularity[own[one, HEAD]], slots.popularity[own[one, TAIL]]
        pairs.lifts[own[one, PLACE]] = tail + of_heads * head


@inlined
def weigh_pairs(objective: KernelObjective, pairs: Pairs) -> float:
    """Set the `slopes` and `weights`, add to the `scale_slopes`, and return the tuples' loss."""
    count, slopes, is_live = len(pairs.values) // LANES, pairs.slopes, load(pairs.is_live, 0)
    loss, parameter, least = objective.loss, objective.parameter, spread(math.inf)
    for pair in range(count):
        at = pair * LANES
        score = (load(pairs.values, at) - load(pairs.lifts, at)) * load(pairs.multipliers, at)
        store(slopes, at, score)
        least = min(score, least)
    positive, term_sum, slope_sum = load(slopes, 0), spread(0.0), spread(0.0)
    for pair in range(1, count):
        term, slope = negative_term(loss, parameter, load(slopes, pair * LANES), positive, least)
        term_sum, slope_sum = term_sum + term, slope_sum + slope
        store(slopes, pair * LANES, slope)
    total, first, share = finish(loss, parameter, positive, least, term_sum, slope_sum)
    chance = load(pairs.chances, 0)
    for pair in range(count):
        at = pair * LANES
        slope = (share * load(slopes, at) if pair else first) * is_live
        slope = thinned(slope, objective.faint, chance) * load(pairs.multipliers, at)
        store(slopes, at, slope)
        store(pairs.weights, at, pair_weight(objective, slope, load(pairs.values, at)))
    for position in range(len(objective.factors)):
        running, squares = load(pairs.scale_slopes[position], 0), pairs.parts[position, 0]
        for pair in range(count):
            running += load(pairs.weights, pair * LANES) * load(squares, pair * LANES)
        store(pairs.scale_slopes[position], 0, running)
    return float(lane_sum(total * is_live))
