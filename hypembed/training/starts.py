"""Where training starts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike

from hypembed.geometry import Space
from hypembed.geometry.cloud import small_cloud
from hypembed.graphs import Graph
from hypembed.models.embedding import Embedding, checked_points
from hypembed.problem.problem import Problem
from hypembed.support.arrays import Floats, Integers
from hypembed.support.errors import InputError, check_choice
from hypembed.training.popularity import first_popularity
from hypembed.training.spectral import spectral_start
from hypembed.training.tree_start import closure_start, tree_start
from hypembed.trees.embedding import TreeEmbedding


@dataclass
class SharedStart:
    """A named start that the first run makes, and that later runs on the same data take from it.

    They may have another scale or radius, since a chart does not depend on the scale.
    """

    name: str
    made: tuple[str, Floats] | None = None


Init: TypeAlias = (
    Literal["auto", "spectral", "tree", "random"] | Embedding | TreeEmbedding | ArrayLike
)


def random_start(graph: Graph, space: Space, generator: np.random.Generator) -> Floats:
    return small_cloud(space, generator.normal(size=(graph.node_count, space.geometry.dimension)))


STARTS: dict[str, Callable[[Graph, Space, np.random.Generator], Floats]] = {
    "random": random_start,
    "spectral": spectral_start,
    "tree": tree_start,
}


def make_start(
    init: Init | SharedStart,
    problem: Problem,
    sample: Integers | None,
    generator: np.random.Generator,
) -> tuple[str, Floats]:
    """The start's name, and its chart points within the radius."""
    space = problem.space
    if isinstance(init, SharedStart):
        init.made = init.made or make_start(cast(Init, init.name), problem, sample, generator)
        return init.made[0], space.confine(init.made[1].copy())
    if isinstance(init, str):
        name = check_choice("init", init, ("auto", *STARTS))
        graph = problem.observed(sample)
        name, points = _named_start(name, graph, space, generator)
        popularity = first_popularity(problem, graph) if space.has_popularity else None
    else:
        name, (points, popularity) = "given", given_start(init, problem)
    return name, space.confine(space.to_chart(points, popularity))


def _named_start(
    name: str, graph: Graph, space: Space, generator: np.random.Generator
) -> tuple[str, Floats]:
    if name == "auto":
        points = closure_start(graph, space, generator)
        if points is not None:
            return "tree", points
        name = "spectral"
    return name, STARTS[name](graph, space, generator)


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
