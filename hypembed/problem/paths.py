"""Pairs of nodes with their shortest paths, for the distortion loss."""

import math

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from hypembed.geometry import Space
from hypembed.graphs import Graph
from hypembed.graphs.statistics import distances_from, is_distance_matrix
from hypembed.problem.laws import Law
from hypembed.problem.pairs import PairLaw
from hypembed.problem.tables import PathPool, Sample, Sampler
from hypembed.support.arrays import Floats, Integers, State, spans
from hypembed.support.errors import InputError, warn

_LENGTHS_KEPT = 2**25
_LENGTHS_PER_SEARCH = 2**20
_PAIRS_PER_DRAW = 1_000_000
_LEAST_SOURCES = 16
# One source is renewed for every 4 x (number of edges) pairs drawn, so searches stay cheap.
_PAIRS_PER_EDGE = 4
# In mean edges. The loss divides by a squared length, which is kept in float32.
_SHORTEST_EDGE = 1e-18
# About the mean path of a small network, in edges. Curvatures near 1 then matter as they do there.
_MEAN_EDGE_LENGTH = 4.0
# A pair's step is the rate over its length, so a short pair would throw its points about. A table's
# entries are held above a floor, in mean entries, which sinks with the rate until none is below it.
# A squared length's slope grows with the error too, and needs a higher floor.
_FIRST_FLOORS = {1: 0.07, 2: 0.28}
_MOST_HALVINGS = 20
_SINKING = (0.5, 0.9)


