"""Array types, and the little that lets one formula serve NumPy arrays and torch tensors."""

import sys
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.integer[Any]]
Array: TypeAlias = Any
"""A NumPy array or a torch tensor. Naming torch's type here would load torch."""


def namespace(array: Array) -> Any:
    """The module, `numpy` or `torch`, whose functions work on `array`."""
    torch = sys.modules.get("torch")
    return torch if torch is not None and isinstance(array, torch.Tensor) else np
