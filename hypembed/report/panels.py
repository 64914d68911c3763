"""A factor laid flat, in the form that both a figure and a page draw.

Places are complex numbers whose parts lie from -1 to 1. Curves are cubic Béziers, as rows of four.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hypembed.support.arrays import Floats, Integers, norm
from hypembed.trees.motions import Complexes


@dataclass(frozen=True)
class Panel:
    """One picture of all the nodes.

    Attributes:
        caption: How the places came from the points, and so what can be read off them.
        join: The curves from some rows to others.
        outline, guides: The space's own lines, firm and faint.
        marks: The figures that go with those lines, at their places.
        behind: Which rows lie on the far side of a globe.
        edge_note: What the curves are, where that is not plain.
        height: How far above and below the middle the picture reaches.
        popularity: Of each row, if the model has any. It sets the size of the dots.
    """

    title: str
    caption: str
    places: Complexes
    join: Callable[[Integers, Integers], Complexes]
    outline: Complexes
    guides: Complexes = field(default_factory=lambda: np.zeros((0, 4), dtype=complex))
    marks: Sequence[tuple[complex, str]] = ()
    behind: NDArray[np.bool_] | None = None
    edge_note: str = ""
    height: float = 1.0
    popularity: Floats | None = None

    def describe(self, *, edges: bool) -> str:
        sentences = [self.caption, self.edge_note if edges else ""]
        if self.popularity is not None:
            least, most = self.popularity.min(), self.popularity.max()
            sentences.append(f"Larger dots have more popularity, from {least:.3g} to {most:.3g}.")
        return " ".join(filter(None, sentences))


def arcs(starts: ArrayLike, ends: ArrayLike, bends: ArrayLike = 0.0) -> Complexes:
    """Circular arcs, each of which sets out at the angle `bends` to the left of its chord."""
    first, last, angles = np.broadcast_arrays(*map(np.atleast_1d, (starts, ends, bends)))
    handles, turns = (last - first) / (3 * np.cos(angles / 2) ** 2), np.exp(1j * angles)
    return np.stack([first, first + handles * turns, last - handles / turns, last], axis=1)


def circles(radii: ArrayLike) -> Complexes:
    """Circles about the middle, in quarters."""
    corners = np.outer(np.asarray(radii), [1, 1j, -1, -1j]).ravel()
    return arcs(corners, corners * 1j, -np.pi / 4)


def disk_geodesics(starts: Complexes, ends: Complexes) -> Complexes:
    """The Poincaré disk's geodesics. One sets out from p along (q - p) / (1 - p̄q)."""
    return arcs(starts, ends, -np.angle(1 - starts.conj() * ends))


def round_step(most: float) -> float:
    """The largest of 1, 2 and 5 times a power of ten that is no more than `most`."""
    power = 10.0 ** np.floor(np.log10(most))
    return float(max((digit * power for digit in (2, 5) if digit * power <= most), default=power))


def unit_vectors(vectors: Floats) -> Floats:
    units: Floats = vectors / np.maximum(norm(vectors), np.finfo(float).tiny)[..., None]
    return units


def principal_axes(vectors: Floats, count: int) -> tuple[Floats, float]:
    """The orthonormal columns that hold most of the vectors' squared length, and their share."""
    _, sizes, rows = np.linalg.svd(vectors, full_matrices=False)
    axes = np.zeros((vectors.shape[1], count))
    axes[:, : len(rows)] = rows[:count].T
    # Fix each axis's sign, which is arbitrary, so that the picture is the same on any machine.
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(count)])
    total = float(np.sum(sizes**2))
    return axes, float(np.sum(sizes[:count] ** 2)) / total if total else 1.0
