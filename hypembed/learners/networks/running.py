"""A network as torch modules, and its pass over a graph. Importing this loads torch."""

from typing import NamedTuple, Self, cast

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from hypembed.graphs import Graph
from hypembed.learners.networks.design import Network, Placed
from hypembed.learners.networks.features import Floats32
from hypembed.nn import ClassHead, LearntSpace, LinkHead, SpaceNetwork
from hypembed.support.devices import checked_device, seeded
from hypembed.support.errors import InputError

# The distance at which a link is at first as likely as not. From 0, training would pull linked
# nodes onto one point before the offset has grown.
_FIRST_OFFSET = 4.0


class Messages(NamedTuple):
    """Edges, each listed once, along which messages pass both ways, even if they are directed."""

    ends: Tensor
    strengths: Tensor | None

    @classmethod
    def of(cls, graph: Graph, device: torch.device) -> Self:
        heads, tails, values = graph.edge_rows()
        ends = torch.as_tensor(np.stack([heads, tails]), device=device).long()
        return cls(ends, None if graph.strengths is None else torch.tensor(values, device=device))

    def only(self, kept: Tensor) -> Self:
        strengths = None if self.strengths is None else self.strengths[kept]
        return self._replace(ends=self.ends[:, kept], strengths=strengths)

    @property
    def edge_index(self) -> Tensor:
        return torch.cat([self.ends, self.ends.flip(0)], dim=1)

    @property
    def edge_weight(self) -> Tensor | None:
        return None if self.strengths is None else self.strengths.repeat(2)

    def log_degrees(self, nodes: int, directed: bool) -> Tensor:
        """A mean of the neighbours cannot count them. Directed edges count in and out apart."""
        groups = self.ends if directed else self.ends.reshape(1, -1)
        counts = [torch.bincount(group, minlength=nodes) for group in groups]
        return torch.stack(counts, dim=1).float().log1p()


class Modules(torch.nn.Module):
    """The body that gives each node a row, and the head that gives logits of links or classes."""

    def __init__(self, network: Network, dropout: float = 0.0) -> None:
        super().__init__()
        self.network, self.dropout, design = network, dropout, network.design
        width = len(network.feature_map.centre) + design.uses_edges * (1 + network.directed)
        if design.factory is None:
            self.body = SpaceNetwork(
                design.kind,
                width,
                design.space,
                dropout=dropout,
                learn_curvature=design.learn_curvature,
            )
            self.geometry = self.body.geometry
        else:
            self.body = design.factory(width, design.space.dimension)
            if not isinstance(self.body, torch.nn.Module):
                raise InputError(f"the factory must make a torch module, not {self.body!r}")
            self.geometry = LearntSpace(design.space, learn_curvature=design.learn_curvature)
        self.head: ClassHead | LinkHead
        if network.class_names:
            self.head = ClassHead(self.geometry, len(network.class_names))
        else:
            self.head = LinkHead(self.geometry, network.directed)
            torch.nn.init.constant_(self.head.offset, _FIRST_OFFSET * design.space.has_distance)

    def rows(self, inputs: Tensor, messages: Messages) -> Tensor:
        design = self.network.design
        if design.uses_edges:
            degrees = messages.log_degrees(len(inputs), self.network.directed)
            inputs = torch.cat([inputs, degrees], dim=1)
        else:
            messages = Messages(messages.ends[:, :0], None)
        if design.factory is None:
            return cast(Tensor, self.body(inputs, messages.edge_index, messages.edge_weight))
        inputs = functional.dropout(inputs, self.dropout, self.training)
        rows: Tensor = self.body(inputs, messages.edge_index)
        if getattr(rows, "shape", None) != (shape := (len(inputs), design.space.dimension)):
            raise InputError(f"in {design.space}, the module must return a tensor of shape {shape}")
        return rows

    @torch.no_grad()
    def place(self, inputs: Tensor, messages: Messages) -> Placed:
        """The nodes' points, with a copy of the present weights."""
        self.eval()
        rows, space = self.rows(inputs, messages), self.geometry.space
        points, popularity = self.geometry.to_points(rows)
        if popularity is not None and space.popularity_limit is not None:
            popularity = popularity.clip(-space.popularity_limit, space.popularity_limit)
        probabilities = None
        if self.network.class_names:
            probabilities = self.head(rows).double().softmax(dim=1).cpu().numpy()
        weights = {name: one.cpu().numpy().copy() for name, one in self.state_dict().items()}
        network = self.network._replace(weights=weights)
        return Placed(network, space, points, popularity, probabilities)


def run(network: Network, inputs: Floats32, edges: Graph, device_name: str) -> Placed:
    """Place the nodes by a network that has been trained."""
    device = checked_device(device_name)
    # Making the modules draws weights, which must not disturb the caller's own draws.
    with seeded(np.random.default_rng(0), device):
        modules = Modules(network)
    try:
        modules.load_state_dict({name: torch.tensor(one) for name, one in network.weights.items()})
    except RuntimeError:
        raise InputError("the model's weights do not fit its network: train it again") from None
    given = torch.as_tensor(inputs, device=device)
    return modules.to(device).place(given, Messages.of(edges, device))
