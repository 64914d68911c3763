"""Per-node bounds on a hidden tensor and its Jacobian, carried through a network's layers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest
from typing import Any, ClassVar, Self

import numpy as np

from hypembed.bounds.gnn.architecture import Architecture
from hypembed.graphs.filters import Sparse, apply_filter, powers
from hypembed.support.arrays import Floats


@dataclass(frozen=True, eq=False)
class LayerBounds:
    """What is known of each node's row H_i, for all weights within the given norms.

    Attributes:
        size: At least the norm of H_i.
        slopes: For each weight block so far, at least the operator norm of H_i's Jacobian.
        linear, hoelder: When the weights move by t, the whole Jacobian moves by at most
            linear * t + hoelder * t^alpha.
    """

    size: Floats
    slopes: tuple[Floats, ...]
    linear: Floats
    hoelder: Floats

    @classmethod
    def of_features(cls, norms: Floats) -> Self:
        return cls(norms, (), np.zeros_like(norms), np.zeros_like(norms))

    @cached_property
    def slope(self) -> Floats:
        """At least the operator norm of the Jacobian in all the weights."""
        return np.sqrt(sum((slope**2 for slope in self.slopes), np.zeros_like(self.size)))

    def filtered(self, adjacency: Sparse, coefficients: Sequence[float] = (0, 1)) -> "LayerBounds":
        """After a fixed polynomial of A with no negative coefficient; by default A itself."""
        columns = np.column_stack([self.size, self.linear, self.hoelder, *self.slopes])
        size, linear, hoelder, *slopes = apply_filter(adjacency, coefficients, columns).T
        return LayerBounds(size, tuple(slopes), linear, hoelder)

    def learnt_filter(self, adjacency: Sparse, sizes: Sequence[float]) -> "LayerBounds":
        """After a polynomial of A whose coefficients are weights, at most `sizes` in size."""
        terms = powers(adjacency, np.column_stack([self.size, self.slope]), len(sizes) - 1)
        new_slope, cross_term = np.sqrt(sum(term**2 for term in terms)).T
        fixed = self.filtered(adjacency, sizes)
        return replace(fixed, slopes=(*fixed.slopes, new_slope), linear=fixed.linear + cross_term)

    def mixed(self, other: "LayerBounds", share: float) -> "LayerBounds":
        """After (1 - share) H + share H', where H' used the first of H's weight blocks."""

        def mix(own: Floats, others: Floats) -> Floats:
            return (1 - share) * own + share * others

        pairs = zip_longest(self.slopes, other.slopes, fillvalue=np.zeros_like(self.size))
        return LayerBounds(
            mix(self.size, other.size),
            tuple(mix(*pair) for pair in pairs),
            mix(self.linear, other.linear),
            mix(self.hoelder, other.hoelder),
        )

    def multiplied(self, weight_norm: float, beta: float = 1.0) -> "LayerBounds":
        """After H ((1 - beta) I + beta W), for a new block W."""
        gain = 1 - beta + beta * weight_norm
        return LayerBounds(
            gain * self.size,
            (*(gain * slope for slope in self.slopes), beta * self.size),
            # Two terms of the Jacobian depend on the weights; Cauchy-Schwarz covers both at once.
            gain * self.linear + beta * self.slope,
            gain * self.hoelder,
        )

    def shifted(self, bias_norm: float) -> "LayerBounds":
        """After adding a bias, which is a new block."""
        slopes = (*self.slopes, np.ones_like(self.size))
        return replace(self, size=self.size + bias_norm, slopes=slopes)

    def activated(self, power: float | None) -> "LayerBounds":
        """After the activation. Past a plain ReLU only `size` and `slopes` are still bounds."""
        if power is None:
            return self
        # The activation's Jacobian is diagonal, so the width does not enter.
        return replace(self, hoelder=self.hoelder + power * self.slope**power)


@dataclass(frozen=True)
class Recursion:
    """The layers of each network in gnn/models.py, acting on `LayerBounds` for a tensor."""

    architecture: Architecture
    adjacency: Sparse
    weight_norm: float
    coefficients: Sequence[float]

    def scores(self, feature_norms: Floats) -> LayerBounds:
        return self.FAMILIES[self.architecture.family](self, LayerBounds.of_features(feature_norms))

    def _gcn(self, signal: LayerBounds) -> LayerBounds:
        for _ in range(self.architecture.depth - 1):
            signal = self._activate(self._linear(signal.filtered(self.adjacency)))
        return self._linear(signal.filtered(self.adjacency))

    def _gcnii(self, features: LayerBounds) -> LayerBounds:
        signal = initial = self._activate(self._linear(features))
        for alpha, beta in self.architecture.layer_shares:
            signal = signal.filtered(self.adjacency).mixed(initial, alpha)
            signal = self._activate(signal.multiplied(self.weight_norm, beta))
        return self._linear(signal)

    def _sgc(self, features: LayerBounds) -> LayerBounds:
        return self._linear(self._linear(features)).filtered(self.adjacency, self.coefficients)

    def _appnp(self, features: LayerBounds) -> LayerBounds:
        return self._perceptron(features).filtered(self.adjacency, self.coefficients)

    def _gprgnn(self, features: LayerBounds) -> LayerBounds:
        return self._perceptron(features).learnt_filter(self.adjacency, self.coefficients)

    def _perceptron(self, features: LayerBounds) -> LayerBounds:
        return self._activate(self._linear(self._activate(self._linear(features))))

    def _linear(self, signal: LayerBounds) -> LayerBounds:
        product = signal.multiplied(self.weight_norm)
        return product.shifted(self.weight_norm) if self.architecture.bias else product

    def _activate(self, signal: LayerBounds) -> LayerBounds:
        return signal.activated(self.architecture.power)

    FAMILIES: ClassVar[dict[str, Callable[[Any, LayerBounds], LayerBounds]]] = {
        "gcn": _gcn,
        "gcnii": _gcnii,
        "sgc": _sgc,
        "appnp": _appnp,
        "gprgnn": _gprgnn,
    }
