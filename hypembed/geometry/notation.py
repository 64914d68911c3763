"""The short notation for spaces, such as `H2:-4xS3:0.25` or `E4+pop`."""

import re

from hypembed.geometry.factor import Factor
from hypembed.geometry.flat import Euclidean, InnerProduct
from hypembed.geometry.lorentz import Lorentz
from hypembed.geometry.popularity import DEFAULT_LIMIT, checked_limit
from hypembed.geometry.sphere import Sphere
from hypembed.support.errors import InputError

GEOMETRIES: dict[str, type[Factor]] = {
    geometry.letter: geometry for geometry in (Euclidean, InnerProduct, Sphere, Lorentz)
}
"""The geometries by letter, simplest first."""


_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:E[+-]?\d+)?"
_FACTOR = re.compile(rf"([A-Z])(\d{{1,9}})(?::({_NUMBER})|@({_NUMBER}))?")
_POPULARITY = re.compile(rf"\+ ?POP(?::({_NUMBER}))?\s*\Z")


def parse_space(text: str, *, has_radius: bool) -> tuple[list[Factor], float | None]:
    """The factors, and the limit of popularity if there is any.

    A radius is a length, so with one a bare `S` is the unit sphere.
    """
    parts, limit = split_notation(text)
    factors = []
    for part in parts:
        match = _FACTOR.fullmatch(part)
        if match is None or match[1] not in GEOMETRIES:
            raise InputError(
                f"unknown space {text!r}: write E (Euclidean), H (hyperbolic), S (sphere) or "
                "I (inner product) and a dimension, such as H5, H2:-4, H2xS3 or E4+pop"
            )
        geometry = GEOMETRIES[match[1]]
        curvature, scale = (None if group is None else float(group) for group in match.groups()[2:])
        if curvature is None and scale is None and not has_radius:
            scale = geometry.training_scale
        factors.append(geometry(int(match[2]), curvature, scale=scale))
    return factors, limit


def split_notation(text: str) -> tuple[list[str], float | None]:
    """Each factor as it is written, in capitals, and the limit of popularity if there is any."""
    suffix = _POPULARITY.search(text.upper())
    parts = [part.strip() for part in _POPULARITY.sub("", text.upper()).split("X")]
    return parts, None if suffix is None else checked_limit(float(suffix[1] or DEFAULT_LIMIT))


def popularity_suffix(limit: float | None) -> str:
    if limit is None:
        return ""
    return "+pop" if limit == DEFAULT_LIMIT else f"+pop:{limit:.12g}"
