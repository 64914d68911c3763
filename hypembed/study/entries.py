"""The spaces that enter a comparison, and what about each is left to tune."""

from collections.abc import Sequence
from dataclasses import dataclass

from hypembed.geometry import Factor, Radius, Space, SpaceLike
from hypembed.geometry.factor import MOST_DIMENSIONS
from hypembed.support.errors import InputError, check_count

DEFAULT_SPACES = ("E2", "H2", "E5", "H5")
MOST_SPACES = 200
# Each factor slows a run, and a product of many more would take most of a search's time.
_MOST_PLANES = 10


@dataclass(frozen=True)
class Entry:
    """A space as the caller wrote it, and its radius if that was given too.

    A factor that is written with a curvature or a scale keeps it.
    """

    label: str
    radius: list[float] | None

    @property
    def space(self) -> Space:
        return Space(self.label, self.radius)

    @property
    def free_letters(self) -> list[str]:
        """The curved geometries whose scale may be tuned."""
        return sorted({part[0] for part in self.label.split("x") if _is_free(part)})

    def rescaled(self, ratios: dict[str, float]) -> str:
        """The space's notation, with each free factor's scale multiplied by its letter's ratio."""
        return "x".join(
            f"{part}@{factor.scale * ratios[factor.letter]:.3g}" if _is_free(part) else part
            for part, factor in zip(self.label.split("x"), self.space.factors, strict=True)
        )


def _is_free(part: str) -> bool:
    return part[0] in "HS" and part[1:].isdecimal()


def make_entries(
    spaces: str | Sequence[SpaceLike] | None, dimension: int | None, radius: Radius | None
) -> list[Entry]:
    """The listed spaces and then the signatures of that dimension, all checked."""
    if spaces is None:
        spaces = DEFAULT_SPACES if dimension is None else ()
    listed = spaces.split(",") if isinstance(spaces, str) else spaces
    entries: dict[str, Entry] = {}
    for given in [listed] if isinstance(listed, Space | Factor) else listed:
        entry = _entry(given, radius)
        if entries.setdefault(entry.label, entry) is not entry:
            raise InputError(
                f"the space {entry.label} is listed twice: list each once, and compare radii in "
                "two calls"
            )
    for label in [] if dimension is None else signatures(dimension):
        entries.setdefault(label, _entry(label, radius))
    if not entries:
        raise InputError("there is no space to compare: list some, such as E2,H2")
    check_count("the number of spaces", len(entries), most=MOST_SPACES)
    return list(entries.values())


def _entry(given: SpaceLike, radius: Radius | None) -> Entry:
    space = Space(given, radius)
    space.check_accurate()
    parts = given.upper().split("X") if isinstance(given, str) else map(str, space.factors)
    label = "x".join(part.strip() for part in parts)
    radii = [factor.radius for factor in space.factors]
    if radius is None and radii == [factor.radius for factor in Space(label).factors]:
        return Entry(label, None)
    return Entry(label, radii)


def signatures(dimension: int) -> list[str]:
    """Each geometry alone, each pair of halves, all three together, and products of planes.

    These are the shapes that Gu et al. try in "Learning Mixed-Curvature Representations in Product
    Spaces". Flat factors merge into one, and a curved factor needs two dimensions to be curved.
    """
    total = check_count("dimension", dimension, most=MOST_DIMENSIONS)
    half, third = total // 2, total // 3
    found = [f"{letter}{total}" for letter in "ESH"]
    if total == 3:
        found += ["H2xE1", "S2xE1"]
    if total >= 4:
        found += [f"{a}{total - half}x{b}{half}" for a, b in ("HE", "SE", "HS", "HH", "SS")]
    if total >= 6:
        found.append(f"H{total - 2 * third}xS{third}xE{third}")
    if 3 <= half <= _MOST_PLANES:
        sizes = [2 + total % 2] + [2] * (half - 1)
        found += ["x".join(f"{letter}{size}" for size in sizes) for letter in "HS"]
    return found
