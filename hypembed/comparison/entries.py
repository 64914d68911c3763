"""The learners that enter a comparison."""

from collections.abc import Iterable, Sequence

from hypembed.geometry import Radius
from hypembed.geometry.factor import MOST_DIMENSIONS
from hypembed.learners.registry import LearnerLike, make_learner
from hypembed.models.learner import Learner
from hypembed.support.errors import InputError, check_count

MOST_SPACES = 200
# Each factor slows a run, and a product of many more would take most of a search's time.
_MOST_PLANES = 10


def make_entries(
    spaces: LearnerLike | Sequence[LearnerLike] | None,
    dimension: int | None,
    radius: Radius | None,
    rate: float | None,
    sizes: Sequence[int],
) -> list[Learner]:
    """The listed learners and then the signatures of that dimension, all checked.

    With neither, the three kinds of model meet at each of the `sizes`.
    """
    if spaces is None:
        spaces = [one for size in sizes for one in equal_spaces(size)] if dimension is None else ()
    listed = spaces.split(",") if isinstance(spaces, str) else spaces
    entries: dict[str, Learner] = {}
    for given in listed if isinstance(listed, Iterable) else [listed]:
        entry = make_learner(given, radius, rate)
        if entry.label in entries:
            raise InputError(
                f"{entry.label} is listed twice: give each model a label of its own, and compare "
                "radii in two calls"
            )
        entries[entry.label] = entry
    for label in [] if dimension is None else signatures(dimension):
        entries.setdefault(label, make_learner(label, radius, rate))
    if not entries:
        raise InputError("there is no space to compare: list some, such as E2,H2")
    check_count("the number of spaces", len(entries), most=MOST_SPACES)
    return list(entries.values())


def equal_spaces(size: int) -> list[str]:
    """Flat space, hyperbolic space and flat space with popularity, with `size` numbers a node."""
    return [f"E{size}", f"H{size}", f"E{size - 1}+pop"]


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
