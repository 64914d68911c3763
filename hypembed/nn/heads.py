"""From a network's rows to the logits of links and of classes."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from hypembed.geometry import SpaceLike
from hypembed.geometry.popularity import less_popularity
from hypembed.nn.learnt_space import LearntSpace, as_learnt
from hypembed.nn.networks import SpaceNetwork
from hypembed.support.errors import check_count


class _Head(nn.Module):
    geometry: LearntSpace

    def __init__(self, source: SpaceNetwork | LearntSpace | SpaceLike) -> None:
        super().__init__()
        if isinstance(source, SpaceNetwork):
            # The curvature stays the network's alone, or an optimiser that is given the parameters
            # of both would step it twice.
            object.__setattr__(self, "geometry", source.geometry)
        else:
            self.geometry = as_learnt(source)


class LinkHead(_Head):
    """The logit of a link: a learnt offset, less a learnt multiple of the space's score.

    Args:
        network_or_space: A network, whose curvature it follows, or a space.
        directed: Only the tail's popularity counts, and not both ends'.
    """

    def __init__(
        self, network_or_space: SpaceNetwork | LearntSpace | SpaceLike, directed: bool = False
    ) -> None:
        super().__init__(network_or_space)
        self.directed = directed
        self.log_scale = nn.Parameter(torch.zeros(()))
        self.offset = nn.Parameter(torch.zeros(()))

    def forward(self, rows: Tensor, heads: Tensor, tails: Tensor) -> Tensor:
        """`heads` and `tails` are positions in `rows`, and broadcast against each other."""
        return self.offset - self.log_scale.exp() * self.score(rows, heads, tails)

    def score(self, rows: Tensor, heads: Tensor, tails: Tensor) -> Tensor:
        """What an `Embedding` of these rows ranks by. Lower is likelier."""
        first, second = functional.embedding(heads, rows), functional.embedding(tails, rows)
        scores = self.geometry.measure(first, second)
        if self.geometry.start.has_popularity:
            ends = map(self.geometry.popularity_in, (first, second))
            scores = less_popularity(scores, *ends, directed=self.directed)
        return scores


class ClassHead(_Head):
    """The logit of a class: its bias, less the distance to its learnt point.

    A node's popularity would bring it closer to all classes alike, so it plays no part.
    """

    def __init__(
        self, network_or_space: SpaceNetwork | LearntSpace | SpaceLike, classes: int
    ) -> None:
        super().__init__(network_or_space)
        classes, width = check_count("classes", classes, least=2), self.geometry.start.dimension
        self.class_rows = nn.Parameter(torch.randn(classes, width) / math.sqrt(width))
        self.bias = nn.Parameter(torch.zeros(classes))

    def forward(self, rows: Tensor) -> Tensor:
        return self.bias - self.geometry.measure(rows[..., None, :], self.class_rows)
