"""Each geometry's distance between a batch's chart points, and its partial derivatives.

Autograd through `Factor.measure` gives the same, but keeps, slices and adds up many tensors with a
row for each pair. Here one is made and reused, and autograd is left with a number for each pair.
"""

import torch
from torch import Tensor

from hypembed.geometry import Euclidean, Factor, InnerProduct, Lorentz, Sphere
from hypembed.support.arrays import norm

# Guards a division by zero where the dividend is zero too.
_TINY = 1e-150


class Pairs:
    """The Euclidean case, which the others override. `values` is what `Factor.measure` gives.

    `tails` has shape (M, P, width). `heads` has that too, or (M, 1, width).
    """

    def __init__(self, factor: Factor, heads: Tensor, tails: Tensor) -> None:
        self._scale, self._heads, self._tails = factor.scale, heads, tails
        self.values = self._measure()

    def partials(self, slopes: Tensor) -> tuple[Tensor, Tensor]:
        """The derivatives of Σ `slopes` `values` in the heads and in the tails. Call this once."""
        return self._along_offsets(slopes * self._scale / self._gap.clamp(min=_TINY))

    def _measure(self) -> Tensor:
        self._take_gap()
        return self._scale * self._gap

    def _take_gap(self, first_column: int = 0) -> None:
        self._offsets: Tensor = self._tails - self._heads
        self._gap: Tensor = norm(self._offsets[..., first_column:])

    def _along_offsets(self, weights: Tensor) -> tuple[Tensor, Tensor]:
        pulls = self._offsets.mul_(weights[..., None])
        return -pulls.sum_to_size(self._heads.shape), pulls


class SpherePairs(Pairs):
    def _measure(self) -> Tensor:
        self._take_gap()
        sine = self._gap / 2
        self._cosine = (1 - sine * sine).clamp_(min=0).sqrt_()
        return 2 * self._scale * torch.atan2(sine, self._cosine)

    def partials(self, slopes: Tensor) -> tuple[Tensor, Tensor]:
        # Between antipodes every direction is as short, so there is no gradient.
        return super().partials(torch.where(self._cosine > 0, slopes / self._cosine, 0.0))


class LorentzPairs(Pairs):
    """sinh²(d/2) is the squared gap in the ball, times a quarter of both conformal factors."""

    def _measure(self) -> Tensor:
        self._take_gap(first_column=1)
        self._stretch = self._heads[..., 0] / 4 * self._tails[..., 0]
        self._sinh_squared = square = self._gap.square() * self._stretch
        self._half_sinh = torch.addcmul(square, square, square).sqrt_()
        # On a CPU torch's asinh takes ten times as long as its log1p.
        return self._scale * torch.log1p(2 * (square + self._half_sinh))

    def partials(self, slopes: Tensor) -> tuple[Tensor, Tensor]:
        in_square = slopes * self._scale / self._half_sinh.clamp(min=_TINY)
        heads, tails = self._along_offsets(2 * in_square * self._stretch)
        in_logs = in_square * self._sinh_squared  # of either conformal factor
        torch.div(in_logs.sum_to_size(heads.shape[:2]), self._heads[..., 0], out=heads[..., 0])
        torch.div(in_logs, self._tails[..., 0], out=tails[..., 0])
        return heads, tails


class InnerProductPairs(Pairs):
    def _measure(self) -> Tensor:
        return -(self._scale**2) * (self._heads * self._tails).sum(dim=-1)

    def partials(self, slopes: Tensor) -> tuple[Tensor, Tensor]:
        weights = -(self._scale**2) * slopes[..., None]
        return (weights * self._tails).sum_to_size(self._heads.shape), weights * self._heads


class AutogradPairs(Pairs):
    """Any other geometry, through its own `measure`."""

    def __init__(self, factor: Factor, heads: Tensor, tails: Tensor) -> None:
        self._ends = heads.detach().requires_grad_(), tails.detach().requires_grad_()
        with torch.enable_grad():
            self._measured = factor.measure(*self._ends, lambda first, second: norm(first - second))
        self.values = self._measured.detach()

    def partials(self, slopes: Tensor) -> tuple[Tensor, Tensor]:
        heads, tails = torch.autograd.grad(self._measured, self._ends, slopes)
        return heads, tails


PAIRS: dict[type[Factor], type[Pairs]] = {
    Euclidean: Pairs,
    InnerProduct: InnerProductPairs,
    Sphere: SpherePairs,
    Lorentz: LorentzPairs,
}


def pull_partials(factor: Factor, points: Tensor) -> Tensor:
    """The derivatives of half of each point's squared distance from the origin."""
    centre = factor.to_chart(factor.from_tangent(points.new_zeros((1, factor.dimension))))
    ends = centre.expand_as(points)[:, None], points[:, None]
    pairs = pairs_in(factor, *ends) if factor.metric else Pairs(factor, *ends)
    return pairs.partials(pairs.values)[1][:, 0]


def pairs_in(factor: Factor, heads: Tensor, tails: Tensor) -> Pairs:
    return PAIRS.get(type(factor), AutogradPairs)(factor, heads, tails)
