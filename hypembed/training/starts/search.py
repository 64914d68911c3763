"""The layout search: a start for one or two dimensions, where nodes cannot pass each other."""

from collections.abc import Callable, Iterator

import numpy as np

from hypembed.geometry import Factor, Space
from hypembed.graphs import Graph
from hypembed.problem.laws import Law, check_has_edge
from hypembed.problem.losses import Softmax
from hypembed.support.arrays import Floats, norm
from hypembed.support.errors import InputError
from hypembed.training.starts import annealing
from hypembed.training.starts.annealing import Surface

_FEWEST_SWEEPS, _MOST_SWEEPS = 10, 200
# The share of the radius that the start may take, so that training can still move nodes out.
_RADIUS_SHARE = 0.9
# A node with this share of all degree lies near the origin of hyperbolic space.
_CENTRAL_SHARE = 0.135
# Training's short steps are slow to resize a flat layout, so these mean edge lengths are tried.
_MEAN_EDGES = np.geomspace(1, 12, 6)
_TUPLES_TO_CHOOSE = 500
_JITTER = 1e-3


def search_start(
    graph: Graph,
    space: Space,
    generator: np.random.Generator,
    positives: int,
    searches: dict[Surface, Floats],
    progress: bool | None,
) -> Floats:
    """Of the layouts that suit the space, the one with the least softmax loss.

    The search makes a sweep for each time that the run's `positives` would cover the edges. It
    lays out two dimensions at most, and any others start as jitter. `searches` keeps what it
    finds, for other runs on this graph.
    """
    if len(space.factors) > 1 or not space.has_distance:
        raise InputError(
            f"the layout search needs a single E, H or S factor, not {space}: choose another start"
        )
    check_has_edge(graph)
    factor = space.factors[0]
    sweeps = min(max(positives // len(graph.tails), _FEWEST_SWEEPS), _MOST_SWEEPS)
    seed = int(generator.integers(2**63))

    def places_on(surface: Surface) -> Floats:
        if surface not in searches:
            searches[surface] = annealing.search_places(graph, surface, sweeps, seed, progress)
        return searches[surface]

    jitter = _JITTER * generator.normal(size=(graph.node_count, max(factor.dimension - 2, 0)))
    layouts = (np.hstack([layout, jitter]) for layout in _layouts(graph, factor, places_on))
    candidates = (_within_radius(layout, factor) for layout in layouts)
    return min(candidates, key=_sampled_loss(graph, space.geometry, generator))


def _layouts(
    graph: Graph, factor: Factor, places_on: Callable[[Surface], Floats]
) -> Iterator[Floats]:
    """Tangent vectors at the origin."""
    if factor.holds_trees:
        # At radius R - 2 ln degree, hyperbolic distance ranks pairs as the search's odds do.
        degrees = annealing.finest_level(graph).masses
        radii = np.log1p((_CENTRAL_SHARE * degrees.sum() / degrees) ** 2)
        yield factor.scale * radii[:, None] * annealing.on_ring(places_on(annealing.CIRCLE))
    # A hyperbolic space that is gently curved also has room for a flat layout, near its origin.
    if not factor.holds_trees or factor.scale > 1:
        places = places_on(annealing.LINE if factor.dimension == 1 else annealing.PLANE)
        lengths = norm(places[graph.heads] - places[graph.tails])
        unit = (places - np.median(places, axis=0)) / np.average(lengths, weights=graph.strengths)
        yield from (length * unit for length in _MEAN_EDGES)


def _within_radius(vectors: Floats, factor: Factor) -> Floats:
    """Shrinking the whole layout keeps its order, which stopping points at the rim would lose."""
    shrink = min(1.0, _RADIUS_SHARE * factor.radius / float(norm(vectors).max()))
    points: Floats = factor.from_tangent(shrink * vectors)
    return points


def _sampled_loss(
    graph: Graph, space: Space, generator: np.random.Generator
) -> Callable[[Floats], float]:
    """The softmax loss of points, always on the same few tuples."""
    shares = None if graph.strengths is None else graph.strengths / graph.strengths.sum()
    edges = generator.choice(len(graph.tails), _TUPLES_TO_CHOOSE, p=shares)
    heads = graph.heads[edges, None]
    others = generator.integers(graph.node_count, size=(len(edges), Law.default_negatives))
    is_negative = (others != heads) & (graph.find_edges(heads, others) < 0)
    tails = np.column_stack([graph.tails[edges], others])

    def loss(points: Floats) -> float:
        chart = space.to_chart(points)
        distances = space.measure(chart[heads], chart[tails])
        negatives = np.where(is_negative, distances[:, 1:], np.inf)
        return float(Softmax().value(distances[:, 0], negatives).mean())

    return loss
