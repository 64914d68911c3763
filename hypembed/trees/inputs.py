"""Reading and checking what the construction is given."""

from dataclasses import replace

import numpy as np

from hypembed.graphs import Graph
from hypembed.readers import GraphLike, read_graph
from hypembed.support.errors import InputError, check_positive

_LEAST_EPSILON, _MOST_EPSILON = 1e-6, 100.0
_MOST_SCALE = 1e150


def graph_with_lengths(source: GraphLike, min_length: float | None = None) -> Graph:
    """The graph, with weights read as lengths unless it is read already, and short ones raised."""
    graph = source if isinstance(source, Graph) else read_graph(source, weights="length")
    if min_length is not None and min_length > 1 and graph.lengths is None:
        raise InputError(
            f"every edge has length 1, so a minimum of {min_length:g} would only change the unit: "
            "drop it"
        )
    if min_length is None or graph.lengths is None:
        return graph
    return replace(graph, lengths=np.maximum(graph.lengths, min_length))


def count_raised(graph: Graph, min_length: float | None) -> int:
    """How many of the graph's edges a minimum length raises."""
    if min_length is None or graph.lengths is None:
        return 0
    return graph.with_edges(graph.lengths < min_length).edge_count


def checked_epsilon(epsilon: object) -> float:
    return _within("epsilon", epsilon, _LEAST_EPSILON, _MOST_EPSILON)


def checked_scale(scale: object) -> float:
    return _within("scale", scale, 1 / _MOST_SCALE, _MOST_SCALE)


def _within(option: str, value: object, least: float, most: float) -> float:
    number = check_positive(option, value)
    if not least <= number <= most:
        raise InputError(f"{option} must be from {least:g} to {most:g}, not {number:g}")
    return number
