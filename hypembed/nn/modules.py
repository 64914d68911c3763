"""Embedding tables for users' own torch models."""

from collections.abc import Iterable
from typing import Any, Self

import torch
from torch import Tensor
from torch.nn import functional

from hypembed.geometry import Radius, Space, SpaceLike
from hypembed.geometry.manifolds import geoopt
from hypembed.geometry.popularity import less_popularity
from hypembed.geometry.space import small_cloud
from hypembed.models.embedding import Embedding
from hypembed.support.errors import check_count
from hypembed.support.names import Name


class SpaceEmbedding(torch.nn.Module):
    """A table of trainable points in any space, like `torch.nn.Embedding`.

    `weights` holds a float64 `geoopt.ManifoldParameter` for each factor, so geoopt's optimisers
    train it. Distances are hypembed's own: they stay accurate for near neighbours far from the
    origin, and have zero gradient at equal points. Call `confine_` after an optimiser's step to
    enforce the radius. In a space with `+pop`, `popularity` is one more parameter, with a row for
    each point, and training should go through `score`. Otherwise it is None.

    Args:
        count: The number of points. They start near the origin, drawn by torch's generator.
        space: The space, such as "H5", "H2xS3" or "E4+pop".
        radius: The radius, for all factors or for each.
        sparse: Give sparse gradients, for geoopt's sparse optimisers.
        directed: `score` takes off the tail's popularity alone, and not both ends'.
        squared: `score` starts from the squared distance.
    """

    def __init__(
        self,
        count: int,
        space: SpaceLike,
        *,
        radius: Radius | None = None,
        sparse: bool = False,
        directed: bool = False,
        squared: bool = False,
    ) -> None:
        super().__init__()
        self.space, self.sparse = Space(space, radius), sparse
        self.directed, self.squared = directed, squared
        self.space.check_accurate()
        shape = (check_count("count", count), self.space.geometry.dimension)
        normals = torch.randn(shape, dtype=torch.float64, device="cpu")
        points = small_cloud(self.space, normals.numpy())
        # As submodules, the manifolds move between devices with their parameters.
        self.manifolds = torch.nn.ModuleList(one.manifold() for one in self.space.factors)
        self.weights = torch.nn.ParameterList(
            geoopt.ManifoldParameter(torch.tensor(points[:, columns]), manifold=manifold)
            for (_, columns), manifold in zip(self.space.columns(), self.manifolds, strict=True)
        )
        zeros = torch.nn.Parameter(torch.zeros((count, 1), dtype=torch.float64, device="cpu"))
        self.popularity = zeros if self.space.has_popularity else None

    @classmethod
    def from_embedding(cls, embedding: Embedding, *, sparse: bool = False) -> Self:
        """A table that starts at a trained embedding's points, in the order of its names."""
        module = cls(len(embedding), embedding.space, sparse=sparse)
        module._assign(torch.tensor(embedding.points))
        if (popular := embedding.popular) is not None:
            module.directed, module.squared = popular.directed, popular.squared
            module.popularity = torch.nn.Parameter(torch.tensor(popular.values[:, None]))
        return module

    def to_embedding(self, names: Iterable[Name]) -> Embedding:
        """The current points under these names, to evaluate, query or save."""
        points, learnt = self.points.detach().cpu().numpy(), self.popularity
        popularity = None if learnt is None else learnt.detach().cpu().numpy()[:, 0]
        rule: dict[str, Any] = {"directed": self.directed, "squared": self.squared}
        return Embedding(names, points, self.space, popularity=popularity, **rule)

    @property
    def points(self) -> Tensor:
        """All points in ambient coordinates, factors side by side."""
        return torch.cat(list(self.weights), dim=-1)

    def forward(self, rows: Tensor) -> Tensor:
        """The points at these rows."""
        parts = [functional.embedding(rows, weight, sparse=self.sparse) for weight in self.weights]
        return torch.cat(parts, dim=-1)

    def dissimilarity(self, heads: Tensor, tails: Tensor, *, squared: bool = False) -> Tensor:
        """The distance between rows, which broadcast, or minus their inner product."""
        values: Tensor = self.space.dissimilarity(self(heads), self(tails), squared=squared)
        return values

    def score(self, heads: Tensor, tails: Tensor) -> Tensor:
        """What ranks pairs of rows: their dissimilarity, less any popularity. Lower is likelier."""
        values = self.dissimilarity(heads, tails, squared=self.squared)
        if self.popularity is None:
            return values
        ends = (
            functional.embedding(rows, self.popularity, sparse=self.sparse)[..., 0]
            for rows in (heads, tails)
        )
        scores: Tensor = less_popularity(values, *ends, directed=self.directed)
        return scores

    def confine_(self) -> Self:
        """Draw points back to within the radius, and popularity to within its limit, in place."""
        space = self.space
        with torch.no_grad():
            self._assign(space.from_chart(space.confine(space.to_chart(self.points))))
            if self.popularity is not None and space.popularity_limit is not None:
                self.popularity.clamp_(-space.popularity_limit, space.popularity_limit)
        return self

    def extra_repr(self) -> str:
        return f"{len(self.weights[0])}, {self.space}"

    def _assign(self, points: Tensor) -> None:
        with torch.no_grad():
            for weight, (_, columns) in zip(self.weights, self.space.columns(), strict=True):
                weight.copy_(points[:, columns])
