"""The colours, sizes and widths of a panel's dots and edges, for both figures and pages."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hypembed.report.panels import Panel
from hypembed.report.skeleton import Skeleton
from hypembed.support.arrays import Floats, Integers
from hypembed.trees.motions import Complexes

INK, MUTED, FAINT = "#1d2430", "#5d6877", "#dde2e8"
# The first is for nodes in no branch, and the others are the branches' or the classes'.
COLOURS = (
    *("#7d8896", "#2f6db5", "#e07b1a", "#2a9461", "#c9415a"),
    *("#8259b8", "#1ba3b8", "#b59a12", "#d466ae", "#8a5a3c"),
    *("#8cc63f", "#17255a", "#f2a093", "#7a1236", "#8fbcf0", "#0d5c52"),
)

# The opacity and width of the first few edges.
_BOLDEST = (0.6, 0.0038)
_TRUNK = 60
_FAR_SIDE = 0.25
# The least popular dot's share of the usual radius, and the most popular one's radius.
_LEAST_POPULAR, _MOST_POPULAR = 0.6, 0.035


class Strokes(NamedTuple):
    curves: Complexes
    colour: str
    opacity: float
    width: float


class Dots(NamedTuple):
    rows: Integers
    radii: Floats
    colour: str
    opacity: float


def strokes(panel: Panel, skeleton: Skeleton) -> Iterator[Strokes]:
    """The edges in groups of one look. The more there are, the finer they are."""
    edges = skeleton.edges
    heads, tails = edges.T
    curves = panel.join(heads, tails)
    crowd = max(len(edges), 1)
    first, second = skeleton.branches[heads], skeleton.branches[tails]
    branches = np.where(first == second, first, 0)
    opacity, width = np.minimum([2.2 * crowd**-0.25, 0.01 * crowd**-0.2], _BOLDEST)
    behind = _behind(panel, heads) & _behind(panel, tails)
    trunk = np.arange(len(edges)) < _TRUNK
    for part, look in ((~trunk, (opacity, width)), (trunk, _BOLDEST)):
        for chosen, colour, fade in _groups(branches[part], behind[part]):
            yield Strokes(curves[part][chosen], colour, float(fade * look[0]), float(look[1]))


def dots(panel: Panel, skeleton: Skeleton) -> Iterator[Dots]:
    """The nodes in groups of one look. The most popular, or else most important, are larger."""
    rows = skeleton.rows
    radii = np.full(len(rows), np.clip(0.042 * len(rows) ** -0.26, 0.002, 0.016))
    if panel.popularity is not None:
        radii = _by_popularity(panel.popularity, float(radii[0]))[rows]
    elif len(skeleton.edges):
        radii = np.maximum(radii, 0.02 * np.arange(2.0, len(rows) + 2) ** -0.24)
    plain = not (len(skeleton.edges) or skeleton.legend)
    for chosen, colour, fade in _groups(skeleton.branches[rows], _behind(panel, rows)):
        yield Dots(rows[chosen], radii[chosen], COLOURS[1] if plain else colour, 0.9 * fade)


def _by_popularity(popularity: Floats, usual: float) -> Floats:
    """Radii that rise ever faster with popularity, so that the many middling dots stay small."""
    shares = (popularity - popularity.min()) / (float(np.ptp(popularity)) or 1.0)
    least = _LEAST_POPULAR * usual
    radii: Floats = least + (_MOST_POPULAR - least) * shares**1.5
    return radii


def _behind(panel: Panel, rows: Integers) -> NDArray[np.bool_]:
    return np.zeros(len(rows), dtype=bool) if panel.behind is None else panel.behind[rows]


def _groups(
    branches: Integers, behind: NDArray[np.bool_]
) -> Iterator[tuple[NDArray[np.bool_], str, float]]:
    for side, fade in ((behind, _FAR_SIDE), (~behind, 1.0)):
        for branch in np.unique(branches[side]):
            yield side & (branches == branch), COLOURS[branch], fade
