"""The networks of `hypembed.nn` as classifiers, under names such as hgcn/H8."""

from dataclasses import dataclass
from typing import Self

from torch import Tensor, nn

from hypembed.geometry import Space
from hypembed.geometry.notation import popularity_suffix, split_notation
from hypembed.gnn.models import check_adjacency
from hypembed.nn import ClassHead, SpaceNetwork
from hypembed.nn.networks import KINDS
from hypembed.support.errors import check_choice, check_count

_MOST_HIDDEN = 2048


class SpaceClassifier(nn.Module):
    """A `network` and its `head`, called as the paper's models are: on `NodeData.tensors`."""

    def __init__(self, network: SpaceNetwork, classes: int) -> None:
        super().__init__()
        self.network, self.head = network, ClassHead(network, classes)

    def forward(self, features: Tensor, adjacency: Tensor) -> Tensor:
        check_adjacency(adjacency, len(features))
        scores: Tensor = self.head(self.network(features, *plain_edges(adjacency)))
        return scores


@dataclass(frozen=True)
class SpaceModel:
    """Makes a `SpaceClassifier` from the numbers of features and classes."""

    name: str
    kind: str
    space: Space
    hidden: int

    @classmethod
    def parse(cls, text: str, hidden: int) -> Self:
        kind, _, written = (part.strip() for part in text.partition("/"))
        kind, space = check_choice("kind of network", kind.lower(), KINDS), Space(written)
        factors, limit = split_notation(written)
        name = f"{kind}/{'x'.join(factors)}{popularity_suffix(limit)}"
        return cls(name, kind, space, check_count("hidden", hidden, most=_MOST_HIDDEN))

    def __call__(self, features: int, classes: int) -> SpaceClassifier:
        network = SpaceNetwork(self.kind, features, self.space, hidden=self.hidden)
        return SpaceClassifier(network, classes)


def plain_edges(adjacency: Tensor) -> tuple[Tensor, Tensor]:
    """The index and weights that a normalised adjacency came from, in both orders and loopless."""
    listed = adjacency.to_sparse_coo().coalesce()
    index, values = listed.indices(), listed.values()
    loops = index[0] == index[1]
    # Each loop had weight 1, so the diagonal holds the squares of the normalising factors.
    factors, ends = values[loops].sqrt(), index[:, ~loops]
    return ends, values[~loops] / factors[ends[0]] / factors[ends[1]]
