"""Pairs of nodes with their shortest paths, for the distortion loss."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

from hypembed.graphs import Graph
from hypembed.support.arrays import Floats, Integers

_LENGTHS_KEPT = 2**25
_LENGTHS_A_SEARCH = 2**20
_LEAST_SOURCES = 16
# Renewing sources is kept to a small part of the work: one search for so many pairs an edge.
_PAIRS_AN_EDGE = 4


def typical_path(graph: Graph) -> float:
    """About the mean shortest path, in mean edges, from a few evenly spaced nodes."""
    graph = graph.undirected()
    joined = np.flatnonzero(graph.degrees)
    sources = joined[:: -(-len(joined) // _LEAST_SOURCES)]
    lengths = csgraph.dijkstra(_in_mean_edges(graph), indices=sources)
    return float(lengths[np.isfinite(lengths) & (lengths > 0)].mean())


def _in_mean_edges(graph: Graph) -> "sparse.csr_array[np.float64]":
    return graph.adjacency(None if graph.lengths is None else graph.lengths / graph.lengths.mean())


class PathSampler:
    """Draws a uniform node that has an edge, and uniform other nodes of its component.

    Lengths are in units of the mean edge. They are kept for a bounded pool of sources: all nodes
    of a small graph, and on a large one a sample that is renewed as pairs are drawn.
    """

    def __init__(self, graph: Graph, generator: np.random.Generator) -> None:
        graph, self._generator = graph.undirected(), generator
        self._adjacency, self._joined = _in_mean_edges(graph), np.flatnonzero(graph.degrees)
        labels = csgraph.connected_components(self._adjacency, directed=False)[1]
        # With the nodes sorted by component, each component is a range of places.
        self._members = np.argsort(labels, kind="stable")
        self._places = np.argsort(self._members)
        self._sizes = np.bincount(labels)[labels]
        self._starts = np.searchsorted(labels[self._members], labels)

        size = min(len(self._joined), max(_LEAST_SOURCES, _LENGTHS_KEPT // graph.node_count))
        self._sources = generator.choice(self._joined, size, replace=False)
        self._lengths = np.empty((size, graph.node_count), dtype=np.float32)
        self._search(np.arange(size))
        self.longest = float(self._lengths.max(where=np.isfinite(self._lengths), initial=0))

    def draw(self, count: int, pairs: int) -> tuple[Integers, Floats]:
        """`count` tuples of `pairs` pairs with one head, and the length of each pair's path."""
        self._renew(count * pairs)
        chosen = self._generator.integers(len(self._sources), size=(count, 1))
        heads = self._sources[chosen]
        offsets = self._generator.random((count, pairs)) * (self._sizes[heads] - 1)
        places = self._starts[heads] + offsets.astype(np.int64)
        tails = self._members[places + (places >= self._places[heads])]
        sample = np.empty((count, pairs, 2), dtype=np.int32)
        sample[..., 0], sample[..., 1] = heads, tails
        return sample, self._lengths[chosen, tails].astype(np.float64)

    def state(self) -> dict[str, NDArray[Any]]:
        """The sources and the random stream. The lengths are far larger, and follow from them."""
        stream = self._generator.bit_generator.state
        counters = (
            *divmod(stream["state"]["state"], 2**64),
            *divmod(stream["state"]["inc"], 2**64),
        )
        words = np.array([*counters, stream["has_uint32"], stream["uinteger"]], dtype=np.uint64)
        return {"path_sources": self._sources, "path_stream": words}

    def restore(self, state: dict[str, NDArray[Any]]) -> None:
        high, low, step_high, step_low, has_spare, spare = state["path_stream"].tolist()
        self._generator.bit_generator.state = {
            "bit_generator": "PCG64",
            "state": {"state": high << 64 | low, "inc": step_high << 64 | step_low},
            "has_uint32": has_spare,
            "uinteger": spare,
        }
        changed = np.flatnonzero(state["path_sources"] != self._sources)
        self._sources = state["path_sources"]
        self._search(changed)

    def _renew(self, pairs_drawn: int) -> None:
        size = len(self._sources)
        if size < len(self._joined):
            expected = pairs_drawn / (_PAIRS_AN_EDGE * self._adjacency.nnz)
            renewed = self._generator.permutation(size)[: self._generator.poisson(expected)]
            self._sources[renewed] = self._generator.choice(self._joined, len(renewed))
            self._search(renewed)

    def _search(self, slots: Integers) -> None:
        together = max(1, _LENGTHS_A_SEARCH // self._lengths.shape[1])
        for start in range(0, len(slots), together):
            block = slots[start : start + together]
            self._lengths[block] = csgraph.dijkstra(self._adjacency, indices=self._sources[block])
