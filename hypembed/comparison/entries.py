"""The learners that enter a comparison."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hypembed.geometry import Radius, Space
from hypembed.geometry.factor import MOST_DIMENSIONS
from hypembed.geometry.notation import GEOMETRIES
from hypembed.learners.networks.design import OWN_KIND
from hypembed.learners.networks.learner import NetworkLearner
from hypembed.learners.registry import LearnerLike, make_learner
from hypembed.models.learner import Learner
from hypembed.support.errors import InputError, check_count

MOST_SPACES = 200
PLAIN = "embeddings"
# Each factor slows a run, and a product of many more would take most of a search's time.
_MOST_PLANES = 10


class Field(NamedTuple):
    """The models of a comparison.

    Attributes:
        kept: Those that are scored on every seed.
        challengers: Those that are tuned, and then dropped if they lose on the validation data.
        larger: More challengers, for one size after another. Each enters if its kind still gains.
    """

    kept: Sequence[Learner]
    challengers: Sequence[Learner] = ()
    larger: Sequence[Sequence[Learner]] = ()

    @property
    def learners(self) -> list[Learner]:
        return [*self.kept, *self.challengers, *(one for size in self.larger for one in size)]

    @property
    def size(self) -> int:
        return len(self.learners)


def make_entries(
    spaces: LearnerLike | Sequence[LearnerLike] | None,
    dimension: int | None,
    radius: Radius | None,
    rate: float | None,
    defaults: Sequence[str],
) -> list[Learner]:
    """The listed learners and then the signatures of that dimension, all checked.

    With neither, they are the `defaults`.
    """
    if spaces is None:
        spaces = defaults if dimension is None else ()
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


def growing_spaces(size: int) -> list[str]:
    """The kinds that go on gaining from more numbers a node, as plain E and H seldom do."""
    return [f"E{size - 1}+pop", f"H{size - 1}+pop", f"I{size}"]


def network_entries(size: int, *, classes: bool) -> list[str]:
    """Flat and hyperbolic networks without the edges and with them, and a model of the edges alone.

    For links, the flat ones have popularity, which is the harder test of curvature.
    """
    flat, curved = f"E{size}" if classes else f"E{size - 1}+pop", f"H{size}"
    networks = [f"{kind}/{space}" for kind in ("mlp", "gcn") for space in (flat, curved)]
    return [*networks, f"hgcn/{curved}", flat]


def family(learner: Learner) -> str:
    """The models of one family differ in their space only. In flat space, hgcn is gcn."""
    if not isinstance(learner, NetworkLearner):
        return PLAIN
    if learner.kind == OWN_KIND:
        return learner.label.rpartition("/")[0]
    return "gcn" if learner.kind == "hgcn" else learner.kind


def built_in_space(learner: Learner) -> Space | None:
    """Its space, unless that has a user's geometry, which may be neither flat nor curved."""
    space = learner.space
    if space is None or any(type(factor) not in GEOMETRIES.values() for factor in space.factors):
        return None
    return space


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
