"""What fixes a network's shape, and what fixes its training."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from hypembed.geometry import Space

KINDS = {
    "mlp": "a network of the features alone",
    "gcn": "a graph network",
    "hgcn": "a graph network that computes in its space",
}
OWN_KIND = "own"

ModuleFactory: TypeAlias = Callable[[int, int], Any]
"""Makes a torch module from the number of its inputs and that of its outputs."""


@dataclass(frozen=True)
class Design:
    """`kind` is one of `KINDS`, or `OWN_KIND` for a module that the user's `factory` makes."""

    kind: str
    space: Space
    learn_curvature: bool
    uses_edges: bool
    factory: ModuleFactory | None = None


class Recipe(NamedTuple):
    """The settings of a run: Adam's rate, the share of dropout, the weight decay and the steps."""

    rate: float
    dropout: float
    decay: float
    steps: int
