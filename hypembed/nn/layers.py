"""Layers that compute in a space, on the rows of a `LearntSpace`.

Each takes a space, whose curvature it then learns alone, or a `LearntSpace` to share.
"""

import math

import torch
from torch import Tensor, nn

from hypembed.geometry import SpaceLike
from hypembed.nn.learnt_space import LearntSpace, as_learnt
from hypembed.nn.sparse import Entries, as_matrix, neighbour_shares
from hypembed.support.errors import InputError, check_count


class _InSpace(nn.Module):
    def __init__(self, space: LearntSpace | SpaceLike) -> None:
        super().__init__()
        self.geometry = as_learnt(space)


class ToSpace(_InSpace):
    """The exponential map at the origin: from rows to float64 ambient points."""

    def forward(self, x: Tensor) -> Tensor:
        return self.geometry.exponential(x)


class FromSpace(_InSpace):
    """The logarithmic map at the origin: from ambient points to rows, without popularity."""

    def forward(self, x: Tensor) -> Tensor:
        return self.geometry.logarithm(x)


class Centroid(_InSpace):
    """For each node, the space's own weighted centroid of those that send to it, or the origin.

    Rows may have any width, which a product's factors share as they do its dimensions.
    """

    def forward(
        self, x: Tensor, edge_index: Tensor | Entries, edge_weight: Tensor | None = None
    ) -> Tensor:
        shares = neighbour_shares(edge_index, edge_weight, len(x))
        return self.geometry.centroid(x, shares)


class TangentLinear(nn.Module):
    """The linear map in the tangent space at the origin, of dense or sparse rows.

    Rows lie in that tangent space already, so the map is the same in every geometry.
    """

    def __init__(self, in_features: int, out_features: int, *, bias: bool = True) -> None:
        super().__init__()
        shape = check_count("in_features", in_features), check_count("out_features", out_features)
        # It starts as torch's Linear does, but has a row for each input, as a sparse product needs.
        reach = 1 / math.sqrt(in_features)
        self.weight = nn.Parameter(torch.empty(shape).uniform_(-reach, reach))
        self.bias = nn.Parameter(torch.empty(shape[1]).uniform_(-reach, reach)) if bias else None

    def forward(self, x: Tensor | Entries) -> Tensor:
        matrix = as_matrix(x)
        if matrix.shape[1] != len(self.weight):
            raise InputError(
                f"the layer takes {len(self.weight):,} features a node, not {matrix.shape[1]:,}"
            )
        product = matrix @ self.weight
        return product if self.bias is None else product + self.bias

    def extra_repr(self) -> str:
        return "{}, {}".format(*self.weight.shape)


class SpaceConv(nn.Module):
    """A map of a node's own row, plus the centroid of another map of its neighbours' rows.

    In flat space this is GraphSAGE's layer with the mean. It adds no loops and no activation.
    """

    def __init__(self, in_features: int, out_features: int, space: LearntSpace | SpaceLike) -> None:
        super().__init__()
        self.own = TangentLinear(in_features, out_features)
        self.neighbours = TangentLinear(in_features, out_features, bias=False)
        self.centroid = Centroid(space)

    def forward(
        self, x: Tensor | Entries, edge_index: Tensor | Entries, edge_weight: Tensor | None = None
    ) -> Tensor:
        matrix = as_matrix(x)
        rows: Tensor = self.own(matrix) + self.centroid(
            self.neighbours(matrix), edge_index, edge_weight
        )
        return rows
