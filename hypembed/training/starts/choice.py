"""Choosing a start, and making it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from hypembed.geometry import Space
from hypembed.geometry.space import small_cloud
from hypembed.graphs import Graph
from hypembed.models.embedding import Embedding, checked_points
from hypembed.problem.problem import Problem
from hypembed.support.arrays import Floats, Integers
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
    made: tuple[str, Floats] | None = None
    searches: dict[Any, Floats] = field(default_factory=dict)


def random_start(graph: Graph, space: Space, generator: np.random.Generator) -> Floats:
    return small_cloud(space, generator.normal(size=(graph.node_count, space.geometry.dimension)))


_PLAIN_STARTS: dict[str, Callable[[Graph, Space, np.random.Generator], Floats]] = {
    "random": random_start,
    "spectral": spectral_start,
    "tree": tree_start,
}


def make_start(
    init: Init | SharedStart,
    problem: Problem,
    sample: Integers | None,
    generator: np.random.Generator,
    *,
    epochs: int,
    progress: bool | None,
) -> tuple[str, Floats]:
    """The start's name, and its chart points within the radius."""
    space = problem.space
    start = SharedStart(init) if isinstance(init, str) else init
    if not isinstance(start, SharedStart):
        return "given", space.confine(space.to_chart(*given_start(start, problem)))
    if start.made is not None and start.made[0] != "search":
        return start.made[0], space.confine(start.made[1].copy())
    name = "search" if start.made else check_choice("init", start.name, get_args(StartName))
    graph = problem.observed(sample)
    if name == "auto":
        name = _default_start(problem, graph, epochs)
    if name == "search":
        # It loads numba, which a run on torch may have no other use for.
        from hypembed.training.starts.search import search_start

        positives = epochs * len(problem.graph.tails)
        points = search_start(graph, space, generator, positives, start.searches, progress)
    else:
        points = _PLAIN_STARTS[name](graph, space, generator)
    popularity = first_popularity(problem, graph) if space.has_popularity else None
    start.made = name, space.confine(space.to_chart(points, popularity))
    return name, start.made[1].copy()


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
    rows = init.names.rows(names)
    return init.points[rows], None if init.popularity is None else init.popularity[rows]
