"""The short notation for spaces, such as `H2:-4xS3:0.25`."""

import re

from hypembed.geometry.euclidean import Euclidean
from hypembed.geometry.factor import Factor
from hypembed.geometry.inner_product import InnerProduct
from hypembed.geometry.lorentz import Lorentz
from hypembed.geometry.sphere import Sphere
from hypembed.support.errors import InputError

GEOMETRIES: dict[str, type[Factor]] = {
    geometry.letter: geometry for geometry in (Euclidean, InnerProduct, Sphere, Lorentz)
}
"""The geometries by letter, simplest first."""


_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:E[+-]?\d+)?"
_FACTOR = re.compile(rf"([A-Z])(\d{{1,9}})(?::({_NUMBER})|@({_NUMBER}))?")


def parse_factors(text: str, *, has_radius: bool) -> list[Factor]:
    """Read the factors. A radius is a length, so with one a bare `S` is the unit sphere."""
    factors = []
    for part in text.upper().split("X"):
        match = _FACTOR.fullmatch(part.strip())
        if match is None or match[1] not in GEOMETRIES:
            raise InputError(
                f"unknown space {text!r}: write E (Euclidean), H (hyperbolic), S (sphere) or "
                "I (inner product) and a dimension, such as H5, H2:-4 or H2xS3"
            )
        geometry = GEOMETRIES[match[1]]
        curvature, scale = (None if group is None else float(group) for group in match.groups()[2:])
        if curvature is None and scale is None and not has_radius:
            scale = geometry.training_scale
        factors.append(geometry(int(match[2]), curvature, scale=scale))
    return factors
