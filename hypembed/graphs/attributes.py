"""What a graph's nodes carry beside their names: features and classes."""

from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hypembed.graphs.labels import UNLABELLED
from hypembed.support.arrays import Integers
from hypembed.support.names import Name

Features: TypeAlias = Any
"""A float32 matrix with a row per node: a SciPy CSR array, or a dense NumPy one."""


def dense(matrix: Features) -> NDArray[Any]:
    return np.asarray(matrix if isinstance(matrix, np.ndarray) else matrix.toarray())


@dataclass(frozen=True, eq=False)
class Attributes:
    """Both arrays have a row for each node, and either may be None.

    Attributes:
        classes: A position in `class_names`, or -1 for a node whose class is not known.
    """

    features: Features | None = None
    classes: Integers | None = None
    class_names: tuple[Name, ...] = ()

    def at(self, rows: Integers) -> Self:
        """Those of these nodes, in this order."""
        return replace(
            self,
            features=None if self.features is None else self.features[rows],
            classes=None if self.classes is None else self.classes[rows],
        )

    def with_classes_of(self, rows: Integers) -> Self:
        """The classes of all other nodes are hidden."""
        assert self.classes is not None
        shown = np.full(len(self.classes), UNLABELLED)
        shown[rows] = self.classes[rows]
        return replace(self, classes=shown)

    def __str__(self) -> str:
        parts = [] if self.features is None else [f"{self.features.shape[1]:,} features"]
        if self.classes is not None:
            labelled = np.count_nonzero(self.classes != UNLABELLED)
            parts.append(f"{len(self.class_names):,} classes on {labelled:,} nodes")
        return ", ".join(parts) or "no features or classes"

    def __bool__(self) -> bool:
        return self.features is not None or self.classes is not None
