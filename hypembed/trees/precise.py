"""Coordinates in big floats. Each step sets its own precision, and leaves gmpy2's as it was."""

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache, reduce
from typing import Any, TypeAlias

import gmpy2  # type: ignore[import-untyped, unused-ignore]
import numpy as np

from hypembed.support.arrays import Floats, Integers
from hypembed.support.errors import InputError
from hypembed.trees.rooted import RootedTree

BigPoint: TypeAlias = tuple[Any, Any, Any]
"""The hyperboloid's (t, x, y), as `gmpy2.mpfr`."""
_Frame: TypeAlias = tuple[Any, Any]
"""The complex a and b of the disc's motion x -> (ax + b) / (b̄x + ā)."""

MOST_BITS = 200_000
MOST_BYTES = 2 * 10**9
_SPARE_BITS = 64
_STEPS_REMEMBERED = 1024


def bits_needed(tree: RootedTree, scale: float) -> int:
    """Enough for the Lorentz inner product to give every edge's length to float64's precision.

    It cancels e^(2R) against itself, and leaves 1 + d²/2. Rounding adds up along a path.
    """
    shortest = min(scale * float(tree.lengths[tree.shortest_edge]), 1.0)
    cancelled = 2 * (scale * tree.height - math.log(shortest)) / math.log(2)
    return math.ceil(cancelled) + int(tree.depths.max()).bit_length() + _SPARE_BITS


def digits_needed(bits: int) -> int:
    """The significant decimal digits from which a float of this precision is read back exactly."""
    return math.ceil(bits * math.log10(2)) + 1


def check_size(tree: RootedTree, scale: float, count: int) -> None:
    """Refuse to make the coordinates of `count` nodes if they would be too long."""
    bits = bits_needed(tree, scale)
    size = 3 * count * digits_needed(bits)
    if bits > MOST_BITS or size > MOST_BYTES:
        remedy = "a larger epsilon or a smaller scale"
        if not tree.has_unit_lengths:
            remedy = 'a minimum length (`min_length`) or with unit lengths (`weights="ignore"`)'
        raise InputError(
            f"coordinates would take {bits:,} bits each and {size / 1e9:,.3g} GB as text, and the "
            f"limits are {MOST_BITS:,} bits and {MOST_BYTES / 1e9:g} GB. The tree's height is "
            f"{tree.height:g}, and {tree.describe_edge(tree.shortest_edge)} is its shortest: "
            f"embed with {remedy}, or keep to the relative form, which save writes, and export "
            "with `relative=True`"
        )


def precise_point(tree: RootedTree, scale: float, row: int) -> BigPoint:
    check_size(tree, scale, 1)
    walker = _Walker(tree, scale)
    return walker.point(walker.frames([row])[row])


def precise_points(tree: RootedTree, scale: float) -> Iterator[tuple[int, BigPoint]]:
    """Each row with its point, level by level. A frame is freed once its children are done."""
    walker = _Walker(tree, scale)
    frames, parent = walker.frames([]), tree.root
    yield parent, walker.point(frames[parent])
    for row in map(int, tree.below):
        if tree.parents[row] != parent:
            del frames[parent]
            parent = int(tree.parents[row])
        frame = walker.descend(frames[parent], row)
        if tree.degrees[row] > 1:
            frames[row] = frame
        yield row, walker.point(frame)


def on_disk(point: BigPoint) -> tuple[Any, Any]:
    """The Poincaré disk's (x, y), to the point's own precision."""
    time, across, up = point
    with gmpy2.context(precision=time.precision):
        return across / (1 + time), up / (1 + time)


def precise_distances(tree: RootedTree, scale: float, heads: Integers, tails: Integers) -> Floats:
    rows = np.union1d(heads, tails)
    check_size(tree, scale, len(rows))
    walker = _Walker(tree, scale)
    frames = walker.frames(rows[np.argsort(tree.depths[rows])].tolist())
    pairs = ((frames[head], frames[tail]) for head, tail in zip(heads, tails, strict=True))
    # Only the subtraction needs full precision, since its terms nearly cancel.
    rough = gmpy2.context(precision=_SPARE_BITS)
    with gmpy2.context(precision=walker.bits):
        gaps = (a.conjugate() * d - b * c.conjugate() for (a, b), (c, d) in pairs)
        return np.array([2 * float(rough.asinh(rough.abs(gap))) for gap in gaps])


class _Walker:
    """Carries the root's frame down the tree."""

    def __init__(self, tree: RootedTree, scale: float) -> None:
        self.tree, self.scale, self.bits = tree, scale, bits_needed(tree, scale)
        # Edges of one length and angle share a step, which costs an exponential and a sine.
        self._step = lru_cache(_STEPS_REMEMBERED)(self._new_step)

    def frames(self, rows: Iterable[int]) -> dict[int, _Frame]:
        """The frames of the root and of these rows, each made from the nearest one known."""
        known = {self.tree.root: (gmpy2.mpc(1), gmpy2.mpc(0))}
        for row in rows:
            path = [row]
            while path[-1] not in known:
                path.append(int(self.tree.parents[path[-1]]))
            known[row] = reduce(self.descend, reversed(path[:-1]), known[path[-1]])
        return known

    def descend(self, frame: _Frame, row: int) -> _Frame:
        tree, (a, b) = self.tree, frame
        slot, degree = int(tree.slots[row]), int(tree.degrees[tree.parents[row]])
        with gmpy2.context(precision=self.bits):
            half_turn, cosh, sinh = self._step(slot, degree, float(tree.lengths[row]))
            a, b = a * half_turn, b * half_turn.conjugate()
            return a * cosh + b * sinh, a * sinh + b * cosh

    def point(self, frame: _Frame) -> BigPoint:
        a, b = frame
        with gmpy2.context(precision=self.bits):
            spatial = 2 * a * b
            return 1 + 2 * gmpy2.norm(b), spatial.real, spatial.imag

    def _new_step(self, slot: int, degree: int, length: float) -> tuple[Any, Any, Any]:
        sine, cosine = gmpy2.sin_cos(gmpy2.const_pi() * (2 * slot - degree) / (2 * degree))
        sinh, cosh = gmpy2.sinh_cosh(gmpy2.mpfr(self.scale) * length / 2)
        return gmpy2.mpc(cosine, sine), cosh, sinh
