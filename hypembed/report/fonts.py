"""The fonts in which users' names are drawn."""

from matplotlib import rcParams
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font

from hypembed.support.errors import warn

# Matplotlib takes each character from the first family that has it. Its own font covers European
# scripts, Arabic and Hebrew. These add the scripts of Asia and Africa on Linux, macOS and Windows.
_FALLBACKS = (
    *(f"Noto Sans {script}" for script in ("CJK JP", "CJK SC", "Devanagari", "Bengali", "Tamil")),
    *(f"Noto Sans {script}" for script in ("Telugu", "Thai", "Ethiopic")),
    *("WenQuanYi Zen Hei", "Droid Sans Fallback", "Arial Unicode MS", "Hiragino Sans"),
    *("Microsoft YaHei", "Malgun Gothic", "Nirmala UI", "Leelawadee UI", "Segoe UI Symbol"),
)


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
