"""What one step of training minimises: the loss on some links, or on the classes that are shown."""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from hypembed.graphs.candidates import CandidateLinks
from hypembed.learners.networks.running import Messages, Modules
from hypembed.support.arrays import Integers

StepLoss: TypeAlias = Callable[[], Tensor]

_SCORED_SHARE = 0.25
_MOST_SCORED = 50_000
_NEGATIVES = 5


def link_loss(
    modules: Modules, inputs: Tensor, candidates: CandidateLinks, generator: np.random.Generator
) -> StepLoss:
    """The logistic loss of some edges, and of other pairs from their heads.

    The scored edges pass no message, or the network would learn to read the answer off its input.
    """
    graph, device = candidates.edges, inputs.device
    heads, tails, _ = graph.edge_rows()
    messages = Messages.of(graph, device)
    count = min(math.ceil(_SCORED_SHARE * len(heads)), _MOST_SCORED)
    partners = _Partners(graph.node_count, graph.names.sides)

    def loss() -> Tensor:
        order = generator.permutation(len(heads))
        scored, passing = order[:count], np.sort(order[count:])
        turned = (generator.random(count) < 0.5) & (not graph.directed)
        starts = np.where(turned, tails[scored], heads[scored])[:, None]
        ends = np.where(turned, heads[scored], tails[scored])[:, None]
        others = partners.draw(starts, generator)
        is_negative = candidates.contains(*np.broadcast_arrays(starts, others))
        rows = modules.rows(inputs, messages.only(torch.as_tensor(passing, device=device)))
        pairs = (starts, np.hstack([ends, others]))
        logits = modules.head(rows, *(torch.as_tensor(one, device=device).long() for one in pairs))
        negatives = functional.softplus(logits[:, 1:]) * torch.as_tensor(is_negative, device=device)
        return functional.softplus(-logits[:, 0]).mean() + negatives.mean()

    return loss


class _Partners:
    """Draws nodes that a head could be joined to: any, or with two sides those of the other."""

    def __init__(self, node_count: int, sides: np.ndarray | None) -> None:
        self._node_count, self._sides = node_count, sides
        self._by_side = None if sides is None else np.argsort(sides, kind="stable")

    def draw(self, heads: Integers, generator: np.random.Generator) -> Integers:
        shape = (len(heads), _NEGATIVES)
        if self._sides is None or self._by_side is None:
            return generator.integers(self._node_count, size=shape)
        first = np.count_nonzero(~self._sides)
        on_second = self._sides[heads]
        low, high = np.where(on_second, 0, first), np.where(on_second, first, self._node_count)
        return self._by_side[generator.integers(low, high, shape)]


def class_loss(modules: Modules, inputs: Tensor, messages: Messages, classes: Integers) -> StepLoss:
    """The cross-entropy of the nodes whose class is shown."""
    shown = torch.as_tensor(np.flatnonzero(classes >= 0), device=inputs.device)
    targets = torch.as_tensor(classes[classes >= 0], device=inputs.device).long()

    def loss() -> Tensor:
        logits = modules.head(modules.rows(inputs, messages)[shown])
        return functional.cross_entropy(logits, targets)

    return loss
