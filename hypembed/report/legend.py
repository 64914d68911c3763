"""A figure's key to what its colours and the sizes of its dots mean."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from hypembed.report.labels import drawable, font_families, text_width, wrapped
from hypembed.report.styles import COLOURS, INK, MUTED

# In ems: what a dot and the gaps add to an entry's width, a line, the gap under an entry, a dot.
_BESIDE_TEXT = 3
_LINE, _GAP = 1.2, 0.4
_DOT, _LARGE_DOT = 0.65, 1.0
_LONGEST_LINE = 44  # In characters.


class Entry(NamedTuple):
    text: str
    colour: str
    size: float = _DOT


class Legend(NamedTuple):
    """Entries in as many columns as fit a `width` in inches."""

    entries: Sequence[Entry]
    width: float
    font_size: float

    @classmethod
    def of(
        cls, colours: dict[int, str], sizes: Sequence[str], width: float, font_size: float
    ) -> "Legend":
        entries = [
            Entry(wrapped(drawable(text), _LONGEST_LINE), COLOURS[at])
            for at, text in colours.items()
        ]
        entries += [Entry(wrapped(text, _LONGEST_LINE), MUTED, _LARGE_DOT) for text in sizes]
        return cls(entries, width, font_size)

    @property
    def columns(self) -> int:
        """The most that fit. Each is as wide as its widest entry."""
        widths = [text_width(entry.text) + _BESIDE_TEXT for entry in self.entries]
        room = self.width * 72 / self.font_size
        counts = range(len(widths), 1, -1)
        return next((one for one in counts if sum(map(max, _dealt(widths, one))) <= room), 1)

    @property
    def height(self) -> float:
        """In inches."""
        if not self.entries:
            return 0.0
        heights = [_GAP + _LINE * (1 + entry.text.count("\n")) for entry in self.entries]
        return (max(map(sum, _dealt(heights, self.columns))) + _GAP) * self.font_size / 72

    def draw(self, figure: Figure, corner: tuple[float, float]) -> None:
        if not self.entries:
            return
        box = figure.legend(
            [self._dot(entry) for entry in self.entries],
            [" "] * len(self.entries),
            loc="upper left",
            bbox_to_anchor=corner,
            ncols=self.columns,
            frameon=False,
            borderaxespad=0,
            borderpad=0,
            handlelength=0.8,
            columnspacing=1.2,
            labelspacing=_GAP,
            prop={"family": font_families(), "size": self.font_size},
        )
        # Given as labels, a "$" would open a formula and a leading "_" would hide its entry.
        for text, entry in zip(box.get_texts(), self.entries, strict=True):
            text.set(text=entry.text, color=INK, parse_math=False, usetex=False)

    def _dot(self, entry: Entry) -> Line2D:
        size = self.font_size * entry.size
        return Line2D([], [], color=entry.colour, marker="o", markersize=size, linestyle="")


def _dealt(values: list[float], count: int) -> list[list[float]]:
    """The values in columns, as matplotlib fills them: the first columns take any that are over."""
    columns = []
    for left in range(count, 0, -1):
        length = math.ceil(len(values) / left)
        columns.append(values[:length])
        values = values[length:]
    return columns
