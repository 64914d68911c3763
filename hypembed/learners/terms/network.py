"""Fitting a placer's network, so that a true parent takes the most of its shortlist's softmax."""

import numpy as np
from numpy.typing import NDArray

from hypembed.learners.terms.model import PlacerNetwork
from hypembed.support.arrays import Array

_UNITS = 64
_STEPS = 1500
_MOST_EPOCHS = 60
_BATCH = 64
_RATE = 0.01
_DECAY = 0.1


def fit_network(
    features: Array, usable: NDArray[np.bool_], true: NDArray[np.bool_], seed: int
) -> PlacerNetwork:
    """Each shortlist must hold a true parent."""
    import torch

    mean, spread = features[usable].mean(axis=0), features[usable].std(axis=0)
    spread[spread < 1e-3] = np.inf
    table = torch.from_numpy((features - mean) / spread)
    unusable, false = torch.from_numpy(~usable), torch.from_numpy(~true)
    generator = torch.Generator().manual_seed(seed)
    inner = torch.randn(len(mean), _UNITS, generator=generator) / len(mean) ** 0.5
    biases, outer = torch.zeros(_UNITS), torch.zeros(_UNITS)
    parts = [part.requires_grad_() for part in (inner, biases, outer)]
    optimizer = torch.optim.AdamW(parts, weight_decay=_DECAY)
    steps = min(_STEPS, _MOST_EPOCHS * (1 + len(table) // _BATCH))
    for step in range(steps):
        batch = torch.randint(len(table), (_BATCH,), generator=generator)
        merits = (table[batch] @ inner + biases).relu() @ outer
        log_shares = merits.masked_fill(unusable[batch], -torch.inf).log_softmax(dim=1)
        loss = -log_shares.masked_fill(false[batch], -torch.inf).logsumexp(dim=1).mean()
        optimizer.param_groups[0]["lr"] = _RATE * (1 - step / steps)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    slopes, offsets, weights = (part.detach().numpy() for part in parts)
    slopes = slopes / spread[:, None]
    return PlacerNetwork(slopes, offsets - mean @ slopes, weights)
