"""Users' names in a picture: their fonts, their short forms, and places where none overlap."""

import re
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from matplotlib import rcParams
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.transforms import Bbox

from hypembed.report.panels import Panel
from hypembed.support.errors import warn
from hypembed.support.names import Name, Names

# A panel's half-width, which leaves room for labels outside its unit square.
MARGIN = 1.08

_LONGEST_NAME = 28
# A figure wraps a name into lines of that length, and cuts only one that would fill more.
_LONGEST_WRAPPED = 5 * _LONGEST_NAME
# In ems.
_LINE_HEIGHT = 1.3
_DOT = 0.45
_PADDING = 0.3
# Matplotlib takes each character from the first family that has it. Its own font covers European
# scripts, Arabic and Hebrew. These add the scripts of Asia and Africa on Linux, macOS and Windows.
_FALLBACKS = (
    *(f"Noto Sans {script}" for script in ("CJK JP", "CJK SC", "Devanagari", "Bengali", "Tamil")),
    *(f"Noto Sans {script}" for script in ("Telugu", "Thai", "Ethiopic")),
    *("WenQuanYi Zen Hei", "Droid Sans Fallback", "Arial Unicode MS", "Hiragino Sans"),
    *("Microsoft YaHei", "Malgun Gothic", "Nirmala UI", "Leelawadee UI", "Segoe UI Symbol"),
)


class Label(NamedTuple):
    """`place` is the middle of the text."""

    row: int
    text: str
    place: complex


def titles_of(names: Names, rows: Iterable[int]) -> dict[int, str]:
    """What to call these nodes: by label, if they have one. No two are called alike."""
    labels = {row: str(names.label(row) or names[row]) for row in rows}
    counts = Counter(labels.values())
    return distinct(
        {row: label if counts[label] == 1 else names.shown(row) for row, label in labels.items()}
    )


def distinct(texts: Mapping[int, str]) -> dict[int, str]:
    """The texts, each whole unless it is very long. Any that then read alike are numbered."""
    whole = {key: short_name(text, _LONGEST_WRAPPED) for key, text in texts.items()}
    counts, seen = Counter(whole.values()), Counter[str]()
    for key, text in whole.items():
        if counts[text] > 1:
            seen[text] += 1
            whole[key] = f"{text} ({seen[text]})"
    return whole


def wrapped(text: str, longest: int = _LONGEST_NAME) -> str:
    """The text in lines of about equal length."""
    if len(text) <= longest:
        return text
    count = len(textwrap.wrap(text, longest))
    longest_word = min(max(map(len, text.split()), default=1), longest)
    tries = (textwrap.wrap(text, width) for width in range(longest_word, longest + 1))
    return "\n".join(next(lines for lines in tries if len(lines) <= count))


def short_name(name: Name, longest: int = _LONGEST_NAME) -> str:
    """A name on one line, with any character that has no shape spelt out."""
    text = str(name)
    if len(text) > longest:
        text = text[: longest - 9] + "…" + text[-8:]
    return "".join(
        ascii(one)[1:-1] if unicodedata.category(one) in ("Cc", "Cs") else one for one in text
    )


def short_space(notation: str) -> str:
    """A space's notation with any learned curvature or scale cut to three digits."""
    return re.sub(r"\d+\.\d{4,}(e[-+]\d+)?", lambda number: f"{float(number[0]):.3g}", notation)


def place_labels(
    panel: Panel, texts: Iterable[tuple[int, str]], size: float, count: int
) -> list[Label]:
    """Up to `count` labels of font size `size`, for the first of the rows' `texts` that fit.

    Each goes on the side of its node where it hides the fewest others.
    """
    room = Bbox([[-MARGIN, 1 - MARGIN - panel.height], [MARGIN, MARGIN - 1 + panel.height]])
    taken = [_box(place, size * text_width(text), size) for place, text in panel.marks]
    nodes = np.stack([panel.places.real, panel.places.imag], axis=1)
    labels: list[Label] = []
    for row, text in texts:
        if len(labels) == count:
            break
        point = complex(panel.places[row])
        dot = _box(point, size * _DOT, size * _DOT)
        hidden = panel.behind is not None and panel.behind[row]
        if hidden or (labels and dot.count_overlaps(taken)):
            continue
        width = size * (text_width(text) + 2 * _PADDING)
        height = size * _LINE_HEIGHT * (1 + text.count("\n"))
        places = _beside(point, width / 2 + size * _DOT, height / 2 + size * _DOT)
        boxes = [_box(place, width, height) for place in places]
        free = [box for box in boxes if _within(box, room) and not box.count_overlaps(taken)]
        if free:
            box = min(free, key=lambda box: box.padded(size * _DOT / 2).count_contains(nodes))
            taken += [box.padded(size * _PADDING), dot.padded(size * _PADDING)]
            labels.append(Label(row, text, places[boxes.index(box)]))
    return labels


def _beside(point: complex, across: float, up: float) -> list[complex]:
    """Places round a point, the outer side first."""
    outward = across if point.real >= 0 else -across
    upward = 1j * (up if point.imag >= 0 else -up)
    return [point + step for step in (outward, upward, -upward, -outward)]


def _within(box: Bbox, room: Bbox) -> bool:
    return room.contains(*box.min) and room.contains(*box.max)


def _box(middle: complex, width: float, height: float) -> Bbox:
    return Bbox.from_bounds(middle.real - width / 2, middle.imag - height / 2, width, height)


def text_width(text: str) -> float:
    """Of its longest line, in ems of the figures' font.

    A character that it lacks is taken to be square.
    """
    font = get_font(findfont(FontProperties()))
    font.set_size(12, 72)

    def advance(character: str) -> float:
        code = ord(character)
        return (
            font.load_char(code).linearHoriAdvance / 2**16 / 12 if font.get_char_index(code) else 1
        )

    return max(sum(map(advance, line)) for line in text.split("\n"))


def font_families() -> list[str]:
    """The user's own choice, and then the fallbacks that are installed."""
    installed = set(fontManager.get_font_names())
    return [*rcParams["font.family"], *(family for family in _FALLBACKS if family in installed)]


def drawable(text: str) -> str:
    """The text, with codes for the characters that would all be drawn as the same empty box."""
    if text.isascii():
        return text
    fonts = [get_font(findfont(FontProperties(family=[family]))) for family in font_families()]
    missing = {one for one in text if not any(font.get_char_index(ord(one)) for font in fonts)}
    if missing:
        warn(
            "no installed font has all the characters in these names, so some are drawn as their "
            "codes: install Noto Sans for their script, or name a font in matplotlib's font.family"
        )
    return "".join(ascii(one)[1:-1] if one in missing else one for one in text)
