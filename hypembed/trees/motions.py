"""Points and motions of the Poincaré disc, in a float64 form that holds at any distance.

A far point's complex coordinate rounds onto the rim and keeps only its direction, so its distance
d from the origin goes beside it, as `remoteness` = ln cosh(d/2). That cannot tell two far points
apart, and need not: a distance is always found by carrying one node along the tree to the other.
"""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hypembed.support.arrays import Floats

Complexes: TypeAlias = NDArray[np.complex128]

# Past this remoteness, cosh and sinh round to the same float.
_FAR = 20.0
# A path that doubles back more sharply than this cancels over half of float64's digits.
_SHARPEST_TURN = 1e-8


class Points(NamedTuple):
    disc: Complexes
    remoteness: Floats

    @classmethod
    def origins(cls, shape: int | tuple[int, ...]) -> "Points":
        return cls(np.zeros(shape, dtype=np.complex128), np.zeros(shape))

    def at(self, index: Any) -> "Points":
        return Points(self.disc[index], self.remoteness[index])

    def put(self, index: Any, points: "Points") -> None:
        self.disc[index], self.remoteness[index] = points

    def radii(self) -> Floats:
        """Each point's distance from the origin, or NaN if rounding has lost it."""
        near = np.arcsinh(np.abs(self.disc) * np.exp(np.minimum(self.remoteness, _FAR)))
        return 2 * np.where(self.remoteness < _FAR, near, self.remoteness + math.log(2))


class Motions(NamedTuple):
    """The maps x -> (ωx + z) / (1 + z̄ωx): a turn by `spin` ω, then a slide to `target` z."""

    spin: Complexes
    target: Points

    @classmethod
    def identities(cls, count: int) -> "Motions":
        return cls(np.ones(count, dtype=np.complex128), Points.origins(count))

    @classmethod
    def steps(cls, angles: Floats, lengths: Floats) -> "Motions":
        """Turn by each angle, then go straight on."""
        spin, halves = np.exp(1j * angles), lengths / 2
        remoteness = np.logaddexp(halves, -halves) - math.log(2)
        return cls(spin, Points(spin * np.tanh(halves), remoteness))

    def at(self, index: Any) -> "Motions":
        return Motions(self.spin[index], self.target.at(index))

    def put(self, index: Any, motions: "Motions") -> None:
        self.spin[index] = motions.spin
        self.target.put(index, motions.target)

    def inverse(self) -> "Motions":
        back = self.spin.conj()
        return Motions(back, Points(-back * self.target.disc, self.target.remoteness))

    def move(self, points: Points) -> Points:
        return self._move(points)[0]

    def after(self, first: "Motions") -> "Motions":
        target, phase = self._move(first.target)
        return Motions(self.spin * first.spin * phase**2, target)

    def _move(self, points: Points) -> tuple[Points, Complexes]:
        """The moved points, and the phase of one over the map's denominator."""
        turned = self.spin * points.disc
        denominator = 1 + self.target.disc.conj() * turned
        size = np.abs(denominator)
        shrink = 1 / np.where(size < _SHARPEST_TURN, np.nan, size)
        phase = denominator.conj() * shrink
        remoteness = self.target.remoteness + points.remoteness - np.log(shrink)
        return Points((turned + self.target.disc) * phase * shrink, remoteness), phase
