"""Networks that give each node a point in a space, from its features and its neighbours."""

from itertools import pairwise

from torch import Tensor, nn

from hypembed.geometry import Space, SpaceLike
from hypembed.nn.layers import SpaceConv, TangentLinear
from hypembed.nn.learnt_space import LearntSpace
from hypembed.nn.sparse import Entries, as_matrix, dropped, neighbour_shares
from hypembed.support.arrays import Floats
from hypembed.support.errors import InputError, check_choice, check_count, check_finite

KINDS = ("mlp", "gcn", "hgcn")
_MOST_LAYERS = 1000


class SpaceNetwork(nn.Module):
    """Hidden layers with a ReLU after each, and a linear map to a row of the space.

    Args:
        kind: "mlp" sees features only. "gcn" also sees the mean of a node's neighbours, and
            "hgcn" their centroid in the space's geometry. In flat space those two are equal.
        in_features: The number of features of a node.
        space: Any space, such as "H16", "H8xS8" or "E15+pop". Its radius holds no row back.
        hidden: The width of each hidden layer.
        layers: The number of hidden layers, which is how many hops a node sees.
        dropout: The share of each hidden layer's inputs that training drops.
        learn_curvature: Learn a curvature for each curved factor, starting from the space's own.
    """

    def __init__(
        self,
        kind: str,
        in_features: int,
        space: SpaceLike,
        *,
        hidden: int = 64,
        layers: int = 2,
        dropout: float = 0.0,
        learn_curvature: bool = True,
    ) -> None:
        super().__init__()
        self.kind = check_choice("kind", kind, KINDS)
        self.dropout = check_finite("dropout", dropout)
        if not 0 <= self.dropout < 1:
            raise InputError(f"`dropout` must be at least 0 and below 1, not {dropout:g}")
        self.geometry = LearntSpace(space, learn_curvature=learn_curvature)
        hidden = check_count("hidden", hidden)
        widths = [in_features, *[hidden] * check_count("layers", layers, most=_MOST_LAYERS)]
        inside = self.geometry if kind == "hgcn" else LearntSpace(f"E{hidden}")
        self.layers = nn.ModuleList(
            TangentLinear(*shape) if kind == "mlp" else SpaceConv(*shape, inside)
            for shape in pairwise(widths)
        )
        self.last = TangentLinear(hidden, self.geometry.start.dimension)

    @property
    def space(self) -> Space:
        """The space, with the curvature that has been learnt."""
        return self.geometry.space

    def forward(
        self,
        features: Tensor | Entries,
        edge_index: Tensor | None = None,
        edge_weight: Tensor | None = None,
    ) -> Tensor:
        """A row for each node, as the heads take it: a tangent vector, and then any popularity.

        Args:
            features: A dense or sparse matrix with a row for each node.
            edge_index: Senders above receivers, with an undirected edge in both orders. Or a sparse
                adjacency, with a row for each receiver. An "mlp" ignores it.
            edge_weight: Each edge's weight in its receiver's centroid.
        """
        signal, edges = as_matrix(features), []
        if self.kind != "mlp":
            if edge_index is None:
                raise InputError(f"{self.kind} needs `edge_index`: only mlp does without edges")
            edges.append(neighbour_shares(edge_index, edge_weight, signal.shape[0]))
        for layer in self.layers:
            if self.training and self.dropout:
                signal = dropped(signal, self.dropout)
            signal = layer(signal, *edges).relu()
        rows: Tensor = self.last(signal)
        return rows

    def to_points(self, rows: Tensor) -> tuple[Floats, Floats | None]:
        """The float64 ambient points of rows and their popularity, as `Embedding` takes them."""
        return self.geometry.to_points(rows)
