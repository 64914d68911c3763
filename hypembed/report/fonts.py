"""Finding fonts for the characters in users' names."""

from matplotlib import rcParams
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font

from hypembed.support.errors import warn


class Lettering:
    """The installed fonts that the text of one figure needs.

    Matplotlib draws a box and warns for each character that its font lacks. Here another font is
    found for it, or else it is spelt as its code, which at least tells one name from another.
    """

    def __init__(self) -> None:
        self.families: list[str] = list(rcParams["font.family"])
        self._paths: list[str] = [findfont(FontProperties())]
        self._missing: set[str] = set()

    def spell(self, text: str) -> str:
        return "".join(one if self._find(one) else ascii(one)[1:-1] for one in text)

    def warn_of_missing(self) -> None:
        if self._missing:
            warn(
                f"no installed font has {min(self._missing)!r}, so such characters are drawn as "
                "their codes: install a font that has them, such as Noto Sans"
            )

    def _find(self, character: str) -> bool:
        if any(_has(path, character) for path in self._paths):
            return True
        if character in self._missing:
            return False
        for font in fontManager.ttflist:
            # That one has a placeholder for every character.
            plain = font.style == "normal" and font.weight == 400 and "Last Resort" not in font.name
            if plain and _has(font.fname, character):
                self.families.append(font.name)
                self._paths.append(font.fname)
                return True
        self._missing.add(character)
        return False


def _has(path: str, character: str) -> bool:
    try:
        return bool(get_font(path).get_char_index(ord(character)))
    except OSError:
        # Matplotlib's list of fonts outlives the ones that are removed.
        return False
