"""The geometries, one a file, and their products. Nothing here loads torch or numba."""

from hypembed.spaces.euclidean import Euclidean
from hypembed.spaces.factor import Factor
from hypembed.spaces.inner_product import InnerProduct
from hypembed.spaces.lorentz import Lorentz
from hypembed.spaces.space import Radius, Space, SpaceLike
from hypembed.spaces.sphere import Sphere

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
