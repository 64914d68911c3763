"""Measuring an embedding for the margin condition: s <= θ - 1 on edges, and s >= θ + 1 off them."""

import numpy as np

from hypembed.arrays import Floats, Integers
from hypembed.embedding import Embedding, Placement
from hypembed.evaluation.blocks import map_blocks
from hypembed.graphs import Graph
from hypembed.spaces import Space


def separation(model: Placement, graph: Graph) -> tuple[float, float]:
    """The greatest dissimilarity on an edge and the least off one, for a graph in model order."""

    def ends(block: Integers, dissimilarities: Floats) -> tuple[float, float]:
        edges = slice(graph.offsets[block[0]], graph.offsets[block[-1] + 1])
        joined = graph.heads[edges] - block[0], graph.tails[edges]
        longest = dissimilarities[joined].max(initial=-np.inf)
        dissimilarities[joined] = dissimilarities[block - block[0], block] = np.inf
        return longest, dissimilarities.min()

    rows = np.arange(graph.node_count)
    longest, shortest = np.array(list(map_blocks(ends, model, rows, "margin", None, None))).T
    return float(longest.max()), float(shortest.min())


def occupied(model: Placement) -> Space:
    """The model's space, with each radius set to just hold its points."""
    if not isinstance(model, Embedding):
        return model.space
    radii = model.space.radii(model.points).max(axis=0)
    return Space(model.space, np.maximum(radii, np.finfo(float).tiny).tolist())
