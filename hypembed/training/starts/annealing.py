"""Laying a graph out on a circle, a line or a plane, by simulated annealing.

It goes from coarse copies of the graph, where one move carries a whole community, to finer ones.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from hypembed.graphs import Graph
from hypembed.kernels.lanes import LANES
from hypembed.kernels.layout_search import (
    LONGEST_ODDS,
    Grids,
    Nodes,
    SearchArrays,
    group_nodes,
    sweep,
)
from hypembed.support.arrays import Floats, Integers
from hypembed.support.machine import stop_if_cancelled
from hypembed.support.progress import Advance, progress_bar
from hypembed.training.starts.spectral import spectral_layout

_FIRST_TEMPERATURE, _LAST_TEMPERATURE = 0.5, 0.04
_LEAST_HEAT = 0.01
# In units of the gap at which a node and one of median reach are as likely linked as not.
_STRIDE = 4.0
_LONGEST_STRIDE = 0.4
# The expected degrees in one layer of the grids differ by at most this factor.
_LAYER_RATIO = 3.0
_SCATTER_LENGTH = 1024
# A fraction of a second's work, so that the bar moves and Ctrl-C is heard.
_SIZE_PER_CALL = 1_000_000
Matrix: TypeAlias = "sparse.csr_array[np.float64]"

# A node with no edge counts as having this much of one.
_LEAST_MASS = 0.5
_FEWEST_NODES = 30
_HEAVIEST_SHARE = 0.05
# A level that keeps more of the nodes than this is not worth its sweeps.
_MOST_KEPT = 0.85
# Light nodes choose first, and masses that differ by less than this share may change places.
_SHUFFLE = 0.3


class Level(NamedTuple):
    """An undirected graph whose nodes stand for groups of the original's.

    Attributes:
        masses: The sum of the original degrees in each node.
        groups: For each node of the next finer level, its node here. None in the original.
    """

    edges: Matrix
    masses: Floats
    groups: Integers | None = None

    @property
    def size(self) -> int:
        return int(self.edges.nnz) + len(self.masses)


def finest_level(graph: Graph) -> Level:
    """An edge of less than the mean strength counts as that part of an edge."""
    graph = graph.undirected()
    weights = None
    if graph.strengths is not None and graph.edge_count:
        relative = graph.strengths / graph.strengths.max()
        weights = np.minimum(relative / relative.mean(), 1.0)
    edges = graph.adjacency(weights)
    return Level(edges, np.maximum(edges.sum(axis=1), _LEAST_MASS))


def coarsened(finest: Level, generator: np.random.Generator) -> list[Level]:
    """The levels from the finest to the coarsest."""
    levels = [finest]
    while (count := len(levels[-1].masses)) > _FEWEST_NODES:
        groups = _groups(levels[-1], generator)
        if groups.max() >= _MOST_KEPT * count:
            break
        members = sparse.csr_array((np.ones(count), (groups, np.arange(count))))
        edges = sparse.csr_array(members @ levels[-1].edges @ members.T)
        between = sparse.csr_array(edges - sparse.diags_array(edges.diagonal()))
        masses = np.bincount(groups, levels[-1].masses).astype(float)
        levels.append(Level(between, masses, groups))
    return levels


def sparse_rows(edges: Matrix) -> tuple[Integers, Integers, Floats]:
    """In the one set of types that the kernels are compiled for."""
    return edges.indptr.astype(np.int64), edges.indices.astype(np.int32), edges.data.astype(float)


def _groups(level: Level, generator: np.random.Generator) -> Integers:
    masses, leaders = level.masses.copy(), np.full(len(level.masses), -1)
    order = np.argsort(masses * (1 + _SHUFFLE * generator.random(len(masses))))
    group_nodes(*sparse_rows(level.edges), order, _HEAVIEST_SHARE * masses.sum(), masses, leaders)
    return np.unique(leaders, return_inverse=True)[1]


class Surface(NamedTuple):
    """What the nodes are laid out on.

    The circle holds their directions in hyperbolic space, where a hub can move inward to reach
    further. So there a node's reach follows its degree. On the line and the plane all reach alike.

    Attributes:
        side: The width that the nodes start in. The grids repeat past 1, and a flat layout needs
            room to spread.
    """

    dimension: int
    circular: bool
    side: float


CIRCLE = Surface(dimension=1, circular=True, side=1.0)
LINE = Surface(dimension=1, circular=False, side=0.5)
PLANE = Surface(dimension=2, circular=False, side=0.5)


def search_places(
    graph: Graph, surface: Surface, sweeps: int, seed: int, progress: bool | None
) -> Floats:
    """Each node's coordinates, after `sweeps` passes. Coarser levels get more passes."""
    generator = np.random.default_rng(seed)
    levels = coarsened(finest_level(graph), generator)
    places = _first_places(graph, levels, surface, generator)
    # A smaller level gets more sweeps, and yet takes less time.
    counts = [round(sweeps * math.sqrt(levels[0].size / level.size)) for level in levels]
    total = sum(count * level.size for count, level in zip(counts, levels, strict=True))
    degree = float(levels[0].masses.mean())
    with progress_bar("searching for a layout", total, progress) as advance:
        for level, count in zip(levels[::-1], counts[::-1], strict=True):
            nodes = _nodes(level, places, surface, degree)
            _anneal(nodes, count, generator, advance)
            places = _ungrouped(nodes.places[:, : surface.dimension], level, surface, generator)
    return places