class PathLaw(Law):
    """Uniform pairs of nodes that a path joins. A score is divided by the path's length."""

    name = "uniform"
    has_labels = False
    keeps_head = avoids_edges = True
    # There are far more pairs to match than a graph has edges, and they come in small tuples.
    default_negatives = 7
    default_positives = 20_000_000

    def check(self, graph: Graph, *, sampled: bool) -> None:
        if sampled:
            raise InputError("the distortion loss draws uniform pairs afresh: drop samples")
        if graph.strengths is not None:
            warn(
                "these weights are strengths, so the distortion loss takes each edge to have "
                'length 1: read them with `weights="length"` to use them, or `weights="ignore"`'
            )

    def positive(self, graph: Graph) -> PairLaw:
        raise InputError(
            "the distortion loss has no positive or negative pairs, so no law, risk, bound or "
            "certificate of them: choose another loss, or measure the distortion with evaluate"
        )

    negative = positive

    def typical_length(self, graph: Graph) -> float:
        """About the mean length that a pair is matched to, from a few evenly spaced nodes."""
        graph = graph.undirected()
        joined = np.flatnonzero(graph.degrees)
        sources = joined[:: -(-len(joined) // _LEAST_SOURCES)]
        lengths = distances_from(_in_mean_edges(graph), sources)
        return float(lengths[np.isfinite(lengths) & (lengths > 0)].mean())

    def sampler(
        self,
        graph: Graph,
        space: Space,
        squared: bool,
        fixed: Integers | None,
        generator: np.random.Generator,
    ) -> Sampler:
        sampler = PathSampler(graph, 1 + self.negatives, 1 + squared, generator)
        _check_room(space, sampler.longest)
        return sampler


class EdgeLengthLaw(PathLaw):
    """Only the joined pairs, each with its own length: a table of distances with gaps."""

    name = "edges"

    def typical_length(self, graph: Graph) -> float:
        return _MEAN_EDGE_LENGTH

    def sampler(
        self,
        graph: Graph,
        space: Space,
        squared: bool,
        fixed: Integers | None,
        generator: np.random.Generator,
    ) -> Sampler:
        if is_distance_matrix(graph):
            # With no gap these are all the pairs, and the model keeps the matrix's unit.
            return super().sampler(graph, space, squared, fixed, generator)
        graph = graph.undirected()
        given = np.ones(len(graph.tails)) if graph.lengths is None else graph.lengths
        lengths = given / given.mean()
        _check_room(space, _MEAN_EDGE_LENGTH * lengths.max())
        edges = _edges_in_tuples(graph, 1 + self.negatives, generator)
        pairs = np.stack([graph.heads[edges], graph.tails[edges]], axis=-1).astype(np.int32)
        return _EdgeLengthSampler(pairs, lengths[edges], 1 + squared)


def _zoom(shortest: float, floor: float, progress: float) -> float:
    """The floor as a share of the first one. It halves at even intervals."""
    halvings = math.log2(floor / max(shortest, floor / 2**_MOST_HALVINGS))
    return 0.5 ** math.ceil(np.interp(progress, _SINKING, (0, max(halvings, 0))))


class _EdgeLengthSampler(Sampler):
    """Fixed tuples of pairs, whose `lengths` are in mean edges."""

    def __init__(self, pairs: Integers, lengths: Floats, power: int) -> None:
        self._tuples, self._lengths, self._power = pairs, lengths, power
        self._shortest, self._zoom = float(lengths.min()), 0.0
        # The default rate is four times a full matrix's, in this unit.
        self._floor = 2 * _FIRST_FLOORS[power]
        self.zoom(0)

    def zoom(self, progress: float) -> float:
        if (zoom := _zoom(self._shortest, self._floor, progress)) != self._zoom:
            lengths = _MEAN_EDGE_LENGTH * np.maximum(self._lengths, zoom * self._floor)
            self._zoom, self._fixed = zoom, Sample(self._tuples, 1 / lengths**self._power)
        return zoom


def _edges_in_tuples(graph: Graph, size: int, generator: np.random.Generator) -> Integers:
    """Each node's edges, shuffled and cut into rows of `size`. Its last row wraps round."""
    shuffled = np.lexsort((generator.random(len(graph.heads)), graph.heads))
    degrees = np.diff(graph.offsets)
    slots = -(-degrees // size) * size
    heads = np.repeat(np.arange(graph.node_count), slots)
    places = np.arange(len(heads)) - (np.cumsum(slots) - slots)[heads]
    edges: Integers = shuffled[graph.offsets[heads] + places % degrees[heads]]
    return edges.reshape(-1, size)


def _check_room(space: Space, longest_path: float) -> None:
    diameter = 2 * math.hypot(*(factor.radius for factor in space.factors))
    if longest_path > diameter and all(factor.has_rim for factor in space.factors):
        warn(
            f"the graph has paths of length {longest_path:.3g}, but the ball in {space} is only "
            f"{diameter:.3g} across: raise the scale, as in H2@10, or the radius"
        )


def most_sources(nodes: int) -> int:
    """How many nodes' paths are kept at a time."""
    return min(nodes, max(_LEAST_SOURCES, _LENGTHS_KEPT // nodes))


def _in_mean_edges(graph: Graph) -> "sparse.csr_array[np.float64]":
    if graph.lengths is None:
        return graph.adjacency()
    lengths = graph.lengths / graph.lengths.mean()
    if lengths.min() < _SHORTEST_EDGE and not is_distance_matrix(graph):
        raise InputError(
            f"the lengths run from {graph.lengths.min():g} to {graph.lengths.max():g}, too wide a "
            'range for the distortion loss: raise the shortest ones, or pass `weights="ignore"`'
        )
    return graph.adjacency(lengths)


class PathSampler(Sampler):
    """Draws a uniform node that has an edge, and uniform other nodes of its component.

    Lengths are in units of the mean edge. They are kept for a bounded pool of sources: all nodes
    of a small graph, and on a large one a sample that is renewed as pairs are drawn.
    """

    def __init__(
        self, graph: Graph, pairs: int, power: int, generator: np.random.Generator
    ) -> None:
        graph = graph.undirected()
        self._pairs, self._generator = pairs, generator
        self.most_tuples = _PAIRS_PER_DRAW // pairs
        self._adjacency, self._joined = _in_mean_edges(graph), np.flatnonzero(graph.degrees)
        # A search goes over every edge, but in a distance matrix it only copies a row.
        self._search_work = graph.node_count if is_distance_matrix(graph) else len(graph.tails)
        self._floor, self._zoom = _FIRST_FLOORS[power] if is_distance_matrix(graph) else 0, 1.0
        self._shortest = float(self._adjacency.data.min())
        size = min(len(self._joined), most_sources(graph.node_count))
        self._sources = generator.choice(self._joined, size, replace=False)
        self._lengths = np.empty((size, graph.node_count), dtype=np.float32)
        self._pool = PathPool(self._sources, self._lengths, *self._components(), power)
        self._search(np.arange(size))
        self.longest = float(self._lengths.max(where=np.isfinite(self._lengths), initial=0))

    def zoom(self, progress: float) -> float:
        if self._floor and (zoom := _zoom(self._shortest, self._floor, progress)) != self._zoom:
            # A device copies a pool again when it is another object.
            self._zoom, self._pool = zoom, self._pool._replace()
            self._search(np.arange(len(self._sources)))
        return self._zoom

    def draw(self, tuples: int) -> Sample:
        pool, shape = self.supply_device(tuples), (tuples, self._pairs)
        chosen = self._generator.integers(len(pool.sources), size=(tuples, 1))
        heads, tails, multipliers = pool.pairs(chosen, self._generator.random(shape))
        sample = np.empty((*shape, 2), dtype=np.int32)
        sample[..., 0], sample[..., 1] = heads, tails
        return Sample(sample, multipliers)

    def supply_device(self, tuples: int) -> PathPool:
        self._renew(tuples * self._pairs)
        return self._pool

    def state(self) -> State:
        """The sources and the random stream. The lengths are far larger, and follow from them."""
        stream = self._generator.bit_generator.state
        counters = (
            *divmod(stream["state"]["state"], 2**64),
            *divmod(stream["state"]["inc"], 2**64),
        )
        words = np.array([*counters, stream["has_uint32"], stream["uinteger"]], dtype=np.uint64)
        return {"path_sources": self._sources, "path_stream": words}

    def restore(self, state: State) -> None:
        high, low, step_high, step_low, has_spare, spare = state["path_stream"].tolist()
        self._generator.bit_generator.state = {
            "bit_generator": "PCG64",
            "state": {"state": high << 64 | low, "inc": step_high << 64 | step_low},
            "has_uint32": has_spare,
            "uinteger": spare,
        }
        changed = np.flatnonzero(state["path_sources"] != self._sources)
        self._sources[:] = state["path_sources"]
        self._search(changed)

    def _components(self) -> tuple[Integers, Integers]:
        """The `members` and `places` of a `PathPool`."""
        labels = csgraph.connected_components(self._adjacency, directed=False)[1]
        members = np.argsort(labels, kind="stable")
        starts = np.searchsorted(labels[members], labels)
        stops = starts + np.bincount(labels)[labels]
        return members, np.stack([starts, np.argsort(members), stops], axis=1)

    def _renew(self, pairs_drawn: int) -> None:
        size = len(self._sources)
        if size < len(self._joined):
            expected = pairs_drawn / (_PAIRS_PER_EDGE * self._search_work)
            renewed = self._generator.permutation(size)[: self._generator.poisson(expected)]
            self._sources[renewed] = self._generator.choice(self._joined, len(renewed))
            self._search(renewed)

    def _search(self, slots: Integers) -> None:
        for span in spans(len(slots), _LENGTHS_PER_SEARCH // self._lengths.shape[1]):
            block = slots[span]
            lengths = distances_from(self._adjacency, self._sources[block])
            self._lengths[block] = lengths.clip(min=self._zoom * self._floor)
