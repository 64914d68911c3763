"""The geometries, one a file, and their products. Nothing here loads torch or numba."""

from hypembed.geometry.factor import Factor
from hypembed.geometry.flat import Euclidean, InnerProduct
from hypembed.geometry.lorentz import Lorentz
from hypembed.geometry.space import Radius, Space, SpaceLike
from hypembed.geometry.sphere import Sphere

__all__ = [
    "Euclidean",
    "Factor",
    "InnerProduct",
    "Lorentz",
    "Radius",
    "Space",
    "SpaceLike",
    "Sphere",
]
