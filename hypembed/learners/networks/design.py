"""A network in plain values: its shape, its training, its weights and its output."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from numpy.typing import NDArray

from hypembed.geometry import Space
from hypembed.learners.networks.features import FeatureMap
from hypembed.support.arrays import Floats
from hypembed.support.names import Name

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


class Network(NamedTuple):
    """All that it takes to place a graph's nodes.

    Attributes:
        weights: The state of the torch modules, as arrays.
        directed: Whether it learnt from directed edges.
        class_names: The classes that it tells apart, or none if it learnt links.
    """

    design: Design
    feature_map: FeatureMap
    weights: Mapping[str, NDArray[Any]]
    directed: bool
    class_names: tuple[Name, ...] = ()


class Placed(NamedTuple):
    """A network, its space at the learnt curvature, and what it gave each node of a graph."""

    network: Network
    space: Space
    points: Floats
    popularity: Floats | None
    class_probabilities: Floats | None