def _first_places(
    graph: Graph, levels: list[Level], surface: Surface, generator: np.random.Generator
) -> Floats:
    """The coarsest nodes, spread evenly in the order of the spectral layout."""
    layout = spectral_layout(graph, surface.dimension + surface.circular, generator)
    places = _spread(_angles(layout) if surface.circular else layout, levels[0].masses)
    # Places on a circle are averaged as the points of a ring.
    sums = levels[0].masses[:, None] * (on_ring(places) if surface.circular else places)
    for level in levels[1:]:
        finer, sums = sums, np.zeros((len(level.masses), sums.shape[1]))
        np.add.at(sums, np.asarray(level.groups), finer)
    return _angles(sums) if surface.circular else surface.side * sums / levels[-1].masses[:, None]


def on_ring(places: Floats) -> Floats:
    """Places on the circle, as unit vectors."""
    return np.hstack([np.cos(2 * np.pi * places), np.sin(2 * np.pi * places)])


def _angles(vectors: Floats) -> Floats:
    places: Floats = np.arctan2(vectors[:, 1:], vectors[:, :1]) / (2 * np.pi) % 1
    return places


def _spread(places: Floats, masses: Floats) -> Floats:
    """The same order on each axis, from 0 to 1, with room for each node in step with its mass."""
    order, spread = np.argsort(places, axis=0), np.empty_like(places)
    np.put_along_axis(spread, order, np.cumsum(masses[order], axis=0) - masses[order] / 2, axis=0)
    return spread / float(masses.sum())


def _ungrouped(
    places: Floats, level: Level, surface: Surface, generator: np.random.Generator
) -> Floats:
    """The next finer level's places: each group's members, scattered over the room it is due."""
    if level.groups is None:
        return places
    if surface.circular:
        places = _spread(places, level.masses)
    widths = surface.side * (level.masses / level.masses.sum()) ** (1 / surface.dimension)
    scatter = generator.uniform(-0.5, 0.5, (len(level.groups), surface.dimension))
    finer: Floats = places[level.groups] + widths[level.groups, None] * scatter
    return finer


def _nodes(level: Level, places: Floats, surface: Surface, finest_degree: float) -> Nodes:
    edges, degrees = level.edges, level.masses
    if level.groups is not None and edges.nnz:
        # Merged edges are heavy. Taken as they are, they would link every group to every other.
        degree = min(edges.nnz / len(degrees), finest_degree)
        degrees = degrees * (degree / degrees.mean())
        edges = edges * (degrees.sum() / edges.sum())
    elif not surface.circular:
        degrees = np.full_like(degrees, degrees.mean())
    # With these reaches, nodes that are spread evenly expect those degrees. The chance of a link
    # adds up to π over a line, and to π²/2 over a plane.
    integral, planar = math.pi**surface.dimension / surface.dimension, surface.dimension == 2
    unit = math.sqrt(surface.side**surface.dimension / (integral * degrees.sum()))
    reaches = (degrees * unit) ** (1 / surface.dimension)
    return Nodes(
        *sparse_rows(edges),
        places=np.column_stack([places[:, 0], planar * places[:, -1], reaches]),
        strides=np.minimum(_STRIDE * reaches * np.median(reaches), _LONGEST_STRIDE),
        # A node's cost is a sum over its edges, so its ups and downs grow as their root.
        heats=np.maximum(sparse.linalg.norm(edges, axis=1), _LEAST_HEAT),
        wraps=float(surface.circular),
        planar=planar,
    )


def make_grids(nodes: Nodes) -> Grids:
    """Empty grids, with a few cells for each node."""
    reaches, dimension = nodes.places[:, 2], 1 + nodes.planar
    steps = np.floor(dimension * np.log(reaches / reaches.min()) / math.log(_LAYER_RATIO))
    _, layers, counts = np.unique(steps, return_inverse=True, return_counts=True)
    columns: Integers = 2 ** np.ceil(1 + np.log2(2 * counts) / dimension).astype(np.int64)
    rows = columns if nodes.planar else np.ones_like(columns)
    cells, longest = columns * rows, np.zeros(len(counts))
    np.maximum.at(longest, layers, reaches)
    return Grids(
        layers,
        shapes=np.column_stack([np.cumsum(cells) - cells, columns, rows]),
        horizons=longest * LONGEST_ODDS ** (0.5 / dimension),
        starts=np.zeros(cells.sum() + 1, np.int64),
        members=np.zeros(len(reaches), np.int32),
    )


def _anneal(nodes: Nodes, sweeps: int, generator: np.random.Generator, advance: Advance) -> None:
    state = generator.integers(2**63, size=1, dtype=np.uint64)
    work = SearchArrays(state, generator.uniform(-1, 1, _SCATTER_LENGTH), np.zeros((3, 2 * LANES)))
    grids, size = make_grids(nodes), len(nodes.tails) + len(nodes.places)
    temperatures = np.geomspace(_FIRST_TEMPERATURE, _LAST_TEMPERATURE, sweeps)
    for some in np.array_split(temperatures, min(sweeps, 1 + sweeps * size // _SIZE_PER_CALL)):
        stop_if_cancelled()
        sweep(nodes, grids, work, some)
        advance(len(some) * size)
