"""Choosing a start, and making it."""

from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from hypembed.geometry import Space
from hypembed.geometry.space import small_cloud
from hypembed.graphs import Graph
from hypembed.models.embedding import Embedding
from hypembed.models.points import checked_points, confine_in_place
from hypembed.problem.problem import Problem
from hypembed.support.arrays import Floats, Integers, Points, Precision, row_spans
from hypembed.support.errors import InputError, check_choice
from hypembed.training.starts.popularity import first_popularity
from hypembed.training.starts.spectral import spectral_start, wraps_round
from hypembed.training.starts.tree import is_closure, tree_start
from hypembed.trees.embedding import TreeEmbedding

StartName: TypeAlias = Literal["auto", "search", "spectral", "tree", "random"]
Init: TypeAlias = StartName | Embedding | TreeEmbedding | ArrayLike

# The shortest search costs about as much as a few epochs.
_LEAST_EPOCHS_FOR_SEARCH = 10


@dataclass
class SharedStart:
    """A named start that the first run makes, and that later runs on the same data take from it.

    They may have another scale or radius, since a chart does not depend on the scale. A searched
    layout does, so only its `searches` are shared, and each run fits them to its own space.
    """

    name: str
    made: tuple[str, Points] | None = None
    searches: dict[Any, Floats] = field(default_factory=dict)


def random_start(
    graph: Graph, space: Space, generator: np.random.Generator, dtype: Precision = np.float64
) -> Points:
    points = np.empty((graph.node_count, space.width), dtype)
    for span in row_spans(points):
        shape = span.stop - span.start, space.geometry.dimension
        points[span] = small_cloud(space, generator.normal(size=shape))
    return points


def make_start(
    init: Init | SharedStart,
    problem: Problem,
    sample: Integers | None,
    generator: np.random.Generator,
    *,
    epochs: int,
    progress: bool | None,
    dtype: Precision = np.float64,
) -> tuple[str, Points]:
    """The start's name, and its chart points within the radius."""
    space = problem.space
    start = SharedStart(init) if isinstance(init, str) else init
    if not isinstance(start, SharedStart):
        return "given", _chart_of(space, *given_start(start, problem), dtype)
    if start.made is not None and start.made[0] != "search":
        return start.made[0], confine_in_place(space, start.made[1].astype(dtype))
    name = "search" if start.made else check_choice("init", start.name, get_args(StartName))
    graph = problem.observed(sample)
    if name == "auto":
        name = _default_start(problem, graph, epochs)
    if name == "search":
        # It loads numba, which a run on torch may have no other use for.
        from hypembed.training.starts.search import search_start

        positives = epochs * len(problem.graph.tails)
        points = search_start(graph, space, generator, positives, start.searches, progress)
    elif name == "spectral":
        points = spectral_start(graph, space, generator, epochs=epochs, dtype=dtype)
    elif name == "tree":
        points = tree_start(graph, space, generator)
    else:
        points = random_start(graph, space, generator, dtype)
    popularity = first_popularity(problem, graph) if space.has_popularity else None
    chart = _chart_of(space, points, popularity, dtype)
    if start is init:
        start.made = name, chart.copy()
    return name, chart


def may_search(init: Init | SharedStart, epochs: int) -> bool:
    """Whether this start may be a layout search, in a space of one or two dimensions."""
    name = init.name if isinstance(init, SharedStart) else init
    if not isinstance(name, str):
        return False
    return name.lower() == "search" or (
        name.lower() == "auto" and epochs >= _LEAST_EPOCHS_FOR_SEARCH
    )


def _chart_of(space: Space, points: Points, popularity: Floats | None, dtype: Precision) -> Points:
    chart = np.empty((len(points), space.chart_width), dtype)
    for span in row_spans(chart):
        own = None if popularity is None else popularity[span]
        chart[span] = space.confine(space.to_chart(points[span].astype(np.float64), own))
    return chart


def _default_start(problem: Problem, graph: Graph, epochs: int) -> str:
    """The start that did best on problems of this kind. `graph` is what training sees."""
    space, factor = problem.space, problem.space.factors[0]
    # Edges to far ancestors blur the eigenvectors, while the hierarchy stays plain to see.
    # On other graphs, even on trees, the tree start is not reliably the better one.
    has_tree = space.holds_hierarchies and is_closure(graph)
    # With popularity, and a plane for its sectors, it does better than the search too.
    if has_tree and space.has_popularity and factor.dimension > 1:
        return "tree"
    is_low_dimensional = len(space.factors) == 1 and factor.metric and factor.dimension <= 2
    worth_searching = problem.loss.gains_from_search and epochs >= _LEAST_EPOCHS_FOR_SEARCH
    # The search lays out a flat patch, which would tear a graph that goes all round a sphere.
    if (
        is_low_dimensional
        and worth_searching
        and graph.edge_count
        and not wraps_round(graph, factor)
    ):
        return "search"
    return "tree" if has_tree else "spectral"


def given_start(
    init: Embedding | TreeEmbedding | ArrayLike, problem: Problem
) -> tuple[Floats, Floats | None]:
    """The points, and the popularity if the start has any."""
    names, space = problem.graph.names, problem.space
    if not isinstance(init, Embedding | TreeEmbedding):
        return checked_points(init, names, space), None
    if str(init.space) not in (str(space), str(space.geometry)):
        raise InputError(f"the start is in {init.space}, not in {space}: pass its `space`")
    rows = init.names.rows_of_nodes(names)
    return init.points[rows], None if init.popularity is None else init.popularity[rows]
